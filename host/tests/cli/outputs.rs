//! What `--save`, `--out` and `--pcap` may replace, and what a failed run leaves.

use std::fs::{self, File};

use crate::support::{Outcome, Shell};

const STUDY: &str = "study threebody --duration 1 --ensemble 1 --json";
const BODIES: &str = "mass,x,y,vx,vy\n3,1,3,0,0.25\n4,-2,-1,0,0\n5,1,-1,-0.5,0\n";

fn names(shell: &Shell) -> Vec<String> {
    let entries = fs::read_dir(shell.path("")).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn an_option_whose_value_was_forgotten_replaces_no_data() {
    let shell = Shell::with(&[("a.csv", "x\n1\n"), ("b.csv", "x\n2\n"), ("a.html", "<p>Mine")]);
    shell.run("sum --save a.csv b.csv").refuses(&["--save a.csv", "not a saved state"]);
    shell.run("sum --on model --pcap a.csv b.csv").refuses(&["--pcap a.csv", "not a capture"]);
    for name in ["a.csv", "a.html"] {
        shell.run(&format!("{STUDY} --out {name}")).refuses(&["--out", "not the report"]);
    }
    assert_eq!([shell.read("a.csv"), shell.read("a.html")], [&b"x\n1\n"[..], b"<p>Mine"]);
    assert_eq!(names(&shell), ["a.csv", "a.html", "b.csv"]);
}

#[test]
fn an_input_is_never_replaced_under_any_name() {
    let shell = Shell::with(&[("data", "1\n"), ("b.csv", BODIES), ("empty", "")]);
    fs::hard_link(shell.path("data"), shell.path("alias")).unwrap();
    let commands = [
        "sum data --save ./data",
        "sum data --save alias",
        "sum data empty --save empty",
        "sum data empty --on model --pcap empty",
        &format!("{STUDY} --scenario b.csv --out b.csv"),
    ];
    for command in commands {
        shell.run(command).refuses(&["replace the input"]);
    }
    let redirected =
        shell.command("sum --save data").stdin(File::open(shell.path("data")).unwrap()).output();
    Outcome::new("redirected".into(), redirected.unwrap()).refuses(&["replace the input"]);
    assert_eq!([shell.read("data"), shell.read("b.csv")], [b"1\n", BODIES.as_bytes()]);
}

#[test]
fn a_state_with_parts_that_the_new_one_lacks_is_kept() {
    let shell = Shell::new();
    for (name, term) in [("a", "1"), ("b", "20"), ("c", "300")] {
        shell.pipe(&format!("sum --save {name} --part {name}"), term).output();
    }
    shell.run("merge --save a b c").prints("320.0").says(&["1 part", "kept as", ".a.~1~"]);
    shell.run("merge .a.~1~ a").prints("321.0");
    shell.pipe("sum --save a", "5").says(&["2 parts", ".a.~2~"]);
    shell.run("merge .a.~2~").prints("320.0");

    // Neither a running total nor a part that is run again loses anything.
    shell.run("merge b c --save b").prints("320.0").is_quiet();
    shell.pipe("sum --save c --part c", "400").is_quiet();
    assert_eq!(names(&shell), [".a.~1~", ".a.~2~", "a", "b", "c"]);
}

#[test]
fn a_report_replaces_an_older_report() {
    let shell = Shell::new();
    shell.run(&format!("{STUDY} --out report.html")).output();
    shell.run("study burgers --quick --out report.html").output();
    assert!(String::from_utf8(shell.read("report.html")).unwrap().contains("study burgers"));
    assert_eq!(names(&shell), ["report.html"]);
}

#[test]
fn a_failure_leaves_the_saved_file_as_it_was() {
    let shell = Shell::with(&[("data", "1\n")]);
    shell.pipe("sum --save state", "7\n").output();
    let old = shell.read("state");
    shell.pipe("sum --save state", "1\nx\n").refuses(&["line 2"]);
    shell.run("sum data --save state --on model --faults loss=1 --timeout 0.05").fails(3, &[]);
    shell.run("sum data --save absent/state").refuses(&["--save absent/state"]);
    assert_eq!(shell.read("state"), old);
    assert_eq!(names(&shell), ["data", "state"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_cannot_print_writes_nothing() {
    let shell = Shell::with(&[("data", "1\n")]);
    shell.pipe("sum --save state", "7\n").output();
    shell.pipe("sum --save other", "8\n").output();
    let old = shell.read("state");
    let commands =
        ["sum data --save state", "merge state other --save state", &format!("{STUDY} --out page")];
    for command in commands {
        let output = shell.command(command).stdout(File::create("/dev/full").unwrap()).output();
        Outcome::new(command.into(), output.unwrap()).refuses(&["No space left"]);
    }
    assert_eq!(shell.read("state"), old);
    assert_eq!(names(&shell), ["data", "other", "state"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_is_killed_leaves_no_file() {
    use std::io::Read;

    let rows: String = (0..50_000).map(|key| format!("{key},1\n")).collect();
    let shell = Shell::with(&[("data", &format!("k,x\n{rows}"))]);
    let mut child = shell.command("sum data --by k --save state").spawn().unwrap();
    // The new state is written by now, and the rest of the table waits for room in the pipe.
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(names(&shell), ["data"]);
}
