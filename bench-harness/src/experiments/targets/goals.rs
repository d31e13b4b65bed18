//! The table of speed targets, and the verdict on a timing.

use crate::contender::{Call, Family, Origin};
use crate::timing::{Level, Operation, Row};

/// Whom one of our timings is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rival {
    RustPeers,
    Boost,
    /// The same filter's loop of single calls, which a short batch has to beat.
    OwnLoop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Met,
    /// Below the target, but within 10% of the floor, which counts as met.
    AtFloor,
    Short,
    NoTarget,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Comparison<'a> {
    pub ours: &'a Row,
    pub rival: Rival,
    pub theirs: &'a Row,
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
            Some(_) if self.floor.is_some_and(|floor| self.ours.ns <= 1.1 * floor) => {
                Verdict::AtFloor
            }
            Some(_) => Verdict::Short,
        }
    }
}

/// Compares each of our timings with the fastest of each kind of rival in its race.
pub(super) fn compare(rows: &[Row], native: bool) -> Vec<Comparison<'_>> {
    let mut comparisons = Vec::new();
    for ours in rows.iter().filter(|row| row.origin == Origin::Ours) {
        let alike: Vec<&Row> = rows.iter().filter(|row| row.same_work(ours)).collect();
        let is_batch = !matches!(ours.call, Call::Single | Call::Chain);
        let rivals: &[Rival] = match ours.call {
            Call::BatchesOf(_) => &[Rival::OwnLoop],
            Call::Avx2 => &[Rival::RustPeers],
            _ => &[Rival::RustPeers, Rival::Boost],
        };
        for &rival in rivals {
            // Against a batch, a peer may use whichever of its calls is faster.
            let candidates = alike.iter().copied().filter(|row| match rival {
                Rival::RustPeers => {
                    row.origin == Origin::Peer && (is_batch || row.call == ours.call)
                }
                Rival::Boost => row.origin == Origin::Boost && (is_batch || row.call == ours.call),
                Rival::OwnLoop => row.contender == ours.contender && row.call == Call::Single,
            });
            let Some(theirs) = Row::fastest(candidates) else {
                continue;
            };
            let has_floor = is_batch && rival != Rival::OwnLoop;
            let floor = alike
                .iter()
                .find(|row| has_floor && row.origin == Origin::Floor)
                .map(|row| row.ns);
            comparisons.push(Comparison {
                ours,
                rival,
                theirs,
                target: target(ours, rival, native),
                floor,
            });
        }
    }
    comparisons
}

/// The least throughput wanted of this timing, as a multiple of the rival's.
fn target(ours: &Row, rival: Rival, native: bool) -> Option<f64> {
    use Family::{Blocked, Classic, Counting, Scalable};
    let by_level = |cache, memory| {
        if ours.cell == Level::Memory.name() {
            memory
        } else {
            cache
        }
    };
    let by_operation = |lookup, change| {
        if ours.operation == Operation::Lookup {
            lookup
        } else {
            change
        }
    };
    let is_text = !matches!(&*ours.keys, "random" | "sequential");
    let is_single = match ours.call {
        Call::BatchesOf(keys) => return (keys >= 8).then_some(1.0),
        Call::Avx2 => return Some(1.0),
        Call::Chain => return None,
        call => call == Call::Single,
    };
    Some(match (rival, ours.family, is_single) {
        (Rival::Boost, ..) if is_text => return None,
        (_, _, false) if is_text => by_level(1.25, 3.0),
        (_, _, true) if is_text => 0.8,
        (Rival::Boost, Blocked, false) => 1.25,
        (Rival::Boost, Blocked, true) => return native.then_some(1.0),
        (Rival::Boost, _, false) => by_operation(2.0, 1.5),
        (Rival::Boost, _, true) | (_, Blocked, true) => 1.0,
        (_, Blocked, false) => by_level(2.0, 5.0),
        (_, Classic, false) => by_operation(4.0, by_level(2.0, 3.0)),
        (_, Classic, true) => by_operation(1.5, 1.0),
        (_, Counting, false) => 5.0,
        (_, Scalable, false) => by_operation(
            if ours.contender == "scalable-blocked" {
                10.0
            } else {
                6.0
            },
            3.0,
        ),
        (_, Counting | Scalable, true) => 2.0,
        (_, Family::Static | Family::Other, _) => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(origin: Origin, call: Call, ns: f64) -> Row {
        let columns = "sweep,cell,seed,contender,family,origin,n,bytes,k,target_fpr,keys,operation,call,hit_ratio,\
            rounds,timed_keys,ns,ns_low,ns_high,non_members,false_positives";
        let text = format!(
            "{columns}\ns,memory,1,x,blocked,ours,1,1,,0.01,random,lookup,batch,0.5,1,1,1,1,1,0,0"
        );
        let base: Row = csv::Reader::from_reader(text.as_bytes())
            .deserialize()
            .next()
            .unwrap()
            .unwrap();
        Row {
            origin,
            call,
            ns,
            ..base
        }
    }

    #[test]
    fn a_batch_is_judged_against_the_fastest_call_of_each_rival() {
        let verdicts = |ours, floor| {
            let rows = [
                row(Origin::Ours, Call::Batch, ours),
                row(Origin::Peer, Call::Single, 30.0),
                row(Origin::Peer, Call::Single, 20.0),
                row(Origin::Boost, Call::Single, 4.5),
                row(Origin::Boost, Call::Batch, 9.0),
                row(Origin::Floor, Call::Batch, floor),
            ];
            compare(&rows, false)
                .iter()
                .map(Comparison::verdict)
                .collect::<Vec<_>>()
        };
        assert_eq!(verdicts(3.5, 1.0), [Verdict::Met, Verdict::Met]);
        assert_eq!(verdicts(4.0, 1.0), [Verdict::Met, Verdict::Short]);
        assert_eq!(verdicts(4.1, 3.7), [Verdict::Short, Verdict::Short]);
        assert_eq!(verdicts(4.1, 3.8), [Verdict::AtFloor, Verdict::AtFloor]);
    }
}
