//! Tests on real Cargo projects. They share one target folder, so that the compiler is built once.

mod bindings;
mod freshness;
mod linking;
mod messages;
mod neighbours;
mod profiles;
mod project;

use libtest_mimic::{Arguments, Trial};

use crate::project::Need;

fn main() {
    let mut arguments = Arguments::from_args();
    // Cargo would have them wait for the folder's lock anyway.
    arguments.test_threads = Some(1);
    let trials =
        [bindings::trials, freshness::trials, linking::trials, messages::trials, neighbours::trials, profiles::trials];
    libtest_mimic::run(&arguments, trials.iter().flat_map(|trials| trials()).collect()).exit();
}

/// A test that is skipped if a tool is missing, unless this is CI.
fn trial(name: &str, needs: &[Need], test: impl FnOnce() + Send + 'static) -> Trial {
    let skipped = std::env::var_os("CI").is_none() && !needs.iter().all(|need| need.is_met());
    let run = || {
        test();
        Ok(())
    };
    Trial::test(name, run).with_ignored_flag(skipped)
}

/// A test for each function, by its name, with the tools that it needs in brackets.
macro_rules! trials {
    ($($test:ident $([$($need:ident),*])?,)*) => {
        pub(crate) fn trials() -> Vec<libtest_mimic::Trial> {
            let module = module_path!().trim_start_matches("cargo::");
            vec![$(crate::trial(
                &format!("{module}::{}", stringify!($test)),
                &[$($(crate::project::Need::$need),*)?],
                $test,
            )),*]
        }
    };
}
use trials;
