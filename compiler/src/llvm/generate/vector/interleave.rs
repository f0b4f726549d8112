//! Splits interleaved elements into channels, and weaves channels together, by shuffles that stay within 128 bits.
//!
//! Each half of a wider register does the same work on its own iterations. LLVM finds these few steps only for some
//! strides and types, and otherwise goes one lane at a time.

use super::super::Unit;
use super::super::emit::Val;

/// Registers of `halves` parts, each of `elements` lanes.
#[derive(Clone, Copy)]
pub(super) struct Network<'u, 'c, 'p> {
    pub unit: &'u Unit<'c, 'p>,
    pub elements: u32,
    pub halves: u32,
}

impl<'c> Network<'_, 'c, '_> {
    /// Picks runs of `size` lanes in each half. Those of `b` are numbered after those of `a`.
    fn pick(self, [a, b]: [Val<'c>; 2], size: u32, pick: impl Fn(u32) -> u32) -> Val<'c> {
        let (elements, lanes) = (self.elements, self.elements * self.halves);
        let source = |lane: u32| {
            let within = pick(lane % elements / size) * size + lane % size;
            within / elements * lanes + lane / elements * elements + within % elements
        };
        self.unit.shuffle(a, b, (0..lanes).map(source))
    }

    /// Interleaves the first half of the registers with the second, `times` over.
    fn zip(self, registers: Vec<Val<'c>>, size: u32, times: u32) -> Vec<Val<'c>> {
        let runs = self.elements / size;
        (0..times).fold(registers, |registers, _| {
            let (first, second) = registers.split_at(registers.len() / 2);
            let both =
                |(&a, &b)| [0, runs / 2].map(|from| self.pick([a, b], size, |run| from + run / 2 + run % 2 * runs));
            first.iter().zip(second).flat_map(both).collect()
        })
    }

    /// Takes each run from the register of the number that `source` gives for its position.
    fn blend(self, registers: &[Val<'c>], size: u32, source: impl Fn(u32) -> u32) -> Val<'c> {
        let runs = self.elements / size;
        let take =
            |all, (number, &next)| self.pick([all, next], size, |run| run + runs * u32::from(source(run) == number));
        (1..).zip(&registers[1..]).fold(registers[0], take)
    }

    /// From as many registers as there are channels.
    pub(super) fn split(self, registers: &[Val<'c>]) -> Vec<Val<'c>> {
        let count = registers.len() as u32;
        let (size, odd) = (1u32 << count.trailing_zeros(), count >> count.trailing_zeros());
        if odd == 1 {
            // Once a channel's elements are together in each register, it remains to transpose those runs.
            let run = (self.elements / count).max(1);
            let gathered = registers
                .iter()
                .map(|&it| if run > 1 { self.pick([it, it], 1, |at| at % run * count + at / run) } else { it });
            return self.zip(gathered.collect(), run, (self.elements / run).ilog2());
        }
        // With an odd stride, no two runs of a channel have the same position in their registers.
        let runs = self.elements / size;
        let stream = |stream: u32| {
            let part = |part: &[Val<'c>]| {
                let mixed =
                    self.blend(part, size, |at| (0..odd).find(|it| (it * runs + at) % odd == stream).unwrap_or(0));
                self.pick([mixed, mixed], size, |run| (run * odd + stream) % runs)
            };
            let parts: Vec<_> = registers.chunks(odd as usize).map(part).collect();
            if size > 1 { self.split(&parts) } else { parts }
        };
        (0..odd).flat_map(stream).collect()
    }

    /// The reverse of [`Self::split`].
    pub(super) fn weave(self, channels: &[Val<'c>]) -> Vec<Val<'c>> {
        let count = channels.len() as u32;
        let (size, odd) = (1u32 << count.trailing_zeros(), count >> count.trailing_zeros());
        let streams: Vec<_> = channels.chunks(size as usize).map(|it| self.zip(it.to_vec(), 1, size.ilog2())).collect();
        if odd == 1 {
            return streams.concat();
        }
        let runs = self.elements / size;
        let part = |part: usize| {
            let place = |(stream, parts): (u32, &Vec<_>)| {
                self.pick([parts[part]; 2], size, |at| {
                    (0..runs).find(|run| (run * odd + stream) % runs == at).unwrap_or(0)
                })
            };
            let placed: Vec<_> = (0..).zip(&streams).map(place).collect();
            (0..odd).map(move |register| self.blend(&placed, size, |at| (register * runs + at) % odd))
        };
        (0..size as usize).flat_map(part).collect()
    }
}
