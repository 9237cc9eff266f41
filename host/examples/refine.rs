//! Solves an ill-conditioned system to the last bit, by refining with an exact residual.

use exacta::{Operation, Product, Request, View};

/// The Hilbert matrix of this order has a condition number of 1.6·10^13.
const N: usize = 10;
/// Every denominator divides this, so the scaled matrix is exact.
const SCALE: f64 = 232_792_560.0;

/// Gaussian elimination in plain f64. The matrix is positive definite, so it needs no pivoting.
fn solve(mut a: [[f64; N]; N], mut x: [f64; N]) -> [f64; N] {
    for k in 0..N {
        for i in (0..N).filter(|&i| i != k) {
            let (factor, pivot_row) = (a[i][k] / a[k][k], a[k]);
            a[i].iter_mut().zip(pivot_row).for_each(|(entry, pivot)| *entry -= factor * pivot);
            x[i] -= factor * x[k];
        }
    }
    std::array::from_fn(|i| x[i] / a[i][i])
}

fn main() -> Result<(), exacta::Error> {
    let a: [[f64; N]; N] =
        std::array::from_fn(|i| std::array::from_fn(|j| SCALE / (i + j + 1) as f64));
    let (matrix, request) = (View::new(a.as_flattened(), &[N, N])?, Request::new(Operation::Dot));
    // The entries are small integers, so these sums are exact, and the solution is all ones.
    let b = a.map(|row| row.iter().sum());

    let mut x = solve(a, b);
    for step in 0..10 {
        println!(
            "step {step}: the error is {:.1e}",
            x.iter().map(|x| (x - 1.0).abs()).fold(0.0, f64::max)
        );
        let residual =
            Product::matmul(matrix.clone(), x[..].into())?.subtracted_from(b[..].into())?;
        let residual: Vec<f64> = request.product(&residual)?;
        if residual == [0.0; N] {
            break;
        }
        let correction = solve(a, std::array::from_fn(|i| residual[i]));
        x.iter_mut().zip(correction).for_each(|(x, by)| *x += by);
    }
    assert_eq!(x, [1.0; N]);
    Ok(())
}

#[test]
fn it_reaches_the_last_bit() {
    main().unwrap();
}
