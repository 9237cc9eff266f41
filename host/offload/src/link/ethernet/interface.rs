//! What an interface is able to do, and whether it can carry the protocol.

use std::time::{Duration, Instant};

use super::{Address, Backend, OpenError, system};

/// Ethernet's standard MTU, which a full frame of terms needs.
pub(super) const MTU: u32 = 1500;

/// A link that was reset takes some seconds to negotiate its speed again.
pub(super) const CARRIER_WAIT: Duration = Duration::from_secs(10);
const CARRIER_POLL: Duration = Duration::from_millis(50);

/// An Ethernet interface of this machine, as it was when it was listed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interface {
    /// Its name.
    pub name: String,
    /// The system's number for it.
    pub index: u32,
    /// Its MAC address.
    pub address: Address,
    /// Whether it is switched on.
    pub up: bool,
    /// Whether the other end of its cable is alive.
    pub carrier: bool,
    /// In Mb/s, if the driver tells.
    pub speed: Option<u32>,
    /// The longest payload of a frame, in bytes.
    pub mtu: u32,
    /// How many receive queues the driver reports.
    pub queues: u32,
    /// Whether the driver runs XDP itself, if the kernel tells. Any interface has generic XDP.
    pub native_xdp: Option<bool>,
    /// Whether the driver offers AF_XDP without copying, if the kernel tells.
    pub zero_copy: Option<bool>,
}

impl Interface {
    /// Every Ethernet interface. This needs no privilege, and sends nothing.
    ///
    /// # Errors
    /// On any system but Linux.
    pub fn all() -> Result<Vec<Self>, OpenError> {
        system::interfaces(|_| true)
    }

    /// The Ethernet interface of this name.
    ///
    /// # Errors
    /// If there is none; the message lists those that there are.
    pub fn named(name: &str) -> Result<Self, OpenError> {
        match system::interfaces(|candidate| candidate == name)?.pop() {
            Some(interface) => Ok(interface),
            None => Err(OpenError::unknown(name, &Self::all()?)),
        }
    }

    pub(super) fn usable(name: &str, backend: Backend) -> Result<Self, OpenError> {
        system::check_privilege(backend)?;
        match Self::named(name)? {
            Self { up: false, .. } => Err(OpenError::down(name)),
            Self { mtu: mtu @ ..MTU, .. } => Err(OpenError::small_mtu(name, mtu)),
            interface => Ok(interface),
        }
    }

    /// The usable interface, once it has a carrier.
    pub(super) fn connected(name: &str, backend: Backend) -> Result<Self, OpenError> {
        let start = Instant::now();
        loop {
            match Self::usable(name, backend)? {
                interface if interface.carrier => return Ok(interface),
                _ if start.elapsed() >= CARRIER_WAIT => return Err(OpenError::no_carrier(name)),
                _ => std::thread::sleep(CARRIER_POLL),
            }
        }
    }
}
