//! The ways in which a call can fail, the statuses of a `result`, and the words for both.

macro_rules! failure_kinds {
    ($($(#[$doc:meta])* $kind:ident $(= $number:literal)?: $message:literal,)*) => {
        /// Why a call failed.
        // Each fits a byte: generated code keeps the position in the rest of a status.
        #[repr(u8)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum FailureKind {
            $($(#[$doc])* $kind $(= $number)?,)*
        }

        impl FailureKind {
            const ALL: &[Self] = &[$(Self::$kind),*];

            /// The words that every failure of this kind starts with.
            pub fn message(self) -> &'static str {
                match self {
                    $(Self::$kind => $message,)*
                }
            }
        }
    };
}

failure_kinds! {
    /// A sum, difference, product or negation does not fit its type.
    IntegerOverflow = 1: "integer overflow",
    /// The divisor of `/` or `%` is zero.
    DivisionByZero: "division by zero",
    /// The least value of a type was divided by -1.
    DivisionOverflow: "integer division overflow",
    /// `abs` was given the least value of a type.
    AbsOverflow: "integer abs overflow",
    /// An index or a slice is outside its array.
    IndexOutOfBounds: "array index out of bounds",
    /// A conversion's value does not fit the new type.
    ValueOutOfRange: "value out of range",
    /// A shift's count is negative, or not less than the width.
    ShiftOutOfRange: "shift out of range",
    /// A `for` loop's step is zero.
    ZeroStep: "step must not be zero",
    /// The `n` of `[v; n]` is negative.
    InvalidLength: "invalid array length",
    /// Two lengths that must be equal are not.
    LengthMismatch: "array length mismatch",
    /// `min` or `max` was given an empty array.
    EmptyArray: "empty array",
    /// `unwrap` was given an error.
    UnwrapError: "cannot unwrap an error result; check is_ok and error_message",
    /// `err` was given a code that is not positive, or too large.
    InvalidErrorCode: "error code must be in 1..=2147483647",
    /// `assert` or `assert_equal` failed.
    AssertionFailed: "assertion failed",
    /// `fail` was called. Its message stands alone.
    Failed: "",
    /// Calls are nested too deeply for the thread's stack.
    StackOverflow: "stack overflow",
    /// An allocation failed.
    OutOfMemory: "out of memory",
    /// `input` found no more lines.
    InputEnded: "input reached end of input; use try_input() to handle EOF",
    /// `input` could not read a line, or the line is not text.
    InputFailed: "input failed; use try_input() to handle read errors",
    /// `read_file` could not read the file, or the file is not text.
    ReadFileFailed: "read_file failed",
    /// `write_file` could not write the file.
    WriteFileFailed: "write_file failed",
    /// The standard output could not be written.
    OutputFailed: "cannot write the output",
    /// The standard output, or the standard error, is a pipe that nobody reads any more.
    OutputClosed: "the output is closed",
    /// `sys.exit` was called. [`Error::code`](crate::Error::code) is its status.
    Exit: "exit",
    /// An export returned a failed `result`. [`Error::code`](crate::Error::code) is its status.
    ErrorResult: "error result",
    /// An `extern` function returned an error. Its message stands alone.
    Extern: "",
    /// A function of `std.sdl` was misused, or SDL refused it.
    Sdl: "sdl",
    /// `unwrap` was given `none`.
    UnwrapNone: "cannot unwrap none",
    /// `unwrap` was given a result whose error is an enum or a record.
    UnwrapTypedError: "cannot unwrap an error result; look inside it with match",
    /// A view's width, height or stride is negative, its rows overlap, or they do not fit the array.
    InvalidView: "the view does not fit its array",
    /// Two `inout` arguments of a call share an element.
    Overlap: "inout arguments overlap",
}

impl FailureKind {
    /// The kind of a status that is not 0.
    #[doc(hidden)]
    pub fn from_status(status: u32) -> Self {
        Self::ALL.get(usize::from(status as u8).wrapping_sub(1)).copied().unwrap_or(Self::Failed)
    }

    /// The pieces of the whole message, given what the failure left as the context's text.
    pub(crate) fn describe(self, detail: &str) -> [&str; 3] {
        let message = self.message();
        [message, if message.is_empty() || detail.is_empty() { "" } else { ": " }, detail]
    }
}

/// The statuses that the runtime gives to a failed `result`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    EndOfInput = 1,
    InvalidNumber,
    OutOfRange,
    Io,
    InvalidUtf8,
    ContainsNul,
    OutOfMemory,
}

/// What `error_message` says of a status.
pub(crate) fn status_message(code: i64) -> &'static str {
    match code {
        0 => "No error",
        1 => "End of input",
        2 => "Invalid number",
        3 => "Value out of range",
        4 => "Input/output error",
        5 => "Input is not valid UTF-8",
        6 => "Input contains a NUL byte",
        7 => "Memory allocation failed",
        _ => "Unknown error",
    }
}
