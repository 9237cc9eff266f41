//! Recorded frames, and their layout as `docs/reference/protocol.md` gives it. None of it uses the core's.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use crc::{CRC_32_ISO_HDLC, Crc};
use exacta::link::Address;

pub const DEVICE: Address = Address([2, 0, 0, 0, 0, 1]);
pub const CLIENT: Address = Address([2, 0, 0, 0, 0, 2]);

pub const OPERATION: usize = 15;
const LENGTH: Range<usize> = 16..18;
pub const CONTEXT: usize = 19;
/// The request id and the lease id.
pub const IDS: Range<usize> = 20..32;
pub const PAYLOAD: usize = 40;

pub fn payload(frame: &[u8]) -> &[u8] {
    &frame[PAYLOAD..][..u16::from_le_bytes(frame[LENGTH].try_into().unwrap()).into()]
}

/// A whole frame, with its length, padding and CRC.
pub fn sealed(header: &[u8], payload: &[u8]) -> Vec<u8> {
    let mut frame = [header, payload].concat();
    frame[LENGTH].copy_from_slice(&(payload.len() as u16).to_le_bytes());
    frame.resize(frame.len().next_multiple_of(4), 0);
    frame.extend(Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(&frame).to_le_bytes());
    frame.resize(frame.len().max(60), 0);
    frame
}

/// A line of a recording: milliseconds, a request, and its reply if there was one.
#[derive(Clone)]
pub struct Exchange {
    pub at: Duration,
    pub request: Vec<u8>,
    pub reply: Vec<u8>,
}

impl fmt::Display for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.at.as_millis())?;
        for frame in [&self.request, &self.reply].into_iter().filter(|frame| !frame.is_empty()) {
            f.write_str(" ")?;
            frame.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        }
        Ok(())
    }
}

pub fn parse(recording: &str) -> Vec<Exchange> {
    let bytes = |hex: &str| -> Vec<u8> {
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        (0..hex.len()).step_by(2).map(byte).collect()
    };
    let exchange = |line: &str| {
        let mut words = line.split(' ');
        let at = Duration::from_millis(words.next().unwrap().parse().unwrap());
        let [request, reply] = [(); 2].map(|()| bytes(words.next().unwrap_or_default()));
        Exchange { at, request, reply }
    };
    assert!(!recording.is_empty());
    recording.lines().map(exchange).collect()
}
