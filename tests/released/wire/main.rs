//! Protocol 1 as the last release spoke it, replayed against today's device and today's client.

mod frames;
mod pin;
mod work;

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use exacta::link::{Address, Link};
use exacta_core::offload::wire::MAX_FRAME_LEN;
use exacta_core::offload::{Device, DeviceConfig, memory_words};

use frames::{CLIENT, CONTEXT, DEVICE, Exchange, IDS, OPERATION, PAYLOAD, payload, sealed};

const SESSION: &str = include_str!("session.txt");
const RULES: &str = include_str!("rules.txt");

/// Today's reply to a hello, without what a later release may add: bits and a longer description.
fn without_additions(reply: &[u8], released: &[u8]) -> Vec<u8> {
    let known = payload(released);
    let mut description = payload(reply)[..known.len()].to_vec();
    // The sets of operations, of the terms' formats and of the results' formats.
    description[..12].iter_mut().zip(known).for_each(|(bits, known)| *bits &= known);
    sealed(&reply[..PAYLOAD], &description)
}

#[test]
fn a_released_clients_requests_get_the_released_replies() {
    for (recording, lanes) in [(SESSION, 0), (RULES, 0), (SESSION, 16), (RULES, 16)] {
        let memory = vec![0; memory_words(lanes)];
        let mut device = Device::with_memory(DeviceConfig::new(DEVICE), memory);
        for released in frames::parse(recording) {
            let mut buffer = [0; MAX_FRAME_LEN];
            let reply = device.handle(released.at, &released.request, &mut buffer);
            let mut reply = reply.unwrap_or_default().to_vec();
            if released.request[OPERATION] == 1 && released.reply.len() > 60 {
                assert_eq!(reply, sealed(&reply[..PAYLOAD], payload(&reply)));
                reply = without_additions(&reply, &released.reply);
            }
            assert_eq!(Exchange { reply, ..released.clone() }.to_string(), released.to_string());
        }
    }
}

/// Gives the released device's replies, and panics on a request that it was never sent.
struct ReleasedDevice {
    recording: Vec<Exchange>,
    replies: VecDeque<Vec<u8>>,
    now: Duration,
}

/// The frame with the fields that a client chooses freely, and a device echoes, from `request`.
fn echoing(frame: &[u8], request: &[u8]) -> Vec<u8> {
    let mut header = frame[..PAYLOAD].to_vec();
    header[CONTEXT] = request[CONTEXT];
    header[IDS].copy_from_slice(&request[IDS]);
    sealed(&header, payload(frame))
}

impl Link for ReleasedDevice {
    fn backend(&self) -> &'static str {
        "released"
    }

    fn address(&self) -> Address {
        CLIENT
    }

    fn now(&self) -> Duration {
        self.now
    }

    fn send(&mut self, request: &[u8]) -> io::Result<()> {
        assert!(request[CONTEXT] < 16, "the released device has 16 contexts");
        let known = self.recording.iter().find(|it| echoing(&it.request, request) == request);
        let known = known.unwrap_or_else(|| panic!("no released client sent {request:02x?}"));
        self.replies.push_back(echoing(&known.reply, request));
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn receive(&mut self, deadline: Duration, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        if self.replies.is_empty() {
            self.now = self.now.max(deadline);
        }
        self.replies.drain(..).for_each(|reply| deliver(&reply));
        Ok(())
    }
}

#[test]
fn todays_client_gets_exact_results_from_a_released_device() {
    let recording = frames::parse(SESSION);
    work::every_format(ReleasedDevice { recording, replies: VecDeque::new(), now: Duration::ZERO });
}
