//! Sends one request at a time and checks each reply strictly. Only a request with no reply is
//! repeated.

use std::time::Duration;

use exacta_core::offload::wire::{
    Description, Frame, Header, MAX_FRAME_LEN, Operation, Status, Target, VERSION,
};
use exacta_core::{FormatId, Kind, Rounding, State};

use super::{cases, ensure};
use crate::device::session::entropy;
use crate::device::{Error, Peer};
use crate::link::Link;

const RETRY: Duration = Duration::from_millis(50);

pub(super) enum Failure {
    /// The device misbehaved.
    Wrong(String),
    /// The checks cannot go on.
    Fatal(Error),
}

pub(super) type Checked<T = ()> = Result<T, Failure>;

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        match error.into() {
            error @ Error::Link(_) => Self::Fatal(error),
            Error::Protocol(error) => Self::Wrong(error.to_string()),
            error => Self::Wrong(error.to_string()),
        }
    }
}

pub(super) struct ReceivedReply {
    pub header: Header,
    pub payload: Vec<u8>,
}

pub(super) struct ConformanceRun<'a> {
    pub link: &'a mut dyn Link,
    pub peer: Peer,
    pub timeout: Duration,
    /// Its seed is fixed, so that a failure repeats.
    pub random: fastrand::Rng,
    /// The format for checks to which it does not matter.
    pub format: FormatId,
    /// The lease id and sequence number that [`request`](Self::request) fills in.
    pub lease: u64,
    pub next: u32,
    /// The lease ids that the current check has tried.
    leases: Vec<u64>,
    ever_held: bool,
    last_id: u32,
}

impl<'a> ConformanceRun<'a> {
    pub fn new(link: &'a mut dyn Link, peer: Peer, timeout: Duration) -> Self {
        Self {
            link,
            peer,
            timeout,
            random: fastrand::Rng::with_seed(0x88B5),
            format: cases::formats(peer.description.formats).next().unwrap_or(FormatId::F64),
            lease: entropy(),
            next: 0,
            leases: Vec::new(),
            ever_held: false,
            // The ids start far from wrapping, and from those of another run on this machine.
            last_id: entropy() as u32 / 2,
        }
    }

    /// Runs one check and cleans up after it. Returns what the device did wrong.
    pub fn run_check(
        &mut self,
        test: &mut dyn FnMut(&mut Self) -> Checked,
    ) -> Result<Option<String>, Error> {
        let failure = match test(self) {
            Ok(()) => None,
            Err(Failure::Wrong(failure)) => Some(failure),
            Err(Failure::Fatal(error)) => return Err(error),
        };
        for lease in std::mem::take(&mut self.leases) {
            self.transact(Header { lease, ..self.request(Operation::CLOSE) }, &[])?;
        }
        let alive = self.transact(self.request(Operation::HELLO), &[])?;
        alive.map(|_| failure).ok_or(Error::Stalled(self.timeout))
    }

    /// A request for a sum in context 0, under the current lease.
    pub fn request(&self, operation: Operation) -> Header {
        let header = Header::new(self.link.address(), self.peer.address, operation);
        Header {
            lease: self.lease,
            sequence: self.next,
            ..header.with_terms(self.format, Kind::Sum)
        }
    }

    /// The target for checks to which it does not matter.
    pub fn target(&self) -> Target {
        let format = cases::formats(self.peer.description.result_formats).next();
        Target { format: format.unwrap_or(self.format), rounding: Rounding::Nearest }
    }

    pub fn fresh_lease(&mut self) -> u64 {
        let lease = entropy();
        self.leases.push(lease);
        lease
    }

    pub fn fresh_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    pub fn send(&mut self, frame: &[u8]) -> Result<(), Error> {
        self.link.send(frame)?;
        Ok(self.link.flush()?)
    }

    /// The first frame from the device, within `time`, whose header is `wanted`.
    pub fn listen(
        &mut self,
        time: Duration,
        wanted: impl Fn(&Header) -> bool,
    ) -> Result<Option<ReceivedReply>, Error> {
        let (deadline, device) = (self.link.now().saturating_add(time), self.peer.address);
        let mut reply = None;
        while reply.is_none() && self.link.now() < deadline {
            self.link.receive(deadline, &mut |frame| {
                if let Ok(Frame { header, payload }) = Frame::parse(frame)
                    && (header.source == device && wanted(&header))
                {
                    reply.get_or_insert_with(|| ReceivedReply { header, payload: payload.into() });
                }
            })?;
        }
        Ok(reply)
    }

    pub fn pause(&mut self, time: Duration) -> Result<(), Error> {
        self.listen(time, |_| false).map(drop)
    }

    /// Sends what `frame` makes of each fresh request id, until a reply comes or the time is up.
    pub fn send_until_answered(
        &mut self,
        frame: impl Fn(u32) -> Vec<u8>,
    ) -> Result<Option<ReceivedReply>, Error> {
        let (start, first) = (self.link.now(), self.last_id + 1);
        while self.link.now() - start < self.timeout {
            let last = self.fresh_id();
            self.send(&frame(last))?;
            let reply = self.listen(RETRY, |reply| (first..=last).contains(&reply.request))?;
            if reply.is_some() {
                return Ok(reply);
            }
        }
        Ok(None)
    }

    fn transact(&mut self, header: Header, payload: &[u8]) -> Result<Option<ReceivedReply>, Error> {
        self.send_until_answered(|request| emit(Header { request, ..header }, payload))
    }

    /// Sends a request, and checks that the reply's header echoes it.
    pub fn ask(&mut self, request: Header, payload: &[u8]) -> Checked<ReceivedReply> {
        let what = request.operation;
        let reply = self.transact(request, payload)?;
        let reply = reply.ok_or_else(|| Failure::Wrong(format!("{what} got no reply")))?;
        let found = reply.header;
        let echo = Header {
            destination: request.source,
            source: self.peer.address,
            version: VERSION,
            operation: what.reply(),
            status: found.status,
            request: found.request,
            sequence: found.sequence,
            ..request
        };
        ensure!(found == echo, "the reply to {what} has the header {found:?}, not {echo:?}");
        let bare = found.status == Status::OK || reply.payload.is_empty();
        ensure!(bare, "a reply with the status \"{}\" has a payload", found.status);
        Ok(reply)
    }

    /// Sends a request, and checks the reply's status and next sequence number.
    pub fn expect(
        &mut self,
        what: &str,
        status: Status,
        request: Header,
        payload: &[u8],
    ) -> Checked<Vec<u8>> {
        let ReceivedReply { header, payload } = self.ask(request, payload)?;
        let (found, next) = (header.status, header.sequence);
        ensure!(found == status, "{what} got the status \"{found}\", not \"{status}\"");
        ensure!(next == self.next, "after {what} the next number is {next}, not {}", self.next);
        Ok(payload)
    }

    pub fn describe(&mut self) -> Checked<Description> {
        let reply = self.ask(self.request(Operation::HELLO), &[])?;
        let description = Description::parse(&reply.payload);
        description.ok_or_else(|| Failure::Wrong("hello got no description".into()))
    }

    /// Opens a fresh lease, waiting out any other.
    pub fn claim(&mut self) -> Checked {
        (self.lease, self.next) = (self.fresh_lease(), 0);
        let (start, open) = (self.link.now(), self.request(Operation::OPEN));
        while self.ask(open, &[])?.header.status == Status::BUSY {
            if self.link.now() - start >= self.timeout {
                ensure!(!self.ever_held, "the device stays busy after a close");
                return Err(Failure::Fatal(Error::Busy(self.timeout)));
            }
            self.pause(RETRY)?;
        }
        self.ever_held = true;
        self.expect("an open", Status::OK, open, &[]).map(drop)
    }

    /// Applies a request with the next number, and returns the reply's payload. There is none where
    /// the link lost the first reply, so that the status is "duplicate".
    pub fn apply(
        &mut self,
        what: &str,
        header: Header,
        payload: &[u8],
    ) -> Checked<Option<Vec<u8>>> {
        let reply = self.ask(Header { sequence: self.next, ..header }, payload)?;
        let Header { status, sequence: next, .. } = reply.header;
        self.next += 1;
        let applied = matches!(status, Status::OK | Status::DUPLICATE);
        ensure!(applied, "{what} got the status \"{status}\"");
        ensure!(next == self.next, "{what} left the next number at {next}, not {}", self.next);
        Ok((status == Status::OK).then_some(reply.payload))
    }

    /// Applies an accumulate, and returns whether the status was OK.
    pub fn accumulate(&mut self, header: Header, operands: &[u8]) -> Checked<bool> {
        let request = Header { operation: Operation::ACCUMULATE, ..header };
        Ok(self.apply("an accumulate", request, operands)?.is_some())
    }

    /// Adds a few random terms to a context, and to the state that it should have.
    pub fn add_some(&mut self, context: u8, state: &mut State) -> Checked<bool> {
        let operands = self.operands(state.format(), 4 * state.kind().arity());
        state.add_le_bytes(&operands)?;
        self.accumulate(self.read_request(context, state), &operands)
    }

    pub fn operands(&mut self, format: FormatId, count: usize) -> Vec<u8> {
        cases::pack(format, &cases::finite(&mut self.random, format, count))
    }

    /// A read of a context that holds terms like those of `state`.
    pub fn read_request(&self, context: u8, state: &State) -> Header {
        Header { context, ..self.request(Operation::READ).with_terms(state.format(), state.kind()) }
    }

    pub fn expect_state(&mut self, what: &str, context: u8, state: &State) -> Checked {
        let payload = self.expect("a read", Status::OK, self.read_request(context, state), &[])?;
        same_state(what, State::decode(&payload), state)
    }
}

pub(super) fn same_state(
    what: &str,
    found: Result<State, exacta_core::Error>,
    expected: &State,
) -> Checked {
    let found = found.map_err(|error| Failure::Wrong(format!("{what}: {error}")))?;
    ensure!(found == *expected, "{what}: the device's {found:?} is not the CPU's {expected:?}");
    Ok(())
}

pub(super) fn emit(header: Header, payload: &[u8]) -> Vec<u8> {
    let frame = header.emit(payload, &mut [0; MAX_FRAME_LEN]).map(Vec::from);
    frame.expect("every check's payload fits a frame")
}
