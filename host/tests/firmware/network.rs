//! The firmware as a device, and its examples as clients, on taps in network namespaces.

use crate::emulator::{COUNTING, Program, log, until_logged};
use crate::lab::{Machine, Process, Terms, until};
use crate::{filters, meter};

const DEVICE: &str = "02:45:58:41:00:07";
const METER: &str = "02:45:58:41:00:08";
const FILTERS: &str = "02:45:58:41:00:09";
/// An emulator shares its processor with the other tests.
const XDP: &str = "--link xdp --timeout 60";

fn with_taps(taps: &[&str]) -> Machine {
    let host = Machine::new();
    for tap in taps {
        host.sh(&format!("ip tuntap add {tap} mode tap; ip link set {tap} up"));
    }
    host
}

fn boot(host: &Machine) -> Process {
    let firmware = Program::cortex_m4f("exacta-firmware").start(host, "cable", DEVICE);
    until_logged(host, "cable", &format!("ready at {DEVICE}"));
    until("the tap is up", || host.cable()["operstate"] == "UP");
    firmware
}

#[test]
#[ignore = "needs QEMU and root"]
fn the_firmware_boots_and_passes_the_device_check() {
    let host = with_taps(&["cable"]);
    let _firmware = boot(&host);
    assert!(log(&host, "cable").contains("known answers are right"));

    let report = host.run(&format!("device check --on eth:cable --json {XDP}")).json();
    assert_eq!(report["passed"], true, "{report:#}");
    assert_eq!(report["link"]["backend"], "xdp", "{report:#}");
    assert_eq!(report["device"]["name"], "exacta-firmware", "{report:#}");
}

#[test]
#[ignore = "needs QEMU and root"]
fn a_sum_survives_loss_and_duplication() {
    let (terms, host) = (Terms::new(1, 200_000), with_taps(&["cable"]));
    let _firmware = boot(&host);
    let faults = "--faults loss=0.05,dup=0.05,seed=5";
    let link = terms.summed_by(&host.sum(&terms, &format!("{XDP} {faults}")));
    assert_eq!(link["backend"], "xdp");
    assert!(link["retransmits"].as_u64() > Some(50), "{link}");

    let probe = host.run(&format!("device probe cable --json {XDP}")).json();
    let counters = &probe["devices"][0]["counters"];
    assert!(counters["duplicates"].as_u64() > Some(20), "{counters}");
    until_logged(&host, "cable", &format!("applied: {},", counters["applied"]));
}

#[test]
#[ignore = "needs QEMU and root"]
fn oversize_frames_are_counted_and_do_no_harm() {
    let (terms, host) = (Terms::new(2, 1000), with_taps(&["cable"]));
    let _firmware = boot(&host);
    // Each datagram makes a frame of 1,842 bytes.
    host.sh(&format!(
        "ip link set cable mtu 2000; ip address add 192.0.2.1/24 dev cable
        ip neighbour add 192.0.2.2 lladdr {DEVICE} dev cable
        for _ in 1 2 3; do head -c 1800 /dev/zero >/dev/udp/192.0.2.2/9; done"
    ));
    terms.summed_by(&host.sum(&terms, XDP));
    let probe = host.run(&format!("device probe cable --json {XDP}")).json();
    assert_eq!(probe["devices"][0]["counters"]["link_errors"], 3, "{probe:#}");
}

#[test]
#[ignore = "needs QEMU and root"]
fn the_firmware_agrees_with_the_meter() {
    let host = with_taps(&["cable", "meter"]);
    host.sh("ip link add switch type bridge; ip link set switch up
        ip link set cable master switch; ip link set meter master switch");
    let _firmware = boot(&host);
    Program::cortex_m4f("examples/meter").start(&host, "meter", METER).finish().output();

    let log = log(&host, "meter");
    meter::assert_right(&log);
    assert_eq!(log.matches(&format!("found exacta-firmware at {DEVICE}")).count(), 2, "{log}");
    assert_eq!(log.matches("the device has the same total: true").count(), 6, "{log}");
    // A second's 8,000 bytes take 6 frames, and each was applied once.
    until_logged(&host, "cable", &format!("applied: {},", 6 * 60 * 6));
}

/// The log of the filter banks, against the software device with these options.
fn filter_on_device(options: &str) -> String {
    let host = with_taps(&["cable"]);
    let _device = host.serve(options);
    let example = Program::cortex_m4f("examples/filters");
    let outcome = example.start_with(&host, "cable", FILTERS, &COUNTING).finish();
    let log = log(&host, "cable");
    filters::assert_right(&log);
    outcome.output();
    log
}

#[test]
#[ignore = "needs QEMU and root"]
fn a_device_applies_filter_banks_for_fewer_instructions() {
    filters::assert_gains(&filter_on_device(""));
}

#[test]
#[ignore = "needs QEMU and root"]
fn filter_banks_survive_faults_and_resets() {
    let log = filter_on_device("--faults loss=0.02,dup=0.05,corrupt=0.02,reset=0.004,seed=1");
    assert!(!log.contains("retransmits: 0,") && !log.contains("recoveries: 0,"), "{log}");
}
