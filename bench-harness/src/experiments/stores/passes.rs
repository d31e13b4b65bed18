//! Timed passes of queries, each answer checked.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Timing;
use super::store::{Kind, Names, Set, Store};
use crate::contender::{Contender, Instance, SLICE, Spec};
use crate::format;
use crate::settings::Settings;
use crate::timing::{Spread, before_growth, interleave, nanoseconds};
use crate::workload::Draws;

/// The free names that measure the filter's rate: 2,600 false positives at 1%, which is ±4%.
const RATE_QUERIES: u64 = 1 << 18;

/// A pass goes on for about this long, making and checking names included.
const PASS: Duration = Duration::from_millis(2);

/// A scan of more names than this takes so long that three rounds must do.
const LONG_SCAN: u64 = 2_000_000;

/// One way to put the query.
#[derive(Clone, Copy)]
struct Task {
    hit_ratio: f64,
    filtered: bool,
}

/// What some queries cost, and how many of them got past the filter.
#[derive(Clone, Copy, Default)]
struct Tally {
    ns: f64,
    queries: u64,
    reached: u64,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.ns += other.ns;
        self.queries += other.queries;
        self.reached += other.reached;
    }
}

/// Answers each name, and tallies the time. It is called once a slice, never once a name.
type Asker<'a> = dyn FnMut(&[&[u8]], bool, &mut [bool]) -> Result<Tally> + 'a;

pub(super) fn full_filter(
    contender: &Contender,
    spec: Spec,
    names: &Names,
) -> Result<Box<dyn Instance>> {
    let mut filter = contender.build(&before_growth(contender, spec))?;
    names
        .workload
        .fill(&mut *filter, contender.filling_call(), 0..names.count)?;
    filter.try_seal().map(|()| filter)
}

/// A full filter, its own timings, and the means to time stores behind it.
pub(super) struct Bench<'a> {
    /// What all its rows have in common.
    template: Timing,
    names: &'a Names,
    filter: Box<dyn Instance>,
    rounds: u32,
    hit_ratios: Vec<f64>,
    draws: RefCell<Draws>,
    /// The filter with nothing behind it, at each hit ratio.
    pub filter_rows: Vec<Timing>,
    measured_fpr: f64,
}

impl<'a> Bench<'a> {
    pub fn new(
        settings: &Settings,
        contender: &str,
        spec: Spec,
        names: &'a Names,
        filter: Box<dyn Instance>,
    ) -> Result<Self> {
        let (usual, n) = ([0.0, 0.1, 0.25, 0.5, 0.75, 1.0], names.count);
        let free = (names.workload.available() - n).min(RATE_QUERIES);
        let mut bench = Self {
            template: Timing {
                seed: spec.seed,
                contender: contender.to_owned(),
                n,
                target_fpr: spec.fpr()?,
                ..Timing::default()
            },
            measured_fpr: names.workload.found(&*filter, n..n + free) as f64 / free as f64,
            names,
            filter,
            rounds: settings.preset.pick(5, 11),
            hit_ratios: settings.axis(&settings.hit_ratio, &usual, &usual),
            draws: RefCell::new(Draws::new(spec.seed)),
            filter_rows: Vec::new(),
        };
        // With a store that says yes to everything, the answers are the filter's own.
        let rows = bench.run(
            contender,
            &bench.tasks(&[true]),
            bench.rounds,
            &mut bench.asker(|_| Ok(true)),
            Self::mixed,
        )?;
        bench.filter_rows = rows;
        Ok(bench)
    }

    /// The store alone and behind the filter, at each hit ratio.
    pub fn time(&self, kind: Kind, store: &Store) -> Result<Vec<Timing>> {
        let mut asker = match &store.set {
            Set::List(list) => self.asker(|name| Ok(list.iter().any(|other| **other == *name))),
            Set::Tree(tree) => self.asker(|name| Ok(tree.contains(name))),
            Set::Trie(trie) => self.asker(|name| Ok(trie.contains(name))),
            Set::Hash(table) => self.asker(|name| Ok(table.contains(name))),
            #[cfg(feature = "sqlite")]
            Set::Sqlite(table) => {
                let mut query = table.query(kind)?;
                self.asker(move |name| query.contains(name))
            }
        };
        if kind.scans() {
            return self.weighted(kind, &mut asker);
        }
        let tasks = self.tasks(&[false, true]);
        self.run(&kind.name(), &tasks, self.rounds, &mut asker, Self::mixed)
    }

    fn tasks(&self, filtered: &[bool]) -> Vec<Task> {
        let at = |&hit_ratio| {
            filtered.iter().map(move |&filtered| Task {
                hit_ratio,
                filtered,
            })
        };
        self.hit_ratios.iter().flat_map(at).collect()
    }

    /// Compiles the loops for one store, so that only the filter costs a virtual call per name.
    fn asker<'s>(&'s self, mut contains: impl FnMut(&[u8]) -> Result<bool> + 's) -> Box<Asker<'s>> {
        let filter = &*self.filter;
        Box::new(move |names, filtered, answers| {
            let (mut reached, mut outcome) = (0, Ok(()));
            let ns = nanoseconds(|| {
                outcome = names.iter().zip(answers).try_for_each(|(name, answer)| {
                    let asks = !filtered || filter.contains_bytes(name);
                    reached += u64::from(asks);
                    *answer = asks && contains(name)?;
                    Ok(())
                });
            });
            outcome.map(|()| Tally {
                ns,
                queries: names.len() as u64,
                reached,
            })
        })
    }

    /// Interleaves the tasks. A pass draws and asks until its time is up.
    fn run(
        &self,
        store: &str,
        tasks: &[Task],
        rounds: u32,
        asker: &mut Asker<'_>,
        draw: fn(&Self, f64) -> Vec<u64>,
    ) -> Result<Vec<Timing>> {
        let mut totals = vec![Tally::default(); tasks.len()];
        let spreads = interleave(rounds, tasks.len(), |turn| {
            let (task, start, mut pass) = (tasks[turn], Instant::now(), Tally::default());
            while pass.queries == 0 || start.elapsed() < PASS {
                let numbers = draw(self, task.hit_ratio);
                pass.add(self.ask(
                    numbers,
                    task.filtered,
                    store != self.template.contender,
                    asker,
                )?);
            }
            totals[turn].add(pass);
            Ok(pass.ns / pass.queries as f64)
        })?;
        let row = |((task, spread), total): ((&Task, Spread), Tally)| Timing {
            store: store.to_owned(),
            hit_ratio: task.hit_ratio,
            filtered: task.filtered,
            store_share: format::rounded(total.reached as f64 / total.queries as f64, 4),
            ns: spread.median,
            ns_low: spread.low,
            ns_high: spread.high,
            round_ns: spread.rounds,
            ..self.template.clone()
        };
        Ok(tasks.iter().zip(spreads).zip(totals).map(row).collect())
    }

    fn ask(
        &self,
        numbers: Vec<u64>,
        filtered: bool,
        is_exact: bool,
        asker: &mut Asker<'_>,
    ) -> Result<Tally> {
        let names = self.names;
        let truths: Vec<bool> = numbers.iter().map(|&number| number < names.count).collect();
        // Starts out wrong, so that an answer that is never written is caught.
        let mut answers: Vec<bool> = truths.iter().map(|is_taken| !is_taken).collect();
        let tally = names.with(numbers, |names| asker(names, filtered, &mut answers))?;
        check(&truths, &answers, is_exact)?;
        Ok(tally)
    }

    /// A scan is too slow to meet its share of false positives by chance. So misses and hits are
    /// timed apart, and weighted by the hit ratio and the filter's measured rate.
    fn weighted(&self, kind: Kind, asker: &mut Asker<'_>) -> Result<Vec<Timing>> {
        let is_long = self.names.count > LONG_SCAN;
        let rounds = if is_long { 3 } else { self.rounds };
        let tasks = [0.0, 1.0].map(|hit_ratio| Task {
            hit_ratio,
            filtered: false,
        });
        let timed = self.run(&kind.name(), &tasks, rounds, asker, Self::one_scan)?;
        let (miss, hit) = (&timed[0], &timed[1]);
        let rows = self.filter_rows.iter().flat_map(|filter| {
            [None, Some((filter, self.measured_fpr))]
                .map(|front| weigh(miss, hit, filter.hit_ratio, front))
        });
        Ok(rows.collect())
    }

    fn draw(&self, hit_ratio: f64, count: usize) -> Vec<u64> {
        self.draws
            .borrow_mut()
            .next(&self.names.workload, self.names.count, hit_ratio, count)
    }

    /// A slice of numbers, each taken with probability `hit_ratio`.
    fn mixed(&self, hit_ratio: f64) -> Vec<u64> {
        self.draw(hit_ratio, SLICE)
    }

    /// One free name, or two taken ones as far from the start as from the end. Their mean is then
    /// that of all taken names, wherever they lie.
    fn one_scan(&self, hit_ratio: f64) -> Vec<u64> {
        let mut numbers = self.draw(hit_ratio, 1);
        numbers.extend((self.names.count - 1).checked_sub(numbers[0]));
        numbers
    }
}

fn check(truths: &[bool], answers: &[bool], is_exact: bool) -> Result<()> {
    for (&is_taken, &answer) in truths.iter().zip(answers) {
        ensure!(answer || !is_taken, "a name that is taken was called free");
        ensure!(
            !is_exact || answer == is_taken,
            "a name that is free was called taken"
        );
    }
    Ok(())
}

/// The mean cost of a query, alone or behind a filter of that timing and rate.
fn weigh(miss: &Timing, hit: &Timing, hit_ratio: f64, front: Option<(&Timing, f64)>) -> Timing {
    let misses = (1.0 - hit_ratio) * front.map_or(1.0, |(_, fpr)| fpr);
    let mix = |ns: fn(&Timing) -> f64| {
        let filter = front.map_or(0.0, |(filter, _)| ns(filter));
        format::rounded(filter + hit_ratio * ns(hit) + misses * ns(miss), 4)
    };
    Timing {
        hit_ratio,
        filtered: front.is_some(),
        weighted: true,
        round_ns: String::new(),
        store_share: format::rounded(hit_ratio + misses, 4),
        ns: mix(|row| row.ns),
        ns_low: mix(|row| row.ns_low),
        ns_high: mix(|row| row.ns_high),
        ..miss.clone()
    }
}

#[cfg(test)]
mod tests;
