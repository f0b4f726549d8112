//! The language server, over stdio and through Neovim.

#[path = "../support/editor.rs"]
mod editor;

use std::path::Path;

use editor::{Editor, uri};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, TOOLCHAIN, has, repository};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        true => errors_follow_unsaved_buffers_across_modules, hover_shows_types_and_comments, completion_on_half_written_code,
            signature_help_counts_arguments, definitions_references_and_rename_cross_files, rename_refuses_a_clash,
            the_outline, quick_fixes_and_formatting, every_prefix_of_a_program_is_answered, the_exit_status_tells_of_shutdown;
        has("nvim") => neovim_attaches_with_the_documented_lines
    ]
}

const SHAPES: &str = "// Plane figures.
module shapes

export const SIDES as 4

// A corner.
export record Point {
    // From the left.
    x: int
    y: int
}

// Twice the area.
export function area(corner: Point, scale: int) be int { return hidden() * corner.x * corner.y * scale }

function hidden() be int { return 2 }
";

/// A project with `shapes.chuchu` on disk, in a folder whose address needs escaping.
struct Project {
    editor: Editor,
    main: String,
    shapes: String,
    sandbox: Sandbox,
}

impl Project {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let (shapes, main) =
            (uri(&sandbox.write("é b/lib/shapes.chuchu", SHAPES)), uri(&sandbox.path("é b/main.chuchu")));
        let mut editor = Editor::start();
        editor.open(&main, "");
        Self { editor, main, shapes, sandbox }
    }

    /// Asks about the place of `$` in a main file that imports `shapes` and goes on with `text`.
    fn ask(&mut self, method: &str, text: &str, extra: Value) -> Result<Value, String> {
        let text = format!("use module lib.shapes\n{text}");
        self.editor.change(&self.main, &text.replace('$', ""));
        self.editor.at(method, &self.main, end_of(text.split_once('$').unwrap().0), extra)
    }
}

fn end_of(text: &str) -> (usize, usize) {
    (text.matches('\n').count(), text.rsplit('\n').next().unwrap().encode_utf16().count())
}

/// `line:start-end`.
fn brief(range: &Value) -> String {
    format!("{}:{}-{}", range["start"]["line"], range["start"]["character"], range["end"]["character"])
}

fn each<T>(list: &Value, part: impl Fn(&Value) -> T) -> Vec<T> {
    list.as_array().unwrap().iter().map(part).collect()
}

fn apply(text: &str, edits: &Value) -> String {
    let offset = |position: &Value| {
        let wanted = (position["line"].as_u64().unwrap() as usize, position["character"].as_u64().unwrap() as usize);
        (0..=text.len()).find(|&at| text.get(..at).is_some_and(|before| end_of(before) == wanted)).unwrap()
    };
    let mut edited = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        edited.replace_range(
            offset(&edit["range"]["start"])..offset(&edit["range"]["end"]),
            edit["newText"].as_str().unwrap(),
        );
    }
    edited
}

fn errors_follow_unsaved_buffers_across_modules() {
    let Project { mut editor, main, shapes, sandbox } = Project::new();
    let shown = |editor: &mut Editor, uri: &str| {
        each(&editor.diagnostics(uri).into(), |one| {
            format!("{} {} {}", one["severity"], brief(&one["range"]), one["message"].as_str().unwrap())
        })
    };
    editor.change(&main, "use module lib.shapes\r\nshow \"😀é\" + to_string(shapes.SIDE)\r\nfunction f(n: int) {}\r\n");
    let missing = "1 1:30-34 the module `shapes` has no constant `SIDE`\nhelp: did you mean `SIDES`?";
    let unread = "2 2:11-12 the parameter `n` is never read\nhelp: if that is meant, call it `_n`";
    assert_eq!(shown(&mut editor, &main), [missing, unread]);

    editor.open(&shapes, "module shapes\nexport const SIDE as 1 / 0\n");
    assert_eq!(shown(&mut editor, &main), [unread]);
    assert_eq!(shown(&mut editor, &shapes), ["1 1:21-26 this constant fails: division by zero"]);

    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": shapes}}));
    assert_eq!(shown(&mut editor, &main), [missing, unread]);
    assert!(editor.diagnostics(&shapes).is_empty());

    sandbox.write("é b/lib/shapes.chuchu", "export const SIDE as 1\n");
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": shapes, "type": 2}]}));
    assert_eq!(
        shown(&mut editor, &shapes),
        ["1 0:0-6 an imported file opens with `module`\nhelp: add `module shapes`"]
    );

    editor.open("untitled:Untitled-1", "let x = 1;");
    assert!(shown(&mut editor, "untitled:Untitled-1")[0].ends_with("help: write it like this: `assign x as 1`"));
}

fn hover_shows_types_and_comments() {
    let mut project = Project::new();
    for (text, code, doc) in [
        ("show \"😀\" + to_string(shapes.a$rea(", "function area(corner: Point, scale: int) be int", "Twice the area."),
        ("assign p as shapes.Point { x: 1, y: 2 }\nshow p$.x", "p: shapes.Point", ""),
        ("assign p as shapes.Point { x: 1, y: 2 }\nshow p.$x +", "x: int", "From the left."),
        ("// Half.\nassign h$ as [u8(1)] / 2.0", "h: float[1]", "Half."),
        ("declare l$ate\nreassign late as \"a\"", "late: string", ""),
        ("show shapes.area$", "function area(corner: Point, scale: int) be int", "Twice the area."),
        ("show shapes.SI$DES", "const SIDES: int as 4", ""),
        ("show sha$pes.SIDES", "use module lib.shapes", "Plane figures."),
        ("show u8.wr$ap(1)", "wrap(x)", "The low bits of an integer."),
    ] {
        let hover = project.ask("hover", text, json!({})).unwrap();
        assert_eq!(hover["contents"]["value"], format!("```chuchu\n{code}\n```\n\n{doc}").trim_end(), "{text}");
    }
    assert_eq!(project.ask("hover", "show 1$ + 2", json!({})), Ok(Value::Null));
}

fn completion_on_half_written_code() {
    let mut project = Project::new();
    let mut names = |text: &str| {
        each(&project.ask("completion", text, json!({})).unwrap(), |item| item["label"].as_str().unwrap().to_owned())
    };
    for text in ["show shapes.$", "shapes.a$\nshow 1", "function f(p: shapes.$", "show max(1, shapes.$)"] {
        assert_eq!(names(text), ["SIDES", "Point", "area"], "{text}");
    }
    for rest in [
        "show all[0].$",
        "reassign all[0].$\n}",
        "if all[0].y$ {",
        "for i in 0..all[1].$",
        "show shapes.Point { x: 1, $",
    ] {
        assert_eq!(names(&format!("function f(all: shapes.Point[]) {{\n    {rest}")), ["x", "y"], "{rest}");
    }
    assert_eq!(names("show u8.$"), ["read_le", "read_be", "write_le", "write_be", "min", "max", "saturate", "wrap"]);
    assert_eq!(names("use module std.$"), ["math", "sdl", "sys", "text"]);
    assert!(
        ["sin", "pi", "Random"]
            .iter()
            .all(|name| names("use module std.math\nshow math.$").contains(&name.to_string()))
    );
    for text in ["// shapes.$", "show \"shapes.$\"", "show 1.$"] {
        assert!(names(text).is_empty(), "{text}");
    }

    let visible = names(
        "assign top as 1\nfunction f(n: int) {\n    if true { assign gone as 1 }\n    assign near as 2\n    show $\n    assign later as 3\n}",
    );
    assert_eq!(visible[..4], ["near", "n", "shapes", "f"]);
    assert!(["length", "parse_int", "u8", "while", "for"].iter().all(|name| visible.contains(&name.to_string())));
    assert!(
        !["top", "gone", "later", "hidden", "status_message"].iter().any(|name| visible.contains(&name.to_string()))
    );
}

fn signature_help_counts_arguments() {
    let mut project = Project::new();
    for (text, parameter) in [
        ("show shapes.area($", "corner: Point"),
        ("show shapes.area(shapes.Point { x: 1, y: $", "corner: Point"),
        ("show shapes.area(max(1, 2),\n    [1, 2][$]", "scale: int"),
        ("show shapes.area(1, clamp(1, 2, $))", "high"),
    ] {
        let help = project.ask("signatureHelp", text, json!({})).unwrap();
        let signature = &help["signatures"][0];
        let ends = each(&signature["parameters"][help["activeParameter"].as_u64().unwrap() as usize]["label"], |end| {
            end.as_u64().unwrap() as usize
        });
        assert_eq!(&signature["label"].as_str().unwrap()[ends[0]..ends[1]], parameter, "{text}");
    }
    assert_eq!(project.ask("signatureHelp", "show abs(1) + $", json!({})), Ok(Value::Null));
}

fn definitions_references_and_rename_cross_files() {
    let mut project = Project::new();
    let closed_text = "use module lib.shapes\nfunction x(x: shapes.Point) be int { return x.x }\n";
    let closed = uri(&project.sandbox.write("é b/closed.chuchu", closed_text));
    let (main, shapes) = (project.main.clone(), project.shapes.clone());
    let place = |location: &Value| (location["uri"].as_str().unwrap().to_owned(), brief(&location["range"]));
    let text = "/* 😀 */ show shapes.Point { $x: 1, y: 2 }.x";

    assert_eq!(place(&project.ask("definition", text, json!({})).unwrap()), (shapes.clone(), "8:4-5".into()));
    assert_eq!(
        place(&project.ask("definition", "show sh$apes.SIDES", json!({})).unwrap()),
        (shapes.clone(), "0:0-0".into())
    );
    let shadowed = "assign a as 1\nif true {\n    assign a as a$\n}";
    assert_eq!(place(&project.ask("definition", shadowed, json!({})).unwrap()), (main.clone(), "1:7-8".into()));

    let found =
        each(&project.ask("references", text, json!({"context": {"includeDeclaration": true}})).unwrap(), place);
    let expected =
        [(&shapes, "8:4-5"), (&closed, "1:46-47"), (&shapes, "13:82-83"), (&main, "1:29-30"), (&main, "1:42-43")];
    assert_eq!(found, expected.map(|(uri, range)| (uri.clone(), range.into())));

    let changes = &project.ask("rename", text, json!({"newName": "left"})).unwrap()["changes"];
    assert_eq!(apply(closed_text, &changes[&closed]), closed_text.replace(".x", ".left"));
    assert_eq!(apply(SHAPES, &changes[&shapes]), SHAPES.replace(".x", ".left").replace(" x:", " left:"));
    assert_eq!(each(&changes[&main], |edit| brief(&edit["range"])), ["1:29-30", "1:42-43"]);
}

fn rename_refuses_a_clash() {
    let mut project = Project::new();
    for (text, name, reason) in [
        ("assign $a as 1", "while", "`while` cannot be a name"),
        ("assign $a as 1", "two words", "`two words` cannot be a name"),
        ("assign $a as 1\nassign b as 2", "b", "`b` would clash with another name"),
        ("assign a as 1\nif true {\n    assign $b as 2\n    show a + b\n}", "a", "`a` would clash with another name"),
        (
            "function $f(a: int, b: int, c: int) be int { return a }\nshow clamp(1, 2, 3)",
            "clamp",
            "`clamp` would clash with another name",
        ),
        ("show $abs(1)", "x", "`abs` is not defined in your program"),
        ("show $shapes.SIDES", "x", "a module is named after its file"),
    ] {
        assert_eq!(project.ask("rename", text, json!({"newName": name})), Err(reason.into()), "{text}");
    }
}

fn the_outline() {
    let mut project = Project::new();
    let text = "const N as 1\nrecord R { a: int }\nassign v as 1\nif true { assign inner as 1 }\ntest \"t\" {}\nfunction f(n: int) {$";
    let outline = project.ask("documentSymbol", text, json!({})).unwrap();
    let names = each(&outline, |symbol| format!("{} {}", symbol["name"].as_str().unwrap(), symbol["kind"]));
    assert_eq!(names, ["N 14", "R 23", "v 13", "\"t\" 12", "f 12"]);
    assert_eq!((&outline[1]["children"][0]["name"], &outline[4]["detail"]), (&json!("a"), &json!("(n: int)")));
}

fn quick_fixes_and_formatting() {
    let Project { mut editor, main, sandbox: _kept, .. } = Project::new();
    let text = "show 0\nlet mut n = \"😀\";\nshow  n\nshow 3\n";
    editor.change(&main, text);
    let line = json!({"range": {"start": {"line": 1, "character": 5}, "end": {"line": 1, "character": 5}}, "context": {"diagnostics": []}});
    let actions = editor.at("codeAction", &main, (0, 0), line).unwrap();
    let fixed = apply(text, &actions[0]["edit"]["changes"][&main]);
    assert_eq!(fixed, "show 0\nassign n as \"😀\"\nshow  n\nshow 3\n");

    let options = json!({"options": {"tabSize": 2, "insertSpaces": false}});
    assert_eq!(editor.at("formatting", &main, (0, 0), options.clone()), Ok(Value::Null));
    editor.change(&main, &fixed);
    let edits = editor.at("formatting", &main, (0, 0), options).unwrap();
    assert_eq!((apply(&fixed, &edits), &edits[0]["newText"]), (fixed.replace("  ", " "), &json!("show n\n")));
}

fn every_prefix_of_a_program_is_answered() {
    let Project { mut editor, main, sandbox: _kept, .. } = Project::new();
    let text = "use module lib.shapes\nfunction f(inout p: shapes.Point[2], r: result<int>) be int {\n    \
        for i in 0..2 step 1 { reassign p[i].x += if is_ok(r) { 'é' } else { u8.max } } // 😀\n    \
        return shapes.area(shapes.Point { x: 1, y: [0; 2][0] }, length(\"\\u{41}\"))\n}\n";
    for (end, _) in text.char_indices() {
        editor.change(&main, &text[..end]);
        for method in ["hover", "signatureHelp", "definition", "documentSymbol", "completion"] {
            editor.at(method, &main, end_of(&text[..end]), json!({})).unwrap();
        }
    }
    editor.change(&main, text);
    assert_eq!(editor.at("hover", &main, (99, 99), json!({})), Ok(Value::Null));
    assert!(editor.diagnostics(&main).iter().all(|diagnostic| diagnostic["severity"] == 2));
    assert!(editor.request("textDocument/hover", json!({"position": 3})).is_err());
}

fn the_exit_status_tells_of_shutdown() {
    assert_eq!(Editor::start().exit().code(), Some(1));
    let mut editor = Editor::start();
    assert_eq!(editor.request("shutdown", Value::Null), Ok(Value::Null));
    assert_eq!(editor.exit().code(), Some(0));
}

fn neovim_attaches_with_the_documented_lines() {
    let manual = std::fs::read_to_string(repository().join("docs/editors.md")).unwrap();
    let sandbox = Sandbox::with("init.lua", manual.split("```lua").nth(1).unwrap().split("```").next().unwrap());
    sandbox.write("main.chuchu", "assign total as 1.5\nshow  total\nshow \"😀\" + totl\n");
    sandbox.write(
        "drive.lua",
        r#"vim.wait(120000, function() return #vim.diagnostic.get(0) > 0 end)
        local found = vim.diagnostic.get(0)[1] or {}
        local place = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = 1, character = 7 } }
        local _, hover = next(vim.lsp.buf_request_sync(0, "textDocument/hover", place, 120000))
        io.stdout:write(found.lnum, ":", found.col, " ", found.message, "\n", hover.result.contents.value)"#,
    );
    let path = format!("{}:{}", Path::new(TOOLCHAIN).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut neovim = sandbox.command("nvim", "--headless -n -i NONE -u init.lua main.chuchu");
    neovim
        .args(["+luafile drive.lua", "+qa!"])
        .env("PATH", path)
        .env("XDG_CACHE_HOME", sandbox.path(""))
        .env("XDG_STATE_HOME", sandbox.path(""));
    // Neovim turns the UTF-16 column back into bytes.
    neovim
        .run()
        .prints("2:14 cannot find `totl` in this scope\nhelp: did you mean `total`?\n```chuchu\ntotal: float\n```");
}
