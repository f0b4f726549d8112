//! The twins of chuchu/checksums.chuchu.

#[inline(never)]
pub fn fletcher16(data: &[u8]) -> u16 {
    let (mut low, mut high) = (0, 0);
    for &byte in data {
        low = (low + u16::from(byte)) % 255;
        high = (high + low) % 255;
    }
    high << 8 | low
}

#[inline(never)]
pub fn fletcher32(words: &[u16]) -> u32 {
    let (mut low, mut high) = (0, 0);
    for block in words.chunks(359) {
        for &word in block {
            low += u32::from(word);
            high += low;
        }
        low %= 65535;
        high %= 65535;
    }
    high << 16 | low
}
