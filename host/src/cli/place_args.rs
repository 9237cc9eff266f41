//! The options that say where to reduce, and the advice that names them.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use exacta::link::{Backend, Faults};
use exacta_engine::destination::Destination;
use exacta_engine::{BACKENDS, CAPTURE, Error, ErrorKind, Place, Result, Route, refuse};

use super::args::{one_of, seconds};
use super::output::tell;

#[derive(Args)]
#[command(next_help_heading = "Placement")]
pub struct PlaceArgs {
    /// Where to reduce: cpu, model (the software device), rtl, cuda, eth:IFACE[@MAC][/LINK] or auto
    #[arg(long, value_name = "PLACE", default_value = "cpu")]
    on: Place,
    #[command(flatten)]
    link: LinkArgs,
    /// Give up after this long without progress
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,
}

impl PlaceArgs {
    pub fn place(&self, inputs: &[PathBuf]) -> Result<Place> {
        let (place, LinkArgs { backend, faults, pcap }) = (&self.on, &self.link);
        let route = place.route();
        if route.is_none() && faults.is_some() {
            refuse!("--faults spoils the frames of a link, and {place} has none; use --on model");
        }
        if route.is_none() && pcap.is_some() {
            refuse!("--pcap records the frames of a link, and {place} has none; use --on model");
        }
        if *backend != Backend::Auto && !route.is_some_and(Route::is_wire) {
            refuse!("--link chooses the way to a wire, and {place} has none; use --on eth:IFACE");
        }
        let Some(route) = route else { return Ok(place.clone()) };
        Ok(Place::Device(self.link.apply(route.clone(), self.timeout, inputs)?))
    }
}

/// The way to the device, for work that only a device on a link can do.
pub fn route_of(place: &Place) -> Result<&Route> {
    match place.route() {
        Some(route) => Ok(route),
        None if place.is_cpu() => {
            refuse!("the CPU is not a device; name one with --on, such as --on model")
        }
        None => refuse!("this needs a device on a link, which {place} is not; try --on model"),
    }
}

/// Adds the options that help to an error of the place.
pub fn advise(place: &Place, error: Error) -> Error {
    match (place, error.kind()) {
        (Place::Cuda, kind @ ErrorKind::Placement) => {
            Error::new(kind, format!("--on cuda: {error}. --on cpu gives the same bits"))
        }
        (Place::Device(route), ErrorKind::Timeout) if route.faults.is_some() => {
            error.advise("lower --faults, or raise --timeout")
        }
        _ => error,
    }
}

#[derive(Args)]
pub struct LinkArgs {
    /// How to reach the wire; auto tries xdp first, and says which it took
    #[arg(long = "link", value_name = "LINK", default_value = "auto", value_parser = one_of(BACKENDS))]
    pub backend: Backend,
    /// Spoil frames on purpose: loss=P,dup=P,reorder=P,corrupt=P,reset=P,seed=N
    #[arg(long, value_name = "FAULTS")]
    pub faults: Option<Faults>,
    /// Write the link's frames to a file, for Wireshark
    #[arg(long, value_name = "FILE")]
    pcap: Option<PathBuf>,
}

impl LinkArgs {
    /// Where `--pcap` writes, which must be none of the `inputs`.
    pub fn capture(&self, inputs: &[PathBuf]) -> Result<Option<Destination>> {
        let check = |path: &PathBuf| Destination::check(CAPTURE, path, Some("--pcap"), inputs);
        self.pcap.as_ref().map(check).transpose()
    }

    pub fn apply(&self, mut route: Route, timeout: Duration, inputs: &[PathBuf]) -> Result<Route> {
        if self.backend != Backend::Auto {
            route.backend = self.backend;
        }
        (route.timeout, route.faults, route.capture) =
            (timeout, self.faults, self.capture(inputs)?);
        route.announce = |choice| tell("link", choice);
        Ok(route)
    }
}
