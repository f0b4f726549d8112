//! YAML text to a small tree whose nodes can be traced back to the text. Only this module names `serde_yaml`.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess};

/// The most values that a file may hold once its aliases are expanded.
const VALUE_LIMIT: usize = 50_000;
/// The most bytes of text that it may hold then.
const EXPANDED_LIMIT: usize = 4 << 20;
/// The scanner takes time in proportion to the square of the nesting, which this bounds.
const BRACKET_LIMIT: usize = 4_000;
/// Where tabs and spaces are mixed, the file means what it looks like at the first of these that makes it YAML.
const TAB_WIDTHS: [usize; 3] = [4, 8, 2];

#[derive(Debug)]
pub(super) struct Node {
    /// Its place in the order of reading. The parser tells a position only with an error, so [`offset_of`] reads the
    /// text again, and fails on purpose at this node.
    pub id: NodeId,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct NodeId(usize);

#[derive(Debug)]
pub(super) enum Value {
    Null,
    Bool(bool),
    /// The digits as written are gone: 1.10 and 1.1 arrive alike.
    Fraction(f64),
    /// Any other scalar.
    Text(String),
    List(Vec<Node>),
    /// In the file's order, repeated keys included.
    Map(Vec<(Node, Node)>),
}

#[derive(Debug)]
pub(super) struct SyntaxError {
    pub offset: usize,
    pub message: String,
    pub help: Option<&'static str>,
}

pub(super) fn parse(text: &str) -> Result<Node, SyntaxError> {
    refuse_look_alikes(text)?;
    if let Some((offset, _)) = text.match_indices(['[', '{']).nth(BRACKET_LIMIT) {
        return Err(SyntaxError { offset, message: format!("more than {BRACKET_LIMIT} brackets"), help: None });
    }
    read(text, tab_width(text), None)
}

/// Where a node that [`parse`] gave starts.
pub(super) fn offset_of(text: &str, node: NodeId) -> usize {
    read(text, tab_width(text), Some(node)).err().map_or(0, |error| error.offset)
}

fn tab_width(text: &str) -> usize {
    let fits = |&width: &usize| !text.contains('\t') || read(text, width, None).is_ok();
    TAB_WIDTHS.into_iter().find(fits).unwrap_or(TAB_WIDTHS[0])
}

fn read(text: &str, tab: usize, stop_at: Option<NodeId>) -> Result<Node, SyntaxError> {
    let body = text.trim_start_matches('\u{feff}');
    let spaced: String = body.split_inclusive(['\n', '\r']).map(|line| without_tabs(line, tab)).collect();
    let reader = Reader { values: &Cell::new(0), bytes: &Cell::new(0), stop_at };
    reader.deserialize(serde_yaml::Deserializer::from_str(&spaced)).map_err(|error| {
        let mut in_spaced = error.location().map_or(0, |location| location.index());
        let mut offset = text.len() - body.len();
        for line in body.split_inclusive(['\n', '\r']) {
            let length = without_tabs(line, tab).len();
            if in_spaced < length {
                offset += in_spaced.saturating_sub(length - line.len());
                break;
            }
            (offset, in_spaced) = (offset + line.len(), in_spaced - length);
        }
        let message = error.to_string();
        let message = message.split(" at line ").next().unwrap_or_default().to_owned();
        let offset = text.floor_char_boundary(offset);
        let help = match &message {
            _ if text[offset..].starts_with("```") => {
                Some("remove this line, and the one that closes the Markdown block")
            }
            message if message.contains("expected key") || message.contains("mapping values") => {
                Some("indent the keys of one level alike, and put a space after each `:`")
            }
            _ => None,
        };
        SyntaxError { offset, message, help }
    })
}

/// YAML forbids the tabs that editors indent with.
fn without_tabs(line: &str, tab: usize) -> Cow<'_, str> {
    let content = line.trim_start_matches([' ', '\t']);
    let indent = &line[..line.len() - content.len()];
    if !indent.contains('\t') {
        return line.into();
    }
    let width = indent.chars().fold(0, |at, c| if c == '\t' { (at / tab + 1) * tab } else { at + 1 });
    (" ".repeat(width) + content).into()
}

/// YAML would take the quotes and spaces of a word processor as part of a name.
fn refuse_look_alikes(text: &str) -> Result<(), SyntaxError> {
    let mut line_start = 0;
    for line in text.split_inclusive(['\n', '\r']) {
        let mut previous = ' ';
        for (at, character) in line.char_indices() {
            let starts_word = matches!(previous, ' ' | '\t' | '[' | '{' | ',' | '\u{feff}');
            let (message, help) = match character {
                '#' | '"' | '\'' if starts_word => break,
                '\u{a0}' | '\u{202f}' => ("a no-break space, which YAML does not take as a space", "use a plain space"),
                '“' | '”' | '„' | '‘' | '’' if starts_word => {
                    ("a curly quote", "use straight quotes: \" or '")
                }
                _ => {
                    previous = character;
                    continue;
                }
            };
            return Err(SyntaxError { offset: line_start + at, message: message.into(), help: Some(help) });
        }
        line_start += line.len();
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    values: &'a Cell<usize>,
    bytes: &'a Cell<usize>,
    stop_at: Option<NodeId>,
}

impl Reader<'_> {
    fn next_id<E: de::Error>(self) -> Result<NodeId, E> {
        let id = NodeId(self.values.replace(self.values.get() + 1));
        if id.0 >= VALUE_LIMIT || self.bytes.get() > EXPANDED_LIMIT {
            let megabytes = EXPANDED_LIMIT >> 20;
            return Err(E::custom(format!("more than {VALUE_LIMIT} values or {megabytes} MB, with aliases expanded")));
        }
        if self.stop_at == Some(id) { Err(E::custom("found")) } else { Ok(id) }
    }

    fn scalar<E: de::Error>(self, value: Value) -> Result<Node, E> {
        Ok(Node { id: self.next_id()?, value })
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Node;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> de::Visitor<'de> for Reader<'_> {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value with no `!` tag")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        self.scalar(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Node, E> {
        self.scalar(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Node, E> {
        self.scalar(Value::Bool(value))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Node, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Node, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Node, E> {
        self.scalar(Value::Fraction(value))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Node, E> {
        self.bytes.set(self.bytes.get() + value.len());
        self.scalar(Value::Text(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let id = self.next_id()?;
        let items = std::iter::from_fn(|| access.next_element_seed(self).transpose()).collect::<Result<_, _>>()?;
        Ok(Node { id, value: Value::List(items) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let id = self.next_id()?;
        let entries = std::iter::from_fn(|| access.next_entry_seed(self, self).transpose());
        Ok(Node { id, value: Value::Map(entries.collect::<Result<_, _>>()?) })
    }
}
