//! The formatter's style, what it must never change, and the `fmt` command.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use chuchu::source::{DiskLoader, Loader};
use libtest_mimic::Trial;

use crate::support::{Run, Sandbox, repository};

pub fn trials() -> Vec<Trial> {
    crate::trials![true =>
        the_style, line_endings_and_the_mark_are_kept, every_case_keeps_its_meaning, our_own_files_are_formatted,
        files_are_changed_in_place, a_file_with_a_syntax_error_is_left_alone, standard_input_goes_to_standard_output
    ]
}

fn format(text: &str) -> Option<String> {
    chuchu::editor::format(Path::new("main.chuchu"), text.into()).ok()
}

fn the_style() {
    let examples = [
        ("", ""),
        ("\n\n  show 1  \n\n\n\nshow 2", "show 1\n\nshow 2\n"),
        ("assign   x:u8 [ ] as[ - 1 ,2*-3 , ~ x [ 0 ]]", "assign x: u8[] as [-1, 2 * -3, ~x[0]]\n"),
        ("show ( a . b ( 1 ) . c - -1 )", "show (a.b(1).c - -1)\n"),
        ("show m . f ( inout a [ 1 .. ] , [0 ; n] , ! b )<2", "show m.f(inout a[1..], [0; n], !b) < 2\n"),
        ("for i in 9 .. - 1 step - 1{ }", "for i in 9..-1 step -1 {}\n"),
        ("for x in[1]{show x}", "for x in [1] { show x }\n"),
        ("show a[1. ..2] + 1 .x", "show a[1. ..2] + 1 .x\n"),
        (
            "function f( )be result < result<int>>{return err < result <int> > (1)}",
            "function f() be result<result<int>> { return err<result<int>>(1) }\n",
        ),
        (
            "if a{show 1\nshow 2}\nelse if b {\n\n\tshow 3\n\n}\n\nelse{show 4}",
            "if a {\n    show 1\n    show 2\n} else if b {\n    show 3\n} else { show 4 }\n",
        ),
        ("if a { show 1 }\n  else { show 2 }", "if a { show 1 }\nelse { show 2 }\n"),
        (
            "while a &&\nb {\nreassign x +=\n1 +\n2\n}",
            "while a &&\n    b {\n    reassign x +=\n        1 +\n        2\n}\n",
        ),
        ("function f(\na: int,\n  ) be int {\nreturn a\n}", "function f(\n    a: int,\n) be int {\n    return a\n}\n"),
        ("show f(P{\nx:1\n},[\n1+\n2,\n])", "show f(P {\n    x: 1\n}, [\n    1 +\n        2,\n])\n"),
        (
            "#!/bin/chuchu\nrecord P {// one  \nx: int // two\nlonger: int   // three\n  // four\n}",
            "#!/bin/chuchu\nrecord P {      // one\n    x: int      // two\n    longer: int // three\n    // four\n}\n",
        ),
        ("show 1/* a */+f(/* b */2) /* c  \n   d */ show 2", "show 1 /* a */ + f(/* b */ 2) /* c\n   d */ show 2\n"),
        ("show \"a  ,// b\"+' '", "show \"a  ,// b\" + ' '\n"),
    ];
    for (text, expected) in examples {
        assert_eq!(format(text).unwrap(), expected, "{text:?}");
        assert_eq!(format(expected).unwrap(), expected);
    }
}

fn line_endings_and_the_mark_are_kept() {
    assert_eq!(
        format("\u{feff}if a {\r\nshow 1 /*\r\n*/\r\n}").unwrap(),
        "\u{feff}if a {\r\n    show 1 /*\r\n*/\r\n}\r\n"
    );
    assert_eq!(format("show 1\rshow 2\r").unwrap(), "show 1\nshow 2\n");
}

fn sources_under(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let found = entries.flat_map(|path| if path.is_dir() { sources_under(&path) } else { vec![path] });
    found.filter(|path| path.extension().is_some_and(|extension| extension == "chuchu")).collect()
}

/// The checked program without its positions, if the file at `path` held `text`.
fn meaning(path: &Path, text: &str) -> String {
    struct Replaced<'a>(&'a Path, &'a str);
    impl Loader for Replaced<'_> {
        fn read(&mut self, path: &Path) -> std::io::Result<Vec<u8>> {
            if path == self.0 { Ok(self.1.into()) } else { DiskLoader::default().read(path) }
        }
    }
    let program = chuchu::check::check(path, path.parent().unwrap(), &mut Replaced(path, text)).program;
    format!("{program:?}").split("Span {").map(|part| part.split_once('}').map_or(part, |split| split.1)).collect()
}

fn every_case_keeps_its_meaning() {
    let mut formatted_count = 0;
    for path in sources_under(&repository().join("toolchain/tests/cases")) {
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        let Some(formatted) = format(&text) else {
            assert!(path.with_extension("error").exists(), "{}", path.display());
            continue;
        };
        let ink = |text: &str| text.split_whitespace().collect::<String>();
        assert_eq!(ink(&formatted), ink(&text), "{}", path.display());
        assert_eq!(format(&formatted).unwrap(), formatted, "{}", path.display());
        assert!(meaning(&path, &formatted) == meaning(&path, &text), "{}", path.display());

        // Spacing has no say in the result. Lines with text of their own are left as they are.
        let scatter = |line: &str| match line.contains(['"', '\'', '/', '#']) {
            true => line.to_owned() + "\n",
            false => format!("\t{} \n", line.trim().replace(", ", ",").replace('(', " ( ").replace(']', "  ]")),
        };
        if !text.contains(['\r', '\u{feff}']) && !text.contains("/*") {
            assert_eq!(
                format(&text.lines().map(scatter).collect::<String>()).unwrap(),
                formatted,
                "{}",
                path.display()
            );
        }
        formatted_count += 1;
    }
    assert!(formatted_count > 150);
}

fn our_own_files_are_formatted() {
    Sandbox::new()
        .toolchain("fmt --check examples toolchain/templates compiler/std bench")
        .current_dir(repository())
        .run()
        .prints("");
}

fn files_are_changed_in_place() {
    let sandbox = Sandbox::with("src/a.chuchu", "show 1\nshow  2\n");
    let untouched = ["target/CACHEDIR.TAG", "target/b.chuchu", ".git/c.chuchu", "notes.txt"];
    untouched.iter().for_each(|name| drop(sandbox.write(name, "show  3")));
    let script = sandbox.write("script", "show  4");
    fs::set_permissions(&script, fs::Permissions::from_mode(0o750)).unwrap();
    symlink("script", sandbox.path("link.chuchu")).unwrap();

    sandbox
        .toolchain("fmt --check")
        .run()
        .exits(1)
        .says("link.chuchu:1: not formatted\nsrc/a.chuchu:2: not formatted\n");
    assert_eq!(sandbox.text("src/a.chuchu"), "show 1\nshow  2\n");
    sandbox.toolchain("fmt").run().prints("");
    assert_eq!([sandbox.text("src/a.chuchu"), sandbox.text("script")], ["show 1\nshow 2\n", "show 4\n"]);
    assert!(sandbox.path("link.chuchu").is_symlink());
    assert_eq!(script.metadata().unwrap().permissions().mode() & 0o777, 0o750);
    untouched.iter().for_each(|name| assert_eq!(sandbox.text(name), "show  3"));
    sandbox.toolchain("fmt --check").run().prints("");
    sandbox.toolchain("fmt missing.chuchu").run().fails_with("missing.chuchu");
}

fn a_file_with_a_syntax_error_is_left_alone() {
    let sandbox = Sandbox::with("bad.chuchu", "show  (1\n");
    sandbox.write("good.chuchu", "show  unknown");
    sandbox.toolchain("fmt").run().fails_with("bad.chuchu:1:7");
    assert_eq!([sandbox.text("bad.chuchu"), sandbox.text("good.chuchu")], ["show  (1\n", "show unknown\n"]);
}

fn standard_input_goes_to_standard_output() {
    let sandbox = Sandbox::with("input", "show 1+2");
    sandbox.toolchain("fmt -").stdin(fs::File::open(sandbox.path("input")).unwrap()).run().prints("show 1 + 2\n");
}
