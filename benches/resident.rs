//! A resident matrix times many vectors on the FPGA design, beside one CPU core. The design's time
//! is simulated, and includes the link and the loading of the matrix.

use std::process::ExitCode;
use std::time::Duration;

use exacta::{Error, Operation, Place, Product, Request, View};
use exacta_array::Output;
use exacta_benches::Race;
use exacta_benches::data::normal;
use exacta_core::format::{BPosit32, Floating, Posit32};

const SIZE: usize = 256;
const VECTORS: usize = 1000;
const PRODUCTS: usize = SIZE * SIZE * VECTORS;
/// Products a second, with no round trip on top of the frames' own time.
const TARGET: f64 = 600e6;

/// Prints a row, and says whether it meets the target.
fn row<F: Floating>() -> Result<bool, Error> {
    let (matrix, vectors) = (normal::<F>(1, SIZE * SIZE, 4), normal::<F>(2, VECTORS * SIZE, 4));
    let columns = View::new(&vectors, &[SIZE, VECTORS])?;
    let product = Product::matmul(View::new(&matrix, &[SIZE, SIZE])?, columns)?;
    let request = Request::new(Operation::Dot);
    let expected = request.product::<F>(&product)?;
    let mut race = Race::new("one core", PRODUCTS);
    race.enter("exact", &product, |product| request.product::<F>(product));
    let core = 1e9 / race.nanoseconds_a_term()[0];

    let rate = |round_trip| -> Result<f64, Error> {
        let Place::Device(mut route) = "rtl".parse()? else { unreachable!("it names a device") };
        route.round_trip = Some(round_trip);
        let mut found = vec![F::NAN; expected.len()];
        let request = request.clone().on(Place::Device(route));
        let report = request.report_product(&product, Output::new(&mut found))?;
        assert!(found.iter().zip(&expected).all(|(x, y)| x.to_raw() == y.to_raw()));
        let traffic = report.traffic.expect("a device has a link");
        assert_eq!(traffic.resident_products, PRODUCTS as u64);
        Ok(PRODUCTS as f64 / traffic.resident_time.as_secs_f64())
    };
    let (near, far) = (rate(Duration::ZERO)?, rate(Duration::from_millis(1))?);
    println!("| {} | {:.1} M | {:.1} M | {:.0} M |", F::ID, near / 1e6, far / 1e6, core / 1e6);
    Ok(near >= TARGET)
}

fn main() -> Result<ExitCode, Error> {
    println!("| {SIZE} × {SIZE} times {VECTORS} vectors | Products/s | With 1 ms | One CPU core |");
    println!("|---|---|---|---|");
    if row::<f32>()? & row::<Posit32>()? & row::<BPosit32>()? {
        return Ok(ExitCode::SUCCESS);
    }
    eprintln!("a rate is below {} M products a second", TARGET / 1e6);
    Ok(ExitCode::FAILURE)
}
