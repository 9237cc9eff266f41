//! The FPGA design, simulated cycle by cycle, at the end of a simulated cable.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use exacta_fpga::{Fpga, LEASE};

use super::{Address, Link, Model};

/// A full frame takes less than this on the wire.
const FRAME_TIME: Duration = Duration::from_micros(125);

/// A link to the FPGA design, which Verilator runs in this process (cargo feature `rtl`).
///
/// Its time is simulated: frames cross the design's MII pins at 100 Mb/s, and a second of that
/// takes one to three minutes. The design's lease lasts 20 ms.
///
/// ```
/// use exacta::device::{Device, Options};
/// use exacta::link::Rtl;
///
/// let mut device = Device::open(Rtl::new(), &Options::default())?;
/// let sums = device.sums::<f64, f64>([[1e100, 1.0, -1e100]], exacta_core::Rounding::Nearest)?;
/// assert_eq!(sums[0].value, 1.0);
/// # Ok::<(), exacta::device::Error>(())
/// ```
#[derive(Debug)]
pub struct Rtl {
    fpga: Fpga,
    round_trip: Duration,
    /// Replies that have left the design, with the times at which they arrive.
    replies: VecDeque<(Duration, Vec<u8>)>,
    /// By when the last frame in either direction will have crossed the pins.
    busy_until: Duration,
    /// Time that passed without being simulated.
    skipped: Duration,
}

impl Rtl {
    /// The design's address.
    pub const DEVICE: Address = Address(exacta_fpga::MAC_ADDRESS);

    /// The design just after a reset, on a cable with no delay.
    pub fn new() -> Self {
        Self::with_seed(0)
    }

    /// The seed picks the design's bits at power-up and its clocks' phases. No result depends on
    /// it.
    pub fn with_seed(seed: u64) -> Self {
        let (round_trip, replies, busy_until, skipped) = Default::default();
        Self { fpga: Fpga::new(seed), round_trip, replies, busy_until, skipped }
    }

    /// The same design behind an adapter that adds `round_trip` to the frames' own time.
    #[must_use]
    pub fn with_round_trip(self, round_trip: Duration) -> Self {
        Self { round_trip, ..self }
    }

    fn next_arrival(&self) -> Duration {
        self.replies.front().map_or(Duration::MAX, |(arrival, _)| *arrival)
    }

    /// Lets time pass until then, or until a reply leaves the design.
    fn run(&mut self, until: Duration) {
        // Once its lease has lapsed, an idle design has nothing left to do. Without this shortcut
        // a time-out of seconds would take minutes.
        let settled = self.busy_until.saturating_add(2 * LEASE);
        if self.now() >= settled {
            self.skipped += until - self.now();
        } else if let Some(reply) = self.fpga.receive(until.min(settled) - self.skipped) {
            self.busy_until = self.busy_until.max(self.now());
            self.replies.push_back((self.now().saturating_add(self.round_trip), reply));
        }
    }
}

impl Default for Rtl {
    fn default() -> Self {
        Self::new()
    }
}

impl Link for Rtl {
    fn backend(&self) -> &'static str {
        "rtl"
    }

    fn address(&self) -> Address {
        Model::HOST
    }

    fn now(&self) -> Duration {
        self.skipped.saturating_add(self.fpga.now())
    }

    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.busy_until = self.busy_until.max(self.now()).saturating_add(FRAME_TIME);
        self.fpga.send(frame);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn receive(&mut self, deadline: Duration, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        while self.now() < deadline.min(self.next_arrival()) {
            self.run(deadline.min(self.next_arrival()));
        }
        let now = self.now();
        while let Some((_, reply)) = self.replies.pop_front_if(|(arrival, _)| *arrival <= now) {
            deliver(&reply);
        }
        Ok(())
    }

    fn peer(&self) -> Option<Address> {
        Some(Self::DEVICE)
    }

    fn is_simulated(&self) -> bool {
        true
    }

    fn reset_peer(&mut self) -> bool {
        self.fpga.reset();
        true
    }
}
