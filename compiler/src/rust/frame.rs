//! One function: its signature, its locals, and the ways out of it.
//!
//! A scalar, and a view of a `T[]` or a string, is a Rust variable. Any other local is a raw pointer to its value.

use std::collections::{BTreeMap, BTreeSet};

use chuchu_runtime::abi::{FailureKind, INTEGER_TEXT};

use super::Unit;
use super::copies::Copies;
use super::lines::Lines;
use super::support::Support;
use super::types::number;
use crate::check::tree::Origin;
use crate::ir::*;
use crate::model::{Number, Type};
use crate::source::Span;

/// About the stack that rustc gives each statement, where it optimises and where it does not.
const STATEMENT_BYTES: [u64; 2] = [32, 128];

/// What a function itself needs of its callers.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    /// An estimate, on the high side.
    pub stack: u64,
    pub reads_variant: bool,
}

/// Where a failure goes, other than out of the function.
pub(super) enum Catch {
    /// It is the value of the block with this label.
    Block(String),
    /// It is compared with the earliest failure of this loop, which goes on.
    Rank(Label),
}

pub(super) struct Frame<'u, 'p> {
    pub unit: &'u Unit<'p>,
    pub id: FunctionId,
    pub function: &'p Function,
    pub out: Lines,
    pub catches: Vec<Catch>,
    pub needs: Needs,
    pub copies: Copies,
    /// The locals that are declared where they get their only value.
    pub immutable: BTreeSet<LocalId>,
    /// The views that may be of the very elements that a loop writes.
    pub detached: BTreeSet<LocalId>,
    /// The statement that is being written.
    pub line: Span,
    names: u32,
}

pub(super) fn name_of(function: &Function, id: FunctionId) -> String {
    format!("{}_f{}", function.symbol(), id.0)
}

/// A `Result` comes back in registers only if its two payloads are of one size. That matters where calls are not inlined.
pub(super) fn has_wide_status(unit: &Unit, id: FunctionId) -> bool {
    unit.graph.is_recursive(id)
        && unit.program.function(id).returns.scalar().is_some_and(|it| it.is_integer() && it.bits() == 64)
}

/// A call, as a `Fallible` with the usual status.
pub(super) fn call_of(unit: &Unit, id: FunctionId, arguments: &[String]) -> String {
    call_by_name(unit, id, &name_of(unit.program.function(id), id), arguments)
}

pub(super) fn call_by_name(unit: &Unit, id: FunctionId, name: &str, arguments: &[String]) -> String {
    let narrowed = if has_wide_status(unit, id) { ".map_err(narrow)" } else { "" };
    format!("{name}({}){narrowed}", arguments.join(", "))
}

pub(super) fn write(unit: &Unit, id: FunctionId, out: &mut Lines) -> Needs {
    let function = unit.program.function(id);
    let body = function.body.as_deref().unwrap_or_default();
    let stack = (size(body) as u64 + 8) * STATEMENT_BYTES[usize::from(!unit.options.level.is_tuned())];
    let (needs, mut scopes) = (Needs { stack, reads_variant: false }, Scopes::default());
    scopes.block(body);
    let immutable = scopes.definitions.iter().filter(|(it, count)| **count == 1 && !scopes.escaping.contains(it));
    let immutable = immutable.map(|(&local, _)| local).filter(|&local| !function.is_parameter(local)).collect();
    let mut frame = Frame {
        unit,
        id,
        function,
        out: Lines::default(),
        catches: Vec::new(),
        needs,
        copies: Copies::of(unit, id),
        immutable,
        detached: scopes.detached,
        line: function.span,
        names: 0,
    };
    frame.begin();
    for &local in scopes.definitions.keys().filter(|&&local| !function.is_parameter(local)) {
        frame.declare(local);
    }
    walk(body, &mut |statement| {
        if let Statement::ToString { to, .. } = statement
            && function.local(*to).role == Role::View
        {
            let name = frame.name(*to);
            frame.out.push(format!("let mut {name}_digits = [Utf8(0); {INTEGER_TEXT}];"));
            frame.out.push(format!("let {name}_digits = Array::lent(&raw mut {name}_digits);"));
        }
    });
    frame.block(body);
    if !body.last().is_some_and(Statement::is_jump) {
        frame.out.push(if function.returns == Type::Nothing {
            "Ok(())"
        } else {
            "core::hint::unreachable_unchecked()"
        });
    }
    frame.out.push("}");
    frame.out.push("");
    out.append(frame.out);
    frame.needs.stack *= 1 + u64::from(frame.copies == Copies::InItself);
    frame.needs
}

/// Finds how often each local is given a value, and those that are read outside the rest of the block that does so.
#[derive(Default)]
struct Scopes {
    definitions: BTreeMap<LocalId, u32>,
    visible: BTreeSet<LocalId>,
    escaping: BTreeSet<LocalId>,
    detached: BTreeSet<LocalId>,
}

impl Scopes {
    fn block(&mut self, block: &[Statement]) {
        let mut own = Vec::new();
        for statement in block {
            self.escaping.extend(statement.locals_read().into_iter().filter(|local| !self.visible.contains(local)));
            if let Statement::Call { arguments, .. } = statement {
                let is_inout = |it: &Argument| if let Argument::Inout(part) = it { part.whole_local() } else { None };
                self.escaping.extend(arguments.iter().filter_map(is_inout));
            }
            statement.blocks().into_iter().for_each(|inner| self.block(inner));
            let detached = if let Statement::Detach { view, .. } = statement { Some(*view) } else { None };
            self.detached.extend(detached);
            // A counter is declared by its loop.
            if let Some(local) = statement.defined().filter(|_| !matches!(statement, Statement::For(_))).or(detached) {
                *self.definitions.entry(local).or_default() += 1;
                own.extend(self.visible.insert(local).then_some(local));
            }
        }
        own.iter().for_each(|local| _ = self.visible.remove(local));
    }
}

impl Frame<'_, '_> {
    pub(super) fn name(&self, local: LocalId) -> String {
        self.function
            .local(local)
            .name
            .as_ref()
            .map_or(format!("t{}", local.0), |(name, _)| format!("{name}_{}", local.0))
    }

    /// A name that nothing else in the function has.
    pub(super) fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub(super) fn is_pointer(&self, local: LocalId) -> bool {
        let local = self.function.local(local);
        match Passing::of(local) {
            Passing::Scalar(_) | Passing::Elements => false,
            Passing::Buffer => local.role == Role::Value,
            Passing::Address => true,
        }
    }

    /// References tell rustc that nothing else writes to what a parameter holds.
    fn begin(&mut self) {
        let (unit, function, mut parameters, mut steps) =
            (self.unit, self.function, vec![("cx".to_owned(), "Cx".to_owned())], Lines::default());
        for id in function.parameters() {
            let (local, name) = (function.local(id), self.name(id));
            let (ty, passing) = (unit.ty(&local.ty), Passing::of(local));
            let (declared, step) = match (passing, local.role) {
                (Passing::Scalar(_), _) | (Passing::Buffer, Role::View | Role::Inout) => (ty, None),
                (Passing::Buffer, Role::Value) => (ty, Some(format!("&raw mut {name}"))),
                (Passing::Elements, _) => {
                    (format!("&mut [{}]", unit.element(&local.ty)), Some(format!("Array::lent({name})")))
                }
                (Passing::Address, Role::Value) => (format!("*mut {ty}"), None),
                (Passing::Address, Role::View) => (format!("&{ty}"), Some(format!("ptr::from_ref({name}).cast_mut()"))),
                (Passing::Address, Role::Inout) => (format!("&mut {ty}"), Some(format!("ptr::from_mut({name})"))),
            };
            parameters.push((name.clone(), declared));
            step.into_iter().for_each(|step| steps.push(format!("let mut {name} = {step};")));
            if local.role == Role::Value && unit.owns_memory(&local.ty) {
                steps.push(format!("let _owned = Owned(cx, {name});"));
            }
        }
        let by_address = function.returns != Type::Nothing && function.returns.scalar().is_none();
        parameters.extend(by_address.then(|| ("out".to_owned(), format!("*mut {}", unit.ty(&function.returns)))));
        let wide = if has_wide_status(unit, self.id) { ", WideStatus" } else { "" };
        let returns =
            function.returns.scalar().map_or(String::new(), |_| format!("<{}{wide}>", unit.ty(&function.returns)));
        self.mark(function.span);
        self.heading(&parameters, &format!("Fallible{returns}"));
        self.out.append(steps);
    }

    /// Declares, at the start of the function, a variable that is given values in several places.
    fn declare(&mut self, id: LocalId) {
        let (local, name) = (self.function.local(id), self.name(id));
        let start = match (Passing::of(local), local.role) {
            _ if self.immutable.contains(&id) => return,
            (Passing::Scalar(ty), _) => number(Number::from_bits(ty, 0)),
            (_, Role::Value) => return,
            (Passing::Buffer | Passing::Elements, _) => format!("Array::<{}>::EMPTY", self.unit.element(&local.ty)),
            (Passing::Address, _) => format!("ptr::null_mut::<{}>()", self.unit.ty(&local.ty)),
        };
        self.out.push(format!("let mut {name} = {start};"));
    }

    /// Gives a variable its value.
    pub(super) fn assign(&mut self, local: LocalId, value: &str) {
        let binding = if self.immutable.contains(&local) { "let " } else { "" };
        self.out.push(format!("{binding}{} = {value};", self.name(local)));
    }

    pub(super) fn own(&mut self, local: LocalId) {
        let (unit, name, ty) = (self.unit, self.name(local), &self.function.local(local).ty);
        let (written, owns) = (unit.ty(ty), unit.owns_memory(ty));
        let is_zeroed = ty.starts_as_zeros(&unit.program.records);
        if unit.boxed[self.id.0 as usize].contains(&local) {
            unit.uses(Support::Heap);
            let room =
                self.allocated(&format!("Array::<MaybeUninit<{written}>>::new(cx, 1, 1, {is_zeroed})"), self.line);
            self.out.push(format!("let mut {name}_room = {room};"));
            self.out.push(format!("let {name} = {name}_room.data.cast::<{written}>();"));
            self.out.push(format!("let _room = Owned(cx, &raw mut {name}_room);"));
        } else {
            self.needs.stack += 2 * unit.layout.size(ty);
            self.out.push(format!(
                "let mut {name} = MaybeUninit::<{written}>::{}();",
                if is_zeroed { "zeroed" } else { "uninit" }
            ));
            self.out.push(format!("let {name} = {name}.as_mut_ptr();"));
        }
        if owns {
            self.out.push(format!("let _owned = Owned(cx, {name});"));
        }
    }

    /// A comment with the line of source that a span starts on.
    pub(super) fn mark(&mut self, span: Span) {
        let (sources, file) = (self.unit.sources, span.file);
        let (line, _) = sources.line_column(file, span.start);
        let text = sources.line(file, line).map_or("", |whole| sources.slice(whole)).trim();
        self.out.comment(&format!("{}:{line}: {}", sources.path(file), text.chars().take(100).collect::<String>()));
    }

    /// The number of a site. In a standard module it is left to the caller.
    pub(super) fn site(&self, span: Span) -> usize {
        match self.function.origin {
            _ if self.catches.iter().any(|catch| matches!(catch, Catch::Rank(_))) => self.unit.new_site(span),
            Origin::User => self.unit.site(span),
            Origin::Standard => 0,
        }
    }

    /// The statement that leaves with a status.
    pub(super) fn leave(&self, status: &str) -> String {
        match self.catches.last() {
            None if has_wide_status(self.unit, self.id) => format!("return Err({status}.into())"),
            None => format!("return Err({status})"),
            Some(Catch::Block(label)) => format!("break {label} Err({status})"),
            Some(Catch::Rank(Label(label))) => {
                format!("earliest{label} = earlier(earliest{label}, {status}); continue 'next{label}")
            }
        }
    }

    pub(super) fn fail(&self, kind: FailureKind, site: usize) -> String {
        self.leave(&format!("fail({}, {site})", self.unit.kind(kind)))
    }

    pub(super) fn fail_if(&mut self, condition: &str, kind: FailureKind, site: usize) {
        self.out.push(format!("if {condition} {{ {} }}", self.fail(kind, site)));
    }

    /// The value of an `Option` that is `None` if memory has run out.
    pub(super) fn allocated(&self, option: &str, site: Span) -> String {
        self.unit.uses(Support::Heap);
        format!(
            "match {option} {{ Some(new) => new, None => {{ {} }} }}",
            self.fail(FailureKind::OutOfMemory, self.site(site))
        )
    }

    /// Makes a call that gives a status, and fails at `site` if that is not 0.
    pub(super) fn pass_on(&mut self, call: &str, site: Span) {
        let leave = self.leave(&format!("fail(kind, {})", self.site(site)));
        self.out.push(format!("if let kind @ 1.. = {call} {{ {leave} }}"));
    }
}
