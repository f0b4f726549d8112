//! The help, the schema and the manual say what the commands do.

use std::collections::BTreeSet;
use std::fs;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{Run, Sandbox, repository};

pub fn trials() -> Vec<Trial> {
    crate::trials![true => every_command_has_an_example_and_is_in_the_manual, the_manuals_examples_are_valid, the_schema_is_in_step]
}

fn read(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

/// The indented lines under a heading of `--help`.
fn section<'a>(help: &'a str, heading: &str) -> Vec<&'a str> {
    let lines = help.lines().skip_while(|line| *line != heading).skip(1);
    lines.take_while(|line| line.starts_with(' ')).map(str::trim).collect()
}

fn assert_valid(sandbox: &Sandbox, line: &str) {
    let words = line.split_whitespace().skip(1).take_while(|word| !["--", ">", "#"].contains(word));
    // Arguments are read in order, so a mistake comes before the help does.
    sandbox.toolchain("").args(words).arg("--help").run().succeeds().says("Usage:");
}

fn every_command_has_an_example_and_is_in_the_manual() {
    let (sandbox, manual) = (Sandbox::new(), read("docs/commands.md"));
    let mut pending = vec![String::new()];
    while let Some(command) = pending.pop() {
        let help = sandbox.toolchain(&format!("{command} -h")).run().succeeds().stdout;
        let examples = section(&help, "Example:");
        assert!(examples.first().is_some_and(|line| line.starts_with(&format!("chuchu-toolchain{command}"))), "{help}");
        examples.iter().for_each(|example| assert_valid(&sandbox, example));
        assert!(manual.contains(&format!("chuchu-toolchain{command}")), "the manual lacks{command}");
        let options = section(&help, "Options:")
            .into_iter()
            .filter_map(|line| line.split([' ', ',']).take(3).find(|word| word.starts_with("--")));
        options.for_each(|option| assert!(manual.contains(option), "the manual lacks{command} {option}"));
        let names = section(&help, "Commands:").into_iter().filter_map(|line| line.split(' ').next());
        pending.extend(names.filter(|name| *name != "help").map(|name| format!("{command} {name}")));
    }
}

fn the_manuals_examples_are_valid() {
    for page in ["docs/commands.md", "docs/targets.md", "docs/ci.md"] {
        let text = read(page);
        for (language, block) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            let sandbox = Sandbox::new();
            if language == "yaml" {
                sandbox.write("chuchu.yaml", block);
                sandbox.toolchain("targets").run().succeeds();
            } else if language == "sh" {
                block
                    .lines()
                    .filter(|line| line.starts_with("chuchu-toolchain"))
                    .for_each(|line| assert_valid(&sandbox, line));
            }
        }
    }
}

fn the_schema_is_in_step() {
    let schema: Value = serde_json::from_str(&read("docs/chuchu.schema.json")).unwrap();
    let fields = schema["$defs"]["target"]["properties"].as_object().unwrap();
    let sandbox = Sandbox::new();
    let with = |field: &str, value: &Value| {
        sandbox.write("chuchu.yaml", format!("version: 1\ntargets:\n  board:\n    {field}: {value}\n"));
        sandbox.toolchain("targets").run()
    };
    // A name that is like none of the known ones gets the whole list of them.
    let known = |message: String| -> BTreeSet<String> {
        message.split("use one of ").nth(1).unwrap().trim().split(", ").map(String::from).collect()
    };
    let strings = |list: &Value| {
        list.as_array().unwrap().iter().map(|item| item.as_str().unwrap().to_owned()).collect::<BTreeSet<_>>()
    };
    assert_eq!(known(with("zzzzzzzz", &Value::Null).stderr), fields.keys().cloned().collect());
    assert_eq!(known(with("runtime", &"zzzzzzzz".into()).stderr), strings(&fields["runtime"]["enum"]));

    let built_in: Vec<Value> = serde_json::from_str(&Sandbox::new().toolchain("targets --json").run().stdout).unwrap();
    assert_eq!(
        strings(&built_in.iter().map(|target| target["name"].clone()).collect()),
        strings(&fields["extends"]["examples"])
    );
    let variants = built_in.iter().flat_map(|target| strings(&target["variants"]));
    assert_eq!(variants.collect::<BTreeSet<_>>(), strings(&fields["variants"]["items"]["enum"]));

    let manual = read("docs/targets.md");
    for (field, described) in fields {
        assert!(manual.contains(&format!("| `{field}` |")), "the manual lacks {field}");
        let expected = match described["type"].as_str().or(described["type"][0].as_str()).unwrap() {
            "string" => "one name",
            "array" => "a list",
            _ => "`true` or `false`",
        };
        with(field, &serde_json::json!({"a": 1})).fails_with(&format!("expected {expected}"));
    }
}
