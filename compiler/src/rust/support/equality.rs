trait Same: Sized {
    unsafe fn same(a: *mut Self, b: *mut Self) -> bool;

    #[inline]
    unsafe fn same_elements(a: Array<Self>, b: Array<Self>) -> bool {
        a.length == b.length && (0..a.length).all(|index| Self::same(a.data.add(index), b.data.add(index)))
    }
}

macro_rules! same {
    ($ty:ty { $($field:ident),* }) => {
        impl Same for $ty {
            unsafe fn same(a: *mut Self, b: *mut Self) -> bool {
                true $(&& Same::same(&raw mut (*a).$field, &raw mut (*b).$field))*
            }
        }
    };
    ($($ty:ty),*) => {$(
        impl Same for $ty {
            #[inline]
            unsafe fn same(a: *mut Self, b: *mut Self) -> bool {
                *a == *b
            }

            #[inline]
            unsafe fn same_elements(a: Array<Self>, b: Array<Self>) -> bool {
                *a.elements() == *b.elements()
            }
        }
    )*};
}

same!(bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, Utf8);

impl<T: Same, const N: usize> Same for [T; N] {
    unsafe fn same(a: *mut Self, b: *mut Self) -> bool {
        T::same_elements(Array::lent(a), Array::lent(b))
    }
}

impl<T: Same> Same for Array<T> {
    unsafe fn same(a: *mut Self, b: *mut Self) -> bool {
        T::same_elements(*a, *b)
    }
}

impl<T: Same> Same for Outcome<T> {
    unsafe fn same(a: *mut Self, b: *mut Self) -> bool {
        (*a).code == (*b).code && T::same(&raw mut (*a).payload, &raw mut (*b).payload)
    }
}

#[inline]
unsafe fn bytes<'a>(text: Array<Utf8>) -> &'a [u8] {
    &*(text.elements() as *mut [u8])
}
