//! Cuts a huge function into parts, since LLVM's time grows much faster than a function does.
//!
//! A part is the rest of a block from some statement on, as a function of its own. It may call further parts. So every
//! local outlives the parts that can see it, and each part releases just what it declares. The locals that several
//! parts use lie in one struct in the function's own frame.

use std::collections::{BTreeMap, HashMap};

use inkwell::IntPredicate::{EQ, NE};
use inkwell::attributes::AttributeLoc;
use inkwell::values::FunctionValue;

use super::emit::{Memory, Ty, Val};
use super::flow::returned;
use super::frame::{Frame, Home};
use super::{Job, Unit, Version};
use crate::ir::*;
use crate::llvm::OptLevel;

/// The weight of the largest function that stays whole: about 400 lines of arithmetic, or 100 that build strings.
const HUGE: usize = 4000;
/// The weight that a part grows to.
const PART: usize = 600;
/// A statement with up to this many within it is never cut, so that a loop stays with the checks made before it.
const WHOLE: usize = 300;

/// How one function is cut.
pub(super) struct Parts<'p> {
    tails: Vec<&'p [Statement]>,
    /// The number of the part that starts with a statement.
    starts: HashMap<*const Statement, usize>,
    /// For each shared local, its field in the struct.
    fields: BTreeMap<LocalId, usize>,
    /// For each shared view of an integer's text, the field with the address of that text.
    texts: BTreeMap<LocalId, usize>,
}

/// One compiled copy of a part.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Part {
    version: Version,
    number: usize,
    ranks_failures: bool,
}

/// A frame's way to the shared locals.
#[derive(Clone, Copy)]
pub(super) struct Shared<'u, 'c, 'p> {
    parts: &'u Parts<'p>,
    layout: Ty<'c>,
    address: Val<'c>,
    /// The part that the frame is, unless it is the function's own.
    part: Option<usize>,
}

/// A jump that may leave a part.
#[derive(Clone, Copy)]
pub(super) enum Exit {
    Return,
    Break(Label),
    Continue(Label),
}

impl Exit {
    /// The status by which a part asks its caller to go on with the jump. Unlike a failure's, its low byte is zero.
    fn status(self) -> u32 {
        match self {
            Self::Return => 1 << 8,
            Self::Break(label) => (2 + 2 * label.0) << 8,
            Self::Continue(label) => (3 + 2 * label.0) << 8,
        }
    }
}

/// About how much code a statement makes by itself.
fn weight(statement: &Statement) -> usize {
    use Statement::*;
    if matches!(statement, Line(_) | Set { .. } | Scope(_)) {
        0
    } else if matches!(
        statement,
        Compute { .. } | Require { .. } | Load { .. } | Store { .. } | Length { .. } | If { .. }
    ) {
        1
    } else if matches!(statement, For(_) | Loop { .. } | Grow { .. } | Trim { .. } | Copy { .. } | Allocate { .. }) {
        10
    } else {
        4
    }
}

impl<'p> Parts<'p> {
    fn of(function: &'p Function, is_nest: &dyn Fn(Label) -> bool) -> Option<Self> {
        let (body, mut total) = (function.body.as_deref()?, 0);
        walk(body, &mut |statement| total += weight(statement));
        let mut parts =
            Self { tails: Vec::new(), starts: HashMap::new(), fields: BTreeMap::new(), texts: BTreeMap::new() };
        (total > HUGE).then(|| parts.cut(body, is_nest))?;
        // For each local, the one part that mentions it so far.
        let mut users = function.parameters().map(|parameter| (parameter, None)).collect();
        parts.find_users(body, usize::MAX, &mut users);
        parts.fields = users.into_iter().filter(|(_, user)| user.is_none()).map(|(local, _)| local).zip(0..).collect();
        walk(body, &mut |statement| {
            if let Statement::ToString { to, .. } = statement
                && function.local(*to).role == Role::View
                && parts.fields.contains_key(to)
            {
                let field = parts.fields.len() + parts.texts.len();
                parts.texts.entry(*to).or_insert(field);
            }
        });
        Some(parts)
    }

    /// Works back from the end of a block. Gives the weight that is left in it, and the statements that it had.
    fn cut(&mut self, block: &'p [Statement], is_nest: &dyn Fn(Label) -> bool) -> (usize, usize) {
        let (mut left, mut count) = (0, 0);
        for (index, statement) in block.iter().enumerate().rev() {
            let (earlier, mut within, mut statements) = (self.tails.len(), 0, 1);
            for inner in statement.blocks() {
                let (inner_weight, inner_count) = self.cut(inner, is_nest);
                (within, statements) = (within + inner_weight, statements + inner_count);
            }
            let is_apart = matches!(statement, Statement::For(For { label, .. }) | Statement::Loop { label, .. } if is_nest(*label));
            // What an attempt owns outlives it.
            if statements <= WHOLE || is_apart || matches!(statement, Statement::Attempt { .. }) {
                self.tails.drain(earlier..).for_each(|tail| _ = self.starts.remove(&tail.as_ptr()));
                within = within.max(statements.min(PART));
            }
            (left, count) = (left + weight(statement) + within, count + statements);
            if left > PART {
                self.starts.insert(std::ptr::from_ref(statement), self.tails.len());
                self.tails.push(&block[index..]);
                left = 0;
            }
        }
        (left, count)
    }

    fn find_users(&self, block: &[Statement], mut part: usize, users: &mut BTreeMap<LocalId, Option<usize>>) {
        for statement in block {
            part = self.starts.get(&std::ptr::from_ref(statement)).copied().unwrap_or(part);
            for local in statement.locals_read().into_iter().chain(statement.defined()) {
                users.entry(local).or_insert(Some(part)).take_if(|user| *user != part);
            }
            statement.blocks().into_iter().for_each(|inner| self.find_users(inner, part, users));
        }
    }
}

impl<'c, 'p> Unit<'c, 'p> {
    /// Unoptimised code takes time in proportion as it is, and a debugger finds all of a function's variables there.
    pub(super) fn cut_huge_functions(&mut self) {
        let cut = |(id, function)| {
            let is_nest = |label| self.nests.contains_key(&(id, label));
            (self.options.level != OptLevel::O0).then(|| Parts::of(function, &is_nest))?
        };
        self.parts = (0..).map(FunctionId).zip(&self.program.functions).map(cut).collect();
    }

    /// A record or a `T[N]` stays in the frame that declares it, and its address is shared. So nothing but the
    /// struct's own address ever points into the struct, and LLVM can keep its fields in registers.
    fn shared_struct(&self, id: FunctionId, parts: &Parts) -> Ty<'c> {
        let name = format!("shared.{}", id.0);
        let declared = self.context.get_struct_type(&name).unwrap_or_else(|| {
            let field = |&local: &LocalId| {
                let local = self.program.function(id).local(local);
                if Passing::of(local) == Passing::Address { self.pointer() } else { self.layout(&local.ty) }
            };
            let fields = parts.fields.keys().map(field).chain(parts.texts.keys().map(|_| self.pointer()));
            let declared = self.context.opaque_struct_type(&name);
            declared.set_body(&fields.collect::<Vec<_>>(), false);
            declared
        });
        declared.into()
    }

    pub(super) fn write_part(&self, declared: FunctionValue<'c>, Part { version, number, ranks_failures }: Part) {
        let given = self.begin(declared);
        let parts = self.parts[version.function.0 as usize].as_ref().expect("the function is cut");
        let mut frame = Frame::new(self, version, given[0]);
        let layout = self.shared_struct(version.function, parts);
        frame.shared = Some(Shared { parts, layout, address: given[1], part: Some(number) });
        (frame.out, frame.ranks_failures) = (Some(given[2]), ranks_failures);
        frame.describe();
        frame.block(parts.tails[number]);
        if self.is_open() {
            frame.leave(self.i32(0));
        }
        self.enter(frame.exit);
        frame.on_no_line(|frame| self.give(&[self.get(frame.status)]));
    }
}

impl<'c> Frame<'_, 'c, '_> {
    /// Makes the struct of shared locals, if the function is cut.
    pub(super) fn start_sharing(&mut self) {
        let e = self.unit;
        let Some(parts) = &e.parts[self.version.function.0 as usize] else { return };
        let layout = e.shared_struct(self.version.function, parts);
        let address = e.slot(layout);
        parts.texts.values().for_each(|&field| e.store(e.field(layout, address, field), e.text_slot(), Memory::Slot));
        self.shared = Some(Shared { parts, layout, address, part: None });
    }

    pub(super) fn shared_home(&self, local: LocalId) -> Option<Home<'c>> {
        let Shared { parts, layout, address, .. } = self.shared?;
        let field = self.unit.field(layout, address, *parts.fields.get(&local)?);
        let is_indirect = Passing::of(self.function.local(local)) == Passing::Address;
        Some(if is_indirect { Home::Indirect(field) } else { Home::Direct(field) })
    }

    /// The room for an integer's text, if a view of it is shared.
    pub(super) fn shared_text(&self, view: LocalId) -> Option<Val<'c>> {
        let (e, Shared { parts, layout, address, .. }) = (self.unit, self.shared?);
        Some(e.load(e.pointer(), e.field(layout, address, *parts.texts.get(&view)?), Memory::Slot))
    }

    /// Runs the rest of the block as a call, if a part starts with this statement. Says whether one did.
    pub(super) fn call_part(&mut self, statement: &Statement) -> bool {
        let (e, Some(shared)) = (self.unit, self.shared) else { return false };
        let number = shared.parts.starts.get(&std::ptr::from_ref(statement)).copied();
        let Some(number) = number.filter(|&number| Some(number) != shared.part) else { return false };
        let part = Part { version: self.version, number, ranks_failures: self.ranks_failures };
        let callee = e.function_for(Job::Part(part), || {
            let name =
                format!("{}.part{number}{}", self.function.symbol(), e.processors[part.version.processor].suffix());
            let declared = e.declare(&name, &[e.pointer(); 3], Some(e.integer(32)));
            e.compile_for(declared, part.version.processor);
            e.mark_as_piece(declared);
            e.mark(declared, AttributeLoc::Param(1), &["noalias"]);
            e.mark(declared, AttributeLoc::Function, &["noinline"]);
            if e.unoptimised == Some(part.version.function) {
                e.mark(declared, AttributeLoc::Function, &["optnone"]);
            }
            declared
        });
        let status = returned(e.call(callee, &[self.cx, shared.address, self.out.unwrap_or(e.pointer().const_zero())]));
        e.when(e.test(NE, status, 0), || {
            let loops = self.loops.keys().flat_map(|&label| [Exit::Break(label), Exit::Continue(label)]);
            for exit in loops.chain(shared.part.is_none().then_some(Exit::Return)).collect::<Vec<_>>() {
                e.when(e.test(EQ, status, exit.status().into()), || self.take_exit(exit));
            }
            self.leave(status);
        });
        true
    }

    /// Jumps, or has the caller of this part do so.
    pub(super) fn take_exit(&mut self, exit: Exit) {
        let (e, is_part) = (self.unit, self.shared.is_some_and(|shared| shared.part.is_some()));
        let target = match exit {
            Exit::Return if !is_part => return self.leave(e.i32(0)),
            Exit::Return => None,
            Exit::Break(label) => self.loops.get(&label).map(|targets| (targets.depth, targets.done)),
            Exit::Continue(label) => self.loops.get(&label).map(|targets| (targets.depth, targets.next)),
        };
        let Some((depth, block)) = target else { return self.leave(e.i32(exit.status())) };
        self.unwind(depth, block);
    }
}
