//! `--contract`, `--explain` and `compare`.

use serde_json::Value;

use crate::support::{exact_dot, lines, pipe, scattered};

fn pairwise(terms: &[f64]) -> f64 {
    match terms {
        [term] => *term,
        _ => pairwise(&terms.chunks(2).map(|pair| pair.iter().sum()).collect::<Vec<_>>()),
    }
}

#[test]
fn each_contract_gives_its_own_bits() {
    let terms = scattered(4, 50_000);
    let run = |args: &str| f64::from_bits(pipe(&format!("{args} --json"), lines(&terms)).bits()[0]);
    assert_eq!(run("sum --contract fold"), terms.iter().sum::<f64>());
    assert_eq!(run("dot -c 1 -c 1 --contract fold"), terms.iter().map(|x| x * x).sum::<f64>());
    assert_eq!(run("sum --contract tree --threads 1"), pairwise(&terms));
    assert_eq!(run("sum --contract tree --threads 3"), pairwise(&terms));

    let cancelling = "1\n1e100\n1\n-1e100\n";
    for (contract, sum) in [("kahan", "0.0"), ("neumaier", "2.0"), ("compensated", "2.0")] {
        pipe(&format!("sum --contract {contract}"), cancelling).prints(sum);
    }
    let nearly_square = "0x1.00000004p0 0x1.00000004p0\n-1 0x1.00000008p0\n";
    pipe("dot --hex", nearly_square).prints("0x1p-60");
    pipe("dot --contract rounded-products", nearly_square).prints("0.0");
}

#[test]
fn what_a_contract_does_not_permit_is_refused() {
    let cases = [
        ("sum --contract fold --on model", "on a device"),
        ("sum --contract tree --on model", "on a device"),
        ("sum --contract fold --threads 2", "across threads"),
        ("sum --contract compensated --threads 2", "across threads"),
        ("sum --contract tree --round up", "directed rounding"),
        ("sum --contract tree --to f32", "another format"),
        ("sum --contract fold --save state", "merging"),
        ("sum --contract fold --verify", "verifying"),
        ("sum --as posit32 --round down", "directed rounding"),
        ("sum --to bposit32 --round zero", "directed rounding"),
        ("stats --contract fold", "only --contract exact"),
    ];
    for (args, permission) in cases {
        pipe(args, "1\n").refuses(&["permit", permission]);
    }
}

#[test]
fn explain_leaves_standard_output_alone() {
    let kernel = exacta_core::exact::Kernel::detect().name();
    let words = ["contract: exact", "capacity: 2^63", kernel, "placement: cpu", "cost: 2 terms"];
    pipe("sum --explain", "1\n2\n").prints("3.0").says(&words);
    pipe("stats --explain", "1,2\n3,4\n5,6\n").says(&["exact path: 10 of 10 results"]);
    pipe("sum --explain --on model", "1\n2\n").says(&["placement: model", "frames"]);
    pipe("sum --explain --contract fold", "1\n2\n").says(&["contract: fold", "overflow"]);
}

fn row<'a>(comparison: &'a Value, contract: &str) -> &'a Value {
    comparison["results"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["contract"] == contract)
        .unwrap()
}

#[test]
fn compare_measures_error_and_fragility() {
    // The total is 4, whose ulp is 2^-50; a plain loop loses all of it.
    let terms = "0x1p60\n1\n1\n1\n1\n-0x1p60\n";
    let comparison = pipe("compare --json", terms).json();
    assert_eq!(comparison["condition"].as_f64().unwrap() as f32, 2f32.powi(59));

    let (exact, fold) = (row(&comparison, "exact"), row(&comparison, "fold"));
    assert_eq!((&exact["value"], &exact["error_ulps"]), (&"4.0".into(), &0.0.into()));
    assert_eq!((&fold["value"], &fold["error_ulps"]), (&"0.0".into(), &2f64.powi(52).into()));
    assert!(fold["bound"].as_f64() >= Some(4.0));
    assert_eq!(fold["changed_by_shuffling"], true);
    assert_eq!(exact["changed_by_shuffling"], false);

    pipe("compare --tolerance 1e-9", terms)
        .output()
        .lines()
        .find(|line| line.starts_with("fold,0.0,4.50e15,"))
        .unwrap();
    assert_eq!(pipe("compare --json --tolerance 0", terms).json()["fastest"], "exact");
    assert_eq!(
        pipe("compare --json --tolerance 1e-30", "1\n1e-20\n").json()["fastest"],
        Value::Null
    );
    pipe("compare", "a,b,c\n1,2,3\n").refuses(&["-c"]);
}

#[test]
fn compare_takes_two_columns_as_a_dot_product() {
    let (x, y) = (scattered(8, 3000), scattered(9, 3000));
    let table: String = x.iter().zip(&y).map(|(a, b)| format!("{a:e},{b:e}\n")).collect();
    let outcome = pipe("compare --json --tolerance 1e-6 --skip-missing", table + "1,NA\n");
    assert_eq!(outcome.bits()[0], exact_dot(&x, &y));

    let comparison = outcome.json();
    for (contract, changes) in
        [("exact", false), ("tree", false), ("rounded-products", false), ("fold", true)]
    {
        assert_eq!(row(&comparison, contract)["changed_by_threads"], changes, "{contract}");
    }
    assert_eq!(row(&comparison, "exact")["changed_by_shuffling"], false);
    let seconds = |row: &Value| row["seconds"].as_f64().unwrap();
    let fastest = seconds(row(&comparison, comparison["fastest"].as_str().unwrap()));
    assert!(comparison["results"].as_array().unwrap().iter().all(|row| seconds(row) >= fastest));
}
