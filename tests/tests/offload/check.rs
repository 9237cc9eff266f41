//! The conformance suite passes sound devices, and catches each of a set of faulty ones.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use exacta::device::check::{Report, check};
use exacta::device::{Error, Options};
use exacta::link::{Address, Faulty, Link, Model};
use exacta_core::FormatId;
use exacta_core::offload::wire::{Frame, HEADER_LEN, Header, MAX_FRAME_LEN, Operation, Status};
use exacta_core::offload::{Device, DeviceConfig, memory_words};

use crate::bench::{DEVICE, HOST, edit, emit, header};

/// Stands between the wire and a sound device, and returns the reply.
type Defect = fn(&mut Inside, &[u8]) -> Option<Vec<u8>>;

struct Inside {
    device: Device<Vec<u32>>,
    now: Duration,
    next: u32,
    holder: u64,
}

impl Inside {
    fn handle(&mut self, frame: &[u8]) -> Option<Vec<u8>> {
        let reply = self.device.handle(self.now, frame, &mut [0; MAX_FRAME_LEN])?.to_vec();
        let Header { operation, status, sequence, lease, .. } = header(&reply);
        self.next = sequence;
        if (operation, status) == (Operation::OPEN.reply(), Status::OK) {
            self.holder = lease;
        }
        Some(reply)
    }

    /// Serves an altered request, and echoes the fields of the real one.
    fn misread(
        &mut self,
        frame: &[u8],
        change: impl FnOnce(&Self, &mut Header, &mut Vec<u8>),
    ) -> Option<Vec<u8>> {
        let Ok(Frame { header: real, payload }) = Frame::parse(frame) else {
            return self.handle(frame);
        };
        let (mut altered, mut payload) = (real, payload.to_vec());
        change(self, &mut altered, &mut payload);
        let reply = self.handle(&emit(altered, &payload))?;
        Some(edit(&reply, |reply| {
            (reply.lease, reply.context, reply.options) = (real.lease, real.context, real.options);
        }))
    }

    /// Serves one operation with an altered payload.
    fn alter(
        &mut self,
        frame: &[u8],
        operation: Operation,
        change: fn(&mut [u8]),
    ) -> Option<Vec<u8>> {
        self.misread(frame, |_, header, payload| {
            if header.operation == operation && payload.len() >= 8 {
                change(payload);
            }
        })
    }
}

/// The instructions in the payload of a load that have this code.
fn instructions(payload: &mut [u8], code: u8) -> impl Iterator<Item = &mut [u8]> {
    payload[8..].chunks_mut(12).filter(move |instruction| instruction[0] == code)
}

struct Defective {
    inside: Inside,
    defect: Defect,
    replies: VecDeque<Vec<u8>>,
}

impl Link for Defective {
    fn backend(&self) -> &'static str {
        "defective"
    }

    fn address(&self) -> Address {
        HOST
    }

    fn now(&self) -> Duration {
        self.inside.now
    }

    fn is_simulated(&self) -> bool {
        true
    }

    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.replies.extend((self.defect)(&mut self.inside, frame));
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn receive(&mut self, deadline: Duration, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        let reply = self.replies.pop_front();
        let arrival = self.inside.now + Duration::from_micros(100);
        self.inside.now = if reply.is_some() { arrival } else { deadline.max(self.inside.now) };
        reply.inspect(|reply| deliver(reply));
        Ok(())
    }
}

fn examine(defect: Defect) -> Result<Report, Error> {
    let mut config = DeviceConfig::new(DEVICE);
    config.formats = [FormatId::F32, FormatId::Posit32].into_iter().collect();
    config.result_formats = config.formats;
    let device = Device::with_memory(config, vec![0; memory_words(2)]);
    let inside = Inside { device, now: Duration::ZERO, next: 0, holder: 0 };
    check(&mut Defective { inside, defect, replies: VecDeque::new() }, &Options::default(), |_| {})
}

fn failures(report: &Report) -> Vec<String> {
    let failed = report.findings.iter().filter_map(|it| Some((&it.name, it.failure.as_ref()?)));
    failed.map(|(name, failure)| format!("{name}: {failure}")).collect()
}

#[track_caller]
fn assert_caught(name: &str, defect: Defect) {
    let report = examine(defect).unwrap();
    let failures = failures(&report);
    assert!(failures.iter().any(|failure| failure.starts_with(name)), "{failures:#?}");
    assert!(!report.passed());
}

#[test]
fn the_model_passes_in_every_format() {
    let report = check(&mut Model::new(), &Options::default(), |_| {}).unwrap();
    assert_eq!(failures(&report), [""; 0]);
    assert_eq!(report.findings.len(), 11 + 2 * 14 + 4 + 3 * 3);
    let ceiling = 100e6 / (1532.0 * 8.0) * 183.0;
    assert!((0.99..1.0).contains(&(report.throughput.unwrap().terms_per_second / ceiling)));
}

#[test]
fn a_device_passes_with_any_number_of_lanes_or_none() {
    for lanes in [0, 1, 4] {
        let report = check(&mut Model::new().with_lanes(lanes), &Options::default(), |_| {});
        let report = report.unwrap();
        assert_eq!(failures(&report), [""; 0]);
        assert_eq!(report.findings.iter().any(|it| it.name.contains("lane")), lanes > 0);
    }
}

#[test]
fn a_sound_device_passes_with_fewer_formats_and_on_a_bad_link() {
    assert_eq!(failures(&examine(Inside::handle).unwrap()), [""; 0]);
    let faults = "loss=0.05,dup=0.05,reorder=0.05,corrupt=0.01".parse().unwrap();
    let report = check(&mut Faulty::new(Model::new(), faults), &Options::default(), |_| {});
    assert_eq!(failures(&report.unwrap()), [""; 0]);
}

#[test]
fn faults_in_sequencing_are_caught() {
    assert_caught("duplicates", |it, frame| {
        it.misread(frame, |it, header, _| header.sequence = header.sequence.max(it.next))
    });
    assert_caught("gaps", |it, frame| {
        it.misread(frame, |it, header, _| header.sequence = header.sequence.min(it.next))
    });
    assert_caught("gaps", |it, frame| it.misread(frame, |_, header, _| header.sequence &= 0xFFFF));
}

#[test]
fn faults_in_contexts_are_caught() {
    assert_caught("contexts", |it, frame| it.misread(frame, |_, header, _| header.context &= !8));
    assert_caught("contexts", |it, frame| it.misread(frame, |_, header, _| header.options &= !1));
    assert_caught("malformed", |it, frame| it.misread(frame, |_, header, _| header.context &= 15));
}

#[test]
fn faults_in_leases_are_caught() {
    assert_caught("rival lease", |it, frame| {
        it.misread(frame, |_, header, _| header.lease &= u64::from(u32::MAX))
    });
    assert_caught("rival lease", |it, frame| {
        it.misread(frame, |it, header, _| {
            if header.operation == Operation::CLOSE {
                header.lease = it.holder;
            }
        })
    });
    let clock_speeds: [Defect; 2] = [
        |it, frame| it.device.handle(it.now / 2, frame, &mut [0; MAX_FRAME_LEN]).map(Vec::from),
        |it, frame| it.device.handle(it.now * 2, frame, &mut [0; MAX_FRAME_LEN]).map(Vec::from),
    ];
    clock_speeds.into_iter().for_each(|defect| assert_caught("lease lapse", defect));
}

#[test]
fn faults_in_arithmetic_are_caught() {
    assert_caught("f32 terms", |it, frame| {
        it.misread(frame, |_, header, payload| {
            let values = payload.as_chunks_mut().0.iter_mut();
            let subnormal = values.filter(|x| f32::from_le_bytes(**x).is_subnormal());
            subnormal
                .filter(|_| header.operation == Operation::ACCUMULATE)
                .for_each(|x| *x = [0; 4]);
        })
    });
    assert_caught("f32 rounding", |it, frame| {
        it.misread(frame, |_, header, payload| {
            if header.operation == Operation::REDUCE && payload.get(2) == Some(&1) {
                payload[2] = 3;
            }
        })
    });
    // It loses the sticky bit: the product of the least values, which only ties feel.
    assert_caught("posit32 rounding", |it, frame| {
        it.misread(frame, |_, header, payload| {
            if (header.operation, header.kind) == (Operation::REDUCE, 2) {
                let terms = payload.as_chunks_mut::<8>().0.iter_mut().skip(1);
                terms
                    .filter(|term| **term == [1, 0, 0, 0, 1, 0, 0, 0])
                    .for_each(|term| term.fill(0));
            }
        })
    });
}

#[test]
fn faults_in_the_lanes_memories_are_caught() {
    // One word stays zero.
    assert_caught("lane memory", |it, frame| {
        it.alter(frame, Operation::WRITE, |payload| {
            if payload[4..8] == (5 * 365u32).to_le_bytes() {
                payload[8..12].fill(0);
            }
        })
    });
    // A new lease finds what the last one left.
    assert_caught("lane memory", |it, frame| {
        it.misread(frame, |_, header, _| {
            header.lease = 0;
            if header.operation == Operation::CLOSE {
                header.operation = Operation::OPEN;
            }
        })
    });
    assert_caught("f32 lane totals", |it, frame| {
        it.alter(frame, Operation::LOAD, |load| instructions(load, 4).for_each(|it| it[4] &= 7))
    });
}

#[test]
fn faults_in_the_lanes_arithmetic_are_caught() {
    assert_caught("posit32 lane products", |it, frame| {
        it.alter(frame, Operation::LOAD, |load| instructions(load, 2).for_each(|it| it[0] = 1))
    });
    // Z does not grow.
    assert_caught("f32 lane products", |it, frame| {
        it.alter(frame, Operation::LOAD, |load| instructions(load, 7).for_each(|it| it[8] = 0))
    });
    // Division alone, and then roots alone, go toward zero when they should go down or up.
    assert_caught("f32 lane quotients", |it, frame| {
        it.alter(frame, Operation::LOAD, |load| {
            if instructions(load, 5).count() > 0 && load[0] == 1 {
                load[0] = 3;
            }
        })
    });
    assert_caught("f32 lane quotients", |it, frame| {
        it.alter(frame, Operation::LOAD, |load| {
            if instructions(load, 6).count() > 0 && load[0] == 2 {
                load[0] = 3;
            }
        })
    });
}

#[test]
fn faults_in_the_lanes_protocol_are_caught() {
    assert_caught("lane sequence numbers", |it, frame| {
        it.misread(frame, |it, header, _| {
            if header.operation == Operation::RUN {
                header.sequence = header.sequence.max(it.next);
            }
        })
    });
    // It overlooks an unused field, and then an address's top bit.
    assert_caught("lane refusals", |it, frame| {
        it.alter(frame, Operation::LOAD, |load| instructions(load, 6).for_each(|it| it[10] = 0))
    });
    assert_caught("lane refusals", |it, frame| it.alter(frame, Operation::WRITE, |it| it[7] = 0));
    // Its positions have only 12 bits.
    assert_caught("lane queues", |it, frame| {
        it.alter(frame, Operation::FETCH, |fetch| {
            if fetch[0] == 2 {
                fetch[5] &= 0x0F;
            }
        })
    });
}

#[test]
fn faults_in_framing_are_caught() {
    // It never looks at the CRC of a frame of this length.
    assert_caught("damaged frames", |it, frame| {
        if frame.len() != HEADER_LEN + 128 + 4 {
            return it.handle(frame);
        }
        let (covered, _) = frame.split_last_chunk::<4>()?;
        let crc = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(covered);
        it.handle(&[covered, &crc.to_le_bytes()].concat())
    });
    assert_caught("malformed", |it, frame| {
        it.handle(frame).filter(|reply| header(reply).status != Status::OPERATION)
    });
    assert_caught("f32 terms", |it, frame| {
        Some(edit(&it.handle(frame)?, |reply| reply.options = 0))
    });
}

#[test]
fn a_device_that_is_absent_dies_or_is_taken_is_an_error_and_no_verdict() {
    assert!(matches!(examine(|_, _| None), Err(Error::NoAnswer { .. })));
    let dies: Defect = |it, frame| it.handle(frame).filter(|_| it.now < Duration::from_millis(100));
    assert!(matches!(examine(dies), Err(Error::Stalled(_))));
    let taken: Defect = |it, frame| {
        it.handle(&emit(Header::new(HOST, DEVICE, Operation::OPEN), &[]));
        it.handle(frame)
    };
    assert!(matches!(examine(taken), Err(Error::Busy(_))));
}
