//! The Ethernet links against the software device, across veth pairs.
//!
//! It fails only if a ratio stays under its floor, which is far below what a quiet machine
//! measures.
//!
//! It runs itself again as root, in a network namespace of its own that ends with it.

mod paced;

use std::error::Error;
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use std::{env, io};

use exacta::device::{Device, Options, Server};
use exacta::link::{Backend, Ethernet, Faults, Faulty, Link};
use exacta_core::{FormatId, Kind, Rounding, State, Sum};

use self::paced::Paced;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const INSIDE: &str = "--inside-its-namespace";
const ROUNDS: usize = 15;
/// A regression shows in every attempt, and a burst of other work does not.
const ATTEMPTS: usize = 3;

fn main() -> Result<ExitCode> {
    let passed =
        if env::args().any(|arg| arg == INSIDE) { clears_floors()? } else { enter_namespace()? };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn enter_namespace() -> io::Result<bool> {
    let script = r#"[ "$(id -u)" = 0 ] || sudo=sudo; exec $sudo unshare --net "$@""#;
    let mut shell = Command::new("sh");
    Ok(shell.args(["-c", script, "sh"]).arg(env::current_exe()?).arg(INSIDE).status()?.success())
}

/// A client, and a software device on a thread of its own, with the same back end at both ends.
struct Rig {
    device: Option<Device<Ethernet>>,
    stop: Arc<AtomicBool>,
    server: Option<JoinHandle<io::Result<()>>>,
}

impl Rig {
    fn new<L: Link + Send + 'static>(
        backend: Backend,
        cable: impl FnOnce(Ethernet) -> L,
    ) -> Result<Self> {
        static PAIRS: AtomicUsize = AtomicUsize::new(0);
        let pair = PAIRS.fetch_add(1, Ordering::Relaxed);
        let (near, far) = (format!("near{pair}"), format!("far{pair}"));
        let script = "ip link add $0 type veth peer name $1; ip link set $0 up; ip link set $1 up";
        if !Command::new("sh").args(["-ec", script, &near, &far]).status()?.success() {
            return Err("cannot make a veth pair".into());
        }
        let mut server = Server::new(cable(Ethernet::listen(&far, backend)?));
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = Arc::clone(&stop);
        let server = std::thread::spawn(move || {
            while !stopped.load(Ordering::Relaxed) {
                server.answer(Duration::from_millis(500))?;
            }
            Ok(())
        });
        let mut options = Options::default();
        // A busy machine may keep the server waiting for a core.
        options.timeout = Duration::from_secs(60);
        let device = Device::open(Ethernet::open(&near, backend)?, &options)?;
        Ok(Self { device: Some(device), stop, server: Some(server) })
    }

    fn device(&mut self) -> &mut Device<Ethernet> {
        self.device.as_mut().expect("it goes only in drop")
    }

    /// Mb/s of operands, from the first term until the right state is back.
    fn rate(&mut self, terms: &[f64]) -> Result<f64> {
        let mut expected = Sum::<f64>::new();
        expected.add_slice(terms);
        let (device, start) = (self.device(), Instant::now());
        let total = device.total(FormatId::F64, Kind::Sum)?;
        device.add(total, terms)?;
        let (state, time) = (device.read(total)?, start.elapsed());
        assert_eq!(state, State::from(&expected));
        Ok(8e-6 * size_of_val(terms) as f64 / time.as_secs_f64())
    }

    /// The median µs of one sum of three terms, rounded on the device.
    fn latency(&mut self) -> Result<f64> {
        let times = (0..500).map(|_| {
            let start = Instant::now();
            let sums = self.device().sums::<f64, f64>([[1e100, 1.0, -1e100]], Rounding::Nearest)?;
            assert_eq!(sums[0].value, 1.0);
            Ok(1e6 * start.elapsed().as_secs_f64())
        });
        Ok(Figures::new(times.collect::<Result<_>>()?).median)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.device = None;
        self.stop.store(true, Ordering::Relaxed);
        if let Some(Ok(Err(error))) = self.server.take().map(JoinHandle::join) {
            eprintln!("the device's link failed: {error}");
        }
    }
}

#[derive(Clone, Copy)]
struct Figures {
    median: f64,
    highest: f64,
}

impl Figures {
    fn new(mut figures: Vec<f64>) -> Self {
        figures.sort_by(f64::total_cmp);
        Self { median: figures[figures.len() / 2], highest: figures[figures.len() - 1] }
    }
}

/// Each rig's figures, over rounds in which they take turns.
fn in_turns(rigs: &mut [Rig; 2], figure: impl Fn(&mut Rig) -> Result<f64>) -> Result<[Figures; 2]> {
    let mut figures = [const { Vec::new() }; 2];
    for _ in 0..ROUNDS {
        for (rig, figures) in rigs.iter_mut().zip(&mut figures) {
            figures.push(figure(rig)?);
        }
    }
    Ok(figures.map(Figures::new))
}

/// Prints the ratio of two rates. The fastest turns decide, as other work can only slow a turn.
fn clears(what: &str, rate: Figures, base: Figures, floor: f64) -> bool {
    let (medians, fastest) = (rate.median / base.median, rate.highest / base.highest);
    let verdict = if fastest >= floor { "ok" } else { "TOO LOW" };
    println!("  {what:<38} {medians:>8.2} {fastest:>14.2} {floor:>6.1}  {verdict}");
    fastest >= floor
}

fn clears_floors() -> Result<bool> {
    for attempt in 1..=ATTEMPTS {
        if measure()? {
            return Ok(true);
        }
        println!("Attempt {attempt} of {ATTEMPTS} fell under a floor.\n");
    }
    Ok(false)
}

fn measure() -> Result<bool> {
    let terms = exacta_benches::data::normal::<f64>(1, 2_000_000, 0);

    let mut rigs = [Rig::new(Backend::Xdp, |it| it)?, Rig::new(Backend::Packet, |it| it)?];
    let rates = in_turns(&mut rigs, |rig| rig.rate(&terms))?;
    let latencies = in_turns(&mut rigs, Rig::latency)?;
    println!("{:<40} {:>8} {:>14}", "f64 sum", "Mb/s", "µs a request");
    for ((rig, rate), latency) in rigs.iter_mut().zip(rates).zip(latencies) {
        let link = rig.device().link().to_string();
        println!("  {link:<38} {:>8.0} {:>14.1}", rate.median, latency.median);
    }
    drop(rigs);

    // A request that is lost has still taken its time on the wire.
    let loss: Faults = "loss=0.01,seed=1".parse()?;
    let mut rigs = [
        Rig::new(Backend::Xdp, Paced::new)?,
        Rig::new(Backend::Xdp, |link| Faulty::new(Paced::new(link), loss))?,
    ];
    let [clean, lossy] = in_turns(&mut rigs, |rig| rig.rate(&terms[..400_000]))?;
    println!("  {:<38} {:>8.1}", "xdp, paced to 100 Mb/s", clean.median);
    println!("  {:<38} {:>8.1}\n", "the same, with 1 % loss each way", lossy.median);

    println!("{:<40} {:>8} {:>14} {:>6}", "ratio", "medians", "fastest turns", "floor");
    Ok(clears("AF_XDP over AF_PACKET", rates[0], rates[1], 1.1)
        & clears("paced over the wire's 100 Mb/s", clean, Figures::new(vec![100.0]), 0.5)
        & clears("with loss over without", lossy, clean, 0.5))
}
