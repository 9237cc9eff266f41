//! The offload protocol: the device and the client apart, together, and behind the host's API.

mod bench;
mod check;
mod client;
mod device;
mod host;
mod jobs;
mod lanes;
mod network;
mod properties;
mod speed;
