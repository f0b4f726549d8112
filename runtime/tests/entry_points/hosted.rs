//! A Rust program's files, streams and clock, on the real system.

use std::io::Write;
use std::process::{Command, Stdio};
use std::{env, fs, ptr};

use chuchu_runtime::platform::{Fault, Mode};
use chuchu_runtime::{Context, FailureKind, entry};

use crate::returned;
use crate::streams::{read_file, show, try_input, write_file};

#[test]
fn files_keep_their_bytes() {
    let folder = env::temp_dir().join(format!("chuchu hosted é {}", std::process::id()));
    fs::create_dir(&folder).unwrap();
    let path = |name| folder.join(name).into_os_string().into_string().unwrap();
    let cx = &mut Context::new(ptr::null());
    assert_eq!(write_file(cx, &path("a"), "one\r\ntwo\n"), Ok(9));
    Mode::Append.open(&path("a")).unwrap().write_all(b"\x1a.").unwrap();
    assert_eq!(read_file(cx, &path("a")).as_deref(), Ok("one\r\ntwo\n\x1a."));
    assert_eq!(read_file(cx, &path("b")), Err(FailureKind::ReadFileFailed));
    assert_eq!(Mode::Read.open(&path("b")).err(), Some(Fault::NotFound));
    assert_eq!(Mode::Write.open(folder.to_str().unwrap()).err(), Some(Fault::IsDirectory));
    fs::remove_dir_all(folder).unwrap();
}

#[test]
fn the_clock_counts_a_sleep() {
    let cx = &mut Context::new(ptr::null());
    let before = returned(|out| entry::sys_now(cx, out)).unwrap();
    entry::sys_sleep(cx, 50);
    assert!(returned(|out| entry::sys_now(cx, out)).unwrap() - before >= 30_000_000);
}

/// The test starts itself again, to have streams of its own.
#[test]
fn lines_are_read_and_shown() {
    if env::var_os("IN_CHILD").is_some() {
        let cx = &mut Context::new(ptr::null());
        while let Ok(line) = try_input(cx, "") {
            show(cx, &format!("<{line}>")).unwrap();
        }
        return;
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--nocapture", "lines_are_read_and_shown"]).env("IN_CHILD", "1");
    let mut child = child.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all("one\r\né\nlast".as_bytes()).unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(output.contains("<one>\n<é>\n<last>\n"), "{output}");
}
