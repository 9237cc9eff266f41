//! Matrix products on the lanes of the simulated FPGA design.
#![cfg(feature = "rtl")]

use exacta::{Operation, Place, Product, Request, View};
use exacta_array::Output;
use exacta_core::format::{BPosit32, Floating, Posit32};
use exacta_core::{Format, Rounding};
use exacta_engine::Traffic;
use exacta_tests::oracle;
use exacta_tests::terms::band;

/// Multiplies with an addend for each entry, or with none.
fn multiply<F: Floating>(
    [m, k, n]: [usize; 3],
    has_addend: bool,
    rounding: Rounding,
    faults: &str,
) -> Traffic {
    let Place::Device(mut route) = "rtl".parse().unwrap() else { unreachable!() };
    route.faults = Some(faults.parse().unwrap());
    let request = Request::new(Operation::Dot).on(Place::Device(route)).rounding(rounding);

    let [a, b, c] = [(1, m * k), (2, n * k), (3, m * n)].map(|(i, len)| band::<F>(i, len, 9, 30));
    let columns = View::strided(&b, 0, &[(k, 1), (n, k as isize)]).unwrap();
    let mut product = Product::matmul(View::new(&a, &[m, k]).unwrap(), columns).unwrap();
    if has_addend {
        product = product.plus(View::new(&c, &[m, n]).unwrap()).unwrap();
    }
    let mut found = vec![F::NAN; m * n];
    let report = request.report_product(&product, Output::new(&mut found)).unwrap();

    for (index, entry) in found.iter().enumerate() {
        let terms = a[index / n * k..][..k].iter().copied().zip(b[index % n * k..].iter().copied());
        let addend = has_addend.then(|| (c[index], F::nearest(1f64.to_value())));
        let (x, y): (Vec<_>, Vec<_>) = terms.chain(addend).unzip();
        assert_eq!(entry.to_raw(), oracle::dot(&x, &y, F::ID, rounding).unwrap().value, "{index}");
    }
    let traffic = report.traffic.unwrap();
    assert_eq!(traffic.resident_products, (m * k * n) as u64);
    traffic
}

#[test]
fn each_format_gives_the_oracle_s_bits_with_and_without_addends() {
    for has_addend in [false, true] {
        multiply::<f32>([37, 19, 30], has_addend, Rounding::Down, "seed=0");
        multiply::<Posit32>([37, 19, 30], has_addend, Rounding::Nearest, "seed=0");
        multiply::<BPosit32>([37, 19, 30], has_addend, Rounding::Nearest, "seed=0");
    }
}

#[test]
fn rows_longer_than_a_memory_keep_exact_totals() {
    multiply::<BPosit32>([9, 4100, 2], true, Rounding::Nearest, "seed=0");
}

#[test]
fn faults_and_resets_change_no_bit() {
    let faults = "loss=0.03,dup=0.1,reorder=0.1,corrupt=0.03,reset=0.05,seed=1";
    assert_ne!(multiply::<f32>([32, 24, 40], false, Rounding::Nearest, faults).recoveries, 0);
}
