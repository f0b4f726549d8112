//! A standalone program's input, output and files.

use std::ptr;

use chuchu_runtime::abi::Position;
use chuchu_runtime::platform::{Fault, Platform, Process};
use chuchu_runtime::{Context, FailureKind, entry, standalone};

use crate::mock::Mock;
use crate::{payload, returned, string};

/// Runs `work` as a program's main, and gives the exit status.
pub fn program(mock: &Mock, work: impl FnOnce(&mut Context) -> Result<(), FailureKind>) -> i32 {
    let process = Process::new(mock);
    let mut cx = Context::on(&process as &dyn Platform, ptr::null());
    cx.head.position.write(Position {
        file: "a.chuchu".as_ptr(),
        file_length: 8,
        line: 2,
        column: 3,
        start: 4,
        end: 15,
    });
    let status = work(&mut cx).map_or_else(|kind| kind as u32, |()| 0);
    // SAFETY: the position is written, and its path is a constant.
    unsafe { standalone::finish(&mut cx, status) }
}

pub fn show(cx: &mut Context, text: &str) -> Result<(), FailureKind> {
    // SAFETY: the address and length are a string's.
    unsafe { entry::put_text(cx, text.as_ptr(), text.len()) };
    returned::<()>(|_| entry::show_text(cx))
}

pub fn try_input(cx: &mut Context, prompt: &str) -> Result<String, u32> {
    // SAFETY: the address and length are a string's.
    payload(returned(|out| unsafe { entry::try_input(cx, prompt.as_ptr(), prompt.len(), out) }).unwrap()).map(string)
}

pub fn read_file(cx: &mut Context, path: &str) -> Result<String, FailureKind> {
    // SAFETY: the address and length are a string's.
    returned(|out| unsafe { entry::read_file(cx, path.as_ptr(), path.len(), out) }).map(string)
}

pub fn write_file(cx: &mut Context, path: &str, text: &str) -> Result<i64, FailureKind> {
    // SAFETY: each address and length are a string's.
    returned(|out| unsafe { entry::write_file(cx, path.as_ptr(), path.len(), text.as_ptr(), text.len(), out) })
}

#[test]
fn short_and_interrupted_calls_lose_nothing() {
    let long = "žluťoučký ".repeat(4000);
    let input = [b"one\r\n\n", long.as_bytes(), b"\nbad \xFF\nnul \0\xFF\nlast\r"].concat();
    for awkward in [false, true] {
        let mock = Mock { awkward, ..Mock::reading(&input) };
        let status = program(&mock, |cx| {
            let lines = [(); 7].map(|()| try_input(cx, ""));
            let expected = [Ok("one"), Ok(""), Ok(long.as_str()), Err(5), Err(6), Ok("last\r"), Err(1)];
            assert_eq!(lines, expected.map(|line| line.map(String::from)));
            assert_eq!(write_file(cx, "file", &long), Ok(long.len() as i64));
            show(cx, "before")?;
            let text = read_file(cx, "file")?;
            show(cx, &text)
        });
        assert_eq!((status, mock.open_files.get()), (0, 0));
        assert_eq!(mock.written(1), format!("before\n{long}\n"));
    }
}

#[test]
fn lines_and_bytes_share_the_input() {
    program(&Mock::reading(b"line\nrest"), |cx| {
        assert_eq!(try_input(cx, "").as_deref(), Ok("line"));
        let mut buffer = [0; 3];
        // SAFETY: the address and length are the buffer's.
        let count = returned(|out| unsafe { entry::sys_read(cx, 0, buffer.as_mut_ptr(), buffer.len(), out) })?;
        assert_eq!((payload(count), &buffer), (Ok(3), b"res"));
        assert_eq!(try_input(cx, "").as_deref(), Ok("t"));
        Ok(())
    });
}

#[test]
fn output_is_buffered_unless_it_is_a_terminal() {
    for (terminal, writes) in [(false, 1), (true, 1000)] {
        let mock = Mock { terminal, ..Mock::default() };
        program(&mock, |cx| (0..1000).try_for_each(|_| show(cx, "line")));
        assert_eq!(mock.writes.borrow().len(), writes);
    }
}

#[test]
fn output_is_flushed_before_input_and_errors() {
    let mock = Mock::reading(b"answer\n");
    let status = program(&mock, |cx| {
        show(cx, "question")?;
        assert!(try_input(cx, "").is_ok());
        assert_eq!(mock.written(1), "question\n");
        show(cx, "last")?;
        read_file(cx, "missing").map(drop)
    });
    let message = "cheeku runtime: read_file failed: No such file or directory: \"missing\" at a.chuchu:2:3 (4..15)\n";
    assert_eq!((status, mock.written(2).as_str()), (1, message));
    assert_eq!(mock.writes.borrow()[1], (1, b"last\n".to_vec()));
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let mock = Mock { output_fault: Some(Fault::BrokenPipe), ..Mock::default() };
    let status = program(&mock, |cx| {
        let ended = (0..1_000_000).try_for_each(|_| show(cx, "line"));
        assert_eq!(ended, Err(FailureKind::OutputClosed));
        ended
    });
    assert_eq!((status, mock.written(2).as_str()), (141, ""));
}

#[test]
fn output_lost_at_exit_is_a_failure() {
    let mock = Mock { output_fault: Some(Fault::StorageFull), ..Mock::default() };
    assert_eq!(program(&mock, |cx| show(cx, "line")), 1);
    assert_eq!(mock.written(2), "cheeku runtime: cannot write the output: No space left on device\n");
}

#[test]
#[cfg(unix)]
fn a_module_cannot_reach_the_files_of_its_host() {
    use std::os::fd::AsRawFd;

    let hosts = std::fs::File::options().write(true).open("/dev/null").unwrap();
    let (cx, fd) = (&mut Context::new(ptr::null()), hosts.as_raw_fd().into());
    // SAFETY: the address and length are a string's.
    assert_eq!(returned(|out| unsafe { entry::sys_write(cx, fd, "x".as_ptr(), 1, out) }).map(payload), Ok(Err(4)));
    entry::sys_close(cx, fd);
    assert!(hosts.metadata().is_ok());
}

/// `print!` would panic. The test starts itself again, as it changes the whole process's output.
#[test]
#[cfg(unix)]
fn a_closed_pipe_is_an_error_in_a_rust_program() {
    use std::os::fd::AsRawFd;

    if std::env::var_os("IN_CHILD").is_none() {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        let output = child.args(["--nocapture", "a_closed_pipe_is_an_error"]).env("IN_CHILD", "1").output().unwrap();
        return assert_eq!(output.status.code(), Some(42), "{output:?}");
    }
    let (_, writer) = std::io::pipe().unwrap();
    // SAFETY: the descriptor is open, and nothing else in this process writes from now on.
    unsafe { libc::dup2(writer.as_raw_fd(), 1) };
    assert_eq!(show(&mut Context::new(ptr::null()), "line"), Err(FailureKind::OutputClosed));
    std::process::exit(42);
}
