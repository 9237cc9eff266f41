//! The long integer, with its carries deferred.
//!
//! Limb `i` has weight `2^(32·i)` but is 64 bits wide and signed. A term therefore lands in a few
//! limbs with no carry chain and no branch on its sign, and the spare bits absorb about a thousand
//! terms before a carry pass is due.

use core::hint::select_unpredictable;

use crate::FormatId;
use crate::format::Value;

/// The load bounds what has been added to any limb, in units of 2^52. A piece of this many bits, at
/// any offset, adds less than one unit to each of two limbs.
const PIECE_BITS: u32 = 53;
/// A significand this short is cheaper to shift whole into one limb, at eight units of load.
const SHORT_BITS: u32 = 24;
/// The load at which carries must be propagated. It is just under half of what a limb can hold,
/// because the other half is reserved for terms that are added one at a time.
const MAX_LOAD: u32 = 1016;

/// An array of limbs, sized at compile time or at run time.
pub(crate) trait LimbStore: AsRef<[i64]> + AsMut<[i64]> {}

impl<S: AsRef<[i64]> + AsMut<[i64]> + ?Sized> LimbStore for S {}

#[derive(Clone)]
pub(crate) struct Limbs<S: ?Sized> {
    /// The load since the last carry pass, not counting terms that were added one at a time.
    load: u32,
    limbs: S,
}

impl<S> Limbs<S> {
    /// `limbs` must be free of carries: none outside 32 bits.
    pub const fn new(limbs: S) -> Self {
        Self { load: 0, limbs }
    }
}

impl<S: LimbStore + ?Sized> Limbs<S> {
    /// Makes room for up to `wanted` terms of a slice, and returns how many. That is at least one.
    #[inline(always)]
    pub fn reserve(&mut self, wanted: usize, format: FormatId) -> usize {
        let reserved = wanted.min((MAX_LOAD / load(format)) as usize);
        self.add_load(reserved as u32 * load(format));
        reserved
    }

    /// Makes room for terms that are added one at a time, and returns how many. This replaces any
    /// earlier such reservation.
    #[inline(always)]
    pub fn reserve_singles(&mut self, format: FormatId, empty: bool) -> u32 {
        if !empty {
            self.carry();
        }
        MAX_LOAD / load(format)
    }

    #[inline(always)]
    fn add_load(&mut self, load: u32) {
        if self.load + load > MAX_LOAD {
            self.carry();
        }
        self.load += load;
    }

    #[inline(always)]
    fn carry(&mut self) {
        carry(self.limbs.as_mut());
        self.load = 0;
    }

    /// Adds to one limb, for which there must be room.
    #[inline(always)]
    pub fn add_to_limb(&mut self, index: u32, by: i64) {
        add_to_limb(self.limbs.as_mut(), index, by);
    }

    /// Adds `±significand · 2^offset`, for which there must be room.
    #[inline(always)]
    pub fn deposit(&mut self, negative: bool, significand: u128, precision: u32, offset: u32) {
        let limbs = self.limbs.as_mut();
        let signed =
            |piece: u64| select_unpredictable(negative, -piece.cast_signed(), piece.cast_signed());
        if precision <= SHORT_BITS {
            return add_to_limb(limbs, offset / 32, signed(significand as u64) << (offset % 32));
        }
        // This is unrolled because the compiler would split a loop on the sign, which brings the
        // branch back.
        let piece = |at: u32| signed((significand >> at) as u64 & ((1 << PIECE_BITS) - 1));
        place(limbs, piece(0), offset);
        if precision > PIECE_BITS {
            place(limbs, piece(PIECE_BITS), offset + PIECE_BITS);
        }
        if precision > 2 * PIECE_BITS {
            place(limbs, piece(2 * PIECE_BITS), offset + 2 * PIECE_BITS);
        }
    }

    /// Adds `total · 2^offset`, where the total has at most 106 bits. If the offset is negative,
    /// the bits that it shifts out must be zeros.
    #[cfg(vector)]
    pub fn add_wide(&mut self, total: i128, offset: i32) {
        if total == 0 {
            return;
        }
        let magnitude = total.unsigned_abs().unbounded_shr(offset.min(0).unsigned_abs());
        self.add_load(1);
        self.deposit(total < 0, magnitude, 2 * PIECE_BITS, offset.max(0).unsigned_abs());
    }

    /// Adds an integer of the same length.
    pub fn merge(&mut self, other: &Limbs<impl LimbStore + ?Sized>) {
        self.add_load(1);
        for (limb, digit) in self.limbs.as_mut().iter_mut().zip(other.digits()) {
            *limb += digit;
        }
    }

    /// The canonical form: 32-bit digits from the lowest, unsigned but for the last.
    pub fn digits(&self) -> impl Iterator<Item = i64> {
        let limbs = self.limbs.as_ref();
        let mut carry = 0;
        limbs.iter().enumerate().map(move |(index, limb)| {
            let total = limb + carry;
            carry = total >> 32;
            if index + 1 == limbs.len() { total } else { total & 0xFFFF_FFFF }
        })
    }

    /// Whether the integer is negative, and the 32-bit digits of its absolute value.
    pub fn sign_and_magnitude(&self) -> (bool, impl Iterator<Item = u32>) {
        let negative = is_negative(self.limbs.as_ref());
        (negative, magnitude(self.limbs.as_ref(), negative))
    }

    /// The integer times `2^quantum`, cut to its top 97 bits or more with the rest made sticky.
    /// `None` for zero.
    #[inline]
    pub fn value(&self, quantum: i32) -> Option<Value> {
        leading_bits(self.limbs.as_ref(), quantum)
    }
}

/// The most load that one term or product adds to any limb.
#[inline(always)]
fn load(format: FormatId) -> u32 {
    if format.range().precision <= SHORT_BITS { 8 } else { 1 }
}

#[inline(always)]
fn place(limbs: &mut [i64], piece: i64, offset: u32) {
    let (index, shift) = (offset / 32, offset % 32);
    add_to_limb(limbs, index, ((piece as u32) << shift).into());
    add_to_limb(limbs, index + 1, piece >> (32 - shift));
}

#[inline(always)]
fn add_to_limb(limbs: &mut [i64], index: u32, by: i64) {
    // The layout leaves 64 bits above every term. `get_mut` keeps panic code out of firmware.
    debug_assert!((index as usize) < limbs.len());
    if let Some(limb) = limbs.get_mut(index as usize) {
        *limb += by;
    }
}

#[inline(never)]
fn carry(limbs: &mut [i64]) {
    let Some((top, rest)) = limbs.split_last_mut() else { return };
    let mut carry = 0;
    for limb in rest {
        let total = *limb + carry;
        (*limb, carry) = (total & 0xFFFF_FFFF, total >> 32);
    }
    *top += carry;
}

fn is_negative(limbs: &[i64]) -> bool {
    limbs.iter().fold(0, |carry, limb| (limb + carry) >> 32) < 0
}

/// The digits of the absolute value, from the lowest; one more than there are limbs.
fn magnitude(limbs: &[i64], negative: bool) -> impl Iterator<Item = u32> {
    let mut carry = 0;
    limbs.iter().chain(&[0]).map(move |&limb| {
        let total = carry + if negative { -limb } else { limb };
        carry = total >> 32;
        total as u32
    })
}

fn leading_bits(limbs: &[i64], quantum: i32) -> Option<Value> {
    // Ordinary data touch a handful of limbs, and skipping the rest is most of a short sum's time.
    let mut used = limbs;
    while let Some(([0, 0, 0, 0], rest)) = used.split_first_chunk() {
        used = rest;
    }
    let skipped = limbs.len() - used.len();
    while let Some((rest, [0, 0, 0, 0])) = used.split_last_chunk() {
        used = rest;
    }

    let negative = is_negative(used);
    let (mut window, mut sticky) = (0u128, false);
    let mut exponent = quantum + 32 * (skipped as i32 - 4);
    let mut value = None;
    for digit in magnitude(used, negative) {
        sticky |= window as u32 != 0;
        window = window >> 32 | u128::from(digit) << 96;
        exponent += 32;
        if digit != 0 {
            value = Some(Value::Finite {
                negative,
                significand: window | u128::from(sticky),
                exponent,
            });
        }
    }
    value
}
