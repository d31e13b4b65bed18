//! Build and lookup time against the number of keys, and which filter is cheapest for a job.

use anyhow::Result;

use super::{Builtin, Plan, TIMINGS};
use crate::contender::{Call, Contender, Operation, Spec};
use crate::figure::{Chart, Figure, Point, Scale, Series, Stroke};
use crate::format;
use crate::records::{Records, group_by, groups, least};
use crate::section::{Section, Table};
use crate::timing::{self, Level, Race, Row, Usual};
use crate::workload::KeyKind;

/// The filters that run by default. The quick preset leaves out the last two, which are slow to fill.
const USUAL: [&str; 10] = [
    "classic",
    "blocked",
    "cuckoo",
    "fuse",
    "register-blocked",
    "cache-sectorized",
    "autoscale-cuckoo",
    "pleat-ribbon",
    "qfilter",
    "xorf-xor",
];

pub const SCALING: Builtin = Builtin {
    name: "scaling",
    about: "Build and lookup time against n, into main memory, and the map of the cheapest filter",
    follows: &[TIMINGS, "n fpr"],
    options: |command| command,
    plan,
    report,
};

fn plan(plan: &mut Plan<'_>) -> Result<()> {
    let (lab, settings) = (plan.lab, &plan.lab.settings);
    let is_usual = |each: &Contender| USUAL[..settings.preset.pick(8, 10)].contains(&&*each.name);
    let contenders = lab.choose(is_usual, |_| None);
    // At 1e-4, which takes about 20 bits per key, the largest filters lie in main memory.
    let largest = format::rounded(Level::Memory.bytes(lab) as f64 * 8.0 / 24.0, 1) as u64;
    let steps = (0..)
        .map(|step| format::rounded(1e3 * settings.preset.pick(10_f64, 3.2).powi(step), 1) as u64);
    let mut usual: Vec<u64> = steps
        .take_while(|&keys| keys < largest / 4)
        .chain([largest])
        .collect();
    usual.retain(|&keys| keys <= timing::most_members(&lab.workload(0)));
    for &seed in &settings.seeds {
        for workload in lab.workloads(seed, &[KeyKind::Random]) {
            for fpr in settings.axis(&settings.fpr, &[1e-4, 0.01], &[1e-6, 1e-4, 0.01]) {
                for keys in settings.axis(&settings.n, &usual, &usual) {
                    let mut race = Race::new(
                        format!("target {}", format::rate(fpr)),
                        keys,
                        seed,
                        &workload,
                    );
                    for contender in &contenders {
                        race.enter(
                            lab,
                            contender,
                            Spec::rate(keys, fpr, seed),
                            Usual {
                                hit_ratios: &[0.0],
                                ..Usual::NO_REMOVALS
                            },
                        );
                    }
                    plan.race(race)?;
                }
            }
        }
    }
    Ok(())
}

/// A timed filter's rate: by its model, or else as measured. Where too few false positives were
/// met to tell, a filter is taken at its word.
fn rate(row: &Row) -> f64 {
    let measured = row.false_positives as f64 / row.queries as f64;
    let promised = row.target_fpr.filter(|_| row.false_positives < 10);
    row.model.or(promised).unwrap_or(measured)
}

/// The filter with which a query for a non-member costs least, if any beats doing the `work`.
fn cheapest<'a>(rows: &[&'a Row], work: f64) -> Option<&'a Row> {
    let cost = |row: &&Row| row.ns + rate(row) * work;
    least(rows.iter().copied(), cost).filter(|row| cost(row) < work)
}

fn report(records: &Records) -> Result<Section> {
    let rows = timing::pooled(&records.rows(SCALING.name)?);
    let method = "Each filter is built for n keys and then asked about non-members. A filter pays off by the work that each \
        negative answer saves, such as a read from a disk. Its cost per query is its lookup time plus its rate times that \
        work (Lang et al. 2019). The map shows the filter with the least cost, among all the target rates measured.";
    let mut section = Section::new("Scaling with the number of keys", method);
    let x = || Scale::Log.axis("keys, n");
    for (sweep, rows) in group_by(&rows, |row| &row.sweep).into_iter().rev() {
        let charts = timing::charts(&rows, &x(), |row| row.n as f64)
            .into_iter()
            .map(Chart::with_line_labels);
        let name = format!("scaling-{:e}", rows[0].target_fpr.unwrap_or_default());
        let caption = "Inserts run from empty to full, and a static filter's insert is its whole construction.";
        section.figures.push(
            Figure::new(name, format!("Time against n ({sweep})"), caption, charts).on_one_scale(),
        );
        let largest: Vec<&Row> = rows
            .iter()
            .copied()
            .filter(|row| rows.iter().all(|other| other.n <= row.n))
            .collect();
        let caption = format!(
            "Nanoseconds per key with {} keys ({sweep})",
            format::count(largest[0].n)
        );
        section.tables.push(timing::table(
            caption,
            &largest,
            &[
                ("filter", &|row| {
                    format::label(&row.contender, [&row.layout])
                }),
                ("size", &|row| format::bytes(row.bytes as f64)),
            ],
        ));
    }

    let mut lookups: Vec<&Row> = rows
        .iter()
        .filter(|row| row.operation == Operation::Lookup)
        .collect();
    let first = lookups.first().map(|row| row.work_name());
    lookups.retain(|row| Some(row.work_name()) == first);
    let singles: Vec<&Row> = lookups
        .iter()
        .copied()
        .filter(|row| row.call == Call::Single)
        .collect();
    let mut maps = Vec::new();
    for (way, rows) in [("single calls", &singles), ("fastest calls", &lookups)] {
        let sizes = groups(rows.iter().copied(), |row| row.n);
        let works = || (1..=14).map(|half_decades| 10_f64.powf(f64::from(half_decades) / 2.0));
        let tiles = sizes.iter().flat_map(|rows| {
            works().map(|work| (cheapest(rows, work), Point::new(rows[0].n as f64, work)))
        });
        let series = group_by(tiles, |(best, _)| {
            best.map(|row| (&row.contender, row.call))
        })
        .into_iter()
        .map(|(best, tiles)| {
            let series = Series::new(
                best.map_or("", |best| best.0),
                tiles.iter().map(|tile| tile.1),
            )
            .drawn(Stroke::Tiles, "");
            series.labelled(best.map_or("no filter".to_owned(), |(name, call)| {
                format!("{name}, {call}")
            }))
        });
        maps.push(Chart::new(
            way,
            x(),
            Scale::Log.axis("work saved by a negative (ns)"),
            series.collect(),
        ));
        let Some(rows) = sizes.iter().max_by_key(|rows| rows[0].n) else {
            continue;
        };
        let best =
            |work| cheapest(rows, work).map_or("no filter".to_owned(), |row| row.contender.clone());
        section.findings.push(format!(
            "With {} keys and {way}, {} is cheapest if a negative saves 1 µs, and {} if it saves 10 ms.",
            format::count(rows[0].n), best(1e3), best(1e7),
        ));
        let winners: Vec<_> = [1e2, 1e3, 1e4, 1e5, 1e6, 1e7]
            .into_iter()
            .filter_map(|work| Some((work, cheapest(rows, work)?)))
            .collect();
        section.tables.push(Table::of(
            format!(
                "The cheapest filter for {} keys, by {way}",
                format::count(rows[0].n)
            ),
            &winners,
            &[
                ("work saved", &|(work, _)| format::duration(*work)),
                ("filter", &|(_, row)| row.label()),
                ("rate", &|(_, row)| format::rate(rate(row))),
                ("cost per query", &|(work, row)| {
                    format::duration(row.ns + rate(row) * work)
                }),
            ],
        ));
    }
    let caption =
        "The time to build a filter is not counted, so a static one competes with the rest.";
    section.figures.push(Figure::new(
        "scaling-cheapest",
        "The cheapest filter",
        caption,
        maps,
    ));
    Ok(section)
}
