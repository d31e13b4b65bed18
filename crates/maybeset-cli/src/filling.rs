//! Putting keys in a filter, and refusing to overfill it.

use anyhow::Result;
use maybeset::build::{PastCapacity, Target};
use maybeset::key::KeyHash;
use maybeset::prelude::*;

use crate::recipe::Recipe;
use crate::{kinds, text, window};

/// Inserts in order. It fails if the filter can tell that it is full.
pub fn insert(filter: &mut AnyFilter, hashes: &[KeyHash], was_new: &mut Vec<bool>) -> Result<()> {
    was_new.resize(hashes.len(), false);
    let inserted = filter.try_insert_many_unchecked(hashes, Some(was_new));
    inserted.map_err(|error| match error {
        maybeset::Error::Full { max_keys, fpr } => anyhow::anyhow!(
            "a {} filter keeps a rate of {} for at most {} keys; \
             a higher --fpr allows more",
            kinds::of(filter),
            text::rate(fpr),
            text::count(max_keys)
        ),
        other => other.into(),
    })
}

/// A filter, with a count of what goes into it.
pub struct Filling {
    pub filter: AnyFilter,
    keys_before: u64,
    inserts_before: Option<u64>,
    keys_read: u64,
    keys_new: u64,
    /// The keys read since a filter that counts its inserts reached its capacity, at most.
    keys_refused: u64,
    was_new: Vec<bool>,
}

impl Filling {
    /// `filter` already holds about `keys_before` keys.
    pub fn new(filter: AnyFilter, keys_before: u64) -> Self {
        Self {
            inserts_before: window::inserts_held(&filter),
            filter,
            keys_before,
            keys_read: 0,
            keys_new: 0,
            keys_refused: 0,
            was_new: Vec::new(),
        }
    }

    pub fn insert(&mut self, hashes: &[KeyHash]) -> Result<()> {
        window::keep_time(&mut self.filter);
        match insert(&mut self.filter, hashes, &mut self.was_new) {
            // The rest are still counted, to say what capacity would hold them.
            Err(error)
                if matches!(
                    error.downcast_ref(),
                    Some(maybeset::Error::AtCapacity { .. })
                ) =>
            {
                self.keys_refused += hashes.len() as u64;
            }
            other => other?,
        }
        self.keys_read += hashes.len() as u64;
        self.keys_new += self.was_new.iter().map(|&new| u64::from(new)).sum::<u64>();
        Ok(())
    }

    /// The filter's window of keys, if the keys inserted have pushed others out of it.
    pub fn outrun_window(&self) -> Option<window::Window> {
        let has_forgotten =
            window::inserts_held(&self.filter)? < self.inserts_before? + self.keys_read;
        window::Window::of(&self.filter).filter(|_| has_forgotten)
    }

    /// What is wrong, if the keys inserted have overfilled the filter.
    pub fn overfill(&self) -> Option<Overfill> {
        if self.keys_refused > 0 {
            let target = self.filter.target()?;
            return Some(Overfill {
                cause: format!(
                    "too many keys for a capacity of {}: a {} filter takes no more, and repeats count",
                    text::count(target.capacity),
                    kinds::of(&self.filter),
                ),
                remedy: remedy(
                    &self.filter,
                    target,
                    target.capacity.max(1) + self.keys_refused,
                ),
            });
        }
        if self.keys_new == 0 {
            return None;
        }
        // Counting the keys that were new, unlike estimating from the bits, never blames a tiny
        // filter that is within its capacity but unlucky.
        let (fewest, most) = (
            self.keys_before + self.keys_new,
            self.keys_before + self.keys_read,
        );
        Overfill::of(&self.filter, fewest, most)
    }
}

/// Whether a fixed-size filter is past both its capacity and twice its target rate.
pub fn is_overfull(target: Target, keys: u64, fpr: f64) -> bool {
    keys > target.capacity && fpr > 2.0 * target.fpr
}

/// The first line of the refusal.
pub fn too_many_keys(target: Target, fpr: f64) -> String {
    format!(
        "too many keys for a capacity of {}: the false-positive rate would be {}, against a target of {}",
        text::count(target.capacity),
        text::rate(fpr),
        text::rate(target.fpr),
    )
}

/// A filter that [`is_overfull`], or that refused keys.
pub struct Overfill {
    cause: String,
    /// A filter that would hold all the keys.
    pub remedy: Recipe,
}

impl Overfill {
    /// Judges a filter that holds between `fewest` and `most` distinct keys.
    pub fn of(filter: &AnyFilter, fewest: u64, most: u64) -> Option<Self> {
        let (kind, target) = (kinds::of(filter), filter.target()?);
        if kind.profile.past_capacity != PastCapacity::RateRises || fewest <= target.capacity {
            return None;
        }
        let fpr = filter.current_fpr();
        // `most` counts repeats. The bits do not, but say little once most of them are set.
        let estimate = if fpr < 0.5 {
            filter.estimated_len()
        } else {
            most
        };
        let needed = most.min(estimate.saturating_add(estimate / 10)).max(fewest);
        is_overfull(target, fewest, fpr).then(|| Self {
            cause: too_many_keys(target, fpr),
            remedy: remedy(filter, target, needed),
        })
    }

    /// The refusal. `advice` leads to `command`, which has a line to itself.
    pub fn error(&self, advice: &str, command: &str) -> anyhow::Error {
        anyhow::anyhow!(
            "{}\nNothing was changed. {advice}:\n  {command}",
            self.cause
        )
    }
}

/// A filter like this one, with room for `keys`.
fn remedy(filter: &AnyFilter, target: Target, keys: u64) -> Recipe {
    Recipe {
        kind: kinds::of(filter),
        capacity: round_up(keys),
        period: filter.period(),
        fpr: target.fpr,
        seed: None,
        ignores_case: filter.hasher().ignores_ascii_case(),
    }
}

/// Up to two significant digits.
fn round_up(count: u64) -> u64 {
    let step = 10_u64.pow(count.max(10).ilog10() - 1);
    count.checked_next_multiple_of(step).unwrap_or(count)
}
