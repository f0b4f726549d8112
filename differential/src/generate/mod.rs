//! Makes a well-typed program that ends, from a seed.

mod arithmetic;
mod exports;
mod expression;
mod inputs;
mod item;
mod kernel;
mod loops;
mod path;

mod statement;
mod stream;

use fastrand::Rng;

pub(crate) use self::exports::Exports;
pub(crate) use self::inputs::INPUTS;
use self::kernel::Kernel;
use crate::program::{Block, Family, Program};
use crate::types::{Scalar, Type};

/// The standard modules and the generic function that generated functions use.
pub(crate) const HEADER: &str =
    "use module std.math\nuse module std.text\nfunction same<T>(value: T) be T { return value }\n";

/// The program of a seed. Its items' names hold the seed, so that programs can share a module.
pub fn generate(seed: u64) -> Program {
    let mut generator = Generator::new(seed);
    let family = if generator.chance(60) { Family::Loop } else { Family::FreeForm };
    if family == Family::Loop {
        generator.kernel_program()
    } else {
        generator.free_form_program()
    }
    Program { seed, family, items: generator.items }
}

#[derive(Default)]
struct Generator {
    random: Rng,
    seed: u64,
    names: usize,
    items: Block,
    /// The types of number that this program mostly uses, and its other types.
    numbers: Vec<Scalar>,
    compounds: Vec<Type>,
    records: Vec<Record>,
    /// Those that are finished, so that the only cycles of calls are the ones made on purpose.
    functions: Vec<Signature>,

    scope: Vec<Variable>,
    /// Where the innermost block's variables start in `scope`.
    block_start: usize,
    /// The function being written; `None` in the test.
    function: Option<Signature>,
    /// The statements that can leave the innermost loop's iteration.
    jumps: &'static [&'static str],
    /// How often the current statement can run in one call, and a bound on the calls that such a call has made so far.
    repeats: usize,
    calls: usize,
    kernel: Option<Kernel>,
}

#[derive(Clone)]
struct Record {
    name: String,
    fields: Vec<(String, Type)>,
}

#[derive(Clone)]
struct Signature {
    name: String,
    /// Whether it has a first parameter `fuel` besides these, which bounds its recursion.
    recurses: bool,
    parameters: Vec<Variable>,
    returns: Option<Type>,
    /// A bound on the calls that one call makes, itself included.
    calls: usize,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    ReadOnly,
    Owned,
    Inout,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut generator = Self { random: Rng::with_seed(seed), seed, repeats: 1, ..Self::default() };
        // With few types in one program, values meet without a conversion between each two.
        for _ in 0..=generator.below(3) {
            use Scalar::*;
            let ty =
                generator.pick(&[Int, Int, Int, I32, I32, I16, I16, I8, U8, U8, U8, U16, U32, U32, U64, F32, Float]);
            generator.numbers.push(ty);
        }
        generator
    }

    fn below(&mut self, count: usize) -> usize {
        self.random.u32(..count as u32) as usize
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn try_pick<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices: Vec<_> = choices.into_iter().collect();
        (!choices.is_empty()).then(|| choices.swap_remove(self.below(choices.len())))
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn item_name(&mut self, stem: &str) -> String {
        format!("{}_{}", self.name(stem), self.seed)
    }

    fn number_type(&mut self) -> Scalar {
        if self.chance(90) { self.pick(&self.numbers.clone()) } else { self.pick(&Scalar::INTEGERS) }
    }

    fn integer_type(&mut self) -> Scalar {
        Some(self.number_type()).filter(|ty| ty.is_integer()).unwrap_or(Scalar::Int)
    }

    /// The variables that no later one shadows.
    fn visible(&self) -> Vec<Variable> {
        let is_last = |index: usize| self.scope[index + 1..].iter().all(|later| later.name != self.scope[index].name);
        (0..self.scope.len()).filter(|&index| is_last(index)).map(|index| self.scope[index].clone()).collect()
    }

    fn declare(&mut self, name: &str, ty: impl Into<Type>, access: Access) {
        self.scope.push(Variable { name: name.into(), ty: ty.into(), access });
    }

    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.block_start, self.scope.len());
        let streams = self.kernel.as_ref().map_or(0, |kernel| kernel.streams.len());
        let written = write(self);
        self.kernel.iter_mut().for_each(|kernel| kernel.streams.truncate(streams));
        self.scope.truncate(std::mem::replace(&mut self.block_start, outer));
        written
    }
}
