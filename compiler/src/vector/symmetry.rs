//! Finds the plans that do the same to each channel of interleaved elements, such as the colours of a pixel.
//!
//! It then does not matter which element is in which lane, as long as each goes back where it came from. So a back end may
//! take the first part of each window for channel 0, the next for channel 1, and so on, with no shuffle.

use std::collections::{BTreeSet, HashMap};

use super::plan::*;
use crate::model::Op;

/// How a value is computed, whichever channel it is for. Each operand is the number of its own recipe.
#[derive(PartialEq, Eq, Hash)]
enum Recipe {
    Uniform(Operand),
    Load(usize),
    Op(Op, Vec<usize>),
    Try(Op, Vec<usize>),
    Overflows(Op, Vec<usize>),
}

/// The number of a value's recipe, and the one channel that it depends on, if any.
type Class = (usize, Option<u32>);

struct Classes<'a> {
    plan: &'a Plan,
    channels: u32,
    recipes: HashMap<Recipe, usize>,
    known: HashMap<ValueId, Class>,
    /// The channels that raise each kind of flag.
    flags: HashMap<(usize, Option<Operand>), BTreeSet<u32>>,
}

pub(crate) fn is_symmetric(plan: &Plan) -> bool {
    let store = plan.commit.iter().find_map(|it| if let Step::Store(window, _) = it { Some(window) } else { None });
    let Some(channels @ 2..) = store.map(|window| window.offsets.len() as u32) else { return false };
    let (recipes, known, flags) = Default::default();
    let mut classes = Classes { plan, channels, recipes, known, flags };
    plan.variables.is_empty()
        && plan.compute.iter().chain(&plan.commit).all(|step| classes.step(step).is_some())
        && classes.flags.values().all(|raised| raised.len() == channels as usize)
}

impl Classes<'_> {
    fn number(&mut self, recipe: Recipe) -> usize {
        let next = self.recipes.len();
        *self.recipes.entry(recipe).or_insert(next)
    }

    fn of(&mut self, operand: Operand) -> Option<Class> {
        match operand {
            Operand::Value(value) if self.plan.values[value.0].is_vector() => self.known.get(&value).copied(),
            Operand::Value(_) | Operand::Constant(_) => Some((self.number(Recipe::Uniform(operand)), None)),
        }
    }

    fn is_whole(&self, window: &Window) -> bool {
        window.stride == self.channels.into() && window.offsets.len() == self.channels as usize
    }

    fn step(&mut self, step: &Step) -> Option<()> {
        if let Step::Let(value, expr) = step {
            if self.plan.values[value.0].is_vector() {
                let class = self.expression(expr)?;
                self.known.insert(*value, class);
            }
            let reads_lanes = || expr.operands().iter().any(|&it| self.plan.type_of(it).is_vector());
            (self.known.contains_key(value) || !reads_lanes()).then_some(())
        } else if let Step::Flag { lanes, bits, .. } = step {
            if let (recipe, Some(channel)) = self.of(*lanes)? {
                self.flags.entry((recipe, *bits)).or_default().insert(channel);
            }
            Some(())
        } else if let Step::Store(window, stored) = step {
            let (recipe, channel) = self.of(stored[0].1).filter(|_| self.is_whole(window))?;
            (0..).zip(stored).all(|(at, it)| self.of(it.1) == Some((recipe, channel.map(|_| at)))).then_some(())
        } else {
            matches!(step, Step::Checked { .. } | Step::Guard(..)).then_some(())
        }
    }

    fn expression(&mut self, expr: &Expr) -> Option<Class> {
        if let Expr::Splat(value) = expr {
            return self.of(*value);
        } else if let Expr::Load(window, _, offset) = expr {
            return self.is_whole(window).then(|| (self.number(Recipe::Load(window.number)), Some(*offset)));
        }
        let (recipes, channels): (Vec<_>, Vec<_>) =
            expr.operands().into_iter().map(|it| self.of(it)).collect::<Option<_>>()?;
        let channel = channels.iter().flatten().next().copied();
        let recipe = if let Expr::Op(op, _) = expr {
            Recipe::Op(*op, recipes)
        } else if let Expr::Try(op, _) = expr {
            Recipe::Try(*op, recipes)
        } else if let Expr::Overflows(op, _) = expr {
            Recipe::Overflows(*op, recipes)
        } else {
            return None;
        };
        channels.iter().flatten().all(|&it| Some(it) == channel).then(|| (self.number(recipe), channel))
    }
}
