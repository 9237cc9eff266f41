//! The bytes of frames.
//!
//! A [`Header`] holds its fields as they travel, so that a device can echo what it does not know
//! and a test can build what a device must refuse.

mod address;
mod codes;
mod description;
mod payload;
mod transfer;

pub use address::{Address, ParseAddressError};
pub use codes::{Operation, Status};
pub use description::{Description, DeviceCounters, FormatSet, Lanes};
pub use payload::{MAX_REDUCTIONS, Results, Target};
pub(crate) use payload::{REDUCE_PREFIX_LEN, RESULT_LEN, ReducePrefix, encode_result, term_len};
pub(crate) use transfer::{MAX_REPLY_WORDS, MAX_SENT_WORDS, Prefix, Space, put_words};

use crate::checksum::crc32;
use crate::{FormatId, Kind};

/// IEEE 802's first EtherType for local experiments.
pub const ETHERTYPE: u16 = 0x88B5;
/// The version that this release speaks.
pub const VERSION: u8 = 1;
/// The shortest frame, without its FCS.
pub const MIN_FRAME_LEN: usize = 60;
/// The longest frame, without its FCS.
pub const MAX_FRAME_LEN: usize = 1514;
/// The longest payload.
pub const MAX_PAYLOAD_LEN: usize = 1468;
/// Bytes before the payload, Ethernet's header included.
pub const HEADER_LEN: usize = size_of::<RawHeader>();
/// The contexts of a device.
pub const CONTEXTS: usize = 16;

/// Room for any frame.
pub type Buffer = [u8; MAX_FRAME_LEN];

const CRC_LEN: usize = 4;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct RawHeader {
    destination: [u8; 6],
    source: [u8; 6],
    ethertype: [u8; 2],
    version: u8,
    operation: u8,
    length: [u8; 2],
    status: u8,
    context: u8,
    request: [u8; 4],
    lease: [u8; 8],
    sequence: [u8; 4],
    format: [u8; 2],
    kind: u8,
    options: u8,
}

/// Everything in a frame but its payload, length and CRC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Header {
    /// Whom the frame is for.
    pub destination: Address,
    /// Who sent it.
    pub source: Address,
    /// [`VERSION`].
    pub version: u8,
    /// What is asked, or answered.
    pub operation: Operation,
    /// In a reply, how the request fared.
    pub status: Status,
    /// The context to add to or read.
    pub context: u8,
    /// Ties a reply to one transmission.
    pub request: u32,
    /// The lease id.
    pub lease: u64,
    /// The sequence number; in a reply, the next one that the device will apply.
    pub sequence: u32,
    /// The code and fraction bits of the terms' format.
    pub format: [u8; 2],
    /// The code of the kind.
    pub kind: u8,
    /// [`Header::CLEAR`], or nothing.
    pub options: u8,
}

impl Header {
    /// The option with which an accumulate first empties its context.
    pub const CLEAR: u8 = 1;

    /// A request whose other fields are zero.
    pub const fn new(source: Address, destination: Address, operation: Operation) -> Self {
        Self {
            destination,
            source,
            version: VERSION,
            operation,
            status: Status::OK,
            context: 0,
            request: 0,
            lease: 0,
            sequence: 0,
            format: [0; 2],
            kind: 0,
            options: 0,
        }
    }

    /// The same, for terms of this format and kind.
    #[must_use]
    pub const fn with_terms(self, format: FormatId, kind: Kind) -> Self {
        Self { format: format.code(), kind: kind.code(), ..self }
    }

    /// The format and kind of the terms, if this release knows them.
    pub fn terms(&self) -> Option<(FormatId, Kind)> {
        FormatId::from_code(self.format).zip(Kind::from_code(self.kind))
    }

    /// Writes a whole frame, padded. `None` if the payload is past [`MAX_PAYLOAD_LEN`].
    pub fn emit<'a>(&self, payload: &[u8], out: &'a mut Buffer) -> Option<&'a [u8]> {
        payload_room(out).get_mut(..payload.len())?.copy_from_slice(payload);
        Some(self.emit_in_place(payload.len(), out))
    }

    /// Completes a frame around `length` bytes that are already in its [`payload_room`].
    pub(crate) fn emit_in_place<'a>(&self, length: usize, out: &'a mut Buffer) -> &'a [u8] {
        out[..HEADER_LEN].copy_from_slice(bytemuck::bytes_of(&RawHeader {
            destination: self.destination.0,
            source: self.source.0,
            ethertype: ETHERTYPE.to_be_bytes(),
            version: self.version,
            operation: self.operation.0,
            length: (length as u16).to_le_bytes(),
            status: self.status.0,
            context: self.context,
            request: self.request.to_le_bytes(),
            lease: self.lease.to_le_bytes(),
            sequence: self.sequence.to_le_bytes(),
            format: self.format,
            kind: self.kind,
            options: self.options,
        }));
        let covered = covered_len(length);
        let end = (covered + CRC_LEN).max(MIN_FRAME_LEN);
        out[HEADER_LEN + length..end].fill(0);
        let checksum = crc32(&out[..covered]);
        out[covered..][..CRC_LEN].copy_from_slice(&checksum.to_le_bytes());
        &out[..end]
    }
}

pub(crate) fn payload_room(out: &mut Buffer) -> &mut [u8] {
    &mut out[HEADER_LEN..][..MAX_PAYLOAD_LEN]
}

/// The bytes before the CRC.
const fn covered_len(payload_len: usize) -> usize {
    HEADER_LEN + payload_len.next_multiple_of(4)
}

/// Why bytes are not a frame of this protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum FrameError {
    /// The frame has another EtherType.
    #[error("the frame is of another protocol")]
    Foreign,
    /// The length or the CRC is wrong.
    #[error("the frame is damaged")]
    Damaged,
}

/// A frame whose length and CRC are right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Frame<'a> {
    /// The fixed fields.
    pub header: Header,
    /// The payload, without padding.
    pub payload: &'a [u8],
}

impl<'a> Frame<'a> {
    /// Checks a whole Ethernet frame. Bytes after the CRC are ignored.
    ///
    /// # Errors
    /// See [`FrameError`].
    pub fn parse(bytes: &'a [u8]) -> Result<Self, FrameError> {
        let ethertype = bytes.get(core::mem::offset_of!(RawHeader, ethertype)..);
        if !ethertype.is_some_and(|rest| rest.starts_with(&ETHERTYPE.to_be_bytes())) {
            return Err(FrameError::Foreign);
        }
        Self::parse_own(bytes).ok_or(FrameError::Damaged)
    }

    fn parse_own(bytes: &'a [u8]) -> Option<Self> {
        let raw: RawHeader = bytemuck::must_cast(*bytes.first_chunk::<HEADER_LEN>()?);
        let length = usize::from(u16::from_le_bytes(raw.length));
        let (covered, rest) = bytes.split_at_checked(covered_len(length))?;
        if length > MAX_PAYLOAD_LEN || crc32(covered) != u32::from_le_bytes(*rest.first_chunk()?) {
            return None;
        }
        let header = Header {
            destination: Address(raw.destination),
            source: Address(raw.source),
            version: raw.version,
            operation: Operation(raw.operation),
            status: Status(raw.status),
            context: raw.context,
            request: u32::from_le_bytes(raw.request),
            lease: u64::from_le_bytes(raw.lease),
            sequence: u32::from_le_bytes(raw.sequence),
            format: raw.format,
            kind: raw.kind,
            options: raw.options,
        };
        Some(Self { header, payload: &covered[HEADER_LEN..][..length] })
    }
}
