//! The capabilities that each back end needs, and the command that grants them.

use rustix::thread::{CapabilitySet, capabilities};

use super::super::{Backend, OpenError};
use super::shell_word;

const PACKET: &str = "cap_net_raw";
pub(super) const XDP: &str = "cap_net_raw,cap_net_admin,cap_bpf";

/// Refuses a process that could open neither kind of socket.
pub fn check_privilege(backend: Backend) -> Result<(), OpenError> {
    if capabilities(None).is_ok_and(|sets| !sets.effective.contains(CapabilitySet::NET_RAW)) {
        return Err(missing("raw Ethernet", if backend == Backend::Packet { PACKET } else { XDP }));
    }
    Ok(())
}

pub(super) fn missing(what: &str, needed: &str) -> OpenError {
    let program = std::env::current_exe().unwrap_or_else(|_| "exacta".into());
    OpenError::new(
        format!("{what} needs privileges that this process lacks. Run it as root, or grant them:"),
        [format!("sudo setcap {needed}+ep {}", shell_word(program))],
    )
}
