//! Exacta's FPGA design, simulated by Verilator and driven at its MII pins.
//!
//! An [`Fpga`] is a board at the end of a 100 Mb/s cable: Ethernet frames go in and come out, and
//! time passes only while you wait for one. Building this crate needs Verilator 5 and a C++
//! compiler.
//!
//! ```
//! use std::time::Duration;
//! use exacta_fpga::Fpga;
//!
//! let mut fpga = Fpga::new(1);
//! // A broadcast of another protocol gets no reply.
//! fpga.send(&[0xFF; 60]);
//! let deadline = fpga.now() + Duration::from_micros(100);
//! assert_eq!(fpga.receive(deadline), None);
//! assert_eq!(fpga.now(), deadline);
//! ```

mod model;
mod phy;

use std::time::Duration;

use model::{Inputs, Model};
use phy::{Clock, Receiver, Sender};

/// The design's Ethernet address.
pub const MAC_ADDRESS: [u8; 6] = [0x02, 0x45, 0x58, 0x41, 0x00, 0x01];

/// How long a silent client keeps the simulated design. On a board it is 2 s.
pub const LEASE: Duration = match u64::from_str_radix(env!("LEASE_MS"), 10) {
    Ok(milliseconds) => Duration::from_millis(milliseconds),
    Err(_) => panic!("build.rs sets a number"),
};

/// The period of the core's 50 MHz clock.
const CYCLE_NS: u64 = 20;
/// The shortest reset that the design allows.
const RESET_CYCLES: usize = 4;
/// The time that a reset takes to end in the PHY's clock domains.
const WAKE_CYCLES: usize = 8;

/// The design, its PHY and its cable.
#[derive(Debug)]
pub struct Fpga {
    model: Model,
    cycles: u64,
    rx_clock: Clock,
    tx_clock: Clock,
    sender: Sender,
    receiver: Receiver,
}

impl Fpga {
    /// The design just after a reset. The seed picks what each register and memory held before it,
    /// and the phases and frequencies of the PHY's two clocks.
    pub fn new(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut fpga = Self {
            model: Model::new(rng.i32(1..)),
            cycles: 0,
            rx_clock: Clock::random(&mut rng),
            tx_clock: Clock::random(&mut rng),
            sender: Sender::default(),
            receiver: Receiver::default(),
        };
        fpga.reset();
        fpga
    }

    /// The simulated time since power-up.
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.cycles * CYCLE_NS)
    }

    /// Queues a frame, from its destination address on, behind those not yet sent. As a network
    /// adapter does, this pads it to 60 bytes and adds the preamble, the FCS and the gap.
    pub fn send(&mut self, frame: &[u8]) {
        self.sender.push(frame);
    }

    /// Runs the clocks until the design has sent a frame, or [`now`](Self::now) reaches the
    /// deadline. The frame comes with its padding and without its FCS.
    ///
    /// # Panics
    ///
    /// If the frame's preamble, length or FCS is wrong, which would be a fault in the design.
    pub fn receive(&mut self, deadline: Duration) -> Option<Vec<u8>> {
        let last_cycle = deadline.as_nanos().div_ceil(CYCLE_NS.into());
        while u128::from(self.cycles) < last_cycle {
            if let Some(frame) = self.cycle(false).and_then(|nibble| self.receiver.take(nibble)) {
                return Some(frame);
            }
        }
        None
    }

    /// Presses the reset button. The lease and the frames on the cable are lost.
    pub fn reset(&mut self) {
        self.sender = Sender::default();
        self.receiver = Receiver::default();
        for cycle in 0..RESET_CYCLES + WAKE_CYCLES {
            self.cycle(cycle < RESET_CYCLES);
        }
    }

    /// Runs one cycle of the core. If the transmit clock rose, returns its nibble, or idle.
    fn cycle(&mut self, reset: bool) -> Option<Option<u8>> {
        self.cycles += 1;
        let picoseconds = self.cycles * CYCLE_NS * 1000;
        let rx_edge = self.rx_clock.rises_by(picoseconds);
        let tx_edge = self.tx_clock.rises_by(picoseconds);
        let nibble = if rx_edge { self.sender.next_nibble() } else { None };
        let (rx_dv, rxd) = (nibble.is_some(), nibble.unwrap_or(0));
        let pins = self.model.cycle(Inputs { reset, rx_edge, tx_edge, rx_dv, rxd });
        tx_edge.then_some(pins.tx_en.then_some(pins.txd))
    }
}
