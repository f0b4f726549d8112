//! `runner LIBRARY IMPORT...` loads a module, and runs the test that each line of its input names: an index, a space and
//! the arguments. A failure ends only its own run, so thousands of runs share one link and one start of an emulator.

mod heap;

use std::env;
use std::ffi::{CStr, CString};
use std::io::{self, Write};

use chuchu_differential_runner::{END, transcript};
use chuchu_runtime::abi::Program;
use chuchu_runtime::{Context, entry, standalone};

/// A miscompiled loop may never end.
const PROCESSOR_SECONDS: libc::rlim_t = 60;

fn main() -> io::Result<()> {
    for (resource, limit) in [(libc::RLIMIT_CPU, PROCESSOR_SECONDS), (libc::RLIMIT_CORE, 0)] {
        // SAFETY: the address is of an `rlimit`.
        unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit }) };
    }
    let mut words = env::args().skip(1);
    let program = load(&CString::new(words.next().expect("the first argument is a library"))?);
    let table: Vec<_> = words.map(|name| entry::find(&name).expect("an import is an entry point").address).collect();
    // SAFETY: the compiler wrote this many starts.
    let starts = unsafe { std::slice::from_raw_parts(program.starts, program.start_count) };

    let (runs, mut output) = (io::read_to_string(io::stdin())?, io::stdout().lock());
    for run in runs.lines() {
        let (index, arguments) = run.split_once(' ').expect("a space follows the index");
        let start = starts[index.parse::<usize>().expect("a run starts with an index")];
        let leaked = heap::watch(arguments, || {
            let text = transcript(arguments, |platform| {
                let mut context = Context::on(platform, table.as_ptr());
                assert!(context.limit_stack(u64::from_le_bytes(program.frames) as usize));
                context.choose_variant();
                // SAFETY: the context starts with its head and has the module's table, and a failure writes its position.
                unsafe {
                    let status = start((&raw mut context).cast());
                    standalone::finish(&mut context, status)
                }
            });
            output.write_all(text.as_bytes()).expect("the harness reads all the output");
        });
        if leaked != 0 {
            writeln!(output, "leaked {leaked} allocations")?;
        }
        write!(output, "{END}")?;
        output.flush()?;
    }
    Ok(())
}

fn load(library: &CStr) -> &'static Program {
    // SAFETY: the library is a chuchu module, which has no initialisers, defines this symbol and is never closed.
    unsafe {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_NOW);
        assert!(!handle.is_null(), "{:?}", CStr::from_ptr(libc::dlerror()));
        libc::dlsym(handle, c"chuchu_program".as_ptr()).cast::<Program>().as_ref().expect("the module is standalone")
    }
}
