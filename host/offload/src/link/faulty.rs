//! A link that spoils frames on purpose.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use exacta_core::offload::Injector;
use exacta_core::offload::wire::{Frame, Header, MAX_FRAME_LEN, Operation};

use super::{Faults, Link};

/// Applies [`Faults`] to each frame of another link, in both directions.
///
/// Where that link cannot reset its device, a reset closes the lease behind the client's back,
/// which loses the contexts just the same.
#[derive(Debug)]
pub struct Faulty<L> {
    link: L,
    injector: Injector,
    outgoing: DelayedFrames,
    incoming: DelayedFrames,
    /// A close of the lease in the last frame sent.
    close: Option<Header>,
}

/// Delayed frames, ordered by their time of release and then by arrival.
#[derive(Debug, Default)]
struct DelayedFrames {
    frames: BTreeMap<(Duration, u64), Vec<u8>>,
    count: u64,
}

impl DelayedFrames {
    /// Draws the frame's faults and queues the copies that survive. Says whether the device is to
    /// be reset too.
    fn push(&mut self, injector: &mut Injector, now: Duration, frame: &[u8]) -> bool {
        let fate = injector.fate();
        for delivery in fate.deliveries() {
            let mut copy = frame.to_vec();
            delivery.spoil(&mut copy);
            self.count += 1;
            self.frames.insert((now + delivery.delay(), self.count), copy);
        }
        fate.resets()
    }

    fn next_release(&self) -> Duration {
        self.frames.first_key_value().map_or(Duration::MAX, |((release, _), _)| *release)
    }

    fn release(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.frames.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }
}

impl<L: Link> Faulty<L> {
    /// Wraps a link.
    pub fn new(link: L, faults: Faults) -> Self {
        let (outgoing, incoming) = Default::default();
        Self { link, injector: Injector::new(faults), outgoing, incoming, close: None }
    }

    fn reset(&mut self) -> io::Result<()> {
        if self.link.reset_peer() {
            return Ok(());
        }
        let mut buffer = [0; MAX_FRAME_LEN];
        let close = self.close.and_then(|close| close.emit(&[], &mut buffer));
        close.map_or(Ok(()), |frame| self.link.send(frame))
    }
}

impl<L: Link> Link for Faulty<L> {
    crate::describe_as_inner_link!();

    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        if let Ok(Frame { header: Header { source, destination, lease, .. }, .. }) =
            Frame::parse(frame)
        {
            self.close =
                Some(Header { lease, ..Header::new(source, destination, Operation::CLOSE) });
        }
        if self.outgoing.push(&mut self.injector, self.link.now(), frame) {
            self.reset()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        while let Some(frame) = self.outgoing.release(self.link.now()) {
            self.link.send(&frame)?;
        }
        self.link.flush()
    }

    fn receive(&mut self, deadline: Duration, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        let wake = deadline.min(self.outgoing.next_release()).min(self.incoming.next_release());
        let mut arrived = Vec::new();
        self.link.receive(wake, &mut |frame| arrived.push(frame.to_vec()))?;

        let now = self.link.now();
        for frame in arrived {
            if self.incoming.push(&mut self.injector, now, &frame) {
                self.reset()?;
            }
        }
        while let Some(frame) = self.incoming.release(now) {
            deliver(&frame);
        }
        self.flush()
    }
}
