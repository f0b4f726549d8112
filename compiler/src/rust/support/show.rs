/// Adds a value to the context's text. `exact` says whether floats get all the digits that tell them apart.
trait Show: Sized {
    const IS_TEXT: bool = false;

    unsafe fn show(this: *mut Self, cx: Cx, exact: bool);
}

unsafe fn put(cx: Cx, text: &str) {
    entry::<unsafe extern "C" fn(Cx, *const u8, usize)>(cx, slot::put_text)(cx, text.as_ptr(), text.len());
}

/// A string is quoted only where it is a part of something else.
unsafe fn show_elements<T: Show>(cx: Cx, array: Array<T>, exact: bool, is_part: bool) {
    if T::IS_TEXT {
        let slot = if is_part { slot::put_quoted } else { slot::put_text };
        return entry::<unsafe extern "C" fn(Cx, *mut T, usize)>(cx, slot)(cx, array.data, array.length);
    }
    put(cx, "[");
    for index in 0..array.length {
        put(cx, if index == 0 { "" } else { ", " });
        T::show(array.data.add(index), cx, exact);
    }
    put(cx, "]");
}

unsafe fn show<T: Show>(cx: Cx, mut value: T, exact: bool) {
    T::show(&raw mut value, cx, exact);
}

macro_rules! show {
    ($ty:ty { $(($($tag:ident == $variant:literal,)? [$($before:literal $field:ident,)*] $end:literal))* }) => {
        impl Show for $ty {
            unsafe fn show(this: *mut Self, cx: Cx, exact: bool) {
                $(if true $(&& (*this).$tag == $variant)? {
                    $(put(cx, $before); Show::show(&raw mut (*this).$field, cx, exact);)*
                    put(cx, $end);
                })*
            }
        }
    };
    ($slot:ident($wide:ty): $($ty:ty),*) => {$(
        impl Show for $ty {
            unsafe fn show(this: *mut Self, cx: Cx, _: bool) {
                entry::<unsafe extern "C" fn(Cx, $wide)>(cx, slot::$slot)(cx, (*this).into());
            }
        }
    )*};
    ($ty:ty: $usual:literal or $all:literal digits) => {
        impl Show for $ty {
            unsafe fn show(this: *mut Self, cx: Cx, exact: bool) {
                entry::<unsafe extern "C" fn(Cx, f64, u32)>(cx, slot::put_float)(cx, (*this).into(), if exact { $all } else { $usual });
            }
        }
    };
}

show!(put_signed(i64): i8, i16, i32, i64);
show!(put_unsigned(u64): u8, u16, u32, u64);
show!(f32: 7 or 9 digits);
show!(f64: 15 or 17 digits);

impl Show for bool {
    unsafe fn show(this: *mut Self, cx: Cx, _: bool) {
        put(cx, if *this { "true" } else { "false" });
    }
}

impl Show for Utf8 {
    const IS_TEXT: bool = true;

    unsafe fn show(_: *mut Self, _: Cx, _: bool) {}
}

impl<T: Show, const N: usize> Show for [T; N] {
    unsafe fn show(this: *mut Self, cx: Cx, exact: bool) {
        show_elements(cx, Array::lent(this), exact, true);
    }
}

impl<T: Show> Show for Array<T> {
    unsafe fn show(this: *mut Self, cx: Cx, exact: bool) {
        show_elements(cx, *this, exact, true);
    }
}

/// The checker lets no `result` be shown, but a record that is never shown may hold one.
impl<T> Show for Outcome<T> {
    unsafe fn show(_: *mut Self, _: Cx, _: bool) {}
}
