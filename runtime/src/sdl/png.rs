//! A canvas as a PNG file. It is not compressed, so equal pixels give equal bytes for ever.

use alloc::vec::Vec;

use super::Canvas;
use crate::text::Text;

const CRC_TABLE: [u32; 256] = {
    let mut table = [0; 256];
    let mut step = 0;
    while step < 256 * 8 {
        let crc = if step % 8 == 0 { step as u32 / 8 } else { table[step / 8] };
        table[step / 8] = (crc >> 1) ^ ((crc & 1) * 0xEDB8_8320);
        step += 1;
    }
    table
};

/// Gives `None` if there is no memory for it.
pub(super) fn encode(canvas: &Canvas) -> Option<Vec<u8>> {
    let mut file = Text::default();
    file.push(b"\x89PNG\r\n\x1a\n");
    chunk(&mut file, b"IHDR", |file| {
        file.push(&(canvas.width() as u32).to_be_bytes());
        file.push(&(canvas.height() as u32).to_be_bytes());
        // Eight bits each of red, green and blue, not interlaced.
        file.push(&[8, 2, 0, 0, 0]);
        Some(())
    })?;
    chunk(&mut file, b"IDAT", |file| zlib(file, canvas))?;
    chunk(&mut file, b"IEND", |_| Some(()))?;
    file.take()
}

fn chunk(file: &mut Text, name: &[u8; 4], contents: impl FnOnce(&mut Text) -> Option<()>) -> Option<()> {
    let start = file.bytes()?.len();
    file.push(&[0; 4]);
    file.push(name);
    contents(file)?;
    let (length, checked) = file.bytes()?[start..].split_at_mut(4);
    length.copy_from_slice(&((checked.len() - name.len()) as u32).to_be_bytes());
    let crc = !checked.iter().fold(!0, |crc: u32, &byte| (crc >> 8) ^ CRC_TABLE[usize::from(crc as u8 ^ byte)]);
    file.push(&crc.to_be_bytes());
    Some(())
}

/// One stored block for each row, which the limit on a window's width keeps under 64 KiB.
fn zlib(file: &mut Text, canvas: &Canvas) -> Option<()> {
    const ADLER: u64 = 65521;
    let length = 1 + 3 * canvas.width();
    let (mut low, mut high) = (1, 0);
    file.push(&[0x78, 0x01]);
    for (number, row) in (1..).zip(canvas.pixels().chunks_exact(canvas.width())) {
        file.push(&[u8::from(number == canvas.height())]);
        file.push(&(length as u16).to_le_bytes());
        file.push(&(!length as u16).to_le_bytes());
        // The row's first byte says that it has no filter.
        file.repeat(0, length as u64);
        let bytes = file.bytes()?.rchunks_mut(length).next()?;
        for (to, pixel) in bytes[1..].chunks_exact_mut(3).zip(row) {
            to.copy_from_slice(&pixel.to_be_bytes()[1..]);
        }
        for &byte in &*bytes {
            low += u64::from(byte);
            high += low;
        }
        (low, high) = (low % ADLER, high % ADLER);
    }
    file.push(&((high << 16 | low) as u32).to_be_bytes());
    Some(())
}
