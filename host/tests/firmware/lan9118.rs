//! What the chip demands of its driver and QEMU's model lets pass, checked in a trace of the bus.

use crate::emulator::Program;
use crate::support::Shell;

/// The values that the meter writes to a register of the chip, in order.
fn written_to(address: u32) -> Vec<u32> {
    let files = Shell::new();
    let path = files.path("trace").display().to_string();
    let options = ["-trace", "memory_region_ops_write", "-D", &path];
    Program::cortex_m4f("examples/meter").run(&options).output();

    let trace = String::from_utf8(files.read("trace")).unwrap();
    let lead = format!(" addr {address:#x} value 0x");
    let values = trace.lines().filter_map(|line| line.split_once(&lead)?.1.split(' ').next());
    values.map(|value| u32::from_str_radix(value, 16).unwrap()).collect()
}

#[test]
#[ignore = "needs QEMU"]
fn the_must_be_one_bit_is_always_written_and_is_set_again_after_a_reset() {
    let (hw_cfg, must_be_one, reset) = (0x4020_0074, 1 << 20, 1);
    let values = written_to(hw_cfg);
    assert!(values.iter().all(|value| value & must_be_one != 0), "{values:x?}");
    // The meter boots twice.
    let resets: Vec<_> = values.iter().map(|value| value & reset != 0).collect();
    assert_eq!(resets, [true, false, true, false], "{values:x?}");
}
