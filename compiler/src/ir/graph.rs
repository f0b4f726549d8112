//! What follows from who calls whom: recursion, and how much of the stack each function may use.

use super::{FunctionId, Program, Statement, walk};

pub(crate) struct CallGraph {
    callees: Vec<Vec<usize>>,
    is_called: Vec<bool>,
    /// For each function, its group of functions that can all reach one another.
    group: Vec<usize>,
    /// The members of each group, callees before callers.
    groups: Vec<Vec<usize>>,
}

impl CallGraph {
    pub(crate) fn of(program: &Program) -> Self {
        let callees = program.functions.iter().map(|function| {
            let mut callees = Vec::new();
            walk(function.body.as_deref().unwrap_or_default(), &mut |statement| {
                if let Statement::Call { function, .. } = statement {
                    callees.push(function.0 as usize);
                }
            });
            callees
        });
        Self::new(callees.collect())
    }

    /// From the callees of each function.
    pub(crate) fn new(callees: Vec<Vec<usize>>) -> Self {
        let count = callees.len();
        let mut is_called = vec![false; count];
        callees.iter().flatten().for_each(|&callee| is_called[callee] = true);
        let mut graph = Self { callees, is_called, group: vec![usize::MAX; count], groups: Vec::new() };
        let (mut depths, mut open) = (vec![None; count], Vec::new());
        (0..count).for_each(|function| _ = graph.visit(function, &mut depths, &mut open));
        graph
    }

    /// Tarjan's algorithm. Gives the least depth in `open` that the function reaches.
    fn visit(&mut self, function: usize, depths: &mut [Option<usize>], open: &mut Vec<usize>) -> usize {
        if let Some(depth) = depths[function] {
            return if self.group[function] == usize::MAX { depth } else { usize::MAX };
        }
        let depth = open.len();
        depths[function] = Some(depth);
        open.push(function);
        let reached = self.callees[function]
            .clone()
            .into_iter()
            .fold(depth, |least, callee| least.min(self.visit(callee, depths, open)));
        if reached == depth {
            let members = open.split_off(depth);
            members.iter().for_each(|&member| self.group[member] = self.groups.len());
            self.groups.push(members);
        }
        reached
    }

    /// Each group of two or more functions that can all reach one another.
    pub(crate) fn cycles(&self) -> impl Iterator<Item = Vec<FunctionId>> {
        self.groups
            .iter()
            .filter(|group| group.len() > 1)
            .map(|group| group.iter().map(|&it| FunctionId(it as u32)).collect())
    }

    pub(crate) fn is_called(&self, function: FunctionId) -> bool {
        self.is_called[function.0 as usize]
    }

    pub(crate) fn is_recursive_call(&self, caller: FunctionId, callee: FunctionId) -> bool {
        self.group[caller.0 as usize] == self.group[callee.0 as usize]
    }

    pub(crate) fn is_recursive(&self, function: FunctionId) -> bool {
        self.callees[function.0 as usize]
            .iter()
            .any(|&callee| self.is_recursive_call(function, FunctionId(callee as u32)))
    }

    /// Gives each function a number, from its own and the greatest of those that it can call. A cycle shares one.
    pub(crate) fn accumulate(&self, mut number: impl FnMut(FunctionId, u64) -> u64) -> Vec<u64> {
        let mut numbers = vec![0; self.callees.len()];
        for members in &self.groups {
            let below = members
                .iter()
                .flat_map(|&member| &self.callees[member])
                .map(|&callee| numbers[callee])
                .max()
                .unwrap_or(0);
            let shared = members.iter().map(|&member| number(FunctionId(member as u32), below)).max().unwrap_or(0);
            members.iter().for_each(|&member| numbers[member] = shared);
        }
        numbers
    }

    /// For each function, whether it or any that it can call has a property.
    pub(crate) fn reaches(&self, has: impl Fn(FunctionId) -> bool) -> Vec<bool> {
        self.accumulate(|function, below| below.max(has(function).into()))
            .into_iter()
            .map(|number| number > 0)
            .collect()
    }
}
