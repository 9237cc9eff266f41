//! Programs that run on a device's lanes, with their operands kept there.
//!
//! `docs/reference/programs.md` is the specification. A [`Builder`] writes a [`Program`], and a
//! [`Runner`] takes a list of [`Step`]s to a device: operands, the program, and passes of it.
//!
//! ```
//! use core::time::Duration;
//! use exacta_core::Rounding;
//! use exacta_core::offload::program::{Builder, Input, Memory, Output, Runner, Step};
//! use exacta_core::offload::wire::{Address, MAX_FRAME_LEN};
//! use exacta_core::offload::{ClientConfig, Device, DeviceConfig, memory_words};
//!
//! let config = DeviceConfig::new(Address([2, 0, 0, 0, 0, 1]));
//! let mut device = Device::with_memory(config, vec![0; memory_words(16)]);
//! let (now, mut request, mut reply) = (Duration::ZERO, [0; MAX_FRAME_LEN], [0; MAX_FRAME_LEN]);
//! let peer = device.peer(now); // Across a cable, a `Discovery` finds it.
//! let lanes = peer.description.lanes.ok_or("this device only streams")?;
//!
//! // In each pass, two lanes multiply their own three values by the same three inputs.
//! let program = Builder::<f32>::new(&lanes, 3)
//!     .add(3, Memory::at(0), Input::at(0))
//!     .round(Output(2))
//!     .finish(Rounding::Nearest)?;
//!
//! let mut output = [0.0; 2];
//! let mut steps = [
//!     Step::Write { address: 0, width: 3, rows: &[1e30, 1.0, -1e30, 1.0, 2.0, 3.0] },
//!     Step::Load(&program),
//!     Step::Run { passes: 1, input: &[1.0, 0.5, 1.0], output: &mut output },
//! ];
//! # let mut counter = 0;
//! # let entropy = move || { counter += 1; counter };
//! let mut runner = Runner::new(ClientConfig::new(Address([2, 0, 0, 0, 0, 2])), &peer, entropy);
//! let mut job = runner.start(&mut steps, 0)?;
//! while let Some(frame) = job.transmit(now, &mut request)? {
//!     job.receive(now, device.handle(now, frame, &mut reply).unwrap_or_default())?;
//! }
//! assert!(job.is_done());
//! assert_eq!(output, [0.5, 5.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builder;
pub(super) mod check;
pub(super) mod instruction;
mod operands;
mod total;

use core::marker::PhantomData;
use core::ops::Neg;

pub use builder::Builder;
pub use check::ProgramError;
pub use operands::{Destination, Factor, Index, Input, Memory, Output, Totals};
pub(super) use total::TOTAL_WORDS;
pub use total::Total;

use self::check::Summary;
use self::instruction::Encoded;
pub use super::client::{Job, Runner, Step};
use super::wire::{Lanes, MAX_SENT_WORDS};
use crate::Rounding;
use crate::format::{BPosit32, Floating, Posit32, Value};

/// A program must fit one frame.
pub(super) const MAX_INSTRUCTIONS: usize = MAX_SENT_WORDS / 3;

type Code = heapless::Vec<Encoded, MAX_INSTRUCTIONS>;

/// A format that lanes compute in: `f32`, [`Posit32`] or [`BPosit32`].
pub trait LaneFormat: Floating + Neg<Output = Self> + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! lane_formats {
    ($($type:ty),*) => {$(
        impl sealed::Sealed for $type {}
        impl LaneFormat for $type {}
    )*};
}

lane_formats!(f32, Posit32, BPosit32);

/// A program that the lanes for which it was built will accept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program<F> {
    pub(super) lanes: Lanes,
    pub(super) rounding: Rounding,
    pub(super) summary: Summary,
    pub(super) code: Code,
    format: PhantomData<F>,
}

impl<F: LaneFormat> Program<F> {
    /// Multiplies a matrix by one vector in each pass. The matrix is [written](Step::Write) at
    /// address 0, with `columns` as the width.
    ///
    /// # Errors
    /// [`ProgramError::Address`] if the matrix does not fit, or [`ProgramError::Format`].
    pub fn matrix(
        lanes: &Lanes,
        [rows, columns]: [usize; 2],
        rounding: Rounding,
    ) -> Result<Self, ProgramError> {
        let (blocks, rest) = (rows / lanes.count, rows % lanes.count);
        let mut program = Builder::new(lanes, columns);
        if blocks > 0 {
            program.repeat(blocks, [columns, 0, 0], |block| {
                block.add(columns, Memory::at(0).plus(Index::X), Input::at(0));
                block.round(Output(lanes.count));
            });
        }
        if rest > 0 {
            let last = Memory::at(blocks.saturating_mul(columns));
            program.add(columns, last, Input::at(0)).round(Output(rest));
        }
        program.finish(rounding)
    }

    /// The values that one pass takes.
    pub const fn inputs(&self) -> usize {
        self.summary.inputs
    }

    /// The values that one pass gives.
    pub const fn outputs(&self) -> usize {
        self.summary.outputs
    }
}

/// The rounding of a program was checked against its format.
pub(super) fn round<F: LaneFormat>(value: Value, rounding: Rounding) -> F {
    F::from_value(value, rounding).map_or(F::NAN, |rounded| rounded.value)
}
