//! Exact reductions on an offload device.
//!
//! A [`Device`] keeps any number of running totals. Each term counts exactly once, through lost
//! frames and device resets, and a total comes back as an exact [`State`] that merges with states
//! from anywhere else.
//!
//! ```
//! use exacta::device::{Device, Options};
//! use exacta::link::Model;
//! use exacta_core::{FormatId, Kind, Sum};
//!
//! let mut device = Device::open(Model::new(), &Options::default())?;
//! let total = device.total(FormatId::F64, Kind::Sum)?;
//! device.add(total, &[1e100, 1.0])?;
//!
//! let mut sum = Sum::<f64>::try_from(&device.read(total)?)?;
//! sum.add(-1e100);
//! assert_eq!(sum.finish()?, 1.0);
//! # Ok::<(), exacta::device::Error>(())
//! ```

mod batch;
pub mod check;
mod error;
#[doc(hidden)]
pub mod matrix;
mod server;
mod session;
mod totals;

use std::time::Duration;

pub use error::Error;
use exacta_core::offload::program::{LaneFormat, Step};
use exacta_core::offload::wire::FormatSet;
pub use exacta_core::offload::{ClientCounters as Counters, Peer};
use exacta_core::{Format, FormatId, Kind, State, same_length};
pub use server::Server;
pub use session::discover;

use self::session::Session;
use self::totals::{PartialStates, PendingTerms};
use crate::link::{Address, Link};

/// A total's terms go out once this many bytes wait. That is over 128 frames, so the read and
/// the short frame that end the run cost little.
const RUN_BYTES: usize = 1 << 18;
/// All terms go out once this many bytes wait.
const WAITING_BYTES: usize = 8 << 20;

/// How to open a device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Which device; it may be left out where only one answers.
    pub address: Option<Address>,
    /// How long to go without progress; by default 5 s. Time between calls does not count.
    pub timeout: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self { address: None, timeout: Duration::from_secs(5) }
    }
}

/// Names a running total of the [`Device`] that made it. Any other device panics on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Total {
    owner: u64,
    index: usize,
}

/// An open device. It claims the lease when the first terms go out, and releases it when dropped.
///
/// Terms in memory are bounded, at about 20 MB. After an error of the device or the link, every
/// total may lack terms, and [`read`](Self::read) returns [`Error::Failed`].
#[derive(Debug)]
pub struct Device<L: Link> {
    session: Session<L>,
    peer: Peer,
    id: u64,
    totals: PartialStates,
    waiting: PendingTerms,
}

impl<L: Link> Device<L> {
    /// Finds the device on a link.
    ///
    /// # Errors
    /// [`Error::NoAnswer`], [`Error::Several`], and those of [`discover`].
    pub fn open(mut link: L, options: &Options) -> Result<Self, Error> {
        let peer = find_one(&mut link, options)?;
        let session = Session::new(link, &peer, options.timeout);
        let (totals, waiting) = Default::default();
        Ok(Self { session, peer, id: session::entropy(), totals, waiting })
    }

    /// The device's address, and its description when it was opened.
    pub fn peer(&self) -> &Peer {
        &self.peer
    }

    /// The link.
    pub fn link(&self) -> &L {
        &self.session.link
    }

    /// Frames, retransmissions and recoveries so far.
    pub fn counters(&self) -> Counters {
        self.session.client.counters() + self.session.runner.counters()
    }

    /// Starts a total with no terms. Totals take turns on the device's contexts.
    ///
    /// # Errors
    /// [`Error::Format`].
    pub fn total(&mut self, format: FormatId, kind: Kind) -> Result<Total, Error> {
        require_format(self.peer.description.formats, format)?;
        Ok(Total { owner: self.id, index: self.totals.push(format, kind) })
    }

    /// Adds values to a sum.
    ///
    /// # Errors
    /// [`Error::Terms`] if the total is of another format or kind, or a failure of the device.
    pub fn add<F: Format>(&mut self, total: Total, terms: &[F]) -> Result<(), Error> {
        let index = self.index_for(total, (F::ID, Kind::Sum))?;
        let mut pieces = terms.chunks(RUN_BYTES / size_of::<F>());
        pieces.try_for_each(|terms| self.append(index, |out| pack(terms, out)))
    }

    /// Adds each `x[i]·y[i]` to a dot product.
    ///
    /// # Errors
    /// As for [`add`](Self::add), and [`Error::Terms`] if the lengths differ.
    pub fn add_products<F: Format>(&mut self, total: Total, x: &[F], y: &[F]) -> Result<(), Error> {
        let index = self.index_for(total, (F::ID, Kind::Dot))?;
        same_length(x.len(), y.len())?;
        let step = RUN_BYTES / size_of::<[F; 2]>();
        let mut pieces = x.chunks(step).zip(y.chunks(step));
        pieces.try_for_each(|(x, y)| self.append(index, |out| pack_pairs(x, y, out)))
    }

    /// Adds packed little-endian operands: values for a sum, and `a, b` pairs for a dot product.
    ///
    /// # Errors
    /// [`Error::Terms`] if the bytes end inside a term, or a failure of the device.
    pub fn add_le_bytes(&mut self, total: Total, operands: &[u8]) -> Result<(), Error> {
        let index = self.index(total);
        let (format, kind) = self.totals.terms(index);
        if !operands.len().is_multiple_of(format.size() * kind.arity()) {
            return Err(exacta_core::Error::PartialTerm.into());
        }
        let mut pieces = operands.chunks(RUN_BYTES);
        pieces.try_for_each(|piece| self.append(index, |out| out.extend_from_slice(piece)))
    }

    /// The exact state of all terms added to a total so far. More can be added afterwards.
    ///
    /// It waits for the terms of every total, so reading the others then costs no frames.
    ///
    /// # Errors
    /// A failure of the device.
    pub fn read(&mut self, total: Total) -> Result<State, Error> {
        let index = self.index(total);
        self.send_all()?;
        self.settle()?;
        Ok(self.totals.state(index)?)
    }

    /// As [`read`](Self::read), and the total starts again with no terms.
    ///
    /// # Errors
    /// A failure of the device.
    pub fn take(&mut self, total: Total) -> Result<State, Error> {
        let state = self.read(total)?;
        self.totals.clear(total.index);
        Ok(state)
    }

    /// Does a job on the device's lanes. The first `held` steps say what the job before left there,
    /// and are skipped if the device still has it; see [`Runner::start`].
    ///
    /// # Errors
    /// [`Error::Job`], or a failure of the device.
    ///
    /// [`Runner::start`]: exacta_core::offload::program::Runner::start
    pub fn execute<F: LaneFormat>(
        &mut self,
        steps: &mut [Step<F>],
        held: usize,
    ) -> Result<(), Error> {
        if !self.session.client.is_settled() {
            self.settle()?;
        }
        self.session.execute(steps, held)
    }

    /// Waits until every term that the client has taken is in a state here.
    fn settle(&mut self) -> Result<(), Error> {
        self.session.client.flush();
        self.session
            .run(|client| Ok(client.is_settled()), |answer| Ok(self.totals.merge_answer(answer)?))
    }

    fn index(&self, total: Total) -> usize {
        assert_eq!(total.owner, self.id, "the total belongs to another device");
        total.index
    }

    fn index_for(&self, total: Total, found: (FormatId, Kind)) -> Result<usize, Error> {
        let expected = self.totals.terms(self.index(total));
        if expected != found {
            return Err(exacta_core::Error::Mismatch { expected, found }.into());
        }
        Ok(total.index)
    }

    fn append(&mut self, index: usize, write: impl FnOnce(&mut Vec<u8>)) -> Result<(), Error> {
        if self.waiting.append(index, write) >= RUN_BYTES {
            self.send(index)?;
        }
        if self.waiting.bytes() >= WAITING_BYTES { self.send_all() } else { Ok(()) }
    }

    fn send_all(&mut self) -> Result<(), Error> {
        while let Some(index) = self.waiting.first() {
            self.send(index)?;
        }
        Ok(())
    }

    /// Hands a total's waiting terms to the client.
    fn send(&mut self, index: usize) -> Result<(), Error> {
        let (format, kind) = self.totals.terms(index);
        let operands = self.waiting.take(index);
        let mut sent = 0;
        self.session.run(
            |client| {
                sent += client.add(index as u64, format, kind, &operands[sent..])?;
                Ok(sent == operands.len())
            },
            |answer| Ok(self.totals.merge_answer(answer)?),
        )
    }
}

fn find_one(link: &mut impl Link, &Options { address, timeout }: &Options) -> Result<Peer, Error> {
    match discover(link, address, timeout)?.as_slice() {
        [] => Err(Error::NoAnswer { address, timeout }),
        [peer] => Ok(*peer),
        peers => Err(Error::Several(peers.iter().map(|peer| peer.address).collect())),
    }
}

fn require_format(declared: FormatSet, format: FormatId) -> Result<(), Error> {
    if declared.contains(format) { Ok(()) } else { Err(Error::Format { format, declared }) }
}

fn put<F: Format>(x: F, out: &mut Vec<u8>) {
    out.extend_from_slice(&x.to_raw().to_le_bytes()[..size_of::<F>()]);
}

fn pack<F: Format>(terms: &[F], out: &mut Vec<u8>) {
    if cfg!(target_endian = "little") {
        return out.extend_from_slice(bytemuck::cast_slice(terms));
    }
    terms.iter().for_each(|&x| put(x, out));
}

fn pack_pairs<F: Format>(x: &[F], y: &[F], out: &mut Vec<u8>) {
    out.reserve(2 * size_of_val(x));
    for (&a, &b) in x.iter().zip(y) {
        put(a, out);
        put(b, out);
    }
}
