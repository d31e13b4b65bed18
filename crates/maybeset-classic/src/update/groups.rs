//! Batch updates, eight keys at a time.
//!
//! ```text
//! for each group of eight keys:
//!     list its cells with vector arithmetic, one row for each probe, and prefetch them
//!     change the cells that were listed a few groups ago
//! ```

use fearless_simd::prelude::*;

use super::{Update, apply};
use crate::sequence::{LANES, advance_lanes, first_terms};
use crate::{Cell, Probes};
use maybeset_core::kernel::pipeline::{take_answers, with_scratch};
use maybeset_core::kernel::tuning::ROWS_AHEAD;
use maybeset_core::kernel::{Isa, Prefetcher};
use maybeset_core::with_simd;

/// One cell of each key of a group.
type Row = [u32; LANES];

impl<C: Cell> Probes<C> {
    /// Lists each group's cells in a ring, and applies them a few groups later. Reading cells back
    /// costs half as much as taking them out of the vectors. A small filter is not prefetched.
    pub(super) fn update_groups<U: Update, const IS_SMALL: bool>(
        self,
        isa: Isa,
        bytes: &mut [u8],
        groups: &[[u64; LANES]],
        mut answers: Option<&mut [bool]>,
    ) {
        let (k, prefetcher) = (self.k as usize, Prefetcher::new(bytes));
        let lag = if IS_SMALL { 1 } else { ROWS_AHEAD.div_ceil(k) }.min(groups.len());
        let fetch = move |row: Row| {
            row.into_iter()
                .for_each(|cell| prefetcher.fetch(Self::byte_of(cell.into())))
        };
        with_scratch((lag + 1).min(groups.len()) * k * LANES, |cells| {
            let ring = cells.as_chunks_mut().0;
            with_simd!(isa, simd => {
                let len = ring.len();
                let after = |start: usize| if start + k == len { 0 } else { start + k };
                let (mut listed, mut applied) = (0, 0);
                for step in 0..groups.len() + lag {
                    let mut ahead = &[][..];
                    if let Some(group) = groups.get(step) {
                        self.list::<IS_SMALL, _>(simd, group, &mut ring[listed..][..k]);
                        ahead = if IS_SMALL { &[] } else { &ring[listed..][..k] };
                        listed = after(listed);
                    }
                    if step < lag {
                        ahead.iter().copied().for_each(fetch);
                    } else {
                        let answers = take_answers(&mut answers, LANES);
                        apply_group::<U>(bytes, &ring[applied..][..k], answers, ahead, fetch);
                        applied = after(applied);
                    }
                }
            });
        });
    }

    /// Writes a row for each probe of a group of keys.
    #[inline(always)]
    fn list<const IS_SMALL: bool, S: Simd>(self, simd: S, group: &[u64; LANES], rows: &mut [Row]) {
        let mut terms = first_terms(simd, group);
        for row in rows {
            *row = *self.pick::<IS_SMALL, S>(simd, terms[0], || terms[1]);
            terms = advance_lanes(terms);
        }
    }
}

/// Applies `U` to a group of keys, as if to one after another. In between it calls `fetch` on the
/// rows `ahead`: one row at a time keeps memory busier than single cells or whole groups do.
#[inline(always)]
fn apply_group<U: Update>(
    bytes: &mut [u8],
    rows: &[Row],
    mut answers: Option<&mut [bool]>,
    ahead: &[Row],
    fetch: impl Fn(Row),
) {
    let mut ahead = ahead.iter().copied();
    // The order matters only to an insert's answer, and to a removal that is refused.
    if U::UNDO.is_some() || answers.is_none() {
        let refused = change_rows::<U>(bytes, rows, || ahead.next().into_iter().for_each(&fetch));
        let (Some(changed), Some(undo)) = (refused, U::UNDO) else {
            return answers.unwrap_or_default().fill(true);
        };
        for &cell in &rows.as_flattened()[..changed] {
            undo(bytes, cell.into());
        }
    }
    for key in 0..LANES {
        ahead
            .by_ref()
            .take(rows.len().div_ceil(LANES))
            .for_each(&fetch);
        let answer = apply::<U>(bytes, rows.iter().map(|row| row[key].into()));
        if let Some(answers) = &mut answers {
            answers[key] = answer;
        }
    }
}

/// Changes cells up to the first that refuses, and returns its index.
#[inline(always)]
fn change_rows<U: Update>(
    bytes: &mut [u8],
    rows: &[Row],
    mut before_row: impl FnMut(),
) -> Option<usize> {
    // A row is copied before any of its cells changes, or each read would wait for the last store.
    for (index, &row) in rows.iter().enumerate() {
        before_row();
        for (key, cell) in row.into_iter().enumerate() {
            if U::change(bytes, cell.into()) && U::UNDO.is_some() {
                return Some(index * LANES + key);
            }
        }
    }
    None
}
