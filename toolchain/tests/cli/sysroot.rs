//! `sysroot`, with the real apt and an archive of the test's own that is laid out as Debian 13's and Ubuntu's are.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use chuchu::link::sha256;
use libtest_mimic::Trial;

use crate::support::{ARMV7, Run, Sandbox, TOOLCHAIN, has, has_target, target};

const PORTS: &str = "ports.invalid/ubuntu-ports";

pub fn trials() -> Vec<Trial> {
    crate::trials![
        has_target(ARMV7) && has("apt-get") => programs_run_where_all_is_under_usr;
        has_target(ARMV7) && has("apt-get") && has("unshare") => ubuntu_has_arm_packages_elsewhere;
    ]
}

/// A project, and an archive at the URL `http://{place}` whose `release` has SDL for ARM. No other URL has anything.
fn with_archive(place: &str, release: &str) -> Sandbox {
    let sandbox =
        Sandbox::with("chuchu.yaml", format!("version: 1\ntargets:\n  pi: {{extends: {ARMV7}-sdl, sysroot: root}}\n"));
    let libraries = "package/usr/lib/arm-linux-gnueabihf";
    sandbox.write(&format!("{libraries}/libSDL2-2.0.so.0"), "");
    for name in ["libc.so.6", "ld-linux-armhf.so.3"] {
        fs::copy(format!("/usr/arm-linux-gnueabihf/lib/{name}"), sandbox.path(libraries).join(name)).unwrap();
    }
    let loader = "/usr/lib/arm-linux-gnueabihf/ld-linux-armhf.so.3";
    symlink(loader, sandbox.path("package/usr/lib/ld-linux-armhf.so.3")).unwrap();
    publish(&sandbox, "package", ["libsdl2-2.0-0", "armhf"], place, release);

    // Every request goes to this proxy, so none leaves the machine.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let root = sandbox.path("").display().to_string();
    let settings = format!(
        "Acquire::http::Proxy \"http://{}\";\nAcquire::AllowInsecureRepositories true;\nAPT::Get::AllowUnauthenticated true;\n\
         Dir::Etc \"{root}/apt\";\nAPT::Sandbox::User root;\nAcquire::Retries 0;\n",
        listener.local_addr().unwrap()
    );
    sandbox.write("apt/own.conf", settings);
    let served = sandbox.path("served");
    std::thread::spawn(move || serve(&listener, served));
    sandbox
}

/// Packs a folder, as the only package of an archive.
fn publish(sandbox: &Sandbox, folder: &str, [name, architecture]: [&str; 2], place: &str, release: &str) {
    let control =
        format!("Package: {name}\nVersion: 1\nArchitecture: {architecture}\nMaintainer: none\nDescription: none\n");
    sandbox.write(&format!("{folder}/DEBIAN/control"), &control);
    let package = sandbox.write(&format!("served/{place}/only.deb"), "");
    sandbox.command("dpkg-deb", "-Znone --nocheck --build").arg(folder).arg(&package).run().succeeds();
    let bytes = fs::read(package).unwrap();
    let index = format!("{control}Filename: only.deb\nSize: {}\nSHA256: {}\n", bytes.len(), sha256(&bytes));
    sandbox.write(&format!("served/{place}/dists/{release}/main/binary-{architecture}/Packages"), index);
}

fn serve(listener: &TcpListener, folder: PathBuf) {
    for mut stream in listener.incoming().flatten() {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let request = lines.collect::<Vec<_>>().join(" ");
        let file = request.split(' ').nth(1).and_then(|url| fs::read(folder.join(url.strip_prefix("http://")?)).ok());
        let (status, body) = file.map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
        let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
        let _ = stream.write_all(&[head.as_bytes(), &body].concat());
    }
}

fn assert_usable(sandbox: &Sandbox, mut sysroot: Command) {
    sysroot
        .env("APT_CONFIG", sandbox.path("apt/own.conf"))
        .env_remove("http_proxy")
        .env_remove("no_proxy")
        .run()
        .succeeds();
    sandbox.write("a.c", "int puts(const char *); int main(void) { puts(\"loaded\"); }");
    sandbox.command("arm-linux-gnueabihf-gcc", "a.c").run().succeeds();
    let qemu = &chuchu::link::tools::runner(&target(ARMV7)).unwrap()[0];
    sandbox.command(qemu, "-L root a.out").run().prints("loaded\n");
}

fn programs_run_where_all_is_under_usr() {
    let sandbox = with_archive("debian.invalid", "trixie");
    sandbox.write("apt/sources.list", "deb http://debian.invalid trixie main\n");
    assert_usable(&sandbox, sandbox.toolchain("sysroot --target pi"));
    // One that lacks the link gets it.
    fs::remove_file(sandbox.path("root/lib")).unwrap();
    assert_usable(&sandbox, sandbox.toolchain("sysroot --target pi"));
}

fn ubuntu_has_arm_packages_elsewhere() {
    let sandbox = with_archive(PORTS, "noble");
    sandbox.write("apt/sources.list", "deb http://ubuntu.invalid noble main\n");
    let list = format!("Suite: devel\nBaseURI: http://{PORTS}/\nBaseURI-amd64: http://ubuntu.invalid\n");
    sandbox.write("list/usr/share/python-apt/templates/Ubuntu.info", list);
    let native = sandbox.command("dpkg", "--print-architecture").run().succeeds().stdout;
    publish(&sandbox, "list", ["python-apt-common", native.trim()], "ubuntu.invalid", "noble");
    for empty in ["noble/universe", "noble-updates/main", "noble-updates/universe"] {
        sandbox.write(&format!("served/{PORTS}/dists/{empty}/binary-armhf/Packages"), "");
    }
    sandbox.write("os-release", "ID=ubuntu\nUBUNTU_CODENAME=noble\n");
    let mut on_ubuntu = sandbox.command("unshare", "--map-root-user --mount sh -c");
    on_ubuntu.args(["mount --bind os-release /etc/os-release && exec \"$0\" sysroot --target pi", TOOLCHAIN]);
    assert_usable(&sandbox, on_ubuntu);
}
