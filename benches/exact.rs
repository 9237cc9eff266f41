//! Accumulators on one thread. Every time includes set-up and rounding.

use accurate::dot::OnlineExactDot;
use accurate::sum::OnlineExactSum;
use accurate::traits::{DotWithAccumulator, SumWithAccumulator};
use exacta_benches::accumulated::{accumulated_dot, accumulated_sum};
use exacta_benches::data::{IN_CACHE, IN_MEMORY, normal};
use exacta_benches::inexact::{plain_dot, plain_sum, unordered_dot, unordered_sum};
use exacta_benches::{Race, run_chosen};
use exacta_core::Format;
use exacta_core::exact::{Kernel, Moments};
use exacta_core::format::{BPosit32, Floating, Posit32, bf16, f16};

fn main() {
    run_chosen(&[
        ("f64 sum, 32,768 normal", |title| f64_sum(title, IN_CACHE, 0)),
        ("f64 sum, 32,768 over 2^±60", |title| f64_sum(title, IN_CACHE, 60)),
        ("f64 sum, 32,768 over 2^±1000", |title| f64_sum(title, IN_CACHE, 1000)),
        ("f64 dot, 32,768 normal", |title| f64_dot(title, IN_CACHE)),
        ("f32 sum, 32,768 normal", f32_sum),
        ("f32 dot, 32,768 normal", f32_dot),
        ("f64 sum, 2^25 normal", |title| f64_sum(title, IN_MEMORY, 0)),
        ("f64 dot, 2^25 normal", |title| f64_dot(title, IN_MEMORY)),
        ("f64 sum, 10 normal", |title| f64_sum(title, 10, 0)),
        ("f64 sum, 100 normal", |title| f64_sum(title, 100, 0)),
        ("posit dot, 32,768 normal", posit_dot),
        ("f64 variance, 32,768 normal", variance),
        ("16-bit sums, 32,768 normal", short_formats),
    ]);
}

fn enter_sums<'a, F: Format>(race: &mut Race<'a>, terms: &'a [F]) {
    for kernel in Kernel::available() {
        let name = format!("exacta {}, {}", F::ID, kernel.name());
        race.enter(name, terms, move |x| accumulated_sum(kernel, x));
    }
}

fn enter_dots<'a, F: Format>(race: &mut Race<'a>, operands: (&'a [F], &'a [F])) {
    for kernel in Kernel::available() {
        let name = format!("exacta {}, {}", F::ID, kernel.name());
        race.enter(name, operands, move |xy| accumulated_dot(kernel, xy));
    }
}

fn operands<F: Floating>(len: usize) -> [Vec<F>; 2] {
    [1, 2].map(|seed| normal(seed, len, 0))
}

fn pairs<'a, T: Copy>((x, y): (&'a [T], &'a [T])) -> impl Iterator<Item = (T, T)> + 'a {
    x.iter().copied().zip(y.iter().copied())
}

fn f64_sum(title: &str, len: usize, spread: i32) {
    let x = normal::<f64>(1, len, spread);
    let mut race = Race::new(title, len);
    race.enter("plain loop", &x[..], plain_sum);
    race.enter("unordered SIMD", &x[..], unordered_sum);
    enter_sums(&mut race, &x);
    race.enter("accurate", &x, |x| x.iter().copied().sum_with_accumulator::<OnlineExactSum<_>>());
    race.enter("bitrep", &x, |x| x.iter().copied().collect::<bitrep::SumF64>().value());
    race.run();
}

fn f64_dot(title: &str, len: usize) {
    let [x, y] = operands::<f64>(len);
    let xy = (&x[..], &y[..]);
    let mut race = Race::new(title, len);
    race.enter("plain loop", xy, plain_dot);
    race.enter("unordered SIMD", xy, unordered_dot);
    enter_dots(&mut race, xy);
    race.enter("accurate", xy, |xy| pairs(xy).dot_with_accumulator::<OnlineExactDot<_>>());
    race.enter("bitrep", xy, |(x, y)| bitrep::dot(x, y));
    race.run();
}

fn f32_sum(title: &str) {
    let x: &[f32] = &normal(1, IN_CACHE, 0);
    let mut race = Race::new(title, IN_CACHE);
    race.enter("plain loop", x, plain_sum);
    race.enter("unordered SIMD", x, unordered_sum);
    enter_sums(&mut race, x);
    race.enter("accurate", x, |x| x.iter().copied().sum_with_accumulator::<OnlineExactSum<_>>());
    race.enter("bitrep", x, |x| x.iter().copied().collect::<bitrep::SumF32>().value());
    race.run();
}

fn f32_dot(title: &str) {
    let [x, y] = operands::<f32>(IN_CACHE);
    let xy = (&x[..], &y[..]);
    let mut race = Race::new(title, IN_CACHE);
    race.enter("plain loop", xy, plain_dot);
    race.enter("unordered SIMD", xy, unordered_dot);
    enter_dots(&mut race, xy);
    race.enter("accurate", xy, |xy| pairs(xy).dot_with_accumulator::<OnlineExactDot<_>>());
    race.run();
}

fn posit_dot(title: &str) {
    use fast_posit::{RoundFrom, p32, q32};
    let ([x, y], [bounded_x, bounded_y]) =
        (operands::<Posit32>(IN_CACHE), operands::<BPosit32>(IN_CACHE));
    let [peer_x, peer_y] = [&x, &y]
        .map(|x| x.iter().map(|x| p32::from_bits(x.to_bits().cast_signed())).collect::<Vec<_>>());
    let mut race = Race::new(title, IN_CACHE);
    race.enter("fast-posit p32", (&peer_x[..], &peer_y[..]), |xy| {
        let mut quire = q32::ZERO;
        pairs(xy).for_each(|(a, b)| quire.add_prod(a, b));
        p32::round_from(&quire)
    });
    enter_dots(&mut race, (&x, &y));
    enter_dots(&mut race, (&bounded_x, &bounded_y));
    race.run();
}

fn variance(title: &str) {
    let [x, y] = operands::<f64>(IN_CACHE);
    let mut race = Race::new(title, IN_CACHE);
    race.enter("exacta dot", (&x[..], &y[..]), |xy| accumulated_dot(Kernel::detect(), xy));
    race.enter("exacta variance", &x, |x| {
        let mut moments = Moments::new();
        moments.add_slice(x);
        moments.variance()
    });
    race.run();
}

fn short_formats(title: &str) {
    let (single, half, brain) = (
        normal::<f32>(1, IN_CACHE, 0),
        normal::<f16>(1, IN_CACHE, 0),
        normal::<bf16>(1, IN_CACHE, 0),
    );
    let mut race = Race::new(title, IN_CACHE);
    enter_sums(&mut race, &single);
    enter_sums(&mut race, &half);
    enter_sums(&mut race, &brain);
    race.run();
}
