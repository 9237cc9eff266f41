//! What each construction costs on one thread, without and with its error bound.

use exacta_benches::accumulated::{accumulated_dot, accumulated_sum};
use exacta_benches::data::{IN_CACHE, normal};
use exacta_benches::{Race, run_chosen};
use exacta_core::exact::Kernel;
use exacta_core::rounded::{
    Arithmetic, Bounded, Compensated, Construction, Fold, Kahan, Neumaier, RoundedProducts, Tree,
};
use exacta_core::{Dot, Kind, Sum};

fn main() {
    run_chosen(&[
        ("constructions, f64 sum, 32,768 normal", |title| race::<f64>(title, Kind::Sum)),
        ("constructions, f64 dot, 32,768 normal", |title| race::<f64>(title, Kind::Dot)),
        ("constructions, f32 sum, 32,768 normal", |title| race::<f32>(title, Kind::Sum)),
        ("constructions, f32 dot, 32,768 normal", |title| race::<f32>(title, Kind::Dot)),
    ]);
}

/// The terms of a sum, and the other operands if it is a dot product.
type Operands<'a, F> = (&'a [F], Option<&'a [F]>);

fn race<F: Arithmetic>(title: &str, kind: Kind) {
    let [x, y] = [1, 2].map(|seed| normal::<F>(seed, IN_CACHE, 0));
    let operands = (&x[..], (kind == Kind::Dot).then_some(&y[..]));
    let mut race = Race::new(title, IN_CACHE);
    enter::<Fold<F>>(&mut race, "fold", operands);
    enter::<Tree<F>>(&mut race, "tree", operands);
    enter::<Kahan<F>>(&mut race, "Kahan", operands);
    enter::<Neumaier<F>>(&mut race, "Neumaier", operands);
    enter::<Compensated<F>>(&mut race, "compensated", operands);
    if kind == Kind::Dot {
        enter::<RoundedProducts<F>>(&mut race, "rounded products", operands);
        let name = format!("exact, {} bytes", size_of::<Dot<F>>());
        race.enter(name, (&x[..], &y[..]), |xy| accumulated_dot(Kernel::detect(), xy));
    } else {
        let name = format!("exact, {} bytes", size_of::<Sum<F>>());
        race.enter(name, &x[..], |x| accumulated_sum(Kernel::detect(), x));
    }
    race.run();
}

fn enter<'a, C: Construction + Default>(
    race: &mut Race<'a>,
    name: &str,
    operands: Operands<'a, C::Term>,
) {
    let plain = format!("{name}, {} bytes", size_of::<C>());
    race.enter(plain, operands, |operands| reduce::<C>(operands).finish());
    race.enter(format!("  bounded, {} bytes", size_of::<Bounded<C>>()), operands, |operands| {
        let total = reduce::<Bounded<C>>(operands);
        (total.finish(), total.error_bound())
    });
}

fn reduce<C: Construction + Default>((x, y): Operands<'_, C::Term>) -> C {
    let mut total = C::default();
    match y {
        Some(y) => total.add_products(x, y).expect("operands of one length"),
        None => total.add_slice(x),
    }
    total
}
