//! `exacta device probe`.

use std::time::Duration;

use clap::Args;
use exacta::device::{self, Peer};
use exacta::link::Interface;
use exacta_core::offload::wire::{FormatSet, Lanes};
use exacta_engine::{Endpoint, Result, Route};
use serde_json::{Value, json};

use crate::cli::args::seconds;
use crate::cli::output::{print, print_json, print_table, tell};
use crate::cli::place_args::LinkArgs;

/// List the Ethernet interfaces, or the devices that answer on one
#[derive(Args)]
#[command(after_help = "Examples:\n  exacta device probe\n  exacta device probe enx001122334455")]
pub struct Probe {
    /// The interface to ask on [default: ask nobody, and list the interfaces]
    #[arg(value_name = "IFACE")]
    interface: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Give up after this long without an answer
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    link: LinkArgs,
}

impl Probe {
    pub fn run(self) -> Result<()> {
        let Some(name) = &self.interface else { return self.print(&Interface::all()?, None) };
        let route = Route::new(Endpoint::Ethernet { interface: name.clone(), device: None });
        let mut link = self.link.apply(route, self.timeout, &[])?.link()?;
        let peers = device::discover(&mut link, None, self.timeout)?;
        if peers.is_empty() {
            return Err(device::Error::NoAnswer { address: None, timeout: self.timeout }.into());
        }
        self.print(&[Interface::named(name)?], Some(&peers))
    }

    fn print(&self, interfaces: &[Interface], peers: Option<&[Peer]>) -> Result<()> {
        if self.json {
            let mut object =
                json!({"interfaces": Value::from_iter(interfaces.iter().map(abilities))});
            if let Some(peers) = peers {
                object["devices"] = peers.iter().map(description).collect();
            }
            return print_json(&object);
        }
        if interfaces.is_empty() {
            tell("note", "this machine has no Ethernet interface");
        }
        let header = ["interface", "address", "state", "speed", "mtu", "queues", "xdp"];
        let header = header.map(String::from).to_vec();
        print_table([header].into_iter().chain(interfaces.iter().map(row)).collect())?;
        peers.unwrap_or_default().iter().try_for_each(|peer| print(paragraph(peer)))
    }
}

fn row(interface: &Interface) -> Vec<String> {
    let state = match (interface.up, interface.carrier) {
        (false, _) => "down",
        (true, false) => "no carrier",
        (true, true) => "up",
    };
    let xdp = match (interface.native_xdp, interface.zero_copy) {
        (_, Some(true)) => "zero-copy",
        (Some(true), _) => "native",
        (Some(false), _) => "generic",
        (None, _) => "unknown",
    };
    vec![
        interface.name.clone(),
        interface.address.to_string(),
        state.into(),
        interface.speed.map_or("unknown".into(), |speed| format!("{speed} Mb/s")),
        interface.mtu.to_string(),
        interface.queues.to_string(),
        xdp.into(),
    ]
}

fn abilities(interface: &Interface) -> Value {
    let mut object = json!({
        "name": interface.name,
        "address": interface.address.to_string(),
        "up": interface.up,
        "carrier": interface.carrier,
        "bits_per_second": interface.speed.map(|speed| u64::from(speed) * 1_000_000),
        "mtu": interface.mtu,
        "queues": interface.queues,
        "native_xdp": interface.native_xdp,
        "zero_copy": interface.zero_copy,
    });
    object.as_object_mut().expect("it is an object").retain(|_, value| !value.is_null());
    object
}

fn counters(peer: &Peer) -> [(&'static str, u32); 6] {
    let counters = peer.description.counters;
    [
        ("applied", counters.applied),
        ("duplicates", counters.duplicates),
        ("refused", counters.refused),
        ("damaged", counters.damaged),
        ("link_errors", counters.link_errors),
        ("overflows", counters.overflows),
    ]
}

fn lane_sizes(lanes: Lanes) -> String {
    let Lanes { formats, count, memory, totals, instructions, input, output, .. } = lanes;
    format!(
        "{count} in {formats}, each with {memory} words and {totals} totals\n\
         programs  {instructions} instructions; queues of {input} inputs and {output} outputs"
    )
}

fn formats(set: FormatSet) -> Value {
    set.iter().map(|format| format.to_string()).collect()
}

fn paragraph(peer: &Peer) -> String {
    let Peer { address, description: about, .. } = peer;
    let counters =
        counters(peer).map(|(name, count)| format!("{} {count}", name.replace('_', " ")));
    [
        format!("\ndevice    {} at {address}", about.name()),
        format!("state     {}", if about.busy { "busy" } else { "free" }),
        format!("formats   {}", about.formats),
        format!(
            "room      {} contexts, {} frames; a lease lapses after {:?}",
            about.contexts, about.buffer_frames, about.lease_time
        ),
        format!("lanes     {}", about.lanes.map_or("none: it only streams".into(), lane_sizes)),
        format!("counters  {}", counters.join(", ")),
    ]
    .join("\n")
}

fn description(peer: &Peer) -> Value {
    let Peer { address, description: about, .. } = peer;
    let mut object = json!({
        "name": about.name(),
        "address": address.to_string(),
        "busy": about.busy,
        "formats": formats(about.formats),
        "result_formats": formats(about.result_formats),
        "contexts": about.contexts,
        "buffer_frames": about.buffer_frames,
        "lease_seconds": about.lease_time.as_secs_f64(),
        "counters": Value::from_iter(counters(peer)),
    });
    if let Some(lanes) = about.lanes {
        object["lanes"] = json!({
            "count": lanes.count,
            "formats": formats(lanes.formats),
            "memory_words": lanes.memory,
            "totals": lanes.totals,
            "instructions": lanes.instructions,
            "input_words": lanes.input,
            "output_words": lanes.output,
        });
    }
    object
}
