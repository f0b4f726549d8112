//! A slice as rows of equal length, for a parameter that is a `view<T>`.

use core::ops::Range;

use crate::{Error, FailureKind};

/// Rows that fit a slice and do not overlap.
#[derive(Clone, Copy, Debug)]
struct Shape {
    width: usize,
    height: usize,
    stride: usize,
}

impl Shape {
    /// Also gives how many elements the rows span.
    fn new(width: usize, height: usize, stride: usize, room: usize) -> Result<(Self, usize), Error> {
        let span = height.checked_sub(1).map_or(Some(0), |rows| rows.checked_mul(stride)?.checked_add(width));
        let span = span.filter(|&span| span <= room && width <= stride && isize::try_from(stride.max(height)).is_ok());
        Ok((Self { width, height, stride }, span.ok_or(FailureKind::InvalidView)?))
    }

    fn row(self, y: usize) -> Option<Range<usize>> {
        (y < self.height).then(|| y * self.stride..y * self.stride + self.width)
    }

    fn rectangle(self, rows: Range<usize>, columns: Range<usize>) -> Option<(Self, Range<usize>)> {
        let width = columns.end.checked_sub(columns.start).filter(|_| columns.end <= self.width)?;
        let height = rows.end.checked_sub(rows.start).filter(|_| rows.end <= self.height)?;
        let span = if height == 0 {
            0..0
        } else {
            rows.start * self.stride + columns.start..(rows.end - 1) * self.stride + columns.end
        };
        Some((Self { width, height, ..self }, span))
    }

    fn sides(self) -> [i64; 3] {
        [self.width as i64, self.height as i64, self.stride as i64]
    }
}

/// Borrowed rows of `width` elements, each of which starts `stride` elements after the one before.
///
/// ```
/// let view = chuchu_runtime::View::new(&[1, 2, 0, 3, 4], 2, 2, 3)?;
/// assert_eq!(view.row(1), Some(&[3, 4][..]));
/// # Ok::<(), chuchu_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct View<'a, T> {
    elements: &'a [T],
    shape: Shape,
}

/// As [`View`], for rows that may be changed.
#[derive(Debug)]
pub struct ViewMut<'a, T> {
    elements: &'a mut [T],
    shape: Shape,
}

impl<T> Copy for View<'_, T> {}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T> View<'a, T> {
    /// The last row need not be followed by a gap.
    ///
    /// # Errors
    /// If the stride is less than the width, or the rows do not fit.
    pub fn new(elements: &'a [T], width: usize, height: usize, stride: usize) -> Result<Self, Error> {
        Shape::new(width, height, stride, elements.len())
            .map(|(shape, span)| Self { elements: &elements[..span], shape })
    }

    /// The elements in each row.
    pub fn width(&self) -> usize {
        self.shape.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.shape.height
    }

    /// The row `y`, if there is one.
    pub fn row(&self, y: usize) -> Option<&'a [T]> {
        self.elements.get(self.shape.row(y)?)
    }

    /// A part of the view, if it has these rows and columns.
    pub fn rectangle(&self, rows: Range<usize>, columns: Range<usize>) -> Option<Self> {
        self.shape.rectangle(rows, columns).map(|(shape, span)| Self { elements: &self.elements[span], shape })
    }

    #[doc(hidden)]
    pub fn parts(self) -> ([i64; 3], &'a [T]) {
        (self.shape.sides(), self.elements)
    }
}

impl<'a, T> ViewMut<'a, T> {
    /// As [`View::new`].
    ///
    /// # Errors
    /// If the stride is less than the width, or the rows do not fit.
    pub fn new(elements: &'a mut [T], width: usize, height: usize, stride: usize) -> Result<Self, Error> {
        Shape::new(width, height, stride, elements.len())
            .map(|(shape, span)| Self { elements: &mut elements[..span], shape })
    }

    /// The same rows, to read.
    pub fn as_view(&self) -> View<'_, T> {
        View { elements: self.elements, shape: self.shape }
    }

    /// The row `y`, if there is one.
    pub fn row_mut(&mut self, y: usize) -> Option<&mut [T]> {
        self.elements.get_mut(self.shape.row(y)?)
    }

    /// A part of the view, if it has these rows and columns.
    pub fn rectangle_mut(&mut self, rows: Range<usize>, columns: Range<usize>) -> Option<ViewMut<'_, T>> {
        self.shape.rectangle(rows, columns).map(|(shape, span)| ViewMut { elements: &mut self.elements[span], shape })
    }

    #[doc(hidden)]
    pub fn parts(&mut self) -> ([i64; 3], &mut [T]) {
        (self.shape.sides(), self.elements)
    }
}

#[cfg(feature = "imgref")]
mod from_imgref {
    use super::{Error, View, ViewMut};

    impl<'a, T> TryFrom<::imgref::ImgRef<'a, T>> for View<'a, T> {
        type Error = Error;

        fn try_from(image: ::imgref::ImgRef<'a, T>) -> Result<Self, Error> {
            Self::new(image.buf(), image.width(), image.height(), image.stride())
        }
    }

    impl<'a, T> TryFrom<::imgref::ImgRefMut<'a, T>> for ViewMut<'a, T> {
        type Error = Error;

        fn try_from(image: ::imgref::ImgRefMut<'a, T>) -> Result<Self, Error> {
            let (width, height, stride) = (image.width(), image.height(), image.stride());
            Self::new(image.into_buf(), width, height, stride)
        }
    }
}

// The gaps between an array's rows may be another borrower's, so it must have none. Convert the whole array, and take a
// rectangle of that.
#[cfg(feature = "ndarray")]
mod from_ndarray {
    use super::{Error, FailureKind, View, ViewMut};

    impl<'a, T> TryFrom<::ndarray::ArrayView2<'a, T>> for View<'a, T> {
        type Error = Error;

        fn try_from(array: ::ndarray::ArrayView2<'a, T>) -> Result<Self, Error> {
            let (height, width) = array.dim();
            Self::new(array.to_slice().ok_or(FailureKind::InvalidView)?, width, height, width)
        }
    }

    impl<'a, T> TryFrom<::ndarray::ArrayViewMut2<'a, T>> for ViewMut<'a, T> {
        type Error = Error;

        fn try_from(array: ::ndarray::ArrayViewMut2<'a, T>) -> Result<Self, Error> {
            let (height, width) = array.dim();
            Self::new(array.into_slice().ok_or(FailureKind::InvalidView)?, width, height, width)
        }
    }
}
