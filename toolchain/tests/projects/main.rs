//! The example app, projects from `new`, and the toolchain once it is installed away from its checkout.

mod example;
mod generated;
mod installed;
mod new;
#[path = "../support/mod.rs"]
mod support;

use libtest_mimic::Arguments;

fn main() {
    let mut arguments = Arguments::from_args();
    // They share target folders, and would only wait for each other's locks.
    arguments.test_threads = Some(1);
    libtest_mimic::run(
        &arguments,
        [new::trials(), generated::trials(), example::trials(), installed::trials()].into_iter().flatten().collect(),
    )
    .exit();
}
