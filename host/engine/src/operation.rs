//! What a result is, and which exact states it is rounded from.

use exacta_array::certified::Quantity;
use exacta_array::{Float, PackedTerms};
use exacta_core::certified::Formula;
use exacta_core::exact::Statistic;
use exacta_core::{Error, FormatId, Kind, Rounding, State};

use crate::totals::{Base, Tally, value_of};

/// What each result is. It is computed exactly, and rounded once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// `Σx`.
    Sum,
    /// `Σx·y`, of two operands.
    Dot,
    /// `Σx / n`; NaN for no terms.
    Mean,
    /// `Σ(x − mean)² / (n − ddof)`; NaN unless `n > ddof` and every term is finite.
    Variance {
        /// 1 for a sample, 0 for a whole population.
        ddof: u64,
    },
    /// The square root of the exact variance.
    StdDev {
        /// 1 for a sample, 0 for a whole population.
        ddof: u64,
    },
    /// `√Σx²`.
    Norm,
    /// `Σw·x / Σw`, of two operands, the second of which is the weights; NaN if those sum to zero.
    WeightedMean,
    /// `Σ(x − mean x)(y − mean y) / (n − ddof)`, of two operands; NaN unless `n > ddof` and every
    /// term is finite.
    Covariance {
        /// 1 for a sample, 0 for a whole population.
        ddof: u64,
    },
    /// Pearson's correlation of two operands; NaN if one is constant or a term is not finite.
    Correlation,
}

/// The name of each rounding, in every front end.
pub const ROUNDINGS: [(&str, Rounding); 4] = [
    ("nearest", Rounding::Nearest),
    ("down", Rounding::Down),
    ("up", Rounding::Up),
    ("zero", Rounding::TowardZero),
];

impl Operation {
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Dot => "dot",
            Self::Mean | Self::WeightedMean => "mean",
            Self::Variance { .. } => "variance",
            Self::StdDev { .. } => "stddev",
            Self::Norm => "norm",
            Self::Covariance { .. } => "covariance",
            Self::Correlation => "correlation",
        }
    }

    /// What a stream keeps for it.
    #[doc(hidden)]
    pub fn reduction(self) -> Reduction {
        match self {
            Self::Sum | Self::Mean => Reduction::Sum,
            Self::Dot => Reduction::Dot,
            Self::Variance { .. } | Self::StdDev { .. } | Self::Norm => Reduction::Stats,
            Self::WeightedMean => Reduction::Weighted,
            Self::Covariance { .. } | Self::Correlation => Reduction::Pairs,
        }
    }

    /// The fewest states that give it. The products of a lone operand are its squares.
    pub(crate) fn kinds(self) -> &'static [Kind] {
        match self {
            Self::Norm => &[Kind::Dot],
            other => other.reduction().kinds(),
        }
    }

    /// The kind of the one state that it is the plain total of, if it is.
    pub(crate) fn plain_kind(self) -> Option<Kind> {
        matches!(self, Self::Sum | Self::Dot).then(|| self.kinds()[0])
    }

    /// The core's name for it, if the core defines it. A dot product is the sum of its products.
    #[inline(always)]
    pub(crate) fn statistic(self) -> Option<Statistic> {
        Some(match self {
            Self::Sum | Self::Dot => Statistic::Sum,
            Self::Mean => Statistic::Mean,
            Self::Variance { ddof } => Statistic::Variance { ddof },
            Self::StdDev { ddof } => Statistic::StdDev { ddof },
            Self::Norm => Statistic::Norm,
            Self::WeightedMean | Self::Covariance { .. } | Self::Correlation => return None,
        })
    }

    /// What certified rounding makes of it along axes, if it has a way.
    pub(crate) fn quantity(self) -> Option<Quantity> {
        if self == Self::WeightedMean {
            Some(Quantity::WeightedMean)
        } else {
            self.formula().map(Quantity::Of)
        }
    }

    fn formula(self) -> Option<Formula> {
        if self == Self::Dot { Some(Formula::Dot) } else { self.statistic().map(Formula::Of) }
    }

    /// The result of a few neighbouring terms, to nearest in their own format, if it can be had
    /// without the cost of a request.
    #[doc(hidden)]
    pub fn of_few(self, format: Float, terms: PackedTerms<'_>) -> Option<f64> {
        exacta_array::certified::lone(self.formula()?, format, terms)
    }

    /// The encoding of the result, from states that include its [`kinds`](Self::kinds), in order.
    pub(crate) fn round(
        self,
        states: &[State],
        to: FormatId,
        rounding: Rounding,
    ) -> Result<u64, Error> {
        let (sum, products) = (&states[0], &states[states.len() - 1]);
        let rounded = match self {
            Self::Sum => sum.round_to(to, rounding),
            Self::Dot => products.round_to(to, rounding),
            Self::Mean => sum.mean(to, rounding),
            Self::Norm => products.norm(to, rounding),
            Self::Variance { ddof } => Statistic::Variance { ddof }.of(sum, products, to, rounding),
            Self::StdDev { ddof } => Statistic::StdDev { ddof }.of(sum, products, to, rounding),
            Self::WeightedMean | Self::Covariance { .. } | Self::Correlation => {
                let tallies: Vec<_> = states.iter().map(Tally::from).collect();
                to.round(value_of(Base::Two, &tallies, self, rounding), rounding)
            }
        };
        Ok(rounded?.value)
    }
}

/// What a stream, or a saved file, keeps for each column. Each serves several operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "saved",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
#[doc(hidden)]
pub enum Reduction {
    Sum,
    Dot,
    Stats,
    Weighted,
    #[cfg_attr(feature = "saved", serde(rename = "corr"))]
    Pairs,
}

#[doc(hidden)]
impl Reduction {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Dot => "dot",
            Self::Stats => "stats",
            Self::Weighted => "weighted",
            Self::Pairs => "corr",
        }
    }

    /// The states that one total takes. Statistics need a sum and a sum of squares.
    #[inline]
    pub fn kinds(self) -> &'static [Kind] {
        match self {
            Self::Sum => &[Kind::Sum],
            Self::Dot => &[Kind::Dot],
            Self::Stats | Self::Weighted => &[Kind::Sum, Kind::Dot],
            Self::Pairs => &[Kind::Sum, Kind::Dot, Kind::Sum, Kind::Dot, Kind::Dot],
        }
    }

    /// For each of those states, the operands that are its factors. A sum has one of them twice.
    #[inline]
    pub(crate) fn factors(self) -> &'static [[usize; 2]] {
        match self {
            Self::Sum => &[[0, 0]],
            Self::Dot => &[[0, 1]],
            Self::Stats => &[[0, 0], [0, 0]],
            Self::Weighted => &[[1, 1], [0, 1]],
            Self::Pairs => &[[0, 0], [0, 0], [1, 1], [1, 1], [0, 1]],
        }
    }

    /// The columns, or the arrays, that feed one total.
    #[inline]
    pub fn operands(self) -> usize {
        match self {
            Self::Sum | Self::Stats => 1,
            Self::Dot | Self::Weighted | Self::Pairs => 2,
        }
    }

    /// An operation that needs all of its states.
    pub fn operation(self) -> Operation {
        match self {
            Self::Sum => Operation::Sum,
            Self::Dot => Operation::Dot,
            Self::Stats => Operation::Variance { ddof: 0 },
            Self::Weighted => Operation::WeightedMean,
            Self::Pairs => Operation::Correlation,
        }
    }

    /// The results that are reported for one total.
    pub fn operations(self, ddof: u64) -> Vec<Operation> {
        use Operation::{Correlation, Covariance, Dot, Mean, Norm, StdDev, Sum, Variance};
        match self {
            Self::Sum => vec![Sum],
            Self::Dot => vec![Dot],
            Self::Stats => vec![Sum, Mean, Variance { ddof }, StdDev { ddof }, Norm],
            Self::Weighted => vec![Operation::WeightedMean],
            Self::Pairs => vec![Covariance { ddof }, Correlation],
        }
    }

    /// Whether its states give that operation.
    pub(crate) fn serves(self, operation: Operation) -> bool {
        self == operation.reduction() || (self, operation.reduction()) == (Self::Stats, Self::Sum)
    }

    /// The name of each total, given the columns of terms.
    pub fn total_names(self, columns: &[String]) -> Vec<String> {
        // The totals of weighted means share one column of weights, which is named apart.
        let named = if self == Self::Weighted { 1 } else { self.operands() };
        columns.chunks(self.operands()).map(|operands| operands[..named].join("*")).collect()
    }
}
