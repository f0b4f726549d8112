//! A manifest's entries as they are written: the shape is checked here, and the meaning in `resolve`.

use std::collections::HashSet;

use super::yaml::{Node, NodeId, Value};
use super::{Runtime, suggest};

const VERSION: &str = "1";

/// Every field of a target. A test keeps the JSON Schema and the docs in step with this.
pub(super) const FIELDS: [&str; 14] = [
    "extends", "triple", "runtime", "baseline", "cpu", "features", "variants", "glibc", "linker", "runner", "sdl",
    "sysroot", "image", "packages",
];

/// What is wrong with one node.
#[derive(Debug)]
pub(super) struct Mistake {
    pub node: NodeId,
    pub message: String,
    pub help: String,
}

/// A scalar, and where it stands.
#[derive(Clone, Debug)]
pub(super) struct Word {
    pub text: String,
    pub node: NodeId,
}

impl Word {
    pub fn mistake(&self, message: impl Into<String>, help: impl Into<String>) -> Mistake {
        Mistake { node: self.node, message: message.into(), help: help.into() }
    }

    /// It is not one of the `known` names of its `kind`.
    pub fn unknown<'a>(&self, kind: &str, known: impl IntoIterator<Item = &'a str>) -> Mistake {
        self.mistake(format!("unknown {kind} `{}`", self.text), suggest(&self.text, known))
    }
}

/// The fields that one entry sets.
#[derive(Clone, Debug, Default)]
pub(super) struct Fields {
    pub extends: Option<Word>,
    pub triple: Option<Word>,
    pub runtime: Option<Runtime>,
    pub baseline: Option<Vec<Word>>,
    pub cpu: Option<Word>,
    pub features: Option<Vec<Word>>,
    pub variants: Option<Vec<Word>>,
    pub glibc: Option<Word>,
    pub linker: Option<Word>,
    pub runner: Option<Vec<Word>>,
    pub sdl: Option<bool>,
    pub sysroot: Option<Word>,
    pub image: Option<Word>,
    pub packages: Option<Vec<Word>>,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub name: Word,
    pub fields: Fields,
}

pub(super) fn entries(document: &Node) -> Result<Vec<Entry>, Mistake> {
    let top = map(document, "`version: 1`, and then `targets:`")?;
    // A later version may have keys that this one lacks, and they are not the mistake to report.
    match top.iter().find(|(key, _)| key.text == "version") {
        Some((_, value)) => check_version(&word(value)?)?,
        None if top.is_empty() => {}
        None => {
            let help = format!("start the file with `version: {VERSION}`");
            let (key, _) = top.iter().find(|(key, _)| key.text != "targets").unwrap_or(&top[0]);
            let message =
                if key.text == "targets" { "no `version`".into() } else { format!("unknown key `{}`", key.text) };
            return Err(key.mistake(message, help));
        }
    }
    let mut entries = Vec::new();
    for (key, value) in top {
        match key.text.as_str() {
            "version" => {}
            "targets" => {
                for (name, fields) in map(value, "targets by name, as in `my-board:` with its fields indented below")? {
                    check_name(&name)?;
                    entries.push(Entry { name, fields: read_fields(fields)? });
                }
            }
            _ => return Err(key.unknown("key", ["version", "targets"])),
        }
    }
    Ok(entries)
}

fn check_version(version: &Word) -> Result<(), Mistake> {
    match version.text.parse::<u64>() {
        _ if version.text == VERSION => Ok(()),
        Ok(2..) => Err(version.mistake(
            format!("version {} is later than this toolchain reads", version.text),
            format!("update chuchu, or write the file as `version: {VERSION}`"),
        )),
        _ => Err(version.unknown("version", [VERSION])),
    }
}

/// A name becomes a folder, an argument and a CI job, so it is kept to what is plain in all three.
fn check_name(name: &Word) -> Result<(), Mistake> {
    if name.text == "host" {
        return Err(name.mistake("`host` always means this machine's target", "choose another name"));
    }
    let plain = name.text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.text.len() <= 64
        && name.text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let help = "use up to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or a digit";
    if plain { Ok(()) } else { Err(name.mistake(format!("`{}` cannot be a target's name", name.text), help)) }
}

fn read_fields(node: &Node) -> Result<Fields, Mistake> {
    let mut fields = Fields::default();
    for (key, value) in map(node, "the target's fields, as in `extends: NAME`, indented below its name")? {
        match key.text.as_str() {
            "extends" => fields.extends = Some(word(value)?),
            "triple" => fields.triple = Some(word(value)?),
            "runtime" => fields.runtime = Some(runtime(&word(value)?)?),
            "baseline" => fields.baseline = Some(words(value)?),
            "cpu" => fields.cpu = Some(word(value)?),
            "features" => fields.features = Some(words(value)?),
            "variants" => fields.variants = Some(words(value)?),
            "glibc" => fields.glibc = Some(glibc(value)?),
            "linker" => fields.linker = Some(word(value)?),
            "runner" => fields.runner = Some(words(value)?),
            "sdl" => fields.sdl = Some(flag(value)?),
            "sysroot" => fields.sysroot = Some(word(value)?),
            "image" => fields.image = Some(word(value)?),
            "packages" => fields.packages = Some(words(value)?),
            "<<" => return Err(key.mistake("merge keys are not read", "take another target's fields with `extends`")),
            _ => return Err(key.unknown("field", FIELDS)),
        }
    }
    Ok(fields)
}

/// YAML reads 2.30 as the number 2.3, but every glibc that Rust works with has two digits there.
fn glibc(node: &Node) -> Result<Word, Mistake> {
    let Value::Fraction(number) = node.value else { return word(node) };
    let text = format!("{number:.2}");
    Ok(Word { text: if text.parse() == Ok(number) { text } else { number.to_string() }, node: node.id })
}

fn runtime(name: &Word) -> Result<Runtime, Mistake> {
    let found = Runtime::ALL.into_iter().find(|runtime| runtime.name() == name.text);
    found.ok_or_else(|| name.unknown("runtime", Runtime::ALL.map(Runtime::name)))
}

fn map<'a>(node: &'a Node, wanted: &str) -> Result<Vec<(Word, &'a Node)>, Mistake> {
    let entries = match &node.value {
        Value::Null => return Ok(Vec::new()),
        Value::Map(entries) => entries,
        Value::Bool(_) | Value::Fraction(_) | Value::Text(_) | Value::List(_) => {
            return Err(wrong_shape(node, "keys with values", format!("write {wanted}")));
        }
    };
    let mut seen = HashSet::new();
    let keyed = entries.iter().map(|(key, value)| match word(key)? {
        key if seen.insert(key.text.clone()) => Ok((key, value)),
        key => Err(key.mistake(format!("duplicate key `{}`", key.text), "join the two, or remove one")),
    });
    keyed.collect()
}

fn words(node: &Node) -> Result<Vec<Word>, Mistake> {
    match &node.value {
        Value::List(items) => items.iter().map(word).collect(),
        Value::Text(text) => {
            let items: Vec<_> = text.split_whitespace().map(|item| item.trim_end_matches(',')).collect();
            Err(wrong_shape(node, "a list", format!("write `[{}]`", items.join(", "))))
        }
        Value::Null | Value::Bool(_) | Value::Fraction(_) | Value::Map(_) => {
            Err(wrong_shape(node, "a list", "write `[a, b]`, or `[]` for none"))
        }
    }
}

fn word(node: &Node) -> Result<Word, Mistake> {
    match &node.value {
        Value::Text(text) if text.contains(char::is_control) => Err(Mistake {
            node: node.id,
            message: "text with a control character".into(),
            help: "keep it to one plain line".into(),
        }),
        Value::Text(text) if !text.is_empty() => Ok(Word { text: text.clone(), node: node.id }),
        Value::Null | Value::Bool(_) | Value::Fraction(_) | Value::Text(_) | Value::List(_) | Value::Map(_) => {
            Err(wrong_shape(node, "one name", "write one value here, in quotes if it could be taken for another kind"))
        }
    }
}

fn flag(node: &Node) -> Result<bool, Mistake> {
    if let Value::Bool(value) = node.value {
        Ok(value)
    } else {
        Err(wrong_shape(node, "`true` or `false`", "write one of the two, with no quotes"))
    }
}

fn wrong_shape(node: &Node, wanted: &str, help: impl Into<String>) -> Mistake {
    let found = match &node.value {
        Value::Null => "nothing".into(),
        Value::Bool(value) => format!("`{value}`"),
        Value::Fraction(_) => "a fraction".into(),
        Value::Text(text) => format!("`{text}`"),
        Value::List(_) => "a list".into(),
        Value::Map(_) => "keys with values".into(),
    };
    Mistake { node: node.id, message: format!("expected {wanted}, found {found}"), help: help.into() }
}
