//! `matmul`.

use serde_json::json;

use crate::support::{Shell, exact_dot, scattered};

const A: &str = "1e100,1,-1e100\n0.5,0.25,0\n";

fn shell() -> Shell {
    Shell::with(&[("a.csv", A), ("x.csv", "1\n2\n1\n"), ("b.csv", "1.0,0\n2,4\n1,0\n")])
}

fn market(kind: &str, body: &str) -> String {
    format!("%%MatrixMarket matrix {kind}\n% a comment\n{}\n", body.replace("; ", "\n"))
}

#[test]
fn each_entry_is_rounded_once() {
    let shell = shell();
    shell.run("matmul a.csv b.csv").prints("2.0,4.0\n1.0,1.0").is_quiet();
    shell.run("matmul a.csv x.csv").prints("2.0\n1.0");
    shell.pipe("matmul a.csv -", "1,2,1\n").prints("2.0\n1.0");
    shell.pipe("matmul a.csv b.csv --add -", "-2,0.5\n").prints("0.0,4.5\n-1.0,1.5");
    shell
        .pipe("matmul a.csv x.csv --add - --round up --to f32 --hex", "1e-300\n0\n")
        .prints("0x1.000002p+1\n0x1p+0");
    shell.pipe("matmul - x.csv --as posit32", "1,2,3\n").prints("8.0");
    let expected = json!({"shape": [2], "format": "f64", "values": ["2.0", "1.0"]});
    assert_eq!(shell.run("matmul a.csv x.csv --json").json(), expected);
}

#[test]
fn a_file_that_is_written_reads_back() {
    let (shell, a, b) = (Shell::new(), scattered(1, 20 * 30), scattered(2, 30 * 9));
    let csv = |values: &[f64], width| -> String {
        let row =
            |row: &[f64]| row.iter().map(|x| format!("{x:e}")).collect::<Vec<_>>().join(",") + "\n";
        values.chunks(width).map(row).collect()
    };
    shell.write("a.csv", csv(&a, 30));
    shell.write("b.csv", csv(&b, 9));
    let run = shell.run("matmul a.csv b.csv --out c.npy --json --explain");
    assert_eq!(
        run.says(&["exact path: 0 of 180 results"]).json(),
        json!({"shape": [20, 9], "format": "f64"})
    );

    let column = |j| b.iter().skip(j).step_by(9).copied().collect::<Vec<_>>();
    let expected: Vec<_> =
        a.chunks(30).flat_map(|row| (0..9).map(|j| exact_dot(row, &column(j)))).collect();
    let file = shell.read("c.npy");
    let (header, values) = file.split_at(128);
    assert!(header.starts_with(
        b"\x93NUMPY\x01\x00\x76\x00{'descr': '<f8', 'fortran_order': False, 'shape': (20, 9), }"
    ));
    assert!(
        values
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| u64::from_le_bytes(bytes))
            .eq(expected.iter().copied())
    );

    shell.write(
        "eye.mtx",
        market(
            "coordinate pattern general",
            &(1..=9).fold("9 9 9".into(), |body: String, i| format!("{body}; {i} {i}")),
        ),
    );
    shell.run("matmul c.npy eye.mtx --out c.csv").prints("").says(&["eye.mtx", "zeros"]);
    let text = String::from_utf8(shell.read("c.csv")).unwrap();
    assert!(
        text.trim()
            .split([',', '\n'])
            .map(|cell| cell.parse::<f64>().unwrap().to_bits())
            .eq(expected)
    );
    shell.run("matmul c.npy eye.mtx --out c.csv").prints("");
}

#[test]
fn a_vector_keeps_its_one_axis_and_narrow_files_are_widened() {
    let shell = shell();
    shell.run("matmul a.csv x.csv --to f16 --out v.npy").prints("");
    assert!(shell.read("v.npy").starts_with(
        b"\x93NUMPY\x01\x00\x76\x00{'descr': '<f2', 'fortran_order': False, 'shape': (2,)"
    ));
    let expected = json!({"shape": [3], "format": "f64", "values": ["2.0", "8.0", "2.0"]});
    assert_eq!(shell.run("matmul b.csv v.npy --json").json(), expected);
    assert_eq!(
        shell.run("matmul v.npy v.npy --json").json(),
        json!({"shape": [], "format": "f16", "values": "5.0"})
    );
}

fn npy(shape: &str, order: &str, values: impl IntoIterator<Item = f64>) -> Vec<u8> {
    let header = format!("{{'descr': '<f8', 'fortran_order': {order}, 'shape': {shape}}}");
    let start = [&b"\x93NUMPY\x01\x00\x76\x00"[..], format!("{header:117}\n").as_bytes()].concat();
    start.into_iter().chain(values.into_iter().flat_map(f64::to_le_bytes)).collect()
}

#[test]
fn a_npy_file_has_any_shape_and_order() {
    let (shell, values) = (shell(), [1.0, 2.0, 3.0, 4.0, 1e9, 6.0]);
    for (order, expected, place) in [
        ("False", "8.0\n2000000010.0", "row 2, column 2"),
        ("True", "1000000007.0\n16.0", "row 1, column 3"),
    ] {
        shell.write("m.npy", npy("(2, 3)", order, values));
        shell.run("matmul m.npy x.csv").prints(expected);
        shell.run("matmul m.npy x.csv --as f16").refuses(&[place]);
    }
    shell.write("tall.npy", npy("(2, 0)", "False", []));
    shell.write("flat.npy", npy("(0, 1)", "False", []));
    shell.run("matmul tall.npy flat.npy").prints("0.0\n0.0");
    shell.write("wide.npy", npy("(1, 100001)", "False", vec![1.0; 100_001]));
    shell.write("long.npy", npy("(100001,)", "False", vec![2.0; 100_001]));
    shell.run("matmul wide.npy long.npy").prints("200002.0");
}

#[test]
fn row_labels_and_names_do_not_pass_for_data() {
    let shell = shell();
    for header in [",p,q", ",0,1", "\"\",\"V1\",\"V2\""] {
        let saved = format!("{header}\n0,1,0\n1,2,4\n2,1,0\n");
        shell.pipe("matmul a.csv -", saved).prints("2.0,4.0\n1.0,1.0").says(&["row labels"]);
    }
    shell.pipe("matmul a.csv -", "0,1.5\n1,2\n2,1.5\n").says(&["counts the rows"]);
    let outcome = shell.pipe("matmul a.csv - --header", "0,1\n1,0\n2,4\n1,0\n");
    outcome.prints("1.0,1.0").says(&["a.csv", "as names"]);
}

#[test]
fn matrix_market_has_every_layout() {
    let shell = Shell::with(&[("x.csv", "1\n10\n100\n")]);
    for (kind, body, expected) in [
        ("coordinate real general", "2 3 4; 1 1 1e100; 2 3 .5; 1 1 7; 1 1 -1e100", "7.0\n50.0"),
        ("coordinate integer symmetric", "3 3 2; 1 1 2; 3 2 3", "2.0\n300.0\n30.0"),
        ("coordinate real skew-symmetric", "3 3 1; 2 1 4", "-40.0\n4.0\n0.0"),
        ("coordinate pattern general", "1 3 2; ; 1 3; 1 2", "110.0"),
        ("array real general", "2 3; 1; 2; 3; 4; 5; 6", "531.0\n642.0"),
        ("array integer symmetric", "3 3; 1; 2; 3; 4; 5; 6", "321.0\n542.0\n653.0"),
        ("Array Real Skew-Symmetric", "3 3; 1; 2; 3", "-210.0\n-299.0\n32.0"),
    ] {
        shell.pipe("matmul - x.csv", market(kind, body)).prints(expected).is_quiet();
        shell
            .pipe("matmul - x.csv", format!("\u{feff}{}", market(kind, body).replace('\n', "\r\n")))
            .prints(expected);
    }
    shell.write("infinite.csv", "inf\n1\n");
    shell
        .pipe("matmul - infinite.csv", market("coordinate real general", "1 2 1; 1 2 3"))
        .prints("3.0");
}

#[test]
fn a_damaged_matrix_market_file_is_refused() {
    let shell = shell();
    for (kind, body, words) in [
        ("coordinate real general", "2 3 1; 3 1 1", "line 4: row 3 is not from 1 to 2"),
        ("coordinate real general", "2 3 1; 1 0 1", "column 0"),
        ("coordinate real general", "2 3 2; 1 1 1", "truncated"),
        ("coordinate real general", "2 3 1; 1 1 1; 1 2 1", "one more"),
        ("coordinate real general", "2 3 1; 1 1 1 0", "expected row, column, value"),
        ("coordinate real general", "2 3 1; 1 1 1,5", "1,5"),
        ("coordinate complex general", "2 3 0", "complex"),
        ("coordinate real symmetric", "2 3 0", "square"),
        ("coordinate real symmetric", "3 3 2; 1 2 1; 2 1 1", "one triangle"),
        ("coordinate real skew-symmetric", "3 3 1; 2 2 1", "diagonal"),
        ("array real general", "4000000000 4000000000; 1", "truncated"),
    ] {
        shell.pipe("matmul - x.csv", market(kind, body)).refuses(&["standard input", words]);
    }
    let twice = market("coordinate real general", "3 1 2; 2 1 1; 2 1 1");
    shell.pipe("matmul a.csv -", twice).refuses(&["(2, 1) is listed twice"]);
}

#[test]
fn what_does_not_suit_is_refused_and_nothing_is_lost() {
    let shell = shell();
    shell.run("matmul a.csv a.csv").refuses(&["a.csv and a.csv", "(2, 3) and (2, 3)"]);
    shell.run("matmul a.csv x.csv --add b.csv").refuses(&["b.csv", "(3, 2)", "(2,)"]);
    shell.pipe("matmul - x.csv", "1,2,3\n4,,6\n").refuses(&["line 2", "missing"]);
    shell.pipe("matmul - x.csv", "").refuses(&["no rows"]);
    shell.run("matmul - -").refuses(&["only once"]);
    shell.run("matmul a.csv x.csv --out a.csv").refuses(&["replace the input"]);
    shell.write("ledger.csv", "amount\n1\n");
    shell.run("matmul a.csv x.csv --out ledger.csv").refuses(&["would be lost"]);
    shell.run("matmul a.csv x.csv --out c.mtx").refuses(&[".npy or CSV"]);
    shell.run("matmul a.csv x.csv --to bf16 --out c.npy").refuses(&["bf16"]);
    shell.run("matmul a.csv x.csv --to posit32 --round up").refuses(&["--round"]);
    assert_eq!(shell.read("a.csv"), A.as_bytes());

    let tall = market("coordinate real general", "1000000000000000 3 0");
    shell.pipe("matmul - b.csv", tall).refuses(&["no room", "(1000000000000000, 2)"]);
}
