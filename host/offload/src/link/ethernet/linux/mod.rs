//! The two back ends on Linux, and what they share.

mod filter;
mod interfaces;
mod layout;
mod packet;
mod privilege;
mod queue;
mod xdp;

use std::error::Error;
use std::time::Duration;
use std::{io, iter};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::sockopt::socket_error;

pub(super) use self::interfaces::{check_presence, interfaces};
pub(super) use self::packet::{Promiscuity, open as open_packet};
pub(super) use self::privilege::check_privilege;
pub(super) use self::xdp::open as open_xdp;
use super::error::shell_word;
use super::{Interface, OpenError};

/// Waits until a socket is readable, the time is up, or a signal comes.
fn wait(sockets: &mut [PollFd], timeout: Duration) -> io::Result<()> {
    match poll(sockets, Some(&Timespec::try_from(timeout).map_err(io::Error::other)?)) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(errno) => return Err(errno.into()),
    }
    // An interface that went down leaves an error, which ends every wait until it is collected.
    for socket in sockets.iter().filter(|socket| socket.revents().contains(PollFlags::ERR)) {
        socket_error(socket)?.or_else(|errno| ignore_frame_loss(errno.into()))?;
    }
    Ok(())
}

/// Ignores the errors that only lose frames, such as a full queue or a link that is down for now.
/// The protocol repeats those frames.
fn ignore_frame_loss(error: io::Error) -> io::Result<()> {
    match Errno::from_io_error(&error) {
        Some(Errno::AGAIN | Errno::BUSY | Errno::INTR | Errno::NETDOWN | Errno::NOBUFS) => Ok(()),
        Some(Errno::NXIO | Errno::NODEV) => Err(removed()),
        _ => Err(error),
    }
}

fn removed() -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, "the interface was removed; is the adapter plugged in?")
}

fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error)
}

/// The system's own error, from under a library's.
fn errno(error: &(dyn Error + 'static)) -> Option<Errno> {
    root_cause(error).downcast_ref().and_then(Errno::from_io_error)
}

/// Repeats an attempt while the interface is busy. The kernel frees what a process held on it some
/// tens of milliseconds after that process has ended.
fn retry_while_busy<T, E: Error + 'static>(
    mut attempt: impl FnMut() -> Result<T, E>,
) -> Result<T, E> {
    for _ in 0..100 {
        match attempt() {
            Err(error) if errno(&error) == Some(Errno::BUSY) => {}
            outcome => return outcome,
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    attempt()
}

/// A failure for which no remedy is known.
fn failed(what: &str, interface: &Interface, error: &(dyn Error + 'static)) -> OpenError {
    let (name, cause) = (shell_word(&interface.name), root_cause(error));
    OpenError::new(format!("{what} failed on {name}: {cause}"), [])
}
