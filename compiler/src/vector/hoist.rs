//! Finds the index checks that one test, made before the loops around them, can settle.
//!
//! The test works out the least and the greatest value of each index from those of the counters. The nest then
//! runs without those checks, and its kernels without their guards. Only exact bounds are used, so where the test does
//! not pass the nest is about to fail, and a plain copy finds out where.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::*;
use crate::model::{Op, Scalar};

/// The statements in the largest nest that is copied. It is small enough never to be compiled in parts.
const SMALL: usize = 240;

const STATEMENTS_PER_CHECK: usize = 32;

/// The checks that a test makes needless, and that test.
#[derive(Default)]
pub(crate) struct Hoisted<'p> {
    pub checks: Vec<&'p Statement>,
    /// Each comes after its operands. Those that the test does not need are `None`.
    pub nodes: Vec<Option<Node>>,
    /// The nodes of an index and of its length.
    pub indices: Vec<[usize; 2]>,
}

/// A value, or the range of values that it has in the loops.
pub(crate) enum Node {
    /// As it is where the test is made.
    Operand(Operand),
    /// On operands of this type. If they are ranges, no counter is in both, so the result reaches both its bounds.
    Op(Op, Scalar, Vec<usize>),
    /// With single values for bounds. The test fails if the loop is empty.
    Counter { local: LocalId, bounds: [usize; 2], step: i128 },
}

/// For a loop, and any loops in it.
pub(crate) fn nest<'p>(function: &'p Function, nest: &'p Statement) -> Option<Hoisted<'p>> {
    let whole = Some(std::slice::from_ref(nest)).filter(|whole| size(whole) <= SMALL)?;
    let assigned = assigned(whole);
    let is_fixed = |id: &LocalId| function.local(*id).ty.scalar().is_some() && !assigned.contains(id);
    let mut survey = Survey::new(function, reads(whole).into_keys().filter(is_fixed));
    survey.block(whole, &mut Known::new(), 0);
    // A loop that is left early may never come to the index that is out of bounds.
    let mut ends_early = false;
    walk(whole, &mut |statement| {
        ends_early |= matches!(statement, Statement::Break(label) if survey.counters.contains_key(label))
    });
    // A single loop is worth a copy only if its checks are much of its work.
    let is_worthwhile = survey.deepest_index > 1 || size(whole) <= STATEMENTS_PER_CHECK * survey.hoisted.indices.len();
    (is_worthwhile && !ends_early && is_closed(whole)).then(|| survey.finish())
}

/// The node that each local holds.
type Known = BTreeMap<LocalId, usize>;

struct Surveyed<'p> {
    node: Node,
    /// The loops that it changes with.
    counters: BTreeSet<Label>,
    origin: Option<&'p Statement>,
}

struct Survey<'p> {
    function: &'p Function,
    /// The locals that keep the value that they have at the test.
    fixed: BTreeSet<LocalId>,
    nodes: Vec<Surveyed<'p>>,
    counters: BTreeMap<Label, usize>,
    hoisted: Hoisted<'p>,
    /// The most loops around any index that is settled.
    deepest_index: usize,
}

impl<'p> Survey<'p> {
    fn new(function: &'p Function, fixed: impl Iterator<Item = LocalId>) -> Self {
        let (fixed, hoisted) = (fixed.collect(), Hoisted::default());
        Self { function, fixed, nodes: Vec::new(), counters: BTreeMap::new(), hoisted, deepest_index: 0 }
    }

    fn add(&mut self, node: Node, counters: BTreeSet<Label>, origin: Option<&'p Statement>) -> usize {
        self.nodes.push(Surveyed { node, counters, origin });
        self.nodes.len() - 1
    }

    fn operand(&mut self, operand: Operand, known: &Known) -> Option<usize> {
        match operand {
            _ if !self.function.scalar(operand).is_integer() => None,
            Operand::Local(local) if !self.fixed.contains(&local) => known.get(&local).copied(),
            Operand::Local(_) | Operand::Constant(_) => Some(self.add(Node::Operand(operand), BTreeSet::new(), None)),
        }
    }

    fn single(&mut self, operand: Operand, known: &Known) -> Option<usize> {
        self.operand(operand, known).filter(|&node| self.nodes[node].counters.is_empty())
    }

    /// Within `depth` loops, it visits what every iteration does. Gives nothing once an iteration may have ended.
    fn block(&mut self, block: &'p [Statement], known: &mut Known, depth: usize) -> Option<()> {
        for statement in block {
            let (whole, mut value) = (std::slice::from_ref(statement), None);
            // Any statement that is not looked at here leaves what it assigns unknown.
            if let Statement::Scope(body) = statement {
                self.block(body, known, depth)?;
                continue;
            } else if let Statement::Set { value: operand, .. } = statement {
                value = self.operand(*operand, known);
            } else if let Statement::Compute { op, operands, .. } = statement {
                value = self.compute(statement, *op, operands, known);
            } else if let (Statement::Require { test: Test::Index { index, length, .. }, .. }, 1..) = (statement, depth)
                && let Some(pair) = self.operand(*index, known).zip(self.single(*length, known))
            {
                self.hoisted.indices.push(pair.into());
                self.hoisted.checks.push(statement);
                self.deepest_index = self.deepest_index.max(depth);
            } else if let Statement::For(counted) = statement {
                self.counted(counted, known, depth);
            } else if matches!(statement, Statement::Attempt { .. }) {
                statement.hot_blocks().for_each(|inner| _ = self.block(inner, &mut known.clone(), depth));
            }
            assigned(whole).iter().for_each(|local| _ = known.remove(local));
            known.extend(statement.defined().zip(value));
            if depth > 0 && !is_closed(whole) {
                return None;
            }
        }
        Some(())
    }

    fn compute(&mut self, statement: &'p Statement, op: Op, operands: &[Operand], known: &Known) -> Option<usize> {
        let nodes = operands.iter().map(|&operand| self.operand(operand, known)).collect::<Option<Vec<_>>>()?;
        let all: Vec<_> = nodes.iter().flat_map(|&node| self.nodes[node].counters.iter().copied()).collect();
        let (counters, ty) = (BTreeSet::from_iter(all.iter().copied()), self.function.scalar(operands[0]));
        let is_exact =
            matches!(op, Op::Add | Op::Subtract | Op::Multiply | Op::Min | Op::Max) && counters.len() == all.len();
        (all.is_empty() || is_exact).then(|| self.add(Node::Op(op, ty, nodes), counters, Some(statement)))
    }

    fn counted(&mut self, counted: &'p For, known: &Known, depth: usize) -> Option<()> {
        let step = counted.step.integer().filter(|step| step.abs() < 1 << 31)?;
        let bounds = [self.single(counted.from, known)?, self.single(counted.to, known)?];
        if self.function.scalar(counted.counter) != Scalar::I64 {
            return None;
        }
        let counter = self.add(Node::Counter { local: counted.counter, bounds, step }, [counted.label].into(), None);
        self.counters.insert(counted.label, counter);
        let (assigned, mut known) = (assigned(&counted.body), known.clone());
        known.retain(|local, _| !assigned.contains(local));
        known.insert(counted.counter, counter);
        self.block(&counted.body, &mut known, depth + 1)
    }

    /// Keeps the nodes that the indices need. Their own checks are settled with them.
    fn finish(mut self) -> Hoisted<'p> {
        let mut needed: BTreeSet<_> = self.hoisted.indices.iter().flatten().copied().collect();
        for (index, Surveyed { node, origin, .. }) in self.nodes.into_iter().enumerate().rev() {
            let is_needed = needed.contains(&index);
            match &node {
                Node::Op(_, _, operands) if is_needed => needed.extend(operands),
                Node::Counter { bounds, .. } if is_needed => needed.extend(bounds),
                Node::Op(..) | Node::Counter { .. } | Node::Operand(_) => {}
            }
            self.hoisted.checks.extend(origin.filter(|_| is_needed));
            self.hoisted.nodes.push(is_needed.then_some(node));
        }
        self.hoisted.nodes.reverse();
        self.hoisted
    }
}

/// Whether this very statement is one of those.
pub(crate) fn is_among(statement: &Statement, checks: &[&Statement]) -> bool {
    checks.iter().any(|&known| std::ptr::eq(known, statement))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::MemoryLoader;

    /// How many index checks are settled for the function's first loop.
    fn settled(body: &str) -> Option<usize> {
        let source = format!("export function f(inout out: int[], a: int[], n: int) {{\n{body}\n}}");
        let mut loader = MemoryLoader::default().with("m.chuchu", source);
        let checked = crate::check::check("m.chuchu".as_ref(), "".as_ref(), &mut loader);
        let mut program = lower(&checked.program.expect("it is valid"), Entry::Exports);
        crate::passes::optimize(&mut program, crate::passes::OptLevel::O2);
        let (function, mut first) = (program.function(program.starts[0]), None);
        let is_loop = |statement: &Statement| matches!(statement, Statement::For(_));
        walk(function.body.as_deref().unwrap(), &mut |statement| {
            first = first.or(is_loop(statement).then_some(statement))
        });
        Some(nest(function, first.unwrap())?.indices.len())
    }

    #[test]
    fn a_nest_settles_only_what_every_iteration_checks() {
        for (iteration, indices) in [
            ("reassign out[i * n + j] as a[max(j - 1, 0)]", Some(2)),
            ("reassign out[j] as a[j - j * i] + a[a[0] + j]", Some(1)),
            ("reassign out[j] as if j > 0 { a[j - 1] } else { 0 }", Some(1)),
            ("reassign out[j] as 1\nif j == 0 { continue }\nreassign out[j] as a[j - 1]", Some(1)),
            ("reassign out[j] as 1\nif j == 5 { break }", None),
            ("reassign out[j] as 1\nif j == 5 { return }", None),
        ] {
            assert_eq!(
                settled(&format!("for i in 0..n {{ for j in 0..n {{\n{iteration}\n}} }}")),
                indices,
                "{iteration}"
            );
        }
    }
}
