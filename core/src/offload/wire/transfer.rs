//! What comes first in the payloads of write, fetch, load and run.

use super::MAX_PAYLOAD_LEN;

/// The most words that follow a prefix.
pub(crate) const MAX_SENT_WORDS: usize = (MAX_PAYLOAD_LEN - size_of::<Prefix>()) / 4;
/// The most words in a reply.
pub(crate) const MAX_REPLY_WORDS: usize = MAX_PAYLOAD_LEN / 4;

/// What a write or a fetch addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Memory,
    Totals,
    Output,
}

impl Space {
    pub fn from_code(code: u16) -> Option<Self> {
        [Self::Memory, Self::Totals, Self::Output].get(usize::from(code)).copied()
    }
}

/// The three numbers that all four operations begin with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prefix {
    /// The space of a write or fetch, the rounding of a load, or the passes of a run.
    pub argument: u16,
    /// The words to write or to send back, or the instructions of a load.
    pub count: u16,
    /// Where those words are, or the inputs of each pass in a load.
    pub address: u32,
}

impl Prefix {
    /// The prefix and the words after it. `None` unless the payload is exactly that.
    pub fn split(payload: &[u8]) -> Option<(Self, &[[u8; 4]])> {
        let ([[a, b, c, d], address, words @ ..], []) = payload.as_chunks() else { return None };
        let (argument, count) = (u16::from_le_bytes([*a, *b]), u16::from_le_bytes([*c, *d]));
        Some((Self { argument, count, address: u32::from_le_bytes(*address) }, words))
    }

    /// Writes the prefix and the words after it, and returns the length.
    pub fn emit(self, words: impl Iterator<Item = u32>, out: &mut [u8]) -> usize {
        let prefix = [u32::from(self.argument) | u32::from(self.count) << 16, self.address];
        let length = put_words(prefix.into_iter(), out);
        length + put_words(words, &mut out[length..])
    }
}

/// Writes packed words, and returns the length.
pub(crate) fn put_words(words: impl Iterator<Item = u32>, out: &mut [u8]) -> usize {
    let slots = out.as_chunks_mut().0.iter_mut();
    slots.zip(words).fold(0, |length, (slot, word)| {
        *slot = word.to_le_bytes();
        length + 4
    })
}
