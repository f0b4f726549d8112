macro_rules! fma {
    ($($name:ident: $float:ty),*) => {$(
        /// Where there is no instruction, the C library's function may round twice.
        #[inline(always)]
        unsafe fn $name(cx: Cx, variant: u32, a: $float, b: $float, c: $float) -> $float {
            #[cfg(any(unix, windows))]
            if cfg!(any(target_arch = "aarch64", target_feature = "fma")) || variant > 0 {
                return a.mul_add(b, c);
            }
            entry::<unsafe extern "C" fn($float, $float, $float) -> $float>(cx, slot::$name)(a, b, c)
        }
    )*};
}

fma!(fma_f32: f32, fma_f64: f64);
