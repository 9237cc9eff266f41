//! The filter banks, which check a device's results against their own.

use crate::emulator::Program;

/// The log is of a whole run, in which every result was right.
#[track_caller]
pub fn assert_right(log: &str) {
    for (filters, taps) in [(1, 64), (16, 64), (64, 128), (256, 256)] {
        let line = format!("{filters} x {taps}: {} results, 0 wrong;", 16 * filters);
        assert!(log.contains(&line), "{log}");
    }
    // The comparison can fail, since it tells the plain loop's results apart.
    assert!(!log.contains("misses 0"), "{log}");
}

/// The bounds leave room for frames that are sent again when the host is busy.
#[track_caller]
pub fn assert_gains(log: &str) {
    let numbers = |line: &str| line.split(' ').filter_map(|word| word.parse().ok()).collect();
    let lines = log.lines().filter(|line| line.contains("instructions:"));
    let counts: Vec<Vec<u64>> = lines.map(numbers).collect();
    let [one_filter, .., largest] = &counts[..] else { panic!("{log}") };
    let [_, offloaded, exact, plain] = largest[..] else { panic!("{log}") };
    assert!(20 * offloaded < exact && 2 * offloaded < plain, "{log}");
    assert!(one_filter[1] > one_filter[3], "{log}");
}

#[test]
#[ignore = "needs QEMU"]
fn without_a_device_the_filters_say_how_to_start_one() {
    let outcome = Program::cortex_m4f("examples/filters").run(&[]);
    assert!(format!("{outcome:?}").contains("no device with lanes answers"), "{outcome:#?}");
}
