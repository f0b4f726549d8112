//! Finds where a value can be handed over instead of shared: at its last use, and to parameters that keep it.

use std::collections::{BTreeSet, HashMap};

use crate::ir::*;

pub(super) fn run(program: &mut Program) {
    // Callees mostly come later, so this order settles in a round or two.
    while (0..program.functions.len()).rev().fold(false, |changed, index| own_kept_parameters(program, index) | changed)
    {
    }
    for function in &mut program.functions {
        if let Some(mut body) = function.body.take() {
            let roots = Roots::of(function, &body);
            Liveness { function, roots, targets: HashMap::new() }.block(&mut body, &mut Live::new(), Walk::Marking);
            function.body = Some(body);
        }
    }
    super::handover::run(program);
}

/// For each view, the local whose value it looks into.
pub(super) struct Roots(HashMap<LocalId, LocalId>);

impl Roots {
    pub(super) fn of(function: &Function, body: &[Statement]) -> Self {
        let mut roots = Self(HashMap::new());
        walk(body, &mut |statement| match statement {
            Statement::Borrow { to, from } if !function.is_parameter(*to) => {
                roots.0.insert(*to, roots.root(from.place.local));
            }
            _ => {}
        });
        roots
    }

    pub(super) fn root(&self, local: LocalId) -> LocalId {
        self.0.get(&local).copied().unwrap_or(local)
    }
}

/// Makes a parameter hold its own value if the function returns it, stores it or hands it on. Says whether any changed.
fn own_kept_parameters(program: &mut Program, index: usize) -> bool {
    let function = &program.functions[index];
    let (mut kept, mut repoints_a_parameter) = (Vec::new(), false);
    walk(function.body.as_deref().unwrap_or_default(), &mut |statement| match statement {
        Statement::Borrow { to, .. } => repoints_a_parameter |= function.is_parameter(*to),
        Statement::Copy { from: source, .. }
        | Statement::Ok { payload: Input::Source(source), .. }
        | Statement::Return { value: Some(Input::Source(source)), .. } => kept.extend(source.part.whole_local()),
        Statement::Call { function: callee, arguments, .. } => {
            for (argument, parameter) in arguments.iter().zip(&program.function(*callee).locals) {
                if let (Argument::Value(Input::Source(source)), Role::Value) = (argument, parameter.role) {
                    kept.extend(source.part.whole_local());
                }
            }
        }
        _ => {}
    });
    // A parameter that a tail call points elsewhere may look into any other, which must then outlive every round.
    kept.retain(|&local| {
        let Local { ty, role, .. } = function.local(local);
        !repoints_a_parameter && function.is_parameter(local) && *role == Role::View && ty.owns_memory(&program.records)
    });
    kept.iter().for_each(|local| program.functions[index].locals[local.0 as usize].role = Role::Value);
    !kept.is_empty()
}

/// The locals that own a value which is read later.
type Live = BTreeSet<LocalId>;

#[derive(Clone, Copy, PartialEq)]
enum Walk {
    /// Only finds what is read, which needs one pass over a loop however deep it is.
    Gathering,
    Marking,
}

struct Liveness<'a> {
    function: &'a Function,
    roots: Roots,
    /// For each loop, what is live after a `break` and after a `continue`.
    targets: HashMap<Label, (Live, Live)>,
}

impl Liveness<'_> {
    /// Takes `live` from the end of the block to its start.
    fn block(&mut self, block: &mut [Statement], live: &mut Live, walk: Walk) {
        for statement in block.iter_mut().rev() {
            match statement {
                Statement::Return { .. } | Statement::Fail { .. } => live.clear(),
                Statement::Break(label) => live.clone_from(&self.targets[label].0),
                Statement::Continue(label) => live.clone_from(&self.targets[label].1),
                Statement::Scope(body) => self.block(body, live, walk),
                Statement::If { then: first, otherwise: second, .. } => {
                    let mut other = live.clone();
                    self.block(first, live, walk);
                    self.block(second, &mut other, walk);
                    live.extend(other);
                }
                Statement::Attempt { body, replay } => {
                    self.block(replay, live, walk);
                    self.block(body, live, walk);
                }
                Statement::Loop { label, body } | Statement::For(For { label, body, .. }) => {
                    let (after, mut read) = (live.clone(), Live::new());
                    self.targets.insert(*label, (after.clone(), Live::new()));
                    self.block(body, &mut read, Walk::Gathering);
                    live.extend(read);
                    if walk == Walk::Marking {
                        self.targets.insert(*label, (after, live.clone()));
                        self.block(body, &mut live.clone(), walk);
                    }
                }
                _ => {}
            }
            self.statement(statement, live, walk);
        }
    }

    fn statement(&self, statement: &mut Statement, live: &mut Live, walk: Walk) {
        statement.defined().inspect(|local| _ = live.remove(local));
        let owner = |local| {
            let root = self.roots.root(local);
            let Local { ty, role, .. } = self.function.local(root);
            (*role == Role::Value && ty.scalar().is_none()).then_some(root)
        };
        let mut read = Vec::new();
        statement.visit_reads(&mut |item| match item {
            Read::Local(local) | Read::Taken(local, _) => read.extend(owner(local)),
            Read::Operand(_) => {}
        });
        if walk == Walk::Marking && !read.is_empty() {
            statement.visit_reads(&mut |item| {
                if let Read::Taken(local, Some(last_use)) = item {
                    *last_use = !live.contains(&local) && read.iter().filter(|&&other| other == local).count() == 1;
                }
            });
        }
        live.extend(read);
    }
}
