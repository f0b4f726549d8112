//! Crates that are written for one job, each behind the signature of its kernel's Rust twin.
//!
//! They choose their own vectors at run time, whatever `CHUCHU_VARIANT` says. Like the twins, none is inlined into the
//! timing loop.

pub mod base64_simd {
    use ::base64_simd::{AsOut, STANDARD};

    #[inline(never)]
    pub fn base64_encode(out: &mut [u8], data: &[u8]) {
        let _written = STANDARD.encode(data, out.as_out());
    }

    #[inline(never)]
    pub fn base64_decode(out: &mut [u8], text: &[u8]) -> bool {
        STANDARD.decode(text, out.as_out()).is_ok()
    }
}

pub mod bytecount {
    #[inline(never)]
    pub fn count_byte(text: &[u8], wanted: u8) -> i64 {
        ::bytecount::count(text, wanted) as i64
    }
}

pub mod faster_hex {
    #[inline(never)]
    pub fn hex_encode(out: &mut [u8], data: &[u8]) {
        ::faster_hex::hex_encode(data, out).expect("there is room");
    }

    #[inline(never)]
    pub fn hex_decode(out: &mut [u8], text: &[u8]) -> bool {
        ::faster_hex::hex_decode(text, out).is_ok()
    }
}

pub mod matrixmultiply {
    use ::matrixmultiply::{dgemm, sgemm};

    #[inline(never)]
    pub fn product_f32(n: i64, c: &mut [f32], a: &[f32], b: &[f32]) {
        let (n, row) = (n as usize, n as isize);
        assert!([a.len(), b.len(), c.len()] == [n * n; 3]);
        // SAFETY: Each matrix has `n` rows of `n` elements, one after another.
        unsafe { sgemm(n, n, n, 1.0, a.as_ptr(), row, 1, b.as_ptr(), row, 1, 0.0, c.as_mut_ptr(), row, 1) }
    }

    #[inline(never)]
    pub fn float_product(n: i64, a: &[f64], b: &[f64]) -> Vec<f64> {
        let (n, row) = (n as usize, n as isize);
        assert!([a.len(), b.len()] == [n * n; 2]);
        let mut c = vec![0.0; n * n];
        // SAFETY: Each matrix has `n` rows of `n` elements, one after another.
        unsafe { dgemm(n, n, n, 1.0, a.as_ptr(), row, 1, b.as_ptr(), row, 1, 0.0, c.as_mut_ptr(), row, 1) }
        c
    }
}

pub mod memchr {
    #[inline(never)]
    pub fn find_byte(text: &[u8], wanted: u8) -> i64 {
        ::memchr::memchr(wanted, text).map_or(-1, |i| i as i64)
    }
}

pub mod simd_adler32 {
    #[inline(never)]
    pub fn adler32(data: &[u8]) -> u32 {
        ::simd_adler32::adler32(&data)
    }
}

pub mod simdutf8 {
    #[inline(never)]
    pub fn is_utf8(text: &[u8]) -> bool {
        ::simdutf8::basic::from_utf8(text).is_ok()
    }
}
