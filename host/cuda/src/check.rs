//! The numerical conformance cases, on a GPU.

use std::time::{Duration, Instant};

use exacta_core::exact::Kernel;
use exacta_core::format::{bf16, f16};
use exacta_core::{Dot, FormatId, Rounding, Sum};
use exacta_offload::device::check::{Finding, cases};
use fastrand::Rng;

use super::propagator::on_cpu;
use super::{Error, Gpu, Term};

/// How the GPU differs from the CPU, if it does.
type Discrepancy = Result<Option<String>, Error>;
type Test = fn(&Gpu, &mut Rng) -> Discrepancy;

/// Compares the GPU's states and propagator with the CPU's. `progress` sees each finding as it is
/// made.
///
/// # Errors
/// [`Error::Driver`]. A wrong result is a finding, not an error.
pub fn check(gpu: &Gpu, mut progress: impl FnMut(&Finding)) -> Result<Vec<Finding>, Error> {
    let checks: [(&str, Test); _] = [
        ("f64 special values", specials::<f64>),
        ("f32 special values", specials::<f32>),
        ("f16 special values", specials::<f16>),
        ("bf16 special values", specials::<bf16>),
        ("f64 ties", ties::<f64>),
        ("f32 ties", ties::<f32>),
        ("f64 lengths", lengths::<f64>),
        ("f32 lengths", lengths::<f32>),
        ("f16 lengths", lengths::<f16>),
        ("bf16 lengths", lengths::<bf16>),
        ("f64 ranges", |gpu, random| {
            ranges::<f64>(gpu, random, &[-1040, -537, -484, 0, 500, 512, 1000])
        }),
        ("f32 ranges", |gpu, random| ranges::<f32>(gpu, random, &[-130, 0, 100])),
        ("propagator", propagator),
    ];
    let run = |(name, test): (&str, Test)| {
        let failure = match test(gpu, &mut Rng::with_seed(1)) {
            Err(Error::Core(error)) => Some(error.to_string()),
            outcome => outcome?,
        };
        let finding = Finding::new(name, failure);
        progress(&finding);
        Ok(finding)
    };
    checks.into_iter().map(run).collect()
}

/// The f64 terms a second in a long sum of an array that is on the GPU already.
#[doc(hidden)]
pub fn speed(gpu: &Gpu) -> Result<f64, Error> {
    let len = gpu.multiprocessors << 18;
    let terms = gpu.upload(&(0..len).map(|n| 0.1 * f64::from(n)).collect::<Vec<_>>())?;
    let mut fastest = Duration::MAX;
    for _ in 0..5 {
        let start = Instant::now();
        gpu.sum(terms.view())?;
        fastest = fastest.min(start.elapsed());
    }
    Ok(f64::from(len) / fastest.as_secs_f64())
}

/// More than one pass of the GPU's threads, and not a whole number of tiles.
fn long(gpu: &Gpu) -> usize {
    (gpu.multiprocessors() << 15) + 12_345
}

/// The sum of each case's first operands, and the dot product of the two, up to the first failure.
fn compare<F: Term>(gpu: &Gpu, cases: impl IntoIterator<Item = [Vec<u64>; 2]>) -> Discrepancy {
    for encodings in cases {
        let [x, y] = encodings.map(|raw| raw.into_iter().map(F::from_raw).collect::<Vec<_>>());
        let (mut sum, mut dot) = (Sum::new(), Dot::new());
        sum.add_slice_with(Kernel::PORTABLE, &x);
        dot.add_products_with(Kernel::PORTABLE, &x, &y)?;
        let (on_x, on_y) = (gpu.upload(&x)?, gpu.upload(&y)?);
        let found = (gpu.sum(on_x.view())?, gpu.dot(on_x.view(), on_y.view())?);
        let expected = (sum, dot);
        if found != expected {
            let (len, [x, y]) = (x.len(), [&x, &y].map(|all| &all[..all.len().min(4)]));
            return Ok(Some(format!(
                "{len} terms from {x:?} and {y:?} give {found:?}, not {expected:?}"
            )));
        }
    }
    Ok(None)
}

/// Every pair alone, many times over, and among others.
fn specials<F: Term>(gpu: &Gpu, random: &mut Rng) -> Discrepancy {
    let edges = [1, cases::largest(F::ID)].map(|raw| [raw, cases::negate(F::ID, raw)]);
    let values = [&cases::specials(F::ID), edges.as_flattened()].concat();
    let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b]));
    let cases = pairs.flat_map(|pair| {
        let place = random.usize(..5000);
        let among = pair.map(|raw| {
            let mut others = cases::finite(random, F::ID, 5000);
            others[place] = raw;
            others
        });
        [
            pair.map(|raw| vec![raw]),
            pair.map(|raw| vec![raw; 5000]),
            [pair.into(), pair.into()],
            among,
        ]
    });
    compare::<F>(gpu, cases)
}

fn ties<F: Term>(gpu: &Gpu, random: &mut Rng) -> Discrepancy {
    let unzip = |pairs: Vec<u64>| [0, 1].map(|at| pairs[at..].iter().step_by(2).copied().collect());
    compare::<F>(gpu, cases::ties(random, F::ID, F::ID).into_iter().map(unzip))
}

/// Around the sizes of a warp, a block and a tile, and the largest term in every place.
fn lengths<F: Term>(gpu: &Gpu, random: &mut Rng) -> Discrepancy {
    let lengths = (0..14).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1]);
    let any =
        lengths.chain([long(gpu)]).map(|len| [(); 2].map(|()| cases::finite(random, F::ID, len)));
    compare::<F>(gpu, any.chain([[(); 2].map(|()| vec![cases::largest(F::ID); long(gpu)])]))
}

/// Terms whose exponents spread ever wider about each of the `centres`. Those are 0 and the
/// exponents at which the kernel changes its method: the ends of the range, and where products
/// reach them.
fn ranges<F: Term>(gpu: &Gpu, random: &mut Rng, centres: &[i32]) -> Discrepancy {
    let bands =
        centres.iter().flat_map(|&centre| [1, 12, 60].map(|spread| (centre, spread, 1 << 17)));
    let cases =
        bands.chain([(0, 4, long(gpu)), (0, 60, long(gpu))]).map(|(centre, spread, len)| {
            let mut term = |_| {
                let value = exacta_core::format::Value::Finite {
                    negative: random.bool(),
                    significand: random.u64(..).into(),
                    exponent: centre - 64 + random.i32(-spread..=spread),
                };
                F::ID.round(value, Rounding::TowardZero).map_or(0, |rounded| rounded.value)
            };
            [(); 2].map(|()| (0..len).map(&mut term).collect())
        });
    compare::<F>(gpu, cases)
}

fn propagator(gpu: &Gpu, random: &mut Rng) -> Discrepancy {
    let specials = cases::specials(FormatId::F64).into_iter().map(f64::from_bits);
    let specials: Vec<_> = specials.chain([-800.0, 800.0, 5e-324]).collect();
    for largest_angle in [4.0, 1e9, 1e300] {
        let pairs = specials.iter().flat_map(|&x| specials.iter().map(move |&theta| (x, theta)));
        let any = |_| (220.0 * random.f64() - 120.0, largest_angle * (2.0 * random.f64() - 1.0));
        let (x, theta): (Vec<_>, Vec<_>) = pairs.chain((0..1 << 20).map(any)).unzip();

        let mut out = gpu.upload(&vec![[0.0; 2]; x.len()])?;
        gpu.exp_into(gpu.upload(&x)?.view(), gpu.upload(&theta)?.view(), out.view_mut())?;
        let (found, expected) = (gpu.download(out.view())?, on_cpu(&x, &theta)?);
        let differs = |&at: &usize| found[at].map(f32::to_bits) != expected[at].map(f32::to_bits);
        if let Some(at) = (0..x.len()).find(differs) {
            let (x, theta, found, expected) = (x[at], theta[at], found[at], expected[at]);
            return Ok(Some(format!("exp({x:e} + {theta:e}i) is {found:?}, not {expected:?}")));
        }
    }
    Ok(None)
}
