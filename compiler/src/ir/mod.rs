//! The typed, structured intermediate representation, in which checks, copies and releases are explicit.

mod exposed;
mod frames;
mod graph;
mod groups;
mod lower;
mod print;
mod statement;
mod visit;

pub(crate) use exposed::exposed_reads;
pub(crate) use frames::{Passing, choose_boxes};
pub(crate) use graph::CallGraph;
pub(crate) use groups::*;
pub use lower::lower;
pub(crate) use print::{number, operation};
pub(crate) use statement::*;
pub(crate) use visit::{
    Read, assigned, ends_early, is_closed, is_small_recursion, ranks_failures, reads, remove, size, walk, walk_mut,
};

use crate::check::tree::Origin;
use crate::model::{Record, Scalar, Type};
use crate::source::Span;

/// Which functions can be called from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Entry {
    /// The entry file's top-level statements.
    Main,
    /// The entry file's exports.
    Exports,
    /// Both of those, for looking at a file's loops.
    MainAndExports,
    /// The `test` blocks.
    Tests,
    /// The one of this index.
    Test(usize),
}

/// The functions that an [`Entry`] can reach.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) records: Vec<Record>,
    pub(crate) functions: Vec<Function>,
    pub(crate) entry: Entry,
    /// The main, the exports or the tests, in the checked program's order.
    pub(crate) starts: Vec<FunctionId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FunctionId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct LocalId(pub u32);

/// Names a loop within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Label(pub u32);

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub name: String,
    pub span: Span,
    /// A failure that leaves a standard function for a user's is reported at that call.
    pub origin: Origin,
    /// The parameters come first.
    pub locals: Vec<Local>,
    pub parameter_count: usize,
    pub returns: Type,
    /// `None` for the host's `extern` or, in a standard module, the runtime's entry point of this name.
    /// Control reaches the end of a body only if the function returns nothing.
    pub body: Option<Block>,
    pub label_count: u32,
    /// As in the checked [function](crate::check::tree::Function::parallel). Only a back end need treat a call of it as
    /// anything but a call.
    pub parallel: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Local {
    pub ty: Type,
    pub role: Role,
    /// The variable that it stands for, and its declaration.
    pub name: Option<(String, Span)>,
    /// For a temporary, the expression that it was made for.
    pub expression: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Holds its own value, as every scalar but an `inout` parameter does.
    Value,
    /// Reads a value that lives elsewhere, and that does not change until the view's last use.
    View,
    /// An `inout` parameter.
    Inout,
}

impl Program {
    /// The user's `extern` functions that the program calls, with their declarations.
    pub fn externs(&self) -> impl Iterator<Item = (&str, Span)> {
        self.declared(Origin::User).map(|function| (function.name.as_str(), function.span))
    }

    /// The runtime's entry points that the program calls through standard modules.
    pub fn entry_points(&self) -> impl Iterator<Item = &str> {
        self.declared(Origin::Standard).map(|function| function.name.as_str())
    }

    fn declared(&self, origin: Origin) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(move |function| function.body.is_none() && function.origin == origin)
    }

    pub(crate) fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }
}

impl Function {
    pub(crate) fn local(&self, id: LocalId) -> &Local {
        &self.locals[id.0 as usize]
    }

    /// Its name in an object file. A test's title may hold anything, so it is not used.
    pub(crate) fn symbol(&self) -> &str {
        if self.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') { &self.name } else { "test" }
    }

    pub(crate) fn parameters(&self) -> impl Iterator<Item = LocalId> + use<> {
        (0..self.parameter_count as u32).map(LocalId)
    }

    pub(crate) fn is_parameter(&self, id: LocalId) -> bool {
        (id.0 as usize) < self.parameter_count
    }

    pub(crate) fn add_local(&mut self, ty: Type, role: Role) -> LocalId {
        self.locals.push(Local { ty, role, name: None, expression: None });
        LocalId(self.locals.len() as u32 - 1)
    }

    /// The expression whose value a temporary holds.
    pub(crate) fn span_of(&self, operand: Operand) -> Option<Span> {
        let Operand::Local(local) = operand else { return None };
        self.local(local).expression
    }

    pub(crate) fn add_scalar(&mut self, ty: Scalar) -> LocalId {
        self.add_local(Type::Scalar(ty), Role::Value)
    }

    /// Another local with the same type and name.
    pub(crate) fn add_like(&mut self, model: LocalId) -> LocalId {
        self.locals.push(self.local(model).clone());
        LocalId(self.locals.len() as u32 - 1)
    }

    pub(crate) fn add_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    pub(crate) fn scalar(&self, operand: impl Into<Operand>) -> Scalar {
        match operand.into() {
            Operand::Constant(number) => number.ty(),
            Operand::Local(local) => self.local(local).ty.scalar().expect("an operand is a scalar"),
        }
    }

    pub(crate) fn place_type<'a>(&'a self, place: &Place, records: &'a [Record]) -> &'a Type {
        place.path.iter().fold(&self.local(place.local).ty, |ty, projection| projection.apply(ty, records))
    }

    pub(crate) fn part_type(&self, part: &Part, records: &[Record]) -> Type {
        let ty = self.place_type(&part.place, records);
        if let Type::Array(element, _) = ty
            && part.range.is_some()
        {
            Type::Array(element.clone(), None)
        } else {
            ty.clone()
        }
    }
}

impl Projection {
    /// The type that it selects from `ty`.
    pub(crate) fn apply<'a>(self, ty: &'a Type, records: &'a [Record]) -> &'a Type {
        match (self, ty) {
            (Self::Field(field), Type::Record(record)) => &records[record.0 as usize].fields[field].ty,
            (Self::Index(_), Type::Array(inner, _)) | (Self::Payload, Type::Result(inner)) => inner,
            _ => unreachable!("{ty:?} has no {self:?}"),
        }
    }
}
