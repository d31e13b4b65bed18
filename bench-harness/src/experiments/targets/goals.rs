//! The table of speed targets, and the verdict on a timing.

use crate::contender::Call::{self, Batch, Single};
use crate::contender::Operation::{self, Insert, Lookup, Remove};
use crate::contender::Origin;
use crate::records::groups;
use crate::timing::{Level, Row};
use crate::workload::KeyKind;

type Names = &'static [&'static str];

const ALL: &[Operation] = &Operation::ALL;
const LOOKUPS: &[Operation] = &[Lookup];
const CHANGES: &[Operation] = &[Insert, Remove];

const BLOCKED: Names = &["sbbf-rs-safe", "bloomcraft-blocked"];
const CLASSIC: Names = &["fastbloom", "bloomcraft", "bloomfilter", "fastbloom-rs"];
const COUNTING: Names = &["bloomcraft-counting", "fastbloom-rs-counting"];
const SCALABLE: Names = &["bloomcraft-scalable", "growable-bloom-filter"];
const REMOVING: Names = &["autoscale-cuckoo", "cuckoofilter", "qfilter"];

/// The least throughput of one of our filters, as a multiple of that of its fastest rival.
pub(super) struct Goal {
    /// A name such as `classic k=9` means that filter built from m and k.
    pub ours: &'static str,
    pub against: Names,
    operations: &'static [Operation],
    call: Call,
    is_for_text: bool,
    /// In cache, and in main memory.
    ratios: [f64; 2],
}

/// Filters that are timed in one race, and what is wanted of ours.
pub(super) struct Case {
    pub name: &'static str,
    /// The target rates at which it runs by default, and the one that those of `--fpr` must be below.
    pub rates: Vec<f64>,
    pub below: f64,
    pub goals: Vec<Goal>,
}

#[rustfmt::skip]
pub(super) fn cases() -> Vec<Case> {
    let case = |name, rates: &[f64], goals: Vec<Vec<Goal>>| {
        Case { name, rates: rates.to_vec(), below: 1.0, goals: goals.into_iter().flatten().collect() }
    };
    let goals = |ours, against, lines: &[(&'static [Operation], Call, [f64; 2])]| {
        let goal = |&(operations, call, ratios)| Goal { ours, against, operations, call, is_for_text: false, ratios };
        Vec::from_iter(lines.iter().map(goal))
    };
    let text = |ours, against, single| {
        let both = goals(ours, against, &[(ALL, Batch, [1.25, 3.0]), (ALL, Single, [single; 2])]);
        Vec::from_iter(both.into_iter().map(|goal| Goal { is_for_text: true, ..goal }))
    };
    let free_bits = |ours, against| goals(ours, against, &[(&[Lookup, Insert], Batch, [1.5; 2])]);
    let one_more_probe = [(LOOKUPS, Single, [0.7; 2]), (LOOKUPS, Batch, [0.7; 2])];
    vec![
        case("blocked", &[0.01], vec![
            goals("blocked", BLOCKED, &[(ALL, Batch, [2.0, 5.0]), (ALL, Single, [1.0; 2])]),
            goals("blocked", &["boost-blocked"], &[(ALL, Batch, [1.25; 2]), (ALL, Single, [1.0; 2])]),
            text("blocked", BLOCKED, 0.9),
        ]),
        case("classic", &[0.01], vec![
            goals("classic", CLASSIC, &[(LOOKUPS, Batch, [4.0; 2]), (CHANGES, Batch, [2.0, 3.0])]),
            goals("classic", CLASSIC, &[(LOOKUPS, Single, [1.5; 2]), (CHANGES, Single, [1.0; 2])]),
            goals("classic", &["boost-classic"], &[(LOOKUPS, Batch, [2.0; 2]), (CHANGES, Batch, [1.5; 2]), (ALL, Single, [1.0; 2])]),
            text("classic", CLASSIC, 0.8),
        ]),
        case("counting", &[0.01], vec![
            goals("counting", COUNTING, &[(ALL, Batch, [5.0; 2]), (ALL, Single, [2.0; 2])]),
            text("counting", COUNTING, 0.8),
        ]),
        case("growth", &[0.01], vec![
            goals("scalable", &["scalable-classic"], &[(ALL, Batch, [2.0, 3.0]), (ALL, Single, [2.0, 3.0])]),
            goals("scalable", SCALABLE, &[(LOOKUPS, Batch, [10.0; 2]), (CHANGES, Batch, [3.0; 2]), (ALL, Single, [2.0; 2])]),
            goals("scalable-classic", SCALABLE, &[(LOOKUPS, Batch, [6.0; 2]), (CHANGES, Batch, [3.0; 2]), (ALL, Single, [2.0; 2])]),
            text("scalable", SCALABLE, 0.8),
        ]),
        Case { below: 1e-4, ..case("low rates", &[1e-6, 1e-9], vec![
            goals("blocked", &["classic"], &[(LOOKUPS, Batch, [1.5, 5.0]), (CHANGES, Batch, [3.0, 4.0]), (ALL, Single, [3.0, 4.0])]),
        ]) },
        case("k = 9", &[0.01], vec![
            goals("classic k=9", &["classic k=8"], &one_more_probe),
            goals("counting k=9", &["counting k=8"], &one_more_probe),
        ]),
        case("free bits", &[0.01], vec![
            free_bits("blocked k=2", &["classic k=2"]), free_bits("blocked k=4", &["classic k=4"]),
            free_bits("blocked k=7", &["classic k=7"]), free_bits("blocked k=11", &["classic k=11"]),
            free_bits("blocked k=16", &["classic k=16"]),
        ]),
        case("cuckoo", &[0.002], vec![
            goals("cuckoo", REMOVING, &[(LOOKUPS, Batch, [4.0, 5.0]), (CHANGES, Batch, [2.0, 3.0])]),
            goals("cuckoo", REMOVING, &[(LOOKUPS, Single, [2.0; 2]), (CHANGES, Single, [1.0; 2])]),
        ]),
        // Both filters then have fingerprints of 8 bits.
        case("fuse", &[0.004], vec![
            goals("fuse", &["xorf-binary-fuse"], &[(LOOKUPS, Batch, [1.25, 2.5]), (CHANGES, Single, [1.0, 2.0]), (LOOKUPS, Single, [0.9; 2])]),
        ]),
        case("window", &[0.01], vec![
            goals("window", &["blocked"], &[(ALL, Batch, [0.2; 2]), (ALL, Single, [0.25; 2])]),
        ]),
    ]
}

/// A goal's name for a filter, as the contender's name and the k that it is given.
pub(super) fn split_k(name: &str) -> (&str, Option<u32>) {
    name.split_once(" k=")
        .map_or((name, None), |(name, k)| (name, k.parse().ok()))
}

impl Case {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.goals
            .iter()
            .flat_map(|goal| goal.against.iter().copied().chain([goal.ours]))
    }

    pub fn has_text(&self) -> bool {
        self.goals.iter().any(|goal| goal.is_for_text)
    }

    /// Ten filters of free bits would take long to fill in main memory, where one line beats k anyway.
    pub fn runs_at(&self, level: Level) -> bool {
        self.name != "free bits" || level != Level::Memory
    }

    pub fn key_kinds(&self) -> &'static [KeyKind] {
        use KeyKind::{Bytes16, Bytes40, Names, Random, Urls};
        match self.name {
            "blocked" => &[Random, Names, Urls, Bytes16, Bytes40],
            _ if self.has_text() => &[Random, Names, Urls],
            _ => &[Random],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Met,
    /// Below the target, but within 20% of the floor, which counts as met.
    AtFloor,
    Short,
    NoTarget,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Comparison<'a> {
    pub ours: &'a Row,
    pub theirs: &'a Row,
    /// The first of the rivals among which `theirs` was the fastest.
    pub rivals: &'static str,
    pub target: Option<f64>,
    pub floor: Option<f64>,
}

impl Comparison<'_> {
    /// Our throughput over theirs.
    pub fn ratio(&self) -> f64 {
        self.theirs.ns / self.ours.ns
    }

    pub fn verdict(&self) -> Verdict {
        match self.target {
            None => Verdict::NoTarget,
            Some(target) if self.ratio() >= target => Verdict::Met,
            Some(_) if self.floor.is_some_and(|floor| self.ours.ns <= 1.2 * floor) => {
                Verdict::AtFloor
            }
            Some(_) => Verdict::Short,
        }
    }
}

/// Compares each judged timing with the fastest of each set of rivals in its race.
pub(super) fn compare(rows: &[Row], native: bool) -> Vec<Comparison<'_>> {
    let (cases, mut comparisons) = (cases(), Vec::new());
    for ours in rows {
        let case = cases
            .iter()
            .filter(|case| ours.sweep.split(", ").next() == Some(case.name));
        let goals = case
            .flat_map(|case| &case.goals)
            .filter(|goal| goal.ours == ours.contender);
        let alike = || rows.iter().filter(|row| row.same_work(ours));
        let is_batch = !matches!(ours.call, Single | Call::Chain);
        for (index, goals) in groups(goals, |goal| goal.against).into_iter().enumerate() {
            // Against a batch, a rival may use whichever of its calls is faster.
            let is_rival = |row: &&Row| {
                goals[0].against.contains(&&*row.contender)
                    && (row.call == ours.call || (is_batch && matches!(row.call, Single | Batch)))
            };
            let (theirs, rivals) = match ours.call {
                Call::BatchesOf(_) => (
                    alike().find(|row| {
                        index == 0 && row.contender == ours.contender && row.call == Single
                    }),
                    "own loop",
                ),
                _ => (Row::fastest(alike().filter(is_rival)), goals[0].against[0]),
            };
            let Some(theirs) = theirs else { continue };
            let floor = alike()
                .find(|row| is_batch && rivals != "own loop" && row.origin == Origin::Floor)
                .map(|row| row.ns);
            comparisons.push(Comparison {
                ours,
                theirs,
                rivals,
                target: target(ours, theirs, &goals, native),
                floor,
            });
        }
    }
    comparisons
}

fn target(ours: &Row, theirs: &Row, goals: &[&Goal], native: bool) -> Option<f64> {
    let call = match ours.call {
        Call::BatchesOf(keys) => return (keys >= 8).then_some(1.0),
        Call::Avx2 => return (theirs.origin == Origin::Peer).then_some(1.0),
        // Boost is built for the native CPU, so its single calls are inlined where ours cannot be.
        Single if theirs.contender == "boost-blocked" && !native => return None,
        Call::Iterator | Call::Dyn => Batch,
        call => call,
    };
    let is_integers = [KeyKind::Random]
        .iter()
        .chain(&KeyKind::STRUCTURED)
        .any(|kind| ours.keys.starts_with(&kind.to_string()));
    let goal = goals.iter().find(|goal| {
        goal.call == call
            && goal.operations.contains(&ours.operation)
            && goal.is_for_text != is_integers
    })?;
    Some(goal.ratios[usize::from(ours.cell == Level::Memory.name())])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Harness;
    use crate::contender::Spec;
    use crate::timing::Task;
    use crate::workload::Workload;

    #[test]
    fn every_name_is_a_contender() {
        let harness = Harness::new();
        for name in cases()
            .iter()
            .flat_map(Case::names)
            .filter(|name| !name.starts_with("boost"))
        {
            assert!(
                harness
                    .contenders()
                    .iter()
                    .any(|each| each.name == split_k(name).0),
                "{name}"
            );
        }
    }

    #[test]
    fn a_batch_is_judged_against_the_fastest_call_of_each_rival() {
        let (any, spec) = (
            Harness::new().contenders()[0].clone(),
            Spec::rate(1, 0.01, 1),
        );
        let task = Task {
            operation: Lookup,
            call: Batch,
            workload: 0,
            hit_ratio: 0.5,
        };
        let base = Row::new(
            &any,
            &spec,
            &*any.build(&spec).unwrap(),
            &Workload::new(KeyKind::Random, 1),
            &task,
        );
        let row = |name: &str, origin, call, ns| {
            Row {
                contender: name.to_owned(),
                origin,
                call,
                ..base.clone()
            }
            .timed("blocked, target 1%", "memory", vec![ns])
        };
        let verdicts = |ours, floor| {
            let rows = [
                row("blocked", Origin::Ours, Batch, ours),
                row("bloomcraft-blocked", Origin::Peer, Single, 30.0),
                row("sbbf-rs-safe", Origin::Peer, Single, 20.0),
                row("boost-blocked", Origin::Boost, Single, 4.5),
                row("boost-blocked", Origin::Boost, Batch, 9.0),
                row("floor", Origin::Floor, Batch, floor),
            ];
            Vec::from_iter(compare(&rows, false).iter().map(Comparison::verdict))
        };
        assert_eq!(verdicts(3.5, 1.0), [Verdict::Met, Verdict::Met]);
        assert_eq!(verdicts(4.0, 1.0), [Verdict::Met, Verdict::Short]);
        assert_eq!(verdicts(4.1, 3.4), [Verdict::Short, Verdict::Short]);
        assert_eq!(verdicts(4.1, 3.5), [Verdict::AtFloor, Verdict::AtFloor]);
    }
}
