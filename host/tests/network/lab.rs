//! Machines and cables, made of network namespaces and veth pairs.
//!
//! A namespace has no name, and lasts only while a process is in it. Every process is killed when
//! its handle is dropped or its test's thread dies, so not even a SIGKILL leaves anything behind.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{Outcome, Shell};

pub const EXACTA: &str = env!("CARGO_BIN_EXE_exacta");
pub const BACKENDS: [&str; 2] = ["xdp", "packet"];

/// Polls until the condition holds, for at most a time that no passing test comes near.
#[track_caller]
pub fn until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub struct Process {
    child: Option<Child>,
    command: String,
}

impl Process {
    fn spawn(words: &[&str], folder: &Path) -> Self {
        let mut command = Command::new("setpriv");
        command.arg("--pdeathsig=KILL").args(words).current_dir(folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self { child: Some(command.spawn().unwrap()), command: words.join(" ") }
    }

    fn child(&mut self) -> &mut Child {
        self.child.as_mut().unwrap()
    }

    pub fn id(&self) -> u32 {
        self.child.as_ref().unwrap().id()
    }

    /// Returns once the process has printed its first line, which starts with `ready`.
    #[track_caller]
    pub fn ready(mut self) -> Self {
        let mut line = String::new();
        BufReader::new(self.child().stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(line.starts_with("ready"), "{line:?}: {:#?}", self.finish());
        self
    }

    /// Returns once all but a pipe's worth has been read, or the process has ended.
    pub fn feed(&mut self, bytes: &[u8]) {
        let _ = self.child().stdin.as_mut().unwrap().write_all(bytes);
    }

    /// Ends its input, and waits for its end.
    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        drop(self.child().stdin.take());
        until(&format!("`{}` ends", self.command), || self.child().try_wait().unwrap().is_some());
        Outcome::new(self.command.clone(), self.child.take().unwrap().wait_with_output().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// A network namespace, and a scratch folder to run in.
pub struct Machine {
    keeper: Process,
    pub files: Shell,
}

impl Machine {
    pub fn new() -> Self {
        let files = Shell::new();
        let keeper = ["unshare", "--net", "sh", "-c", "echo ready; exec cat"];
        Self { keeper: Process::spawn(&keeper, &files.path("")).ready(), files }
    }

    pub fn spawn(&self, words: &[&str]) -> Process {
        let namespace = format!("--net=/proc/{}/ns/net", self.keeper.id());
        Process::spawn(&[&["nsenter", &namespace], words].concat(), &self.files.path(""))
    }

    pub fn shell(&self, script: &str) -> Outcome {
        self.spawn(&["bash", "-ec", script]).finish()
    }

    /// What a script that must succeed printed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.shell(script).output().into()
    }

    /// Starts `exacta` with these arguments, split at spaces.
    pub fn start(&self, args: &str) -> Process {
        self.spawn(&[EXACTA].into_iter().chain(args.split_whitespace()).collect::<Vec<_>>())
    }

    #[track_caller]
    pub fn run(&self, args: &str) -> Outcome {
        self.start(args).finish()
    }

    #[track_caller]
    pub fn serve(&self, options: &str) -> Process {
        self.start(&format!("device serve cable {options}")).ready()
    }

    /// Starts to sum the terms that it will be fed.
    pub fn start_sum(&self, options: &str) -> Process {
        self.start(&format!("sum --raw --as f64 --on eth:cable --verify --json {options}"))
    }

    #[track_caller]
    pub fn sum(&self, terms: &Terms, options: &str) -> Outcome {
        let mut sum = self.start_sum(options);
        sum.feed(&terms.bytes);
        sum.finish()
    }

    /// What `ip` knows of the interface `cable`.
    pub fn cable(&self) -> Value {
        serde_json::from_str::<Value>(&self.sh("ip -json -details link show cable")).unwrap()[0]
            .take()
    }

    pub fn address(&self) -> String {
        self.cable()["address"].as_str().unwrap().into()
    }

    /// Makes a machine whose interface `cable` leads to this one's `port`.
    fn attach(&self, port: &str, options: &str) -> Self {
        let other = Self::new();
        let peer = format!("peer name cable {options} netns {}", other.keeper.id());
        self.sh(&format!("ip link add {port} {options} type veth {peer}; ip link set {port} up"));
        other.sh("ip link set cable up");
        other
    }
}

/// Two machines on one cable, whose ends both have these options of `ip link add`.
pub fn pair(options: &str) -> (Machine, Machine) {
    let first = Machine::new();
    let second = first.attach("cable", options);
    (first, second)
}

/// A switch, and machines on it.
pub fn switched<const N: usize>() -> (Machine, [Machine; N]) {
    let switch = Machine::new();
    switch.sh("ip link add switch type bridge; ip link set switch up");
    let machines = std::array::from_fn(|index| {
        let machine = switch.attach(&format!("port{index}"), "");
        switch.sh(&format!("ip link set port{index} master switch"));
        machine
    });
    until("the switch forwards", || switch.sh("bridge link").matches("forwarding").count() == N);
    (switch, machines)
}

/// Whole numbers of up to 93 bits as doubles, so that `i128` is their oracle.
pub struct Terms {
    pub bytes: Vec<u8>,
    sum: i128,
}

impl Terms {
    pub fn new(seed: u64, count: usize) -> Self {
        let (mut rng, mut sum) = (fastrand::Rng::with_seed(seed), 0);
        let terms = (0..count).map(|_| {
            let term = i128::from(rng.i64(-1 << 53..1 << 53)) << rng.u32(..40);
            sum += term;
            term as f64
        });
        Self { bytes: bytemuck::cast_slice(&terms.collect::<Vec<_>>()).to_vec(), sum }
    }

    /// A half of this many terms is more than the command buffers, so feeding it sends frames.
    pub fn long(seed: u64) -> Self {
        Self::new(seed, 3_000_000)
    }

    pub fn halves(&self) -> (&[u8], &[u8]) {
        self.bytes.split_at(self.bytes.len() / 2)
    }

    /// Asserts that the run gave their sum and the CPU's exact state. Returns the link's counters.
    #[track_caller]
    pub fn summed_by(&self, outcome: &Outcome) -> Value {
        let mut report = outcome.json();
        assert_eq!(outcome.bits(), [(self.sum as f64).to_bits()], "{outcome:#?}");
        assert_eq!(report["results"][0]["count"], self.bytes.len() / 8);
        assert_eq!(report["verified"], true);
        report["link"].take()
    }
}
