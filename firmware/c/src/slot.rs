//! An accumulator in memory that C owns.

use exacta_core::exact::{Accumulator, Operation};
use exacta_core::{Format, Rounded};

use crate::codes::{Status, rounding};
use crate::pointers::{array, array_mut, check, store};

/// What the words of a C accumulator hold.
///
/// Its functions ask that each pointer be null or valid, and unshared if it is `mut`.
#[repr(C)]
pub struct Slot<F: Format, O: Operation> {
    /// This marks the slot as initialized. Other memory would otherwise give a wrong total, and no
    /// error.
    tag: u32,
    total: Accumulator<F, O>,
}

impl<F: Format, O: Operation> Slot<F, O> {
    /// It differs between the types, so that a cast from one to another is caught too.
    const TAG: u32 = 0xE8AC_0000
        | (Accumulator::<F, O>::ENCODED_LEN as u32) << 5
        | (F::ID.size() as u32) << 1
        | (O::KIND.arity() as u32 - 1);

    #[inline(always)]
    unsafe fn check(slot: *const Self) -> Result<(), Status> {
        check(slot)?;
        // SAFETY: the pointer is aligned and not null, and the caller promises a whole slot behind
        // it. If C never wrote the tag, this reads whatever is there, since Rust's compiler cannot
        // see into C's memory.
        if unsafe { (*slot).tag } == Self::TAG { Ok(()) } else { Err(Status::EXACTA_UNINITIALIZED) }
    }

    #[inline(always)]
    pub unsafe fn total<'a>(slot: *const Self) -> Result<&'a Accumulator<F, O>, Status> {
        // SAFETY: `check` has passed, and the caller promises that nothing writes to the slot. A
        // total is only integers, so it is valid even if other memory has the tag by chance.
        unsafe { Self::check(slot).map(|()| &(*slot).total) }
    }

    #[inline(always)]
    pub unsafe fn total_mut<'a>(slot: *mut Self) -> Result<&'a mut Accumulator<F, O>, Status> {
        // SAFETY: as in `total`, and the caller promises that nothing else uses the slot.
        unsafe { Self::check(slot).map(|()| &mut (*slot).total) }
    }

    #[inline(always)]
    pub unsafe fn fill(slot: *mut Self, total: Accumulator<F, O>) -> Result<(), Status> {
        // SAFETY: the caller's promise.
        unsafe { store(slot, Self { tag: Self::TAG, total }) }
    }

    pub unsafe fn merge(slot: *mut Self, other: *const Self) -> Result<(), Status> {
        // SAFETY: the copy is made before `slot` is borrowed, so the two may be one.
        let other = unsafe { Self::total(other)?.clone() };
        // SAFETY: the caller's promise.
        Ok(unsafe { Self::total_mut(slot) }?.merge(&other)?)
    }

    pub unsafe fn round<G: Format>(
        slot: *const Self,
        direction: i32,
        result: *mut G,
        exact: *mut bool,
    ) -> Result<(), Status> {
        // SAFETY: the caller's promise.
        let total = unsafe { Self::total(slot) }?;
        let Rounded { value, exact: unchanged } = total.round_to(rounding(direction)?)?;
        // SAFETY: the caller promises that both may be written, and `total` is not used again.
        unsafe {
            store(result, value)?;
            if exact.is_null() { Ok(()) } else { store(exact, unchanged) }
        }
    }

    pub unsafe fn encode(slot: *const Self, bytes: *mut u8, len: usize) -> Result<(), Status> {
        // SAFETY: the caller promises that both are valid, and that they do not overlap.
        let (total, bytes) = unsafe { (Self::total(slot)?, array_mut(bytes, len)?) };
        total.encode(bytes)?;
        Ok(())
    }

    pub unsafe fn decode(slot: *mut Self, bytes: *const u8, len: usize) -> Result<(), Status> {
        // SAFETY: the caller's promise; the bytes are read before the slot is written.
        unsafe { Self::fill(slot, Accumulator::decode(array(bytes, len)?)?) }
    }
}
