//! libyaml's parser behind one safe function. `serde_yaml` wraps the same parser, and would add eight crates to every
//! user's cold build.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

#[expect(clippy::unsafe_removed_from_name, reason = "each call is in an `unsafe` block")]
use unsafe_libyaml as sys;

pub(super) const TOO_DEEP: &str = "recursion limit exceeded";

/// An offset, and what is wrong there.
pub(super) type Error = (usize, String);

pub(super) struct Event {
    pub start: usize,
    pub kind: Kind,
    pub anchor: Option<String>,
    pub tag: Option<String>,
}

pub(super) enum Kind {
    Alias(String),
    Scalar {
        text: String,
        is_plain: bool,
    },
    List,
    Map,
    /// Of the innermost list or map.
    End,
}

/// The events of the one document in `text`, if there is one. Every list and map has its end, and every key its value.
pub(super) fn parse(text: &str, depth_limit: usize) -> Result<Vec<Event>, Error> {
    let mut parser = MaybeUninit::<sys::yaml_parser_t>::uninit();
    let parser = parser.as_mut_ptr();
    // SAFETY: the parser is initialised first and deleted last. It does not move in between, and `text` outlives it.
    unsafe {
        assert!(sys::yaml_parser_initialize(parser).ok, "it fails only without memory");
        sys::yaml_parser_set_encoding(parser, sys::YAML_UTF8_ENCODING);
        sys::yaml_parser_set_input_string(parser, text.as_ptr(), text.len() as u64);
        let events = drain(parser, depth_limit);
        sys::yaml_parser_delete(parser);
        events
    }
}

/// # Safety
/// The parser must be initialised, and have its input.
unsafe fn drain(parser: *mut sys::yaml_parser_t, depth_limit: usize) -> Result<Vec<Event>, Error> {
    let (mut events, mut depth) = (Vec::new(), 0);
    loop {
        let mut raw = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: a failure leaves its reason in the parser. A success fills the event, which is copied and then deleted.
        let (type_, start, event) = unsafe {
            if sys::yaml_parser_parse(parser, raw.as_mut_ptr()).fail {
                let failed = &*parser;
                let offset = failed.problem_mark.index.max(failed.problem_offset);
                return Err((offset as usize, string(failed.problem.cast()).unwrap_or_default()));
            }
            let raw = raw.assume_init_mut();
            let copied = (raw.type_, raw.start_mark.index as usize, copy(raw));
            sys::yaml_event_delete(raw);
            copied
        };
        match event.as_ref().map(|event| &event.kind) {
            None if type_ == sys::YAML_STREAM_END_EVENT => return Ok(events),
            None if type_ == sys::YAML_DOCUMENT_START_EVENT && !events.is_empty() => {
                return Err((start, "more than one document".into()));
            }
            Some(Kind::List | Kind::Map) if depth == depth_limit => return Err((start, TOO_DEEP.into())),
            Some(Kind::List | Kind::Map) => depth += 1,
            Some(Kind::End) => depth -= 1,
            Some(Kind::Alias(_) | Kind::Scalar { .. }) | None => {}
        }
        events.extend(event);
    }
}

/// Nothing for the start or the end of a stream or a document.
///
/// # Safety
/// The event must be as the parser gave it.
unsafe fn copy(raw: &sys::yaml_event_t) -> Option<Event> {
    let none = std::ptr::null_mut();
    // SAFETY: the type says which field of the union is filled. Its strings are live, and only a scalar's has a length.
    unsafe {
        let (kind, anchor, tag) = if raw.type_ == sys::YAML_SCALAR_EVENT {
            let scalar = raw.data.scalar;
            let text = String::from_utf8_lossy(std::slice::from_raw_parts(scalar.value, scalar.length as usize));
            let is_plain = scalar.style == sys::YAML_PLAIN_SCALAR_STYLE;
            (Kind::Scalar { text: text.into(), is_plain }, scalar.anchor, scalar.tag)
        } else if raw.type_ == sys::YAML_ALIAS_EVENT {
            (Kind::Alias(string(raw.data.alias.anchor.cast())?), none, none)
        } else if raw.type_ == sys::YAML_SEQUENCE_START_EVENT {
            (Kind::List, raw.data.sequence_start.anchor, raw.data.sequence_start.tag)
        } else if raw.type_ == sys::YAML_MAPPING_START_EVENT {
            (Kind::Map, raw.data.mapping_start.anchor, raw.data.mapping_start.tag)
        } else if [sys::YAML_SEQUENCE_END_EVENT, sys::YAML_MAPPING_END_EVENT].contains(&raw.type_) {
            (Kind::End, none, none)
        } else {
            return None;
        };
        let start = raw.start_mark.index as usize;
        Some(Event { start, kind, anchor: string(anchor.cast()), tag: string(tag.cast()) })
    }
}

/// # Safety
/// `text` must be null, or end with a NUL.
unsafe fn string(text: *const c_char) -> Option<String> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}
