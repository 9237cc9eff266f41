//! `exacta device`: commands about devices, not about data.

mod check;
mod gpu;
mod probe;
mod serve;

use clap::Subcommand;
use exacta_engine::Result;

/// Check, find or serve offload devices
#[derive(Subcommand)]
pub enum DeviceCommand {
    Check(check::Check),
    Probe(probe::Probe),
    Serve(serve::Serve),
}

impl DeviceCommand {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Check(command) => command.run(),
            Self::Probe(command) => command.run(),
            Self::Serve(command) => command.run(),
        }
    }
}
