//! Generates the arguments of a call: lengths around every vector width, and values from tiny ones to each type's limits.

use chuchu::interface::{Function, Interface, Passing};
use chuchu::model::{Scalar, Type};
use fastrand::Rng;

/// The most numbers and strings in the arguments of one call.
const MOST_VALUES: usize = 1 << 19;
const WIDTHS: [usize; 8] = [64, 16, 128, 32, 256, 8, 4, 1];
/// A sum is done in blocks of this many iterations.
const BLOCK: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// An integer, a `bool`, or the bits of a float.
    Number(i128),
    Text(String),
    /// A `T[]`.
    List(Vec<Argument>),
    /// A `T[N]`, or the fields of a record.
    Parts(Vec<Argument>),
}

/// What the harness reads: a line for each number, string and length.
pub fn encode(arguments: &[Argument]) -> String {
    let lines = |argument: &Argument| match argument {
        Argument::Number(number) => format!("{}\n", *number as i64),
        Argument::Text(text) => format!("{text}\n"),
        Argument::List(elements) => format!("{}\n{}", elements.len(), encode(elements)),
        Argument::Parts(parts) => encode(parts),
    };
    arguments.iter().map(lines).collect()
}

/// The least and the greatest value of a type that is no float.
pub fn limits(ty: Scalar) -> [i128; 2] {
    let is_signed = ty.name().starts_with('i');
    let greatest = (1 << (ty.bits() - u32::from(is_signed))) - 1;
    [if is_signed { !greatest } else { 0 }, greatest]
}

/// How large the values of a call are. Tiny ones seldom make it fail, so that it gets far.
#[derive(Clone, Copy, PartialEq)]
enum Mood {
    Tiny,
    Bytes,
    Signed,
    Wide,
}

pub struct Generator<'a> {
    random: Rng,
    interface: &'a Interface,
    mood: Mood,
    /// Whether a few values are at their type's limits.
    has_outliers: bool,
    /// Most arrays have as many elements as a picture of this width and height.
    sides: [usize; 2],
    room: usize,
}

impl<'a> Generator<'a> {
    pub fn new(seed: u64, call: u64, interface: &'a Interface) -> Self {
        let mut random = Rng::with_seed(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ call);
        let call = call as usize;
        let width = match call % 25 {
            24 => BLOCK + random.usize(..100),
            turn => WIDTHS[turn / 3] + 1 - turn % 3,
        };
        let height = if width < BLOCK && random.bool() { random.usize(2..5) } else { 1 };
        let mood = [Mood::Tiny, Mood::Tiny, Mood::Bytes, Mood::Bytes, Mood::Signed, Mood::Wide][random.usize(..6)];
        Self { has_outliers: random.u8(..3) == 0, random, interface, mood, sides: [width, height], room: MOST_VALUES }
    }

    /// Gives nothing if they would be too large.
    pub fn arguments(mut self, function: &Function) -> Option<Vec<Argument>> {
        // The first two `int`s often are a width and a height.
        let mut sides = self.sides.into_iter().filter({
            let fits = self.random.bool();
            move |_| fits
        });
        let argument = |ty: &Type| match (ty, &mut sides) {
            (Type::Scalar(Scalar::I64), sides) => {
                Some(sides.next().map_or_else(|| self.parameter(Scalar::I64), |side| Argument::Number(side as i128)))
            }
            (Type::Scalar(ty), _) => Some(self.parameter(*ty)),
            _ => self.value(ty, 0),
        };
        let mut arguments: Vec<_> =
            function.parameters.iter().map(|parameter| &parameter.ty).map(argument).collect::<Option<_>>()?;
        for (position, parameter) in function.parameters.iter().enumerate() {
            if let (Passing::View, Type::Array(element, _)) = (parameter.passing, &parameter.ty) {
                let [width, height] = self.sides;
                let stride = width + self.random.usize(..3);
                let elements =
                    (0..(height - 1) * stride + width).map(|_| self.value(element, 1)).collect::<Option<_>>()?;
                let sides = [width, height, stride].map(|side| Argument::Number(side as i128));
                arguments.splice(position - 3..=position, sides.into_iter().chain([Argument::List(elements)]));
            }
        }
        Some(arguments)
    }

    fn parameter(&mut self, ty: Scalar) -> Argument {
        Argument::Number(if self.has_outliers && self.random.u8(..3) == 0 { self.outlier(ty) } else { self.number(ty) })
    }

    /// `depth` counts the arrays around it.
    fn value(&mut self, ty: &Type, depth: usize) -> Option<Argument> {
        self.room = self.room.checked_sub(1)?;
        Some(match ty {
            Type::Scalar(ty) => {
                let is_outlier = self.has_outliers && self.random.usize(..self.sides[0] + 2) == 0;
                Argument::Number(if is_outlier { self.outlier(*ty) } else { self.number(*ty) })
            }
            Type::Array(element, Some(length)) => {
                Argument::Parts((0..*length).map(|_| self.value(element, depth + 1)).collect::<Option<_>>()?)
            }
            Type::Array(element, None) => {
                let length = self.length(element, depth);
                Argument::List((0..length).map(|_| self.value(element, depth + 1)).collect::<Option<_>>()?)
            }
            Type::Record(id) => {
                let fields = self.interface.records[id].fields.iter();
                // An array within an element is short, unless it is a row.
                Argument::Parts(fields.map(|field| self.value(&field.ty, 2 * depth)).collect::<Option<_>>()?)
            }
            _ => {
                let (length, letters) = (
                    if depth == 0 { self.sides[0] } else { self.random.usize(..9) },
                    ['a', 'b', 'Z', '0', '7', ' ', ',', 'é', '日'],
                );
                Argument::Text((0..length).map(|_| letters[self.random.usize(..letters.len())]).collect())
            }
        })
    }

    fn length(&mut self, element: &Type, depth: usize) -> usize {
        let ([width, height], has_rows) = (self.sides, matches!(element, Type::Array(_, None)));
        match self.random.u8(..24) {
            _ if has_rows || depth > 1 => height,
            _ if depth == 1 => width.min(257),
            0 => self.random.usize(..=width),
            1 => 3 * width * height,
            2 => 4 * width * height,
            _ => width * height,
        }
    }

    fn number(&mut self, ty: Scalar) -> i128 {
        let whole = match self.mood {
            _ if ty == Scalar::Bool => self.random.i128(0..2),
            Mood::Tiny => self.random.i128(1..4),
            Mood::Bytes => self.random.i128(0..256),
            Mood::Signed => self.random.i128(-1000..1000),
            Mood::Wide => self.random.i128(..) >> self.random.u32(128 - ty.bits()..128),
        };
        let [least, greatest] = limits(ty);
        float_bits(ty, whole as f64 * 0.37).unwrap_or(least + (whole - least).rem_euclid(greatest - least + 1))
    }

    fn outlier(&mut self, ty: Scalar) -> i128 {
        let floats = [
            0.0,
            -0.0,
            f64::NAN,
            f64::INFINITY,
            f64::NEG_INFINITY,
            f32::MAX.into(),
            f64::MAX,
            1e-40,
            -1e-40,
            1e-310,
            2147483648.0,
        ];
        let [least, greatest] = limits(ty);
        let integers = [least, greatest, 0, 1, least + 1, greatest - 1, least.max(-1), greatest / 2 + 1];
        float_bits(ty, floats[self.random.usize(..floats.len())])
            .unwrap_or(integers[self.random.usize(..integers.len())])
    }
}

fn float_bits(ty: Scalar, value: f64) -> Option<i128> {
    match ty {
        Scalar::F32 => Some((value as f32).to_bits().into()),
        Scalar::F64 => Some(value.to_bits().into()),
        _ => None,
    }
}
