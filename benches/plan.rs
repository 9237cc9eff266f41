//! The planner's predictions, beside the times of the work itself. A device's are simulated.

use std::process::ExitCode;
use std::time::Instant;

use exacta::plan::{Plan, Planner, Requirement};
use exacta::{Batch, Contract, Error, Labels, Operation, Place, Product, Request, View};
use exacta_array::Output;
use exacta_benches::data::normal;
use exacta_core::format::{Floating, Posit32, f16};

/// A prediction may be this many times too long or too short.
const FACTOR: f64 = 2.0;
const CPU_TERMS: [usize; 6] = [1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
const CPU_PRODUCTS: [[usize; 3]; 4] = [[10; 3], [100; 3], [4000, 4000, 1], [1000; 3]];
const DEVICE_TERMS: [usize; 4] = [1, 1_000, 10_000, 100_000];
const DEVICE_PRODUCTS: [[usize; 3]; 6] =
    [[1, 1, 1], [4, 4, 4], [64, 1, 64], [1, 5000, 1], [16, 100, 8], [20, 5000, 4]];
/// These would take minutes to simulate as streams.
const LANE_PRODUCTS: [[usize; 3]; 3] = [[256, 256, 1], [256, 256, 100], [300, 300, 40]];

/// The ratios so far.
#[derive(Default)]
struct Table(Vec<f64>);

impl Table {
    fn row<F: Floating>(&mut self, work: &str, plan: &Plan, contract: Contract, measured: f64) {
        let candidate = plan.candidates.iter().find(|it| it.contract == contract).unwrap();
        let (total, place) = (candidate.time.total(), &candidate.place);
        let predicted = total.seconds().unwrap_or_else(|| panic!("{:?}", candidate.reason));
        let (ratio, basis) = (predicted / measured, total.basis());
        print!("| {} {work} | {contract:?} on {place} | {basis:?} ", F::ID);
        println!("| {predicted:.2e} | {measured:.2e} | {ratio:.2} |");
        self.0.push(ratio);
    }

    fn reductions<F: Floating>(
        &mut self,
        place: &Place,
        threads: usize,
        sizes: &[usize],
        contracts: &[Contract],
    ) -> Result<(), Error> {
        let [x, y] = [1, 2].map(|seed| normal::<F>(seed, sizes[sizes.len() - 1], 0));
        for (&terms, arity) in sizes.iter().flat_map(|terms| [(terms, 1), (terms, 2)]) {
            let (planner, operation) = match arity {
                1 => (Planner::sum(terms), Operation::Sum),
                _ => (Planner::dot(terms), Operation::Dot),
            };
            let mut planner = planner.format(F::ID).on([place.clone()]).threads(threads);
            if contracts != [Contract::Exact] {
                planner = planner.require(Requirement::RelativeError(f64::MAX)).condition(1.0);
            }
            let (plan, columns) = (planner.plan()?, &[&x[..terms], &y[..terms]][..arity]);
            for &contract in contracts {
                let request = Request::new(operation).on(place.clone()).threads(threads);
                let measured = reduce(&request.under(contract), place, contract, columns)?;
                let work = format!("{operation:?} of {terms}, threads({threads})");
                self.row::<F>(&work, &plan, contract, measured);
            }
        }
        Ok(())
    }

    fn products<F: Floating>(&mut self, place: &Place, shapes: &[[usize; 3]]) -> Result<(), Error> {
        for &[n, k, m] in shapes {
            let plan = Planner::matmul(n, k, m).format(F::ID).on([place.clone()]).plan()?;
            let (a, b) = (normal::<F>(1, n * k, 0), normal::<F>(2, k * m, 0));
            let product = Product::matmul(View::new(&a, &[n, k])?, View::new(&b, &[k, m])?)?;
            let request = Request::new(Operation::Dot).on(place.clone());
            let run = || request.report_product(&product, Output::new(&mut vec![F::NAN; n * m]));
            let measured = match run()?.traffic {
                Some(traffic) => traffic.clock.as_secs_f64(),
                None => median(run)?,
            };
            self.row::<F>(&format!("{n} × {k} × {m}"), &plan, Contract::Exact, measured);
        }
        Ok(())
    }

    /// Prints the range of the ratios, and says whether it is within the factor.
    fn conclude(self, place: &str) -> bool {
        let least = self.0.iter().copied().fold(f64::INFINITY, f64::min);
        let most = self.0.iter().copied().fold(0.0, f64::max);
        println!("| {place}: {} cases | | | | | {least:.2} to {most:.2} |", self.0.len());
        least >= 1.0 / FACTOR && most <= FACTOR
    }
}

fn reduce<F: Floating>(
    request: &Request,
    place: &Place,
    contract: Contract,
    columns: &[&[F]],
) -> Result<f64, Error> {
    let streamed = || {
        let mut stream = request.stream(F::ID, columns.len())?;
        stream.add(&Batch::new(columns))?;
        stream.finish_with_cost(Labels::ungrouped(["x"]))
    };
    let views: Vec<View<'_>> = columns.iter().map(|&column| column.into()).collect();
    match (place, contract) {
        (Place::Cpu, Contract::Exact) => median(|| request.along::<F>(&views, &[0])),
        (Place::Cpu, _) => median(streamed),
        _ => Ok(streamed()?.1.traffic.expect("a device has a link").clock.as_secs_f64()),
    }
}

/// The median seconds of at least three runs, and of more if they are short.
fn median<T>(run: impl Fn() -> Result<T, Error>) -> Result<f64, Error> {
    let (mut times, begun) = (Vec::new(), Instant::now());
    while times.len() < 3 || begun.elapsed().as_millis() < 30 {
        let start = Instant::now();
        std::hint::black_box(run()?);
        times.push(start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

fn meets_target(name: &str) -> Result<bool, Error> {
    use Contract::{Compensated, Exact, Fold, Tree};
    let (mut table, place) = (Table::default(), &name.parse()?);
    if name == "cpu" {
        table.reductions::<f64>(place, 1, &CPU_TERMS, &[Exact, Tree, Compensated, Fold])?;
        table.reductions::<f64>(place, 0, &CPU_TERMS[3..], &[Exact])?;
        table.reductions::<f32>(place, 1, &CPU_TERMS, &[Exact, Tree])?;
        table.reductions::<Posit32>(place, 1, &CPU_TERMS, &[Exact])?;
        table.products::<f64>(place, &CPU_PRODUCTS)?;
        table.products::<f32>(place, &CPU_PRODUCTS)?;
    } else {
        table.reductions::<f64>(place, 1, &DEVICE_TERMS, &[Exact])?;
        table.reductions::<f16>(place, 1, &DEVICE_TERMS, &[Exact])?;
        table.products::<f64>(place, &DEVICE_PRODUCTS[..5])?;
        table.products::<f32>(place, &DEVICE_PRODUCTS)?;
        table.products::<Posit32>(place, &LANE_PRODUCTS)?;
    }
    Ok(table.conclude(name))
}

fn main() -> Result<ExitCode, Error> {
    let named: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let places = ["cpu", "model"].into_iter().chain(cfg!(feature = "rtl").then_some("rtl"));
    println!("| Work | Candidate | Basis | Predicted, s | Measured, s | Ratio |");
    println!("|---|---|---|---|---|---|");
    let mut met = true;
    for place in places.filter(|place| named.is_empty() || named.iter().any(|it| it == place)) {
        met &= meets_target(place)?;
    }
    if !met {
        eprintln!("a prediction is out by more than a factor of {FACTOR}");
    }
    Ok(if met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
