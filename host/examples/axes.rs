//! Means and deviations along each axis of a grid, on the CPU and on the software device.
//!
//! `cargo run --release --example axes`

use exacta::{Operation, Request, View};

fn main() -> Result<(), exacta::Error> {
    // Two days of three sensors. A plain one-pass variance loses everything to the large offset.
    let readings = [1e9 + 1.0, 1e9 + 2.0, 1e9 + 6.0, 1e9 + 3.0, 1e9 + 8.0, 1e9 + 7.0];
    let grid = [View::new(&readings, &[2, 3])?];

    let daily: Vec<f64> = Request::new(Operation::Mean).along(&grid, &[1])?;
    println!("the mean of each day: {daily:?}");

    let spread = Request::new(Operation::StdDev { ddof: 0 });
    let on_cpu: Vec<f32> = spread.along(&grid, &[0])?;
    println!("the spread of each sensor: {on_cpu:?}");

    let on_device: Vec<f32> = spread.on("model".parse()?).along(&grid, &[0])?;
    assert_eq!(on_device, on_cpu);
    Ok(())
}
