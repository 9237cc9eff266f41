//! Many short reductions at once, each rounded on the device.

use std::ops::Range;

use exacta_core::offload::wire::Target;
use exacta_core::offload::{Answer, Batch};
use exacta_core::{Format, Kind, Rounded, Rounding, State, same_length};

use super::{Device, Error, pack, pack_pairs, require_format};
use crate::link::Link;

type ReductionResult = Result<Rounded<u64>, exacta_core::Error>;

/// Reductions in order of length, since those in one frame must have the same length.
pub(super) struct SortedReductions {
    operands: Vec<u8>,
    /// Each reduction's place in the caller's order, and in `operands`.
    reductions: Vec<(usize, Range<usize>)>,
}

impl SortedReductions {
    pub fn new<T>(
        items: &[T],
        len: impl Fn(&T) -> usize,
        write: impl Fn(&T, &mut Vec<u8>),
    ) -> Self {
        let mut order: Vec<usize> = (0..items.len()).collect();
        order.sort_by_key(|&index| len(&items[index]));
        let mut operands = Vec::new();
        let place = |index: usize| {
            let start = operands.len();
            write(&items[index], &mut operands);
            (index, start..operands.len())
        };
        let reductions = order.into_iter().map(place).collect();
        Self { operands, reductions }
    }

    /// The operands of all reductions from `first` on that are as long as it is.
    fn same_length_from(&self, first: usize) -> &[u8] {
        let bytes = &self.reductions[first].1;
        let end = self.reductions.partition_point(|(_, other)| other.len() <= bytes.len());
        &self.operands[bytes.start..self.reductions[end - 1].1.end]
    }
}

impl<L: Link> Device<L> {
    /// The sum of each slice, rounded once to the format `G`.
    ///
    /// Up to 120 sums of one length share a frame, and need no lease. A sum that is longer than a
    /// frame is accumulated on the device and rounded here, to the same bits.
    ///
    /// ```
    /// # use exacta::{device::{Device, Options}, link::Model};
    /// # let mut device = Device::open(Model::new(), &Options::default())?;
    /// let rows = [[1e100, 1.0, -1e100], [0.1, 0.2, 0.3]];
    /// let sums = device.sums::<f64, f64>(&rows, exacta_core::Rounding::Nearest)?;
    /// assert_eq!((sums[0].value, sums[1].value, sums[1].exact), (1.0, 0.6, false));
    /// # Ok::<(), exacta::device::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Format`], [`Error::Terms`] if a result cannot be rounded so, or a failure of the
    /// device.
    pub fn sums<F: Format, G: Format>(
        &mut self,
        sums: impl IntoIterator<Item: AsRef<[F]>>,
        rounding: Rounding,
    ) -> Result<Vec<Rounded<G>>, Error> {
        let sums: Vec<_> = sums.into_iter().collect();
        let sorted =
            SortedReductions::new(&sums, |x| x.as_ref().len(), |x, out| pack(x.as_ref(), out));
        self.reduce::<F, G>(Kind::Sum, &sorted, rounding)
    }

    /// The dot product of each pair of slices, as [`sums`](Self::sums) does for sums.
    ///
    /// # Errors
    /// As for [`sums`](Self::sums), and [`Error::Terms`] if the lengths of a pair differ.
    pub fn dots<F: Format, G: Format>(
        &mut self,
        pairs: impl IntoIterator<Item = (impl AsRef<[F]>, impl AsRef<[F]>)>,
        rounding: Rounding,
    ) -> Result<Vec<Rounded<G>>, Error> {
        let pairs: Vec<_> = pairs.into_iter().collect();
        pairs.iter().try_for_each(|(x, y)| same_length(x.as_ref().len(), y.as_ref().len()))?;
        let sorted = SortedReductions::new(
            &pairs,
            |(x, _)| x.as_ref().len(),
            |(x, y), out| pack_pairs(x.as_ref(), y.as_ref(), out),
        );
        self.reduce::<F, G>(Kind::Dot, &sorted, rounding)
    }

    /// As [`sums`](Self::sums) or [`dots`](Self::dots), to a format that is chosen at run time. The
    /// factors of each product lie side by side.
    #[doc(hidden)]
    pub fn reduce_operands<F: Format>(
        &mut self,
        kind: Kind,
        reductions: &[&[F]],
        target: Target,
    ) -> Result<Vec<Rounded<u64>>, Error> {
        if reductions.iter().any(|operands| !operands.len().is_multiple_of(kind.arity())) {
            return Err(exacta_core::Error::PartialTerm.into());
        }
        let sorted = SortedReductions::new(reductions, |x| x.len(), |x, out| pack(x, out));
        self.reduce_to(Batch { format: F::ID, kind, terms: 0, target }, &sorted)
    }

    fn reduce<F: Format, G: Format>(
        &mut self,
        kind: Kind,
        sorted: &SortedReductions,
        rounding: Rounding,
    ) -> Result<Vec<Rounded<G>>, Error> {
        let target = Target { format: G::ID, rounding };
        let results = self.reduce_to(Batch { format: F::ID, kind, terms: 0, target }, sorted)?;
        Ok(results.into_iter().map(|result| result.map(G::from_raw)).collect())
    }

    fn reduce_to(
        &mut self,
        batch: Batch,
        sorted: &SortedReductions,
    ) -> Result<Vec<Rounded<u64>>, Error> {
        require_format(self.peer.description.formats, batch.format)?;
        require_format(self.peer.description.result_formats, batch.target.format)?;
        batch.target.check()?;
        self.reduce_sorted(batch, sorted)?.into_iter().map(|outcome| Ok(outcome?)).collect()
    }

    pub(super) fn reduce_sorted(
        &mut self,
        batch: Batch,
        sorted: &SortedReductions,
    ) -> Result<Vec<ReductionResult>, Error> {
        let Batch { format, kind, target, .. } = batch;
        let terms = |bytes: &Range<usize>| bytes.len() / (format.size() * kind.arity());
        let up_to = |most| sorted.reductions.partition_point(|(_, bytes)| terms(bytes) <= most);
        let (mut next, long) = (up_to(0), up_to(Batch::max_terms(format, kind)));

        let empty = State::new(format, kind).round_to(target.format, target.rounding);
        let mut outcomes = vec![empty; sorted.reductions.len()];
        self.session.run(
            |client| {
                while next < long {
                    let batch = Batch { terms: terms(&sorted.reductions[next].1), ..batch };
                    match client.reduce(next as u64, batch, sorted.same_length_from(next))? {
                        0 => return Ok(false),
                        taken => next += taken,
                    }
                }
                client.flush();
                Ok(client.is_settled())
            },
            |answer| {
                let Answer::Reduced { first, results } = answer else {
                    return Ok(self.totals.merge_answer(answer)?);
                };
                let places = sorted.reductions[first as usize..].iter();
                places.zip(results).for_each(|((index, _), result)| outcomes[*index] = result);
                Ok(())
            },
        )?;

        let long = &sorted.reductions[long..];
        let operands = long.iter().map(|(_, bytes)| &sorted.operands[bytes.clone()]);
        for ((index, _), outcome) in long.iter().zip(self.through_contexts(batch, operands)?) {
            outcomes[*index] = outcome;
        }
        Ok(outcomes)
    }

    fn through_contexts<'a>(
        &mut self,
        Batch { format, kind, target, .. }: Batch,
        reductions: impl Iterator<Item = &'a [u8]>,
    ) -> Result<Vec<ReductionResult>, Error> {
        let kept = self.totals.len();
        let mut totals = Vec::new();
        for operands in reductions {
            let total = self.total(format, kind)?;
            self.add_le_bytes(total, operands)?;
            totals.push(total);
        }
        let round = |total| Ok(self.read(total)?.round_to(target.format, target.rounding));
        let outcomes = totals.into_iter().map(round).collect::<Result<_, Error>>()?;
        self.totals.truncate(kept);
        Ok(outcomes)
    }
}
