//! Loops of the kinds that have plans of their own, such as lookups and filters, from the templates in `idioms.txt`.

use std::collections::HashMap;
use std::sync::LazyLock;

use fastrand::Rng;

use crate::program::{Family, Program, Statement};
use crate::types::Scalar;

struct Template {
    name: &'static str,
    types: Vec<Scalar>,
    body: String,
}

struct Templates {
    all: Vec<Template>,
    words: Vec<(&'static str, &'static str)>,
}

static TEMPLATES: LazyLock<Templates> = LazyLock::new(|| {
    let mut templates = Templates { all: Vec::new(), words: Vec::new() };
    for line in include_str!("idioms.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some((name, types)) = line.strip_prefix("== ").and_then(|title| title.split_once(' ')) {
            let all = Scalar::INTEGERS.into_iter().chain([Scalar::U8, Scalar::F32, Scalar::Float]);
            let types = all.filter(|ty| types != if ty.is_float() { "integers" } else { "floats" }).collect();
            templates.all.push(Template { name, types, body: String::new() });
        } else if let Some(word) = line.split_once(" = ").filter(|_| line.starts_with('$')) {
            templates.words.push(word);
        } else {
            templates.all.last_mut().expect("a title comes first").body += &format!("{line}\n");
        }
    }
    templates
});

/// The name of each template. Program `n` is from the one at `n` modulo their number.
pub fn idiom_names() -> impl ExactSizeIterator<Item = &'static str> {
    TEMPLATES.all.iter().map(|template| template.name)
}

struct Expansion {
    random: Rng,
    words: HashMap<&'static str, String>,
}

impl Expansion {
    fn expand(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        // The last choice to open has none inside it.
        while let Some(start) = text.rfind('«') {
            let end = start + text[start..].find('»').expect("each choice is closed");
            let choices: Vec<_> = text[start + '«'.len_utf8()..end].split('¦').collect();
            let choice = choices[self.random.usize(..choices.len())].trim_matches(' ').to_owned();
            text.replace_range(start..end + '»'.len_utf8(), &choice);
        }
        for &(word, meaning) in &TEMPLATES.words {
            if text.contains(word) {
                let meaning = self.words.get(word).cloned().unwrap_or_else(|| self.expand(meaning));
                text = text.replace(word, self.words.entry(word).or_insert(meaning));
            }
        }
        text
    }
}

/// Replaces each whole word `T`.
fn with_type(text: &str, ty: Scalar) -> String {
    let words = text.split_inclusive(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let typed = |word: &str| match word.strip_prefix('T') {
        Some(rest) if !rest.starts_with(char::is_alphanumeric) => format!("{ty}{rest}"),
        _ => word.to_owned(),
    };
    words.map(typed).collect()
}

/// The program of a seed.
pub fn idiom(seed: u64) -> Program {
    let template = &TEMPLATES.all[seed as usize % TEMPLATES.all.len()];
    let mut expansion = Expansion { random: Rng::with_seed(seed), words: HashMap::new() };
    let ty = template.types[expansion.random.usize(..template.types.len())];
    let (body, size) = (expansion.expand(&template.body), expansion.expand("$SIZE").parse().expect("it is a number"));
    let most = expansion.random.choice([3, 100, 30_000, 1 << 40]).expect("there are some").min(1u64 << (ty.bits() - 1));
    // Some tables have long runs of one entry.
    let (mut entry, run) = (0, expansion.random.choice([1, 1, 40]).expect("there are some"));
    let entries = (0..size).map(|index: usize| {
        entry = if index.is_multiple_of(run) { expansion.random.u64(..most) } else { entry };
        format!("{}{entry}", if ty.is_signed() && entry % 4 == 1 { "-" } else { "" })
    });
    let table = format!("const TABLE: T[{size}] as [{}]", entries.collect::<Vec<_>>().join(", "));
    let first = "function first_INDEX(list: T[], wanted: T) be int {\n\
                 for j in 0..min(length(list), 20) {\nif list[j] == wanted { return j }\n}\nreturn -1\n}";
    let state = "record State { low: u32, high: u32, kept: int }";
    let body = body.replace("MIX(", if ty.is_float() { "fma(0.75, " } else { "saturating_sub(" });
    let function = format!(
        "function {}_INDEX(a: T[], b: T[], bytes: u8[], n: int, k: int, c: T, inout out: T[], inout marks: int[]) {{\n{body}}}",
        template.name
    );
    let shown = ["out", "marks"]
        .map(|it| if body.contains(&format!("{it}[")) { format!("show {it}\n") } else { String::new() });
    let test = format!(
        "test \"loop INDEX\" {{\nassign from as inputs(INDEX)\nassign n as 4 + from.n + [0, 0, 0, 70, 70, 140, 140, 260, 260, 1030][below(inout from, 10)]\n\
         assign out as list_{ty}(inout from, 4 * n)\nassign marks as [0; 2 * n]\nassign a as list_{ty}(inout from, n)\n\
         {}_INDEX(a, list_{ty}(inout from, 4 * n + 320), noise(inout from, 4 * n + 64), n, from.k, a[2], inout out, inout marks)\n{}}}",
        template.name,
        shown.concat(),
    );
    let is_used = |(item, name): &(&str, &str)| body.contains(name) && !item.is_empty();
    let helpers =
        [(&table[..], "TABLE"), (first, "first_"), (state, "State")].into_iter().filter(is_used).map(|(item, _)| item);
    let finish = |item: &str| {
        let item =
            item.replace("TABLE", "TABLE_INDEX").replace("State", "StateINDEX").replace("INDEX", &seed.to_string());
        Statement::new(with_type(&item.replace("FROM_FLOAT", if ty.is_float() { "T" } else { "T.saturate" }), ty), [])
    };
    Program { seed, family: Family::Idioms, items: helpers.chain([&function[..], &test]).map(finish).collect() }
}
