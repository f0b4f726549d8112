//! One build of a kernel, bound to a pool of arguments.

use std::fmt::{Debug, Write};
use std::hint::black_box;

use crate::inputs::{Inputs, Mode};

pub trait Call {
    /// Makes `passes` passes, each of which calls the kernel once with every set of arguments in the pool.
    fn repeat(&mut self, passes: u64);

    /// Makes one pass, and describes each result and what the arguments then hold. Each build has record types of its
    /// own, so text is what can be compared, and `Debug` gives every float different digits.
    fn outcome(&mut self) -> String;
}

pub fn call<A: Debug + 'static, R: Debug>(
    mode: Mode,
    arguments: fn(&mut Inputs) -> A,
    function: impl Fn(&mut A) -> R + 'static,
) -> Box<dyn Call> {
    Box::new(Bound { pool: pool(mode, arguments), order: 1, function })
}

#[inline(never)]
fn pool<A>(mode: Mode, arguments: fn(&mut Inputs) -> A) -> Vec<A> {
    (0..mode.pool_size()).map(|member| arguments(&mut Inputs::new(mode, member))).collect()
}

struct Bound<A, F> {
    /// Its length is a power of two.
    pool: Vec<A>,
    /// The state of a generator that orders each pass.
    order: u64,
    function: F,
}

impl<A: Debug, R: Debug, F: Fn(&mut A) -> R> Call for Bound<A, F> {
    fn repeat(&mut self, passes: u64) {
        let pool = &mut self.pool[..];
        for _ in 0..passes {
            // An odd stride visits every member once. A new order for each pass is more than a branch predictor can
            // learn, while all passes do the same work.
            self.order = self.order.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (stride, scramble) = ((self.order >> 48) as usize | 1, (self.order >> 32) as u16 as usize);
            for visit in 0..pool.len() {
                let member = ((visit * stride) ^ scramble) & (pool.len() - 1);
                black_box(&(self.function)(black_box(&mut pool[member])));
            }
        }
    }

    fn outcome(&mut self) -> String {
        let mut text = String::new();
        for arguments in &mut self.pool {
            describe(&mut text, &(self.function)(arguments), arguments);
        }
        text
    }
}

#[inline(never)]
fn describe(text: &mut String, result: &dyn Debug, arguments: &dyn Debug) {
    writeln!(text, "{result:?} {arguments:?}").expect("a string takes any text");
}

#[test]
fn a_pass_visits_each_member_of_the_pool_once() {
    let mut counting = call(Mode::Short, |_| 0, |visits| *visits += 1);
    counting.repeat(9);
    assert_eq!(counting.outcome(), "() 10\n".repeat(Mode::Short.pool_size()));
}
