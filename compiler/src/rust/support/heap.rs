/// Adds or takes away a reference to each buffer that a value holds.
trait Counted: Sized {
    const OWNS: bool = false;

    #[inline(always)]
    unsafe fn retain(_: *mut Self) {}

    #[inline(always)]
    unsafe fn release(_: *mut Self, _: Cx) {}
}

macro_rules! counted {
    ($ty:ty $({ $($field:ident: $part:ty),* })?) => {
        impl Counted for $ty {$(
            const OWNS: bool = false $(|| <$part>::OWNS)*;

            unsafe fn retain(this: *mut Self) {
                $(Counted::retain(&raw mut (*this).$field);)*
            }

            unsafe fn release(this: *mut Self, cx: Cx) {
                $(Counted::release(&raw mut (*this).$field, cx);)*
            }
        )?}
    };
    ($($ty:ty),*) => { $(counted!($ty);)* };
}

counted!(bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, Utf8);

impl<T: Counted, const N: usize> Counted for [T; N] {
    const OWNS: bool = T::OWNS;

    unsafe fn retain(this: *mut Self) {
        Array::lent(this).retain_elements();
    }

    unsafe fn release(this: *mut Self, cx: Cx) {
        Array::lent(this).release_elements(cx);
    }
}

impl<T> Counted for MaybeUninit<T> {}

impl<T: Counted> Counted for Outcome<T> {
    const OWNS: bool = T::OWNS;

    unsafe fn retain(this: *mut Self) {
        T::retain(&raw mut (*this).payload);
    }

    unsafe fn release(this: *mut Self, cx: Cx) {
        T::release(&raw mut (*this).payload, cx);
    }
}

impl<T: Counted> Counted for Array<T> {
    const OWNS: bool = true;

    #[inline(always)]
    unsafe fn retain(this: *mut Self) {
        (*this).shared();
    }

    #[inline(always)]
    unsafe fn release(this: *mut Self, cx: Cx) {
        if (*this).is_on_heap() {
            (*this).let_go(cx);
        }
    }
}

/// Releases a local at the end of its block.
struct Owned<T: Counted>(Cx, *mut T);

impl<T: Counted> Drop for Owned<T> {
    #[inline(always)]
    fn drop(&mut self) {
        unsafe { T::release(self.1, self.0) }
    }
}

/// Leaves zeros, which own nothing, in a place whose value has been taken.
#[inline(always)]
unsafe fn forget<T>(place: *mut T) {
    ptr::write_bytes(place, 0, 1);
}

/// An owner follows its buffer's elements, and starts with the count of references and the bytes before it.
impl<T: Counted> Array<T> {
    /// An element of no size still takes room, so that memory bounds every length.
    const SIZE: usize = if size_of::<T>() == 0 { align_of::<T>() } else { size_of::<T>() };

    #[inline(always)]
    fn is_on_heap(self) -> bool {
        self.owner.addr() > LENT.addr()
    }

    #[inline(always)]
    unsafe fn is_unshared(self) -> bool {
        self.is_on_heap() && self.owner.read_unaligned() == 1
    }

    #[inline(always)]
    unsafe fn add_references(self, change: isize) {
        if self.is_on_heap() {
            self.owner.write_unaligned(self.owner.read_unaligned().wrapping_add_signed(change));
        }
    }

    #[inline(always)]
    unsafe fn shared(self) -> Self {
        self.add_references(1);
        self
    }

    unsafe fn let_go(self, cx: Cx) {
        if !self.is_unshared() {
            return self.add_references(-1);
        }
        self.release_elements(cx);
        entry::<unsafe extern "C" fn(*mut usize)>(cx, slot::deallocate)(self.owner);
    }

    #[inline(always)]
    unsafe fn retain_elements(self) {
        for index in 0..if T::OWNS { self.length } else { 0 } {
            T::retain(self.data.add(index));
        }
    }

    #[inline(always)]
    unsafe fn release_elements(self, cx: Cx) {
        for index in 0..if T::OWNS { self.length } else { 0 } {
            T::release(self.data.add(index), cx);
        }
    }

    #[inline(always)]
    unsafe fn owned_by(owner: *mut usize, length: usize) -> Option<Self> {
        let owner = NonNull::new(owner)?.as_ptr();
        Some(Self { data: owner.byte_sub(owner.add(1).read_unaligned()).cast(), length, owner })
    }

    #[inline(always)]
    unsafe fn new(cx: Cx, room: u64, length: usize, is_zeroed: bool) -> Option<Self> {
        let slot = if is_zeroed { slot::allocate_zeroed } else { slot::allocate };
        let allocate = entry::<unsafe extern "C" fn(u64, usize, usize) -> *mut usize>(cx, slot);
        Self::owned_by(allocate(room, Self::SIZE, align_of::<T>()), length)
    }

    /// The elements in an unshared buffer with room for `extra` more. If there is no memory, nothing has changed.
    #[inline(always)]
    unsafe fn moved(self, cx: Cx, extra: u64) -> Option<Self> {
        Self::owned_by(Self::next_owner(cx, (self.data, self.length), self.owner, extra)?, self.length)
    }

    /// It takes and gives only words, so that its caller's array can stay in registers.
    #[cold]
    unsafe fn next_owner(cx: Cx, (data, length): (*mut T, usize), owner: *mut usize, extra: u64) -> Option<*mut usize> {
        let old = Self { data, length, owner };
        if old.is_unshared() {
            let grow = entry::<unsafe extern "C" fn(*mut usize, *mut T, usize, u64, usize, usize) -> *mut usize>(cx, slot::grow);
            return Some(grow(owner, data, length, extra, Self::SIZE, align_of::<T>()));
        }
        let new = Self::new(cx, (length as u64).wrapping_add(extra), length, false)?;
        new.fill_from(old);
        old.retain_elements();
        old.add_references(-1);
        Some(new.owner)
    }

    /// The array, or a copy if it is only lent.
    #[inline(always)]
    unsafe fn kept(self, cx: Cx) -> Option<Self> {
        if self.owner == LENT { self.moved(cx, 0) } else { Some(self) }
    }

    #[inline(always)]
    unsafe fn unshared(self, cx: Cx) -> Option<Self> {
        if self.is_unshared() || self.length == 0 { Some(self) } else { self.moved(cx, 0) }
    }

    /// An unshared array in the place of this one, whose buffer will do if it is about to be overwritten.
    #[inline(always)]
    unsafe fn replaced(mut self, cx: Cx, length: i64, is_zeroed: bool) -> Option<Self> {
        if !is_zeroed && !T::OWNS && self.is_unshared() && self.length as u64 == length as u64 {
            return Some(self);
        }
        let new = Self::new(cx, length as u64, length as usize, is_zeroed || T::OWNS)?;
        Self::release(&raw mut self, cx);
        Some(new)
    }

    #[inline(always)]
    unsafe fn with_room(self, cx: Cx, extra: i64) -> Option<Self> {
        let needed = (self.length as u64).wrapping_add(extra as u64).saturating_mul(Self::SIZE as u64);
        let fits = self.is_unshared() && needed <= self.owner.addr().wrapping_sub(self.data.addr()) as u64;
        if fits { Some(self) } else { self.moved(cx, extra as u64) }
    }

    #[inline(always)]
    unsafe fn grown(self, cx: Cx, extra: i64) -> Option<Self> {
        let new = self.with_room(cx, extra)?;
        if T::OWNS {
            ptr::write_bytes(new.data.add(new.length), 0, extra as usize);
        }
        Some(Self { length: new.length + extra as usize, ..new })
    }

    unsafe fn trimmed(self, cx: Cx, from: i64, to: i64) -> Option<Self> {
        if self.is_unshared() {
            self.slice(0, from).release_elements(cx);
            self.slice(to, self.length as i64).release_elements(cx);
        } else if self.is_on_heap() {
            let copy = self.slice(from, to).moved(cx, 0)?;
            self.add_references(-1);
            return Some(copy);
        }
        Some(Self { owner: self.owner, ..self.slice(from, to) })
    }

    /// Whether a pass over `target` in order would overwrite these elements before it reads them.
    #[inline(always)]
    fn trails(self, target: Self) -> bool {
        self.data < target.data && target.data < self.data.wrapping_add(self.length)
    }
}
