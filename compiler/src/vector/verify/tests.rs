//! The verifier refuses plans, and kernels, that have been damaged in each way that it is there to catch.

use super::*;
use crate::ir::{self, walk};
use crate::passes::interval::Interval;
use crate::source::MemoryLoader;
use crate::vector::kernel::{Event, Kind};
use crate::vector::schedule::Tail;
use crate::vector::{Plans, Processor};

const BODIES: [&str; 9] = [
    "reassign out[i] as a[i] + a[i + k]",
    "if a[i] == 0 { return t }\nreassign t as max(t, a[i])",
    "if a[i] == 0 { fail(to_string(t)) }\nreassign t as i32(bytes[i])",
    "reassign t += bytes[i]\nreassign result as t",
    "reassign result += bytes[i]",
    "if a[i] > 0 { reassign out[i] as 1000 / a[i] }",
    "reassign out[i] as out[i + k]",
    "assign u: i32 as 0\nfor j in 0..k { reassign u ^= a[i + j] }\nreassign out[i] as u",
    "reassign out[0] ^= a[i]",
];

/// Damages the plan of a loop, and its kernel, and gives what the verifier then says.
fn verify(body: &str, damage: impl FnOnce(&mut Plan, &mut Kernel)) -> Result<(), Fault> {
    let source = format!(
        "export function f(a: i32[], bytes: u8[], inout out: i32[], k: int) be i32 {{
            assign t: i32 as 0\nassign result: i32 as 0\nfor i in 0..length(a) {{\n{body}\n}}\nreturn result
        }}"
    );
    let checked =
        crate::check::check("m.chuchu".as_ref(), "".as_ref(), &mut MemoryLoader::default().with("m.chuchu", source));
    let mut program = ir::lower(&checked.program.expect("it is valid"), ir::Entry::Exports);
    crate::passes::optimize(&mut program, crate::passes::OptLevel::O2);
    let (id, plans, mut loops) = (program.starts[0], Plans::new(&program, &[Processor::AVX2]), Vec::new());
    walk(program.function(id).body.as_deref().unwrap(), &mut |it| {
        loops.extend(if let Statement::For(it) = it { Some(it) } else { None })
    });
    let planned = plans.of(id, loops[0].label).unwrap();
    let mut plan = planned.plan(0).unwrap_or_else(|| panic!("{body} has no plan")).clone();
    let mut kernel = Kernel::clone(&plan.kernel);
    damage(&mut plan, &mut kernel);
    let hoisted = planned.hoisted.as_ref().map_or(&[][..], |hoisted| &hoisted.checks);
    Verifier::new(&program, program.function(id)).duties(loops[0], hoisted, &kernel)?.check(&plan)
}

/// Makes a test always pass, and drops an assignment or a store.
fn disarm(block: &mut Block, is_chosen: &dyn Fn(&Step) -> bool) {
    for step in &mut *block {
        if let Step::Loop(inner) = step {
            disarm(&mut inner.body, is_chosen);
        } else if let (true, Step::Checked { to, op, operands, .. }) = (is_chosen(step), &step) {
            *step = Step::Let(*to, crate::vector::plan::Expr::Op(*op, operands.clone()));
        }
    }
    block.retain(|step| !is_chosen(step));
}

fn part(plan: &mut Plan, index: usize) -> &mut Block {
    [&mut plan.first, &mut plan.last, &mut plan.compute, &mut plan.commit, &mut plan.finish]
        .into_iter()
        .nth(index)
        .unwrap()
}

#[test]
fn nothing_that_a_plan_does_can_be_left_out() {
    // The steps for one subject count as one.
    let key = |step: &Step| match step.subject() {
        Some(subject) => Some(format!("{subject:?}")),
        None => matches!(step, Step::Assign(..) | Step::Store(..) | Step::Write(..)).then(|| format!("{step:?}")),
    };
    for body in BODIES {
        let mut duties = std::collections::BTreeSet::new();
        let whole = verify(body, |plan, _| {
            duties.extend((0..5).flat_map(|index| {
                Vec::from_iter(steps(part(plan, index)).into_iter().filter_map(key).map(|it| (index, it)))
            }))
        });
        assert_eq!(whole, Ok(()), "{body}");
        assert!(!duties.is_empty());
        for (index, chosen) in duties {
            let without =
                verify(body, |plan, _| disarm(part(plan, index), &|step| key(step).as_ref() == Some(&chosen)));
            assert!(without.is_err(), "{body} passes without {chosen} in part {index}");
        }
    }
}

fn assert_refused(body: &str, fault: &str, damage: impl FnOnce(&mut Plan, &mut Kernel)) {
    let found = verify(body, damage);
    assert!(found.as_ref().is_err_and(|found| found.contains(fault)), "{found:?} does not say `{fault}`");
}

#[test]
fn a_variable_that_only_an_exit_reads_is_live() {
    assert_refused(BODIES[1], "`t` has no value", |plan, _| plan.finish.clear());
    assert_eq!(verify("reassign t as a[i]\nreassign out[i] as t", |plan, _| plan.finish.clear()), Ok(()));
}

/// Each of these assigns and stores only on the way to the plain loop.
#[test]
fn what_a_fallback_follows_need_not_be_done() {
    for end in [
        "if t == 1 { fail(\"no\") }",
        "if k > 0 { break } else { return 1 }",
        "for j in 0..2 { if j == 1 { return 1 } }",
        "if k > 0 { if k > 9 { break } else { return 1 } } else if k < -5 { return 2 } else { return 3 }",
    ] {
        let body =
            format!("reassign out[i] as t\nif a[i] > 20 {{\nreassign t as 1\nreassign out[i + 99] as 2\n{end}\n}}");
        assert_eq!(verify(&body, |plan, _| assert!(plan.finish.is_empty())), Ok(()), "{end}");
    }
}

#[test]
fn nothing_is_stored_before_the_flags_are_tested() {
    assert_refused(BODIES[0], "cannot be in Compute", |plan, _| plan.compute.append(&mut plan.commit));
    assert_refused(BODIES[4], "cannot be in Compute", |plan, _| {
        plan.schedule.unroll = 1;
        plan.compute.append(&mut plan.commit);
    });
    assert_refused(BODIES[4], "before what it needs", |plan, _| plan.compute.append(&mut plan.commit));
    assert_refused(BODIES[0], "cannot be in Commit", |plan, _| plan.commit.append(&mut plan.compute));
}

#[test]
fn a_schedule_must_suit_its_plan() {
    assert_refused(BODIES[4], "repeated", |plan, _| plan.schedule.tail = Tail::Repeated);
    assert_refused(BODIES[4], "wrong length", |plan, _| plan.schedule.min_block = 2);
    assert_refused(BODIES[4], "wrong length", |plan, _| plan.schedule.max_block *= 2);
}

#[test]
fn ends_do_not_settle_a_square() {
    let body = "assign u: i32 as 0\nfor j in 0..k { reassign u ^= a[i + j * (k - j)] }\nreassign out[i] as u";
    assert_refused(body, "cannot be in First", |plan, _| {
        plan.first.iter_mut().for_each(|step| {
            if let Step::Loop(inner) = step {
                inner.ends_only = true
            }
        });
    });
}

#[test]
fn a_kernel_is_not_taken_at_its_word() {
    assert_refused(BODIES[4], "can be 0..=255", |_, kernel| {
        let loads = kernel.nodes.iter_mut().filter(|node| matches!(node.kind, Kind::Load(_)));
        loads.for_each(|node| node.range = Interval::new(0, 254));
    });
    let without = |is_lost: fn(&Event) -> bool| {
        move |_: &mut Plan, kernel: &mut Kernel| kernel.trace.retain(|(_, event)| !is_lost(event))
    };
    assert_refused(BODIES[0], "a check is lost", without(|event| matches!(event, Event::Operation { .. })));
    let sliced = "reassign out[i] as a[k..][i]";
    assert_eq!(verify(sliced, |_, _| {}), Ok(()));
    assert_refused(sliced, "a check is lost", without(|event| matches!(event, Event::Requires(..))));
    assert_refused(BODIES[0], "a statement is missing", without(|event| matches!(event, Event::Ran(_))));
    assert_refused(
        "if a[i] == 0 { break }\nreassign result ^= bytes[i]",
        "is lost",
        without(|event| matches!(event, Event::InBounds(..))),
    );
    assert_refused(
        "if a[i] > 0 { reassign result ^= a[i] }",
        "not guarded",
        without(|event| matches!(event, Event::InBounds(..))),
    );
    assert_refused(BODIES[0], "a store is lost", |_, kernel| kernel.stores.clear());
}

/// The verifier does not look at windows. Native code loads all of one, even an element that no lane uses.
#[test]
#[cfg(feature = "interpret")]
#[should_panic(expected = "} is out of bounds")]
fn the_plan_interpreter_refuses_a_window_that_ends_one_element_too_late() {
    use crate::interpret::{Settings, run_with};
    use crate::vector::plan::Expr;

    let source = "assign a: i32[] as [1; 256]\nfor i in 0..length(a) { reassign a[i] ^= 2 }\nshow a[0]";
    let checked =
        crate::check::check("m.chuchu".as_ref(), "".as_ref(), &mut MemoryLoader::default().with("m.chuchu", source));
    let mut program = ir::lower(&checked.program.expect("it is valid"), ir::Entry::Main);
    crate::passes::optimize(&mut program, crate::passes::OptLevel::O2);
    let mut plans = Plans::new(&program, &[Processor::AVX2]);
    for plan in plans.loops.values_mut().flat_map(|planned| &mut planned.plans).flatten() {
        for step in &mut plan.compute {
            if let Step::Let(_, Expr::Load(window, ..)) = step {
                window.offsets.push(1);
            }
        }
    }
    let settings = Settings { plans: Some((&plans, 0)), ..Settings::default() };
    chuchu_differential_runner::transcript("", |platform| {
        run_with(&program, &checked.sources, settings, platform).status.expect("it has no budget to run out of")
    });
}
