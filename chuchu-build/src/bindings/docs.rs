//! Comments as rustdoc. They stay text: nothing in one becomes a doctest, a link or HTML.
//!
//! Paragraphs, `-` lists and `code` keep their meaning, and indented or fenced lines become a block that is not run.

/// The lines of a `///` comment, from `comment` or, if that is empty, from the Markdown that `otherwise` gives.
pub(super) fn rustdoc(comment: &str, otherwise: impl FnOnce() -> String) -> String {
    let line = |line: &str| if line.is_empty() { "///\n".to_owned() } else { format!("/// {line}\n") };
    markdown(comment, otherwise).lines().map(line).collect()
}

pub(super) fn markdown(comment: &str, otherwise: impl FnOnce() -> String) -> String {
    if comment.trim().is_empty() {
        return otherwise();
    }
    let comment = printable(&comment.replace("\r\n", "\n").replace('\r', "\n").replace('\t', "    "));
    let mut lines: Vec<String> = Vec::new();
    let mut block = Vec::new();
    let mut fenced = false;
    for line in comment.lines().map(str::trim_end) {
        if is_fence(line) {
            fenced = !fenced;
        } else if fenced || line.starts_with("    ") || (line.is_empty() && !block.is_empty()) {
            block.push(line);
        } else {
            lines.extend(text_block(&mut block));
            lines.push(prose(line));
        }
    }
    lines.extend(text_block(&mut block));
    lines.join("\n").trim_matches('\n').to_owned()
}

/// Any one line of text as a code span.
pub(super) fn code(text: &str) -> String {
    format!("`{}`", printable(text).replace(['`', '\n'], "?"))
}

/// rustc refuses control characters in a comment, and those that change the direction of text.
fn printable(text: &str) -> String {
    let is_refused = |letter: char| {
        (letter.is_control() && letter != '\n') || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(is_refused, "\u{fffd}")
}

fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("~~~") || (line.starts_with("```") && !line.trim_start_matches('`').contains('`'))
}

/// Takes the lines, and fences them with more backticks than any of them has.
fn text_block(lines: &mut Vec<&str>) -> Option<String> {
    let text = std::mem::take(lines).join("\n");
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    (!text.trim().is_empty()).then(|| format!("\n{fence}text\n{}\n{fence}\n", text.trim_matches('\n')))
}

fn prose(line: &str) -> String {
    // After a list's marker, a run of spaces would start a code block.
    let line = line.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let parts: Vec<_> = line.split('`').collect();
    if parts.len() % 2 == 0 || line.contains("``") {
        return escape(&line);
    }
    let part = |(index, part): (usize, &&str)| if index % 2 == 0 { escape(part) } else { format!("`{part}`") };
    parts.iter().enumerate().map(part).collect()
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for (at, letter) in text.char_indices() {
        let is_within_a_word = letter == '_'
            && text[..at].ends_with(char::is_alphanumeric)
            && text[at + 1..].starts_with(char::is_alphanumeric);
        if "\\`*_[]<>#~|&".contains(letter) && !is_within_a_word {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    fn markdown(comment: &str) -> String {
        super::markdown(comment, String::new)
    }

    #[test]
    fn prose_keeps_code_and_lists_and_nothing_else() {
        assert_eq!(markdown("- `a[i]` is a[i] * <b>, snake_case"), r"- `a[i]` is a\[i\] \* \<b\>, snake_case");
        assert_eq!(markdown("-     panic!()\r> ``` `"), "- panic!()\n\\> \\`\\`\\` \\`");
        assert_eq!(rustdoc("/ a\u{202e}\n\n*/", String::new), "/// / a\u{fffd}\n///\n/// \\*/\n");
    }

    #[test]
    fn blocks_are_never_rust() {
        assert_eq!(markdown("Use:\n\tf(1)\n\nDone."), "Use:\n\n```text\n    f(1)\n```\n\nDone.");
        assert_eq!(markdown("```rust\nf(\"```\")"), "````text\nf(\"```\")\n````");
    }
}
