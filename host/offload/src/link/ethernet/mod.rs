//! A real Ethernet interface, through AF_XDP or AF_PACKET. `docs/reference/network.md` is the
//! manual.

mod error;
mod interface;
mod spin;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod system;

use std::time::{Duration, Instant};
use std::{fmt, io};

pub use self::error::OpenError;
pub use self::interface::Interface;
use self::spin::Spinner;
use super::{Address, Link};

/// After this much silence, the link makes sure that its interface is still there.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// How an [`Ethernet`] link reaches the wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// AF_XDP if it works, else AF_PACKET. The filter runs in the driver only above 1 Gb/s.
    #[default]
    Auto,
    /// AF_XDP, with a filter that takes this protocol's frames and passes all others.
    Xdp,
    /// AF_PACKET: slower, but it needs only `CAP_NET_RAW` and attaches nothing to the interface.
    Packet,
}

/// Many drivers reset their link when a native filter comes or goes. That costs seconds, and gains
/// nothing on a wire that the generic filter can fill. The speed is in Mb/s.
fn tries_native_xdp(backend: Backend, speed: Option<u32>) -> bool {
    match backend {
        Backend::Auto => speed.is_some_and(|speed| speed > 1000),
        Backend::Xdp => true,
        Backend::Packet => false,
    }
}

/// A link on an Ethernet interface of this machine. Only on Linux does one open.
///
/// It leaves nothing on the interface when it is dropped, or when the process dies.
///
/// ```no_run
/// use exacta::device::{Device, Options};
/// use exacta::link::{Backend, Ethernet};
///
/// let link = Ethernet::open("enx001122334455", Backend::Auto)?;
/// println!("{link}");
/// let device = Device::open(link, &Options::default())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Ethernet {
    port: Box<dyn Port>,
    interface: Interface,
    fallback: Option<OpenError>,
    promiscuity: Option<system::Promiscuity>,
    spinner: Spinner,
    opened: Instant,
}

/// A back end. It prints as its mode of working.
trait Port: fmt::Display + Send {
    fn backend(&self) -> &'static str;

    fn send(&mut self, frame: &[u8]) -> io::Result<()>;

    fn flush(&mut self) -> io::Result<()>;

    /// Hands over the frames that have arrived, and says how many. It does not wait.
    fn drain(&mut self, deliver: &mut dyn FnMut(&[u8])) -> io::Result<usize>;

    /// Waits until there may be a frame.
    fn wait(&mut self, timeout: Duration) -> io::Result<()>;
}

impl Ethernet {
    /// A client's link on the interface of this name. It waits up to 10 s for a carrier, and again
    /// if attaching the filter resets the adapter.
    ///
    /// # Errors
    /// As for [`listen`](Self::listen), and if no carrier comes.
    pub fn open(interface: &str, backend: Backend) -> Result<Self, OpenError> {
        let link = Self::on(Interface::connected(interface, backend)?, backend)?;
        Interface::connected(interface, backend)?;
        Ok(link)
    }

    /// A device's link, which may be there before the cable is.
    ///
    /// # Errors
    /// If privileges are missing, if the interface is unknown, down or of a small MTU, or if the
    /// back end cannot work on it. The message gives the remedy.
    pub fn listen(interface: &str, backend: Backend) -> Result<Self, OpenError> {
        Self::on(Interface::usable(interface, backend)?, backend)
    }

    fn on(interface: Interface, backend: Backend) -> Result<Self, OpenError> {
        let try_native = tries_native_xdp(backend, interface.speed);
        let (port, fallback) = match backend {
            Backend::Xdp => (system::open_xdp(&interface, try_native)?, None),
            Backend::Packet => (system::open_packet(&interface)?, None),
            Backend::Auto => match system::open_xdp(&interface, try_native) {
                Ok(port) => (port, None),
                Err(reason) => (system::open_packet(&interface)?, Some(reason)),
            },
        };
        let (spinner, opened) = (Spinner::default(), Instant::now());
        Ok(Self { port, interface, fallback, promiscuity: None, spinner, opened })
    }

    /// Why [`Backend::Auto`] took AF_PACKET, if it did.
    pub fn fallback(&self) -> Option<&OpenError> {
        self.fallback.as_ref()
    }

    /// Keeps the interface promiscuous while the link lasts, for a device whose address is not the
    /// interface's.
    ///
    /// # Errors
    /// If the system refuses.
    pub fn hear_every_address(&mut self) -> Result<(), OpenError> {
        self.promiscuity = Some(system::Promiscuity::new(&self.interface)?);
        Ok(())
    }
}

impl Link for Ethernet {
    fn backend(&self) -> &'static str {
        self.port.backend()
    }

    fn address(&self) -> Address {
        self.interface.address
    }

    fn now(&self) -> Duration {
        self.opened.elapsed()
    }

    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.port.send(frame)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.port.flush()
    }

    fn receive(&mut self, deadline: Duration, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        let may_wait = deadline > self.now();
        let mut look = || Ok(self.port.drain(deliver)? > 0);
        if look()? || may_wait && self.spinner.finds(look)? {
            return Ok(());
        }
        let timeout = deadline.saturating_sub(self.now()).min(LONGEST_WAIT);
        self.port.wait(timeout)?;
        if self.port.drain(deliver)? == 0 && timeout == LONGEST_WAIT {
            system::check_presence(&self.interface)?;
        }
        Ok(())
    }
}

/// The back end and its mode, such as `xdp (native, copying, 4 queues)`.
impl fmt::Display for Ethernet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.port.fmt(f)
    }
}

impl fmt::Debug for Ethernet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ethernet({:?}, {self})", self.interface.name)
    }
}

#[cfg(test)]
mod tests {
    use super::{Backend, tries_native_xdp};

    #[test]
    fn a_reset_is_risked_only_on_request_or_on_a_wire_known_to_be_fast() {
        for (speed, fast) in
            [(None, false), (Some(100), false), (Some(1000), false), (Some(2500), true)]
        {
            assert_eq!(tries_native_xdp(Backend::Auto, speed), fast, "{speed:?}");
            assert!(tries_native_xdp(Backend::Xdp, speed));
        }
    }
}
