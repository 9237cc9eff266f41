//! From the name of an offload device to a link that reaches it.

use std::time::Duration;
use std::{fmt, io};

use exacta_array::Interrupted;
use exacta_offload::device;
use exacta_offload::link::{
    self, Address, Backend, Capture, Ethernet, Faults, Faulty, Link, Model, OpenError,
};

use crate::destination::{Destination, FileKind, start_of};
use crate::message::printable;
use crate::{Error, ErrorKind, Result, refuse};

/// The name of each way to the wire.
pub const BACKENDS: [(&str, Backend); 3] =
    [("auto", Backend::Auto), ("xdp", Backend::Xdp), ("packet", Backend::Packet)];

#[doc(hidden)]
pub const CAPTURE: FileKind = FileKind {
    noun: "a capture",
    recognize: |file| Ok(link::is_capture(&start_of(file, 64)?)),
    streams: true,
};

/// An offload device, and how to reach it.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Route {
    /// How long to go without progress; by default 5 s.
    pub timeout: Duration,
    pub endpoint: Endpoint,
    pub backend: Backend,
    pub faults: Option<Faults>,
    pub capture: Option<Destination>,
    /// What a simulated cable adds to the frames' own time, if not its default.
    pub round_trip: Option<Duration>,
    /// Is told which back end `auto` took.
    pub announce: fn(&str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Endpoint {
    /// The software device, in this process.
    Model,
    /// The Verilated design.
    Rtl,
    Ethernet {
        interface: String,
        device: Option<Address>,
    },
}

impl Route {
    pub fn new(endpoint: Endpoint) -> Self {
        let (timeout, backend) = (device::Options::default().timeout, Backend::Auto);
        let (faults, capture, round_trip) = Default::default();
        Self { timeout, endpoint, backend, faults, capture, round_trip, announce: |_| {} }
    }

    /// `None` if the text names no device.
    pub(crate) fn parse(text: &str) -> Result<Option<Self>> {
        let wire = match (text, text.strip_prefix("eth:")) {
            ("model", _) => return Ok(Some(Self::new(Endpoint::Model))),
            ("rtl", _) => return Ok(Some(Self::new(Endpoint::Rtl))),
            (_, Some(wire)) if !wire.is_empty() && !wire.starts_with(['@', '/']) => wire,
            _ => return Ok(None),
        };
        // Linux allows no slash in an interface's name.
        let (wire, link) = wire.split_once('/').unwrap_or((wire, "auto"));
        let Some(&(_, backend)) = BACKENDS.iter().find(|(name, _)| *name == link) else {
            refuse!("in eth:IFACE[@MAC][/LINK], the links are auto, xdp and packet");
        };
        let (interface, address) = wire.rsplit_once('@').unzip();
        let device = match address.map(str::parse::<Address>) {
            None => None,
            Some(Ok(address)) if !address.is_group() => Some(address),
            Some(_) => {
                refuse!("after the @, give one device's MAC address, such as 02:45:58:41:00:01")
            }
        };
        let interface = interface.unwrap_or(wire).into();
        Ok(Some(Self { backend, ..Self::new(Endpoint::Ethernet { interface, device }) }))
    }

    pub fn is_wire(&self) -> bool {
        matches!(self.endpoint, Endpoint::Ethernet { .. })
    }

    pub fn link(&self) -> Result<Box<dyn Link + Send>> {
        let link: Box<dyn Link + Send> = match &self.endpoint {
            Endpoint::Model => Box::new(match self.round_trip {
                Some(round_trip) => Model::new().paced(100_000_000, round_trip),
                None => Model::new(),
            }),
            #[cfg(feature = "rtl")]
            Endpoint::Rtl => {
                Box::new(link::Rtl::new().with_round_trip(self.round_trip.unwrap_or_default()))
            }
            #[cfg(not(feature = "rtl"))]
            Endpoint::Rtl => {
                return Err(Error::placement(
                    "this build lacks the simulated FPGA; install Verilator and build with \
                     `--features rtl`, or use the software device, model, which gives the same bits",
                ));
            }
            Endpoint::Ethernet { interface, .. } => {
                let link = Ethernet::open(interface, self.backend)?;
                chosen_backend(&link, self.backend).inspect(|choice| (self.announce)(choice));
                Box::new(link)
            }
        };
        // Inside the faults, the capture sees what is on the wire.
        let link = captured(link, self.capture.as_ref())?;
        Ok(match self.faults {
            Some(faults) => Box::new(Faulty::new(link, faults)),
            None => link,
        })
    }

    pub fn options(&self) -> device::Options {
        let mut options = device::Options::default();
        options.timeout = self.timeout;
        if let Endpoint::Ethernet { device, .. } = self.endpoint {
            options.address = device;
        }
        options
    }

    /// A device's error, in words that fit: a simulated device has no cable to check.
    pub fn explain(&self, error: device::Error) -> Error {
        match error {
            device::Error::NoAnswer { timeout, .. } if !self.is_wire() => {
                Error::new(ErrorKind::Timeout, format!("no device answered in {timeout:?}"))
            }
            error => error.into(),
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.endpoint {
            Endpoint::Model => f.write_str("model"),
            Endpoint::Rtl => f.write_str("rtl"),
            Endpoint::Ethernet { interface, device } => {
                write!(f, "eth:{}", printable(interface))?;
                device.map_or(Ok(()), |address| write!(f, "@{address}"))
            }
        }
    }
}

/// What `auto` took, and why if that was its second choice.
pub fn chosen_backend(link: &Ethernet, asked: Backend) -> Option<String> {
    (asked == Backend::Auto).then(|| match link.fallback() {
        None => format!("using {link}, since AF_XDP works here and is the faster"),
        Some(reason) => format!("using {link}, since {reason}"),
    })
}

/// The link, writing its frames to a file if one is given. A capture is of most use when a run
/// fails or is killed, so it takes its place as soon as it has a header, and grows by whole frames.
pub fn captured(
    link: Box<dyn Link + Send>,
    file: Option<&Destination>,
) -> Result<Box<dyn Link + Send>> {
    let Some(destination) = file else { return Ok(link) };
    let (draft, capture) = destination.draft(|file| Capture::new(link, file.try_clone()?))?;
    draft.commit()?;
    Ok(Box::new(capture))
}

impl From<OpenError> for Error {
    fn from(error: OpenError) -> Self {
        Self::placement(error.to_string())
    }
}

impl From<device::Error> for Error {
    fn from(error: device::Error) -> Self {
        use device::Error::{Busy, Link, NoAnswer, Several, Stalled};
        match error {
            Link(error) if error.kind() == io::ErrorKind::Interrupted => Interrupted.into(),
            NoAnswer { .. } | Busy(_) | Stalled(_) => {
                Self::new(ErrorKind::Timeout, error.to_string())
            }
            Several(_) => Self::placement(format!("{error}, as in eth:IFACE@MAC")),
            _ => Self::placement(error.to_string()),
        }
    }
}
