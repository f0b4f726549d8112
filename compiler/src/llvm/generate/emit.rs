//! LLVM's instructions, on values that may be scalars or vectors alike.

use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::types::{BasicTypeEnum, VectorType};
pub(super) use inkwell::values::InstructionOpcode as Opcode;
use inkwell::values::{AsValueRef, BasicValue, BasicValueEnum, InstructionValue, MetadataValue};
use inkwell::{AddressSpace, FloatPredicate, IntPredicate};

use crate::model::{Number, Scalar, integer_scalar};

pub(super) type Val<'c> = BasicValueEnum<'c>;
pub(super) type Ty<'c> = BasicTypeEnum<'c>;

/// What a load or a store touches. Two different kinds never overlap, which lets LLVM keep values in registers.
#[derive(Clone, Copy)]
pub(super) enum Memory {
    Scalar(Scalar),
    /// Scalars of this type, with anything between them.
    Mixed(Scalar),
    /// An array's address, length or owner.
    Descriptor,
    References,
    Context,
    /// A variable of generated code's own, whose address goes nowhere.
    Slot,
}

pub(super) struct Emitter<'c> {
    pub context: &'c Context,
    pub module: Module<'c>,
    pub builder: Builder<'c>,
    pub pointer_bits: u32,
    /// The alignment of a 64-bit number.
    pub widest_alignment: u32,
}

pub(super) fn built<T>(result: Result<T, BuilderError>) -> T {
    result.expect("instructions are well formed, and go into a block")
}

/// Applies an instruction that inkwell has in one form for scalars and in another for vectors.
macro_rules! on_either {
    ($scalar:ident, $a:expr, $b:expr, |$x:ident, $y:ident| $build:expr) => {
        match ($a, $b) {
            (Val::VectorValue($x), Val::VectorValue($y)) => built($build).as_basic_value_enum(),
            (Val::$scalar($x), Val::$scalar($y)) => built($build).as_basic_value_enum(),
            operands => unreachable!("mismatched operands: {operands:?}"),
        }
    };
}

impl<'c> Emitter<'c> {
    pub(super) fn integer(&self, bits: u32) -> Ty<'c> {
        let bits = bits.try_into().expect("a width is not zero");
        self.context.custom_width_int_type(bits).expect("LLVM has this width").into()
    }

    pub(super) fn usize(&self) -> Ty<'c> {
        self.integer(self.pointer_bits)
    }

    pub(super) fn pointer(&self) -> Ty<'c> {
        self.context.ptr_type(AddressSpace::default()).into()
    }

    /// As a value in a register, where a `bool` is one bit.
    pub(super) fn scalar(&self, ty: Scalar) -> Ty<'c> {
        match ty {
            Scalar::F32 => self.context.f32_type().into(),
            Scalar::F64 => self.context.f64_type().into(),
            integer_scalar!() | Scalar::Bool => self.integer(ty.bits()),
        }
    }

    /// A vector, or the element itself for one lane.
    pub(super) fn vector(&self, element: Ty<'c>, lanes: u32) -> Ty<'c> {
        if lanes == 1 {
            element
        } else if let Ty::FloatType(float) = element {
            float.vec_type(lanes).into()
        } else {
            element.into_int_type().vec_type(lanes).into()
        }
    }

    pub(super) fn lanes(&self, value: Val<'c>) -> u32 {
        if let Val::VectorValue(vector) = value { vector.get_type().get_size() } else { 1 }
    }

    pub(super) fn element(&self, ty: Ty<'c>) -> Ty<'c> {
        if let Ty::VectorType(vector) = ty { vector.get_element_type() } else { ty }
    }

    /// `element`, with as many lanes as `value` has.
    pub(super) fn shaped(&self, element: Ty<'c>, value: Val<'c>) -> Ty<'c> {
        self.vector(element, self.lanes(value))
    }

    pub(super) fn constant_vector(&self, lanes: &[Val<'c>]) -> Val<'c> {
        if let [only] = lanes { *only } else { VectorType::const_vector(lanes).into() }
    }

    fn fill(&self, ty: Ty<'c>, element: Val<'c>) -> Val<'c> {
        if let Ty::VectorType(vector) = ty {
            self.constant_vector(&vec![element; vector.get_size() as usize])
        } else {
            element
        }
    }

    /// The low bits of `value`, in every lane.
    pub(super) fn int(&self, ty: Ty<'c>, value: i128) -> Val<'c> {
        let element = self.element(ty).into_int_type();
        let bits = value as u64 & u64::MAX >> 64u32.saturating_sub(element.get_bit_width());
        self.fill(ty, element.const_int(bits, false).into())
    }

    pub(super) fn float(&self, ty: Ty<'c>, value: f64) -> Val<'c> {
        self.fill(ty, self.element(ty).into_float_type().const_float(value).into())
    }

    pub(super) fn like(&self, model: Val<'c>, value: i128) -> Val<'c> {
        self.int(model.get_type(), value)
    }

    pub(super) fn i32(&self, value: u32) -> Val<'c> {
        self.int(self.integer(32), value.into())
    }

    pub(super) fn i64(&self, value: i128) -> Val<'c> {
        self.int(self.integer(64), value)
    }

    pub(super) fn size(&self, value: u64) -> Val<'c> {
        self.int(self.usize(), value.into())
    }

    pub(super) fn number(&self, number: Number) -> Val<'c> {
        let ty = self.scalar(number.ty());
        if number.ty().is_float() { self.float(ty, number.as_float()) } else { self.int(ty, number.as_integer()) }
    }

    pub(super) fn binary(&self, opcode: Opcode, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        built(self.builder.build_binop(opcode, a, b, ""))
    }

    /// An addition, subtraction or multiplication whose result is known to fit in `ty`.
    pub(super) fn exact(&self, opcode: Opcode, ty: Scalar, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        let result = self.binary(opcode, a, b);
        if let Some(instruction) = result.as_instruction_value() {
            let flagged = match ty.is_signed() {
                true => instruction.set_no_signed_wrap_flag(true),
                false => instruction.set_no_unsigned_wrap_flag(true),
            };
            flagged.expect("the opcode takes the flag");
        }
        result
    }

    pub(super) fn add(&self, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        self.binary(Opcode::Add, a, b)
    }

    pub(super) fn sub(&self, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        self.binary(Opcode::Sub, a, b)
    }

    pub(super) fn mul(&self, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        self.binary(Opcode::Mul, a, b)
    }

    pub(super) fn and(&self, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        self.binary(Opcode::And, a, b)
    }

    pub(super) fn or(&self, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        self.binary(Opcode::Or, a, b)
    }

    pub(super) fn xor(&self, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        self.binary(Opcode::Xor, a, b)
    }

    pub(super) fn not(&self, a: Val<'c>) -> Val<'c> {
        self.xor(a, self.like(a, -1))
    }

    pub(super) fn negate_float(&self, a: Val<'c>) -> Val<'c> {
        on_either!(FloatValue, a, a, |a, _a| self.builder.build_float_neg(a, ""))
    }

    pub(super) fn compare(&self, predicate: IntPredicate, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        on_either!(IntValue, a, b, |a, b| self.builder.build_int_compare(predicate, a, b, ""))
    }

    /// Compares with a constant.
    pub(super) fn test(&self, predicate: IntPredicate, a: Val<'c>, b: i128) -> Val<'c> {
        self.compare(predicate, a, self.like(a, b))
    }

    pub(super) fn compare_floats(&self, predicate: FloatPredicate, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        on_either!(FloatValue, a, b, |a, b| self.builder.build_float_compare(predicate, a, b, ""))
    }

    pub(super) fn select(&self, condition: Val<'c>, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        built(if let Val::VectorValue(lanes) = condition {
            self.builder.build_select(lanes, a, b, "")
        } else {
            self.builder.build_select(condition.into_int_value(), a, b, "")
        })
    }

    /// Casts each lane to `element`.
    pub(super) fn cast(&self, opcode: Opcode, value: Val<'c>, element: Ty<'c>) -> Val<'c> {
        built(self.builder.build_cast(opcode, value, self.shaped(element, value), ""))
    }

    /// Makes any value of a lane that LLVM holds to have none, as after a shift by too much.
    pub(super) fn freeze(&self, value: Val<'c>) -> Val<'c> {
        // SAFETY: the builder is in a block, and the instruction has its operand's type.
        unsafe {
            Val::new(llvm_sys::core::LLVMBuildFreeze(self.builder.as_mut_ptr(), value.as_value_ref(), c"".as_ptr()))
        }
    }

    pub(super) fn reinterpret(&self, value: Val<'c>, ty: Ty<'c>) -> Val<'c> {
        built(self.builder.build_cast(Opcode::BitCast, value, ty, ""))
    }

    /// Truncates an integer of type `from`, or extends it by that type's sign.
    pub(super) fn resize(&self, value: Val<'c>, from: Scalar, bits: u32) -> Val<'c> {
        let opcode = match self.element(value.get_type()).into_int_type().get_bit_width() {
            had if had == bits => return value,
            had if had > bits => Opcode::Trunc,
            _ if from.is_signed() => Opcode::SExt,
            _ => Opcode::ZExt,
        };
        self.cast(opcode, value, self.integer(bits))
    }

    /// A length or a valid index, as a `usize`.
    pub(super) fn narrow(&self, value: Val<'c>) -> Val<'c> {
        self.resize(value, Scalar::I64, self.pointer_bits)
    }

    /// A `usize` as an `int`.
    pub(super) fn widen(&self, value: Val<'c>) -> Val<'c> {
        self.resize(value, Scalar::U64, 64)
    }

    pub(super) fn address_of(&self, pointer: Val<'c>) -> Val<'c> {
        self.cast(Opcode::PtrToInt, pointer, self.usize())
    }

    pub(super) fn splat(&self, value: Val<'c>, lanes: u32) -> Val<'c> {
        if lanes == 1 {
            return value;
        }
        let empty = self.vector(value.get_type(), lanes).into_vector_type().get_poison();
        let first = built(self.builder.build_insert_element(empty, value, self.i32(0).into_int_value(), "")).into();
        self.shuffle(first, first, (0..lanes).map(|_| 0))
    }

    /// Picks lanes, of which those of `b` are numbered after those of `a`.
    pub(super) fn shuffle(&self, a: Val<'c>, b: Val<'c>, picks: impl Iterator<Item = u32>) -> Val<'c> {
        let mask = VectorType::const_vector(&picks.map(|pick| self.i32(pick)).collect::<Vec<_>>());
        built(self.builder.build_shuffle_vector(a.into_vector_value(), b.into_vector_value(), mask, "")).into()
    }

    pub(super) fn lane(&self, vector: Val<'c>, lane: u32) -> Val<'c> {
        self.lane_at(vector, self.i32(lane))
    }

    pub(super) fn lane_at(&self, vector: Val<'c>, lane: Val<'c>) -> Val<'c> {
        built(self.builder.build_extract_element(vector.into_vector_value(), lane.into_int_value(), ""))
    }

    pub(super) fn with_lane(&self, vector: Val<'c>, lane: u32, value: Val<'c>) -> Val<'c> {
        let lane = self.i32(lane).into_int_value();
        built(self.builder.build_insert_element(vector.into_vector_value(), value, lane, "")).into()
    }

    pub(super) fn extract(&self, pair: Val<'c>, index: u32) -> Val<'c> {
        built(self.builder.build_extract_value(pair.into_struct_value(), index, ""))
    }

    /// The address of element `index`. It may be just anywhere, as an empty array's is.
    pub(super) fn offset(&self, element: Ty<'c>, pointer: Val<'c>, index: Val<'c>) -> Val<'c> {
        let index = self.narrow(index).into_int_value();
        // SAFETY: one index is right for any element type.
        built(unsafe { self.builder.build_gep(element, pointer.into_pointer_value(), &[index], "") }).into()
    }

    pub(super) fn field(&self, record: Ty<'c>, pointer: Val<'c>, field: usize) -> Val<'c> {
        built(self.builder.build_struct_gep(record, pointer.into_pointer_value(), field as u32, "")).into()
    }

    pub(super) fn load(&self, ty: Ty<'c>, pointer: Val<'c>, memory: Memory) -> Val<'c> {
        let value = built(self.builder.build_load(ty, pointer.into_pointer_value(), ""));
        self.describe(value.as_instruction_value().expect("a load is an instruction"), memory);
        value
    }

    pub(super) fn store(&self, pointer: Val<'c>, value: Val<'c>, memory: Memory) {
        self.describe(built(self.builder.build_store(pointer.into_pointer_value(), value)), memory);
    }

    fn describe(&self, access: InstructionValue<'c>, memory: Memory) {
        let (name, alignment) = match memory {
            Memory::Slot => return,
            // Vectors are aligned only as their elements are.
            Memory::Scalar(ty) => (ty.name(), Some(ty.bits().div_ceil(8).min(self.widest_alignment))),
            Memory::Mixed(ty) => {
                return access
                    .set_alignment(ty.bits().div_ceil(8).min(self.widest_alignment))
                    .expect("it is a power of two");
            }
            Memory::Descriptor => ("descriptor", None),
            Memory::References => ("references", Some(1)),
            Memory::Context => ("context", None),
        };
        alignment.inspect(|&bytes| access.set_alignment(bytes).expect("it is a power of two"));
        let (context, zero) = (self.context, self.i64(0).into());
        let root = context.metadata_node(&[context.metadata_string("chuchu").into()]);
        let kind = context.metadata_node(&[context.metadata_string(name).into(), root.into(), zero]).into();
        self.annotate(access, "tbaa", context.metadata_node(&[kind, kind, zero]));
    }

    pub(super) fn annotate(&self, instruction: InstructionValue<'c>, kind: &str, node: MetadataValue<'c>) {
        instruction.set_metadata(node, self.context.get_kind_id(kind)).expect("it is a node");
    }

    /// A variable, which LLVM then keeps in a register if it can.
    pub(super) fn slot(&self, ty: Ty<'c>) -> Val<'c> {
        let entry = self.function().get_first_basic_block().expect("the function has begun");
        let builder = self.context.create_builder();
        match entry.get_first_instruction() {
            Some(first) => builder.position_before(&first),
            None => builder.position_at_end(entry),
        }
        builder.unset_current_debug_location();
        built(builder.build_alloca(ty, "")).into()
    }

    pub(super) fn variable(&self, initial: Val<'c>) -> Variable<'c> {
        let variable = Variable { ty: initial.get_type(), slot: self.slot(initial.get_type()) };
        self.set(variable, initial);
        variable
    }

    pub(super) fn get(&self, variable: Variable<'c>) -> Val<'c> {
        self.load(variable.ty, variable.slot, Memory::Slot)
    }

    pub(super) fn set(&self, variable: Variable<'c>, value: Val<'c>) {
        self.store(variable.slot, value, Memory::Slot);
    }

    /// Copies bytes that may overlap.
    pub(super) fn copy_bytes(&self, to: Val<'c>, from: Val<'c>, bytes: Val<'c>, alignment: u32) {
        let (to, from, bytes) = (to.into_pointer_value(), from.into_pointer_value(), bytes.into_int_value());
        built(self.builder.build_memmove(to, alignment, from, alignment, bytes));
    }

    pub(super) fn zero_bytes(&self, to: Val<'c>, bytes: Val<'c>, alignment: u32) {
        let zero = self.context.i8_type().const_zero();
        built(self.builder.build_memset(to.into_pointer_value(), alignment, zero, bytes.into_int_value()));
    }
}

#[derive(Clone, Copy)]
pub(super) struct Variable<'c> {
    ty: Ty<'c>,
    slot: Val<'c>,
}
