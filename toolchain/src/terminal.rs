//! What the commands print: results on stdout, progress and messages on stderr, in colour only on a terminal.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;

use chuchu::Report;
use chuchu::diagnostic::{Diagnostic, Severity, Style};
use chuchu::link::{Error, Flavor};

use crate::Result;

/// A colour for [`paint`].
#[derive(Clone, Copy)]
pub enum Tone {
    Good = 32,
    Bad = 31,
    Caution = 33,
}

pub fn paint(tone: Tone, text: &str) -> String {
    format!("\x1b[1;{}m{text}\x1b[0m", tone as u8)
}

/// Writes text to stdout.
pub fn print(text: &str) -> Result<()> {
    deliver(anstream::stdout(), text.as_bytes())
}

/// Writes to stdout byte for byte.
pub fn write(bytes: &[u8]) -> Result<()> {
    deliver(std::io::stdout(), bytes)
}

/// A reader that has gone, as `head` does, is no error.
fn deliver(mut stdout: impl Write, bytes: &[u8]) -> Result<()> {
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::io("write", Path::new("the output"))(error).into())
        }
        _ => Ok(()),
    }
}

/// Writes to stderr, whose failure has nowhere to be reported.
pub fn eprint(text: &str) {
    // In one write, so that a child's output cannot land in the middle of a line.
    let mut styled = anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stderr()));
    let _ = styled.write_all(text.as_bytes()).and_then(|()| io::stderr().write_all(&styled.into_inner()));
}

pub fn report(report: &Report) {
    eprint(&report.render(Style::Colored));
}

pub fn warn(error: Error) {
    let mut diagnostic = Diagnostic::from(error);
    diagnostic.severity = Severity::Warning;
    report(&diagnostic.into());
}

/// A line of progress, as Cargo writes them.
pub fn status(verb: &str, subject: impl Display) {
    eprint(&format!("{} {subject}\n", paint(Tone::Good, &format!("{verb:>12}"))));
}

/// Only on a terminal: whatever else reads a program's stderr wants the program's own and no more.
pub fn report_to_a_person(warnings: &Report) {
    if std::io::stderr().is_terminal() {
        report(warnings);
    }
}

/// Explains a wait, likewise only on a terminal.
pub fn announce_runtime(flavor: &Flavor) {
    if std::io::stderr().is_terminal() {
        status("Building", format_args!("the runtime {flavor}, once"));
    }
}

/// Rows in aligned columns.
pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let width = |cell: &str| anstream::adapter::strip_str(cell).to_string().chars().count();
    let widths: [_; N] = std::array::from_fn(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, widest)| cell.clone() + &" ".repeat(widest - width(cell) + 2));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

pub fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..1_048_576 => format!("{:.1} KB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MB", bytes as f64 / 1_048_576.0),
    }
}

/// From the current folder, if it is inside it.
pub fn short(path: &Path) -> String {
    path.strip_prefix(std::env::current_dir().unwrap_or_default()).unwrap_or(path).display().to_string()
}
