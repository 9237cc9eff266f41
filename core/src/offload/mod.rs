//! The offload protocol: exact reductions on a device across an Ethernet cable.
//!
//! `docs/reference/protocol.md` is the specification. Both ends are state machines with no I/O and
//! no clock: the caller moves the frames, and passes the time as a
//! [`Duration`](core::time::Duration) since any fixed moment. On a host, the crate `exacta` does
//! that for you.
//!
//! ```
//! use core::time::Duration;
//! use exacta_core::offload::wire::{Address, MAX_FRAME_LEN};
//! use exacta_core::offload::{Answer, Client, ClientConfig, Device, DeviceConfig, Slot};
//! use exacta_core::{FormatId, Kind, Sum};
//!
//! let mut device = Device::new(DeviceConfig::new(Address([2, 0, 0, 0, 0, 1])));
//! # let mut counter = 0;
//! # let entropy = move || { counter += 1; counter };
//! let config = ClientConfig::new(Address([2, 0, 0, 0, 0, 2]));
//! let peer = device.peer(Duration::ZERO); // Across a cable, a `Discovery` finds it.
//! let mut client = Client::new(config, &peer, [Slot::EMPTY; 4], entropy);
//!
//! client.add(0, FormatId::F32, Kind::Sum, &1.5f32.to_le_bytes())?;
//! client.flush();
//!
//! let mut total = Sum::<f32>::new();
//! let (now, mut request, mut reply) = (Duration::ZERO, [0; MAX_FRAME_LEN], [0; MAX_FRAME_LEN]);
//! while let Some(frame) = client.transmit(now, &mut request)? {
//!     let Some(frame) = device.handle(now, frame, &mut reply) else { continue };
//!     if let Some(Answer::Partial { state, .. }) = client.receive(now, frame)? {
//!         total.merge(&Sum::try_from(&state)?)?;
//!     }
//! }
//! assert!(client.is_settled());
//! assert_eq!(total.finish()?, 1.5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod device;
mod discovery;
mod faults;
mod lanes;
pub mod program;
pub mod wire;

pub use client::{Answer, Batch, Client, ClientConfig, ClientCounters, ClientError, Slot};
pub use device::{Device, DeviceConfig};
pub use discovery::{Discovery, Peer};
pub use faults::{Delivery, Fate, Faults, Injector, ParseFaultsError};
pub use lanes::memory_words;
