//! What a result is, and which exact states it is rounded from.

use exacta_array::{Float, PackedTerms};
use exacta_core::certified::Formula;
use exacta_core::exact::Statistic;
use exacta_core::{Error, FormatId, Kind, Rounding, State};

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
            Self::Mean => "mean",
            Self::Variance { .. } => "variance",
            Self::StdDev { .. } => "stddev",
            Self::Norm => "norm",
        }
    }

    /// What a stream keeps for it.
    #[doc(hidden)]
    pub fn reduction(self) -> Reduction {
        match self {
            Self::Sum | Self::Mean => Reduction::Sum,
            Self::Dot => Reduction::Dot,
            Self::Variance { .. } | Self::StdDev { .. } | Self::Norm => Reduction::Stats,
        }
    }

    /// The fewest states that give it. The products of a lone operand are its squares.
    pub(crate) fn kinds(self) -> &'static [Kind] {
        match self {
            Self::Sum | Self::Mean => &[Kind::Sum],
            Self::Dot | Self::Norm => &[Kind::Dot],
            Self::Variance { .. } | Self::StdDev { .. } => &[Kind::Sum, Kind::Dot],
        }
    }

    /// The kind of the one state that it is the plain total of, if it is.
    pub(crate) fn plain_kind(self) -> Option<Kind> {
        match self {
            Self::Sum => Some(Kind::Sum),
            Self::Dot => Some(Kind::Dot),
            Self::Mean | Self::Variance { .. } | Self::StdDev { .. } | Self::Norm => None,
        }
    }

    /// The core's name for it. A dot product is the sum of its products.
    pub(crate) fn statistic(self) -> Statistic {
        match self {
            Self::Sum | Self::Dot => Statistic::Sum,
            Self::Mean => Statistic::Mean,
            Self::Variance { ddof } => Statistic::Variance { ddof },
            Self::StdDev { ddof } => Statistic::StdDev { ddof },
            Self::Norm => Statistic::Norm,
        }
    }

    pub(crate) fn formula(self) -> Formula {
        if self == Self::Dot { Formula::Dot } else { Formula::Of(self.statistic()) }
    }

    /// The result of a few neighbouring terms, to nearest in their own format, if it can be had
    /// without the cost of a request.
    #[doc(hidden)]
    pub fn of_few(self, format: Float, terms: PackedTerms<'_>) -> Option<f64> {
        exacta_array::certified::lone(self.formula(), format, terms)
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
            Self::Variance { .. } | Self::StdDev { .. } => {
                self.statistic().of(sum, products, to, rounding)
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
}

#[doc(hidden)]
impl Reduction {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Dot => "dot",
            Self::Stats => "stats",
        }
    }

    /// The states that one total takes. Statistics need a sum and a sum of squares.
    pub fn kinds(self) -> &'static [Kind] {
        match self {
            Self::Sum => &[Kind::Sum],
            Self::Dot => &[Kind::Dot],
            Self::Stats => &[Kind::Sum, Kind::Dot],
        }
    }

    /// The columns, or the arrays, that feed one total.
    pub(crate) fn operands(self) -> usize {
        match self {
            Self::Sum | Self::Stats => 1,
            Self::Dot => 2,
        }
    }

    /// An operation that needs all of its states.
    pub fn operation(self) -> Operation {
        match self {
            Self::Sum => Operation::Sum,
            Self::Dot => Operation::Dot,
            Self::Stats => Operation::Variance { ddof: 0 },
        }
    }

    /// The results that are reported for one total.
    pub fn operations(self, ddof: u64) -> Vec<Operation> {
        use Operation::{Dot, Mean, Norm, StdDev, Sum, Variance};
        match self {
            Self::Sum => vec![Sum],
            Self::Dot => vec![Dot],
            Self::Stats => vec![Sum, Mean, Variance { ddof }, StdDev { ddof }, Norm],
        }
    }

    /// Whether its states give that operation.
    pub(crate) fn serves(self, operation: Operation) -> bool {
        self == operation.reduction() || (self, operation.reduction()) == (Self::Stats, Self::Sum)
    }

    /// The name of each total, given the columns of terms.
    pub fn total_names(self, columns: &[String]) -> Vec<String> {
        columns.chunks(self.operands()).map(|operands| operands.join("*")).collect()
    }
}
