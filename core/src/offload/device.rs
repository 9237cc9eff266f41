//! The device's end of the protocol. Its checks follow the rows of `docs/reference/protocol.md`.

use core::time::Duration;

use super::Peer;
use super::lanes::LaneArray;
use super::wire::{
    self, Address, Buffer, CONTEXTS, Description, DeviceCounters, FormatSet, Frame, FrameError,
    Header, Lanes, MAX_FRAME_LEN, MAX_REDUCTIONS, MAX_REPLY_WORDS, MIN_FRAME_LEN, Operation,
    Prefix, RESULT_LEN, ReducePrefix, Space, Status, Target, VERSION,
};
use crate::{FormatId, Kind, State};

/// A device's identity and abilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct DeviceConfig {
    /// Its MAC address.
    pub address: Address,
    /// Its name in ASCII, of which hello carries 16 bytes.
    pub name: &'static str,
    /// The formats of terms that it takes; by default all.
    pub formats: FormatSet,
    /// The formats that it rounds to; by default all.
    pub result_formats: FormatSet,
    /// Full frames that the caller's receive queue holds; by default 16.
    pub buffer_frames: u16,
    /// How long a silent holder keeps others out; by default 2 s.
    pub lease_time: Duration,
}

impl DeviceConfig {
    /// The defaults, at this address.
    pub const fn new(address: Address) -> Self {
        Self {
            address,
            name: "exacta-core",
            formats: FormatSet::ALL,
            result_formats: FormatSet::ALL,
            buffer_frames: 16,
            lease_time: Duration::from_secs(2),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Holder {
    lease: u64,
    last_heard: Duration,
}

/// The software device: frames in, replies out.
///
/// Two devices are equal when their configuration, lease, contexts, lanes and counters are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device<M = [u32; 0]> {
    config: DeviceConfig,
    holder: Option<Holder>,
    next: u32,
    /// A context is `None` until it is first used.
    contexts: [Option<State>; CONTEXTS],
    lanes: LaneArray<M>,
    counters: DeviceCounters,
}

/// The length of the reply's payload, or why there is none.
pub(super) type ReplyLength = Result<usize, Status>;

impl Device {
    /// A device that only streams, just after its reset.
    pub fn new(config: DeviceConfig) -> Self {
        Self::with_memory(config, [])
    }
}

impl<M: AsMut<[u32]>> Device<M> {
    /// A device with as many lanes as `memory` has room for, by
    /// [`memory_words`](super::memory_words).
    pub fn with_memory(config: DeviceConfig, memory: M) -> Self {
        // This is built in place. `[const { None }; _]` takes another 17 KB of a Cortex-M's stack.
        let contexts = Default::default();
        let (lanes, counters) = (LaneArray::new(memory), DeviceCounters::default());
        Self { config, holder: None, next: 0, contexts, lanes, counters }
    }

    /// Forgets the lease, the contexts, the lanes' contents and the counters, as a power cycle does.
    pub fn reset(&mut self) {
        (self.holder, self.next, self.counters) = (None, 0, DeviceCounters::default());
        self.contexts.fill(None);
        self.lanes.clear();
    }

    /// When the FPGA design would have answered the latest request, if that had to wait for a run.
    /// This device answers at once, so a simulation holds the reply until then.
    #[doc(hidden)]
    pub const fn answered_at(&self) -> Duration {
        self.lanes.answered_at
    }

    /// The counters, for a driver to add the link errors and overflows that only it sees.
    pub const fn counters_mut(&mut self) -> &mut DeviceCounters {
        &mut self.counters
    }

    /// What a hello would find now.
    pub fn peer(&self, now: Duration) -> Peer {
        let mut name = [0; 16];
        name.iter_mut().zip(self.config.name.bytes()).for_each(|(to, from)| *to = from);
        let lanes = self.lanes.describe(self.config.formats);
        let description = Description {
            formats: self.config.formats,
            result_formats: self.config.result_formats,
            contexts: CONTEXTS as u16,
            buffer_frames: self.config.buffer_frames,
            lease_time: self.config.lease_time,
            busy: self.is_live(now),
            counters: self.counters,
            lanes,
            operations: Description::STREAM_OPERATIONS
                | lanes.map_or(0, |_| Description::LANE_OPERATIONS),
            name,
        };
        Peer { address: self.config.address, description }
    }

    /// Takes one Ethernet frame without its FCS, and returns the reply, if there is one.
    pub fn handle<'a>(
        &mut self,
        now: Duration,
        frame: &[u8],
        out: &'a mut Buffer,
    ) -> Option<&'a [u8]> {
        let request = self.accept(frame)?;
        let (status, length) = match self.serve(now, &request, wire::payload_room(out)) {
            Ok(length) => (Status::OK, length),
            Err(status) => (status, 0),
        };
        match status {
            Status::OK => {}
            Status::DUPLICATE => increment(&mut self.counters.duplicates),
            _ => increment(&mut self.counters.refused),
        }
        let reply = Header {
            destination: request.header.source,
            source: self.config.address,
            version: VERSION,
            operation: request.header.operation.reply(),
            status,
            sequence: self.next,
            ..request.header
        };
        Some(reply.emit_in_place(length, out))
    }

    /// Parses a frame, unless it must be dropped without a reply.
    fn accept<'a>(&mut self, bytes: &'a [u8]) -> Option<Frame<'a>> {
        if !(MIN_FRAME_LEN..=MAX_FRAME_LEN).contains(&bytes.len()) {
            increment(&mut self.counters.link_errors);
            return None;
        }
        let broadcast = bytes.starts_with(&Address::BROADCAST.0);
        if !broadcast && !bytes.starts_with(&self.config.address.0) {
            return None;
        }
        let frame = Frame::parse(bytes);
        if frame == Err(FrameError::Damaged) {
            increment(&mut self.counters.damaged);
        }
        frame.ok().filter(|Frame { header, .. }| {
            let misdirected = broadcast && header.operation != Operation::HELLO;
            !(header.operation.is_reply() || header.source.is_group() || misdirected)
        })
    }

    fn serve(&mut self, now: Duration, request: &Frame, out: &mut [u8]) -> ReplyLength {
        let header = &request.header;
        require(header.version == VERSION, Status::VERSION)?;
        match header.operation {
            Operation::HELLO => require_empty(request).map(|()| self.hello(now, out)),
            Operation::OPEN => require_empty(request).and_then(|()| self.open(now, header.lease)),
            Operation::CLOSE => require_empty(request).and_then(|()| self.close(now, header.lease)),
            Operation::ACCUMULATE => self.accumulate(now, request),
            Operation::READ => self.read(now, request, out),
            Operation::ROUND => self.round(now, request, out),
            Operation::REDUCE => self.reduce(request, out),
            Operation::WRITE => self.write(now, request),
            Operation::FETCH => self.fetch(now, request, out),
            Operation::LOAD => self.load(now, request),
            Operation::RUN => self.run(now, request, out),
            _ => Err(Status::OPERATION),
        }
    }

    fn hello(&self, now: Duration, out: &mut [u8]) -> usize {
        let description = self.peer(now).description;
        let length = put(&description.encode(), out);
        length + description.lanes.map_or(0, |lanes| put(&lanes.encode(), &mut out[length..]))
    }

    fn open(&mut self, now: Duration, lease: u64) -> ReplyLength {
        if self.require_holder(now, lease).is_err() {
            require(!self.is_live(now), Status::BUSY)?;
            (self.holder, self.next) = (Some(Holder { lease, last_heard: now }), 0);
            self.contexts.fill(None);
            self.lanes.clear();
        }
        Ok(0)
    }

    fn close(&mut self, now: Duration, lease: u64) -> ReplyLength {
        self.require_holder(now, lease)?;
        self.holder = None;
        Ok(0)
    }

    fn accumulate(&mut self, now: Duration, Frame { header, payload }: &Frame) -> ReplyLength {
        let (format, kind) = self.terms(header)?;
        let whole = payload.len().is_multiple_of(wire::term_len(format, kind));
        let known = header.options & !Header::CLEAR == 0;
        require(whole && known && header.sequence != u32::MAX, Status::MALFORMED)?;
        let index = context_index(header)?;
        self.apply(now, header, |device| {
            let context = &mut device.contexts[index];
            if header.options == Header::CLEAR {
                *context = None;
            }
            let state = context.get_or_insert_with(|| State::new(format, kind));
            require((state.format(), state.kind()) == (format, kind), Status::MISMATCH)?;
            state.add_le_bytes(payload).map_err(|_| Status::MALFORMED)?;
            Ok(0)
        })
    }

    fn read(&mut self, now: Duration, request: &Frame, out: &mut [u8]) -> ReplyLength {
        let terms = self.terms(&request.header)?;
        require_empty(request)?;
        let index = context_index(&request.header)?;
        self.require_in_order(now, &request.header)?;
        self.inspect(index, terms, |state| state.encode(out).map_or(0, <[u8]>::len))
    }

    fn round(
        &mut self,
        now: Duration,
        Frame { header, payload }: &Frame,
        out: &mut [u8],
    ) -> ReplyLength {
        let terms = self.terms(header)?;
        require(header.options == 0, Status::MALFORMED)?;
        let index = context_index(header)?;
        let target = self.target((*payload).try_into().map_err(|_| Status::MALFORMED)?)?;
        self.require_in_order(now, header)?;
        self.inspect(index, terms, |state| put(&result(state, target), out))
    }

    fn reduce(&self, Frame { header, payload }: &Frame, out: &mut [u8]) -> ReplyLength {
        let (format, kind) = self.terms(header)?;
        let (prefix, operands) = ReducePrefix::split(payload).ok_or(Status::MALFORMED)?;
        let (count, each) = (prefix.count(), prefix.terms() * wire::term_len(format, kind));
        let fits = (1..=MAX_REDUCTIONS).contains(&count) && operands.len() == count * each;
        require(fits && header.options == 0, Status::MALFORMED)?;
        let target = self.target(prefix.target)?;

        for (index, slot) in out.as_chunks_mut().0.iter_mut().take(count).enumerate() {
            let mut state = State::new(format, kind);
            state.add_le_bytes(&operands[index * each..][..each]).map_err(|_| Status::MALFORMED)?;
            *slot = result(&state, target);
        }
        Ok(count * RESULT_LEN)
    }

    fn write(&mut self, now: Duration, request: &Frame) -> ReplyLength {
        self.lanes()?;
        let (prefix, words) = split_numbered(request)?;
        let space = Space::from_code(prefix.argument).filter(|&space| space != Space::Output);
        let space = space.ok_or(Status::MALFORMED)?;
        require(words.len() == usize::from(prefix.count), Status::MALFORMED)?;
        self.apply(now, &request.header, |device| device.lanes.write(space, prefix, words))
    }

    fn fetch(&mut self, now: Duration, request: &Frame, out: &mut [u8]) -> ReplyLength {
        self.lanes()?;
        let (prefix, words) = split(request)?;
        require(words.is_empty() && fits_reply(prefix), Status::MALFORMED)?;
        let space = Space::from_code(prefix.argument).ok_or(Status::MALFORMED)?;
        self.require_in_order(now, &request.header)?;
        self.lanes.fetch(space, prefix, out)
    }

    fn load(&mut self, now: Duration, request: &Frame) -> ReplyLength {
        let (lanes, code) = (self.lanes()?, request.header.format);
        let declared = FormatId::from_code(code).is_some_and(|it| lanes.formats.contains(it));
        require(declared, Status::FORMAT)?;
        let (prefix, words) = split_numbered(request)?;
        require(words.len() == 3 * usize::from(prefix.count), Status::MALFORMED)?;
        let target = Target::parse(bytemuck::must_cast([code, prefix.argument.to_le_bytes()]));
        let target = target.filter(|target| target.check().is_ok()).ok_or(Status::TARGET)?;
        self.apply(now, &request.header, |device| {
            device.lanes.load(&lanes, target, prefix.address, words)
        })
    }

    fn run(&mut self, now: Duration, request: &Frame, out: &mut [u8]) -> ReplyLength {
        self.lanes()?;
        let (prefix, input) = split_numbered(request)?;
        require(fits_reply(prefix), Status::MALFORMED)?;
        self.apply(now, &request.header, |device| device.lanes.run(now, prefix, input, out))
    }

    fn lanes(&self) -> Result<Lanes, Status> {
        self.lanes.describe(self.config.formats).ok_or(Status::OPERATION)
    }

    fn terms(&self, header: &Header) -> Result<(FormatId, Kind), Status> {
        header.terms().filter(|terms| self.config.formats.contains(terms.0)).ok_or(Status::FORMAT)
    }

    fn target(&self, bytes: [u8; 4]) -> Result<Target, Status> {
        Target::parse(bytes)
            .filter(|to| self.config.result_formats.contains(to.format) && to.check().is_ok())
            .ok_or(Status::TARGET)
    }

    /// The holder counts as heard for as long as its passes run.
    fn is_live(&self, now: Duration) -> bool {
        let heard = self.holder.map(|holder| holder.last_heard.max(self.lanes.idle_at()));
        heard.is_some_and(|heard| now.saturating_sub(heard) < self.config.lease_time)
    }

    /// Fails unless this lease holds the device, and otherwise renews it.
    fn require_holder(&mut self, now: Duration, lease: u64) -> Result<(), Status> {
        let holder = self.holder.as_mut().filter(|holder| holder.lease == lease);
        holder.ok_or(Status::NO_LEASE)?.last_heard = now;
        Ok(())
    }

    /// As [`require_holder`](Self::require_holder), and fails if an earlier number is still missing.
    fn require_in_order(&mut self, now: Duration, header: &Header) -> Result<(), Status> {
        self.require_holder(now, header.lease)?;
        require(header.sequence <= self.next, Status::GAP)
    }

    /// Lets a request take effect if its number is the next, and then uses that number up.
    fn apply(
        &mut self,
        now: Duration,
        header: &Header,
        effect: impl FnOnce(&mut Self) -> ReplyLength,
    ) -> ReplyLength {
        self.require_in_order(now, header)?;
        require(header.sequence == self.next, Status::DUPLICATE)?;
        let length = effect(self)?;
        self.next += 1;
        increment(&mut self.counters.applied);
        Ok(length)
    }

    fn inspect(
        &self,
        index: usize,
        (format, kind): (FormatId, Kind),
        answer: impl FnOnce(&State) -> usize,
    ) -> ReplyLength {
        match &self.contexts[index] {
            None => Ok(answer(&State::new(format, kind))),
            Some(state) if (state.format(), state.kind()) == (format, kind) => Ok(answer(state)),
            Some(_) => Err(Status::MISMATCH),
        }
    }
}

pub(super) fn require(condition: bool, otherwise: Status) -> Result<(), Status> {
    if condition { Ok(()) } else { Err(otherwise) }
}

fn require_empty(request: &Frame) -> Result<(), Status> {
    require(request.header.options == 0 && request.payload.is_empty(), Status::MALFORMED)
}

fn split<'a>(request: &Frame<'a>) -> Result<(Prefix, &'a [[u8; 4]]), Status> {
    Prefix::split(request.payload).filter(|_| request.header.options == 0).ok_or(Status::MALFORMED)
}

/// As [`split`], for a request that uses up its number.
fn split_numbered<'a>(request: &Frame<'a>) -> Result<(Prefix, &'a [[u8; 4]]), Status> {
    require(request.header.sequence != u32::MAX, Status::MALFORMED)?;
    split(request)
}

fn fits_reply(prefix: Prefix) -> bool {
    usize::from(prefix.count) <= MAX_REPLY_WORDS
}

fn context_index(header: &Header) -> Result<usize, Status> {
    Some(header.context.into()).filter(|&index| index < CONTEXTS).ok_or(Status::MALFORMED)
}

fn result(state: &State, target: Target) -> [u8; RESULT_LEN] {
    wire::encode_result(state.round_to(target.format, target.rounding))
}

fn put(payload: &[u8], out: &mut [u8]) -> usize {
    out[..payload.len()].copy_from_slice(payload);
    payload.len()
}

fn increment(counter: &mut u32) {
    *counter = counter.wrapping_add(1);
}
