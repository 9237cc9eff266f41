//! Programs and transfers that a device must refuse, and be unchanged by.

use exacta_core::FormatId;
use exacta_core::offload::wire::{Lanes, Operation, Status, Target};

use super::{ADD, DIVIDE, END, Instruction, LaneRun, MAX_REPLY_WORDS, QUEUE, REPEAT, ROOT, ROUND};
use super::{ROUND_TOTAL, Request, Space, TOTAL_WORDS, X, Z};
use crate::device::check::cases;
use crate::device::check::conformance_run::{Checked, ConformanceRun};

/// The inputs of each pass in these programs.
const INPUTS: usize = 4;
const STORE: Instruction = [ROUND, 0, 0, 0, 0, 0];
const ONCE: Instruction = [REPEAT, 1, 0, 0, 0, 0];

/// Programs that are just within a rule if `past` is 0, and just break it if that is 1.
fn programs(lanes: Lanes, past: usize) -> Vec<(&'static str, Vec<Instruction>)> {
    let (last, twice) = (lanes.memory - 1 + past, [REPEAT, 2, 0, 0, 3, 0]);
    let nested = |depth| [vec![ONCE; depth], vec![END; depth]].concat();
    let outputs = [REPEAT, lanes.output + past, 0, 0, 0, 0];
    // This pass costs 2 + 64 · (2 + 65,000 + 2) + 2 + 33,916 + 128, which is 2^22.
    let product = |count| [ADD, count, 0, QUEUE, 0, 0];
    let costly =
        vec![[REPEAT, 64, 0, 0, 0, 0], product(65_000), END, product(33_916 + past), STORE];
    vec![
        ("its length", vec![STORE; 1 - past]),
        ("its codes", vec![[ROUND + 6 * past, 0, 0, 0, 0, 0]]),
        ("its unused fields", vec![[ROOT, 0, 0, 0, 0, past]]),
        ("its counts", vec![product(1 - past), STORE]),
        ("its divisor's place", vec![[DIVIDE, 0, 0, past * QUEUE, 0, 0]]),
        ("the lanes", vec![[ROUND, QUEUE | (lanes.count + past), 0, 0, 0, 0]]),
        ("the memory, by a stride", vec![[ADD, 3, last - 4, 0, 2, 0], STORE]),
        (
            "the memory, by repeats",
            vec![twice, twice, [ROOT, Z | (last - 6), 0, 0, 0, 0], END, END],
        ),
        ("the totals", vec![[ROUND_TOTAL, 0, lanes.totals - 1 + past, 0, 0, 0]]),
        ("the inputs", vec![[ADD, INPUTS + past, 0, QUEUE | X, 0, 1], STORE]),
        ("an index register", vec![[REPEAT, 2, 0, 8191 + past, 0, 0], END]),
        ("nesting", nested(3 + past)),
        ("its ends", [ONCE, END, END][..2 + past].into()),
        ("its last rounding", [product(1), STORE][..2 - past].into()),
        ("the output queue", vec![outputs, [ROUND, QUEUE | 1, 0, 0, 0, 0], END]),
        ("the cost", costly),
    ]
}

fn transfers(lanes: Lanes, target: Target) -> Vec<(&'static str, Status, Request)> {
    let [memory, totals] = [lanes.memory, lanes.totals * TOTAL_WORDS].map(|n| n * lanes.count);
    let load = Request::load(target, 0, &[STORE]);
    let mut rounding = load.clone();
    rounding.payload[0] = 4;
    let lacking =
        [FormatId::F64, FormatId::F16].into_iter().find(|&it| !lanes.formats.contains(it));
    let lacking = lacking.map(|format| Request { format, ..load });
    let too_many = MAX_REPLY_WORDS + 1;
    let mut requests = vec![
        (
            "a write past the memory",
            Status::RANGE,
            Request::write(Space::Memory, memory - 1, &[0; 2]),
        ),
        ("a write past the totals", Status::RANGE, Request::write(Space::Totals, totals, &[0])),
        (
            "a write far past the memory",
            Status::RANGE,
            Request::write(Space::Memory, 1 << 31, &[0]),
        ),
        ("a fetch past the memory", Status::RANGE, Request::fetch(Space::Memory, memory, 1)),
        ("a fetch past the totals", Status::RANGE, Request::fetch(Space::Totals, totals - 1, 2)),
        ("a write to the output", Status::MALFORMED, Request::write(Space::Output, 0, &[0])),
        ("a short write", Status::MALFORMED, Request::new(Operation::WRITE, [0, 2, 0], &[0])),
        ("a fetch of too much", Status::MALFORMED, Request::fetch(Space::Memory, 0, too_many)),
        ("a load with rounding 4", Status::TARGET, rounding),
        ("a run that costs too much", Status::PROGRAM, Request::run((1 << 22) / 128 + 1, &[])),
    ];
    requests.extend(lacking.map(|load| ("a load in an undeclared format", Status::FORMAT, load)));
    requests
}

/// Each rule for programs at both sides of its limit, and transfers out of range.
pub(crate) fn refusals(run: &mut ConformanceRun, lanes: Lanes) -> Checked {
    let it = &mut LaneRun::claim(run, lanes)?;
    for (rule, code) in programs(lanes, 0) {
        it.apply(
            &format!("a program at the limit of {rule}"),
            &Request::load(it.target, INPUTS, &code),
        )?;
    }

    let [two, four] = [1, 2].map(|exponent| cases::power_of_two(it.target.format, exponent) as u32);
    it.write(Space::Memory, 0, &[four])?;
    it.load(it.target, 0, &[[ROOT, QUEUE | 1, 0, 0, 0, 0]])?;
    for (rule, code) in programs(lanes, 1) {
        let load = Request::load(it.target, INPUTS, &code);
        it.expect(&format!("a program past the limit of {rule}"), Status::PROGRAM, &load)?;
    }
    for (what, status, request) in transfers(lanes, it.target) {
        it.expect(what, status, &request)?;
    }
    it.run_passes(1, &[])?;
    it.expect_words(
        |_| "after refusals, the loaded program's output".into(),
        (Space::Output, 0),
        &[two],
    )
}
