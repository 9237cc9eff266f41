//! A device, and what its work takes of the link.

use std::io;
use std::time::Duration;

use exacta_core::offload::wire::Lanes;
use exacta_offload::device::{Device, Error, Options};
use exacta_offload::link::Link;
use serde::Serialize;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Usage {
    /// Batches, each of which is waited for before the next can be formed. A job on the lanes is
    /// one.
    pub round_trips: u64,
    pub frames: u64,
    pub retransmits: u64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    /// Spent waiting for batches, by the link's clock.
    pub seconds: f64,
}

impl Usage {
    /// The sum of the parts, each times its weight.
    pub fn weighted(parts: &[(f64, Self)]) -> Self {
        let sum = |of: &dyn Fn(&Self) -> f64| parts.iter().map(|(by, it)| by * of(it)).sum::<f64>();
        let count = |of: fn(&Self) -> u64| sum(&|it| of(it) as f64).round() as u64;
        Self {
            round_trips: count(|it| it.round_trips),
            frames: count(|it| it.frames),
            retransmits: count(|it| it.retransmits),
            bytes_sent: count(|it| it.bytes_sent),
            bytes_received: count(|it| it.bytes_received),
            seconds: sum(&|it| it.seconds),
        }
    }
}

pub struct Remote {
    device: Device<Metered>,
    usage: Usage,
}

impl Remote {
    pub fn open(link: Box<dyn Link + Send>, options: &Options) -> Result<Self, Error> {
        let device = Device::open(Metered { link, sent: 0, received: 0 }, options)?;
        Ok(Self { device, usage: Usage::default() })
    }

    pub fn lanes(&self) -> Option<Lanes> {
        self.device.peer().description.lanes
    }

    /// How often the device has lost this client's work.
    pub fn recoveries(&self) -> u64 {
        self.device.counters().recoveries
    }

    /// Has the device do one batch, and counts what that takes.
    pub fn batch<T>(&mut self, work: impl FnOnce(&mut Device<Metered>) -> T) -> T {
        let Self { device, usage } = self;
        let (before, &Metered { sent, received, .. }) = (device.counters(), device.link());
        let start = device.link().now();
        let result = work(device);
        usage.round_trips += 1;
        usage.seconds += (device.link().now() - start).as_secs_f64();
        usage.frames += device.counters().frames - before.frames;
        usage.retransmits += device.counters().retransmits - before.retransmits;
        usage.bytes_sent += device.link().sent - sent;
        usage.bytes_received += device.link().received - received;
        result
    }

    /// What the batches have taken since the last call.
    pub fn take_usage(&mut self) -> Usage {
        std::mem::take(&mut self.usage)
    }
}

/// Counts the bytes of another link's frames.
pub struct Metered {
    link: Box<dyn Link + Send>,
    sent: u64,
    received: u64,
}

impl Link for Metered {
    exacta_offload::describe_as_inner_link!();

    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.sent += frame.len() as u64;
        self.link.send(frame)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.link.flush()
    }

    fn receive(&mut self, deadline: Duration, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        self.link.receive(deadline, &mut |frame| {
            self.received += frame.len() as u64;
            deliver(frame);
        })
    }
}
