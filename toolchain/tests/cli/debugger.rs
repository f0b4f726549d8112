//! gdb on a program that was built with `-g`.

use libtest_mimic::Trial;

use crate::support::{Ran, Run, Sandbox, has};

pub fn trials() -> Vec<Trial> {
    crate::trials![has("gdb") => steps_by_statement, prints_every_kind_of_value, prints_enums_and_views, follows_optimised_code]
}

/// Runs gdb's commands, which are separated by `;`, on the program in debugged/.
fn debug(level: &str, commands: &str) -> Ran {
    debug_program(include_str!("debugged/main.chuchu"), level, commands)
}

fn debug_program(main: &str, level: &str, commands: &str) -> Ran {
    let sandbox = Sandbox::with("source/main.chuchu", main);
    sandbox.write("source/shapes.chuchu", include_str!("debugged/shapes.chuchu"));
    sandbox.toolchain(&format!("build source/main.chuchu -g {level} -o program")).run().succeeds();
    let mut gdb = sandbox.command("gdb", "--batch --nx program");
    gdb.env("LC_ALL", "C.UTF-8").args(commands.split("; ").flat_map(|command| ["-ex", command])).run().succeeds()
}

/// The numbers of the source lines that gdb showed.
fn lines(ran: &Ran) -> Vec<u32> {
    ran.stdout.lines().filter_map(|line| line.split_once('\t')?.0.parse().ok()).collect()
}

fn steps_by_statement() {
    let ran = debug("-O0", "break main.chuchu:19; run; step; step; backtrace; step; next; step");
    assert_eq!(lines(&ran), [19, 20, 6, 21, 22, 23], "{}", ran.stdout);
    ran.says("#0  shift (point=..., by=41) at shapes.chuchu:6").says("in main () at main.chuchu:20");

    let ran = debug("-O0", &format!("break total; run{}", "; next".repeat(14)));
    assert_eq!(lines(&ran), [5, 6, 7, 8, 6, 7, 9, 10, 11, 6, 7, 9, 13, 6, 16], "{}", ran.stdout);
    ran.says("16\t    return sum");
}

fn prints_every_kind_of_value() {
    let inner = "print sum; print value; print values[2]; print grid[1][0]; print values; continue; print sum";
    let outer = "up; print path.name; print path.points[0].x; info locals";
    let mut ran = debug("-O0", &format!("break main.chuchu:11; break main.chuchu:16; run; {inner}; {outer}"));
    let expected = [
        "$1 = \"hidden\"\n$2 = 2\n$3 = 3\n$4 = 6\n",
        "1, 2, 3",
        "$6 = 118\n",
        "$7 = \"zoë\"\n$8 = 42\n",
        "point = Point {x: 42, y: 0.5}",
        "is_closed: true",
        "{code: 0, payload: 2.25}",
        "large = [7 <repeats 5000 times>]",
    ];
    for text in expected {
        ran = ran.says(text);
    }
    debug("-O0", "break main.chuchu:20; run; info locals").says("point = ").never_says("path = ");
}

fn prints_enums_and_views() {
    debug_program(include_str!("debugged/shown.chuchu"), "-O0", "break main.chuchu:5; run; info args; info locals")
        .says("corner_i16 (picture_width=2, picture_height=2, picture_stride=3")
        .says("{variant: Box, Box_width: 7, Box_height: 8}")
        .says("{variant: some, some_0: 4}");
}

fn follows_optimised_code() {
    debug("-O3", "break main.chuchu:11; run; backtrace").says("11\t            show sum").says("at main.chuchu:28");
}
