//! Threaded reductions of slices.

use exacta::parallel;
use exacta_core::{Dot, Error, Sum};

#[test]
fn any_pool_gives_the_state_of_one_term_at_a_time() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut terms =
        || (0..300_001).map(|_| (rng.f64() - 0.5) * 2f64.powi(rng.i32(-60..60))).collect();
    let (x, y): (Vec<f64>, Vec<f64>) = (terms(), terms());
    let sum: Sum<f64> = x.iter().collect();
    let dot: Dot<f64> = x.iter().copied().zip(y.iter().copied()).collect();

    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            assert_eq!(parallel::sum_state(&x), sum);
            assert_eq!(parallel::dot_state(&x, &y).unwrap(), dot);
            assert_eq!(Ok(parallel::sum(&x)), sum.finish());
            assert_eq!(parallel::dot(&x, &y), dot.finish());
            assert_eq!(parallel::dot(&x, &y[1..]), Err(Error::LengthMismatch(300_001, 300_000)));
        });
    }
}
