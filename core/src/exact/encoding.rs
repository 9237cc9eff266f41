//! The canonical bytes of a state. `docs/reference/state.md` is the specification.

use super::CAPACITY;
use super::flags::Flags;
use super::layout::Layout;
use super::limbs::{LimbStore, Limbs};
use super::tally::LimbTally;
use crate::checksum::crc32;
use crate::format::Value;
use crate::{Error, FormatId, Kind};

const MAGIC: [u8; 3] = *b"EXQ";
const VERSION: u8 = 1;

/// Why bytes are not a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum DecodeError {
    /// The bytes do not start as a state does.
    #[error("not an Exacta state")]
    NotAState,
    /// A later release wrote the state.
    #[error("the state has version {0}, newer than this release's {VERSION}")]
    NewerVersion(u8),
    /// The bytes end early.
    #[error("the state is truncated")]
    Truncated,
    /// The checksum or the length is wrong, or no run of terms gives these contents.
    #[error("the state is damaged")]
    Damaged,
    /// The state is intact, but of a format or kind that this release lacks.
    #[error("the state is of a format that this release lacks")]
    UnknownFormat,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct StateHeader {
    magic: [u8; 3],
    version: u8,
    format: [u8; 2],
    kind: u8,
    flags: u8,
    count: [u8; 8],
}

const HEADER_LEN: usize = size_of::<StateHeader>();

pub(super) const fn encoded_len(layout: Layout) -> usize {
    HEADER_LEN + 4 * layout.words() + 4
}

pub(super) fn encode<'a>(
    tally: &LimbTally<impl LimbStore>,
    layout: Layout,
    out: &'a mut [u8],
) -> Result<&'a [u8], Error> {
    tally.check_capacity()?;
    let needed = encoded_len(layout);
    let out = out.get_mut(..needed).ok_or(Error::BufferTooSmall { needed })?;
    let (body, checksum) = out.split_at_mut(needed - 4);
    let (header, words) = body.split_at_mut(HEADER_LEN);
    header.copy_from_slice(bytemuck::bytes_of(&StateHeader {
        magic: MAGIC,
        version: VERSION,
        format: layout.format.code(),
        kind: layout.kind.code(),
        flags: tally.flags.0,
        count: tally.count().to_le_bytes(),
    }));
    for (word, digit) in words.as_chunks_mut().0.iter_mut().zip(tally.limbs.digits()) {
        *word = (digit as u32).to_le_bytes();
    }
    checksum.copy_from_slice(&crc32(body).to_le_bytes());
    Ok(out)
}

/// An encoding whose header, length and checksum are sound.
pub(super) struct Encoded<'a> {
    pub layout: Layout,
    header: StateHeader,
    words: &'a [[u8; 4]],
}

impl<'a> Encoded<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        if bytes.iter().zip(&MAGIC).any(|(byte, magic)| byte != magic) {
            return Err(DecodeError::NotAState);
        }
        if let Some(&version) = bytes.get(MAGIC.len()).filter(|&&version| version > VERSION) {
            return Err(DecodeError::NewerVersion(version));
        }
        let (body, checksum) = bytes.split_last_chunk().ok_or(DecodeError::Truncated)?;
        let (header, words) =
            body.split_first_chunk::<HEADER_LEN>().ok_or(DecodeError::Truncated)?;
        let header: StateHeader = bytemuck::must_cast(*header);
        let intact = header.version == VERSION && crc32(body) == u32::from_le_bytes(*checksum);

        let Some((format, kind)) =
            FormatId::from_code(header.format).zip(Kind::from_code(header.kind))
        else {
            return Err(if intact { DecodeError::UnknownFormat } else { DecodeError::Damaged });
        };
        let layout = Layout { format, kind };
        match bytes.len().cmp(&encoded_len(layout)) {
            core::cmp::Ordering::Less => Err(DecodeError::Truncated),
            core::cmp::Ordering::Equal if intact => {
                Ok(Self { layout, header, words: words.as_chunks().0 })
            }
            _ => Err(DecodeError::Damaged),
        }
    }

    /// Fills `store`, which has the layout's length.
    pub fn read<S: LimbStore>(&self, store: S) -> Result<LimbTally<S>, DecodeError> {
        let (count, flags) = (u64::from_le_bytes(self.header.count), Flags(self.header.flags));
        let words = self.words.iter().map(|word| u32::from_le_bytes(*word));
        assemble(self.layout, count, flags, words, store)
    }
}

/// Fills `store` with the integer's words. Fails if no sequence of terms could give these parts.
pub(super) fn assemble<S: LimbStore>(
    layout: Layout,
    count: u64,
    flags: Flags,
    mut words: impl Iterator<Item = u32>,
    mut store: S,
) -> Result<LimbTally<S>, DecodeError> {
    for limb in store.as_mut() {
        *limb = words.next().ok_or(DecodeError::Truncated)?.into();
    }
    if let Some(top) = store.as_mut().last_mut() {
        *top = (*top as i32).into();
    }
    let tally = LimbTally::from_parts(count, flags, Limbs::new(store));
    if is_reachable(&tally, layout) { Ok(tally) } else { Err(DecodeError::Damaged) }
}

/// Whether some sequence of terms gives this state. Overflow checks look only at the count, so the
/// integer must be no larger than that many terms can make it.
fn is_reachable(tally: &LimbTally<impl LimbStore>, layout: Layout) -> bool {
    // In units of 2^width each term is below 1, so the total is below the count.
    let (count, sum) = (tally.count(), tally.limbs.value(-(layout.width() as i32)));
    let bounded = match sum {
        Some(Value::Finite { significand, exponent, .. }) => {
            exponent < 0 && significand.unbounded_shr(exponent.unsigned_abs()) < u128::from(count)
        }
        _ => true,
    };
    bounded && count <= CAPACITY && tally.flags.is_possible(layout.format, count, sum.is_none())
}
