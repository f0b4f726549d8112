//! Makes a call's arguments shorter and plainer for as long as they show a difference.

use super::arguments::Argument;

/// Each trial runs the call in every variant.
const MOST_TRIALS: usize = 600;

pub fn run<T>(
    mut arguments: Vec<Argument>,
    mut found: T,
    differs: impl Fn(&[Argument]) -> Option<T>,
) -> (Vec<Argument>, T) {
    let mut trials = 0..MOST_TRIALS;
    let mut keeps = |arguments: &mut Vec<Argument>, edit: &dyn Fn(&mut Argument, usize)| {
        let mut candidate = arguments.clone();
        candidate.iter_mut().enumerate().for_each(|(position, argument)| edit(argument, position));
        let difference = (candidate != *arguments && trials.next().is_some()).then(|| differs(&candidate)).flatten();
        difference.map(|difference| (*arguments, found) = (candidate, difference)).is_some()
    };
    let longest = arguments.iter().map(|argument| elements(&mut argument.clone()).len()).max().unwrap_or(0);
    let sizes = (0..=longest.max(1).ilog2()).rev().map(|power| 1 << power);
    // Arrays often must be equally long, so all are cut alike: at their ends, and then at their starts.
    for (size, at_the_end) in sizes.clone().flat_map(|size| [(size, true), (size, false)]) {
        while keeps(&mut arguments, &|argument, _| cut(argument, size, at_the_end)) {}
    }
    for (chosen, fill) in (0..arguments.len()).flat_map(|chosen| [(chosen, 0), (chosen, 1)]) {
        keeps(&mut arguments, &|argument, position| {
            if position == chosen {
                flatten(argument, fill)
            }
        });
    }
    for (size, chosen) in
        sizes.flat_map(|size| (0..arguments.len()).map(move |chosen| (size, chosen))).collect::<Vec<_>>()
    {
        for start in (0..longest).step_by(size) {
            keeps(&mut arguments, &|argument, position| {
                let range = elements(argument).iter_mut().skip(start).take(size).filter(|_| position == chosen);
                range.for_each(|element| flatten(element, 1));
            });
        }
    }
    (arguments, found)
}

fn elements(argument: &mut Argument) -> &mut [Argument] {
    match argument {
        Argument::List(parts) | Argument::Parts(parts) => parts,
        Argument::Number(_) | Argument::Text(_) => &mut [],
    }
}

fn cut(argument: &mut Argument, size: usize, at_the_end: bool) {
    match argument {
        Argument::List(list) if list.len() >= size => {
            let start = if at_the_end { list.len() - size } else { 0 };
            list.drain(start..start + size);
        }
        _ => elements(argument).iter_mut().for_each(|part| cut(part, size, at_the_end)),
    }
}

/// Replaces every number, and empties every string.
fn flatten(argument: &mut Argument, fill: i128) {
    match argument {
        Argument::Number(number) => *number = fill,
        Argument::Text(text) => text.clear(),
        Argument::List(parts) | Argument::Parts(parts) => parts.iter_mut().for_each(|part| flatten(part, fill)),
    }
}
