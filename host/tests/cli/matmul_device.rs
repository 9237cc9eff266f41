//! `matmul` on the software device.

use exacta_core::{FormatId, Rounding};
use exacta_tests::oracle;
use exacta_tests::terms::band;
use serde_json::json;

use crate::support::Shell;

fn csv(values: &[f32], width: usize) -> String {
    let row = |row: &[f32]| row.iter().map(|x| format!("{x:e}")).collect::<Vec<_>>().join(",");
    values.chunks(width).map(|it| row(it) + "\n").collect()
}

/// The files `a.csv` and `b.csv`, and their values.
fn factors([m, k, n]: [usize; 3]) -> (Shell, Vec<f32>, Vec<f32>) {
    let (a, b) = (band(1, m * k, 9, 30), band(2, k * n, 9, 30));
    (Shell::with(&[("a.csv", &csv(&a, k)), ("b.csv", &csv(&b, n))]), a, b)
}

#[test]
fn the_lanes_give_the_oracle_s_bits_through_faults() {
    let (shell, a, b) = factors([20, 30, 90]);
    let faults = "--faults loss=0.1,dup=0.1,reorder=0.1,corrupt=0.05,reset=0.05,seed=1";
    let args =
        format!("matmul a.csv b.csv --as f32 --round up --on model --verify --json {faults}");
    let report = shell.run(&args).says(&["verified: model and the CPU"]).json();
    assert_eq!(report["verified"], true);
    assert_eq!(report["resident"]["products"], 20 * 30 * 90);
    assert_ne!(report["link"]["recoveries"], 0);
    for (i, j) in (0..20).flat_map(|i| (0..90).map(move |j| (i, j))) {
        let column: Vec<_> = b.iter().skip(j).step_by(90).copied().collect();
        let expected = oracle::dot(&a[i * 30..][..30], &column, FormatId::F32, Rounding::Up);
        let found: f32 = report["values"][i][j].as_str().unwrap().parse().unwrap();
        assert_eq!(u64::from(found.to_bits()), expected.unwrap().value);
    }
}

#[test]
fn a_matrix_that_fills_the_lanes_takes_its_vectors_with_no_pause() {
    let (shell, ..) = factors([256, 256, 1000]);
    let report = shell.run("matmul a.csv b.csv --as f32 --on model --out c.npy --json").json();
    let [products, seconds] = ["products", "seconds"].map(|it| report["resident"][it].as_f64());
    assert_eq!(products, Some(65_536_000.0));
    // The link alone would take 108.7 ms.
    assert!((0.1086..0.1093).contains(&seconds.unwrap()), "{report}");
}

#[test]
fn terms_that_were_streamed_do_not_count_as_resident() {
    let (shell, ..) = factors([3, 4, 2]);
    shell.write("s.mtx", "%%MatrixMarket matrix coordinate real general\n2 4 1\n2 3 0.5\n");
    let cases = [
        ("a.csv b.csv", "lanes lack f64"),
        ("a.csv b.csv --as f32 --to f64", "--to"),
        ("s.mtx b.csv --as f32", "sparse"),
    ];
    for (args, note) in cases {
        let run = shell.run(&format!("matmul {args} --on model --verify --json"));
        let report = run.says(&["the terms were streamed", note]).json();
        assert_eq!(report["resident"], json!({"products": 0, "seconds": 0.0}));
        assert_eq!(report["values"], shell.run(&format!("matmul {args} --json")).json()["values"]);
    }
}

#[test]
fn a_place_that_does_not_suit_prints_no_number() {
    let (shell, ..) = factors([3, 4, 2]);
    shell.run("matmul a.csv b.csv --verify").refuses(&["--verify", "--on model"]);
    shell.run("matmul a.csv b.csv --faults loss=0.1").refuses(&["--faults", "--on model"]);
    shell.run("matmul a.csv b.csv --as f32 --on model --faults loss=1").fails(3, &["--faults"]);
    shell.run("matmul a.csv b.csv --as f32 --on model --faults reset=0.9").fails(3, &["--faults"]);
}
