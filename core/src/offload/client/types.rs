//! What goes into a client and comes out of it.

use core::time::Duration;

use crate::offload::wire::{
    Address, MAX_PAYLOAD_LEN, Operation, REDUCE_PREFIX_LEN, Results, Status, Target, VERSION,
    term_len,
};
use crate::{FormatId, Kind, State};

/// A client's settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ClientConfig {
    /// The client's own MAC address.
    pub address: Address,
    /// How long to go without progress; by default 5 s.
    pub timeout: Duration,
}

impl ClientConfig {
    /// The defaults, at this address.
    pub const fn new(address: Address) -> Self {
        Self { address, timeout: Duration::from_secs(5) }
    }
}

/// The shape that all reductions of a batch share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Batch {
    /// The format of the terms.
    pub format: FormatId,
    /// Sums or dot products.
    pub kind: Kind,
    /// Terms in each reduction, from 1 to [`max_terms`](Self::max_terms).
    pub terms: usize,
    /// How each is rounded.
    pub target: Target,
}

impl Batch {
    /// The longest reduction that fits a frame.
    pub const fn max_terms(format: FormatId, kind: Kind) -> usize {
        (MAX_PAYLOAD_LEN - REDUCE_PREFIX_LEN) / term_len(format, kind)
    }
}

/// What a reply brought. Every term comes back in exactly one answer, in no promised order.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "there is no heap to box a state on")]
pub enum Answer<'a> {
    /// Some terms of a total, for the caller to merge with the others.
    Partial {
        /// The name that [`add`](super::Client::add) was given.
        total: u64,
        /// Their exact state.
        state: State,
    },
    /// Consecutive reductions of a batch.
    Reduced {
        /// The number of the first, as [`reduce`](super::Client::reduce) was told.
        first: u64,
        /// Their results.
        results: Results<'a>,
    },
}

/// What a client has counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ClientCounters {
    /// Frames sent, repeats included.
    pub frames: u64,
    /// Frames that repeated a request.
    pub retransmits: u64,
    /// Replies that said or showed that a frame had arrived before.
    pub duplicates: u64,
    /// Leases lost, each followed by a replay.
    pub recoveries: u64,
    /// Frames received with a wrong length or CRC.
    pub damaged: u64,
}

impl core::ops::Add for ClientCounters {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            frames: self.frames + other.frames,
            retransmits: self.retransmits + other.retransmits,
            duplicates: self.duplicates + other.duplicates,
            recoveries: self.recoveries + other.recoveries,
            damaged: self.damaged + other.damaged,
        }
    }
}

/// Why a client cannot go on. It loses no term by failing, so a caller may keep trying.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ClientError {
    /// There was no progress for the time-out.
    #[error("the device made no progress within the time-out")]
    Stalled,
    /// Another client held the device for the whole time-out.
    #[error("the device is busy with another client")]
    Busy,
    /// The device does not declare this format.
    #[error("the device lacks the format {0}")]
    Format(FormatId),
    /// The device speaks this version of the protocol.
    #[error("the device speaks version {0} of the protocol, and this release version {VERSION}")]
    Version(u8),
    /// The device refused a request that its description promised to take.
    #[error("the device refused a valid {0} with the status \"{1}\"")]
    Refused(Operation, Status),
    /// An intact reply cannot be the answer to what was sent.
    #[error("the device's answer does not match the terms that it was sent")]
    WrongAnswer,
    /// A batch's reductions are empty or longer than a frame, or its operands end inside one.
    #[error("a batch must be whole reductions, each of which fits a frame")]
    Batch,
    /// The device only streams.
    #[error("the device has no lanes to run programs on")]
    Lanes,
    /// This step of a job, counted from 0, cannot be done.
    #[error("step {0} of the job does not fit the device, its program or its own shape")]
    Step(usize),
    /// The terms or the rounding are impossible on any device.
    #[error(transparent)]
    Terms(#[from] crate::Error),
}
