//! Requests to the lanes, before they have a lease and a sequence number.

use exacta_core::FormatId;
use exacta_core::offload::wire::{Header, Operation};

use super::code::Instruction;

/// What a write or a fetch addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// The lanes' memories.
    Memory,
    /// Their totals.
    Totals,
    /// The output queue.
    Output,
}

/// A request, sound or not.
#[derive(Clone, Debug)]
pub struct Request {
    /// One of the lanes' four, or an open, which stands for a close and a new lease.
    pub operation: Operation,
    /// The header's format.
    pub format: [u8; 2],
    /// The header's options.
    pub options: u8,
    /// How far the sequence number is past the device's next. `None` is 0xFFFFFFFF.
    pub ahead: Option<i32>,
    /// The payload.
    pub payload: Vec<u8>,
}

impl Request {
    /// Any operation, with its three numbers and its words.
    pub fn new(
        operation: Operation,
        (first, count, third): (u16, u16, u32),
        words: &[u32],
    ) -> Self {
        let prefix = [u32::from(first) + (u32::from(count) << 16), third];
        let payload = prefix.iter().chain(words).flat_map(|word| word.to_le_bytes()).collect();
        Self { operation, format: [0; 2], options: 0, ahead: Some(0), payload }
    }

    /// Gives up the lease and takes another.
    pub fn new_lease() -> Self {
        Self { payload: Vec::new(), ..Self::new(Operation::OPEN, (0, 0, 0), &[]) }
    }

    /// A write.
    pub fn write(space: Space, address: u32, words: &[u32]) -> Self {
        Self::new(Operation::WRITE, (space as u16, words.len() as u16, address), words)
    }

    /// A fetch.
    pub fn fetch(space: Space, address: u32, count: u16) -> Self {
        Self::new(Operation::FETCH, (space as u16, count, address), &[])
    }

    /// A load.
    pub fn load((format, rounding): (FormatId, u16), inputs: u32, code: &[Instruction]) -> Self {
        let mut load = Self::new(Operation::LOAD, (rounding, code.len() as u16, inputs), &[]);
        load.payload.extend(code.as_flattened().iter().flat_map(|field| field.to_le_bytes()));
        let format = match format {
            FormatId::F32 => 2,
            FormatId::Posit32 => 5,
            FormatId::BPosit32 => 6,
            other => panic!("the lanes lack {other}"),
        };
        Self { format: [format, 0], ..load }
    }

    /// A run.
    pub fn run(passes: u16, input: &[u32], position: u32, count: u16) -> Self {
        Self::new(Operation::RUN, (passes, count, position), input)
    }

    /// Completes a header that has the lease and the device's next sequence number.
    pub fn header(&self, base: Header) -> Header {
        let Self { operation, format, options, ahead, .. } = *self;
        let sequence = ahead.map_or(u32::MAX, |ahead| base.sequence.wrapping_add_signed(ahead));
        Header { operation, format, options, sequence, ..base }
    }

    /// The three numbers and the words. `None` unless the payload is exactly that.
    pub(super) fn fields(&self) -> Option<([u32; 3], Vec<u32>)> {
        let (words, []) = self.payload.as_chunks() else { return None };
        let words: Vec<u32> = words.iter().map(|word| u32::from_le_bytes(*word)).collect();
        let [pair, third, rest @ ..] = &words[..] else { return None };
        Some(([pair % 65536, pair / 65536, *third], rest.to_vec()))
    }

    /// The instructions of a load.
    pub(super) fn code(&self) -> Vec<Instruction> {
        let field = |bytes: &[u8], n: usize| u16::from_le_bytes([bytes[2 * n], bytes[2 * n + 1]]);
        self.payload[8..].chunks(12).map(|bytes| std::array::from_fn(|n| field(bytes, n))).collect()
    }
}
