//! The AF_XDP back end: the filter, and a socket on every receive queue.

use std::error::Error;
use std::os::fd::AsFd;
use std::time::Duration;
use std::{fmt, io};

use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;

use super::super::Port;
use super::filter::{Filter, MAX_QUEUES};
use super::layout::SocketLayout;
use super::queue::Queue;
use super::{Interface, OpenError, errno, failed, privilege, retry_while_busy, wait};

struct Xdp {
    /// Dropped first, so that no frame goes to a socket that is closing.
    filter: Filter,
    /// A socket hears one queue only. The first also sends.
    queues: Vec<Queue>,
}

pub fn open(interface: &Interface, try_native: bool) -> Result<Box<dyn Port>, OpenError> {
    let mut xdp = Xdp { filter: Filter::attach(interface, try_native)?, queues: Vec::new() };
    match xdp.bind_every_queue(interface) {
        Ok(()) => Ok(Box::new(xdp)),
        Err(error) if errno(&*error) == Some(Errno::NOBUFS) => Err(privilege::missing(
            "locking more memory for AF_XDP than `ulimit -l` allows",
            &format!("{},cap_ipc_lock", privilege::XDP),
        )),
        Err(error) => Err(failed("AF_XDP", interface, &*error)),
    }
}

impl Xdp {
    /// Not every driver reports its queues, so this goes on until the kernel knows no more.
    fn bind_every_queue(&mut self, interface: &Interface) -> Result<(), Box<dyn Error>> {
        for index in 0..MAX_QUEUES {
            let layout = SocketLayout::of_queue(index, interface.queues, self.filter.native);
            let queue = match retry_while_busy(|| Queue::bind(interface.index, index, layout)) {
                Err(error) if index > 0 && errno(&error) == Some(Errno::INVAL) => break,
                queue => queue?,
            };
            self.filter.redirect(index, queue.as_fd())?;
            self.queues.push(queue);
        }
        Ok(())
    }
}

impl Port for Xdp {
    fn backend(&self) -> &'static str {
        "xdp"
    }

    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.queues[0].send(frame)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.queues[0].flush()
    }

    fn drain(&mut self, deliver: &mut dyn FnMut(&[u8])) -> io::Result<usize> {
        self.queues.iter_mut().map(|queue| queue.drain(deliver)).sum()
    }

    fn wait(&mut self, timeout: Duration) -> io::Result<()> {
        let sockets = self.queues.iter().map(|queue| PollFd::new(queue, PollFlags::IN));
        wait(&mut sockets.collect::<Vec<_>>(), timeout)
    }
}

impl fmt::Display for Xdp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = if self.filter.native { "native" } else { "generic" };
        let copy = if self.queues[0].is_zero_copy() { "zero-copy" } else { "copying" };
        let (queues, plural) = (self.queues.len(), if self.queues.len() == 1 { "" } else { "s" });
        write!(f, "xdp ({mode}, {copy}, {queues} queue{plural})")
    }
}
