//! Ways to move frames between this process and a device.
//!
//! A [`Link`] carries whole Ethernet frames and keeps the time. [`Ethernet`] is a real interface,
//! and [`Model`] has the software device at its far end. [`Faulty`] spoils the frames of any other
//! link, and [`Capture`] records them.

mod capture;
mod ethernet;
mod faulty;
mod model;
#[cfg(feature = "rtl")]
mod rtl;

use std::io;
use std::time::Duration;

pub use capture::Capture;
#[doc(hidden)]
pub use capture::is_capture;
pub use ethernet::{Backend, Ethernet, Interface, OpenError};
pub use exacta_core::offload::Faults;
pub use exacta_core::offload::wire::Address;
pub use faulty::Faulty;
pub use model::Model;
#[cfg(feature = "rtl")]
pub use rtl::Rtl;

/// Carries Ethernet frames, without their FCS. It may lose, repeat, reorder or damage them.
pub trait Link {
    /// A short name for reports, such as `model`, `rtl`, `xdp` or `packet`.
    fn backend(&self) -> &'static str;

    /// The MAC address of this end.
    fn address(&self) -> Address;

    /// The time since some fixed moment. A simulated link's time passes only in
    /// [`receive`](Self::receive).
    fn now(&self) -> Duration;

    /// Queues a frame.
    ///
    /// # Errors
    /// If the link has failed. A full queue is no failure: wait, or drop the frame.
    fn send(&mut self, frame: &[u8]) -> io::Result<()>;

    /// Starts all queued frames on their way.
    ///
    /// # Errors
    /// If the link has failed.
    fn flush(&mut self) -> io::Result<()>;

    /// Waits for a frame, or until [`now`](Self::now) reaches `deadline`, and hands over the frames
    /// that have arrived. It may return early with none, and looks even if the deadline is past.
    ///
    /// # Errors
    /// If the link has failed.
    fn receive(&mut self, deadline: Duration, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()>;

    /// The device's address, if the link can reach no other. That saves a search.
    fn peer(&self) -> Option<Address> {
        None
    }

    /// Whether [`now`](Self::now) is simulated time.
    fn is_simulated(&self) -> bool {
        false
    }

    /// Resets the device, as a power cycle would, and says whether this link can.
    fn reset_peer(&mut self) -> bool {
        false
    }
}

/// The methods of [`Link`] that describe it, for a type that wraps another in its field `link`.
#[doc(hidden)]
#[macro_export]
macro_rules! describe_as_inner_link {
    () => {
        fn backend(&self) -> &'static str {
            self.link.backend()
        }

        fn address(&self) -> $crate::link::Address {
            self.link.address()
        }

        fn now(&self) -> std::time::Duration {
            self.link.now()
        }

        fn peer(&self) -> Option<$crate::link::Address> {
            self.link.peer()
        }

        fn is_simulated(&self) -> bool {
            self.link.is_simulated()
        }

        fn reset_peer(&mut self) -> bool {
            self.link.reset_peer()
        }
    };
}

macro_rules! forward_link {
    ($pointer:ty) => {
        impl<L: Link + ?Sized> Link for $pointer {
            fn backend(&self) -> &'static str {
                (**self).backend()
            }

            fn address(&self) -> Address {
                (**self).address()
            }

            fn now(&self) -> Duration {
                (**self).now()
            }

            fn send(&mut self, frame: &[u8]) -> io::Result<()> {
                (**self).send(frame)
            }

            fn flush(&mut self) -> io::Result<()> {
                (**self).flush()
            }

            fn receive(&mut self, until: Duration, to: &mut dyn FnMut(&[u8])) -> io::Result<()> {
                (**self).receive(until, to)
            }

            fn peer(&self) -> Option<Address> {
                (**self).peer()
            }

            fn is_simulated(&self) -> bool {
                (**self).is_simulated()
            }

            fn reset_peer(&mut self) -> bool {
                (**self).reset_peer()
            }
        }
    };
}

forward_link!(Box<L>);
forward_link!(&mut L);
