//! Which copy of the vector loops to run: the best that the processor has, unless `CHUCHU_VARIANT` asks for less.

use core::sync::atomic::{AtomicU32, Ordering};

const BASELINE: u32 = 0;
const NEON: u32 = 1;
const AVX2: u32 = 1;
const AVX512: u32 = 2;
const UNKNOWN: u32 = u32::MAX;

/// The key of the processor's features in Linux's auxiliary vector.
pub const AT_HWCAP: usize = 16;

static CHOSEN: AtomicU32 = AtomicU32::new(UNKNOWN);

/// The variant for this process.
#[inline]
pub fn chosen() -> u32 {
    match CHOSEN.load(Ordering::Relaxed) {
        UNKNOWN => choose_once(),
        variant => variant,
    }
}

#[cold]
fn choose_once() -> u32 {
    #[cfg(feature = "std")]
    let variant = choose(hardware(), std::env::var_os("CHUCHU_VARIANT").as_ref().map(|name| name.as_encoded_bytes()));
    #[cfg(not(feature = "std"))]
    let variant = choose(hardware(), None);
    CHOSEN.store(variant, Ordering::Relaxed);
    variant
}

fn hardware() -> usize {
    #[cfg(all(feature = "std", target_os = "linux", target_arch = "arm"))]
    {
        unsafe extern "C" {
            safe fn getauxval(key: usize) -> usize;
        }
        getauxval(AT_HWCAP)
    }
    #[cfg(not(all(feature = "std", target_os = "linux", target_arch = "arm")))]
    0
}

/// The variant to use, given the kernel's [`AT_HWCAP`] and the value of `CHUCHU_VARIANT`.
pub fn choose(hardware: usize, request: Option<&[u8]>) -> u32 {
    const HWCAP_NEON: usize = 1 << 12;
    let best = if cfg!(target_arch = "arm") && hardware & HWCAP_NEON != 0 { NEON } else { best_x86() };
    best.min(match request {
        Some(b"baseline") => BASELINE,
        Some(b"neon") if cfg!(target_arch = "arm") => NEON,
        Some(b"avx2") => AVX2,
        _ => AVX512,
    })
}

/// The two variants are the level x86-64-v3, and AVX-512 as in Ice Lake and Zen 4. The standard library's detection is not in `core`.
#[cfg(target_arch = "x86_64")]
fn best_x86() -> u32 {
    use core::arch::x86_64::{__cpuid_count, _xgetbv};

    #[allow(unused_unsafe, reason = "it is an unsafe function in Rust 1.85")]
    // SAFETY: every x86-64 processor has the instruction.
    let cpuid = |leaf| unsafe { __cpuid_count(leaf, 0) };
    let has = |register: u32, bits: &[u32]| bits.iter().all(|bit| register >> bit & 1 == 1);
    // SSE3, SSSE3, FMA, CMPXCHG16B, SSE4.1, SSE4.2, MOVBE, POPCNT, XSAVE, OSXSAVE, AVX and F16C; then LAHF and LZCNT.
    if cpuid(0).eax < 7
        || !has(cpuid(1).ecx, &[0, 9, 12, 13, 19, 20, 22, 23, 26, 27, 28, 29])
        || !has(cpuid(0x8000_0001).ecx, &[0, 5])
    {
        return BASELINE;
    }
    // SAFETY: OSXSAVE says that the instruction is enabled.
    let saved_registers = unsafe { _xgetbv(0) } as u32;
    let (extended, later) = (cpuid(7).ebx, cpuid(7).ecx);
    // BMI1, AVX2 and BMI2; then AVX-512 F, DQ, CD, BW and VL, and VBMI, VBMI2, VNNI, BITALG and VPOPCNTDQ.
    if !has(saved_registers, &[1, 2]) || !has(extended, &[3, 5, 8]) {
        BASELINE
    } else if !has(saved_registers, &[5, 6, 7])
        || !has(extended, &[16, 17, 28, 30, 31])
        || !has(later, &[1, 6, 11, 12, 14])
    {
        AVX2
    } else {
        AVX512
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn best_x86() -> u32 {
    BASELINE
}
