//! Operators and numeric builtins, on numbers and element by element.

use super::Generator;
use crate::program::{Expression, Form};
use crate::types::{Scalar, Type};

/// Whether an operator works on numbers or on arrays.
#[derive(Clone)]
pub(super) enum Shape {
    Single,
    Fixed(usize),
    Window(Window),
}

/// Arrays that all have at least some number of elements, so that slices of them can be operands together.
#[derive(Clone)]
pub(super) struct Window {
    pub length: String,
    pub arrays: Vec<(String, Scalar)>,
}

impl Shape {
    fn of(&self, element: Scalar) -> Type {
        match self {
            Self::Single => element.into(),
            Self::Fixed(length) => Type::Array(Box::new(element.into()), Some(*length)),
            Self::Window(_) => Type::list(element),
        }
    }
}

impl Generator {
    pub(super) fn arithmetic(&mut self, ty: Scalar, shape: &Shape, depth: usize) -> Expression {
        let Some(depth) = depth.checked_sub(1) else { return self.shaped_leaf(ty, shape) };
        if self.chance(14) {
            let from = self.number_type();
            let operand = self.operand(from, shape, depth);
            return self.convert(operand, from, ty, shape);
        }
        let (template, operands) = if self.chance(6) {
            self.selection(ty, shape, depth)
        } else if ty.is_float() {
            self.float_operation(ty, shape, depth)
        } else {
            self.integer_operation(ty, shape, depth)
        };
        Expression::new(shape.of(ty), template, operands)
    }

    /// A number that a mask decides.
    fn selection(&mut self, ty: Scalar, shape: &Shape, depth: usize) -> (String, Vec<Expression>) {
        if !ty.is_float() && self.chance(25) {
            return (format!("{ty}($)"), vec![self.mask(shape, depth)]);
        }
        let mask = if self.chance(15) { self.mask(&Shape::Single, depth) } else { self.mask(shape, depth) };
        ("select($, $, $)".into(), [mask].into_iter().chain(self.pair(ty, shape, depth)).collect())
    }

    /// A `bool`, or an array of them, from comparisons.
    pub(super) fn mask(&mut self, shape: &Shape, depth: usize) -> Expression {
        let (number, inner) = (self.number_type(), depth.saturating_sub(1));
        let (template, operands) = match self.below(if depth == 0 { 7 } else { 11 }) {
            0..5 => (self.pick(&["($ < $)", "($ <= $)", "($ > $)", "($ >= $)"]), self.pair(number, shape, inner)),
            5 => (self.pick(&["equal($, $)", "not_equal($, $)"]), self.pair(number, shape, inner)),
            6 => {
                let single = self.operand(number, &Shape::Single, inner);
                (self.pick(&["($ == $)", "($ != $)"]), self.beside(single, number, shape, inner))
            }
            7 | 8 => {
                let template = self.pick(&["($ & $)", "($ | $)", "($ ^ $)", "equal($, $)"]);
                (template, vec![self.mask(shape, inner), self.mask(shape, inner)])
            }
            9 => ("(!$)", vec![self.mask(shape, inner)]),
            _ => ("select($, $, $)", (0..3).map(|_| self.mask(shape, inner)).collect()),
        };
        Expression::new(shape.of(Scalar::Bool), template, operands)
    }

    fn integer_operation(&mut self, ty: Scalar, shape: &Shape, depth: usize) -> (String, Vec<Expression>) {
        let (template, operands) = match self.below(100) {
            0..24 => ("($ + $)", self.mixed_pair(ty, shape, depth)),
            24..34 if ty.is_signed() || self.chance(30) => ("($ - $)", self.mixed_pair(ty, shape, depth)),
            24..48 => ("($ * $)", self.mixed_pair(ty, shape, depth)),
            48..56 => {
                let dividend = self.operand(ty, shape, depth);
                (self.pick(&["($ / $)", "($ % $)"]), vec![dividend, self.divisor(ty, shape, depth)])
            }
            56..66 => {
                let value = self.operand(ty, shape, depth);
                let template =
                    self.pick(&["($ >> $)", "($ >> $)", "($ << $)", "rotate_left($, $)", "rotate_right($, $)"]);
                (template, vec![value, self.shift_count(ty, shape, depth)])
            }
            66..75 => (self.pick(&["($ & $)", "($ & $)", "($ | $)", "($ ^ $)"]), self.mixed_pair(ty, shape, depth)),
            75..82 => (self.pick(&["min($, $)", "max($, $)"]), self.pair(ty, shape, depth)),
            82..90 => {
                let name =
                    self.pick(&["wrapping_add", "wrapping_sub", "wrapping_mul", "saturating_add", "saturating_sub"]);
                return (format!("{name}($, $)"), self.pair(ty, shape, depth));
            }
            90..93 => ("clamp($, $, $)", vec![self.operand(ty, shape, depth), self.literal(ty), self.literal(ty)]),
            93..95 => {
                let (name, from) = (self.pick(&["count_ones", "leading_zeros", "trailing_zeros"]), self.integer_type());
                return (format!("{ty}({name}($))"), vec![self.operand(from, shape, depth)]);
            }
            _ => {
                let choices =
                    if ty.is_signed() || self.chance(10) { &["abs($)", "(-$)", "(~$)"][..] } else { &["(~$)"] };
                (self.pick(choices), vec![self.operand(ty, shape, depth)])
            }
        };
        (template.into(), operands)
    }

    /// Nothing here can show the sign or the payload of a NaN, which may differ between targets.
    fn float_operation(&mut self, ty: Scalar, shape: &Shape, depth: usize) -> (String, Vec<Expression>) {
        let (template, operands) = match self.below(100) {
            0..50 => (self.pick(&["($ + $)", "($ - $)", "($ * $)"]), self.mixed_pair(ty, shape, depth)),
            50..55 => {
                let mut operands = self.pair(ty, shape, depth);
                operands.insert(self.below(3), self.operand(ty, shape, depth));
                ("fma($, $, $)", operands)
            }
            55..66 => (self.pick(&["($ / $)", "($ / $)", "($ / $)", "($ % $)"]), self.pair(ty, shape, depth)),
            66..76 => (self.pick(&["min($, $)", "max($, $)"]), self.pair(ty, shape, depth)),
            76..78 => {
                (self.pick(&["math.pow($, $)", "math.atan2($, $)", "math.hypot($, $)"]), self.pair(ty, shape, depth))
            }
            78..81 => ("clamp($, $, $)", vec![self.operand(ty, shape, depth), self.literal(ty), self.literal(ty)]),
            81..90 => (self.pick(&["abs($)", "(-$)", "sqrt($)"]), vec![self.operand(ty, shape, depth)]),
            _ => {
                let names = match self.chance(60) {
                    true => &["floor", "ceil", "round", "trunc", "floor", "round"][..],
                    false => &["sin", "cos", "exp", "exp", "log", "log2", "log10", "tanh", "atan"],
                };
                let name = self.pick(names);
                return (format!("math.{name}($)"), vec![self.operand(ty, shape, depth)]);
            }
        };
        (template.into(), operands)
    }

    fn operand(&mut self, ty: Scalar, shape: &Shape, depth: usize) -> Expression {
        let depth = if self.chance(25) { 0 } else { depth };
        match shape {
            Shape::Single => self.exact(&ty.into(), depth),
            Shape::Fixed(_) | Shape::Window(_) => self.arithmetic(ty, shape, depth),
        }
    }

    /// Two operands, of which one has this type and shape, and the other may be a single number or a literal.
    pub(super) fn pair(&mut self, ty: Scalar, shape: &Shape, depth: usize) -> Vec<Expression> {
        let other = match self.below(10) {
            0..3 => self.literal(ty),
            3..5 => self.operand(ty, &Shape::Single, depth),
            _ => self.operand(ty, shape, depth),
        };
        self.beside(other, ty, shape, depth)
    }

    /// As `pair`, but the other may also be of a narrower type.
    fn mixed_pair(&mut self, ty: Scalar, shape: &Shape, depth: usize) -> Vec<Expression> {
        let narrower = self.number_type();
        if narrower == ty || !narrower.widens_to(ty) {
            return self.pair(ty, shape, depth);
        }
        let other = self.operand(narrower, shape, depth);
        self.beside(other, ty, shape, depth)
    }

    fn beside(&mut self, other: Expression, ty: Scalar, shape: &Shape, depth: usize) -> Vec<Expression> {
        let main = self.operand(ty, shape, depth);
        if self.chance(25) { vec![other, main] } else { vec![main, other] }
    }

    fn divisor(&mut self, ty: Scalar, shape: &Shape, depth: usize) -> Expression {
        match self.below(10) {
            0..5 => literal(ty, self.pick(&[1, 2, 3, 4, 5, 7, 8, 9, 10, 16, 100, 127])),
            5 => self.literal(ty),
            6 | 7 => Expression::new(shape.of(ty), "($ | 1)", [self.operand(ty, shape, depth)]),
            _ => self.operand(ty, shape, depth),
        }
    }

    fn shift_count(&mut self, ty: Scalar, shape: &Shape, depth: usize) -> Expression {
        let count = self.integer_type();
        match self.below(10) {
            0..4 => literal(Scalar::Int, self.below(5)),
            4..7 => literal(Scalar::Int, self.below(ty.bits() as usize)),
            7 | 8 => Expression::new(
                shape.of(count),
                format!("($ & {})", ty.bits() - 1),
                [self.operand(count, shape, depth)],
            ),
            _ => self.operand(count, shape, depth),
        }
    }

    pub(super) fn convert(&mut self, operand: Expression, from: Scalar, to: Scalar, shape: &Shape) -> Expression {
        let how = match () {
            () if from == to => return operand,
            () if from == Scalar::Bool => return Expression::new(to, format!("{to}(int($))"), [operand]),
            () if to.is_float() || from.widens_to(to) && self.chance(90) => "",
            () if from.is_float() => self.pick(&["", ".saturate", ".saturate"]),
            () => self.pick(&["", ".saturate", ".wrap"]),
        };
        Expression::new(shape.of(to), format!("{to}{how}($)"), [operand])
    }

    fn shaped_leaf(&mut self, ty: Scalar, shape: &Shape) -> Expression {
        let Shape::Window(window) = shape else { return self.exact(&shape.of(ty), 0) };
        if self.chance(5) {
            return Expression::new(shape.of(ty), format!("[$; {}]", window.length), [self.exact(&ty.into(), 0)]);
        }
        let (array, from) = self.pick(&window.arrays);
        let slice = Expression::leaf(shape.of(from), self.slice_of(&array, window));
        self.convert(slice, from, ty, shape)
    }

    /// The first or the last elements of one of a window's arrays, so that two slices of one array overlap either way.
    pub(super) fn slice_of(&mut self, array: &str, Window { length, .. }: &Window) -> String {
        match self.chance(50) {
            _ if *length == format!("length({array})") && self.chance(80) => array.into(),
            true => format!("{array}[..{length}]"),
            false => format!("{array}[length({array}) - {length}..]"),
        }
    }

    /// A window on some of the arrays of numbers in scope, of which `first` is one.
    pub(super) fn window(&mut self, first: (String, Scalar)) -> Window {
        let mut length = format!("length({})", first.0);
        let mut arrays = vec![first];
        for _ in 0..self.below(3) {
            if let Some(other) = self.number_list(|_| true).filter(|other| !arrays.contains(other)) {
                length = format!("min({length}, length({}))", other.0);
                arrays.push(other);
            }
        }
        let length = match self.below(8) {
            0 | 1 => format!("max({length} - {}, 0)", self.pick(&[1, 1, 2, 3, 17])),
            2 => format!("({length} / 2)"),
            _ => length,
        };
        Window { length, arrays }
    }

    /// Mostly small, so that a program gets somewhere before it fails.
    pub(super) fn literal(&mut self, ty: Scalar) -> Expression {
        if ty.is_float() {
            let texts = ["0.5", "1.0", "2.0", "-1.5", "0.1", "3.25", "255.0", "0.0", "-0.0", "1e10", "1e-30"];
            return literal(ty, self.pick(&texts));
        }
        let power = 1i128 << self.below(ty.bits() as usize);
        let value = match self.below(20) {
            0..12 => self.pick(&[0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 10, 15]),
            12..14 => -(self.below(5) as i128),
            14..17 => self.pick(&[31, 64, 77, 100, 127, 128, 255, 256, 1000]),
            17 | 18 => self.pick(&[power, power - 1, -power]),
            _ => self.pick(&[ty.least(), ty.least() + 1, ty.greatest() - 1, ty.greatest()]),
        };
        literal(ty, value.clamp(ty.least(), ty.greatest()))
    }
}

pub(super) fn literal(ty: Scalar, value: impl ToString) -> Expression {
    Expression::leaf(ty, value.to_string()).with_form(Form::Literal)
}
