//! The device against `docs/reference/protocol.md`: its bytes, its order of checks and its
//! counters.

use std::time::Duration;

use exacta_core::offload::wire::{
    Address, Description, DeviceCounters, Frame, Header, MAX_FRAME_LEN, Operation, Status,
};
use exacta_core::offload::{Device, DeviceConfig};
use exacta_core::{FormatId, Kind, Sum};

use crate::bench::{DEVICE, HOST, bytes, edit, emit};

const LEASE: u64 = 7;
const RIVAL: u64 = 8;

struct Rig {
    device: Device,
    now: Duration,
}

fn request(operation: Operation, lease: u64, sequence: u32) -> Header {
    let header = Header::new(HOST, DEVICE, operation).with_terms(FormatId::F64, Kind::Sum);
    Header { lease, sequence, ..header }
}

impl Rig {
    fn new() -> Self {
        Self { device: Device::new(DeviceConfig::new(DEVICE)), now: Duration::ZERO }
    }

    /// The lease is held, and context 0 holds the term 1.
    fn in_use() -> Self {
        let mut rig = Self::new();
        assert_eq!(rig.open(LEASE), (Status::OK, 0));
        assert_eq!(rig.add(LEASE, 0, 1.0), (Status::OK, 1));
        rig
    }

    fn send(&mut self, frame: &[u8]) -> Option<Vec<u8>> {
        self.device.handle(self.now, frame, &mut [0; MAX_FRAME_LEN]).map(Vec::from)
    }

    /// The status and the next number.
    fn ask(&mut self, header: Header, payload: &[u8]) -> (Status, u32) {
        let reply = crate::bench::header(&self.send(&emit(header, payload)).unwrap());
        (reply.status, reply.sequence)
    }

    fn open(&mut self, lease: u64) -> (Status, u32) {
        self.ask(request(Operation::OPEN, lease, 0), &[])
    }

    fn add(&mut self, lease: u64, sequence: u32, term: f64) -> (Status, u32) {
        self.ask(request(Operation::ACCUMULATE, lease, sequence), &bytes(&[term]))
    }

    fn total(&mut self, lease: u64) -> f64 {
        let reply = self.send(&emit(request(Operation::READ, lease, 0), &[])).unwrap();
        Sum::<f64>::decode(Frame::parse(&reply).unwrap().payload).unwrap().finish().unwrap()
    }

    /// Sends a frame that must change nothing but counters, and returns the status and those.
    fn harmless(&self, frame: &[u8]) -> (Option<Status>, DeviceCounters) {
        let mut copy = Self { device: self.device.clone(), now: self.now };
        let reply = copy.send(frame).map(|reply| crate::bench::header(&reply).status);
        let before = self.device.peer(self.now).description.counters;
        let counters = std::mem::replace(copy.device.counters_mut(), before);
        assert_eq!(copy.device, self.device);
        (reply, counters)
    }
}

/// The frames of the manual's example, whose CRCs are zlib's.
#[test]
fn the_manual_s_example_is_answered_byte_for_byte() {
    let manual = include_str!("../../../docs/reference/protocol.md");
    let frame = |name| {
        let lines = manual.lines().skip_while(|line| !line.starts_with(name)).take(2);
        let digits: String = lines.flat_map(|line| line[9..].split(' ')).collect();
        (0..60)
            .map(|at| u8::from_str_radix(&digits[2 * at..][..2], 16).unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(Rig::new().send(&frame("request  ")), Some(frame("reply    ")));
}

#[test]
fn hello_describes_the_device_at_the_specified_offsets() {
    let mut rig = Rig::in_use();
    rig.add(LEASE, 0, 1.0);
    (0..2).for_each(|_| assert_eq!(rig.open(RIVAL).0, Status::BUSY));
    let hello = emit(Header::new(HOST, Address::BROADCAST, Operation::HELLO), &[]);
    assert_eq!(rig.harmless(&hello).0, Some(Status::OK));

    let reply = rig.send(&hello).unwrap();
    let words = |bytes: &[u8]| -> Vec<u32> {
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    };
    assert_eq!(words(&reply[40..64]), [0xFE, 0xFF7E, 0xFF7E, 16 << 16 | 16, 2000, 1]);
    assert_eq!(&reply[64..80], b"exacta-core\0\0\0\0\0");
    assert_eq!(words(&reply[80..104]), [1, 1, 2, 0, 0, 0]);
    assert_eq!(Description::parse(&reply[40..]), Some(rig.device.peer(rig.now).description));
}

#[test]
fn only_the_next_number_is_applied() {
    let mut rig = Rig::in_use();
    assert_eq!(rig.add(LEASE, 0, 10.0), (Status::DUPLICATE, 1));
    assert_eq!(rig.add(LEASE, 2, 100.0), (Status::GAP, 1));
    assert_eq!(rig.ask(request(Operation::READ, LEASE, 2), &[]), (Status::GAP, 1));
    assert_eq!(rig.add(LEASE, 1, 1000.0), (Status::OK, 2));
    assert_eq!(rig.total(LEASE), 1001.0);
}

#[test]
fn a_claim_starts_over_and_the_holder_s_open_does_not() {
    let mut rig = Rig::in_use();
    rig.now += Duration::from_secs(10);
    assert_eq!((rig.open(LEASE), rig.total(LEASE)), ((Status::OK, 1), 1.0));
    assert_eq!(rig.ask(request(Operation::CLOSE, LEASE, 0), &[]), (Status::OK, 1));
    assert_eq!((rig.open(LEASE), rig.total(LEASE)), ((Status::OK, 0), 0.0));
}

#[test]
fn only_the_holder_accumulates_reads_or_closes() {
    let mut closed = Rig::in_use();
    closed.ask(request(Operation::CLOSE, LEASE, 0), &[]);
    for (rig, lease) in [(Rig::new(), 0), (Rig::in_use(), RIVAL), (closed, LEASE)] {
        for (code, payload) in [(3, &[][..]), (4, &[]), (5, &[]), (6, &[1, 0, 0, 0])] {
            let frame = emit(request(Operation(code), lease, 1), payload);
            assert_eq!(rig.harmless(&frame).0, Some(Status::NO_LEASE));
        }
    }
}

#[test]
fn a_rival_waits_until_the_holder_has_been_silent_for_the_lease_time() {
    let mut rig = Rig::in_use();
    let almost = Duration::from_secs(2) - Duration::from_nanos(1);
    rig.now += almost;
    assert_eq!(rig.add(LEASE, 5, 0.0).0, Status::GAP, "a refusal for its number still counts");
    rig.now += almost;
    assert_eq!(rig.open(RIVAL), (Status::BUSY, 1));
    rig.ask(request(Operation::HELLO, LEASE, 0), &[]);
    rig.ask(request(Operation::ACCUMULATE, LEASE, 1), &[0]);
    rig.now += Duration::from_nanos(1);
    assert_eq!((rig.open(RIVAL), rig.total(RIVAL)), ((Status::OK, 0), 0.0));
    assert_eq!(rig.add(LEASE, 0, 1.0).0, Status::NO_LEASE);
}

/// A request with every defect is mended one defect at a time.
#[test]
fn the_first_check_that_fails_decides() {
    let rig = Rig::in_use();
    let mut header =
        Header { version: 2, kind: 3, context: 16, ..request(Operation(12), RIVAL, 2) };
    let mut target = [5, 0, 1, 0];
    type Mend = fn(&mut Header, &mut [u8; 4]);
    let steps: [(Status, Mend); 8] = [
        (Status::VERSION, |header, _| header.version = 1),
        (Status::OPERATION, |header, _| header.operation = Operation::ROUND),
        (Status::FORMAT, |header, _| header.kind = 2),
        (Status::MALFORMED, |header, _| header.context = 0),
        (Status::TARGET, |_, target| target[2] = 0),
        (Status::NO_LEASE, |header, _| header.lease = LEASE),
        (Status::GAP, |header, _| header.sequence = 1),
        (Status::MISMATCH, |header, _| header.kind = 1),
    ];
    for (status, mend) in steps {
        let (found, counters) = rig.harmless(&emit(header, &target));
        assert_eq!((found, counters.refused), (Some(status), 1));
        mend(&mut header, &mut target);
    }
    assert_eq!(rig.harmless(&emit(header, &target)).0, Some(Status::OK));
}

#[test]
fn any_flipped_bit_or_cut_changes_nothing_and_is_counted() {
    let rig = Rig::in_use();
    let frame = emit(request(Operation::ACCUMULATE, LEASE, 1), &bytes(&[2.0; 4]));
    for bit in 0..8 * frame.len() {
        let mut flipped = frame.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        let ours = !matches!(bit / 8, 0..6 | 12..14);
        let (reply, counters) = rig.harmless(&flipped);
        assert_eq!((reply, counters.damaged), (None, ours.into()), "bit {bit}");
    }
    for length in (0..frame.len()).chain([MAX_FRAME_LEN + 1]) {
        let mut resized = frame.clone();
        resized.resize(length, 0);
        let (reply, DeviceCounters { damaged, link_errors, .. }) = rig.harmless(&resized);
        let sized = (60..=MAX_FRAME_LEN).contains(&length);
        assert_eq!((reply, damaged, link_errors), (None, sized.into(), (!sized).into()));
    }
}

#[test]
fn what_is_not_a_request_to_the_device_is_ignored() {
    let rig = Rig::in_use();
    let frame = emit(request(Operation::CLOSE, LEASE, 0), &[]);
    let changes: [fn(&mut Header); 4] = [
        |header| header.destination = HOST,
        |header| header.destination = Address::BROADCAST,
        |header| header.source = Address([1, 0, 0x5E, 0, 0, 1]),
        |header| header.operation = header.operation.reply(),
    ];
    let counters = rig.device.peer(rig.now).description.counters;
    for change in changes {
        assert_eq!(rig.harmless(&edit(&frame, change)), (None, counters));
    }
}

#[test]
fn reduce_needs_no_lease_and_touches_nothing() {
    let payload = [&[1, 0, 0, 0, 1, 0, 2, 0][..], &bytes(&[1.0, 2.0])].concat();
    let frame = emit(request(Operation::REDUCE, RIVAL, 0), &payload);
    for rig in [Rig::new(), Rig::in_use()] {
        assert_eq!(rig.harmless(&frame).0, Some(Status::OK));
    }
}
