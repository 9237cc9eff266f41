//! The software device at the end of a simulated cable.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use exacta_core::offload::wire::MAX_FRAME_LEN;
use exacta_core::offload::{Device, DeviceConfig, memory_words};

use super::{Address, Link};

/// Bytes of preamble, FCS and gap that a frame costs on the wire.
const FRAME_OVERHEAD: u64 = 8 + 4 + 12;

/// A link to a software device in this process.
///
/// Its time is simulated: frames take as long as on a full-duplex wire, and waiting for them, or
/// for a time-out, takes no real time.
#[derive(Debug)]
pub struct Model {
    device: Box<Device<Vec<u32>>>,
    config: DeviceConfig,
    now: Duration,
    requests: Wire,
    replies: Wire,
}

/// One direction of the cable.
#[derive(Debug)]
struct Wire {
    bits_per_second: u64,
    latency: Duration,
    free_at: Duration,
    frames: VecDeque<(Duration, Vec<u8>)>,
}

impl Wire {
    fn new(bits_per_second: u64, latency: Duration) -> Self {
        let bits_per_second = bits_per_second.max(1);
        Self { bits_per_second, latency, free_at: Duration::ZERO, frames: VecDeque::new() }
    }

    fn send(&mut self, now: Duration, frame: &[u8]) {
        let bits = 8 * (frame.len() as u64 + FRAME_OVERHEAD);
        let nanos = (bits * 1_000_000_000).div_ceil(self.bits_per_second);
        self.free_at = self.free_at.max(now) + Duration::from_nanos(nanos);
        self.frames.push_back((self.free_at + self.latency, frame.to_vec()));
    }

    fn next_arrival(&self) -> Duration {
        self.frames.front().map_or(Duration::MAX, |(arrival, _)| *arrival)
    }

    fn arrived(&mut self, by: Duration) -> Option<(Duration, Vec<u8>)> {
        self.frames.pop_front_if(|(arrival, _)| *arrival <= by)
    }
}

impl Model {
    /// The address of this end.
    pub const HOST: Address = Address([0x02, 0x45, 0x58, 0, 0, 0xFE]);
    /// The address of the default device.
    pub const DEVICE: Address = Address([0x02, 0x45, 0x58, 0, 0, 0xFD]);

    /// A device with every format and 16 lanes, at 100 Mb/s and a round trip of 0.1 ms.
    pub fn new() -> Self {
        Self::with_device(DeviceConfig::new(Self::DEVICE))
    }

    /// A device with another identity or fewer formats.
    pub fn with_device(config: DeviceConfig) -> Self {
        let wire = || Wire::new(100_000_000, Duration::from_micros(50));
        let device = Box::new(Device::with_memory(config, vec![0; memory_words(16)]));
        Self { device, config, now: Duration::ZERO, requests: wire(), replies: wire() }
    }

    /// The same device with 1, 2, 4, 8 or 16 lanes, or with none, so that it only streams.
    #[must_use]
    pub fn with_lanes(self, lanes: usize) -> Self {
        let memory = vec![0; memory_words(lanes.min(16))];
        Self { device: Box::new(Device::with_memory(self.config, memory)), ..self }
    }

    /// The same device on another cable. `round_trip` comes on top of the frames' own time.
    #[must_use]
    pub fn paced(self, bits_per_second: u64, round_trip: Duration) -> Self {
        let wire = || Wire::new(bits_per_second, round_trip / 2);
        Self { requests: wire(), replies: wire(), ..self }
    }
}

impl Default for Model {
    fn default() -> Self {
        Self::new()
    }
}

impl Link for Model {
    fn backend(&self) -> &'static str {
        "model"
    }

    fn address(&self) -> Address {
        Self::HOST
    }

    fn now(&self) -> Duration {
        self.now
    }

    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.requests.send(self.now, frame);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn receive(&mut self, deadline: Duration, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        let mut buffer = [0; MAX_FRAME_LEN];
        let wake = |replies: &Wire| deadline.min(replies.next_arrival());
        while let Some((at, request)) = self.requests.arrived(wake(&self.replies)) {
            // A request that waits for a run holds up those behind it.
            let at = at.max(self.device.answered_at());
            if let Some(reply) = self.device.handle(at, &request, &mut buffer) {
                self.replies.send(at.max(self.device.answered_at()), reply);
            }
        }
        self.now = self.now.max(wake(&self.replies));
        while let Some((_, reply)) = self.replies.arrived(self.now) {
            deliver(&reply);
        }
        Ok(())
    }

    fn peer(&self) -> Option<Address> {
        Some(self.config.address)
    }

    fn is_simulated(&self) -> bool {
        true
    }

    fn reset_peer(&mut self) -> bool {
        self.device.reset();
        true
    }
}
