//! The two devices side by side, and the requests of a client that holds both.

use std::collections::VecDeque;
use std::time::Duration;

use exacta_core::offload::wire::{
    Address, Frame, Header, MAX_FRAME_LEN, MAX_PAYLOAD_LEN, MAX_REDUCTIONS, MIN_FRAME_LEN,
    Operation, Status, Target,
};
use exacta_core::offload::{Device, DeviceConfig, memory_words};
use exacta_fpga::Fpga;
use exacta_tests::terms::FLOATING;

use crate::operands::Layout;

const CLIENT: Address = Address([2, 0, 0, 0, 0, 0x77]);
const DEVICE: Address = Address(exacta_fpga::MAC_ADDRESS);
/// Frames in flight, as many as the real client keeps.
const WINDOW: usize = 12;
/// Far longer than a window takes.
const PATIENCE: Duration = Duration::from_millis(10);

pub struct Twins {
    fpga: Fpga,
    device: Device<Vec<u32>>,
    /// Each request in flight, with the software's reply.
    in_flight: VecDeque<(Vec<u8>, Option<Vec<u8>>)>,
    /// How many frames may be in flight.
    pub window: usize,
    /// The lease id and next sequence number, as the software last gave them.
    pub lease: u64,
    pub next: u32,
}

impl Twins {
    pub fn new(seed: u64) -> Self {
        let mut config = DeviceConfig::new(DEVICE);
        config.name = "exacta-fpga";
        config.formats = FLOATING.into_iter().collect();
        config.result_formats = config.formats;
        config.lease_time = exacta_fpga::LEASE;
        let (fpga, device) =
            (Fpga::new(seed), Device::with_memory(config, vec![0; memory_words(16)]));
        Self { fpga, device, in_flight: VecDeque::new(), window: WINDOW, lease: 0, next: 0 }
    }

    pub fn now(&self) -> Duration {
        self.fpga.now()
    }

    /// Sends any bytes to both devices, and returns the status of the software's reply.
    pub fn send(&mut self, mut frame: Vec<u8>) -> Option<Status> {
        // The MAC counts an oversize frame on arrival, where a hello queued before it would see it.
        if frame.len() > MAX_FRAME_LEN {
            self.settle();
        }
        while self.in_flight.len() >= self.window {
            self.compare_one();
        }
        frame.resize(frame.len().max(MIN_FRAME_LEN), 0);
        self.transmit(frame)
    }

    fn transmit(&mut self, frame: Vec<u8>) -> Option<Status> {
        self.fpga.send(&frame);
        let mut buffer = [0; MAX_FRAME_LEN];
        let reply = self.device.handle(self.fpga.now(), &frame, &mut buffer);
        self.in_flight.push_back((frame, reply.map(<[u8]>::to_vec)));

        let header = Frame::parse(reply?).unwrap().header;
        self.next = header.sequence;
        if (header.operation, header.status) == (Operation::OPEN.reply(), Status::OK) {
            self.lease = header.lease;
        }
        Some(header.status)
    }

    /// Waits for the design's next reply. If none is due, a hello shows that none comes.
    fn compare_one(&mut self) {
        if self.in_flight.iter().all(|(_, reply)| reply.is_none()) {
            self.transmit(emit(&self.header(Operation::HELLO), &[]));
        }
        let found = self.fpga.receive(self.now() + PATIENCE);
        while let Some((request, expected)) = self.in_flight.pop_front() {
            if expected.is_some() {
                assert!(found == expected, "{}", difference(&request, expected, found));
                return;
            }
        }
    }

    /// Compares every reply that is due.
    pub fn settle(&mut self) {
        while !self.in_flight.is_empty() {
            self.compare_one();
        }
    }

    pub fn wait(&mut self, time: Duration) {
        self.settle();
        assert_eq!(self.fpga.receive(self.now() + time), None, "a reply to nothing");
    }

    /// Resets both after `delay`, whatever the design is in the middle of.
    pub fn reset_after(&mut self, delay: Duration) {
        let deadline = self.now() + delay;
        while self.fpga.receive(deadline).is_some() {}
        self.in_flight.clear();
        self.fpga.reset();
        self.device.reset();
        self.next = 0;
    }

    /// Ends a test by comparing the counters too.
    pub fn finish(mut self) {
        self.request(&self.header(Operation::HELLO), &[]);
        self.wait(Duration::from_micros(200));
    }

    /// A request under the current lease, with the next number.
    pub fn header(&self, operation: Operation) -> Header {
        Header { lease: self.lease, sequence: self.next, ..Header::new(CLIENT, DEVICE, operation) }
    }

    pub fn context_header(&self, operation: Operation, context: u8, layout: Layout) -> Header {
        Header { context, ..self.header(operation) }.with_terms(layout.format, layout.kind)
    }

    /// Sends a request that must succeed.
    fn request(&mut self, header: &Header, payload: &[u8]) {
        assert_eq!(self.send(emit(header, payload)), Some(Status::OK), "{header:?}");
    }

    pub fn open(&mut self, lease: u64) -> Option<Status> {
        self.send(emit(&Header { lease, ..self.header(Operation::OPEN) }, &[]))
    }

    pub fn accumulate(&mut self, context: u8, layout: Layout, clear: bool, terms: &[u8]) {
        let header = self.context_header(Operation::ACCUMULATE, context, layout);
        self.request(&Header { options: if clear { Header::CLEAR } else { 0 }, ..header }, terms);
    }

    pub fn read(&mut self, context: u8, layout: Layout) {
        self.request(&self.context_header(Operation::READ, context, layout), &[]);
    }

    pub fn round(&mut self, context: u8, layout: Layout, target: Target) {
        self.request(&self.context_header(Operation::ROUND, context, layout), &target.encode());
    }

    /// Sends reductions of any lengths, in as few frames as their order allows.
    pub fn reduce(&mut self, layout: Layout, target: Target, reductions: &[Vec<u8>]) {
        let header = self.context_header(Operation::REDUCE, 0, layout);
        for run in reductions.chunk_by(|a, b| a.len() == b.len()) {
            let room = (MAX_PAYLOAD_LEN - 8) / run[0].len().max(1);
            for batch in run.chunks(room.min(MAX_REDUCTIONS)) {
                self.request(&header, &reduce_payload(layout, target, batch));
            }
        }
    }
}

pub fn emit(header: &Header, payload: &[u8]) -> Vec<u8> {
    header.emit(payload, &mut [0; MAX_FRAME_LEN]).unwrap().to_vec()
}

pub fn reduce_payload(layout: Layout, target: Target, batch: &[Vec<u8>]) -> Vec<u8> {
    let sizes = [batch.len(), batch[0].len() / layout.term_len()].map(|n| (n as u16).to_le_bytes());
    [&target.encode(), sizes.as_flattened(), &batch.concat()].concat()
}

fn difference(request: &[u8], expected: Option<Vec<u8>>, found: Option<Vec<u8>>) -> String {
    let (expected, found) = (expected.unwrap_or_default(), found.unwrap_or_default());
    let at = expected.iter().zip(&found).take_while(|(a, b)| a == b).count();
    format!(
        "the replies differ from byte {at}\n\
         request  {request:02x?}\nsoftware {expected:02x?}\ndesign   {found:02x?}"
    )
}
