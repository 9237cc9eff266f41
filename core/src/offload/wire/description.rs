//! The payload of a reply to hello.

use core::fmt;
use core::time::Duration;

use super::Operation;
use crate::FormatId;

/// A set of formats. A fixed-point format stands for all that have its width and sign.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FormatSet(u32);

impl FormatSet {
    /// Every format of this release.
    pub const ALL: Self = Self(0xFF7E);

    /// Whether the format is in the set.
    pub const fn contains(self, format: FormatId) -> bool {
        self.0 >> format.code()[0] & 1 == 1
    }

    /// The members that this release knows; fixed point with no fraction bits.
    pub fn iter(self) -> impl Iterator<Item = FormatId> + Clone {
        let known = (0..u32::BITS as u8).filter_map(|code| FormatId::from_code([code, 0]));
        known.filter(move |&format| self.contains(format))
    }
}

impl FromIterator<FormatId> for FormatSet {
    fn from_iter<I: IntoIterator<Item = FormatId>>(formats: I) -> Self {
        Self(formats.into_iter().fold(0, |set, format| set | 1 << format.code()[0]))
    }
}

impl fmt::Display for FormatSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, format) in self.iter().enumerate() {
            write!(f, "{}{format}", if index == 0 { "" } else { ", " })?;
        }
        Ok(())
    }
}

impl fmt::Debug for FormatSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for FormatSet {
    fn format(&self, f: defmt::Formatter<'_>) {
        for (index, format) in self.iter().enumerate() {
            defmt::write!(f, "{=str}{}", if index == 0 { "" } else { " | " }, format);
        }
    }
}

/// What a device has counted since its reset. Each counter wraps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct DeviceCounters {
    /// Accumulates, writes, loads and runs applied.
    pub applied: u32,
    /// Those acknowledged again and not applied.
    pub duplicates: u32,
    /// Requests refused.
    pub refused: u32,
    /// Frames with a wrong length or CRC.
    pub damaged: u32,
    /// Runts, oversize frames, bad FCS and PHY errors.
    pub link_errors: u32,
    /// Frames lost for lack of buffer space.
    pub overflows: u32,
}

/// The sizes of a device's lanes, which run [programs](crate::offload::program).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Lanes {
    /// The formats that they compute in.
    pub formats: FormatSet,
    /// How many there are.
    pub count: usize,
    /// The values in each one's memory.
    pub memory: usize,
    /// The exact totals that each keeps.
    pub totals: usize,
    /// The most instructions in a program.
    pub instructions: usize,
    /// The values that can wait in the input queue.
    pub input: usize,
    /// The latest outputs that can be fetched.
    pub output: usize,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct RawLanes {
    formats: [u8; 4],
    sizes: [[u8; 2]; 6],
}

impl Lanes {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let raw: RawLanes = bytemuck::must_cast(*bytes.first_chunk::<{ size_of::<RawLanes>() }>()?);
        let sizes = raw.sizes.map(|size| usize::from(u16::from_le_bytes(size)));
        let [count, memory, totals, instructions, input, output] = sizes;
        let formats = FormatSet(u32::from_le_bytes(raw.formats));
        let lanes = Self { formats, count, memory, totals, instructions, input, output };
        (!sizes.contains(&0)).then_some(lanes)
    }

    pub(crate) fn encode(&self) -> [u8; size_of::<RawLanes>()] {
        let Self { formats, count, memory, totals, instructions, input, output } = *self;
        let sizes = [count, memory, totals, instructions, input, output];
        bytemuck::must_cast(RawLanes {
            formats: formats.0.to_le_bytes(),
            sizes: sizes.map(|size| (size as u16).to_le_bytes()),
        })
    }
}

/// What a device says of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// The formats of terms.
    pub formats: FormatSet,
    /// The formats that it rounds to.
    pub result_formats: FormatSet,
    /// How many contexts it has.
    pub contexts: u16,
    /// Full frames that can wait unanswered without one being lost.
    pub buffer_frames: u16,
    /// How long a silent holder keeps others out.
    pub lease_time: Duration,
    /// Whether somebody holds a live lease.
    pub busy: bool,
    /// Its counters.
    pub counters: DeviceCounters,
    /// Its lanes, unless it only streams.
    pub lanes: Option<Lanes>,
    pub(crate) operations: u32,
    pub(crate) name: [u8; 16],
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct RawDescription {
    operations: [u8; 4],
    formats: [[u8; 4]; 2],
    contexts: [u8; 2],
    buffer_frames: [u8; 2],
    lease_ms: [u8; 4],
    flags: [u8; 4],
    name: [u8; 16],
    counters: [[u8; 4]; 6],
}

const LEN: usize = size_of::<RawDescription>();

impl Description {
    /// Bits 1 to 7: hello to reduce.
    pub(crate) const STREAM_OPERATIONS: u32 = 0xFE;
    /// Bits 8 to 11: write to run.
    pub(crate) const LANE_OPERATIONS: u32 = 0xF00;

    /// Whether the device has an operation.
    pub const fn supports(&self, operation: Operation) -> bool {
        self.operations.unbounded_shr(operation.0 as u32) & 1 == 1
    }

    /// The device's name, up to its first byte that is not printable ASCII.
    pub fn name(&self) -> &str {
        let printable = self.name.split(|byte| !(b' '..=b'~').contains(byte)).next();
        printable.and_then(|name| str::from_utf8(name).ok()).unwrap_or_default()
    }

    /// Reads the payload of a reply to hello. `None` if it is too short.
    pub fn parse(payload: &[u8]) -> Option<Self> {
        let raw: RawDescription = bytemuck::must_cast(*payload.first_chunk::<LEN>()?);
        let [formats, result_formats] = raw.formats.map(u32::from_le_bytes).map(FormatSet);
        let [applied, duplicates, refused, damaged, link_errors, overflows] =
            raw.counters.map(u32::from_le_bytes);
        let operations = u32::from_le_bytes(raw.operations);
        let has_lanes = operations & Self::LANE_OPERATIONS == Self::LANE_OPERATIONS;
        Some(Self {
            formats,
            result_formats,
            contexts: u16::from_le_bytes(raw.contexts),
            buffer_frames: u16::from_le_bytes(raw.buffer_frames),
            lease_time: Duration::from_millis(u32::from_le_bytes(raw.lease_ms).into()),
            busy: raw.flags[0] & 1 == 1,
            counters: DeviceCounters {
                applied,
                duplicates,
                refused,
                damaged,
                link_errors,
                overflows,
            },
            lanes: Lanes::parse(&payload[LEN..]).filter(|_| has_lanes),
            operations,
            name: raw.name,
        })
    }

    /// Everything before the lanes' sizes.
    pub(crate) fn encode(&self) -> [u8; LEN] {
        let DeviceCounters { applied, duplicates, refused, damaged, link_errors, overflows } =
            self.counters;
        let lease_ms = u32::try_from(self.lease_time.as_millis()).unwrap_or(u32::MAX);
        bytemuck::must_cast(RawDescription {
            operations: self.operations.to_le_bytes(),
            formats: [self.formats, self.result_formats].map(|set| set.0.to_le_bytes()),
            contexts: self.contexts.to_le_bytes(),
            buffer_frames: self.buffer_frames.to_le_bytes(),
            lease_ms: lease_ms.to_le_bytes(),
            flags: u32::from(self.busy).to_le_bytes(),
            name: self.name,
            counters: [applied, duplicates, refused, damaged, link_errors, overflows]
                .map(u32::to_le_bytes),
        })
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Description {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(
            f,
            "Description {{ name: {=str}, formats: {}, busy: {=bool}, counters: {}, .. }}",
            self.name(),
            self.formats,
            self.busy,
            self.counters,
        );
    }
}
