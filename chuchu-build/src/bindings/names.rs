//! Rust names for chuchu's, which may be Rust keywords or clash where Rust has fewer namespaces.

use std::collections::HashSet;

use chuchu::interface::{NEVER_RUST_NAMES, needs_raw_form};

/// What `include_module!` imports `chuchu_runtime::bindings` as, under whatever name the crate has.
pub(super) const RUNTIME: &str = "__chuchu";

/// A generated file's own copy of the runtime. Its macros name it, so it must be in scope wherever they are used.
pub(super) const OWN_RUNTIME: &str = "__runtime";

/// The names in one Rust namespace.
#[derive(Default)]
pub(super) struct Scope(HashSet<String>);

impl Scope {
    pub(super) fn reserving<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self(names.into_iter().map(|name| name.trim_start_matches("r#").to_owned()).collect())
    }

    pub(super) fn is_free(&self, name: &str) -> bool {
        !NEVER_RUST_NAMES.contains(&name) && !self.0.contains(name)
    }

    /// The identifier for `name`, or for `name_`, `name_2` and so on if that cannot be had.
    pub(super) fn claim(&mut self, name: &str) -> String {
        let name = name.trim_start_matches("r#");
        let mut candidates =
            [name.to_owned(), format!("{name}_")].into_iter().chain((2..).map(|n| format!("{name}_{n}")));
        let free = candidates.find(|name| self.is_free(name)).expect("the numbers outlast any scope");
        self.0.insert(free.clone());
        spelling(&free)
    }

    /// As [`Self::claim`] for each, but a name that has to change never takes one that need not.
    pub(super) fn claim_all<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let first: Vec<_> =
            names.into_iter().map(|name| (name, self.is_free(name).then(|| self.claim(name)))).collect();
        first.into_iter().map(|(name, claimed)| claimed.unwrap_or_else(|| self.claim(name))).collect()
    }
}

/// How Rust source writes a name.
pub(crate) fn spelling(name: &str) -> String {
    let prefix = if needs_raw_form(name) { "r#" } else { "" };
    format!("{prefix}{name}")
}

pub(crate) fn can_name_a_module(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphabetic() || letter.is_ascii_digit() || letter == '_')
        && !NEVER_RUST_NAMES.contains(&name)
}

/// Whether `path` is such as `crate::a::b` or `::other::b`, and so means the same in every module.
pub(crate) fn is_absolute_path(path: &str) -> bool {
    let rest = path.strip_prefix("crate").unwrap_or(path).strip_prefix("::");
    rest.is_some_and(|rest| rest.split("::").all(|part| can_name_a_module(part.strip_prefix("r#").unwrap_or(part))))
}

/// The ASCII words of any text, joined as a function's name.
pub(super) fn snake_case(text: &str) -> String {
    let words: Vec<_> = words(&text.replace('\'', "")).map(str::to_ascii_lowercase).collect();
    match words.first() {
        None => "test".to_owned(),
        Some(first) if first.starts_with(|letter: char| letter.is_ascii_digit()) => format!("test_{}", words.join("_")),
        Some(_) => words.join("_"),
    }
}

/// The ASCII words of any text, joined as a type's name.
pub(super) fn camel_case(text: &str) -> String {
    let text = text.trim_start_matches(|letter: char| !letter.is_ascii_alphabetic());
    words(text).map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}

/// The words of a type's name, in lower case. A run of capitals is one word, as in `IOError`.
pub(super) fn sentence_case(name: &str) -> String {
    let starts_word = |at: usize| {
        let is_lower = |at: usize| name.as_bytes().get(at).is_some_and(u8::is_ascii_lowercase);
        name.as_bytes()[at].is_ascii_uppercase() && (is_lower(at.wrapping_sub(1)) || is_lower(at + 1))
    };
    let spaced: String = name
        .char_indices()
        .flat_map(|(at, letter)| starts_word(at).then_some(' ').into_iter().chain([letter]))
        .collect();
    words(&spaced).collect::<Vec<_>>().join(" ").to_ascii_lowercase()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_split_into_its_words() {
        let names = ["BadFilter", "IOError", "TOO_LONG", "Utf8Error", "NotRGB", "x"];
        assert_eq!(names.map(sentence_case), ["bad filter", "io error", "too long", "utf8 error", "not rgb", "x"]);
    }

    #[test]
    fn only_names_that_must_change_do() {
        let names = Scope::default().claim_all(["self", "self_", "type", "type", "_", "gen"]);
        assert_eq!(names, ["self_2", "self_", "r#type", "type_", "__", "r#gen"]);
    }

    #[test]
    fn any_title_makes_a_name() {
        let names = ["It doesn't clip, \"ever\"", "2 + 2", "日本語"].map(snake_case);
        assert_eq!(names, ["it_doesnt_clip_ever", "test_2_2", "test"]);
    }

    #[test]
    fn a_path_is_only_a_path() {
        assert!(["crate::a", "::other::r#type"].into_iter().all(is_absolute_path));
        assert!(!["a::b", "crate", "crate::a; fn f() {}", "crates::a"].into_iter().any(is_absolute_path));
    }
}
