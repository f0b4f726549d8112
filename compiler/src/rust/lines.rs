//! Lines of Rust, indented by their braces.

#[derive(Clone, Default)]
pub(super) struct Lines(Vec<String>);

impl Lines {
    pub(super) fn push(&mut self, line: impl Into<String>) {
        self.0.push(line.into());
    }

    /// A comment that holds a user's text, on one line and with nothing that rustc would object to.
    pub(super) fn comment(&mut self, text: &str) {
        let printable = |letter: char| {
            if letter.is_ascii_graphic() {
                letter
            } else if letter.is_whitespace() {
                ' '
            } else {
                '?'
            }
        };
        self.push(format!("// {}", text.chars().map(printable).collect::<String>().trim_end()));
    }

    pub(super) fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn text(&self) -> String {
        let (mut text, mut depth) = (String::new(), 0);
        for line in &self.0 {
            let is_code = !line.starts_with("//");
            depth -= usize::from(is_code && line.starts_with('}'));
            text += &if line.is_empty() { "\n".to_owned() } else { format!("{:1$}{line}\n", "", 4 * depth) };
            depth += usize::from(is_code && line.ends_with('{'));
        }
        text
    }
}
