//! Splits one of the runtime's files into its items. They are formatted by rustfmt, so indentation tells where each ends.

/// Each with the comments and attributes above it, and a blank line if one comes before those.
pub(super) fn split(text: &str) -> Vec<String> {
    let (mut items, mut item, mut in_example) = (Vec::new(), String::new(), false);
    for line in text.lines() {
        // An example in a comment would be run as a test of the library's.
        let is_fence = line.trim_start().starts_with("/// ```");
        in_example ^= is_fence;
        if in_example || is_fence || line.starts_with("//!") || line.starts_with("#![") {
            continue;
        }
        item += line;
        item.push('\n');
        if !line.starts_with([' ', '/', '#']) && line.ends_with(['}', ';']) {
            items.push(std::mem::take(&mut item));
        }
    }
    items
}

/// The first line that is neither a comment nor an attribute.
pub(super) fn head(item: &str) -> &str {
    item.lines().find(|line| line.starts_with(char::is_alphabetic)).unwrap_or_default()
}

/// What a function, a module or a macro is called.
pub(super) fn name<'a>(item: &'a str, keyword: &str) -> Option<&'a str> {
    let mut words = words(head(item)).skip_while(|&word| word != keyword);
    words.next().and(words.next())
}

/// The words of its code.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'))
        .filter(|it| !it.is_empty())
}

pub(super) fn indent(text: &str) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") }).collect()
}
