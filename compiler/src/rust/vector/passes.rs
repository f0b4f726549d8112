//! Groups a plan's steps into *passes*: loops over the active lanes, with the scalar code around them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::super::frame::Frame;
use super::super::lines::Lines;
use super::super::place::address_of;
use super::super::types::{number, scalar};
use super::access::is_contiguous;
use crate::ir::LocalId;
use crate::model::{Number, Scalar, Type};
use crate::vector::plan::*;
use crate::vector::symmetry::is_symmetric;
use crate::vector::words::Words;

pub(super) struct Translator<'a, 'u, 'p> {
    pub frame: &'a Frame<'u, 'p>,
    pub plan: &'a Plan,
    pub out: Lines,
    /// The statement that leaves after a guard has failed or a flag is raised.
    pub escape: String,
    pub pass: Pass,
    /// The vectors that are written to a buffer, as another pass reads them.
    pub kept: HashSet<ValueId>,
    /// The vectors that cost nothing to make again in each pass that reads them.
    pub cheap: HashMap<ValueId, &'a Expr>,
    /// The vectors that are the same as another in the active lanes, which are the only ones here.
    pub same: HashMap<ValueId, Operand>,
    /// The variable that each value was read from, if it was.
    pub variables_read: HashMap<Operand, VariableId>,
    /// The variables of inner loops that have been declared.
    pub declared: Vec<VariableId>,
    pub has_flags: bool,
    pub words: Words<'a>,
    pub is_symmetric: bool,
    /// The locals that its places start at.
    pub roots: RefCell<BTreeSet<LocalId>>,
    /// Whether a pass that stores has ended, so that loading again might give another value.
    pub has_stored: bool,
    /// The bytes of its buffers.
    pub stack: u64,
    names: u32,
}

/// The loop that is being collected.
#[derive(Default)]
pub(super) struct Pass {
    pub lines: Lines,
    /// The stores and assignments, which follow all that a lane reads.
    pub effects: Lines,
    pub stores: bool,
    /// The names of the addresses of lane 0 that it reads through a view, and that it writes, with their elements' types.
    pub viewed: Vec<(String, Type)>,
    pub written: Vec<(String, Type)>,
    /// The vectors that `lines` define.
    pub defined: HashSet<ValueId>,
    /// The variable that collects each kind of flag.
    pub flags: Vec<((Scalar, Option<Operand>), String)>,
    /// The scalar code that must wait for the loop, with the values and the variables that it gives.
    pub after: Lines,
    pub awaited: HashSet<ValueId>,
    pub assigned: Vec<VariableId>,
}

impl Pass {
    pub(super) fn is_open(&self) -> bool {
        !self.lines.is_empty() || !self.effects.is_empty()
    }
}

impl<'a, 'u, 'p> Translator<'a, 'u, 'p> {
    pub(super) fn new(frame: &'a Frame<'u, 'p>, plan: &'a Plan, kept: HashSet<ValueId>) -> Self {
        let (out, escape, pass, cheap, same, declared) = Default::default();
        Self {
            frame,
            plan,
            out,
            escape,
            pass,
            kept,
            cheap,
            same,
            variables_read: HashMap::new(),
            declared,
            has_flags: false,
            words: Words::of(plan),
            // A pass stores a lane before it loads the next, so their order matters if the arrays overlap.
            is_symmetric: is_symmetric(plan)
                && plan.kernel.is_repeatable
                && plan.kernel.overlaps.is_empty()
                && frame.detached.is_empty(),
            roots: RefCell::default(),
            has_stored: false,
            stack: 0,
            names: 0,
        }
    }

    pub(super) fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub(super) fn part(&mut self, steps: &'a [Step]) {
        self.steps(steps);
        self.close();
    }

    /// Ends the pass.
    pub(super) fn close(&mut self) {
        let pass = std::mem::take(&mut self.pass);
        if pass.is_open() {
            let mut lanes = Lines::default();
            lanes.push("for lane in 0..n {");
            [pass.lines, pass.effects].into_iter().for_each(|lines| lanes.append(lines));
            lanes.push("}");
            // rustc does not vectorise an update in place unless it sees that the two addresses are one.
            if let [(target, element)] = &pass.written[..] {
                let views = pass.viewed.iter().filter(|(_, ty)| ty == element).map(|(view, _)| view);
                let equal: Vec<_> = views.clone().map(|view| format!("{view} == {target}")).collect();
                if !equal.is_empty() {
                    self.out.push(format!("if {} {{", equal.join(" && ")));
                    views.for_each(|view| self.out.push(format!("let {view} = {target};")));
                    self.out.append(lanes.clone());
                    self.out.push("} else {");
                    lanes.push("}");
                }
            }
            self.out.append(lanes);
        }
        self.out.append(pass.after);
        self.has_stored |= pass.stores;
    }

    /// Ends the pass if the next lanes need a scalar that it gives.
    pub(super) fn wait_for(&mut self, operands: &[Operand]) {
        if self.is_awaited(operands) {
            self.close();
        }
    }

    pub(super) fn is_awaited(&self, operands: &[Operand]) -> bool {
        operands.iter().any(|operand| matches!(operand, Operand::Value(value) if self.pass.awaited.contains(value)))
    }

    /// A scalar statement that must come after all steps so far.
    pub(super) fn in_order(&mut self, line: String) {
        if self.pass.is_open() { self.pass.after.push(line) } else { self.out.push(line) }
    }

    pub(super) fn test_flags(&mut self) {
        if self.has_flags {
            self.in_order(format!("if raised {{ {} }}", self.escape));
        }
    }

    pub(super) fn declare_lanes(&mut self, name: &str, ty: Scalar, length: u32) {
        self.stack += ty.bytes() * u64::from(length) + 64;
        self.out.push(format!("let mut {name} = Lanes::<{}, {length}>::NEW;", scalar(ty)));
    }

    /// The type of a vector variable's lanes. An inner loop's masks are as wide as the values that they choose between.
    pub(super) fn held_as(&self, variable: VariableId) -> Scalar {
        let Variable { ty, is_accumulator, .. } = self.plan.variables[variable.0];
        let inner = self.plan.variables.iter().filter(|it| !it.is_accumulator && it.ty.is_vector());
        let bits = inner.fold(8, |bits, it| it.ty.scalar.bits().max(bits));
        if ty.scalar == Scalar::Bool && !is_accumulator { Scalar::I8.with_bits(bits) } else { ty.scalar }
    }

    pub(super) fn declare_variable(&mut self, variable: usize, ty: ValueType) {
        match ty.lanes {
            Some(lanes) => self.declare_lanes(&format!("var{variable}"), self.held_as(VariableId(variable)), lanes),
            None => self.out.push(format!("let mut var{variable} = {};", number(Number::from_bits(ty.scalar, 0)))),
        }
    }

    pub(super) fn scalar(&self, operand: Operand) -> String {
        match operand {
            Operand::Constant(constant) => number(constant),
            Operand::Value(value) => format!("s{}", value.0),
        }
    }

    /// An operand's value in the current lane.
    pub(super) fn lane(&mut self, operand: Operand) -> String {
        let operand = self.simplest(operand);
        let Operand::Value(value) = operand else { return self.scalar(operand) };
        if !self.plan.values[value.0].is_vector() {
            return self.scalar(operand);
        } else if !self.pass.defined.contains(&value) {
            let is_stale = |expr: &&Expr| self.has_stored && matches!(expr, Expr::Load(..));
            let text = match self.cheap.get(&value).copied().filter(|expr| !is_stale(expr)) {
                Some(expr) => self.lanewise(expr, self.plan.values[value.0].scalar),
                None => {
                    self.kept.insert(value);
                    format!("lanes{}.get(lane)", value.0)
                }
            };
            self.pass.lines.push(format!("let v{} = {text};", value.0));
            self.pass.defined.insert(value);
        }
        format!("v{}", value.0)
    }

    pub(super) fn simplest(&self, operand: Operand) -> Operand {
        if let Operand::Value(value) = operand { self.same.get(&value).copied().unwrap_or(operand) } else { operand }
    }

    /// What makes a vector that has not been computed yet.
    pub(super) fn source(&self, operand: Operand) -> Option<&'a Expr> {
        let Operand::Value(value) = self.simplest(operand) else { return None };
        self.cheap.get(&value).copied()
    }

    /// Defines a vector in the current pass.
    pub(super) fn define(&mut self, value: ValueId, text: &str) {
        self.pass.lines.push(format!("let v{} = {text};", value.0));
        self.pass.defined.insert(value);
        if self.kept.contains(&value) {
            self.declare_result(value);
            self.pass.lines.push(format!("lanes{0}.set(lane, v{0});", value.0));
        }
    }

    /// Gives the name of a new buffer for a vector.
    pub(super) fn declare_result(&mut self, value: ValueId) -> String {
        let name = format!("lanes{}", value.0);
        self.kept.insert(value);
        self.declare_lanes(&name, self.plan.values[value.0].scalar, self.plan.schedule.lanes);
        name
    }

    /// Ends the pass, and gives the names of buffers that hold the active lanes of these operands.
    pub(super) fn in_buffers(&mut self, operands: &[Operand]) -> Vec<String> {
        self.wait_for(operands);
        let mut buffer = |&operand: &Operand| {
            let ty = self.plan.type_of(operand);
            let operand = self.simplest(operand);
            if let Some(Expr::Load(_, place, _)) = self.source(operand)
                && is_contiguous(place)
                && !(self.has_stored || self.pass.stores)
            {
                return format!("InPlace({})", address_of(&self.place(place).0));
            } else if let Operand::Value(value) = operand
                && ty.is_vector()
            {
                self.kept.insert(value);
                return format!("lanes{}", value.0);
            }
            let name = self.fresh("splat");
            self.declare_lanes(&name, ty.scalar, self.plan.schedule.lanes);
            self.pass.lines.push(format!("{name}.set(lane, {});", self.scalar(operand)));
            name
        };
        let names = operands.iter().map(&mut buffer).collect();
        self.close();
        names
    }
}
