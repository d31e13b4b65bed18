//! Scalable filters through a 10,000-fold growth: rate, space and the slowest insert.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;
use serde::{Deserialize, Serialize};

use super::{Builtin, Plan, RATES};
use crate::contender::{Call, Contender, Family, Spec};
use crate::experiment::Lab;
use crate::figure::{Chart, Figure, Mark, Point, Scale, Series, Stroke};
use crate::rates::{self, Cell, Outcome};
use crate::records::{Records, greatest, groups};
use crate::section::{Section, Table};
use crate::settings::{List, Step, merged, within};
use crate::stats::Moments;
use crate::{adapters, format};

const TIMES: &str = "growth-time";
const FOLD: u64 = 10_000;
/// Inserts are timed in up to this many keys, which bounds the table of their times.
const MOST_TIMED: u64 = 1 << 24;

pub const GROWTH: Builtin = Builtin {
    name: "growth",
    about: "Scalable filters as they grow 10,000-fold",
    follows: &[RATES, "n fpr"],
    options: Options::augment_args,
    plan,
    report,
};

#[derive(Args)]
struct Options {
    /// growth: the scalable filter's growth factors
    #[arg(long, value_name = "LIST", value_parser = within(1.0..=1024.0, Step::Multiply(2.0)))]
    growth: Vec<List<f64>>,
    /// growth: its tightening ratios
    #[arg(long, value_name = "LIST", value_parser = within(0.001..=0.999, Step::Add(0.1)))]
    tightening: Vec<List<f64>>,
}

/// One filter at one point of its growth. A row of `growth-time.csv`.
#[derive(Debug, Serialize, Deserialize)]
struct TimeRow {
    contender: String,
    seed: u64,
    n: u64,
    bytes: u64,
    slowest_ns: u64,
}

fn plan(plan: &mut Plan<'_>) -> Result<()> {
    let (lab, settings, preset) = (plan.lab, &plan.lab.settings, plan.lab.settings.preset);
    let options: Options = lab.options()?;
    let has_ratios = !(options.growth.is_empty() && options.tightening.is_empty());
    ensure!(
        !has_ratios || settings.wants("scalable"),
        "--growth and --tightening are for the variant scalable"
    );
    let mut contenders = Vec::new();
    for chosen in lab.choose(Contender::is_at_home, |each| {
        (each.family != Family::Scalable).then_some("it does not grow")
    }) {
        if chosen.name != "scalable" {
            contenders.push(chosen.clone());
            continue;
        }
        for growth in settings.axis(&merged(&options.growth), &[2.0, 4.0], &[2.0, 4.0]) {
            let tightenings =
                settings.axis(&merged(&options.tightening), &[0.5, 0.9], &[0.5, 0.8, 0.9]);
            contenders.extend(
                tightenings
                    .into_iter()
                    .map(|tightening| adapters::scalable_with(growth, tightening)),
            );
        }
    }
    let first = preset.pick(25, 100).min(lab.most_members() / FOLD).max(1);
    let spec = Spec::rate(
        lab.one("n", &settings.n, first, |n| n as f64),
        lab.one("fpr", &settings.fpr, 0.01, |rate| rate),
        0,
    );
    for contender in contenders {
        for keys in checkpoints(lab, spec.capacity, preset.pick(2, 4)) {
            plan.cell(
                Cell::new(lab, GROWTH.name, &contender, spec, keys).map(|mut cell| {
                    cell.budget(
                        lab,
                        preset.pick(9_604.0, 38_416.0),
                        preset.pick(6_000_000, 50_000_000),
                    );
                    cell
                }),
            )?;
        }
        plan.job(
            contender.name.clone(),
            8 * MOST_TIMED,
            move |recorder, _| {
                for &seed in &settings.seeds {
                    let rows = lab.attempt(&contender, &contender.name, || {
                        time_inserts(lab, &contender, Spec { seed, ..spec })
                    });
                    rows.iter()
                        .flatten()
                        .try_for_each(|row| recorder.row(TIMES, row))?;
                }
                Ok(())
            },
        );
    }
    Ok(())
}

/// Numbers of keys from the first capacity to the end of growth, so many to each tenfold step.
fn checkpoints(lab: &Lab, first: u64, per_decade: u32) -> Vec<u64> {
    let last = first
        .saturating_mul(FOLD)
        .min(lab.most_members())
        .max(first);
    let step = |index| {
        (first as f64 * libm::pow(10.0, f64::from(index) / f64::from(per_decade))).round() as u64
    };
    let mut all: Vec<u64> = (0..)
        .map(step)
        .take_while(|&keys| keys < last)
        .chain([last])
        .collect();
    all.dedup();
    all
}

/// Times every insert of one growth. The same filter is grown several times and each insert keeps
/// its least time, so that a pause of the system's is not taken for one of the filter's.
fn time_inserts(lab: &Lab, contender: &Contender, spec: Spec) -> Result<Vec<TimeRow>> {
    let mut stops = checkpoints(lab, spec.capacity, 16);
    stops.retain(|&keys| keys <= MOST_TIMED);
    let mut least = vec![u64::MAX; stops.last().map_or(0, |&keys| keys as usize)];
    let mut sizes = Vec::new();
    for _ in 0..lab.settings.preset.pick(3, 5) {
        let (mut filter, mut times) = (contender.build(&spec)?, least.iter_mut());
        sizes.clear();
        for (&from, &to) in [0].iter().chain(&stops).zip(&stops) {
            lab.workload(spec.seed).slices(from..to, |keys| {
                for (index, least) in (0..keys.len()).zip(&mut times) {
                    let start = Instant::now();
                    filter.insert_keys(Call::Single, keys.part(index..index + 1));
                    *least = (start.elapsed().as_nanos() as u64).min(*least);
                }
            });
            sizes.push(filter.size_in_bytes() as u64);
        }
    }
    let row = |(&n, bytes): (&u64, u64)| {
        let slowest_ns = least[..n as usize].iter().copied().max().unwrap_or(0);
        TimeRow {
            contender: contender.name.clone(),
            seed: spec.seed,
            n,
            bytes,
            slowest_ns,
        }
    };
    Ok(stops.iter().zip(sizes).map(row).collect())
}

/// The settings of our filter share a panel if they share a growth factor.
fn panel(contender: &str) -> String {
    contender
        .split_once(", ")
        .map_or("other filters".to_owned(), |(first, _)| {
            first.replace('(', "").replace('=', " ")
        })
}

fn report(records: &Records) -> Result<Section> {
    let (outcomes, times) = (
        rates::outcomes(records, GROWTH.name)?,
        records.rows::<TimeRow>(TIMES)?,
    );
    let x = || Scale::Log.axis("keys inserted");
    let rate = |each: &Outcome| each.best_rate().value();
    let bits_per_key = |row: &TimeRow| 8.0 * row.bytes as f64 / row.n as f64;
    let microseconds = |row: &TimeRow| row.slowest_ns as f64 / 1e3;

    let rate_charts = groups(&outcomes, |each| panel(&each.cell.contender))
        .into_iter()
        .map(|cells| {
            let chart = rates::rate_chart(&panel(&cells[0].cell.contender), x(), &cells, |each| {
                each.cell.keys as f64
            });
            chart.marked(cells[0].cell.target.map(Mark::target))
        });
    let cost_charts = |y: &str, value: &dyn Fn(&TimeRow) -> f64| -> Vec<Chart> {
        let chart = |rows: Vec<&TimeRow>| {
            let first_seed = rows.iter().filter(|row| row.seed == rows[0].seed);
            let lines = Series::each(
                first_seed,
                |row| row.contender.clone(),
                |row| Some(Point::new(row.n as f64, value(row))),
            );
            let lines = lines
                .into_iter()
                .map(|line| line.drawn(Stroke::Line, ""))
                .collect();
            Chart::new(panel(&rows[0].contender), x(), Scale::Log.axis(y), lines)
        };
        groups(&times, |row| panel(&row.contender))
            .into_iter()
            .map(chart)
            .collect()
    };
    let figures = [
        Figure::new(
            "growth-rate",
            "Rate of a scalable filter as it grows",
            "The rate climbs towards the target as stages are added.",
            rate_charts,
        ),
        Figure::new(
            "growth-space",
            "Space of a scalable filter as it grows",
            "Space jumps when a stage is added, and falls as that stage fills.",
            cost_charts("bits per key", &bits_per_key),
        ),
        Figure::new(
            "growth-slowest-insert",
            "Slowest insert so far",
            "The slowest insert is one that sizes and allocates a stage.",
            cost_charts("time (µs)", &microseconds),
        ),
    ];

    let courses = groups(&outcomes, |each| &each.cell.contender);
    let peaks: Vec<&Outcome> = courses
        .into_iter()
        .filter_map(|course| greatest(course, |each| rate(each)))
        .collect();
    let own = |peak: &Outcome| {
        Vec::from_iter(
            times
                .iter()
                .filter(|row| row.contender == peak.cell.contender),
        )
    };
    let table = Table::of(
        "Each filter over its whole growth",
        &peaks,
        &[
            ("filter", &|peak| peak.cell.contender.clone()),
            ("highest rate", &|peak| format::rate(rate(peak))),
            ("bound there", &|peak| {
                format::maybe(peak.cell.model, format::rate)
            }),
            // Any one point is a place on a sawtooth, so this is the mean along a logarithmic axis.
            ("mean bits per key", &|peak| {
                format::number(Moments::of(own(peak).into_iter().map(bits_per_key)).mean())
            }),
            ("slowest insert (µs)", &|peak| {
                format::number(own(peak).into_iter().map(microseconds).fold(0.0, f64::max))
            }),
        ],
    );
    let finding = greatest(&peaks, |peak| rate(peak)).map(|peak| {
        format!(
            "Growing from {} keys, {} of {} cells keep the {} asked for; the highest rate is {}.",
            format::count(peak.cell.capacity),
            rates::keeping_target(&outcomes),
            outcomes.len(),
            format::maybe(peak.cell.target, format::rate),
            format::rate(rate(peak)),
        )
    });
    let method = "Each new stage holds so many times the keys of the last (growth), at so many times its rate (tightening). \
        The model is an upper bound, so agreeing with it means not being above it. Inserts are timed one at a time, each as \
        the least of several identical growths.";
    let mut section = rates::verdict_section(GROWTH.name, &outcomes)?.titled("Growth", method);
    section.findings.splice(0..0, finding);
    Ok(Section {
        figures: figures.map(Figure::on_one_scale).into(),
        tables: vec![table],
        ..section
    })
}
