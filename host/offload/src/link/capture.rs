//! A link that records its frames for Wireshark.

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use pcap_file::DataLink;
use pcap_file::pcap::{PcapHeader, PcapPacket, PcapWriter};

use super::Link;

/// Writes the frames of another link, in both directions, as a pcap file.
///
/// Each call leaves whole frames in the file, so a process that is killed leaves a capture that can
/// be read. On a simulated link, the times between frames are simulated too.
///
/// ```
/// use exacta::device::{Device, Options};
/// use exacta::link::{Capture, Model};
///
/// let mut pcap = Vec::new();
/// Device::open(Capture::new(Model::new(), &mut pcap)?, &Options::default())?;
/// assert!(pcap.windows(11).any(|bytes| bytes == b"exacta-core"));
/// # Ok::<(), exacta::device::Error>(())
/// ```
#[derive(Debug)]
pub struct Capture<L, W: Write> {
    link: L,
    file: PcapWriter<io::BufWriter<W>>,
    /// The time of day at which the link's clock read zero.
    epoch: Duration,
}

/// Whether a file that starts with these bytes is a capture.
pub fn is_capture(start: &[u8]) -> bool {
    PcapHeader::from_slice(start).is_ok()
}

fn failed(error: impl std::error::Error) -> io::Error {
    let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
    io::Error::other(format!("cannot write the capture: {cause}"))
}

impl<L: Link, W: Write> Capture<L, W> {
    /// Wraps a link, and starts the file.
    ///
    /// # Errors
    /// If writing fails.
    pub fn new(link: L, file: W) -> io::Result<Self> {
        let header = PcapHeader { datalink: DataLink::ETHERNET, ..PcapHeader::default() };
        let mut file = PcapWriter::with_header(io::BufWriter::new(file), header).map_err(failed)?;
        file.flush().map_err(failed)?;
        let epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(link.now());
        Ok(Self { link, file, epoch })
    }

    fn record(&mut self, frame: &[u8]) -> io::Result<()> {
        let time = self.epoch.saturating_add(self.link.now());
        let packet = PcapPacket::new(time, frame.len() as u32, frame).map_err(failed)?;
        self.file.write_packet(&packet).map_err(failed)?;
        self.file.flush().map_err(failed)
    }
}

impl<L: Link, W: Write> Link for Capture<L, W> {
    crate::describe_as_inner_link!();

    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.record(frame)?;
        self.link.send(frame)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.link.flush()
    }

    fn receive(&mut self, deadline: Duration, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        let mut arrived = Vec::new();
        self.link.receive(deadline, &mut |frame| arrived.push(frame.to_vec()))?;
        arrived.iter().try_for_each(|frame| self.record(frame).map(|()| deliver(frame)))
    }
}
