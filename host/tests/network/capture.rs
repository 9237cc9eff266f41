//! `--pcap`, as Wireshark reads it with our dissector.

use std::collections::BTreeSet;
use std::process::Command;

use exacta::device::{Device, Options};
use exacta::link::{Capture, Model};
use exacta_core::Rounding;
use exacta_core::offload::program::Index::{X, Y, Z};
use exacta_core::offload::program::{Builder, Input, Memory, Output, Step, Totals};

use crate::lab::{Terms, pair};
use crate::support::{Outcome, Shell};

/// For each frame of `run.pcap` that the filter takes, these fields with spaces between.
#[track_caller]
fn tshark(files: &Shell, filter: &str, fields: &[&str]) -> Vec<String> {
    let script = concat!("lua_script:", env!("CARGO_MANIFEST_DIR"), "/wireshark/exacta.lua");
    let mut command = Command::new("tshark");
    command.args(["-n", "-X", script, "-Y", filter, "-T", "fields", "-E", "separator=/s"]);
    command.arg("-r").arg(files.path("run.pcap"));
    command.args(fields.iter().flat_map(|field| ["-e", field]));
    let outcome = Outcome::new(format!("{command:?}"), command.output().unwrap());
    outcome.output().lines().map(String::from).collect()
}

#[test]
#[ignore = "needs tshark"]
fn the_dissector_tells_the_story_of_a_run() {
    let files = Shell::new();
    files.pipe("dot --as f32 --on model --pcap run.pcap", "1,2\n3,4\n5,6\n").prints("44.0");
    let fields = ["_ws.col.Info", "exacta.device.name", "exacta.terms", "exacta.state.count"];
    let story = tshark(&files, "exacta && !_ws.expert", &fields);
    let expected = [
        "hello",
        "hello: ok, next 0 exacta-core",
        "open",
        "open: ok, next 0",
        "accumulate 0, context 0, f32 dot  3",
        "read 1, context 0, f32 dot",
        "accumulate: ok, next 1",
        "read: ok, next 1   3",
        "close",
        "close: ok, next 1",
    ];
    assert_eq!(story.iter().map(|line| line.trim_end()).collect::<Vec<_>>(), expected);
}

#[test]
#[ignore = "needs tshark"]
fn the_dissector_reads_a_batch_and_its_results() {
    let (files, mut pcap) = (Shell::new(), Vec::new());
    let link = Capture::new(Model::new(), &mut pcap).unwrap();
    let sums = [[1.0, 2.0, -0.5], [1.0, 1e-30, 0.0]];
    Device::open(link, &Options::default()).unwrap().sums::<f64, f32>(sums, Rounding::Up).unwrap();
    files.write("run.pcap", pcap);

    let request = ["target.format", "target.rounding", "reduce.count", "reduce.terms"];
    let request = request.map(|field| format!("exacta.{field}"));
    assert_eq!(tshark(&files, &request[2], &request.each_ref().map(|it| &it[..])), ["2 2 2 3"]);
    let reply = ["exacta.result.bits", "exacta.result.outcome"];
    assert_eq!(tshark(&files, reply[0], &reply), ["0x0000000040200000,0x000000003f800001 0,1"]);
}

#[test]
#[ignore = "needs tshark"]
fn the_dissector_reads_a_job_and_its_program() {
    let (files, mut pcap) = (Shell::new(), Vec::new());
    let link = Capture::new(Model::new().with_lanes(2), &mut pcap).unwrap();
    let mut device = Device::open(link, &Options::default()).unwrap();
    let program = Builder::<f32>::new(&device.peer().description.lanes.unwrap(), 3)
        .repeat(2, [1, 2, 3], |body| {
            body.add(2, Memory::at(0).plus(X).stride(4), Input::at(0).plus(Y).stride(0));
            body.round_total(Memory::at(9).plus(Z), Totals::at(7));
        })
        .subtract(1, Memory::at(0), Memory::at(1))
        .round(Output(1))
        .divide(Memory::at(5), Memory::at(6), Memory::at(7))
        .root(Output(2), Memory::at(0))
        .finish(Rounding::Up)
        .unwrap();
    let mut steps = [
        Step::Write { address: 0, width: 1, rows: &[4.0, 1.0] },
        Step::Load(&program),
        Step::Run { passes: 1, input: &[1.0; 3], output: &mut [0.0; 3] },
        Step::Fetch { address: 3, width: 1, rows: &mut [0.0; 2] },
    ];
    device.execute(&mut steps, 0).unwrap();
    drop(device);
    files.write("run.pcap", pcap);

    let sizes = ["lane_formats", "lanes", "memory", "totals", "instructions", "input", "output"];
    let sizes = sizes.map(|size| format!("exacta.device.{size}"));
    let sizes = tshark(&files, &sizes[0], &sizes.each_ref().map(|it| &it[..]));
    assert_eq!(sizes, ["0x00000064 2 4096 16 121 8192 8192"]);
    let requests = tshark(&files, "exacta.count", &["_ws.col.Info"]);
    let expected = [
        "write 0, 2 words of memory at 0",
        "load 1, 8 instructions in f32",
        "run 2, 3 inputs, 1 passes, 0 outputs",
        "fetch 3, 3 words of output at 0",
        "fetch 3, 2 words of memory at 6",
    ];
    assert_eq!(requests, expected);
    let listing = [
        "2 3 repeat 2 with X+1 Y+2 Z+3",
        "add 2 of memory[0+X] by 4 * input[0+Y] by 0",
        "round total[7] to memory[9+Z]",
        "end",
        "subtract 1 of memory[0] by 1 * memory[1] by 1",
        "round to output of 1 lanes",
        "divide memory[6] / memory[7] to memory[5]",
        "root memory[0] to output of 2 lanes",
    ];
    let load = ["exacta.load.rounding", "exacta.load.inputs", "exacta.instruction"];
    assert_eq!(tshark(&files, load[2], &load), [listing.join(",")]);
    let outputs = tshark(&files, "exacta.reply == 1 && exacta.word", &["exacta.word"]);
    assert_eq!(outputs, ["0x80000000,0x40000000,0x3f800000", "0x00000000,0x00000000"]);
}

#[test]
#[ignore = "needs tshark"]
fn the_dissector_reads_every_frame_of_a_device_check() {
    let files = Shell::new();
    files.run("device check --on model --pcap run.pcap").output();
    let filter = "_ws.lua.error || _ws.malformed || (exacta.refused && exacta.status > 10)";
    let lines = tshark(&files, filter, &["_ws.col.Info"]);
    let refusals = lines.iter().map(|line| line.split(',').next().unwrap());
    let expected = ["fetch: range", "load: program", "run: program", "run: range", "write: range"];
    assert_eq!(BTreeSet::from_iter(refusals), expected.into());
}

#[test]
#[ignore = "needs root and tshark"]
fn a_capture_on_the_wire_agrees_with_the_counters_of_both_ends() {
    let (terms, (host, device)) = (Terms::new(1, 50_000), pair(""));
    let _server = device.serve("");
    let options = "--pcap run.pcap --faults corrupt=0.1,seed=3";
    let link = terms.summed_by(&host.sum(&terms, options));
    let counters = &host.run("device probe cable --json").json()["devices"][0]["counters"];

    let count = |filter: &str| tshark(&host.files, filter, &["frame.number"]).len() as u64;
    let applied = count("exacta.operation == 4 && exacta.reply == 1 && exacta.status == 0");
    assert_eq!(counters["applied"], applied);
    assert!(count("exacta.damaged") > 10 && link["retransmits"].as_u64() > Some(10));
    // The device passes over a frame whose destination is what was damaged.
    let heard = format!("eth.dst in {{{}, ff:ff:ff:ff:ff:ff}}", device.address());
    assert_eq!(counters["damaged"], count(&format!("exacta.damaged && {heard}")));
    assert_eq!(count("_ws.lua.error || _ws.malformed"), 0);
}

#[test]
fn a_capture_never_overwrites_other_data() {
    let files = Shell::with(&[("terms.csv", "1\n2\n")]);
    files.pipe("sum --on model --pcap terms.csv", "3").refuses(&["terms.csv", "not a capture"]);
    for _ in 0..2 {
        files.run("sum terms.csv --on model --pcap run.pcap").prints("3.0");
    }
    files.run("sum terms.csv --on model --pcap /dev/full").refuses(&["No space left"]);
    files.run("sum terms.csv --pcap run.pcap").refuses(&["--pcap", "--on model"]);
}

#[test]
fn options_of_the_wire_are_checked_before_it_is_touched() {
    let files = Shell::new();
    files.run("sum --on model --link xdp").refuses(&["--link", "eth:IFACE"]);
    for place in ["eth:nothing@if5", "eth:nothing@ff:ff:ff:ff:ff:ff"] {
        files.run(&format!("sum --on {place}")).refuses(&["one device's MAC address"]);
    }
}
