//! Links, and the client of an offload device at the far end of one.
//!
//! This crate runs the state machines of `exacta-core` on clocks and sockets. Use it through
//! `exacta::{link, device}`. Whatever those do not show may change in any release.

mod bridge;
pub mod device;
pub mod link;
mod serve;

#[doc(hidden)]
pub use serve::serve;
