//! Reduces batches of columns as they come, whole or in groups.

mod exact;
mod rounded;

use std::fmt;
use std::time::{Duration, Instant};

use exacta_core::{FormatId, Rounding};

pub(crate) use self::exact::ExactSlots;
use self::rounded::RoundedSlots;
use crate::batch::{Batch, Feed, MAX_GROUPS};
use crate::message::{counted, list};
use crate::notation::Notation;
use crate::placement::{Goal, ShortGroups};
use crate::totals::{Contents, Labels, Totals};
use crate::{Contract, Error, Need, Place, Reduction, Request, Result, Traffic, placement, refuse};

/// A reduction that takes its terms in batches. It keeps a total for each column of each group, and
/// its memory does not grow with the rows.
///
/// ```
/// use exacta_core::{FormatId, Rounding};
/// use exacta_engine::{Batch, Labels, Operation, Request};
///
/// let mut stream = Request::new(Operation::Sum).stream(FormatId::F64, 1)?;
/// stream.add(&Batch::new(&[&[1e100, 2.5, 1.0]]).in_groups(&[0, 1, 0]))?;
/// stream.add(&Batch::new(&[&[-1e100]]).in_groups(&[0]))?;
///
/// let mut labels = Labels::new(["site"], ["kg"]);
/// labels.push(["west"]);
/// labels.push(["east"]);
/// let totals = stream.finish(labels)?;
/// assert_eq!(totals.round::<f64>(Operation::Sum, Rounding::Nearest)?, [1.0, 2.5]);
/// # Ok::<(), exacta_engine::Error>(())
/// ```
pub struct Stream {
    reduction: Reduction,
    place: Place,
    terms: Notation,
    columns: usize,
    feeds: Vec<Feed>,
    groups: usize,
    adder: Adder,
    /// A second reduction of the same terms, if the first is to be verified.
    verifier: Option<ExactSlots>,
    time: Duration,
    /// Whether the place failed, so that the totals may lack terms.
    has_failed: bool,
}

enum Adder {
    /// It has short groups if the totals are to keep only their results.
    Exact(ExactSlots, Option<ShortGroups>),
    Rounded(Contract, RoundedSlots),
}

/// What a stream took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// The time spent reducing, apart from waiting for batches.
    pub time: Duration,
    pub traffic: Option<Traffic>,
}

impl Request {
    /// Starts a reduction of batches that have this many columns of terms.
    ///
    /// # Errors
    /// If the contract does not permit the operation or the place, or if the place cannot be
    /// opened or lacks the format.
    pub fn stream(&self, format: FormatId, columns: usize) -> Result<Stream> {
        self.stream_of(Notation::Binary(format), columns)
    }

    #[doc(hidden)]
    pub fn stream_of(&self, terms: Notation, columns: usize) -> Result<Stream> {
        Stream::open(self, terms, columns)
    }
}

impl Stream {
    fn open(request: &Request, terms: Notation, columns: usize) -> Result<Self> {
        let (reduction, contract) = (request.operation.reduction(), request.contract);
        if !columns.is_multiple_of(reduction.operands()) || columns == 0 {
            refuse!("{} cannot be taken of {}", reduction.name(), counted(columns, "column"));
        }
        let adder = if contract == Contract::Exact {
            let placement =
                placement::open(&request.place, terms, None, request.interrupts.clone())?;
            Adder::Exact(ExactSlots::new(placement), None)
        } else {
            contract.permit_operation(request.operation)?;
            contract.permit_if(!request.place.is_cpu(), Need::Device)?;
            contract.permit_if(terms == Notation::Decimal, Need::Decimals)?;
            Adder::Rounded(contract, RoundedSlots::new(contract, terms.binary()?))
        };
        let (place, feeds) = (request.place.clone(), Feed::all(reduction, columns));
        let (groups, verifier, time, has_failed) = Default::default();
        Ok(Self {
            reduction,
            place,
            terms,
            columns,
            feeds,
            groups,
            adder,
            verifier,
            time,
            has_failed,
        })
    }

    /// Also adds every batch on the CPU, so that the end can compare the exact states.
    #[doc(hidden)]
    pub fn verified(mut self) -> Result<Self> {
        if let Adder::Rounded(contract, _) = self.adder {
            contract.permit(Need::Verifying)?;
        }
        self.verifier = Some(ExactSlots::new(placement::verifier(&self.place, self.terms)?));
        Ok(self)
    }

    /// Promises that the totals will be asked only for their sums or dot products, in this one
    /// rounding, so that the place may keep no states. Call it before adding any terms, and never
    /// on a stream that is to be verified.
    #[doc(hidden)]
    #[must_use]
    pub fn only_rounded(mut self, to: Notation, rounding: Rounding) -> Self {
        assert_eq!(self.groups, 0, "the stream has terms");
        if let Adder::Exact(exact, short) = &mut self.adder
            && let Some(kind) = self.reduction.operation().plain_kind()
            && let (Some(terms), Some(to)) = (self.terms.format(), to.format())
        {
            *short = ShortGroups::new(&*exact.placement, terms, Goal { kind, to, rounding });
        }
        self
    }

    /// Adds the next terms.
    ///
    /// # Errors
    /// If the batch does not suit the stream, and then nothing is added; or if the place fails, and
    /// then so does every later call.
    pub fn add(&mut self, batch: &Batch<'_>) -> Result<()> {
        self.check_whole()?;
        self.check(batch)?;
        self.add_checked(batch).inspect_err(|_| self.has_failed = true)
    }

    fn add_checked(&mut self, batch: &Batch<'_>) -> Result<()> {
        self.groups = self.groups.max(batch.group_count);
        let (slots, start) = (self.groups * self.feeds.len(), Instant::now());
        match &mut self.adder {
            Adder::Exact(exact, short) => exact.add(batch, &self.feeds, slots, short.as_mut())?,
            Adder::Rounded(_, rounded) => rounded.add(batch, &self.feeds, slots),
        }
        self.time += start.elapsed();
        let Some(verifier) = &mut self.verifier else { return Ok(()) };
        verifier.add(batch, &self.feeds, slots, None)
    }

    /// Ends the stream. The labels name its totals, and may have more groups than got terms.
    ///
    /// # Errors
    /// If the labels do not cover the totals, or if the place fails.
    pub fn finish(self, labels: Labels) -> Result<Totals> {
        Ok(self.finish_with_cost(labels)?.0)
    }

    #[doc(hidden)]
    pub fn finish_with_cost(mut self, labels: Labels) -> Result<(Totals, Cost)> {
        self.check_whole()?;
        let columns = self.columns / self.reduction.operands();
        if labels.columns().len() != columns || labels.groups() < self.groups {
            let (columns, groups) = (counted(columns, "column"), counted(self.groups, "group"));
            refuse!("the labels must name {columns} and {groups}");
        }
        let (slots, start) = (labels.groups() * self.feeds.len(), Instant::now());
        let (contents, traffic) = match &mut self.adder {
            Adder::Exact(exact, Some(short)) => {
                let (Goal { to, rounding, .. }, totals) = (short.goal, exact.round(slots, short)?);
                (Contents::Final(to, rounding, totals), exact.placement.traffic())
            }
            Adder::Exact(exact, None) => {
                (Contents::Exact(exact.finish(slots)?), exact.placement.traffic())
            }
            Adder::Rounded(contract, rounded) => {
                (Contents::Rounded(*contract, rounded.finish(slots)), None)
            }
        };
        let cost = Cost { time: self.time + start.elapsed(), traffic };
        let totals = Totals::new(self.reduction, self.terms, labels, contents);

        if let Some(verifier) = &mut self.verifier {
            let disputed = totals.disputed(&verifier.finish(slots)?)?;
            if !disputed.is_empty() {
                let names = list(disputed.into_iter().map(|total| totals.labels().name(total)));
                let place = &self.place;
                return Err(Error::check(format!(
                    "verification failed: {place} and the CPU differ on {names}"
                )));
            }
        } else if !self.place.is_cpu()
            && self.reduction.kinds().len() > 1
            && !totals.is_consistent()
        {
            let fault = "the device's sums and sums of squares disagree; run `exacta device check`";
            return Err(Error::placement(fault));
        }
        Ok((totals, cost))
    }

    fn check_whole(&self) -> Result<()> {
        if self.has_failed {
            return Err(Error::placement("the stream failed earlier, and may have lost terms"));
        }
        Ok(())
    }

    fn check(&self, batch: &Batch<'_>) -> Result<()> {
        if (batch.terms, batch.columns.len()) != (self.terms, self.columns) {
            let [ours, theirs] =
                [self.columns, batch.columns.len()].map(|count| counted(count, "column"));
            refuse!(
                "the stream takes {ours} of {}, and the batch has {theirs} of {}",
                self.terms,
                batch.terms
            );
        }
        if batch.group_count > MAX_GROUPS {
            refuse!("there are more than {MAX_GROUPS} groups, which is the limit");
        }
        for feed in &self.feeds {
            let (len, groups) =
                (batch.len(feed.x), batch.groups.get(feed.x).map(|groups| groups.len()));
            if let Some(other) =
                groups.into_iter().chain([batch.len(feed.y)]).find(|&other| other != len)
            {
                return Err(exacta_core::Error::LengthMismatch(len, other).into());
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { reduction, place, terms, columns, groups, .. } = self;
        (f.debug_struct("Stream").field("reduction", reduction).field("place", place))
            .field("terms", terms)
            .field("columns", columns)
            .field("groups", groups)
            .finish_non_exhaustive()
    }
}
