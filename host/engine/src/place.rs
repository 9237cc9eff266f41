//! Where terms are added, and the one parser of its name.

use std::fmt;
use std::str::FromStr;

#[cfg(feature = "offload")]
use crate::Route;
use crate::notation::Notation;
use crate::{Error, Result, refuse};

/// Where terms are added. No place changes a result.
///
/// It parses from `cpu`, `cuda`, `auto`, `model`, `rtl` and `eth:IFACE[@MAC][/LINK]`, as `--on` does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a request has only one")]
pub enum Place {
    /// The calling thread.
    #[default]
    Cpu,
    /// An NVIDIA GPU: the one that holds the operands, or else the first.
    Cuda,
    /// The CPU or a GPU, whichever a [plan](crate::plan) finds cheaper for a sum, a dot product or
    /// a dense product of arrays. Other work, and every stream, stays on the CPU.
    Auto,
    /// An offload device, real or simulated.
    #[cfg(feature = "offload")]
    #[doc(hidden)]
    Device(Route),
}

impl Place {
    /// Sets how long a device may go without progress; by default 5 s. Other places never wait.
    #[cfg(feature = "offload")]
    #[must_use]
    pub fn with_timeout(mut self, timeout: std::time::Duration) -> Self {
        if let Self::Device(route) = &mut self {
            route.timeout = timeout;
        }
        self
    }

    /// The way to the place, if it is a device on a link.
    #[cfg(feature = "offload")]
    #[doc(hidden)]
    pub fn route(&self) -> Option<&Route> {
        match self {
            Self::Cpu | Self::Cuda | Self::Auto => None,
            Self::Device(route) => Some(route),
        }
    }

    /// Whether work runs on the CPU, as it does on `auto` until a plan has moved it.
    #[doc(hidden)]
    pub fn is_cpu(&self) -> bool {
        matches!(self, Self::Cpu | Self::Auto)
    }

    /// Whether it is a device on a link.
    #[doc(hidden)]
    pub fn is_device(&self) -> bool {
        !matches!(self, Self::Cpu | Self::Cuda | Self::Auto)
    }

    /// Refuses terms that only the CPU can hold.
    #[doc(hidden)]
    pub fn permit(&self, terms: Notation) -> Result<()> {
        if terms == Notation::Decimal && !self.is_cpu() {
            refuse!("a device holds only binary formats");
        }
        Ok(())
    }
}

impl FromStr for Place {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        #[cfg(feature = "offload")]
        if let Some(route) = Route::parse(text)? {
            return Ok(Self::Device(route));
        }
        match text {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda),
            "auto" => Ok(Self::Auto),
            _ if cfg!(feature = "offload") => {
                refuse!("the places are cpu, model, rtl, cuda and eth:IFACE[@MAC][/LINK], or auto")
            }
            _ => {
                refuse!("the places are cpu and cuda, or auto; a device needs the feature offload")
            }
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda => f.write_str("cuda"),
            Self::Auto => f.write_str("auto"),
            #[cfg(feature = "offload")]
            Self::Device(route) => route.fmt(f),
        }
    }
}
