//! The device's end of a link.

use std::io;
use std::time::{Duration, Instant};

use exacta_core::offload::wire::MAX_FRAME_LEN;
use exacta_core::offload::{Device, DeviceConfig, memory_words};

use crate::link::Link;

/// The receive queue of either Ethernet back end holds at least this many full frames.
const BUFFER_FRAMES: u16 = 64;

/// The software device, answering the clients on a link at that link's address.
///
/// ```no_run
/// use std::time::Duration;
/// use exacta::device::Server;
/// use exacta::link::{Backend, Ethernet};
///
/// let mut server = Server::new(Ethernet::listen("veth1", Backend::Auto)?);
/// loop {
///     server.answer(Duration::MAX)?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Server<L> {
    link: L,
    device: Box<Device<Vec<u32>>>,
    started: Instant,
}

impl<L: Link> Server<L> {
    /// A device with every format and 16 lanes, just after its reset.
    pub fn new(link: L) -> Self {
        let mut config = DeviceConfig::new(link.address());
        config.buffer_frames = BUFFER_FRAMES;
        let device = Box::new(Device::with_memory(config, vec![0; memory_words(16)]));
        Self { link, device, started: Instant::now() }
    }

    /// Waits for requests for up to `timeout`, and answers those that have arrived. Returns how
    /// many frames came and went, which may be none.
    ///
    /// # Errors
    /// If the link has failed.
    pub fn answer(&mut self, timeout: Duration) -> io::Result<usize> {
        let (mut requests, mut replies, mut buffer) = (0, Vec::new(), [0; MAX_FRAME_LEN]);
        let mut arrival = None;
        self.link.receive(self.link.now().saturating_add(timeout), &mut |frame| {
            let now = *arrival.get_or_insert_with(|| self.started.elapsed());
            requests += 1;
            replies.extend(self.device.handle(now, frame, &mut buffer).map(<[u8]>::to_vec));
        })?;
        replies.iter().try_for_each(|reply| self.link.send(reply))?;
        self.link.flush()?;
        Ok(requests + replies.len())
    }

    /// Forgets the lease, the contexts, the lanes' contents and the counters, as a power cycle does.
    pub fn reset(&mut self) {
        self.device.reset();
    }
}
