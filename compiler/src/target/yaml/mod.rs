//! YAML text to a small tree whose nodes can be traced back to the text.

mod events;

use std::borrow::Cow;
use std::collections::HashMap;

use self::events::{Event, Kind};

/// The most lists and maps inside one another.
const DEPTH_LIMIT: usize = 128;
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
    pub id: NodeId,
    pub value: Value,
}

/// Where a node starts in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct NodeId(pub usize);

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
    let [usual, others @ ..] = TAB_WIDTHS;
    read(text, usual).or_else(|error| {
        others.into_iter().filter(|_| text.contains('\t')).find_map(|width| read(text, width).ok()).ok_or(error)
    })
}

fn read(text: &str, tab: usize) -> Result<Node, SyntaxError> {
    let body = text.trim_start_matches('\u{feff}');
    // For each line: where it starts in `spaced` and in `text`, and how much longer it has become.
    let (mut spaced, mut lines, mut start) = (String::new(), Vec::new(), text.len() - body.len());
    for line in body.split_inclusive(['\n', '\r']) {
        let widened = without_tabs(line, tab);
        lines.push((spaced.len(), start, widened.len() - line.len()));
        spaced += &widened;
        start += line.len();
    }
    let locate = |at: usize| {
        let line = lines[..lines.partition_point(|line| line.0 <= at)].last();
        text.floor_char_boundary(line.map_or(0, |(from, to, growth)| to + (at - from).saturating_sub(*growth)))
    };
    let tree = events::parse(&spaced, DEPTH_LIMIT).and_then(|events| Tree::of(&events, &locate));
    tree.map_err(|(at, message)| {
        let offset = locate(at);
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

/// Makes nodes of events, with each alias expanded.
struct Tree<'a> {
    events: &'a [Event],
    /// For each alias, by its index, the index of the event that it stands for.
    aliases: HashMap<usize, usize>,
    locate: &'a dyn Fn(usize) -> usize,
    values: usize,
    bytes: usize,
}

impl Tree<'_> {
    fn of(events: &[Event], locate: &dyn Fn(usize) -> usize) -> Result<Node, events::Error> {
        let (mut anchors, mut aliases) = (HashMap::new(), HashMap::new());
        for (index, event) in events.iter().enumerate() {
            if let Kind::Alias(name) = &event.kind {
                aliases.insert(index, *anchors.get(name).ok_or((event.start, "unknown anchor".into()))?);
            }
            anchors.extend(event.anchor.as_ref().map(|name| (name, index)));
        }
        if events.is_empty() {
            return Ok(Node { id: NodeId(0), value: Value::Null });
        }
        Tree { events, aliases, locate, values: 0, bytes: 0 }.node(&mut 0, 0)
    }

    /// The node whose first event is at `next`, which is moved past its last.
    fn node(&mut self, next: &mut usize, depth: usize) -> Result<Node, events::Error> {
        let (index, Event { start, kind, tag, .. }) = (*next, &self.events[*next]);
        *next += 1;
        if self.values >= VALUE_LIMIT || self.bytes > EXPANDED_LIMIT {
            let megabytes = EXPANDED_LIMIT >> 20;
            return Err((*start, format!("more than {VALUE_LIMIT} values or {megabytes} MB, with aliases expanded")));
        } else if depth > DEPTH_LIMIT {
            return Err((*start, events::TOO_DEEP.into()));
        } else if let Some(tag) = tag.as_ref().filter(|tag| tag.starts_with('!')) {
            return Err((*start, format!("expected a value with no `!` tag, found `{tag}`")));
        }
        let value = match kind {
            Kind::Alias(_) => return self.node(&mut { self.aliases[&index] }, depth),
            Kind::Scalar { text, is_plain } => {
                self.bytes += text.len();
                let is_typed = |tag: &String| [":bool", ":float", ":null"].iter().any(|name| tag.ends_with(name));
                if tag.as_ref().map_or(*is_plain, is_typed) { plain(text) } else { Value::Text(text.clone()) }
            }
            Kind::List => Value::List(self.children(next, depth)?),
            Kind::Map => {
                let mut children = self.children(next, depth)?.into_iter();
                Value::Map(std::iter::from_fn(|| children.next().zip(children.next())).collect())
            }
            Kind::End => unreachable!("`children` takes each end"),
        };
        self.values += 1;
        Ok(Node { id: NodeId((self.locate)(*start)), value })
    }

    fn children(&mut self, next: &mut usize, depth: usize) -> Result<Vec<Node>, events::Error> {
        let mut children = Vec::new();
        while !matches!(self.events[*next].kind, Kind::End) {
            children.push(self.node(next, depth + 1)?);
        }
        *next += 1;
        Ok(children)
    }
}

/// What a scalar with no quotes means. A whole number stays as it was written.
fn plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ => match text.parse::<f64>() {
            Ok(number) if number.is_finite() && text.contains(['.', 'e', 'E']) => Value::Fraction(number),
            _ => Value::Text(text.into()),
        },
    }
}
