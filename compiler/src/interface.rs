//! What a checked module looks like from outside: all that bindings are written from. It needs no LLVM.

use std::collections::{BTreeMap, HashMap};

use crate::check::Program;
use crate::check::tree::{self, FunctionId, Origin};
use crate::diagnostic::Diagnostic;
use crate::model::{GenericArgument, Record, RecordId, Type, Value, Written};
use crate::source::Span;

/// Rust's keywords, of every edition, that can be names in their `r#` form.
const RAW_RUST_KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait \
    true try type typeof unsafe unsized use virtual where while yield";

/// Rust's keywords that have no `r#` form.
pub const NEVER_RUST_NAMES: [&str; 5] = ["_", "crate", "self", "Self", "super"];

/// Whether Rust accepts `name` only as `r#name`.
pub fn needs_raw_form(name: &str) -> bool {
    RAW_RUST_KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// A module's exports, what it needs from its host, and its tests.
///
/// A `result` appears only as a function's whole return type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Interface {
    /// The comment at the top of the file.
    pub doc: String,
    /// The exported functions, in the order that code generation reports them. A generic one has each of its instances.
    pub functions: Vec<Function>,
    /// The same, as they are written.
    pub exports: Vec<Export>,
    pub constants: Vec<Constant>,
    /// The exported records, and those that anything else here mentions, from whichever file.
    pub records: BTreeMap<RecordId, Record>,
    /// Those of the records that are the error of some `result<T, E>`.
    pub errors: Vec<RecordId>,
    /// The `extern` functions of all the user's files, each name once.
    pub externs: Vec<Function>,
    /// The `test` blocks, named by their titles, in the order that code generation reports them.
    pub tests: Vec<Function>,
    /// The first top-level statement, if there is one.
    pub first_statement: Option<Span>,
}

/// An exported function as it is written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    pub name: String,
    /// Of the name.
    pub span: Span,
    /// Each generic parameter's name, and what it may be.
    pub generics: Vec<(String, Vec<GenericArgument>)>,
    pub parameters: Vec<ExportedParameter>,
    pub returns: Written,
    /// The arguments of each instance, and its index among the interface's functions.
    pub instances: Vec<(Vec<GenericArgument>, usize)>,
}

/// A parameter as it is written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExportedParameter {
    pub name: String,
    pub passing: Passing,
    /// Of its type or, for a view or a list of slices, of its elements'.
    pub written: Written,
}

/// What a parameter that is written is to a [`Function`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    /// Four parameters: the width, the height, the stride, and a `T[]`.
    View,
    /// A `T[][]`, whose rows are never shared or resized.
    Slices,
}

/// A function's signature.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    pub name: String,
    /// How a program names it: with its generic arguments, if it has any.
    pub callee: String,
    /// Of the name.
    pub span: Span,
    /// The comment above it.
    pub doc: String,
    pub parameters: Vec<Parameter>,
    pub returns: Type,
}

/// One parameter of a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub ty: Type,
    pub inout: bool,
    /// Of a view's four parameters, the last has this.
    pub passing: Passing,
}

/// An exported constant.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Constant {
    pub name: String,
    /// Of the name.
    pub span: Span,
    /// The comment above it.
    pub doc: String,
    pub ty: Type,
    pub value: Value,
}

impl Interface {
    /// Describes the entry file of `program`.
    ///
    /// # Errors
    /// For each thing that cannot cross to a host.
    pub fn of(program: &Program) -> Result<Self, Vec<Diagnostic>> {
        let mut walk = Walk { program, records: BTreeMap::new(), errors: Vec::new() };
        for &record in &program.exported_records {
            walk.visit(&Type::Record(record), program.records[record.0 as usize].span);
        }
        let at = |id: &FunctionId| &program.functions[id.0 as usize];
        let mut functions: Vec<_> = program.exports.iter().map(|id| walk.function(at(id))).collect();
        program.written_exports.iter().for_each(|export| export.describe(&mut functions, &program.records));
        let tests = program.tests.iter().map(|id| walk.function(at(id))).collect();
        let constants = program.exported_constants.iter().map(|constant| walk.constant(constant)).collect();
        let externs = walk.externs();
        let Walk { records, mut errors, .. } = walk;
        errors.extend(program.written_exports.iter().filter_map(Export::refusal));
        if !errors.is_empty() {
            errors.sort_by_key(|error| error.span);
            errors.dedup();
            return Err(errors);
        }
        let first_statement = at(&program.main).body.iter().flatten().next().map(|statement| statement.span);
        let error_of = |record: &Record| match &record.generics[..] {
            [_, (_, GenericArgument::Type(Type::Record(error)))]
                if record.is_built_in && records.contains_key(error) =>
            {
                Some(*error)
            }
            _ => None,
        };
        let errors = program.records.iter().filter_map(error_of).collect();
        Ok(Self {
            doc: program.doc.clone(),
            errors,
            functions,
            exports: program.written_exports.clone(),
            constants,
            records,
            externs,
            tests,
            first_statement,
        })
    }
}

impl Export {
    /// Adds to its instances what only the source says.
    fn describe(&self, functions: &mut [Function], records: &[Record]) {
        for (arguments, index) in &self.instances {
            let (function, arguments) =
                (&mut functions[*index], arguments.iter().map(|it| it.name(|ty| ty.name(records))));
            if !self.generics.is_empty() {
                function.callee = format!("{}<{}>", self.name, arguments.collect::<Vec<_>>().join(", "));
            }
            let mut parameters = function.parameters.iter_mut();
            for &ExportedParameter { passing, .. } in &self.parameters {
                parameters
                    .nth(if passing == Passing::View { 3 } else { 0 })
                    .into_iter()
                    .for_each(|it| it.passing = passing);
            }
        }
    }

    /// The error if Rust cannot tell its instances, or tell them apart.
    fn refusal(&self) -> Option<Diagnostic> {
        let is_number =
            |it: &GenericArgument| matches!(it, GenericArgument::Number(_) | GenericArgument::Type(Type::Scalar(_)));
        let (name, _) =
            self.generics.iter().find(|(_, choices)| choices.is_empty() || !choices.iter().all(is_number))?;
        let error = Diagnostic::error(
            self.span,
            format!("an export to Rust lists the numbers or number types that `{name}` may be"),
        );
        Some(error.help(format!("write them as in `{}<T: u8 | f32, const N: 3 | 4>`", self.name)))
    }
}

impl Function {
    fn has_types_of(&self, other: &Self) -> bool {
        let types =
            |function: &Self| function.parameters.iter().map(|it| (it.ty.clone(), it.inout)).collect::<Vec<_>>();
        self.returns == other.returns && types(self) == types(other)
    }
}

/// Gathers the records that the interface mentions, and the types that it may not.
struct Walk<'a> {
    program: &'a Program,
    records: BTreeMap<RecordId, Record>,
    errors: Vec<Diagnostic>,
}

impl Walk<'_> {
    fn function(&mut self, function: &tree::Function) -> Function {
        let parameters = function.variables[..function.parameter_count].iter().map(|variable| {
            self.visit(&variable.ty, variable.span);
            Parameter {
                name: variable.name.clone(),
                span: variable.span,
                ty: variable.ty.clone(),
                inout: variable.inout,
                passing: Passing::Value,
            }
        });
        let parameters = parameters.collect();
        let tree::Function { name, span, doc, returns, .. } = function;
        self.visit(if let Type::Result(payload) = returns { payload } else { returns }, *span);
        Function {
            name: name.clone(),
            callee: name.clone(),
            span: *span,
            doc: doc.clone(),
            parameters,
            returns: returns.clone(),
        }
    }

    fn constant(&mut self, tree::Constant { name, span, doc, ty, value }: &tree::Constant) -> Constant {
        self.visit(ty, *span);
        Constant { name: name.clone(), span: *span, doc: doc.clone(), ty: ty.clone(), value: value.clone() }
    }

    fn externs(&mut self) -> Vec<Function> {
        let mut externs: Vec<Function> = Vec::new();
        let mut by_name = HashMap::new();
        for declared in self.program.functions.iter().filter(|it| it.body.is_none() && it.origin == Origin::User) {
            let function = self.function(declared);
            match externs.get(*by_name.entry(&declared.name).or_insert(externs.len())) {
                None => externs.push(function),
                Some(first) if first.has_types_of(&function) => {}
                Some(first) => self.errors.push(
                    Diagnostic::error(
                        function.span,
                        format!("`{}` is declared twice with different types", first.name),
                    )
                    .related(first.span, "the other declaration")
                    .help("both mean the one Rust function of that name: give them the same types, or rename one"),
                ),
            }
        }
        externs
    }

    fn visit(&mut self, ty: &Type, span: Span) {
        let mut pending = vec![(ty, span)];
        while let Some((ty, span)) = pending.pop() {
            match ty {
                Type::Nothing | Type::Scalar(_) | Type::String => {}
                Type::Array(element, _) => pending.push((element, span)),
                Type::Record(id) if self.records.contains_key(id) => {}
                Type::Record(id) => {
                    let record = &self.program.records[id.0 as usize];
                    self.records.insert(*id, record.clone());
                    let span = if record.is_built_in { span } else { record.span };
                    pending.extend(record.fields.iter().map(|field| (&field.ty, span)));
                }
                Type::Result(_) => self.errors.push(
                    Diagnostic::error(span, "a `result` can cross to Rust only as a function's whole return type")
                        .label("this holds a `result`")
                        .help("pass its payload or its `error_code` instead, or do not export it"),
                ),
            }
        }
    }
}
