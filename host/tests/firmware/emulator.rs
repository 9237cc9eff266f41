//! The programs that `tests/run firmware` has built, and how to start them.

use std::process::Command;

use crate::lab::{Machine, Process, until};
use crate::support::Outcome;

const FIRMWARE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../firmware");
/// The options under which the examples count their instructions.
pub const COUNTING: [&str; 2] = ["-icount", "shift=4"];

pub struct Program {
    machine: &'static str,
    pub elf: String,
}

impl Program {
    pub fn cortex_m4f(name: &str) -> Self {
        let elf = format!("{FIRMWARE}/target/thumbv7em-none-eabihf/release/{name}");
        Self { machine: "mps2-an386", elf }
    }

    pub fn cortex_m0(name: &str) -> Self {
        let elf = format!("{FIRMWARE}/target/thumbv6m-none-eabi/release/{name}");
        Self { machine: "microbit", elf }
    }

    /// Runs it to its end, with no network and these options of QEMU.
    pub fn run(&self, options: &[&str]) -> Outcome {
        let mut command = Command::new("timeout");
        command.args(["120", &format!("{FIRMWARE}/qemu"), self.machine, &self.elf]).args(options);
        Outcome::new(format!("{command:?}"), command.output().unwrap())
    }

    /// Starts it on a tap of that machine, with its log in the file `TAP.log`.
    pub fn start(&self, host: &Machine, tap: &str, address: &str) -> Process {
        self.start_with(host, tap, address, &[])
    }

    /// The same, with these options of QEMU.
    pub fn start_with(
        &self,
        host: &Machine,
        tap: &str,
        address: &str,
        options: &[&str],
    ) -> Process {
        let nic = format!("tap,ifname={tap},mac={address},script=no,downscript=no");
        let (qemu, log) = (format!("{FIRMWARE}/qemu"), format!("{tap}.log"));
        host.files.write(&log, "");
        // A namespace of processes takes QEMU and the decoder with it when the runner is killed.
        let wrapper = ["unshare", "--pid", "--kill-child", "sh", "-c", r#"exec "$@" >"$0""#, &log];
        host.spawn(
            &[&wrapper[..], &[&qemu, self.machine, &self.elf, "-nic", &nic], options].concat(),
        )
    }
}

pub fn log(host: &Machine, tap: &str) -> String {
    String::from_utf8(host.files.read(&format!("{tap}.log"))).unwrap()
}

#[track_caller]
pub fn until_logged(host: &Machine, tap: &str, words: &str) {
    until(&format!("the log says {words:?}"), || {
        let log = log(host, tap);
        assert!(!log.contains("ERROR"), "{log}");
        log.contains(words)
    });
}
