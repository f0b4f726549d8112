//! The twins of chuchu/recurrences.chuchu.

const RGB: usize = 3;
const RGBA: usize = 4;

#[inline(never)]
pub fn png_sub(row: &mut [u8]) {
    for i in RGBA..row.len() {
        row[i] = row[i].wrapping_add(row[i - RGBA]);
    }
}

#[inline(never)]
pub fn png_average(row: &mut [u8], above: &[u8]) {
    for (byte, above) in row[..RGB].iter_mut().zip(above) {
        *byte = byte.wrapping_add(above / 2);
    }
    for i in RGB..row.len() {
        row[i] = row[i].wrapping_add(((u16::from(row[i - RGB]) + u16::from(above[i])) / 2) as u8);
    }
}

fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let estimate = i32::from(left) + i32::from(up) - i32::from(corner);
    let distance = |byte: u8| (estimate - i32::from(byte)).abs();
    let (to_left, to_up, to_corner) = (distance(left), distance(up), distance(corner));
    if to_left <= to_up && to_left <= to_corner {
        left
    } else if to_up <= to_corner {
        up
    } else {
        corner
    }
}

#[inline(never)]
pub fn png_paeth(row: &mut [u8], above: &[u8]) {
    for (byte, &above) in row[..RGBA].iter_mut().zip(above) {
        *byte = byte.wrapping_add(above);
    }
    for i in RGBA..row.len() {
        row[i] = row[i].wrapping_add(paeth(row[i - RGBA], above[i], above[i - RGBA]));
    }
}
