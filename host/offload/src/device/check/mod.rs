//! One conformance suite for any device on any link.
//!
//! ```
//! use exacta::device::{Options, check::check};
//! # let mut config = exacta_core::offload::DeviceConfig::new(exacta::link::Model::DEVICE);
//! # config.formats = [exacta_core::FormatId::F32].into_iter().collect();
//! # let mut link = exacta::link::Model::with_device(config);
//!
//! let report = check(&mut link, &Options::default(), |finding| println!("{finding:?}"))?;
//! assert!(report.passed());
//! # Ok::<(), exacta::device::Error>(())
//! ```

mod arithmetic;
#[doc(hidden)]
pub mod cases;
mod conformance_run;
mod lanes;
mod protocol;
mod refusals;
mod streams;

use std::time::Duration;

use self::conformance_run::{Checked, ConformanceRun, Failure};
use super::{Error, Options, Peer, find_one};
use crate::link::Link;

/// The outcome of one check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// What was checked, such as `duplicates` or `f64 terms`.
    pub name: String,
    /// The first thing that the device did wrong, if any.
    pub failure: Option<String>,
}

impl Finding {
    #[doc(hidden)]
    pub fn new(name: &str, failure: Option<String>) -> Self {
        Self { name: name.into(), failure }
    }
}

/// How fast a device went, by its link's clock.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Throughput {
    /// The format of the terms.
    pub format: exacta_core::FormatId,
    /// Terms a second in one long sum.
    pub terms_per_second: f64,
    /// Frames of that sum that had to be repeated.
    pub retransmits: u64,
    /// Three-term sums a second, in batches.
    pub reductions_per_second: f64,
    /// The shortest round trip of a hello.
    pub round_trip: Duration,
}

/// What [`check`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The device.
    pub peer: Peer,
    /// Every check, in order.
    pub findings: Vec<Finding>,
    /// The speed, unless its check failed.
    pub throughput: Option<Throughput>,
}

impl Report {
    /// Whether every check passed.
    pub fn passed(&self) -> bool {
        self.findings.iter().all(|finding| finding.failure.is_none())
    }
}

/// Tests the device against `docs/reference/protocol.md` and the CPU's arithmetic, and measures its
/// speed. Its lanes are tested if it declares any. `progress` sees each finding as it is made.
///
/// It needs the device to itself, and waits for a lease to lapse.
///
/// # Errors
/// Those of [`Device::open`](super::Device::open), [`Error::Busy`], and [`Error::Stalled`] if the
/// device stops answering altogether. A device that misbehaves is a finding, not an error.
pub fn check(
    link: &mut dyn Link,
    options: &Options,
    mut progress: impl FnMut(&Finding),
) -> Result<Report, Error> {
    let peer = find_one(&mut &mut *link, options)?;
    let mut run = ConformanceRun::new(link, peer, options.timeout);
    let mut findings = Vec::new();
    let mut check_one = |name: &str, test: &mut dyn FnMut(&mut ConformanceRun) -> Checked| {
        let finding = Finding::new(name, run.run_check(test)?);
        progress(&finding);
        findings.push(finding);
        Ok::<(), Error>(())
    };

    check_one("hello", &mut protocol::hello)?;
    for format in cases::formats(peer.description.formats) {
        check_one(&format!("{format} terms"), &mut |run| arithmetic::terms(run, format))?;
    }
    for format in cases::formats(peer.description.result_formats) {
        check_one(&format!("{format} rounding"), &mut |run| arithmetic::rounding(run, format))?;
    }
    check_one("batches", &mut arithmetic::batches)?;
    check_one("contexts", &mut protocol::contexts)?;
    check_one("duplicates", &mut protocol::duplicates)?;
    check_one("gaps", &mut protocol::gaps)?;
    check_one("malformed requests", &mut refusals::malformed)?;
    check_one("damaged frames", &mut refusals::damaged)?;
    check_one("rival lease", &mut protocol::rival)?;
    check_one("lease lapse", &mut protocol::lapse)?;
    if let Some(sizes) = peer.description.lanes {
        use lanes::{arithmetic, protocol, refusals};

        check_one("lane memory", &mut |run| protocol::memory(run, sizes))?;
        for format in cases::formats(sizes.formats) {
            let name = |what| format!("{format} lane {what}");
            check_one(&name("products"), &mut |run| arithmetic::products(run, sizes, format))?;
            check_one(&name("totals"), &mut |run| arithmetic::totals(run, sizes, format))?;
            let quotients = name("quotients and roots");
            check_one(&quotients, &mut |run| arithmetic::quotients(run, sizes, format))?;
        }
        check_one("lane refusals", &mut |run| refusals::refusals(run, sizes))?;
        check_one("lane sequence numbers", &mut |run| protocol::exactly_once(run, sizes))?;
        check_one("lane queues", &mut |run| protocol::queues(run, sizes))?;
    }
    check_one("faulty link", &mut streams::faulty)?;
    let mut throughput = None;
    check_one("throughput", &mut |run| {
        streams::throughput(run).map(|found| throughput = Some(found))
    })?;
    Ok(Report { peer, findings, throughput })
}

/// Fails the check with a message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::device::check::Failure::Wrong(format!($($message)+)));
        }
    };
}
use ensure;
