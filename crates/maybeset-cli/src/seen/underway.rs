//! The lines that have been judged, and wait for delivery before they enter the state.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Result;
use maybeset::key::KeyHash;
use maybeset::prelude::*;

use super::hash_set::HashSet;
use crate::{filling, window};

/// A line's hash, and how much output must be delivered before it is recorded.
type Line = (KeyHash, u64);

pub trait Underway: Send {
    /// Tells which of `hashes` are new, to `state` and to the lines underway.
    fn choose(
        &mut self,
        state: &AnyFilter,
        hashes: &[KeyHash],
        is_new: &mut Vec<bool>,
    ) -> Result<()>;

    /// Takes a line of the last `choose`, in order. The output up to it ends at `end`.
    fn push(&mut self, hash: KeyHash, is_new: bool, end: u64);

    /// The lines, oldest first.
    fn lines(&self) -> &VecDeque<Line>;

    /// Moves the oldest `count` lines into `state`.
    fn record(&mut self, state: &mut AnyFilter, count: usize) -> Result<()>;
}

/// What suits this state.
pub fn for_state(state: &AnyFilter) -> Box<dyn Underway> {
    if !state.kind().expires {
        return Box::<NewLines>::default();
    }
    Box::new(EveryLine {
        ahead: state.clone(),
        lines: VecDeque::new(),
        chunks: VecDeque::new(),
    })
}

/// A state that never forgets needs only the lines that are printed.
#[derive(Default)]
struct NewLines {
    lines: VecDeque<Line>,
    hashes: HashSet,
}

impl Underway for NewLines {
    fn choose(
        &mut self,
        state: &AnyFilter,
        hashes: &[KeyHash],
        is_new: &mut Vec<bool>,
    ) -> Result<()> {
        is_new.resize(hashes.len(), false);
        state.contains_many_unchecked(hashes, is_new);
        for (answer, &hash) in is_new.iter_mut().zip(hashes) {
            let was_seen = *answer;
            *answer = !was_seen && self.hashes.insert(hash);
        }
        Ok(())
    }

    fn push(&mut self, hash: KeyHash, is_new: bool, end: u64) {
        if is_new {
            self.lines.push_back((hash, end));
        }
    }

    fn lines(&self) -> &VecDeque<Line> {
        &self.lines
    }

    fn record(&mut self, state: &mut AnyFilter, count: usize) -> Result<()> {
        let hashes: Vec<_> = self.lines.drain(..count).map(|line| line.0).collect();
        if self.lines.len() < count {
            self.hashes.clear();
            self.hashes.extend(self.lines.iter().map(|line| line.0));
        } else {
            hashes.iter().for_each(|hash| _ = self.hashes.remove(hash));
        }
        filling::insert(state, &hashes, &mut Vec::new())
    }
}

/// In a window, a repeat renews its line and ages the others. So a copy of the state takes every
/// line at once and gives the answers, and the state follows it as lines are delivered.
struct EveryLine {
    ahead: AnyFilter,
    lines: VecDeque<Line>,
    /// For each chunk, how many of `lines` are its own, and when it came.
    chunks: VecDeque<(usize, Duration)>,
}

impl Underway for EveryLine {
    fn choose(&mut self, _: &AnyFilter, hashes: &[KeyHash], is_new: &mut Vec<bool>) -> Result<()> {
        let now = window::now();
        window::advance(&mut self.ahead, now);
        filling::insert(&mut self.ahead, hashes, is_new)?;
        self.chunks.push_back((hashes.len(), now));
        Ok(())
    }

    fn push(&mut self, hash: KeyHash, _: bool, end: u64) {
        self.lines.push_back((hash, end));
    }

    fn lines(&self) -> &VecDeque<Line> {
        &self.lines
    }

    fn record(&mut self, state: &mut AnyFilter, mut count: usize) -> Result<()> {
        while let Some((left, time)) = self
            .chunks
            .front_mut()
            .filter(|chunk| count > 0 || chunk.0 == 0)
        {
            let (taken, time) = (count.min(*left), *time);
            (count, *left) = (count - taken, *left - taken);
            self.chunks.pop_front_if(|chunk| chunk.0 == 0);
            let hashes: Vec<_> = self.lines.drain(..taken).map(|line| line.0).collect();
            window::advance(state, time);
            filling::insert(state, &hashes, &mut Vec::new())?;
        }
        Ok(())
    }
}
