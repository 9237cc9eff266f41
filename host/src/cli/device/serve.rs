//! `exacta device serve`.

use clap::{Args, ValueEnum};
use exacta::device;
use exacta::link::{Address, Ethernet, Link};
use exacta_engine::message::printable;
use exacta_engine::{Endpoint, Result, Route, captured, chosen_backend};
use exacta_offload::serve;

use crate::cli::output::{print, tell};
use crate::cli::place_args::LinkArgs;

/// Act as a device on an interface, until it is killed
#[derive(Args)]
#[command(after_help = "Example:\n  exacta device serve veth1 --faults loss=0.05,reorder=0.05")]
pub struct Serve {
    /// The interface to answer on
    #[arg(value_name = "IFACE")]
    interface: String,
    /// Which device
    #[arg(long, value_name = "DEVICE", default_value = "model")]
    with: ServedDevice,
    #[command(flatten)]
    link: LinkArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ServedDevice {
    /// The software device
    Model,
    /// The FPGA design, simulated
    Rtl,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let design = (self.with == ServedDevice::Rtl)
            .then(|| Route::new(Endpoint::Rtl).link())
            .transpose()?;
        let mut ethernet = Ethernet::listen(&self.interface, self.link.backend)?;
        chosen_backend(&ethernet, self.link.backend).inspect(|choice| tell("link", choice));
        let address = design.as_ref().and_then(Link::peer).unwrap_or(ethernet.address());
        if address != ethernet.address() {
            ethernet.hear_every_address()?;
        }
        let ready = self.ready(address, &ethernet);

        let wire = captured(Box::new(ethernet), self.link.capture(&[])?.as_ref())?;
        print(ready)?;
        Err(device::Error::Link(serve(wire, design, self.link.faults)).into())
    }

    fn ready(&self, address: Address, link: &Ethernet) -> String {
        let with = self.with.to_possible_value().expect("no device is hidden");
        let interface = printable(&self.interface);
        format!("ready: {} at {address} on {interface}, by {link}", with.get_name())
    }
}
