use std::io;
use std::time::Duration;

use exacta_core::FormatId;
use exacta_core::offload::ClientError;
use exacta_core::offload::wire::{Address, FormatSet};

/// Why a device gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No device answered a hello.
    #[error(
        "no device answered{} in {timeout:?}; check the cable, and that the device is powered and loaded",
        address.map(|address| format!(" at {address}")).unwrap_or_default()
    )]
    NoAnswer {
        /// The device that was asked, unless all were.
        address: Option<Address>,
        /// How long the search took.
        timeout: Duration,
    },
    /// No address was given, and these devices answered.
    #[error(
        "several devices answer; name one of them by its address: {}",
        .0.iter().map(Address::to_string).collect::<Vec<_>>().join(", ")
    )]
    Several(Vec<Address>),
    /// The device does not declare a format.
    #[error("the device lacks the format {format}; use one that it has ({declared}), or the CPU")]
    Format {
        /// What was asked for.
        format: FormatId,
        /// What the device has.
        declared: FormatSet,
    },
    /// Another client held the device for this long.
    #[error(
        "the device was busy with another client for {0:?}; try again, or allow a longer time-out"
    )]
    Busy(Duration),
    /// There was no progress for this long.
    #[error(
        "the device made no progress for {0:?}; check it and the link, or allow a longer time-out"
    )]
    Stalled(Duration),
    /// The device broke the protocol.
    #[error("{0}; test it with `exacta device check`")]
    Protocol(ClientError),
    /// The device cannot do a job, and none of it was sent.
    #[error(transparent)]
    Job(ClientError),
    /// The link itself failed.
    #[error("the link failed: {0}")]
    Link(#[from] io::Error),
    /// An earlier call failed midway, so the totals may lack terms.
    #[error("the device failed earlier; open it again and start over")]
    Failed,
    /// The terms do not suit the total or each other, or the result does not suit its format.
    #[error(transparent)]
    Terms(#[from] exacta_core::Error),
}
