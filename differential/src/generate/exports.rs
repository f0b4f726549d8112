//! A free-form module whose functions Rust calls through the real bindings, with each value passing through an `extern`
//! function on its way in and out.

use super::{Access, Generator, Signature};
use crate::program::{Spelling, Statement, write};
use crate::types::{Scalar, Type};

/// Modules of several seeds can be joined, field by field.
#[derive(Default)]
pub(crate) struct Exports {
    /// What the module and its reference have in common.
    pub shared: String,
    /// The module's `extern` functions.
    pub externs: String,
    /// For the interpreter: the same functions in chuchu, and a test for each call.
    pub reference: String,
    /// The same functions in Rust.
    pub hosts: String,
    /// Rust closures that make the calls, in the order of the tests.
    pub calls: Vec<String>,
}

fn owned(ty: &Type) -> String {
    match ty {
        Type::Scalar(Scalar::Int) => "i64".into(),
        Type::Scalar(Scalar::Float) => "f64".into(),
        Type::Scalar(scalar) => scalar.to_string(),
        Type::String => "String".into(),
        Type::Array(element, Some(length)) => format!("[{}; {length}]", owned(element)),
        Type::Array(element, None) => format!("Vec<{}>", owned(element)),
        Type::Record(name) => format!("m::{name}"),
        Type::Result(payload) => owned(payload),
    }
}

fn borrowed(ty: &Type, is_inout: bool) -> String {
    let inner = match ty {
        Type::Scalar(_) if !is_inout => return owned(ty),
        Type::String if !is_inout => "str".into(),
        Type::Array(element, None) => format!("[{}]", owned(element)),
        _ => owned(ty),
    };
    format!("&{}{inner}", if is_inout { "mut " } else { "" })
}

fn lend(name: &str, ty: &Type) -> String {
    format!("{}{name}", if ty.scalar().is_some() { "" } else { "&" })
}

impl Exports {
    pub(crate) fn add(&mut self, seed: u64) {
        let mut generator = Generator::new(seed);
        generator.free_form_items(2);
        let crosses = |function: &Signature| function.parameters.iter().all(|it| !matches!(it.ty, Type::Result(_)));
        for function in generator.functions.clone().iter().filter(|function| crosses(function)) {
            self.call(&mut generator, function);
        }
        let lines = write(&generator.items, Spelling::Nested);
        self.shared.extend(
            lines.lines().map(|line| format!("{}{line}\n", if line.starts_with("record ") { "export " } else { "" })),
        );
    }

    /// Declares `show_NAME`, and the `extern` functions `pass_NAME` and `touch_NAME`, which change nothing.
    fn helpers(&mut self, name: &str, ty: &Type) {
        self.shared += &format!("export function show_{name}(v: {ty}) {{ show to_string(v) }}\n");
        for (signature, body) in
            [(format!("pass_{name}(v: {ty}) be {ty}"), "return v"), (format!("touch_{name}(inout v: {ty})"), "")]
        {
            self.externs += &format!("extern function {signature}\n");
            self.reference += &format!("function {signature} {{ {body} }}\n");
        }
        self.hosts +=
            &format!("fn pass_{name}(v: {}) -> {} {{ unrefused(|| v.to_owned()) }}\n", borrowed(ty, false), owned(ty));
        self.hosts += &format!("fn touch_{name}(_: {}) {{}}\n", borrowed(ty, true));
    }

    fn call(&mut self, generator: &mut Generator, function: &Signature) {
        let (mut declared, mut passed) = (Vec::new(), Vec::from_iter(function.recurses.then(|| "3".to_owned())));
        let (mut in_test, mut in_rust, mut touches) = (Vec::new(), Vec::new(), String::new());
        let ([mut test, mut rust], [mut test_end, mut rust_end]) =
            [(); 2].map(|()| [String::new(), String::new()]).into();
        for parameter in &function.parameters {
            let (p, ty, name) = (&parameter.name, &parameter.ty, format!("{}_{}", function.name, parameter.name));
            self.helpers(&name, ty);
            let value = generator.wanted(ty, 0);
            generator
                .items
                .push(Statement::new(format!("export function make_{name}() be {ty} {{\nreturn $\n}}"), [value]));
            test += &format!("assign {p} as make_{name}()\n");
            rust += &format!("let mut {p} = m::make_{name}()?;\n");
            let inout = if parameter.access == Access::Inout { "inout " } else { "" };
            declared.push(format!("{inout}{p}: {ty}"));
            in_test.push(format!("{inout}{p}"));
            if parameter.access == Access::Inout {
                touches += &format!("touch_{name}(inout {p})\n");
                test_end += &format!("show_{name}({p})\n");
                rust_end += &format!("m::show_{name}({})?;\n", lend(p, ty));
                passed.push(format!("inout {p}"));
                in_rust.push(format!("&mut {p}"));
            } else {
                passed.push(format!("pass_{name}({p})"));
                in_rust.push(lend(p, ty));
            }
        }

        let (name, [declared, passed, in_test, in_rust]) =
            (&function.name, [declared, passed, in_test, in_rust].map(|it| it.join(", ")));
        let (inner, outer) = (format!("{name}({passed})"), format!("call_{name}({in_test})"));
        let (returns, body, shown) = match &function.returns {
            None => (String::new(), inner, outer),
            Some(ty @ Type::Result(_)) => {
                (format!(" be {ty}"), format!("return {inner}"), format!("show_{name}(unwrap({outer}))"))
            }
            Some(ty) => (format!(" be {ty}"), format!("return pass_{name}({inner})"), format!("show_{name}({outer})")),
        };
        rust += &format!("let r = m::call_{name}({in_rust})?;\n");
        if let Some(ty) = &function.returns {
            let payload = if let Type::Result(payload) = ty { payload } else { ty };
            self.helpers(name, payload);
            rust += &format!("m::show_{name}({})?;\n", lend("r", payload));
        }
        self.shared += &format!("export function call_{name}({declared}){returns} {{\n{touches}{body}\n}}\n");
        self.reference += &format!("test \"{name}\" {{\n{test}{shown}\n{test_end}}}\n");
        self.calls.push(format!("|| {{\n{rust}{rust_end}Ok(())\n}}"));
    }
}
