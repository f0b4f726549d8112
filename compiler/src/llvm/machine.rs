//! One processor's back end: its layout and features, LLVM's passes, and the forms of output.

use std::cell::RefCell;
use std::collections::HashMap;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{FileType, TargetData, TargetMachine};
use inkwell::types::BasicTypeEnum;
use inkwell::values::{AsValueRef, FunctionValue};

use super::{Artifact, Error, Machine, OptLevel, Options, inspect, library, pipeline, processor, selections};

/// Whether code can be generated for `machine`. It loads LLVM and starts the back end, once for the process.
///
/// # Errors
/// If LLVM is not built in or not found, does not know the triple, the CPU or a feature, or would use the x87 unit.
pub fn check(machine: &Machine) -> Result<(), Error> {
    Backend::new(&Options::new(machine.clone(), super::Linkage::Standalone)).map(drop)
}

/// LLVM, set up for one [`Options`].
pub(super) struct Backend {
    target: TargetMachine,
    machine: Machine,
    level: OptLevel,
    vectorize: bool,
    debug: bool,
    known_features: RefCell<HashMap<String, bool>>,
}

impl Backend {
    /// Loads LLVM if need be, so call this before anything else of inkwell's.
    ///
    /// The float ABI follows from the triple, and LLVM fuses only `llvm.fmuladd`, which is never generated.
    pub(super) fn new(options: &Options) -> Result<Self, Error> {
        let machine = processor::resolve(&options.machine)?;
        let backend = Self {
            target: processor::target_machine(&machine, options.level)?,
            machine,
            level: options.level,
            vectorize: options.vectorize,
            debug: options.debug_root.is_some(),
            known_features: RefCell::default(),
        };
        if backend.architecture() == "x86" && !backend.has_feature("sse2") {
            return Err(Error::X87(backend.machine.triple));
        }
        Ok(backend)
    }

    fn is_arm32(&self) -> bool {
        matches!(&*self.architecture(), "arm" | "thumb")
    }

    /// LLVM's name for the instruction set: `x86-64`, `aarch64`, `arm`, `thumb`, `wasm32` and so on.
    pub(super) fn architecture(&self) -> String {
        self.target.get_target().get_name().to_string_lossy().into_owned()
    }

    pub(super) fn target_data(&self) -> TargetData {
        self.target.get_target_data()
    }

    /// Gives a new module its triple, data layout and flags.
    pub(super) fn configure(&self, module: &Module) {
        // How the linker merges a flag. They are rustc's choices, as LTO refuses modules that disagree.
        const SAME: u64 = 1;
        const WARN: u64 = 2;
        const GREATEST: u64 = 7;
        const LEAST: u64 = 8;
        module.set_triple(&self.target.get_triple());
        module.set_data_layout(&self.target_data().get_data_layout());
        let context = module.get_context();
        let number = |value| context.i32_type().const_int(value, false).into();
        let add_flag = |merge, name, value| {
            let flag = context.metadata_node(&[number(merge), context.metadata_string(name).into(), value]);
            module.add_global_metadata("llvm.module.flags", &flag).expect("a flag is a node");
        };
        if self.is_elf() {
            add_flag(LEAST, "PIC Level", number(2));
        }
        if !self.machine.abi.is_empty() {
            add_flag(SAME, "target-abi", context.metadata_string(&self.machine.abi).into());
        }
        if self.debug {
            add_flag(GREATEST, "Dwarf Version", number(4));
            add_flag(WARN, "Debug Info Version", number(3));
        }
    }

    /// Whether the baseline has a feature such as `avx2`, be it named, implied by another, or part of the CPU.
    /// The name must be one of this architecture's.
    pub(super) fn has_feature(&self, feature: &str) -> bool {
        *self.known_features.borrow_mut().entry(feature.to_owned()).or_insert_with(|| self.probe_feature(feature))
    }

    /// The C API cannot list features, but the inliner only takes a callee whose features the caller has.
    fn probe_feature(&self, feature: &str) -> bool {
        let context = Context::create();
        let module = context.create_module("probe");
        self.configure(&module);
        let builder = context.create_builder();
        let signature = context.void_type().fn_type(&[], false);
        let callee = module.add_function("callee", signature, Some(Linkage::Internal));
        let caller = module.add_function("caller", signature, None);
        self.set_features(callee, &[&format!("+{feature}")]);
        self.set_features(caller, &[]);
        for function in [callee, caller] {
            builder.position_at_end(context.append_basic_block(function, ""));
            if function == caller {
                builder.build_call(callee, &[], "").expect("the builder is in a block");
            }
            builder.build_return(None).expect("the builder is in a block");
        }
        module.run_passes("inline", &self.target, PassBuilderOptions::create()).is_ok()
            && module.get_function("callee").is_none()
    }

    /// Compiles a function for the baseline with `extra` features, such as `+avx2`. Any other gets the baseline alone.
    pub(super) fn set_features(&self, function: FunctionValue, extra: &[&str]) {
        let features: Vec<_> = self.machine.features.iter().map(String::as_str).chain(extra.iter().copied()).collect();
        let context = function.get_type().get_context();
        for (key, value) in [("target-cpu", &self.machine.cpu), ("target-features", &features.join(","))] {
            function.add_attribute(AttributeLoc::Function, context.create_string_attribute(key, value));
        }
    }

    /// Runs LLVM's passes. It is needed before [`Self::emit`] at every level.
    pub(super) fn optimize(&self, module: &Module) -> Result<(), Error> {
        for function in module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
            self.add_attributes(function);
        }
        // Invalid IR could crash LLVM or be miscompiled. Checking is a small part of the time.
        module.verify().map_err(internal)?;
        let vectorize = self.vectorize && matches!(self.level, OptLevel::O2 | OptLevel::O3);
        let options = PassBuilderOptions::create();
        options.set_loop_vectorization(vectorize);
        options.set_loop_interleaving(vectorize);
        options.set_loop_slp_vectorization(vectorize && !self.is_arm32());
        options.set_loop_unrolling(self.level != OptLevel::Size);
        let pipeline = match self.level {
            OptLevel::O0 => "default<O0>",
            OptLevel::O1 => "default<O1>",
            // Size is asked for by an attribute: newer LLVMs have no pipeline for it.
            OptLevel::Size => "default<O2>",
            OptLevel::O2 | OptLevel::O3 => &pipeline::tuned(self.level, vectorize, vectorize && !self.is_arm32()),
        };
        module.run_passes(pipeline, &self.target, options).map_err(internal)?;
        if self.level.is_tuned() && self.architecture().starts_with("x86") {
            selections::keep_branchless(module);
        }
        Ok(())
    }

    fn add_attributes(&self, function: FunctionValue) {
        let context = function.get_type().get_context();
        let add = |attribute| function.add_attribute(AttributeLoc::Function, attribute);
        let named = |name, value| context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value);
        // Under LTO the linker generates the code, and knows the processor only from these.
        if function.get_string_attribute(AttributeLoc::Function, "target-features").is_none() {
            self.set_features(function, &[]);
        }
        if !self.machine.frame_pointers.is_empty() {
            add(context.create_string_attribute("frame-pointer", &self.machine.frame_pointers));
        }
        if self.level == OptLevel::Size {
            add(named("optsize", 0));
        }
        // LLVM's vectorisers would put floats in ARM32's NEON, which flushes subnormals. Unlike an option of the
        // passes, this attribute follows the code into a caller that inlines it, and into the linker under LTO.
        if self.is_arm32() && inspect::holds_floats(function) {
            add(named("noimplicitfloat", 0));
        }
        // Profilers and backtraces walk the stack by the tables. ARM32's would need an unwinder to be linked.
        if matches!(&*self.architecture(), "x86-64" | "aarch64") {
            const ASYNCHRONOUS: u64 = 2;
            add(named("uwtable", ASYNCHRONOUS));
            add(context.create_string_attribute("probe-stack", "inline-asm"));
        }
    }

    /// One form of an optimised module. Any but its text uses the module up: LLVM changes the IR that it is given.
    pub(super) fn emit(&self, module: &Module, artifact: Artifact) -> Result<Vec<u8>, Error> {
        let machine_code = |file_type| {
            let buffer = self.target.write_to_memory_buffer(module, file_type).map_err(internal)?;
            Ok(buffer.as_slice().to_vec())
        };
        match artifact {
            Artifact::LlvmIr => Ok(module.print_to_string().to_bytes().to_vec()),
            Artifact::Assembly => machine_code(FileType::Assembly)
                .map(|text| super::assembly::for_gnu(&String::from_utf8_lossy(&text), &self.machine).into()),
            Artifact::Object => {
                self.split_sections(module);
                machine_code(FileType::Object)
            }
            Artifact::ThinBitcode => self.thin_bitcode(module),
        }
    }

    /// Lets the linker drop unused functions and tables. The C API has no switch for it.
    fn split_sections(&self, module: &Module) {
        if !self.is_elf() {
            return;
        }
        let functions = module.get_functions().map(|function| (function.as_global_value(), ".text"));
        let tables = module.get_globals().filter(|global| {
            // Anything with an address in it is relocated, and so does not belong in .rodata.
            global.is_constant() && global.get_initializer().is_some_and(|value| holds_no_address(value.get_type()))
        });
        for (index, (global, kind)) in functions.chain(tables.map(|table| (table, ".rodata"))).enumerate() {
            if !global.is_declaration() && global.get_section().is_none() {
                global.set_section(Some(&format!("{kind}.chuchu.{index}")));
            }
        }
    }

    /// The C API writes bitcode without the summary that ThinLTO needs, but a pass can embed both in a global.
    fn thin_bitcode(&self, module: &Module) -> Result<Vec<u8>, Error> {
        let identities = if library::load()?.version()[0] >= 23 { "assign-guid," } else { "" };
        let passes = format!("name-anon-globals,{identities}embed-bitcode<thinlto;emit-summary>");
        module.run_passes(&passes, &self.target, PassBuilderOptions::create()).map_err(internal)?;
        let embedded = module.get_global("llvm.embedded.object").and_then(|global| global.get_initializer());
        let embedded = embedded.ok_or_else(|| internal("no bitcode was embedded"))?;
        let mut length = 0;
        // SAFETY: the initialiser is an array of bytes, which lives as long as the module's context.
        Ok(unsafe {
            let start = llvm_sys::core::LLVMGetAsString(embedded.as_value_ref(), &mut length);
            std::slice::from_raw_parts(start.cast(), length).to_vec()
        })
    }

    fn is_elf(&self) -> bool {
        !["wasm", "apple", "windows", "uefi"].iter().any(|other| self.machine.triple.contains(other))
    }
}

fn holds_no_address(ty: BasicTypeEnum) -> bool {
    match ty {
        BasicTypeEnum::IntType(_) | BasicTypeEnum::FloatType(_) => true,
        BasicTypeEnum::ArrayType(array) => holds_no_address(array.get_element_type()),
        BasicTypeEnum::StructType(record) => record.get_field_types_iter().all(holds_no_address),
        BasicTypeEnum::PointerType(_) | BasicTypeEnum::VectorType(_) | BasicTypeEnum::ScalableVectorType(_) => false,
    }
}

fn internal(message: impl ToString) -> Error {
    Error::Internal(message.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const X86: &str = "x86_64-unknown-linux-gnu";
    const ARMV7: &str = "armv7-unknown-linux-gnueabihf";

    fn backend(triple: &str, cpu: &str, features: &[&str]) -> Result<Backend, Error> {
        let mut machine = Machine::new(triple, cpu);
        machine.features = features.iter().map(|&feature| feature.to_owned()).collect();
        Backend::new(&Options::new(machine, crate::llvm::Linkage::Standalone))
    }

    #[test]
    fn features_include_what_is_implied() {
        let has = |triple, cpu, features, feature| backend(triple, cpu, features).unwrap().has_feature(feature);
        assert!(has(X86, "x86-64", &[], "sse2"));
        assert!(!has(X86, "x86-64", &[], "avx2"));
        assert!(has(X86, "haswell", &[], "avx2"));
        assert!(has(X86, "x86-64", &["+avx512f"], "avx2"));
        assert!(!has(X86, "haswell", &["-avx"], "avx2"));
        assert!(has(ARMV7, "cortex-a72", &[], "neon"));
        assert!(has(ARMV7, "cortex-a72", &[], "hwdiv-arm"));
        assert!(!has(ARMV7, "generic", &["+vfp3d16", "-neon"], "neon"));
        assert!(!has(ARMV7, "generic", &["+vfp3d16", "-neon"], "hwdiv-arm"));
        assert!(has("aarch64-unknown-linux-gnu", "generic", &["+v8a"], "neon"));
        assert!(!has("wasm32-unknown-unknown", "generic", &[], "simd128"));
    }

    #[test]
    fn what_llvm_does_not_know_is_refused() {
        let message = |triple, cpu, features| backend(triple, cpu, features).err().unwrap().to_string();
        assert_eq!(message(ARMV7, "cortex-a27", &[]), format!("unknown CPU `cortex-a27` for `{ARMV7}`"));
        assert_eq!(message(ARMV7, "generic", &["+neno"]), format!("unknown feature `+neno` for `{ARMV7}`"));
        assert_eq!(message(ARMV7, "help", &[]), format!("unknown CPU `help` for `{ARMV7}`"));
        assert_eq!(message(ARMV7, "generic", &["neon"]), "the feature `neon` must start with `+` or `-`");
        assert_eq!(message("z80-none", "generic", &[]), "LLVM cannot generate code for `z80-none`");
        assert!(message("i586-unknown-linux-gnu", "pentium", &[]).contains("x87"));
        let Err(Error::UnknownCpu { known, .. }) = backend(ARMV7, "a72", &[]) else { panic!("`a72` was accepted") };
        assert!(known.iter().any(|cpu| cpu == "cortex-a72"));
    }

    #[test]
    fn each_artifact_has_its_form_and_floats_are_not_fused() {
        let backend = backend(ARMV7, "cortex-a72", &[]).unwrap();
        let context = Context::create();
        let (module, builder, float) = (context.create_module("f"), context.create_builder(), context.f64_type());
        let function = module.add_function("f", float.fn_type(&[float.into()], false), None);
        builder.position_at_end(context.append_basic_block(function, ""));
        let x = function.get_first_param().unwrap().into_float_value();
        let sum = builder.build_float_add(builder.build_float_mul(x, x, "").unwrap(), x, "").unwrap();
        builder.build_return(Some(&sum)).unwrap();
        backend.configure(&module);
        backend.optimize(&module).unwrap();
        let emit = |artifact| backend.emit(&module.clone(), artifact).unwrap();
        let assembly = String::from_utf8(emit(Artifact::Assembly)).unwrap();
        assert!(assembly.contains(".eabi_attribute\t28, 1"), "not hard-float: {assembly}");
        assert!(assembly.ends_with('\n') && !assembly.contains("vfma"), "{assembly}");
        assert!(emit(Artifact::Object).starts_with(b"\x7fELF"));
        assert!(emit(Artifact::ThinBitcode).starts_with(b"BC\xc0\xde"));
        assert!(String::from_utf8(emit(Artifact::LlvmIr)).unwrap().contains("\"target-cpu\"=\"cortex-a72\""));
    }
}
