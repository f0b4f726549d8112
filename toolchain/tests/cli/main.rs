//! The commands, run as users run them.

mod arm32;
mod board;
mod cache;
mod cheeku;
mod ci;
mod container;
mod cross;
mod debugger;
mod dist;
mod docs;
mod engines;
mod faults;
mod fmt;
mod language;
mod linking;
mod lsp;
mod machine;
mod programs;
mod qemu;
mod remarks;
mod scale;
#[path = "../support/mod.rs"]
mod support;
mod sysroot;
mod vectors;
mod verify;

fn main() {
    // The slow ones first, so that the quick ones fill the gaps.
    let trials = [
        container::trials(),
        cross::trials(),
        engines::trials(),
        dist::trials(),
        board::trials(),
        qemu::trials(),
        sysroot::trials(),
        linking::trials(),
        cache::trials(),
        arm32::trials(),
        programs::trials(),
        remarks::trials(),
        vectors::trials(),
        verify::trials(),
        scale::trials(),
        cheeku::trials(),
        debugger::trials(),
        faults::trials(),
        machine::trials(),
        ci::trials(),
        lsp::trials(),
        language::trials(),
        fmt::trials(),
        docs::trials(),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.into_iter().flatten().collect()).exit();
}
