//! How a reduction's results are dealt to panels, and which kernel fills those.

use exacta_core::certified::{self, Formula, Precision, WIDTH};

use super::loader::Tier;
use crate::Operands;
use crate::plan::Nest;

/// A run shorter than this does not pay for adding up a vector's lanes.
const SHORTEST_RUN: usize = 12;
/// Fewer results than this leave vectors empty.
const FEWEST_LANES: usize = 4;
/// Fewer long columns than this are quicker to copy out, each as a run.
const FEWEST_COLUMNS: usize = 12;
/// Short rows side by side, whose terms and their copies fit the nearest cache.
const SHORT_ROWS: usize = 128;
/// The terms in a panel of long rows, so that a row in doubt is still in cache for the next tier.
const PANEL_TERMS: usize = 1 << 15;
/// Accumulators add this many terms in the time that setting up a panel takes.
const SET_UP_TERMS: usize = 512;

#[derive(Debug)]
pub struct Layout {
    /// The loops over the results. A panel takes neighbours in the innermost.
    pub results: Nest,
    /// Whether those loops go against the memory, so that neighbouring runs share cache lines.
    pub is_reordered: bool,
    /// The most results in a panel.
    pub width: usize,
    pub first_tier: Tier,
    /// The fewest neighbours for which a pass with care is quicker than accumulators.
    pub fewest_with_care: usize,
    /// The most results that go to accumulators at a time.
    pub redo_width: usize,
}

impl Layout {
    /// `None` if accumulators alone are faster.
    pub fn choose(formula: Formula, operands: &Operands<'_>, is_alone: bool) -> Option<Self> {
        let plan = &operands.plan;
        let (count, run) = (plan.terms.len(), plan.terms.inner.len);
        let is_total = matches!(formula, Formula::SUM | Formula::Dot);
        if is_total && count * operands.results() < SET_UP_TERMS {
            return None;
        }
        let has_short_runs = run < SHORTEST_RUN;
        let is_reordered = has_short_runs && plan.results.inner.len < FEWEST_COLUMNS;
        let results = match is_reordered {
            true => plan.results.with_longest_runs(),
            false => plan.results.clone(),
        };
        let (lanes, are_columns) = (results.inner.len, plan.are_columns(results.inner));
        let is_short = count <= longest_with_care(formula);
        // Long columns that are in doubt are best redone together, and short ones alone.
        let redo_width = if is_short { 1 } else { plan.best_width(results.inner) };

        let (first_tier, width, fewest_with_care) = if are_columns && lanes >= FEWEST_COLUMNS {
            (Tier::Across(Precision::Fast), WIDTH, 1)
        } else if has_short_runs && lanes >= FEWEST_LANES {
            (Tier::Across(Precision::Fast), SHORT_ROWS, 1)
        } else if has_short_runs && count > run
            || certified::is_run_better_exact(formula, operands.format.id(), count)
        {
            return None;
        } else {
            // Threads share the terms of a panel, so they need a large one.
            let width = if are_columns || !is_alone { WIDTH } else { PANEL_TERMS / count };
            (Tier::Along, width.clamp(1, WIDTH), if is_short { FEWEST_LANES } else { usize::MAX })
        };
        Some(Self { results, is_reordered, width, first_tier, fewest_with_care, redo_width })
    }
}

/// The most terms in a row for which a pass with care beats an accumulator, whose last step is the
/// costly one.
fn longest_with_care(formula: Formula) -> usize {
    match formula {
        Formula::SUM | Formula::Dot => 192,
        _ if formula.needs_values() && formula.needs_products() => 2048,
        _ => 1024,
    }
}
