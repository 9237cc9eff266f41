//! The AF_PACKET back end, through pnet.

use std::os::fd::{IntoRawFd, OwnedFd};
use std::time::Duration;
use std::{fmt, io};

use exacta_core::offload::wire::ETHERTYPE;
use pnet_datalink::{
    Channel, ChannelType, Config, DataLinkReceiver, DataLinkSender, NetworkInterface,
};
use rustix::event::{PollFd, PollFlags};
use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with};

use super::super::Port;
use super::{Interface, OpenError, failed, ignore_frame_loss, wait};

/// The most frames in one call, so that a flood cannot keep the caller from its timers.
const BATCH: usize = 64;

struct Packet {
    sender: Box<dyn DataLinkSender>,
    receiver: Box<dyn DataLinkReceiver>,
    /// The same socket, to wait on: pnet's own time-out is fixed, and in whole milliseconds.
    socket: OwnedFd,
}

pub fn open(interface: &Interface) -> Result<Box<dyn Port>, OpenError> {
    Ok(Box::new(Packet::bind(interface, ETHERTYPE, false)?))
}

/// A socket that hears nothing, and keeps its interface promiscuous until it is closed.
pub struct Promiscuity {
    _socket: Packet,
}

impl Promiscuity {
    pub fn new(interface: &Interface) -> Result<Self, OpenError> {
        Ok(Self { _socket: Packet::bind(interface, 0, true)? })
    }
}

impl Packet {
    fn bind(interface: &Interface, ethertype: u16, promiscuous: bool) -> Result<Self, OpenError> {
        let bind = || {
            let socket =
                socket_with(AddressFamily::PACKET, SocketType::RAW, SocketFlags::CLOEXEC, None)?;
            // The raw socket that pnet would open receives every protocol. Passing our own raw
            // socket keeps the frames whole, and `Layer3` makes pnet bind it to one EtherType.
            let config = Config {
                socket_fd: Some(socket.try_clone()?.into_raw_fd()),
                channel_type: ChannelType::Layer3(ethertype),
                read_timeout: Some(Duration::ZERO),
                write_timeout: Some(Duration::ZERO),
                promiscuous,
                ..Config::default()
            };
            match pnet_datalink::channel(&for_pnet(interface), config)? {
                Channel::Ethernet(sender, receiver) => Ok(Self { sender, receiver, socket }),
                _ => Err(io::Error::from(io::ErrorKind::Unsupported)),
            }
        };
        bind().map_err(|error| failed("AF_PACKET", interface, &error))
    }
}

fn for_pnet(interface: &Interface) -> NetworkInterface {
    NetworkInterface {
        name: interface.name.clone(),
        description: String::new(),
        index: interface.index,
        mac: Some(interface.address.0.into()),
        ips: Vec::new(),
        flags: 0,
    }
}

/// pnet's errors without a number say that its poll found the socket not ready.
fn ignore_not_ready(error: io::Error) -> io::Result<()> {
    if error.raw_os_error().is_none() { Ok(()) } else { ignore_frame_loss(error) }
}

impl Port for Packet {
    fn backend(&self) -> &'static str {
        "packet"
    }

    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.sender.send_to(frame, None).unwrap_or(Ok(())).or_else(ignore_not_ready)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn drain(&mut self, deliver: &mut dyn FnMut(&[u8])) -> io::Result<usize> {
        for count in 0..BATCH {
            match self.receiver.next() {
                Ok(frame) => deliver(frame),
                Err(error) => return ignore_not_ready(error).map(|()| count),
            }
        }
        Ok(BATCH)
    }

    fn wait(&mut self, timeout: Duration) -> io::Result<()> {
        wait(&mut [PollFd::new(&self.socket, PollFlags::IN)], timeout)
    }
}

impl fmt::Display for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.backend())
    }
}
