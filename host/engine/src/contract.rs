//! Where rounding happens, and what each choice permits.

use exacta_array::{Float, PackedTerms, with_float};
use exacta_core::rounded::{
    Arithmetic, Bounded, Compensated, Construction, Fold, Kahan, Neumaier, RoundedProducts, Tree,
};
use exacta_core::{Format, Kind};

use crate::{Operation, Result, refuse};

/// The construction of a sum: where rounding happens. One is never swapped for another, so a
/// request that it cannot serve is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Contract {
    /// One rounding, at the end. Only this has states, statistics and other places than the CPU.
    #[default]
    Exact,
    /// A pairwise tree whose shape is fixed by index.
    Tree,
    /// Sum2 or Dot2, as if in twice the precision.
    Compensated,
    /// The plain loop.
    Fold,
    /// Kahan's compensated loop.
    Kahan,
    /// Neumaier's compensated loop.
    Neumaier,
    /// Each product is rounded, and then they are summed exactly.
    RoundedProducts,
}

/// What a request may ask of a contract. Only the exact one permits them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Need {
    Statistics,
    Axes,
    Device,
    Threads,
    DirectedRounding,
    OtherFormat,
    Decimals,
    States,
    Verifying,
}

/// Evaluates an expression with a name for the type of a contract that rounds.
macro_rules! with_construction {
    ($contract:expr, $F:ty, $C:ident => $body:expr) => {
        match $contract {
            Contract::Exact => None,
            Contract::Tree => with_construction!(@ $C = Tree<$F>, $body),
            Contract::Compensated => with_construction!(@ $C = Compensated<$F>, $body),
            Contract::Fold => with_construction!(@ $C = Fold<$F>, $body),
            Contract::Kahan => with_construction!(@ $C = Kahan<$F>, $body),
            Contract::Neumaier => with_construction!(@ $C = Neumaier<$F>, $body),
            Contract::RoundedProducts => with_construction!(@ $C = RoundedProducts<$F>, $body),
        }
    };
    (@ $C:ident = $type:ty, $body:expr) => {{
        type $C = $type;
        Some($body)
    }};
}

#[doc(hidden)]
impl Contract {
    pub const ALL: [Self; 7] = [
        Self::Exact,
        Self::Tree,
        Self::Compensated,
        Self::Fold,
        Self::Kahan,
        Self::Neumaier,
        Self::RoundedProducts,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Tree => "tree",
            Self::Compensated => "compensated",
            Self::Fold => "fold",
            Self::Kahan => "kahan",
            Self::Neumaier => "neumaier",
            Self::RoundedProducts => "rounded-products",
        }
    }

    pub fn guarantee(self) -> &'static str {
        match self {
            Self::Exact => "one rounding, at the end; any order, partition or placement",
            Self::Tree => "pairwise, rounding each addition; the shape is fixed by index",
            Self::Compensated => "Sum2 or Dot2, as if in twice the precision; in the input's order",
            Self::Fold => "the plain loop, rounding each step; in the input's order",
            Self::Kahan => "Kahan's compensated loop; in the input's order",
            Self::Neumaier => "Neumaier's compensated loop; in the input's order",
            Self::RoundedProducts => "each product rounded, then summed exactly; any order",
        }
    }

    /// Refuses what this contract cannot do.
    pub fn permit(self, need: Need) -> Result<()> {
        let what = match need {
            _ if self == Self::Exact => return Ok(()),
            Need::Threads if matches!(self, Self::Tree | Self::RoundedProducts) => return Ok(()),
            Need::Threads => "reordering across threads",
            Need::Statistics => "statistics, which are each rounded once",
            Need::Axes => "reordering along axes, whose loops follow the memory",
            Need::Device => "reordering on a device, which holds only exact states",
            Need::DirectedRounding => "a directed rounding",
            Need::OtherFormat => "a result in another format: each step is rounded",
            Need::Decimals => "decimal terms, which no step rounds",
            Need::States => "merging, as it keeps no exact state",
            Need::Verifying => "verifying, as it keeps no exact state",
        };
        refuse!("the contract {} does not permit {what}", self.name())
    }

    pub fn permit_if(self, is_needed: bool, need: Need) -> Result<()> {
        if is_needed { self.permit(need) } else { Ok(()) }
    }

    pub fn permit_operation(self, operation: Operation) -> Result<()> {
        self.permit_if(!matches!(operation, Operation::Sum | Operation::Dot), Need::Statistics)
    }

    /// `None` for the exact contract, which has states and placements.
    pub(crate) fn start(self, format: Float) -> Option<Box<dyn Rounder>> {
        with_float!(format, F => with_construction!(self, F, C => Box::new(C::default())))
    }

    /// For a contract that rounds, at the unit roundoff `u`: its error's factors of the result and
    /// of the terms' magnitudes, and whether it rounds each product first.
    pub(crate) fn analysis(self, format: Float, terms: u64, u: f64) -> Option<(f64, f64, bool)> {
        fn of<C: Construction + Default>(terms: u64, u: f64) -> (f64, f64, bool) {
            let analysis = C::default().analysis(terms, u);
            (analysis.of_result, analysis.of_terms, analysis.rounds_products)
        }
        with_float!(format, F => with_construction!(self, F, C => of::<C>(terms, u)))
    }

    /// A bound on the absolute error of a contract that rounds, on these terms.
    pub(crate) fn bound(self, format: Float, kind: Kind, terms: PackedTerms<'_>) -> Option<f64> {
        with_float!(format, F => with_construction!(self, F, C => {
            let mut total = Bounded::<C>::default();
            add(&mut total, kind, terms);
            total.error_bound()
        }))
    }
}

/// The running total of a contract that rounds, in any format.
pub trait Rounder: Send {
    fn add(&mut self, kind: Kind, terms: PackedTerms<'_>);

    /// The encoding of the result.
    fn finish(&self) -> u64;
}

impl<C: Construction + Send> Rounder for C {
    fn add(&mut self, kind: Kind, terms: PackedTerms<'_>) {
        add(self, kind, terms);
    }

    fn finish(&self) -> u64 {
        Construction::finish(self).to_raw()
    }
}

/// The total is a trait object, so that this is compiled once for each format.
pub fn add<F: Arithmetic>(
    total: &mut dyn Construction<Term = F>,
    kind: Kind,
    terms: PackedTerms<'_>,
) {
    let (x, y) = terms.typed();
    if kind == Kind::Sum {
        total.add_slice(x);
    } else {
        total.add_products(x, y).expect("packed operands are equally long");
    }
}
