//! `exacta device check`.

use clap::Args;
use exacta::device::check::{Finding, Report, Throughput, check};
use exacta::link::Link;
use exacta_engine::{Error, Place, Result, Route};
use serde_json::{Value, json};

use super::gpu;
use crate::cli::output::{print, print_json};
use crate::cli::place_args::{PlaceArgs, advise, route_of};

/// Test a device against the protocol and the CPU's arithmetic, and measure its throughput
#[derive(Args)]
#[command(after_help = "Example:\n  exacta device check --on model")]
#[command(mut_arg("on", |on| {
    on.required(true).default_value(None).help("The device: model, rtl, cuda or eth:IFACE[@MAC][/LINK]")
}))]
pub struct Check {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    place: PlaceArgs,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let place = self.place.place(&[])?;
        let mut printed = Ok(());
        let progress = |finding: &Finding| {
            if !self.json && printed.is_ok() {
                printed = print(line(finding));
            }
        };
        let examined = match &place {
            Place::Cuda => gpu::examine(progress),
            place => examine(route_of(place)?, progress),
        };
        let (findings, summary, object) = examined.map_err(|error| advise(&place, error))?;
        printed?;
        self.conclude(&findings, summary, object)
    }

    /// Prints what was learnt of the device, with the findings and their verdict.
    fn conclude(&self, findings: &[Finding], summary: String, mut object: Value) -> Result<()> {
        let failed = findings.iter().filter(|finding| finding.failure.is_some());
        let failed: Vec<_> = failed.map(|finding| finding.name.as_str()).collect();
        if self.json {
            let entry = |Finding { name, failure, .. }: &Finding| match failure {
                None => json!({"name": name, "passed": true}),
                Some(failure) => json!({"name": name, "passed": false, "failure": failure}),
            };
            object["passed"] = failed.is_empty().into();
            object["checks"] = findings.iter().map(entry).collect();
            print_json(&object)?;
        } else {
            let (word, all) = (if failed.is_empty() { "passed" } else { "FAILED" }, findings.len());
            let passed = all - failed.len();
            print(format!("\n{summary}\nverdict     {word}: {passed} of {all} checks ok"))?;
        }
        match failed.as_slice() {
            [] => Ok(()),
            names => {
                Err(Error::check(format!("the device does not conform: {}", names.join(", "))))
            }
        }
    }
}

/// The findings, and the device's name and speed as text and as JSON.
fn examine(route: &Route, progress: impl FnMut(&Finding)) -> Result<(Vec<Finding>, String, Value)> {
    let mut link = route.link()?;
    let report =
        check(&mut link, &route.options(), progress).map_err(|error| route.explain(error))?;
    let (summary, object) = (summary(&report, &link), object(&report, &link));
    Ok((report.findings, summary, object))
}

fn line(Finding { name, failure, .. }: &Finding) -> String {
    match failure {
        None => format!("ok      {name}"),
        Some(failure) => format!("FAILED  {name}: {failure}"),
    }
}

fn bits_per_second(speed: &Throughput) -> f64 {
    speed.terms_per_second * 8.0 * speed.format.size() as f64
}

fn summary(report: &Report, link: &impl Link) -> String {
    let (name, address) = (report.peer.description.name(), report.peer.address);
    let mut lines = vec![format!("device      {name} at {address}, by {}", link.backend())];
    if let Some(speed) = &report.throughput {
        let clock = if link.is_simulated() { " (simulated time)" } else { "" };
        lines.extend([
            format!(
                "long sum    {:.0} {} terms/s, {:.1} Mb/s, {} frames repeated{clock}",
                speed.terms_per_second,
                speed.format,
                bits_per_second(speed) / 1e6,
                speed.retransmits
            ),
            format!("batches     {:.0} three-term sums/s{clock}", speed.reductions_per_second),
            format!("round trip  {:.1?}{clock}", speed.round_trip),
        ]);
    }
    lines.join("\n")
}

fn object(report: &Report, link: &impl Link) -> Value {
    let mut object = json!({
        "device": {
            "name": report.peer.description.name(),
            "address": report.peer.address.to_string(),
        },
        "link": {"backend": link.backend()},
    });
    if let Some(speed) = &report.throughput {
        object["throughput"] = json!({
            "format": speed.format.to_string(),
            "terms_per_second": speed.terms_per_second,
            "bits_per_second": bits_per_second(speed),
            "retransmits": speed.retransmits,
            "reductions_per_second": speed.reductions_per_second,
            "round_trip_seconds": speed.round_trip.as_secs_f64(),
            "simulated": link.is_simulated(),
        });
    }
    object
}
