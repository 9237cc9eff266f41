//! Runs the protocol's state machines on a link.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use exacta_core::offload::wire::{Address, MAX_FRAME_LEN};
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

#[derive(Debug)]
pub(super) struct Session<L: Link> {
    pub link: L,
    pub client: HostClient,
    timeout: Duration,
    /// The client's time. It stops between calls, so that waiting for input does not count toward
    /// the time-out.
    clock: Duration,
    failed: bool,
}

impl<L: Link> Session<L> {
    pub fn new(link: L, peer: &Peer, timeout: Duration) -> Self {
        let mut config = ClientConfig::new(link.address());
        config.timeout = timeout;
        let client = HostClient::new(config, peer, vec![Slot::EMPTY; SLOTS], entropy);
        Self { link, client, timeout, clock: Duration::ZERO, failed: false }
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
        let outcome = self.drive(feed, take);
        self.failed = outcome.is_err();
        outcome
    }

    fn drive(
        &mut self,
        mut feed: impl FnMut(&mut HostClient) -> Result<bool, ClientError>,
        mut take: impl FnMut(Answer) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let timeout = self.timeout;
        let explain = |error| match error {
            ClientError::Busy => Error::Busy(timeout),
            ClientError::Stalled => Error::Stalled(timeout),
            error => Error::Protocol(error),
        };
        let away = self.link.now().saturating_sub(self.clock);
        let mut buffer = [0; MAX_FRAME_LEN];
        let mut arrived = Frames::default();
        loop {
            self.clock = self.link.now().saturating_sub(away);
            for frame in arrived.iter() {
                let answer = self.client.receive(self.clock, frame).map_err(explain)?;
                answer.map_or(Ok(()), &mut take)?;
            }
            let done = feed(&mut self.client).map_err(explain)?;
            while let Some(frame) =
                self.client.transmit(self.clock, &mut buffer).map_err(explain)?
            {
                self.link.send(frame)?;
            }
            self.link.flush()?;
            if done {
                return Ok(());
            }
            arrived.clear();
            let deadline = self.client.deadline().unwrap_or(self.clock).saturating_add(away);
            self.link.receive(deadline, &mut |frame| arrived.push(frame))?;
        }
    }
}

impl<L: Link> Drop for Session<L> {
    fn drop(&mut self) {
        self.client.close();
        // If this fails, the lease lapses by itself.
        let _ = self.drive(|client| Ok(!client.holds_lease()), |_| Ok(()));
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
