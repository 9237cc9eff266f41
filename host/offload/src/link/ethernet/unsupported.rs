//! Systems other than Linux, on which no interface opens.

use std::io;

use super::{Backend, Interface, OpenError, Port};

fn needs_linux<T>() -> Result<T, OpenError> {
    Err(OpenError::new("a device on Ethernet needs Linux, for AF_XDP or AF_PACKET", []))
}

pub(super) fn interfaces(_: impl Fn(&str) -> bool) -> Result<Vec<Interface>, OpenError> {
    needs_linux()
}

pub(super) fn check_privilege(_: Backend) -> Result<(), OpenError> {
    needs_linux()
}

pub(super) fn check_presence(_: &Interface) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(super) fn open_xdp(_: &Interface, _: bool) -> Result<Box<dyn Port>, OpenError> {
    needs_linux()
}

pub(super) fn open_packet(_: &Interface) -> Result<Box<dyn Port>, OpenError> {
    needs_linux()
}

pub(super) enum Promiscuity {}

impl Promiscuity {
    pub fn new(_: &Interface) -> Result<Self, OpenError> {
        needs_linux()
    }
}
