//! Asks the kernel about interfaces. `/sys` will not do: it may show another network namespace.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use pnet_datalink::{MacAddr, NetworkInterface};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketType, netdevice, socket};
use xdp::nic::NicIndex;

use super::{Interface, OpenError, removed};
use crate::link::Address;

/// The Ethernet interfaces whose names are wanted.
pub fn interfaces(wanted: impl Fn(&str) -> bool) -> Result<Vec<Interface>, OpenError> {
    let control = control_socket()
        .map_err(|error| OpenError::new(format!("cannot list the interfaces: {error}"), []))?;
    let found = pnet_datalink::interfaces().into_iter().filter(|found| wanted(&found.name));
    Ok(found.filter_map(|found| describe(&control, found)).collect())
}

/// Fails if the interface was removed. Its sockets do not show that: they stay open, and receive
/// nothing.
pub fn check_presence(interface: &Interface) -> io::Result<()> {
    match netdevice::index_to_name(control_socket()?, interface.index) {
        Err(Errno::NODEV) => Err(removed()),
        _ => Ok(()),
    }
}

/// Any socket will take an interface's ioctls.
fn control_socket() -> io::Result<OwnedFd> {
    Ok(socket(AddressFamily::UNIX, SocketType::DGRAM, None)?)
}

/// `None` for a loopback or a tunnel, and for an interface that has just been removed.
fn describe(control: &OwnedFd, found: NetworkInterface) -> Option<Interface> {
    let address = found.mac.filter(|&mac| found.is_broadcast() && mac != MacAddr::zero())?;
    let nic = NicIndex::new(found.index);
    let features = nic.query_capabilities().ok().map(|abilities| abilities.xdp_features);
    Some(Interface {
        index: found.index,
        address: Address(address.octets()),
        up: found.is_up(),
        carrier: found.is_lower_up(),
        speed: speed(control, &found.name).filter(|_| found.is_lower_up()),
        mtu: mtu(control, &found.name)?,
        queues: channels(control, &found.name).map_or(1, Channels::receive_queues),
        native_xdp: features.map(|features| features.basic() && features.redirect()),
        zero_copy: features.map(|features| features.zero_copy()),
        name: found.name,
    })
}

fn request(name: &str) -> libc::ifreq {
    let mut ifr_name = [0; libc::IFNAMSIZ];
    ifr_name[..libc::IFNAMSIZ - 1].iter_mut().zip(name.bytes()).for_each(|(to, c)| *to = c as _);
    libc::ifreq { ifr_name, ifr_ifru: libc::__c_anonymous_ifr_ifru { ifru_mtu: 0 } }
}

fn mtu(control: &OwnedFd, name: &str) -> Option<u32> {
    let mut request = request(name);
    // SAFETY: the `ifreq` is live and its name ends in NUL. This ioctl writes only to it, and sets
    // the member that is then read, which `request` has initialized too.
    unsafe {
        let status = libc::ioctl(control.as_raw_fd(), libc::SIOCGIFMTU as _, &raw mut request);
        (status == 0).then_some(request.ifr_ifru.ifru_mtu as u32)
    }
}

/// `struct ethtool_cmd` of `linux/ethtool.h`.
#[derive(Default)]
#[repr(C)]
struct EthtoolSettings {
    command: u32,
    _modes: [u32; 2],
    speed_low: u16,
    _port: [u16; 7],
    speed_high: u16,
    _rest: [u16; 7],
}

/// `struct ethtool_channels` of `linux/ethtool.h`. The `xdp` crate hides its count of combined
/// ones.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Channels {
    command: u32,
    _most: [u32; 4],
    receive_only: u32,
    _send_only: u32,
    _other: u32,
    combined: u32,
}

impl Channels {
    /// A combined channel has a queue for each direction. Most adapters have no other kind.
    fn receive_queues(self) -> u32 {
        self.receive_only.saturating_add(self.combined).max(1)
    }
}

/// Has the driver fill in a query, unless it cannot.
///
/// # Safety
/// `T` is the struct of integers that belongs to the command in its first word.
unsafe fn ethtool<T>(control: &OwnedFd, name: &str, mut query: T) -> Option<T> {
    let mut request = request(name);
    request.ifr_ifru.ifru_data = (&raw mut query).cast();
    // SAFETY: the `ifreq` and `query` outlive the call. By the caller's promise the command writes
    // only within `query`, for which any bytes are valid.
    let status =
        unsafe { libc::ioctl(control.as_raw_fd(), libc::SIOCETHTOOL as _, &raw mut request) };
    (status == 0).then_some(query)
}

fn speed(control: &OwnedFd, name: &str) -> Option<u32> {
    const ETHTOOL_GSET: u32 = 1;
    let query = EthtoolSettings { command: ETHTOOL_GSET, ..EthtoolSettings::default() };
    // SAFETY: this command takes an `ethtool_cmd`.
    let settings = unsafe { ethtool(control, name, query) }?;
    let speed = u32::from(settings.speed_high) << 16 | u32::from(settings.speed_low);
    (!matches!(speed, 0 | u32::MAX)).then_some(speed)
}

fn channels(control: &OwnedFd, name: &str) -> Option<Channels> {
    const ETHTOOL_GCHANNELS: u32 = 0x3C;
    let query = Channels { command: ETHTOOL_GCHANNELS, ..Channels::default() };
    // SAFETY: this command takes an `ethtool_channels`.
    unsafe { ethtool(control, name, query) }
}

#[cfg(test)]
mod tests {
    use super::Channels;

    #[test]
    fn combined_channels_count_as_receive_queues() {
        for (receive_only, combined, queues) in [(0, 4, 4), (2, 0, 2), (2, 6, 8), (0, 0, 1)] {
            let channels = Channels { receive_only, combined, ..Channels::default() };
            assert_eq!(channels.receive_queues(), queues);
        }
    }
}
