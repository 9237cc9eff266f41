//! `exacta study` as a command. Each study's claims are tested beside its code.

use serde_json::Value;

use crate::support::Shell;

/// The JSON and the page of one quick run.
fn study(name: &str) -> (Value, String) {
    let old = "an old, longer report".repeat(10_000) + "<footer>Made by <code>exacta study pulse";
    let shell = Shell::with(&[("report.html", &old)]);
    let outcome = shell.run(&format!("study {name} --quick --json --out report.html"));
    outcome.is_quiet();
    let (object, page) = (outcome.json(), String::from_utf8(shell.read("report.html")).unwrap());
    let page = page.replace('−', "-").replace('\u{a0}', " ");
    // An image inside the page loads nothing, and its base64 may spell any word.
    let mut pieces = page.split("src=\"data:");
    let start = pieces.next().unwrap().to_owned();
    let page = pieces.fold(start, |page, piece| page + piece.split_once('"').unwrap().1);
    assert_eq!(object["study"], name);
    assert!(page.starts_with("<!DOCTYPE html>") && page.ends_with("</html>"));
    for outside in ["src=", "href=", "url(", "@import", "NaN"] {
        assert!(!page.contains(outside), "{outside}");
    }
    assert!(!outcome.output().contains("null"));
    for finding in object["findings"].as_array().unwrap() {
        assert!(page.contains(finding.as_str().unwrap()), "{finding}");
    }
    (object, page)
}

#[test]
fn the_pulse_report_has_the_numbers_of_its_json() {
    let (object, page) = study("pulse");
    let error = object["soliton"][3]["error"]["mixed"].as_f64().unwrap();
    assert!(page.contains(&format!("<td>{error:.1e}</td>")));
    assert!(page.contains("The mixed run agrees") && page.contains("The single run refuses"));
    assert_eq!(page.matches("<figure>").count(), 5);
}

#[test]
fn the_supercontinuum_report_has_the_numbers_of_its_json() {
    let (object, page) = study("supercontinuum");
    let (mixed, margin) = (&object["modes"][1], object["margin"]["db"].as_f64().unwrap());
    let error = mixed["errors"]["field"].as_f64().unwrap();
    assert!(mixed["precision"] == "mixed" && (1e-9..1e-3).contains(&error));
    assert!(page.contains(&format!("<td>{error:.1e}</td>")));
    assert!(page.contains(&format!("with {margin:.1} dB")));
    assert!(page.contains("mixed survives") && page.contains("passes all three noise tests"));
    assert_eq!(page.matches("<figure>").count(), 3);
}

#[test]
fn the_burgers_report_has_the_numbers_of_its_json() {
    let (object, page) = study("burgers");
    let floor = object["grids"][1]["space_floor_db"].as_f64().unwrap();
    assert!(page.contains(&format!("<td>{floor:.1}</td>")));
    assert!(page.contains("<li>f32 matches f64 on every grid (to 128 points)."));
    assert!(page.contains("nothing to recover"));
}

#[test]
fn the_threebody_report_has_the_numbers_of_its_json() {
    let (object, page) = study("threebody");
    let residual = object["diagnostics"][0]["reversal"].as_f64().unwrap();
    assert!(page.contains(&format!("<td>{residual:.1e}</td>")));
    assert!(page.contains("In fixed point the leapfrog returns to its start bit for bit."));
    assert!(page.contains("<code>exacta study threebody --quick --json --out report.html</code>"));
}

#[test]
fn the_ssb_report_has_the_numbers_of_its_json() {
    let (object, page) = study("ssb");
    let error = object["along_rows"][0]["error"]["subtraction"].as_f64().unwrap();
    assert!(page.contains(&format!("<td>{error:.1e}</td>")));
    assert!(page.contains("<li>f32 by shifted polynomials is safe"));
    assert!(object["budget"]["subtraction"]["ratio"].as_f64().unwrap() >= 1000.0);
}

#[test]
fn without_out_the_findings_are_printed() {
    let outcome = Shell::new().run("study burgers --quick");
    let text = outcome.says(&["--out burgers.html"]).output();
    assert!(text.starts_with("Here f32 is safe on every grid") && text.contains("- bf16 is above"));
}

#[test]
fn a_report_that_cannot_be_written_is_refused() {
    Shell::new().run("study burgers --out absent/report.html").refuses(&["absent/report.html"]);
}
