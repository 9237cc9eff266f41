//! Records the frames of the checked-out client and device, at a release.

use std::collections::VecDeque;
use std::time::Duration;
use std::{fs, io};

use exacta::link::{Address, Link};
use exacta_core::offload::wire::{Header, MAX_FRAME_LEN, Operation, Status};
use exacta_core::offload::{Device, DeviceConfig};
use exacta_core::{FormatId, Kind};

use crate::frames::{CLIENT, DEVICE, Exchange, PAYLOAD};
use crate::work;

struct Recorder {
    device: Device,
    now: Duration,
    replies: VecDeque<Vec<u8>>,
    lines: String,
}

impl Recorder {
    fn new() -> Self {
        let device = Device::new(DeviceConfig::new(DEVICE));
        Self { device, now: Duration::ZERO, replies: VecDeque::new(), lines: String::new() }
    }

    /// Sends a frame, whose reply must have this status.
    #[track_caller]
    fn expect(&mut self, status: Option<Status>, frame: &[u8]) {
        self.send(frame).unwrap();
        assert_eq!(self.replies.pop_front().map(|reply| Status(reply[18])), status);
    }

    #[track_caller]
    fn ask(&mut self, status: Status, header: Header, payload: &[u8]) {
        self.expect(Some(status), &frame(header, payload));
    }

    fn save(&self, name: &str) {
        let path = format!("{}/released/wire/{name}", env!("CARGO_MANIFEST_DIR"));
        fs::write(path, &self.lines).unwrap();
    }
}

impl Link for Recorder {
    fn backend(&self) -> &'static str {
        "recorder"
    }

    fn address(&self) -> Address {
        CLIENT
    }

    fn now(&self) -> Duration {
        self.now
    }

    fn send(&mut self, request: &[u8]) -> io::Result<()> {
        let mut buffer = [0; MAX_FRAME_LEN];
        let reply = self.device.handle(self.now, request, &mut buffer).map(<[u8]>::to_vec);
        self.replies.extend(reply.clone());
        let (request, reply) = (request.to_vec(), reply.unwrap_or_default());
        self.lines += &format!("{}\n", Exchange { at: self.now, request, reply });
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

fn frame(header: Header, payload: &[u8]) -> Vec<u8> {
    header.emit(payload, &mut [0; MAX_FRAME_LEN]).unwrap().to_vec()
}

/// Every row of the protocol's checks. Unknown codes are the highest, which will be assigned last.
fn rules(device: &mut Recorder) {
    let header = |code| {
        let header = Header::new(CLIENT, DEVICE, Operation(code));
        Header { lease: 7, request: 0x4433_2211, ..header.with_terms(FormatId::F32, Kind::Sum) }
    };
    let [hello, open, close, accumulate, read, round, reduce] = [1, 2, 3, 4, 5, 6, 7].map(header);
    let terms = [16_777_216_f32, 1.0, 0.25].map(f32::to_le_bytes).concat();

    let mut damaged = frame(hello, &[]);
    damaged[PAYLOAD] ^= 1;
    device.expect(None, &damaged);
    device.expect(None, &frame(hello, &[])[..59]);
    device.expect(None, &frame(Header { destination: CLIENT, ..hello }, &[]));
    device.expect(None, &frame(Header { destination: Address::BROADCAST, ..open }, &[]));
    device.expect(None, &frame(header(0x81), &[]));
    device.ask(Status::VERSION, Header { version: 0xFF, ..hello }, &[]);
    device.ask(Status::OPERATION, header(0x7F), &[]);
    device.ask(Status::FORMAT, Header { format: [0xFF, 0], ..accumulate }, &terms);
    device.ask(Status::MALFORMED, accumulate, &terms[..5]);
    device.ask(Status::TARGET, round, &[0xFF, 0, 0, 0]);
    device.ask(Status::NO_LEASE, accumulate, &terms);

    device.ask(Status::OK, open, &[]);
    device.ask(Status::BUSY, Header { lease: 8, ..open }, &[]);
    device.ask(Status::GAP, Header { sequence: 1, ..accumulate }, &terms);
    device.ask(Status::OK, accumulate, &terms);
    device.ask(Status::DUPLICATE, accumulate, &terms);
    device.ask(Status::OK, Header { sequence: 1, ..accumulate }, &terms);
    device.ask(Status::MISMATCH, read.with_terms(FormatId::F64, Kind::Sum), &[]);
    device.ask(Status::OK, read, &[]);
    device.ask(Status::OK, Header { context: 15, ..read }, &[]);
    for code in (1..=6).chain(8..=15) {
        device.ask(Status::OK, round, &[code, 0, 0, 0]);
    }
    for rounding in 1..=3 {
        device.ask(Status::OK, round, &[2, 0, rounding, 0]);
    }
    device.ask(Status::OK, reduce, &[&[1, 0, 0, 0, 3, 0, 1, 0], &terms[..]].concat());
    let clear = Header { sequence: 2, options: Header::CLEAR, ..accumulate };
    device.ask(Status::OK, clear, &terms.repeat(123)[..1468]);
    device.ask(Status::OK, read, &[]);
    device.ask(Status::OK, hello, &[]);

    device.now = Duration::from_millis(1999);
    device.ask(Status::BUSY, Header { lease: 8, ..open }, &[]);
    device.now = Duration::from_millis(2000);
    device.ask(Status::OK, Header { lease: 8, ..open }, &[]);
    device.ask(Status::NO_LEASE, close, &[]);
    device.ask(Status::OK, Header { lease: 8, ..close }, &[]);
}

#[test]
#[ignore = "it replaces the recordings, and is run only at a release"]
fn record() {
    let (mut session, mut checks) = (Recorder::new(), Recorder::new());
    work::every_format(&mut session);
    rules(&mut checks);
    session.save("session.txt");
    checks.save("rules.txt");
}
