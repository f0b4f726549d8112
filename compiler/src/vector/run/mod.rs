//! The plan interpreter. It runs a plan for any processor on any host, one lane at a time.
//!
//! It is strict where hardware is not. It panics if an operation that must not fail does, or if a window reaches outside
//! its array, and it fills each lane that may hold anything with junk.

mod hoisted;
mod memory;
mod step;

pub(crate) use self::memory::Host;
pub(super) use self::step::Frame;
use super::layout::Layout;
use super::plan::Plan;
use super::schedule::Tail;
use crate::ir::Function;

/// Runs one block, of at most `left` iterations, from the one that the host's counter is at. Gives how many were done.
pub(crate) fn block(plan: &Plan, function: &Function, layout: &Layout, host: &mut dyn Host, left: u64) -> u64 {
    let plan = plan.narrow.as_deref().filter(|_| left < plan.schedule.min_block.into()).unwrap_or(plan);
    let (schedule, mut frame) = (plan.schedule, Frame::new(plan, function, layout, host));
    let (lanes, min_block) = (u64::from(schedule.lanes), u64::from(schedule.min_block));
    if left < min_block || frame.steps(&plan.first).is_none() {
        return 0;
    }
    let mut cut = 1;
    frame.count = left.min(schedule.max_block.into());
    while frame.steps(&plan.last).is_none() {
        if frame.count < cut + min_block {
            return 0;
        }
        (frame.count, cut) = (frame.count - cut, 4 * cut);
    }
    frame.run(&plan.setup);
    while schedule.unroll > 1 && unrolled(&mut frame).is_some() {}
    while frame.done < frame.count {
        let rest = lanes.min(frame.count - frame.done);
        (frame.position, frame.active) = match schedule.tail {
            Tail::Plain if rest < lanes => break,
            Tail::Plain | Tail::Masked => (frame.done, 0..rest as usize),
            Tail::Shifted => (frame.done + rest - lanes, (lanes - rest) as usize..lanes as usize),
            Tail::Repeated => (frame.done + rest - lanes, 0..lanes as usize),
        };
        if frame.steps(&plan.compute).is_none() {
            if let Some(lane) = frame.first_flag.filter(|_| schedule.skips_to_flag) {
                frame.done = frame.position + lane as u64;
            }
            break;
        }
        frame.run(&plan.commit);
        frame.done += rest;
    }
    if frame.done > 0 {
        frame.run(&plan.finish);
    }
    frame.done
}

/// Computes several whole vectors and then commits them, if that many are left and none is flagged.
fn unrolled(frame: &mut Frame) -> Option<()> {
    let (plan, lanes) = (frame.plan, frame.plan.schedule.lanes as usize);
    let end =
        Some(frame.done + u64::from(plan.schedule.lanes * plan.schedule.unroll)).filter(|&it| it <= frame.count)?;
    let mut computed = Vec::new();
    for position in (frame.done..end).step_by(lanes) {
        (frame.position, frame.active) = (position, 0..lanes);
        frame.steps(&plan.compute)?;
        computed.push((position, frame.values.clone()));
    }
    for vector in computed {
        (frame.position, frame.values) = vector;
        frame.run(&plan.commit);
    }
    frame.done = end;
    Some(())
}
