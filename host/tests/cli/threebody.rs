//! `study threebody`. Its numerical claims are tested beside its code.

use serde_json::Value;

use crate::support::{Outcome, Shell, pipe};

const BRIEF: &str = "study threebody --duration 1 --ensemble 2 --json";
const BODIES: &str = "mass,x,y,vx,vy\n3,1,3,0,0.25\n4,-2,-1,0,0\n5,1,-1,-0.5,0\n";

fn each<'a>(list: &'a Value, key: &'a str) -> impl Iterator<Item = &'a Value> {
    list.as_array().unwrap().iter().map(move |item| &item[key])
}

fn says(object: &Value, words: &str) -> bool {
    let mut findings = object["findings"].as_array().unwrap().iter();
    findings.any(|finding| finding.as_str().unwrap().contains(words))
}

fn from_file(text: &str, options: &str) -> Outcome {
    Shell::with(&[("b.csv", text)]).run(&format!("{BRIEF} --scenario b.csv {options}"))
}

#[test]
fn exact_totals_remove_some_rounding_and_all_dependence_on_the_schedule() {
    let object = Shell::new().run("study threebody --duration 8 --ensemble 1 --json").json();
    let variants = &object["quality"]["steps"][1]["variants"];
    let largest = |errors: &Value| {
        errors["curve"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it.as_f64().unwrap())
            .fold(0.0, f64::max)
    };
    let errors: Vec<_> = each(variants, "rounding").map(largest).collect();
    let [plain, compensated, exact, single, single_exact, posit, _] = errors[..] else { panic!() };
    assert!(0.0 < exact && exact.max(compensated) < plain / 3.0 && plain < 1e-12, "{errors:?}");
    assert!(1e-9 < posit && posit < single_exact && single_exact < single / 3.0, "{errors:?}");

    // At t = 2, from a separate program in exact fractions, with its own rounding to each format.
    let expected = [
        5.0618790328e-16,
        3.5731406150e-17,
        3.5731406150e-17,
        8.9747877407e-7,
        5.8312592632e-8,
        3.1528691762e-9,
        2.6313517692e-8,
    ];
    let found = each(&object["quality"]["steps"][0]["variants"], "rounding");
    for (errors, expected) in found.zip(expected) {
        let error = errors["curve"][32].as_f64().unwrap();
        assert!((error / expected - 1.0).abs() < 1e-9, "{error:e} for {expected:e}");
    }

    let force_sum = &object["reproducibility"]["force_sum"];
    let steady: Vec<_> = each(&force_sum["variants"], "distinct").map(|it| it == 1).collect();
    assert_eq!(steady, [false, true, true, false, true, true, true]);
    assert!(force_sum["bodies"].as_u64() >= Some(256));
    assert!(says(&object, "Both horizons are beyond 8") && !says(&object, "each bit buys"));
    assert!(says(&object, "discretization hides the arithmetic of f64 plain"));
}

#[test]
fn a_device_gives_the_cpus_trajectory_through_faults_and_on_any_thread_count() {
    let shell = Shell::new();
    let one_thread = shell.command(BRIEF).env("RAYON_NUM_THREADS", "1").output().unwrap();
    let cpu = Outcome::new(BRIEF.into(), one_thread).json();
    let faults = "loss=0.1,dup=0.1,reorder=0.1,corrupt=0.1,reset=0.01,seed=1";
    let model = shell.run(&format!("{BRIEF} --on model --faults {faults}")).json();

    let [here, there] = [&cpu, &model].map(|it| &it["reproducibility"]["placement"]["variants"]);
    assert!(each(here, "crc32").eq(each(there, "crc32")) && each(here, "crc32").count() == 4);
    assert!(each(there, "states_compared").all(|count| count == 16 * 2));
    // Reports are compared by these, so they must never change.
    assert!(each(here, "crc32").eq(["60a99cc8", "708a9456", "eaad97c9", "ed0fdeaf"]));
    assert_eq!(cpu["quality"], model["quality"]);

    let [estimated, simulated] = [&cpu, &model].map(|it| &it["cost"]["link"][0]);
    assert!(estimated["basis"] == "estimated" && simulated["basis"] == "simulated");
    assert!(estimated["round_trips"] == 16 * 14 && simulated["round_trips"] == 16 * 14);
    // Two starts, six components, four operands of eight bytes.
    assert!(estimated["bytes_sent"].as_u64() > Some(16 * 14 * 2 * 6 * 4 * 8));
    assert!(simulated["bytes_sent"].as_u64() > estimated["bytes_sent"].as_u64());
    for object in [&cpu, &model] {
        let link = &object["cost"]["link"];
        assert!(each(link, "on_lanes").eq(&[false, true, true, true]));
        assert!(each(link, "round_trip_seconds").all(|it| it == 1e-3));
        assert!(link[0]["seconds"].as_f64() > Some(16.0 * 14.0 * 1e-3));
    }
    assert!(says(&cpu, "No device took part") && says(&model, "On model, all 128 states equal"));
}

#[test]
fn a_dead_link_gives_no_report() {
    Shell::new().run(&format!("{BRIEF} --on model --faults loss=1")).fails(3, &["no device"]);
}

#[test]
fn an_unconverged_reference_gives_no_report() {
    let shell = Shell::new();
    shell.run(&format!("{BRIEF} --out old.html")).output();
    let old = shell.read("old.html");
    for out in ["old.html", "new.html"] {
        let outcome = shell.run(&format!("{BRIEF} --tolerance 1e-30 --out {out}"));
        outcome.fails(1, &["not converged", "--tolerance"]);
    }
    assert!(shell.read("old.html") == old && !shell.path("new.html").exists());
}

#[test]
fn an_untidy_file_gives_the_clean_files_result() {
    let clean = from_file(BODIES, "").json();
    assert_eq!(clean["scenario"]["bodies"][0]["velocity"][1], 0.25);
    let untidy = "\u{feff}Name;X (m);Y (m);Z;V_x;V_y;M\r\nA;1;3;0;0;0,25;3\r\n\
                  B;-2;-1;0;0;0;4\r\n1999;1;-1;0;-0,5;0;5\r\n\r\n";
    let outcome = from_file(untidy, "");
    let object = outcome.says(&["units are not converted"]).json();
    assert_eq!(object["quality"], clean["quality"]);
    assert!(each(&object["scenario"]["bodies"], "name").eq(["A", "B", "1999"]));

    // As NumPy's `savetxt` writes it.
    let saved = format!("# {}", BODIES.replace(',', " "));
    assert_eq!(from_file(&saved, "").json()["scenario"], clean["scenario"]);
}

#[test]
fn the_units_change_no_error() {
    // Masses are 2^100 times as large, lengths 2^40 and times 2^20.
    let (mass, length, speed) = (2f64.powi(100), 2f64.powi(40), 2f64.powi(20));
    let row = |line: &str| {
        let cells = line.split(',').zip([mass, length, length, speed, speed]);
        let cells = cells.map(|(cell, unit)| format!("{:e}", cell.parse::<f64>().unwrap() * unit));
        cells.collect::<Vec<_>>().join(",") + "\n"
    };
    let rows: String = BODIES.lines().skip(1).map(row).collect();
    let (gravity, duration) = (length * speed * speed / mass, length / speed);
    let options = format!("--gravity {gravity:e} --duration {duration} --ensemble 2 --json");
    let scaled =
        pipe(&format!("study threebody --scenario - {options}"), format!("m,x,y,vx,vy\n{rows}"));
    let [scaled, plain] = [scaled, from_file(BODIES, "")].map(|outcome| outcome.json());
    assert_eq!(scaled["scenario"]["duration"], duration);
    assert_eq!(scaled["diagnostics"], plain["diagnostics"]);
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let with = |column: &str| {
        let cells = [column, "1", "1", "1"];
        BODIES.lines().zip(cells).map(|(row, cell)| format!("{row},{cell}\n")).collect()
    };
    let cases: [(String, &str); 13] = [
        (String::new(), "found 0 rows"),
        (BODIES.replace("4,-2,-1,0,0\n", ""), "found 2 rows"),
        (format!("{BODIES}1,9,9,0,0\n"), "more than 3 rows"),
        (BODIES.replace("mass,x,y,vx,vy\n", ""), "there is no header"),
        (BODIES.replace("vy", "py"), "with no vy"),
        (BODIES.replace("-2", "two"), "line 3"),
        (BODIES.replace("-2", ""), "write 0"),
        (BODIES.replace("-2", "nan"), "body 2"),
        (BODIES.replace("\n4", "\n-4"), "a mass is positive"),
        (BODIES.replace("-2", "1"), "bodies 2 and 3 start too close"),
        ("Dear reader,\nno bodies, here\n".into(), "the header mass,x,y,vx,vy"),
        (with("z"), "planar"),
        (with("G"), "--gravity"),
    ];
    for (text, cause) in cases {
        from_file(&text, "").refuses(&["b.csv", cause]);
    }
}

#[test]
fn options_past_their_limits_are_refused() {
    let cases = [
        ("--scenario burau", "burrau, figure-eight or a file"),
        ("--duration 1e9", "more than the limit"),
        ("--step 1e-30", "--step must be from"),
        ("--step 100 --duration 1", "longer than the whole run"),
        ("--softening -1", "give a number from 0.0"),
        ("--tolerance nan", "give a number"),
        ("--ensemble 0", "1..=64"),
        ("--faults loss=0.1", "--on model"),
    ];
    for (options, cause) in cases {
        Shell::new().run(&format!("study threebody {options}")).refuses(&[cause]);
    }
}
