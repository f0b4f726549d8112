//! Follows every path through an iteration, to find the statements that vector code answers for.

use std::collections::HashMap;

use super::Fault;
use crate::ir::{For, Label, LocalId, Program, Statement};
use crate::vector::kernel::{Event, StatementId, Trace};

/// The statements on some path, in the loop's own function or in one that it calls.
type Path<'p> = HashMap<(StatementId, bool), &'p Statement>;

pub(super) struct Paths<'p> {
    /// Each statement that some lane runs, with how many copies of it the kernel has.
    pub ran: Vec<(&'p Statement, usize)>,
    /// Those on a path to the iteration's end. A key says whether the statement is in the loop's own call.
    completed: Path<'p>,
}

impl Paths<'_> {
    /// The locals that an iteration can leave changed.
    pub(super) fn assigned(&self) -> impl Iterator<Item = LocalId> {
        let is_scalar = |statement: &Statement| {
            use Statement::{Call, Compute, Length, Load, Set};
            matches!(statement, Set { .. } | Compute { .. } | Load { .. } | Length { .. } | Call { .. })
        };
        let own = self.completed.iter().filter(move |((_, is_own), statement)| *is_own && is_scalar(statement));
        own.filter_map(|(_, statement)| statement.defined()).collect::<std::collections::BTreeSet<_>>().into_iter()
    }

    pub(super) fn completes(&self, statement: StatementId) -> bool {
        [true, false].iter().any(|&is_own| self.completed.contains_key(&(statement, is_own)))
    }
}

pub(super) fn follow<'p>(program: &'p Program, counted: &'p For, trace: &Trace) -> Result<Paths<'p>, Fault> {
    let mut copies: HashMap<_, Copies> = HashMap::new();
    for (statement, event) in trace {
        let copies = copies.entry(*statement).or_default();
        copies.ran += usize::from(matches!(event, Event::Ran(_)));
        copies.left += usize::from(matches!(event, Event::Fallback(_)));
    }
    let mut walker = Walker { program, copies, ran: HashMap::new(), calls: Vec::new(), jumps: Vec::new() };
    let end = walker.block(&counted.body, Some(Path::new()))?;
    let completed = walker.land(Jump::Continue(counted.label), 0, end).unwrap_or_default();
    let mut ran: Vec<_> = walker.ran.into_values().collect();
    ran.sort_by_key(|(order, ..)| *order);
    Ok(Paths { ran: ran.into_iter().map(|(_, statement, copies)| (statement, copies)).collect(), completed })
}

/// How many copies of a statement ran, and how many were left to the plain loop.
#[derive(Clone, Copy, Default)]
struct Copies {
    ran: usize,
    left: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Break(Label),
    Continue(Label),
    Return,
}

struct Walker<'p> {
    program: &'p Program,
    copies: HashMap<StatementId, Copies>,
    ran: HashMap<StatementId, (usize, &'p Statement, usize)>,
    /// The calls that are being followed.
    calls: Vec<StatementId>,
    /// The paths that have jumped, and not yet landed.
    jumps: Vec<(Jump, Path<'p>)>,
}

fn join<'p>(a: Option<Path<'p>>, b: Option<Path<'p>>) -> Option<Path<'p>> {
    a.into_iter().chain(b).reduce(|a, b| a.into_iter().chain(b).collect())
}

impl<'p> Walker<'p> {
    /// Joins a path with those that have made this jump, from the one of index `since` on.
    fn land(&mut self, jump: Jump, since: usize, path: Option<Path<'p>>) -> Option<Path<'p>> {
        self.jumps.extract_if(since.., |(taken, _)| *taken == jump).map(|(_, path)| Some(path)).fold(path, join)
    }

    /// Gives the path at the block's end, if any lane gets there.
    fn block(&mut self, block: &'p [Statement], mut path: Option<Path<'p>>) -> Result<Option<Path<'p>>, Fault> {
        for statement in block {
            let (id, Some(mut so_far)) = (StatementId::of(statement), path) else { return Ok(None) };
            let copies = *self.copies.get(&id).ok_or_else(|| format!("a statement is missing: {statement:?}"))?;
            if copies.ran > 0 {
                let order = self.ran.len();
                self.ran.entry(id).or_insert((order, statement, copies.ran));
            }
            so_far.insert((id, self.calls.is_empty()), statement);
            path = if copies.ran == 0 {
                None
            } else {
                self.statement(statement, so_far)?.filter(|_| copies.ran > copies.left)
            };
        }
        Ok(path)
    }

    fn statement(&mut self, statement: &'p Statement, path: Path<'p>) -> Result<Option<Path<'p>>, Fault> {
        let (id, since) = (StatementId::of(statement), self.jumps.len());
        let mut jump = |jump, path| self.jumps.push((jump, path));
        if let Statement::Break(label) = statement {
            jump(Jump::Break(*label), path);
        } else if let Statement::Continue(label) = statement {
            jump(Jump::Continue(*label), path);
        } else if let Statement::Return { .. } = statement {
            jump(Jump::Return, path);
        } else if let Statement::If { then, otherwise, .. } = statement {
            return Ok(join(self.block(then, Some(path.clone()))?, self.block(otherwise, Some(path))?));
        } else if let Statement::Scope(body) | Statement::Attempt { body, .. } = statement {
            return self.block(body, Some(path));
        } else if let Statement::For(inner) = statement {
            let end = self.block(&inner.body, Some(path.clone()))?;
            let end = self.land(Jump::Continue(inner.label), since, join(Some(path), end));
            return Ok(self.land(Jump::Break(inner.label), since, end));
        } else if let Statement::Call { function, .. } = statement
            && !self.calls.contains(&id)
        {
            let body = self.program.function(*function).body.as_deref().ok_or("it calls a foreign function")?;
            self.calls.push(id);
            let end = self.block(body, Some(path))?;
            self.calls.pop();
            return Ok(self.land(Jump::Return, since, end));
        } else if !statement.is_jump() {
            return Ok(Some(path));
        }
        Ok(None)
    }
}
