//! A list of requests, and what they leave on the device.

use exacta_core::offload::wire::Status;

use super::rules::Rules;
use super::{MAX_FETCHED, MAX_SENT, Request, Space};

/// Requests for a device whose lease is new.
#[derive(Clone, Debug)]
pub struct Script {
    /// The requests, in order.
    pub requests: Vec<Request>,
    /// What they leave, so that the next can aim at a boundary.
    pub(super) rules: Rules,
}

impl Script {
    /// No requests yet, for a device with so many lanes.
    pub fn new(lanes: u32) -> Self {
        Self { requests: Vec::new(), rules: Rules::new(lanes) }
    }

    /// How many lanes the device has.
    pub fn lanes(&self) -> u32 {
        self.rules.lanes
    }

    /// Adds any request, and returns the status that it must get.
    pub fn send(&mut self, request: Request) -> Status {
        let status = self.rules.apply(&request);
        self.requests.push(request);
        status
    }

    /// Adds a request, and panics unless it is on the side of its boundary that was meant.
    #[track_caller]
    pub fn expect(&mut self, status: Status, request: Request) {
        assert_eq!(self.send(request), status, "{:x?}", self.requests.last());
    }

    /// Adds a request that succeeds.
    #[track_caller]
    pub fn accept(&mut self, request: Request) {
        self.expect(Status::OK, request);
    }

    /// Writes any number of words.
    pub fn write(&mut self, space: Space, address: u32, words: &[u32]) {
        for (at, words) in (address..).step_by(MAX_SENT).zip(words.chunks(MAX_SENT)) {
            self.accept(Request::write(space, at, words));
        }
    }

    /// Fetches any number of words.
    pub fn fetch(&mut self, space: Space, address: u32, count: u32) {
        for at in (address..address + count).step_by(MAX_FETCHED.into()) {
            let count = (address + count - at).min(MAX_FETCHED.into());
            self.accept(Request::fetch(space, at, count as u16));
        }
    }

    /// Queues any number of inputs.
    pub fn queue(&mut self, input: &[u32]) {
        input.chunks(MAX_SENT).for_each(|words| self.accept(Request::run(0, words, 0, 0)));
    }

    /// Runs passes, and fetches all their outputs.
    #[track_caller]
    pub fn run(&mut self, passes: u16, input: &[u32]) {
        let (start, pass) = (self.rules.produced, self.rules.pass.expect("a program is loaded"));
        let count = u32::from(passes) * pass.outputs;
        let first = count.min(MAX_FETCHED.into());
        self.accept(Request::run(passes, input, start, first as u16));
        self.fetch(Space::Output, start + first, count - first);
    }
}
