//! The window's pixels, and drawing on them. What falls outside is clipped, at no cost for its size.

use alloc::vec::Vec;
use core::ops::Range;

use super::Fallible;
use crate::FailureKind;

const RGB: u32 = 0xFF_FFFF;

pub(crate) struct Canvas {
    /// Rows of 0xRRGGBB, from the top.
    pixels: Vec<u32>,
    width: usize,
    height: usize,
    pub color: u32,
}

/// The part of `start..start + length` that is in `0..limit`.
fn clip(start: i64, length: i64, limit: usize) -> Range<usize> {
    let inside = |position: i64| position.clamp(0, limit as i64) as usize;
    inside(start)..inside(start + length.max(0))
}

impl Canvas {
    pub(super) fn new(width: usize, height: usize) -> Fallible<Self> {
        let mut pixels = Vec::new();
        pixels.try_reserve_exact(width * height).or(Err(FailureKind::OutOfMemory))?;
        pixels.resize(width * height, 0);
        Ok(Self { pixels, width, height, color: 0 })
    }

    pub(super) fn pixels(&self) -> &[u32] {
        &self.pixels
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn height(&self) -> usize {
        self.height
    }

    pub(crate) fn pixel(&self, x: usize, y: usize) -> u32 {
        self.pixels[y * self.width + x]
    }

    pub(crate) fn clear(&mut self) {
        self.pixels.fill(self.color);
    }

    fn fill(&mut self, x: i64, y: i64, w: i64, h: i64) {
        let columns = clip(x, w, self.width);
        for row in clip(y, h, self.height) {
            self.pixels[row * self.width..][columns.clone()].fill(self.color);
        }
    }

    pub(crate) fn fill_rect(&mut self, rectangle: [i32; 4]) {
        let [x, y, w, h] = rectangle.map(i64::from);
        self.fill(x, y, w, h);
    }

    pub(crate) fn rect(&mut self, rectangle: [i32; 4]) {
        let [x, y, w, h] = rectangle.map(i64::from);
        if w > 0 && h > 0 {
            self.fill(x, y, w, 1);
            self.fill(x, y + h - 1, w, 1);
            self.fill(x, y, 1, h);
            self.fill(x + w - 1, y, 1, h);
        }
    }

    /// At each step along the longer axis, draws the pixel nearest to the true line. The ends' order does not matter.
    pub(crate) fn line(&mut self, ends: [i32; 4]) {
        let [x1, y1, x2, y2] = ends.map(i64::from);
        let steep = (y2 - y1).abs() > (x2 - x1).abs();
        let (a, b) = if steep { ((y1, x1), (y2, x2)) } else { ((x1, y1), (x2, y2)) };
        let (first, last) = (a.min(b), a.max(b));
        let (run, rise) = (last.0 - first.0, last.1 - first.1);
        let steps = clip(first.0, run + 1, if steep { self.height } else { self.width });

        // The offset across is `(2 * step * rise + run) / (2 * run)`, kept as a quotient and a remainder.
        let divisor = (2 * run).max(1);
        let dividend = 2 * i128::from(steps.start as i64 - first.0) * i128::from(rise) + i128::from(run);
        let mut across = first.1 + dividend.div_euclid(divisor.into()) as i64;
        let mut remainder = dividend.rem_euclid(divisor.into()) as i64;
        for along in steps {
            let (x, y) = if steep { (across, along as i64) } else { (along as i64, across) };
            self.fill(x, y, 1, 1);
            remainder += 2 * rise;
            let carry = i64::from(remainder >= divisor) - i64::from(remainder < 0);
            across += carry;
            remainder -= carry * divisor;
        }
    }

    /// Stretches rows of `width` pixels, of which there is at least one, over the canvas. Nothing is blended.
    pub(crate) fn blit(&mut self, source: &[u32], width: usize) {
        let rows = Stretch::new(source.len() / width, self.height);
        for (row, from) in self.pixels.chunks_exact_mut(self.width).zip(rows) {
            let from = &source[from * width..][..width];
            if width == row.len() {
                row.iter_mut().zip(from).for_each(|(to, from)| *to = from & RGB);
            } else {
                row.iter_mut().zip(Stretch::new(width, self.width)).for_each(|(to, column)| *to = from[column] & RGB);
            }
        }
    }
}

/// Gives `index * from / to` for each index in turn, with no division.
struct Stretch {
    position: usize,
    remainder: usize,
    step: (usize, usize),
    to: usize,
}

impl Stretch {
    fn new(from: usize, to: usize) -> Self {
        Self { position: 0, remainder: 0, step: (from / to, from % to), to }
    }
}

impl Iterator for Stretch {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let position = self.position;
        self.position += self.step.0;
        self.remainder += self.step.1;
        if self.remainder >= self.to {
            self.remainder -= self.to;
            self.position += 1;
        }
        Some(position)
    }
}
