//! An error on one row says where the others of its kind are.

use std::io::Write;

use crate::support::{Outcome, Shell, pipe};

#[test]
fn rows_with_the_first_fault_are_counted_and_others_are_not() {
    let table = "x,y\n1,2\n,\"\nNA\"\noops,\n3\nNA,NA\n4,oops\n5\n";
    pipe("sum", table).refuses(&["line 3, column 1", "Rows like this: 3, on lines 3, 5, 7\n"]);
    pipe("sum -c x --skip-missing", table).refuses(&["line 5", "--skip-footer\n"]);
    pipe("sum -c x --skip-missing --missing oops", table).refuses(&[
        "line 6",
        "1 cell",
        "Rows like this: 2, on lines 6, 9\n",
    ]);
    let shell = Shell::with(&[("a", "1,NA\n2,NA\n")]);
    shell.run("matmul a a").refuses(&["missing value. Rows like this: 2, on lines 1, 2\n"]);
}

#[test]
fn the_count_is_of_the_whole_file_for_any_thread_count() {
    let cell = |line| if line % 40_000 == 0 { "oops\n" } else { "1.25\n" };
    let table: String = (1..=280_000).map(cell).collect();
    for threads in [1, 3] {
        pipe(&format!("sum --threads {threads}"), &table)
            .refuses(&["Rows like this: 7, on lines 40000, 80000, 120000, 160000, 200000, …"]);
    }
}

#[test]
fn an_endless_pipe_still_gets_its_error() {
    let shell = Shell::new();
    let mut child = shell.command("sum").spawn().unwrap();
    let (mut stdin, rows) = (child.stdin.take().unwrap(), "1\n".repeat(1 << 16));
    stdin.write_all(b"1\nNA\nNA\n").unwrap();
    while stdin.write_all(rows.as_bytes()).is_ok() {}
    Outcome::new("sum".into(), child.wait_with_output().unwrap())
        .refuses(&["Rows like this: at least 2, on lines 2, 3"]);
}
