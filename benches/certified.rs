//! The targets of certified rounding, on one thread, for each vector instruction set.
//!
//! The rival called the exact path is an accumulator, rounded once.

use exacta_benches::Race;
use exacta_benches::accumulated::{accumulated_dot, accumulated_sum};
use exacta_benches::data::{Hard, IN_CACHE, IN_MEMORY, normal};
use exacta_benches::inexact::{plain_sum, unordered_dot, unordered_sum};
use exacta_core::certified;
use exacta_core::exact::Kernel;

/// Short sums go through this many lists of terms, so that their branches cannot be learned.
const LISTS: usize = 2048;

/// As `exacta_core::sum`, on a chosen kernel.
fn sum(kernel: Kernel, x: &[f64]) -> f64 {
    certified::sum(kernel, x).unwrap_or_else(|| accumulated_sum(kernel, x))
}

fn dot(kernel: Kernel, xy: (&[f64], &[f64])) -> f64 {
    certified::dot(kernel, xy.0, xy.1).unwrap_or_else(|| accumulated_dot(kernel, xy))
}

#[derive(Clone, Copy)]
enum Target {
    /// At least this many times the rival's speed.
    Speed(f64),
    /// At most this many times the rival's time.
    Time(f64),
}

fn row<I: Copy>(
    (work, terms): (&str, usize),
    input: I,
    ours: impl FnMut(I) -> f64,
    (rival, theirs): (&str, impl FnMut(I) -> f64),
    target: Target,
) {
    let mut race = Race::new(work, terms);
    race.enter("exacta", input, ours);
    race.enter(rival, input, theirs);
    let [ours, theirs] = race.nanoseconds_a_term()[..] else { unreachable!() };
    let (ratio, measure, limit, is_met) = match target {
        Target::Speed(least) => (theirs / ours, "speed", least, theirs / ours >= least),
        Target::Time(most) => (ours / theirs, "time", most, ours / theirs <= most),
    };
    let verdict = if is_met { "" } else { "  missed" };
    println!(
        "  {work:<36} {ours:>7.3} {rival:<13} {theirs:>7.3} {ratio:>6.2} × {measure:<5} {limit:>5}{verdict}"
    );
}

fn ordinary(kernel: Kernel) {
    let least = Target::Speed(if kernel.name() == "avx512" { 5.0 } else { 2.2 });
    for (data, spread) in [("normal", 0), ("over 2^±60", 60), ("over 2^±1000", 1000)] {
        let (x, work) = (normal(1, IN_CACHE, spread), format!("sum, 32,768 {data}"));
        row((&work, IN_CACHE), &x[..], |x| sum(kernel, x), ("plain loop", plain_sum), least);
    }
    for (length, len, most) in [("32,768", IN_CACHE, 1.5), ("2^25", IN_MEMORY, 1.05)] {
        let ([x, y], most) = ([1, 2].map(|seed| normal(seed, len, 0)), Target::Time(most));
        let (work, xy) = (format!("dot, {length} normal"), (&x[..], &y[..]));
        row((&work, len), xy, |xy| dot(kernel, xy), ("unordered", unordered_dot), most);
        if len == IN_MEMORY {
            let work = ("sum, 2^25 normal", len);
            row(work, &x[..], |x| sum(kernel, x), ("unordered", unordered_sum), most);
        }
    }
}

fn short(kernel: Kernel) {
    for len in [3, 10, 100] {
        let (x, work) = (normal(1, len * LISTS, 0), format!("sum, {len} normal"));
        let ours = |x: &[f64]| x.chunks(len).map(|x| sum(kernel, x)).sum();
        let theirs = |x: &[f64]| x.chunks(len).map(|x| accumulated_sum(kernel, x)).sum();
        row((&work, x.len()), &x[..], ours, ("exact path", theirs), Target::Speed(3.0));
    }
}

fn hard(kernel: Kernel) {
    for (length, len) in [("10", 10), ("32,768", IN_CACHE), ("2^25", IN_MEMORY)] {
        for data in Hard::ALL {
            let (x, work) = (data.terms(len), format!("sum, {length}, {}", data.name()));
            let rival = ("exact path", |x| accumulated_sum(kernel, x));
            row((&work, len), &x[..], |x| sum(kernel, x), rival, Target::Time(1.3));

            let ([x, y], work) = (data.factors(len), format!("dot, {length}, {}", data.name()));
            let rival = ("exact path", |xy| accumulated_dot(kernel, xy));
            row((&work, len), (&x[..], &y[..]), |xy| dot(kernel, xy), rival, Target::Time(1.3));
        }
    }
}

/// The vector kernels of the exact path must never lose to its integer path.
fn exact_path(kernel: Kernel) {
    for spread in [60, 150, 300, 1000] {
        let (x, work) = (normal(1, IN_CACHE, spread), format!("exact sum, over 2^±{spread}"));
        let rival = ("integer path", |x| accumulated_sum(Kernel::PORTABLE, x));
        row((&work, IN_CACHE), &x[..], |x| accumulated_sum(kernel, x), rival, Target::Time(1.05));

        let [x, y] = [1, 2].map(|seed| normal(seed, IN_CACHE, spread * 9 / 20));
        let (work, xy) = (format!("exact dot, over about 2^±{spread}"), (&x[..], &y[..]));
        let rival = ("integer path", |xy| accumulated_dot(Kernel::PORTABLE, xy));
        row((&work, IN_CACHE), xy, |xy| accumulated_dot(kernel, xy), rival, Target::Time(1.05));
    }
}

fn on_each_kernel(title: &str, rows: fn(Kernel)) {
    for kernel in Kernel::available().filter(|kernel| kernel.name() != "portable") {
        let title = format!("f64, {title}, {}", kernel.name());
        println!("{title:<38} ns/term {:<13} ns/term  ratio        target", "rival");
        rows(kernel);
    }
}

fn main() {
    exacta_benches::run_chosen(&[
        ("ordinary data", |title| on_each_kernel(title, ordinary)),
        ("short sums", |title| on_each_kernel(title, short)),
        ("hard data", |title| on_each_kernel(title, hard)),
        ("wide data for a state", |title| on_each_kernel(title, exact_path)),
    ]);
}
