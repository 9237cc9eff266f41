//! Runs the protocol's state machines on a link.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::time::Duration;

use exacta_core::offload::program::{Job, LaneFormat, Runner, Step};
use exacta_core::offload::wire::{Address, Buffer, Frame, MAX_FRAME_LEN, Operation};
use exacta_core::offload::{Answer, Client, ClientConfig, ClientError, Discovery, Peer, Slot};

use super::Error;
use crate::link::Link;

/// About 380 KB, for a read every 128 frames.
const SLOTS: usize = 256;

pub(super) type HostClient = Client<Vec<Slot>, fn() -> u64>;

/// Each `RandomState` has a new key, which stems from the operating system's entropy.
pub(super) fn entropy() -> u64 {
    RandomState::new().hash_one(0)
}

/// The devices that answer on a link: the one at `address`, or else all.
///
/// The list is empty if none has answered by the time-out.
///
/// # Errors
/// [`Error::Link`], or [`Error::Protocol`] if a device speaks another version.
pub fn discover(
    link: &mut impl Link,
    address: Option<Address>,
    timeout: Duration,
) -> Result<Vec<Peer>, Error> {
    let asked = address.or(link.peer()).unwrap_or(Address::BROADCAST);
    let give_up = link.now().saturating_add(timeout);
    let mut search = Discovery::new(link.address(), asked, entropy(), give_up);
    let mut buffer = [0; MAX_FRAME_LEN];
    loop {
        if let Some(hello) = search.transmit(link.now(), &mut buffer) {
            link.send(hello)?;
            link.flush()?;
        }
        let Some(deadline) = search.deadline() else { return Ok(search.peers().to_vec()) };
        let mut outcome = Ok(());
        link.receive(deadline, &mut |frame| outcome = outcome.and(search.receive(frame)))?;
        outcome.map_err(Error::Protocol)?;
    }
}

/// A link with both clients of its device. Only one of them holds the lease at a time.
#[derive(Debug)]
pub(super) struct Session<L: Link> {
    pub link: L,
    pub client: HostClient,
    pub runner: Runner<fn() -> u64>,
    pace: Pace,
    failed: bool,
}

impl<L: Link> Session<L> {
    pub fn new(link: L, peer: &Peer, timeout: Duration) -> Self {
        let mut config = ClientConfig::new(link.address());
        config.timeout = timeout;
        let client = HostClient::new(config, peer, vec![Slot::EMPTY; SLOTS], entropy);
        let runner = Runner::new(config, peer, entropy as _);
        Self { link, client, runner, pace: Pace { timeout, clock: Duration::ZERO }, failed: false }
    }

    /// Moves frames until `feed`, which gives the client its work, says that it is done.
    pub fn run(
        &mut self,
        feed: impl FnMut(&mut HostClient) -> Result<bool, ClientError>,
        take: impl FnMut(Answer) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.failed {
            return Err(Error::Failed);
        }
        let outcome = self.close_runner().and_then(|()| {
            self.pace.drive(&mut self.link, Streaming { client: &mut self.client, feed, take })
        });
        self.failed = outcome.is_err();
        outcome
    }

    /// Moves frames until the steps are done. The streaming client must be settled.
    pub fn execute<F: LaneFormat>(
        &mut self,
        steps: &mut [Step<F>],
        held: usize,
    ) -> Result<(), Error> {
        self.close_client()?;
        let job = self.runner.start(steps, held).map_err(|error| self.pace.explain(error))?;
        self.pace.drive(&mut self.link, job)
    }

    /// As [`execute`](Self::execute), but gives the job up once it has lost this many leases.
    pub fn attempt<F: LaneFormat>(
        &mut self,
        steps: &mut [Step<F>],
        held: usize,
        most_losses: u32,
    ) -> Result<Attempt, Error> {
        self.close_client()?;
        let job = self.runner.start(steps, held).map_err(|error| self.pace.explain(error))?;
        let mut watched = Watched { job, most_losses, lease: None, losses: 0, began: None };
        self.pace.drive(&mut self.link, &mut watched)?;
        let (end, clock) = (self.link.now(), self.pace.clock);
        let time = end.saturating_sub(clock - watched.began.unwrap_or(clock))..end;
        Ok(Attempt { is_done: watched.job.is_done(), losses: watched.losses, time })
    }

    fn close_runner(&mut self) -> Result<(), Error> {
        if self.runner.holds_lease() { self.execute::<f32>(&mut [Step::Close], 0) } else { Ok(()) }
    }

    fn close_client(&mut self) -> Result<(), Error> {
        self.client.close();
        let feed = |client: &mut HostClient| Ok(!client.holds_lease());
        let closing = Streaming { client: &mut self.client, feed, take: |_: Answer| Ok(()) };
        self.pace.drive(&mut self.link, closing)
    }
}

impl<L: Link> Drop for Session<L> {
    fn drop(&mut self) {
        // If this fails, the lease lapses by itself.
        let _ = self.close_client().and_then(|()| self.close_runner());
    }
}

/// One of the protocol's clients, with its work.
trait Machine {
    fn receive(&mut self, now: Duration, frame: &[u8]) -> Result<Result<(), Error>, ClientError>;

    /// Sends what is due. Returns when to come back, or `None` if the work is done.
    fn transmit(
        &mut self,
        now: Duration,
        buffer: &mut Buffer,
        send: &mut impl FnMut(&[u8]),
    ) -> Result<Option<Duration>, ClientError>;
}

struct Streaming<'a, Feed, Take> {
    client: &'a mut HostClient,
    feed: Feed,
    take: Take,
}

impl<Feed, Take> Machine for Streaming<'_, Feed, Take>
where
    Feed: FnMut(&mut HostClient) -> Result<bool, ClientError>,
    Take: FnMut(Answer) -> Result<(), Error>,
{
    fn receive(&mut self, now: Duration, frame: &[u8]) -> Result<Result<(), Error>, ClientError> {
        Ok(self.client.receive(now, frame)?.map_or(Ok(()), &mut self.take))
    }

    fn transmit(
        &mut self,
        now: Duration,
        buffer: &mut Buffer,
        send: &mut impl FnMut(&[u8]),
    ) -> Result<Option<Duration>, ClientError> {
        let done = (self.feed)(self.client)?;
        while let Some(frame) = self.client.transmit(now, buffer)? {
            send(frame);
        }
        Ok((!done).then(|| self.client.deadline().unwrap_or(now)))
    }
}

impl<F: LaneFormat> Machine for Job<'_, '_, F, fn() -> u64> {
    fn receive(&mut self, now: Duration, frame: &[u8]) -> Result<Result<(), Error>, ClientError> {
        Job::receive(self, now, frame).map(Ok)
    }

    fn transmit(
        &mut self,
        now: Duration,
        buffer: &mut Buffer,
        send: &mut impl FnMut(&[u8]),
    ) -> Result<Option<Duration>, ClientError> {
        while let Some(frame) = Job::transmit(self, now, buffer)? {
            send(frame);
        }
        Ok((!self.is_done()).then(|| self.deadline().unwrap_or(now)))
    }
}

/// How a job went.
pub(super) struct Attempt {
    pub is_done: bool,
    /// The leases that it lost.
    pub losses: u32,
    /// The link's time, from the first frame that neither opened nor closed a lease.
    pub time: Range<Duration>,
}

/// A job, and what its frames have shown so far.
struct Watched<'r, 's, F> {
    job: Job<'r, 's, F, fn() -> u64>,
    most_losses: u32,
    lease: Option<u64>,
    losses: u32,
    began: Option<Duration>,
}

impl<F: LaneFormat> Machine for &mut Watched<'_, '_, F> {
    fn receive(&mut self, now: Duration, frame: &[u8]) -> Result<Result<(), Error>, ClientError> {
        Machine::receive(&mut self.job, now, frame)
    }

    fn transmit(
        &mut self,
        now: Duration,
        buffer: &mut Buffer,
        send: &mut impl FnMut(&[u8]),
    ) -> Result<Option<Duration>, ClientError> {
        let deadline = Machine::transmit(&mut self.job, now, buffer, &mut |frame| {
            if let Ok(Frame { header, .. }) = Frame::parse(frame)
                && ![Operation::OPEN, Operation::CLOSE].contains(&header.operation)
            {
                self.began.get_or_insert(now);
                let before = self.lease.replace(header.lease);
                self.losses += u32::from(before.is_some_and(|lease| lease != header.lease));
            }
            send(frame);
        })?;
        Ok(deadline.filter(|_| self.losses < self.most_losses))
    }
}

#[derive(Debug)]
struct Pace {
    timeout: Duration,
    /// The clients' time. It stops between calls, so that waiting for input does not count toward
    /// the time-out.
    clock: Duration,
}

impl Pace {
    fn explain(&self, error: ClientError) -> Error {
        match error {
            ClientError::Busy => Error::Busy(self.timeout),
            ClientError::Stalled => Error::Stalled(self.timeout),
            ClientError::Lanes | ClientError::Step(_) => Error::Job(error),
            error => Error::Protocol(error),
        }
    }

    fn drive(&mut self, link: &mut impl Link, mut machine: impl Machine) -> Result<(), Error> {
        let away = link.now().saturating_sub(self.clock);
        let mut buffer = [0; MAX_FRAME_LEN];
        let mut arrived = Frames::default();
        loop {
            self.clock = link.now().saturating_sub(away);
            for frame in arrived.iter() {
                machine.receive(self.clock, frame).map_err(|error| self.explain(error))??;
            }
            let mut sent = Ok(());
            let deadline = machine.transmit(self.clock, &mut buffer, &mut |frame| {
                if sent.is_ok() {
                    sent = link.send(frame);
                }
            });
            sent?;
            let deadline = deadline.map_err(|error| self.explain(error))?;
            link.flush()?;
            let Some(deadline) = deadline else { return Ok(()) };
            arrived.clear();
            link.receive(deadline.saturating_add(away), &mut |frame| arrived.push(frame))?;
        }
    }
}

/// Frames are kept until the link returns, because only then does it tell the time of arrival.
#[derive(Default)]
struct Frames {
    bytes: Vec<u8>,
    lengths: Vec<usize>,
}

impl Frames {
    fn push(&mut self, frame: &[u8]) {
        self.bytes.extend_from_slice(frame);
        self.lengths.push(frame.len());
    }

    fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.lengths.iter().scan(self.bytes.as_slice(), |rest, &length| rest.split_off(..length))
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.lengths.clear();
    }
}
