//! Short groups of terms, which a place rounds many at a time.
//!
//! Reading a state from a device takes two frames for each group, while one frame can carry many
//! whole groups. But only their rounded results come back, so a group must be complete before it is
//! sent, and its terms wait here until then.

use exacta_array::{AlignedBytes, PackedTerms};
use exacta_core::{FormatId, Kind, Rounded, Rounding};

use super::Placement;
use crate::Result;

/// The most bytes of terms that wait.
const MOST_HELD: usize = 64 << 20;
/// A place is given about this many bytes at a time, since it copies them. That is hundreds of
/// frames, so the wait for the last reply costs little.
const BYTES_AT_ONCE: usize = 2 << 20;
/// What keeping one more group costs, besides its terms.
const OVERHEAD: usize = 64;

/// What each group gives: a sum or a dot product, rounded once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Goal {
    pub kind: Kind,
    pub to: FormatId,
    pub rounding: Rounding,
}

/// Groups that are numbered from 0, and start with no terms.
pub struct ShortGroups {
    pub goal: Goal,
    /// The bytes in one value.
    size: usize,
    most_terms: usize,
    /// The operands of each group, with the factors of a product side by side. A group that has
    /// been released has none.
    groups: Vec<Option<AlignedBytes>>,
    held: usize,
}

impl ShortGroups {
    /// `None` unless the place can round groups to this goal.
    pub fn new(placement: &dyn Placement, terms: FormatId, goal: Goal) -> Option<Self> {
        let most_terms = placement.longest_short_group(goal)?;
        Some(Self { goal, size: terms.size(), most_terms, groups: Vec::new(), held: 0 })
    }

    pub fn most_terms(&self) -> usize {
        self.most_terms
    }

    /// Whether there are enough groups to keep the place busy for a while.
    pub fn are_many(&self) -> bool {
        self.held + OVERHEAD * self.groups.len() >= BYTES_AT_ONCE / 2
    }

    pub fn resize(&mut self, groups: usize) {
        self.groups.resize(groups, Some(AlignedBytes::default()));
    }

    /// Whether the group would still be short with these terms, and memory has room for them.
    pub fn has_room(&self, group: usize, terms: PackedTerms<'_>) -> bool {
        let Some(operands) = &self.groups[group] else { return false };
        let more = terms.x.len() * self.goal.kind.arity();
        operands.bytes().len() + more <= self.most_terms * self.term_size()
            && self.held + more <= MOST_HELD
    }

    pub fn add(&mut self, group: usize, PackedTerms { x, y }: PackedTerms<'_>) {
        let operands = self.groups[group].as_mut().expect("the group has not been released");
        if self.goal.kind == Kind::Sum {
            operands.extend(x);
        } else {
            for (a, b) in x.chunks(self.size).zip(y.chunks(self.size)) {
                operands.extend(a);
                operands.extend(b);
            }
        }
        self.held += x.len() * self.goal.kind.arity();
    }

    /// Gives a group's terms to `add`, and holds no more of them.
    pub fn release(
        &mut self,
        group: usize,
        mut add: impl FnMut(PackedTerms<'_>) -> Result<()>,
    ) -> Result<()> {
        let Some(operands) = self.groups[group].take() else { return Ok(()) };
        self.held -= operands.bytes().len();
        operands.bytes().chunks(self.term_size()).try_for_each(|term| {
            add(PackedTerms { x: &term[..self.size], y: &term[term.len() - self.size..] })
        })
    }

    /// Gives `put` the number, the count of terms and the result of each group that has not been
    /// released, in no promised order. No groups remain.
    pub fn round(
        &mut self,
        placement: &mut dyn Placement,
        mut put: impl FnMut(usize, u64, Rounded<u64>),
    ) -> Result<()> {
        let operands = |group: usize| self.groups[group].as_ref().map(AlignedBytes::bytes);
        let len = |group: usize| operands(group).map_or(0, <[u8]>::len);
        // Only groups of one length share a frame. Padding with zeros could change a zero's sign.
        let mut order: Vec<_> =
            (0..self.groups.len()).filter(|&it| operands(it).is_some()).collect();
        order.sort_by_key(|&group| len(group));

        let mut rest = &order[..];
        while !rest.is_empty() {
            let mut bytes = 0;
            let fit = rest.iter().take_while(|&&group| {
                bytes += len(group) + OVERHEAD;
                bytes <= BYTES_AT_ONCE
            });
            let groups;
            (groups, rest) = rest.split_at(fit.count().max(1));
            let terms: Vec<_> = groups.iter().filter_map(|&group| operands(group)).collect();
            for (&group, result) in groups.iter().zip(placement.round_groups(self.goal, &terms)?) {
                put(group, (len(group) / self.term_size()) as u64, result);
            }
        }
        self.groups.clear();
        self.held = 0;
        Ok(())
    }

    fn term_size(&self) -> usize {
        self.size * self.goal.kind.arity()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_terms_that_wait_are_bounded() {
        let goal = Goal { kind: Kind::Dot, to: FormatId::F64, rounding: Rounding::Nearest };
        let most_terms = MOST_HELD / 16;
        let mut short = ShortGroups { goal, size: 8, most_terms, groups: Vec::new(), held: 0 };
        short.resize(2);
        let values = vec![0; MOST_HELD / 2];
        let terms = |count: usize| PackedTerms { x: &values[..8 * count], y: &values[..8 * count] };
        short.add(0, terms(most_terms - 1));
        assert!(short.has_room(1, terms(1)) && !short.has_room(1, terms(2)));

        short.release(0, |_| Ok(())).unwrap();
        assert!(short.has_room(1, terms(most_terms)) && !short.has_room(0, terms(1)));
    }
}
