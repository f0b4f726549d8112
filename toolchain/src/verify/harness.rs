//! Adds to a file a `test` block for each export, which reads its arguments from the input and shows all that it gives.
//!
//! The arguments are so unknown to the compiler, as a Rust caller's are, and one build serves every call.

use std::path::{Path, PathBuf};

use chuchu::interface::{Function, Interface, Passing};
use chuchu::model::{GenericArgument, Record, Scalar, Type};
use chuchu::source::Sources;
use chuchu::{Report, check, ir};

use super::arguments::Argument;
use super::execute::Difference;
use crate::Result;

const NUMBER: &str = "unwrap(parse_int(input()))";
/// The entry points by which a call could change a file, or see something other than its arguments.
const OUTSIDE: [&str; 8] =
    ["read_file", "try_read_file", "write_file", "try_write_file", "sys_open", "sys_read", "sys_now", "sys_sleep"];

pub struct Harness {
    pub path: PathBuf,
    /// The file's own text, and then the added blocks.
    pub text: String,
    pub own_length: usize,
    /// The indices of the tests that can be run, and the program that has only those.
    pub chosen: Vec<usize>,
    pub program: check::Program,
    pub sources: Sources,
    pub interface: Interface,
    pub subjects: Vec<Subject>,
}

/// A test of the user's, or an export.
pub struct Subject {
    pub name: String,
    pub export: Option<Function>,
    /// Its index among the chosen tests, or why it cannot be run.
    pub start: std::result::Result<usize, String>,
}

fn interface_of(program: &check::Program, sources: &Sources) -> Result<Interface> {
    Interface::of(program).map_err(|errors| Report::new(errors, sources.clone()))
}

impl Harness {
    pub fn around(path: &Path) -> Result<Self> {
        let report = chuchu::check_file(path)?;
        let entry = report.sources().files().next().expect("it was read");
        let (path, own) =
            (report.sources().location(entry).unwrap_or(path), format!("{}\n", report.sources().text(entry)));
        let (program, sources) = chuchu::check_text(path, &own)?;
        let interface = interface_of(&program, &sources)?;
        let (mut text, mut unnameable) = (own.clone(), Vec::new());
        for (number, function) in interface.functions.iter().enumerate() {
            let block =
                Writer { interface: &interface, sources: &sources, function, number, types: Vec::new() }.block();
            // A record may hold one from a module that this file does not import.
            match (!interface.records.is_empty()).then(|| chuchu::check_text(path, &(own.clone() + &block))) {
                Some(Err(report)) => {
                    let start =
                        Err(format!("its arguments cannot be written here: {}", report.diagnostics()[0].message));
                    unnameable.push(Subject { name: function.callee.clone(), export: Some(function.clone()), start });
                }
                _ => text += &block,
            }
        }

        let (program, sources) = chuchu::check_text(path, &text)?;
        let (mut subjects, mut chosen) = (Vec::new(), Vec::new());
        for (index, test) in interface_of(&program, &sources)?.tests.into_iter().enumerate() {
            let is_added = sources.location(test.span.file) == Some(path) && test.span.range().start >= own.len();
            let export = interface.functions.iter().find(|function| is_added && function.callee == test.name).cloned();
            let start = obstacle(&ir::lower(&program, ir::Entry::Test(index)), is_added).map_or(Ok(chosen.len()), Err);
            chosen.extend(start.is_ok().then_some(index));
            subjects.push(Subject { name: test.name, export, start });
        }
        subjects.extend(unnameable);
        let program = program.with_tests(&chosen);
        Ok(Self { path: path.into(), text, own_length: own.len(), chosen, program, sources, interface, subjects })
    }

    /// A test of one call, which expects what the interpreter gave.
    pub fn test_block(
        &self,
        subject: &Subject,
        function: &Function,
        values: &[Argument],
        difference: &Difference,
    ) -> String {
        let writer =
            Writer { interface: &self.interface, sources: &self.sources, function, number: 0, types: Vec::new() };
        let mut lines = Vec::new();
        for (parameter, value) in function.parameters.iter().zip(values) {
            lines.extend(writer.assignment(&parameter.name, &parameter.ty, value));
        }
        let (call, shown) = writer.call(|position| function.parameters[position].name.clone());
        lines.push(call);
        let expected = difference.expected.text.rsplit_terminator('\u{1}').take(shown.len()).collect::<Vec<_>>();
        if difference.expected.succeeded() {
            let pairs = shown.iter().zip(expected.into_iter().rev());
            lines.extend(pairs.map(|(shown, text)| {
                format!("assert_equal({shown}, {})", quoted(text.strip_suffix('\n').unwrap_or(text)))
            }));
        } else {
            lines.push(format!("// It must fail: {}", difference.expected.text.lines().last().unwrap_or_default()));
        }
        let body: String = lines.iter().map(|line| format!("    {line}\n")).collect();
        format!("test {} {{\n{body}}}\n", quoted(&format!("{} in {}", subject.name, difference.mode)))
    }
}

/// Why a test cannot be run here.
fn obstacle(test: &ir::Program, is_export: bool) -> Option<String> {
    if let Some((name, _)) = test.externs().next() {
        return Some(format!("it calls `{name}`, which is written in Rust"));
    }
    test.entry_points().find_map(|name| match name {
        _ if chuchu_runtime::entry::find(name).is_none() => Some("it uses std.sdl".into()),
        _ if is_export && OUTSIDE.contains(&name) => Some("it uses files or the clock".into()),
        _ => None,
    })
}

fn quoted(text: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if letter.is_control() => letter.escape_unicode().to_string(),
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// Writes source about one export.
struct Writer<'a> {
    interface: &'a Interface,
    sources: &'a Sources,
    function: &'a Function,
    number: usize,
    /// The types that have needed a function to read them.
    types: Vec<Type>,
}

impl Writer<'_> {
    fn block(mut self) -> String {
        let (function, name) = (self.function, |position| format!("_verify_{position}"));
        let mut text = format!("test \"{}\" {{\n", function.callee);
        for (position, parameter) in function.parameters.iter().enumerate() {
            text += &format!("assign {} as {}\n", name(position), self.read(&parameter.ty));
        }
        let (call, shown) = self.call(name);
        // A control character sets each value apart from what the call itself prints.
        text += &format!(
            "{call}\n{}}}\n",
            shown.iter().map(|shown| format!("show \"\\u{{1}}\" + {shown}\n")).collect::<String>()
        );
        let mut done = 0;
        while let Some(ty) = self.types.get(done).cloned() {
            let body = self.reader(&ty);
            text += &format!("function _verify_{}_{done}() be {} {{\n{body}\n}}\n", self.number, self.name(&ty));
            done += 1;
        }
        text
    }

    /// The statement that makes the call, and the text of its result and of each `inout` argument.
    fn call(&self, name: impl Fn(usize) -> String) -> (String, Vec<String>) {
        let parameters = self.function.parameters.iter().enumerate();
        let mut passed = Vec::new();
        for (position, it) in parameters.clone() {
            let mut argument = name(position);
            if it.passing == Passing::View {
                argument = format!("view({argument}, {})", passed.split_off(passed.len() - 3).join(", "));
            }
            passed.push(format!("{}{argument}", if it.inout { "inout " } else { "" }));
        }
        let call = format!("{}({})", self.function.callee, passed.join(", "));
        let returned = match self.function.returns {
            Type::Nothing => None,
            Type::Result(_) => Some(
                "(if is_ok(returned) { to_string(unwrap(returned)) } else { \"error \" + to_string(error_code(returned)) })",
            ),
            _ => Some("to_string(returned)"),
        };
        let changed =
            parameters.filter(|(_, it)| it.inout).map(|(position, _)| format!("to_string({})", name(position)));
        let call = if returned.is_some() { format!("assign returned as {call}") } else { call };
        (call, returned.map(String::from).into_iter().chain(changed).collect())
    }

    fn name(&self, ty: &Type) -> String {
        let (mut inner, mut lengths) = (ty, String::new());
        while let Type::Array(element, length) = inner {
            (inner, lengths) = (element, format!("{lengths}[{}]", length.map(|it| it.to_string()).unwrap_or_default()));
        }
        match inner {
            Type::Scalar(scalar) => format!("{}{lengths}", scalar.name()),
            Type::Record(id) => {
                let record = &self.interface.records[id];
                let argument = |(_, argument): &(_, GenericArgument)| match argument {
                    GenericArgument::Type(ty) => self.name(ty),
                    GenericArgument::Number(number) => number.to_string(),
                };
                let arguments = record.generics.iter().map(argument).collect::<Vec<_>>().join(", ");
                format!(
                    "{}{}{lengths}",
                    self.path(record),
                    if arguments.is_empty() { arguments } else { format!("<{arguments}>") }
                )
            }
            Type::Nothing => "nothing".into(),
            _ => format!("string{lengths}"),
        }
    }

    fn path(&self, record: &Record) -> String {
        let is_imported = record.span.file != self.function.span.file && !record.is_built_in;
        let module = Path::new(self.sources.path(record.span.file)).file_stem().filter(|_| is_imported);
        format!("{}{}", module.map(|it| format!("{}.", it.display())).unwrap_or_default(), record.name)
    }

    /// A value of an enum, given the text of each field. Any number stands for some variant.
    fn variant(&self, record: &Record, number: usize, field: impl Fn(usize) -> String) -> String {
        let variant = &record.variants[number % record.variants.len()];
        let owner = if record.is_built_in { String::new() } else { self.path(record) + "." };
        let payloads: Vec<_> = variant.payloads.iter().map(|payload| field(payload.1)).collect();
        let has_brackets = !payloads.is_empty() || record.is_built_in && variant.name == "ok";
        format!(
            "{owner}{}{}",
            variant.name,
            if has_brackets { format!("({})", payloads.join(", ")) } else { String::new() }
        )
    }

    /// An expression that reads a value.
    fn read(&mut self, ty: &Type) -> String {
        match ty {
            Type::Scalar(Scalar::Bool) => format!("({NUMBER} != 0)"),
            Type::Scalar(Scalar::F32) => format!("f32.from_bits(u32.wrap({NUMBER}))"),
            Type::Scalar(Scalar::F64) => format!("float.from_bits(u64.wrap({NUMBER}))"),
            Type::Scalar(integer) => format!("{}.wrap({NUMBER})", integer.name()),
            Type::String => "input()".into(),
            _ => {
                self.types.extend(Some(ty.clone()).filter(|ty| !self.types.contains(ty)));
                format!("_verify_{}_{}()", self.number, self.types.iter().take_while(|known| *known != ty).count())
            }
        }
    }

    fn reader(&mut self, ty: &Type) -> String {
        match ty {
            Type::Array(element, length) => {
                let (count, list) =
                    (length.map_or(NUMBER.into(), |it| it.to_string()), self.name(&Type::Array(element.clone(), None)));
                let read = self.read(element);
                format!(
                    "assign n as {count}\nassign list: {list} as []\nif n > 0 {{ reassign list as [{read}; n] }}\n\
                     for i in 1..n {{ reassign list[i] as {read} }}\nreturn list"
                )
            }
            Type::Record(id) if self.interface.records[id].is_enum() => {
                let record = &self.interface.records[id];
                let fields: String = (0..)
                    .zip(&record.fields)
                    .map(|(at, it)| format!("assign _{at} as {}\n", self.read(&it.ty)))
                    .collect();
                let arm =
                    |number| format!("{number} {{ {} }}\n", self.variant(record, number, |field| format!("_{field}")));
                let (count, arms) = (record.variants.len(), (0..record.variants.len()).map(arm).collect::<String>());
                format!("{fields}return match int(_0) % {count} {{\n{arms}else {{ fail(\"\") }}\n}}")
            }
            Type::Record(id) => {
                let fields: Vec<_> = self.interface.records[id]
                    .fields
                    .iter()
                    .map(|it| format!("{}: {}", it.name, self.read(&it.ty)))
                    .collect();
                format!("return {} {{ {} }}", self.name(ty), fields.join(", "))
            }
            _ => unreachable!("{ty:?} is read by an expression"),
        }
    }

    /// A long array is written as its commonest element, and the places that differ.
    fn assignment(&self, name: &str, ty: &Type, value: &Argument) -> Vec<String> {
        let start = format!("assign {name}: {} as", self.name(ty));
        if let (Type::Array(element, _), Argument::List(elements) | Argument::Parts(elements)) = (ty, value)
            && let Some(usual) =
                elements.iter().take(64).max_by_key(|it| elements.iter().filter(|other| other == it).count())
            && let others = Vec::from_iter(elements.iter().enumerate().filter(|(_, it)| *it != usual))
            && others.len() * 8 + 4 < elements.len()
        {
            let changes =
                others.iter().map(|(index, it)| format!("reassign {name}[{index}] as {}", self.literal(element, it)));
            return [format!("{start} [{}; {}]", self.literal(element, usual), elements.len())]
                .into_iter()
                .chain(changes)
                .collect();
        }
        vec![format!("{start} {}", self.literal(ty, value))]
    }

    fn literal(&self, ty: &Type, value: &Argument) -> String {
        let list = |parts: Vec<String>| parts.join(", ");
        match (ty, value) {
            (Type::Scalar(Scalar::Bool), Argument::Number(number)) => (*number != 0).to_string(),
            (Type::Scalar(ty @ (Scalar::F32 | Scalar::F64)), &Argument::Number(bits)) => {
                let value =
                    if *ty == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) };
                if value == 0.0 && bits == 0 || value.abs() > 1e-30 && value.is_finite() {
                    format!("{value:?}")
                } else {
                    format!("{}.from_bits({bits:#x})", ty.name())
                }
            }
            (_, Argument::Number(number)) => number.to_string(),
            (_, Argument::Text(text)) => quoted(text),
            (Type::Record(id), Argument::Parts(parts)) if self.interface.records[id].is_enum() => {
                let (record, Argument::Number(number)) = (&self.interface.records[id], &parts[0]) else {
                    unreachable!("it has a tag")
                };
                self.variant(record, *number as usize, |field| self.literal(&record.fields[field].ty, &parts[field]))
            }
            (Type::Record(id), Argument::Parts(parts)) => {
                let fields = self.interface.records[id].fields.iter().zip(parts);
                format!(
                    "{} {{ {} }}",
                    self.name(ty),
                    list(
                        fields
                            .map(|(field, part)| format!("{}: {}", field.name, self.literal(&field.ty, part)))
                            .collect()
                    )
                )
            }
            (Type::Array(element, _), Argument::List(parts) | Argument::Parts(parts)) => {
                format!("[{}]", list(parts.iter().map(|part| self.literal(element, part)).collect()))
            }
            _ => unreachable!("{value:?} is no {ty:?}"),
        }
    }
}
