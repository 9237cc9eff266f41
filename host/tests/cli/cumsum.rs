//! `exacta cumsum`.

use std::io::{Read, Write};

use crate::arrays::{npy, vector};
use crate::support::{Shell, exact_sum, lines, pipe, scattered};

const LEDGER: &str =
    "account,amount,fee\nwest,0.1,1\neast,1e100,2\nwest,0.2,\neast,1,4\neast,-1e100,5\n";

#[test]
fn each_prefix_is_rounded_from_the_exact_one() {
    pipe("cumsum --as f32", "16777216\n1\n1\n1\n")
        .prints("16777216.0\n16777216.0\n16777218.0\n16777220.0");
    pipe("cumsum --as f32 --to f64", "16777216\n1\n").prints("16777216.0\n16777217.0");
    pipe("cumsum --as f32 --round up --hex", "1\n1e-9\n").prints("0x1p+0\n0x1.000002p+0");
    pipe("cumsum --as f16 --to decimal", "0.1\ninf\n-inf\n").prints("0.0999755859375\ninf\nnan");
}

#[test]
fn groups_and_windows_keep_their_totals_from_batch_to_batch() {
    let x = scattered(1, 60_000);
    let key = |row: usize| row * row % 7;
    let table: String =
        x.iter().enumerate().map(|(row, x)| format!("k{},{x:e}\n", key(row))).collect();
    let shell = Shell::with(&[("t.csv", &format!("k,x\n{table}"))]);
    for (option, window) in
        [("", usize::MAX), ("--window 9", 9), ("--window 9000 --threads 1", 9000)]
    {
        let outcome = shell.run(&format!("cumsum t.csv --by k {option}"));
        let rows: Vec<_> = outcome.output().lines().collect();
        assert_eq!((rows[0], rows.len()), ("k,x", 1 + x.len()));
        for row in [0, 5, 20_011, 59_999] {
            let own = (0..=row).rev().filter(|&it| key(it) == key(row)).take(window);
            let total = f64::from_bits(exact_sum(&own.map(|it| x[it]).collect::<Vec<_>>()));
            let (name, text) = rows[1 + row].split_once(',').unwrap();
            assert_eq!((name, text.parse()), (&format!("k{}", key(row))[..], Ok(total)));
        }
    }
}

#[test]
fn what_leaves_a_window_leaves_no_trace() {
    pipe("cumsum --window 2 --as f64", "1e300\nnan\ninf\n0.1\n0.2\n-0\n-0\n")
        .prints("1e300\nnan\nnan\ninf\n0.30000000000000004\n0.2\n-0.0");
    pipe("cumsum --window 2 --as decimal --to f64 --round down", "1\n-1\n0\n0\n")
        .prints("1.0\n-0.0\n-1.0\n0.0");
}

#[test]
fn decimals_keep_every_digit_and_a_missing_value_keeps_its_row() {
    let big = format!("1{}1", "0".repeat(99));
    pipe("cumsum --by account --as decimal --skip-missing", LEDGER)
        .prints(&format!(
            "account,amount,fee\nwest,0.1,1\neast,1e100,2\nwest,0.3,1\neast,{big},6\neast,1,11"
        ))
        .says(&["skipped 1 missing value"]);
    pipe("cumsum -c fee --window 2 --as decimal --skip-missing", LEDGER)
        .prints("fee\n1\n3\n2\n4\n9");
    pipe("cumsum", LEDGER).refuses(&["line 4", "--skip-missing"]);
}

#[test]
fn long_integers_in_a_typed_file_are_exact() {
    // The first batches fit an f64, and the later ones do not.
    let terms = [vec![1; 100_000], vec![i64::MAX, 1 - i64::MAX], vec![1; 100_000]].concat();
    let shell = Shell::new();
    shell.write("x.npy", vector("<i8", &terms));
    assert!(shell.run("cumsum x.npy").output().ends_with("\n200001.0"));
    let outcome = shell.run("cumsum x.npy --window 3");
    assert_eq!(
        outcome.output().lines().skip(100_001).step_by(3).take(2).collect::<Vec<_>>(),
        ["2.0", "3.0"]
    );
}

#[test]
fn files_and_json_hold_the_same_totals() {
    let shell = Shell::with(&[
        ("t.csv", "k,x,y\n=a,1,0.5\nb,2,0.25\n=a,4,1\n"),
        ("other.csv", "p,q\n1,2\n"),
    ]);
    // The second run replaces the first one's file.
    for _ in 0..2 {
        shell.run("cumsum t.csv --by k --out c.csv").prints("");
        assert_eq!(shell.read("c.csv"), b"k,x,y\n'=a,1.0,0.5\nb,2.0,0.25\n'=a,5.0,1.5\n");
        shell
            .run("cumsum t.csv --as f32 --out c.npy --json")
            .prints(r#"{"by":[],"columns":["x","y"],"format":"f32","count":3}"#);
    }
    let (file, values) = (shell.read("c.npy"), [1f32, 0.5, 3.0, 0.75, 7.0, 1.75]);
    assert_eq!(file[128..], *bytemuck::cast_slice::<_, u8>(&values));
    assert!(file[10..].starts_with(npy("'<f4'", "False", "(3, 2)", &[])[10..].trim_ascii_end()));
    let json = shell.run("cumsum t.csv -c x --by k --json").json();
    assert_eq!(json["rows"], serde_json::json!([["=a", "1.0"], ["b", "2.0"], ["=a", "5.0"]]));
    pipe("cumsum", "x\n").prints("x");
    assert_eq!(pipe("cumsum --json", "").json()["rows"], serde_json::json!([]));

    shell.run("cumsum t.csv --out t.csv").refuses(&["would replace the input"]);
    shell.run("cumsum t.csv --out other.csv").refuses(&["would be lost"]);
    shell.run("cumsum t.csv --as decimal --out d.npy").refuses(&["cannot hold decimals"]);
    shell.run("cumsum t.csv --window 0").refuses(&["--window"]);
    shell.run("cumsum t.csv --on model").refuses(&["on the CPU"]);
}

#[test]
fn a_late_fault_leaves_an_old_file_as_it_was() {
    let shell = Shell::with(&[("bad", &(lines(&scattered(2, 50_000)) + "x\n")), ("c.csv", "7\n")]);
    shell.run("cumsum bad --out c.csv").refuses(&["line 50001"]);
    assert_eq!(shell.read("c.csv"), b"7\n");
    shell.run("cumsum bad").says(&["line 50001"]).ended(2);
}

#[test]
fn it_streams_and_ends_when_its_reader_does() {
    let shell = Shell::new();
    let mut child = shell.command("cumsum --window 1000 --threads 2").spawn().unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let rows = "1.0000000000000000000000000000\n".repeat(1 << 12);
    let writer = std::thread::spawn(move || while stdin.write_all(rows.as_bytes()).is_ok() {});
    let mut text = vec![0; 14 << 20];
    stdout.read_exact(&mut text).unwrap();
    assert!(
        text.starts_with(b"1.0\n2.0\n")
            && text[10 << 20..].windows(8).any(|it| it == b"\n1000.0\n")
    );
    #[cfg(target_os = "linux")]
    assert!(crate::support::peak_megabytes(&child) < 20);
    drop(stdout);
    assert!(child.wait().unwrap().success());
    writer.join().unwrap();
}
