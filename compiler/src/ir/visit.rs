//! Walking over statements, and over what they read and write.

use std::collections::{BTreeMap, BTreeSet};

use super::*;

/// Something that a statement reads.
pub(crate) enum Read<'a> {
    Operand(&'a mut Operand),
    /// A place whose value, or a part of it, stays where it is.
    Place(&'a Place),
    /// The place of a [`Source`], with its `last_use` if the source is all of it.
    Taken(&'a Place, Option<&'a mut bool>),
}

impl Read<'_> {
    pub(crate) fn local(&self) -> Option<LocalId> {
        match self {
            Self::Operand(Operand::Local(local)) => Some(*local),
            Self::Operand(Operand::Constant(_)) => None,
            Self::Place(place) | Self::Taken(place, _) => Some(place.local),
        }
    }
}

impl Statement {
    pub(crate) fn blocks(&self) -> Vec<&Block> {
        match self {
            Self::Scope(body) | Self::Loop { body, .. } | Self::For(For { body, .. }) => vec![body],
            Self::If { then: first, otherwise: second, .. } | Self::Attempt { body: first, replay: second } => {
                vec![first, second]
            }
            Self::Elementwise(array) => array
                .stages
                .iter()
                .filter_map(|stage| if let Stage::Setup(block) = stage { Some(block) } else { None })
                .collect(),
            straight_statement!() | jump_statement!() => Vec::new(),
        }
    }

    /// Its blocks, but for a replay, which runs only on the way to a failure.
    pub(crate) fn hot_blocks(&self) -> impl Iterator<Item = &Block> {
        self.blocks().into_iter().take(if matches!(self, Self::Attempt { .. }) { 1 } else { usize::MAX })
    }

    /// The blocks within it, once array expressions have become loops.
    pub(crate) fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Self::Scope(body) | Self::Loop { body, .. } | Self::For(For { body, .. }) => vec![body],
            Self::If { then: first, otherwise: second, .. } | Self::Attempt { body: first, replay: second } => {
                vec![first, second]
            }
            straight_statement!() | jump_statement!() | Self::Elementwise(_) => Vec::new(),
        }
    }

    /// Whether control never passes from it to the next statement.
    pub(crate) fn is_jump(&self) -> bool {
        match self {
            jump_statement!() => true,
            straight_statement!() | nesting_statement!() => false,
        }
    }

    /// Where a failure of it is reported, if it can have one.
    pub(crate) fn site(&self) -> Option<Span> {
        match self {
            Self::Compute { check, .. } => *check,
            Self::Require { site, .. }
            | Self::Copy { site, .. }
            | Self::Unshare { site, .. }
            | Self::Allocate { site, .. }
            | Self::Grow { site, .. }
            | Self::Trim { site, .. }
            | Self::Show { site, .. }
            | Self::ToString { site, .. }
            | Self::Ok { site, .. }
            | Self::Call { site, .. }
            | Self::TailCall { site, .. }
            | Self::Return { site, .. }
            | Self::Fail { site, .. }
            | Self::Detach { site, .. } => Some(*site),
            nesting_statement!() | Self::Line(_) | Self::Set { .. } | Self::Load { .. } | Self::Store { .. } => None,
            Self::Length { .. } | Self::Own(_) | Self::Release(_) | Self::Borrow { .. } | Self::Constant { .. } => None,
            Self::CopyElements { .. } | Self::Swap { .. } | Self::Sort(_) | Self::Compare { .. } => None,
            Self::CodePoints { .. } | Self::Err { .. } | Self::ErrorCode { .. } | Self::Break(_) => None,
            Self::Continue(_) => None,
        }
    }

    /// The local that it gives a whole new value or points elsewhere.
    pub(crate) fn defined(&self) -> Option<LocalId> {
        match self {
            Self::Set { to, .. }
            | Self::Compute { to, .. }
            | Self::Load { to, .. }
            | Self::Length { to, .. }
            | Self::Own(to)
            | Self::Release(to)
            | Self::Borrow { to, .. }
            | Self::Constant { to, .. }
            | Self::Compare { to, .. }
            | Self::CodePoints { to, .. }
            | Self::ToString { to, .. }
            | Self::Ok { to, .. }
            | Self::Err { to, .. }
            | Self::ErrorCode { to, .. }
            | Self::For(For { counter: to, .. }) => Some(*to),
            Self::Copy { to, .. } | Self::Allocate { to, .. } => to.path.is_empty().then_some(to.local),
            Self::Call { to, .. } => *to,
            editing_statement!() | jump_statement!() | Self::Line(_) | Self::Require { .. } => None,
            Self::Unshare { .. } | Self::Elementwise(_) | Self::Show { .. } | Self::Scope(_) | Self::If { .. } => None,
            Self::Loop { .. } | Self::Attempt { .. } | Self::Detach { .. } => None,
        }
    }

    /// The places that it changes, or changes a part of, besides [`Self::defined`].
    pub(crate) fn changed(&self) -> Vec<&Place> {
        match self {
            Self::Copy { to, .. } | Self::Allocate { to, .. } if to.path.is_empty() => Vec::new(),
            Self::Store { to: place, .. }
            | Self::Copy { to: place, .. }
            | Self::Allocate { to: place, .. }
            | Self::Grow { array: place, .. }
            | Self::Trim { array: place, .. }
            | Self::CopyElements { to: Part { place, .. }, .. }
            | Self::Swap { array: Part { place, .. }, .. }
            | Self::Sort(Part { place, .. }) => vec![place],
            Self::Call { arguments, .. } => arguments
                .iter()
                .filter_map(|argument| if let Argument::Inout(part) = argument { Some(&part.place) } else { None })
                .collect(),
            scalar_statement!() | nesting_statement!() | jump_statement!() | Self::Line(_) => Vec::new(),
            Self::Require { .. } | Self::Own(_) | Self::Release(_) | Self::Borrow { .. } => Vec::new(),
            Self::Constant { .. } | Self::Unshare { .. } | Self::Show { .. } | Self::ToString { .. } => Vec::new(),
            Self::Ok { .. } | Self::Err { .. } | Self::Detach { .. } => Vec::new(),
        }
    }

    /// Visits what it reads itself, outside its blocks. Changing a part of a local counts as reading the local.
    pub(crate) fn visit_reads(&mut self, visit: &mut dyn FnMut(Read)) {
        let mut reader = Reader(visit);
        match self {
            Self::Line(_) | Self::Own(_) | Self::Release(_) | Self::Constant { .. } | Self::Scope(_) => {}
            Self::Loop { .. } | Self::Break(_) | Self::Continue(_) | Self::Attempt { .. } => {}
            Self::Return { value: None, .. } | Self::Fail { reason: Reason::Plain(_), .. } => {}
            Self::Elementwise(_) => unreachable!("array expressions become loops before any other pass"),
            Self::Set { value, .. } | Self::Err { code: value, .. } | Self::If { condition: value, .. } => {
                reader.operands([value]);
            }
            Self::Compute { operands, .. } => reader.operands(operands),
            Self::Require { test: Test::Compare(_, a, b) | Test::Index { index: a, length: b, .. }, .. } => {
                reader.operands([a, b]);
            }
            Self::For(For { from, to, step, .. }) => reader.operands([from, to, step]),
            Self::Load { from: place, .. }
            | Self::Length { of: place, .. }
            | Self::ErrorCode { of: place, .. }
            | Self::Unshare { array: place, .. } => reader.place(place),
            Self::Store { to: place, value: operand } | Self::Grow { array: place, extra: operand, .. } => {
                reader.place(place);
                reader.operands([operand]);
            }
            Self::Allocate { to, length, .. } => {
                reader.replaced(to);
                reader.operands([length]);
            }
            Self::Copy { to, from, .. } => {
                reader.replaced(to);
                reader.source(from);
            }
            Self::Trim { array, range, .. } => {
                reader.place(array);
                reader.operands([&mut range.from, &mut range.to]);
            }
            Self::Borrow { from: part, .. }
            | Self::Sort(part)
            | Self::CodePoints { of: part, .. }
            | Self::Fail { reason: Reason::Message(part), .. } => reader.part(part),
            Self::CopyElements { to: a, from: b } | Self::Compare { left: a, right: b, .. } => {
                reader.part(a);
                reader.part(b);
            }
            Self::Swap { array, first, second } => {
                reader.part(array);
                reader.operands([first, second]);
            }
            Self::Detach { view, target, spare, .. } => {
                reader.part(target);
                [*view].into_iter().chain(*spare).for_each(|local| reader.0(Read::Place(&local.into())));
            }
            Self::Show { value, .. } | Self::ToString { value, .. } => reader.lent(value),
            Self::Fail { reason: Reason::Unequal(a, b), .. } => [a, b].into_iter().for_each(|value| reader.lent(value)),
            Self::Ok { payload: value, .. } | Self::Return { value: Some(value), .. } => reader.input(value),
            Self::Call { arguments, .. } | Self::TailCall { arguments, .. } => {
                for argument in arguments {
                    match argument {
                        Argument::Value(value) => reader.input(value),
                        Argument::Inout(part) => reader.part(part),
                    }
                }
            }
        }
    }
}

impl Statement {
    /// The locals that it reads itself, outside its blocks, each as often as it is read.
    pub(crate) fn locals_read(&self) -> Vec<LocalId> {
        let mut head = if let Self::If { condition, .. } = self {
            Self::If { condition: *condition, then: Vec::new(), otherwise: Vec::new() }
        } else if let Self::For(counted) = self {
            Self::For(For { body: Vec::new(), ..*counted })
        } else if self.blocks().is_empty() {
            self.clone()
        } else {
            return Vec::new();
        };
        let mut locals = Vec::new();
        head.visit_reads(&mut |read| locals.extend(read.local()));
        locals
    }
}

struct Reader<'a>(&'a mut dyn FnMut(Read));

impl Reader<'_> {
    fn operands<'o>(&mut self, operands: impl IntoIterator<Item = &'o mut Operand>) {
        operands.into_iter().for_each(|operand| self.0(Read::Operand(operand)));
    }

    fn indices(&mut self, place: &mut Place) {
        for projection in &mut place.path {
            if let Projection::Index(index) = projection {
                self.0(Read::Operand(index));
            }
        }
    }

    fn place(&mut self, place: &mut Place) {
        self.0(Read::Place(place));
        self.indices(place);
    }

    fn replaced(&mut self, place: &mut Place) {
        if !place.path.is_empty() {
            self.place(place);
        }
    }

    fn range(&mut self, part: &mut Part) {
        self.operands(part.range.iter_mut().flat_map(|range| [&mut range.from, &mut range.to]));
    }

    fn part(&mut self, part: &mut Part) {
        self.place(&mut part.place);
        self.range(part);
    }

    fn source(&mut self, source: &mut Source) {
        self.indices(&mut source.part.place);
        self.range(&mut source.part);
        self.0(Read::Taken(&source.part.place, source.part.range.is_none().then_some(&mut source.last_use)));
    }

    fn input(&mut self, input: &mut Input) {
        match input {
            Input::Scalar(operand) => self.operands([operand]),
            Input::Source(source) => self.source(source),
        }
    }

    fn lent(&mut self, input: &mut Input) {
        match input {
            Input::Scalar(operand) => self.operands([operand]),
            Input::Source(source) => self.part(&mut source.part),
        }
    }
}

/// Visits every statement, each before those within it.
pub(crate) fn walk<'a>(block: &'a [Statement], visit: &mut dyn FnMut(&'a Statement)) {
    for statement in block {
        visit(statement);
        statement.blocks().into_iter().for_each(|inner| walk(inner, visit));
    }
}

pub(crate) fn walk_mut(block: &mut [Statement], visit: &mut dyn FnMut(&mut Statement)) {
    for statement in block {
        visit(statement);
        statement.blocks_mut().into_iter().for_each(|inner| walk_mut(inner, visit));
    }
}

/// Removes statements, at any depth.
pub(crate) fn remove(block: &mut Block, unwanted: &dyn Fn(&Statement) -> bool) {
    block.retain(|statement| !unwanted(statement));
    block.iter_mut().flat_map(Statement::blocks_mut).for_each(|inner| remove(inner, unwanted));
}

/// How often a block reads each local that it reads at all.
pub(crate) fn reads(block: &[Statement]) -> BTreeMap<LocalId, u32> {
    let mut counts = BTreeMap::new();
    walk(block, &mut |statement| {
        statement.locals_read().into_iter().for_each(|local| *counts.entry(local).or_default() += 1);
    });
    counts
}

/// The locals that a block defines or changes, at any depth.
pub(crate) fn assigned(block: &[Statement]) -> BTreeSet<LocalId> {
    let mut locals = BTreeSet::new();
    walk(block, &mut |statement| {
        locals.extend(statement.defined());
        locals.extend(statement.changed().into_iter().map(|place| place.local));
    });
    locals
}

/// The statements in a block, at any depth.
pub(crate) fn size(block: &[Statement]) -> usize {
    let mut size = 0;
    walk(block, &mut |_| size += 1);
    size
}

/// Whether control leaves a block only at its end, or by failing.
pub(crate) fn is_closed(block: &[Statement]) -> bool {
    stays_within(block, None)
}

/// Whether a loop can be left before its last iteration, other than by failing.
pub(crate) fn ends_early(counted: &For) -> bool {
    !stays_within(&counted.body, Some(counted.label))
}

/// Whether the loop goes on after a failure, to see if a later iteration fails in an earlier statement.
pub(crate) fn ranks_failures(counted: &For) -> bool {
    let mut checks = 0;
    walk(&counted.body, &mut |statement| {
        checks += usize::from(matches!(statement, Statement::Compute { check: Some(_), .. } | Statement::Fail { .. }));
    });
    counted.kind == LoopKind::Fused && checks > 1
}

fn stays_within(block: &[Statement], continued: Option<Label>) -> bool {
    let (mut labels, mut is_closed) = (Vec::new(), true);
    walk(block, &mut |statement| match statement {
        Statement::Loop { label, .. } | Statement::For(For { label, .. }) => labels.push(label),
        Statement::Continue(label) if Some(*label) == continued => {}
        Statement::Break(label) | Statement::Continue(label) => is_closed &= labels.contains(&label),
        Statement::Return { .. } | Statement::TailCall { .. } => is_closed = false,
        straight_statement!() | Statement::Elementwise(_) | Statement::Fail { .. } | Statement::Scope(_) => {}
        Statement::If { .. } | Statement::Attempt { .. } => {}
    });
    is_closed
}

/// Whether a function calls itself, and is small enough to be inlined into itself once.
pub(crate) fn is_small_recursion(program: &Program, id: FunctionId) -> bool {
    /// The statements in the largest such function.
    const LARGEST: usize = 40;
    let (mut size, mut calls_itself) = (0, false);
    walk(program.function(id).body.as_deref().unwrap_or_default(), &mut |statement| {
        size += usize::from(!matches!(statement, Statement::Line(_)));
        calls_itself |= matches!(statement, Statement::Call { function, .. } if *function == id);
    });
    calls_itself && size <= LARGEST
}
