//! Ways to reach a part of a variable, to read it or to write it.

use super::{Access, Generator, Variable};
use crate::program::{Expression, Form};
use crate::types::{INT, Scalar, Type};

#[derive(Clone)]
pub(super) struct Path {
    pub root: Variable,
    pub read: Expression,
    pub place: Expression,
}

impl Path {
    fn of(root: Variable) -> Self {
        let read = Expression::leaf(root.ty.clone(), &root.name);
        Self { root, place: read.clone().with_form(Form::Place), read }
    }

    /// Adds a field, an index or a slice.
    pub(super) fn then(mut self, ty: Type, template: &str, operands: Vec<Expression>) -> Self {
        self.read = Expression::new(ty.clone(), format!("${template}"), [vec![self.read], operands.clone()].concat());
        self.place.template += template;
        self.place.operands.extend(operands);
        self.place.ty = ty;
        self
    }

    pub(super) fn ty(&self) -> &Type {
        &self.read.ty
    }

    pub(super) fn is_writable(&self) -> bool {
        self.root.access != Access::ReadOnly
    }

    /// Whether both can be `inout` arguments of one call.
    pub(super) fn is_apart_from(&self, other: &Self) -> bool {
        let steps = |path: &Self| path.place.template.split(['.', '[']).map(String::from).collect::<Vec<_>>();
        steps(self).iter().zip(&steps(other)).any(|(this, that)| this != that)
    }

    /// Whether it can be given a value of another length.
    pub(super) fn is_resizable(&self) -> bool {
        let is_lent_list = self.root.access == Access::Inout && self.place.template == self.root.name;
        self.is_writable() && !(is_lent_list && self.ty().is_list())
    }
}

impl Generator {
    /// One of the parts of the variables in scope that `accept` takes. It is shown them with no index filled in.
    pub(super) fn path(&mut self, depth: usize, accept: impl Fn(&Path) -> bool) -> Option<Path> {
        let mut routes = Vec::new();
        self.visible().into_iter().for_each(|root| self.routes(Path::of(root), Vec::new(), &mut routes));
        let (blank, steps) = self.try_pick(routes.into_iter().filter(|(path, _)| accept(path)))?;
        Some(steps.into_iter().fold(Path::of(blank.root), |path, (ty, template)| {
            let index = Vec::from_iter((template == "[$]").then(|| self.index(&path.read, depth)));
            path.then(ty, &template, index)
        }))
    }

    fn routes(&self, path: Path, steps: Vec<(Type, String)>, found: &mut Vec<(Path, Vec<(Type, String)>)>) {
        let next = match path.ty() {
            // A kernel's elements are reached by its own indices.
            Type::Array(element, _) if self.kernel.is_none() => vec![((**element).clone(), "[$]".to_owned())],
            Type::Record(name) => self.fields(name).into_iter().map(|(name, ty)| (ty, format!(".{name}"))).collect(),
            Type::Array(..) | Type::Scalar(_) | Type::String | Type::Result(_) => Vec::new(),
        };
        for (ty, template) in next {
            let further = path.clone().then(ty.clone(), &template, Vec::new());
            self.routes(further, [&steps[..], &[(ty, template)]].concat(), found);
        }
        found.push((path, steps));
    }

    pub(super) fn fields(&self, record: &str) -> Vec<(String, Type)> {
        self.records.iter().find(|known| known.name == record).expect("a record's type names one").fields.clone()
    }

    /// A `T[]` of numbers that is reached with no index, and so can be named many times.
    pub(super) fn number_list(&mut self, accept: impl Fn(&Path) -> bool) -> Option<(String, Scalar)> {
        let element = |path: &Path| path.ty().element().and_then(Type::number).filter(|_| path.ty().is_list());
        let path =
            self.path(0, |path| element(path).is_some() && !path.place.template.contains('$') && accept(path))?;
        Some((path.place.text(), element(&path)?))
    }

    /// An index that is mostly within `array`.
    pub(super) fn index(&mut self, array: &Expression, depth: usize) -> Expression {
        match self.below(40) {
            0 => self.exact(&INT, 0),
            1..14 => Expression::leaf(INT, "0"),
            14..20 => Expression::new(INT, "(length($) - 1)", [array.clone()]),
            20..26 => Expression::new(INT, "(length($) / 2)", [array.clone()]),
            _ if depth == 0 => Expression::leaf(Scalar::U8, "u8(0)"),
            _ => {
                let ty = self.integer_type();
                Expression::new(INT, "(u8.wrap($) % length($))", [self.exact(&ty.into(), depth - 1), array.clone()])
            }
        }
    }

    /// A slice that is mostly in bounds, and mostly not empty.
    pub(super) fn slice(&mut self, path: Path, depth: usize) -> Path {
        let ty = Type::list(path.ty().element().expect("only arrays are sliced").clone());
        let of_length = |template| Expression::new(INT, template, [path.read.clone()]);
        let (template, operands) = match self.below(12) {
            0..3 => ("[$..]", vec![of_length("(length($) / 2)")]),
            3..6 => ("[..$]", vec![of_length("((length($) + 1) / 2)")]),
            6..8 => ("[$..]", vec![self.index(&path.read, depth)]),
            8..11 => ("[$..$]", vec![of_length("(length($) / 3)"), of_length("((length($) * 3 + 3) / 4)")]),
            _ => ("[1..]", Vec::new()),
        };
        path.then(ty, template, operands)
    }
}
