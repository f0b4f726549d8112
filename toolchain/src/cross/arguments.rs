//! The command line of `cross`, and what it passes on to Cargo.

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args, ValueEnum};

use super::engine::Choice;
use crate::cli::usage_error;

/// Cargo's options that this command sets itself, and what to do instead.
const RESERVED: [(&str, &str); 3] = [
    ("--target", "put it before `--`"),
    ("--target-dir", "set CARGO_TARGET_DIR"),
    ("--manifest-path", "run this in the project's folder"),
];

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("which").required(true))]
pub struct Arguments {
    /// What Cargo is to do
    #[arg(value_enum, default_value_t)]
    pub(super) verb: Verb,
    /// A target in the manifest; may be repeated
    #[arg(long = "target", value_name = "TARGET", group = "which")]
    pub(super) targets: Vec<String>,
    /// Every target in chuchu.yaml or, with none there, every built-in Linux one without SDL
    #[arg(long, group = "which")]
    pub(super) all: bool,
    /// What links the programs
    #[arg(long, value_enum, default_value_t)]
    pub(super) engine: Choice,
    /// Run or test on another machine, over ssh, and not under an emulator
    #[arg(long, value_name = "[USER@]HOST", value_parser = NonEmptyStringValueParser::new())]
    pub(super) board: Option<String>,
    /// Allow instructions that the target lacks, for code that chooses them at run time
    #[arg(long)]
    pub(super) no_instruction_check: bool,
    /// Use Cargo's release profile
    #[arg(long, short)]
    pub(super) release: bool,
    /// Build again in another folder, and fail if an artefact differs
    #[arg(long)]
    pub(super) verify_reproducible: bool,
    /// Passed on to Cargo
    #[arg(last = true, value_name = "CARGO_ARGS")]
    pub(super) cargo: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum Verb {
    #[default]
    Build,
    Test,
    Run,
}

impl Verb {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Test => "test",
            Self::Run => "run",
        }
    }
}

impl Arguments {
    /// Ends the process if they do not go together.
    pub(super) fn check(&self) {
        if self.verify_reproducible && self.verb != Verb::Build {
            usage_error("--verify-reproducible goes with `build` only");
        }
        if let Some((option, instead)) = RESERVED.iter().find(|(option, _)| self.passes_on(option)) {
            usage_error(&format!("`{option}` cannot be passed on to Cargo: {instead}"));
        }
        if self.board.is_some() && self.verb == Verb::Build {
            usage_error("--board goes with `run` and `test` only");
        }
    }

    /// Those of the words passed on that are Cargo's own, rather than the program's.
    fn for_cargo(&self) -> impl Iterator<Item = &String> {
        self.cargo.iter().take_while(|argument| *argument != "--")
    }

    /// The words after the second `--`.
    pub(super) fn for_program(&self) -> &[String] {
        self.cargo.get(self.for_cargo().count() + 1..).unwrap_or_default()
    }

    /// Whether one of Cargo's own options is among those passed on.
    pub(super) fn passes_on(&self, option: &str) -> bool {
        self.for_cargo().any(|argument| argument.split('=').next() == Some(option))
    }

    /// Whether the user has asked for Cargo's JSON, and so for its messages on stdout.
    pub(super) fn wants_json(&self) -> bool {
        self.cargo_with_json().0.len() == self.cargo.len() && self.passes_on("--message-format")
    }

    /// The words passed on without a `--message-format` for people, and the JSON format that shows them the same.
    pub(super) fn cargo_with_json(&self) -> (Vec<&String>, &'static str) {
        let (mut kept, mut format) = (self.cargo.iter().collect::<Vec<_>>(), "json-render-diagnostics");
        if let Some(at) = self.for_cargo().position(|word| word.split('=').next() == Some("--message-format")) {
            let (value, length) = match kept[at].split_once('=') {
                Some((_, value)) => (value, 1),
                None => (kept.get(at + 1).map_or("", |value| value.as_str()), 2),
            };
            if value == "short" {
                format = "json-render-diagnostics,json-diagnostic-short";
            }
            if value == "short" || value == "human" {
                kept.drain(at..at + length);
            }
        }
        (kept, format)
    }

    /// The options passed on that add to Cargo's configuration, with their values.
    pub(super) fn configuration(&self) -> Vec<&String> {
        let (mut words, mut kept) = (self.for_cargo(), Vec::new());
        while let Some(word) = words.next() {
            if word == "--config" || word == "-Z" {
                kept.extend([word].into_iter().chain(words.next()));
            } else if word.starts_with("--config=") || word.starts_with("-Z") {
                kept.push(word);
            }
        }
        kept
    }

    /// Whether programs are started on this machine.
    pub(super) fn runs_here(&self) -> bool {
        self.verb != Verb::Build && self.board.is_none()
    }
}
