//! `--on rtl`, as a user types it.

use std::io::Write;
use std::process::{Command, Output};

/// Runs the program on a file whose two columns cancel but for their small terms.
fn exacta(args: &str) -> Output {
    let mut file = tempfile::NamedTempFile::with_suffix(".csv").unwrap();
    writeln!(file, "x,y\n32768,4096").unwrap();
    (0..1000).for_each(|_| writeln!(file, "0.5,0.125\n-0.25,0.125").unwrap());
    writeln!(file, "-32768,4096").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_exacta"));
    command.args(args.split(' ')).arg(file.path()).output().unwrap()
}

#[cfg(not(feature = "rtl"))]
#[test]
fn a_build_without_it_names_the_feature() {
    let output = exacta("dot --on rtl");
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--features rtl"));
}

#[cfg(feature = "rtl")]
mod simulated {
    use std::process::Command;

    use serde_json::Value;

    use super::exacta;

    fn verified(args: &str) -> Value {
        let output = exacta(&format!("{args} --on rtl --verify --json"));
        assert!(output.status.success(), "{args}: {}", String::from_utf8_lossy(&output.stderr));
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            (&report["verified"], &report["link"]["backend"]),
            (&true.into(), &"rtl".into())
        );
        report
    }

    #[test]
    fn every_format_gives_the_exact_sum_and_dot_product() {
        for format in ["f64", "f32", "f16", "bf16", "posit32", "bposit32"] {
            let value =
                |args| verified(&format!("{args} --as {format}"))["results"][0]["value"].clone();
            assert_eq!(value("sum -c x --to f64"), "250.0", "{format}");
            assert_eq!(value("dot --to f64"), "31.25", "{format}");
        }
    }

    #[test]
    fn faults_cost_frames_and_change_nothing() {
        let report = verified("dot --faults loss=0.2,dup=0.1,reorder=0.1,corrupt=0.1,seed=1");
        assert_eq!(report["results"][0]["value"], "31.25");
        assert_ne!(report["link"]["retransmits"], 0);
    }

    #[test]
    fn the_design_passes_the_conformance_suite() {
        let mut command = Command::new(env!("CARGO_BIN_EXE_exacta"));
        let output = command.args(["device", "check", "--on", "rtl", "--json"]).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(output.status.success() && report["passed"] == true, "{report}");
        assert_eq!(report["device"]["name"], "exacta-fpga");
    }

    #[test]
    fn three_bodies_take_the_cpus_trajectory() {
        let study = |place: &str| -> Value {
            let args = format!("study threebody --duration 0.5 --ensemble 2 --json --on {place}");
            let mut command = Command::new(env!("CARGO_BIN_EXE_exacta"));
            let output = command.args(args.split(' ')).output().unwrap();
            assert!(output.status.success(), "{args}: {}", String::from_utf8_lossy(&output.stderr));
            serde_json::from_slice(&output.stdout).unwrap()
        };
        let reports = ["cpu", "rtl --faults loss=0.1,dup=0.02,reset=0.01,seed=2"].map(study);
        for variant in 0..4 {
            let [cpu, rtl] = reports
                .each_ref()
                .map(|it| &it["reproducibility"]["placement"]["variants"][variant]);
            assert_eq!((&rtl["crc32"], &rtl["states_compared"]), (&cpu["crc32"], &16.into()));
            let link = &reports[1]["cost"]["link"][variant];
            assert!(link["retransmits"] != 0 && link["on_lanes"] == (variant > 0), "{link}");
        }
    }

    #[test]
    fn a_dead_cable_prints_no_number() {
        let output = exacta("dot --on rtl --faults loss=1");
        assert_eq!((output.status.code(), output.stdout.as_slice()), (Some(3), &[][..]));
    }
}
