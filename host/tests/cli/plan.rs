//! `plan`, and `--on auto`. No test here judges a real time.

use serde_json::Value;

use crate::support::{Shell, exact_sum, lines, pipe, scattered};

fn plan(args: &str) -> Value {
    pipe(&format!("plan {args} --json"), "").json()
}

fn eligible(args: &str) -> Vec<String> {
    let plan = plan(&format!("{args} --on cpu"));
    let all = plan["candidates"].as_array().unwrap();
    assert_eq!(all.len(), 7);
    for candidate in all {
        let is_eligible = candidate["eligible"] == true;
        assert_eq!(candidate["reason"].is_null(), is_eligible, "{candidate}");
        assert_eq!(candidate["seconds"].is_null(), candidate["basis"] == "unknown");
    }
    let eligible: Vec<_> = all.iter().filter(|it| it["eligible"] == true).collect();
    let seconds = |it: &Value| it["seconds"].as_f64().unwrap();
    let cheapest = eligible.iter().min_by(|a, b| seconds(a).total_cmp(&seconds(b)));
    assert_eq!(&plan["chosen"], cheapest.map_or(&Value::Null, |it| *it));
    eligible.iter().map(|it| it["contract"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn without_a_bound_on_the_data_only_what_holds_for_all_data_is_eligible() {
    assert_eq!(eligible("sum --shape 1000"), ["exact"]);
    assert_eq!(eligible("sum --shape 1000 --require reproducible"), ["exact"]);
    assert_eq!(eligible("dot --shape 1000 --require reproducible"), ["exact", "rounded-products"]);
    assert_eq!(eligible("dot --shape 1000 --require 0.5"), ["exact"]);
    assert_eq!(eligible("matmul --shape 4,5,6 --require 0.5 --condition 1"), ["exact"]);
    // One rounding to f32 may cost 2^-24, which is 5.96e-8.
    assert_eq!(eligible("sum --shape 1000 --as f32 --require 6e-8"), ["exact"]);
    assert!(eligible("sum --shape 1000 --as f32 --require 5.9e-8").is_empty());
    assert!(eligible("sum --shape 1000 --as posit32 --require 0.5").is_empty());
}

#[test]
fn a_condition_number_admits_each_construction_at_its_published_bound() {
    let admitted = |operation: &str, ulps: f64, condition: f64| {
        let most = ulps * f64::EPSILON / 2.0;
        eligible(&format!("{operation} --shape 1024 --require {most:e} --condition {condition}"))
    };
    // In units of 2^-53, with condition C: Kahan 1 + 2C, a tree of height 10 10C, a fold 1023C.
    assert_eq!(admitted("sum", 200.0, 100.0), ["exact", "compensated", "neumaier"]);
    assert_eq!(admitted("sum", 999.0, 100.0), ["exact", "compensated", "kahan", "neumaier"]);
    assert!(admitted("sum", 1001.0, 100.0).contains(&"tree".into()));
    assert!(!admitted("sum", 1022.0, 1.0).contains(&"fold".into()));
    assert!(admitted("sum", 1024.0, 1.0).contains(&"fold".into()));
    // Rounding each product adds C, and Dot2 alone keeps the products' residuals.
    assert_eq!(admitted("dot", 100.0, 100.0), ["exact", "compensated"]);
    let with_rounded = ["exact", "compensated", "neumaier", "rounded-products"];
    assert_eq!(admitted("dot", 102.0, 100.0), with_rounded);
}

#[test]
fn a_simulated_device_is_timed_by_its_wire_and_chosen_only_when_alone() {
    let chosen = &plan("dot --shape 1e9 --as f32 --on model")["chosen"];
    let seconds = |part: &str| chosen[part]["seconds"].as_f64().unwrap();
    // 8 GB take 640 s at 100 Mb/s, and the frames' headers add a few percent.
    assert!((640.0..700.0).contains(&seconds("transfer")), "{chosen}");
    assert_eq!(chosen["seconds"], seconds("transfer") + seconds("waiting"));
    assert!(chosen["simulated"] == true && chosen["overlaps"] == true);
    assert!(chosen["basis"] == "estimated" && chosen["arithmetic"]["basis"] == "bound");

    // The lanes are sent each operand once, and a stream is sent two for each product.
    let product = |format| plan(&format!("matmul --shape 256 --as {format} --on model"));
    let [lanes, streamed] =
        ["f32", "f16"].map(|format| product(format)["chosen"]["seconds"].as_f64().unwrap());
    assert!((0.042..0.06).contains(&lanes) && (5.3..6.0).contains(&streamed), "{lanes} {streamed}");
}

#[test]
fn by_default_every_place_is_listed_but_the_network() {
    let places = |args: &str| {
        let plan = plan(&format!("sum --shape 10 --as posit32 {args}"));
        assert_eq!(plan["chosen"]["place"], "cpu");
        let all = plan["candidates"].as_array().unwrap();
        let exact = all.iter().filter(|it| it["contract"] == "exact");
        exact.map(|it| it["place"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(places(""), ["cpu", "cuda", "model", "rtl"]);
    assert_eq!(places("--on model --on auto --on cpu"), ["model", "cpu", "cuda"]);

    let table = pipe("plan sum --shape 10 --as posit32 --on cpu --on cuda", "");
    for line in ["\nexact,cpu,", "# not exact on cuda: a GPU takes", "# chosen: exact on cpu"] {
        assert!(table.output().contains(line), "{table:?}");
    }
}

#[test]
fn what_cannot_be_planned_is_refused() {
    let cases = [
        ("sum --shape 0", "at least 1"),
        ("sum --shape 1.5", "whole numbers"),
        ("dot --shape 3,4", "one length"),
        ("matmul --shape 1,2,3,4", "three lengths"),
        ("matmul --shape 1e7", "at most 1e18 terms"),
        ("sum --shape 1e300", "at most 1e18 terms"),
        ("sum --shape 9 --require nan", "finite"),
        ("sum --shape 9 --require close", "reproducible"),
        ("sum --shape 9 --condition 0.5", "at least 1"),
    ];
    for (args, words) in cases {
        pipe(&format!("plan {args}"), "").refuses(&[words]);
    }
}

#[test]
fn auto_gives_the_exact_bits() {
    let terms = scattered(1, 1000);
    assert_eq!(pipe("sum --on auto --json", lines(&terms)).bits(), [exact_sum(&terms)]);
    pipe("sum --on auto --as decimal", "0.1\n0.2\n").prints("0.3");
    pipe("sum --on auto --contract fold", "1e100\n1\n-1e100\n").prints("0.0");
    let shell = Shell::with(&[("a.csv", "1e100,1,-1e100\n1,2,3\n"), ("x.csv", "1\n2\n1\n")]);
    shell.run("matmul a.csv x.csv --on auto").prints("2.0\n8.0");
}
