//! What `new` accepts and writes. That its projects build is shown with installed toolchains.

use libtest_mimic::Trial;

use crate::support::{Run, Sandbox, TOOLCHAIN, repository};

pub fn trials() -> Vec<Trial> {
    crate::trials![true => refuses_what_cargo_would, overwrites_nothing, takes_any_folder_and_source]
}

fn refuses_what_cargo_would() {
    let sandbox = Sandbox::new();
    let names = [
        ("3d", "must start with a letter"),
        ("my app", "it holds ' '"),
        ("a\"b", "it holds '\"'"),
        ("fn", "keyword"),
        ("test", "a crate of that name"),
        ("chuchu-build", "a crate of that name"),
        ("deps", "a folder of that name"),
    ];
    for (name, reason) in names {
        sandbox.toolchain("new").arg(name).run().fails_with(reason);
    }
    sandbox.toolchain("new app --path .").run().fails_with("not a checkout of chuchu");
    assert!(sandbox.list("").is_empty());
}

fn overwrites_nothing() {
    let sandbox = Sandbox::with("full/.hidden", "mine");
    sandbox.write("file", "mine");
    sandbox.toolchain("new full").run().fails_with("full is not empty");
    sandbox.toolchain("new file").run().fails_with("cannot use file");
    sandbox.toolchain("new typo/../full").run().fails_with("typo/../full is not empty");
    sandbox.toolchain("new a/b/../../full/c/..").run().fails_with("is not empty");
    assert_eq!((sandbox.list("full"), sandbox.text("file")), (vec![".hidden".into()], "mine".into()));

    // A write that fails takes back the folders that were made for it, and no other.
    std::fs::create_dir(sandbox.path("empty")).unwrap();
    for folder in ["empty", "empty/a/b"] {
        let script = format!("ulimit -f 0; exec \"$0\" new {folder}");
        sandbox.command("sh", "-c").args([&script, TOOLCHAIN]).run().fails_with("File too large");
        assert_eq!(
            (sandbox.list(""), sandbox.list("empty")),
            (["empty", "file", "full"].map(String::from).into(), vec![])
        );
    }
}

fn takes_any_folder_and_source() {
    let sandbox = Sandbox::new();
    let manifest_in = |folder: &str| {
        let mut metadata = sandbox.command(env!("CARGO"), "metadata --no-deps --format-version=1");
        metadata.current_dir(sandbox.path(folder)).run().succeeds();
        sandbox.text(format!("{folder}/Cargo.toml")).parse::<toml::Table>().unwrap()
    };
    sandbox.toolchain("new").arg("a folder/größe").run().succeeds();
    let manifest = manifest_in("a folder/größe");
    assert_eq!(manifest["package"]["name"].as_str(), Some("größe"));
    assert_eq!(manifest["dependencies"]["chuchu-runtime"]["path"].as_str(), repository().join("runtime").to_str());
    assert!(!manifest.contains_key("workspace"));

    // Here, inside a workspace that does not list it, and from a place whose name must stay text.
    sandbox.write("Cargo.toml", "[workspace]\nresolver = \"3\"");
    std::fs::create_dir(sandbox.path("here")).unwrap();
    let url = "file:///a\"b/{{name}}";
    sandbox.toolchain("new . --git").arg(url).current_dir(sandbox.path("here")).run().succeeds();
    let manifest = manifest_in("here");
    assert_eq!(manifest["package"]["name"].as_str(), Some("here"));
    assert_eq!(manifest["build-dependencies"]["chuchu-build"]["git"].as_str(), Some(url));
}
