//! Which locals are live between the iterations of each loop, by backward data flow over the whole function.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::{For, Function, Label, LocalId, Statement};

type Live = BTreeSet<LocalId>;

#[derive(Default)]
pub(super) struct Liveness {
    /// For each loop, what is live where a `continue` goes, and where a `break` does.
    heads: BTreeMap<Label, Live>,
    exits: BTreeMap<Label, Live>,
    has_changed: bool,
}

impl Liveness {
    pub(super) fn of(function: &Function) -> Self {
        let mut this = Self { has_changed: true, ..Self::default() };
        while std::mem::take(&mut this.has_changed) {
            this.block(function.body.as_deref().unwrap_or_default(), &mut Live::new(), &Live::new());
        }
        this
    }

    pub(super) fn between_iterations(&self, label: Label) -> &Live {
        &self.heads[&label]
    }

    /// Turns what is live after a block into what is live before it. A failure in it reads `on_failure`.
    fn block(&mut self, block: &[Statement], live: &mut Live, on_failure: &Live) {
        for statement in block.iter().rev() {
            if let Statement::Break(label) = statement {
                live.clone_from(&self.exits[label]);
            } else if let Statement::Continue(label) = statement {
                live.clone_from(&self.heads[label]);
            } else if statement.is_jump() {
                live.clear();
            } else if let Statement::If { then, otherwise, .. } = statement {
                let mut other = live.clone();
                self.block(then, live, on_failure);
                self.block(otherwise, &mut other, on_failure);
                live.extend(other);
            } else if let Statement::For(For { label, body, .. }) | Statement::Loop { label, body } = statement {
                self.a_loop(*label, body, statement.defined(), live, on_failure);
            } else if let Statement::Attempt { body, replay } = statement {
                let mut replayed = on_failure.clone();
                self.block(replay, &mut replayed, on_failure);
                self.block(body, live, &replayed);
            } else if let Statement::Scope(body) = statement {
                self.block(body, live, on_failure);
            } else if let Some(local) = statement.defined() {
                live.remove(&local);
            }
            live.extend(statement.locals_read());
            live.extend(on_failure);
        }
    }

    /// A loop with a counter can end before any iteration.
    fn a_loop(
        &mut self,
        label: Label,
        body: &[Statement],
        counter: Option<LocalId>,
        live: &mut Live,
        on_failure: &Live,
    ) {
        let after = live.clone();
        self.exits.insert(label, after.clone());
        live.clone_from(self.heads.entry(label).or_default());
        self.block(body, live, on_failure);
        if let Some(counter) = counter {
            live.extend(after);
            live.remove(&counter);
        }
        self.has_changed |= self.heads.insert(label, live.clone()).as_ref() != Some(live);
    }
}
