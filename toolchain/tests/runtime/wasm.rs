//! WebAssembly beyond the cases: the loader under Node and in a page, a Rust library, and what is refused.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;
use std::{fs, thread};

use libtest_mimic::Trial;

use crate::support::{Run, Sandbox, WASM, has, has_target, repository};
use crate::trials;
use crate::window::Running;

const GREETER: &str = "use module std.sys
function down(n: int) be int { return down(n + 1) * 3 + down(n) }
sys.sleep(2)
show input() + to_string(sys.args()) + to_string(0.1)
if length(sys.args()) == 0 { show down(0) }
show [1][length(sys.args())]
";

pub fn trials() -> Vec<Trial> {
    let ready = has_target(WASM);
    trials![
        ready => node_starts_or_imports_the_loader, files_and_sdl_are_refused, a_rust_library_builds_and_runs;
        ready && has("chromium") => a_page_runs_a_program;
    ]
}

fn build(name: &str) -> Sandbox {
    let sandbox = Sandbox::with(&format!("{name}.chuchu"), GREETER);
    sandbox.toolchain(&format!("build --target {WASM}")).arg(format!("{name}.chuchu")).run().succeeds();
    sandbox
}

fn node_starts_or_imports_the_loader() {
    let name = "a \"#1\" %20 ñ";
    let sandbox = build(name);
    assert_eq!(sandbox.list(""), ["chuchu", "mjs", "wasm"].map(|end| format!("{name}.{end}")));
    let input = fs::File::open(sandbox.write("input", "Hi\n")).unwrap();
    let ran = sandbox.command("node", "").args([&format!("{name}.mjs"), "--x"]).stdin(input).run().exits(1);
    assert_eq!(ran.stdout, "Hi[\"--x\"]0.10000000000000001\n");
    ran.says(&format!("cheeku runtime: array index out of bounds at {name}.chuchu:6:6"));

    fs::rename(sandbox.path(format!("{name}.mjs")), sandbox.path("loader.mjs")).unwrap();
    sandbox.write("user.mjs", "import { run } from './loader.mjs';\nconsole.log(await run({ stdin: 'año' }));");
    sandbox.command("node", "user.mjs").run().prints("año[]0.10000000000000001\n1\n").says("stack overflow");
}

fn files_and_sdl_are_refused() {
    let sandbox = Sandbox::with("files.chuchu", "show error_code(try_read_file(\"a\"))\nshow read_file(\"a\")");
    let ran = sandbox.toolchain(&format!("run files.chuchu --target {WASM}")).run().exits(1);
    assert_eq!(ran.stdout, "4\n");
    ran.says("read_file failed: Not supported on this target: \"a\" at files.chuchu:2:6");
    sandbox.write("window.chuchu", "use module std.sdl\nsdl.clear()");
    sandbox.toolchain(&format!("build window.chuchu --target {WASM}")).run().fails_with("has no SDL");
    assert_eq!(sandbox.list(""), ["files.chuchu", "window.chuchu"]);
}

const LIBRARY: &str = r#"
/// The result, or minus the line of the failure.
#[unsafe(no_mangle)]
extern "C" fn square(n: i32) -> i32 {
    kernels::dot(&[n; 100], &[n; 100]).unwrap_or_else(|error| -(error.line() as i32))
}
"#;

const CALLER: &str = r#"
import { readFileSync } from "node:fs";
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
console.log([3, 5000].map((n) => instance.exports.square(n)).join(" "));
"#;

fn a_rust_library_builds_and_runs() {
    let sandbox = Sandbox::with("caller.mjs", CALLER);
    // The first is compiled by LLVM in its build script, and the second is generated as Rust.
    for (template, module) in [("app", "chuchu_runtime::include_module!(kernels);"), ("lib", "pub mod kernels;")] {
        let name = format!("squares_{template}");
        sandbox.toolchain(&format!("new {name} --template {template}")).run().succeeds();
        sandbox.write(&format!("{name}/src/lib.rs"), format!("{module}{LIBRARY}"));
        let source = format!("{name}/src/kernels.chuchu");
        sandbox.write(&source, "\nexport function dot(a: i32[], b: i32[]) be i32 { return sum(a * b) }");
        if template == "lib" {
            sandbox.toolchain(&format!("generate {source}")).run().succeeds();
        }
        fs::copy(repository().join("Cargo.lock"), sandbox.path(format!("{name}/Cargo.lock"))).unwrap();
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects");
        let mut cargo = sandbox.command(env!("CARGO"), &format!("rustc --lib --crate-type cdylib --target {WASM}"));
        cargo.current_dir(sandbox.path(&name)).env("CARGO_TARGET_DIR", &folder).run().succeeds();
        let built = folder.join(WASM).join(format!("debug/{name}.wasm"));
        sandbox.command("node", "caller.mjs").arg(built).run().prints("900 -2\n");
    }
}

/// It reports by asking for a path.
const PAGE: &str = r#"<script type="module">
  import { run } from "./hello.mjs";
  let text = "";
  const add = (piece) => (text += piece);
  const status = await run({ args: ["page"], stdin: "Hi\n", stdout: add, stderr: add }).catch(String);
  fetch("/report/" + (text + status).replace(/[^\w.:]+/g, "-"));
</script>"#;

fn a_page_runs_a_program() {
    let sandbox = build("hello");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    // The browser can resolve no name, so it reaches nothing but this server.
    let flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --no-proxy-server \
                 --user-data-dir=profile --remote-debugging-port=0";
    let mut browser = sandbox.command("chromium", flags);
    browser.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1").env("HOME", sandbox.path(""));
    let browser =
        Running::start(browser.arg(format!("http://{}/", server.local_addr().unwrap())).stderr(Stdio::null()));

    let files = [
        ("/", "text/html", PAGE.into()),
        ("/hello.mjs", "text/javascript", sandbox.read("hello.mjs")),
        ("/hello.wasm", "application/wasm", sandbox.read("hello.wasm")),
    ];
    let serve = thread::spawn(move || {
        server.incoming().map(Result::unwrap).find_map(|mut stream| {
            // A browser also opens connections that it never uses.
            stream.set_read_timeout(Some(std::time::Duration::from_secs(5))).unwrap();
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = request.first()?.split(' ').nth(1)?;
            let (kind, body) =
                files.iter().find(|file| file.0 == path).map_or(("text/plain", &[][..]), |f| (f.1, &f.2));
            let head = format!("HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\n\r\n");
            stream.write_all(&[head.as_bytes(), body].concat()).ok()?;
            path.strip_prefix("/report/").map(String::from)
        })
    });
    crate::support::wait_until(|| serve.is_finished());
    drop(browser);
    let report = serve.join().unwrap().unwrap();
    let start = "Hi-page-0.10000000000000001-cheeku-runtime:-array-index-out-of-bounds-at-hello.chuchu:6:6";
    assert!(report.starts_with(start) && report.ends_with("-1"), "{report}");
}
