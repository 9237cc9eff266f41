//! Where an instruction's operands are, and where its result goes.

use super::instruction::{ADDRESSES, Reference};

/// An index register. Each is 0 outside any [repeat](super::Builder::repeat).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    /// The first.
    X,
    /// The second.
    Y,
    /// The third.
    Z,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    address: usize,
    index: Option<Index>,
    pub stride: usize,
    shared: bool,
}

impl Place {
    const fn new(address: usize, shared: bool) -> Self {
        Self { address, index: None, stride: 1, shared }
    }

    /// `None` if the address is too large to encode.
    pub fn reference(self) -> Option<Reference> {
        let index = self.index.map_or(0, |index| index as u16 + 1);
        let address = self.address as u16;
        (self.address < ADDRESSES as usize).then_some(Reference {
            address,
            index,
            shared: self.shared,
        })
    }
}

/// Declares a kind of address.
macro_rules! address {
    ($(#[$doc:meta])* $type:ident, shared: $shared:literal $(, $stride:ident)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $type(pub(super) Place);

        impl $type {
            /// The one at this address, from 0.
            pub const fn at(address: usize) -> Self {
                Self(Place::new(address, $shared))
            }

            /// The same, with an index register added to the address.
            #[must_use]
            pub const fn plus(self, index: Index) -> Self {
                Self(Place { index: Some(index), ..self.0 })
            }

            $(
            /// The same, with successive factors this far apart, and not 1.
            #[must_use]
            pub const fn $stride(self, stride: usize) -> Self {
                Self(Place { stride, ..self.0 })
            }
            )?
        }
    };
}

address! {
    /// A value in each lane's own memory.
    Memory, shared: false, stride
}

address! {
    /// One of the inputs of a pass. Every lane sees the same value.
    Input, shared: true, stride
}

address! {
    /// One of each lane's exact [totals](super::Total).
    Totals, shared: false
}

/// The output queue, which takes the results of so many lanes, from the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output(pub usize);

/// The second factor of a product: a [`Memory`] or an [`Input`].
#[derive(Clone, Copy, Debug)]
pub struct Factor(pub(super) Place);

impl From<Memory> for Factor {
    fn from(memory: Memory) -> Self {
        Self(memory.0)
    }
}

impl From<Input> for Factor {
    fn from(input: Input) -> Self {
        Self(input.0)
    }
}

/// Where a result goes: a [`Memory`] or the [`Output`].
#[derive(Clone, Copy, Debug)]
pub struct Destination(pub(super) Place);

impl From<Memory> for Destination {
    fn from(memory: Memory) -> Self {
        Self(memory.0)
    }
}

impl From<Output> for Destination {
    fn from(Output(lanes): Output) -> Self {
        Self(Place::new(lanes, true))
    }
}
