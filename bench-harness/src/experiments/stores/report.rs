//! The plots, table and findings of `stores`.

use anyhow::Result;

use super::{SIZES, STORES, Size, Timing};
use crate::figure::{Axis, Bar, Bars, Chart, Figure, Mark, Point, Scale, Series, Stroke};
use crate::format::{self, duration, percent};
use crate::records::{Records, group_by, groups, least};
use crate::section::{Section, Table};
use crate::timing::over_seeds;

pub(super) fn section(records: &Records) -> Result<Section> {
    let (timings, sizes) = (
        records.rows::<Timing>(STORES.name)?,
        records.rows::<Size>(SIZES)?,
    );
    let rows = over_seeds(
        &timings,
        |row| {
            (
                row.filtered,
                row.hit_ratio,
                row.n,
                &row.store,
                &row.contender,
            )
        },
        |row| [&mut row.ns_low, &mut row.ns, &mut row.ns_high],
    );
    let method = "Each exact store answers \"is this name taken?\" one name per call, alone and behind a filter that passes on \
        only the names it may hold. Every answer is checked. Times are medians of interleaved rounds, with quartiles. For the \
        two scans, hits and misses are timed apart and weighted by the hit ratio and the filter's measured rate.";
    let mut section = Section::new("Why use a filter", method);
    let n = rows.iter().map(|row| row.n).max().unwrap_or(0);
    let sizes = groups(sizes.iter().filter(|size| size.n == n), |size| &size.store);
    let sizes: Vec<&Size> = sizes.into_iter().map(|seeds| seeds[0]).collect();
    for rows in groups(&rows, |row| &row.contender) {
        let largest: Vec<&Timing> = rows.iter().copied().filter(|row| row.n == n).collect();
        let nearest = |to: f64| {
            least(largest.iter().map(|row| row.hit_ratio), |ratio| {
                (ratio - to).abs()
            })
        };
        let mut ratios: Vec<f64> = [0.0, 0.5, 1.0].into_iter().filter_map(nearest).collect();
        ratios.dedup();
        let Some(&lowest) = ratios.first() else {
            continue;
        };
        section.findings.extend(
            [saving(&largest, lowest), break_even(&largest)]
                .into_iter()
                .flatten(),
        );
        section
            .figures
            .extend((rows.len() > largest.len()).then(|| by_size(&rows, &ratios)));
        section.figures.push(by_hit_ratio(&largest));
        section.tables.push(table(&largest, &sizes, &ratios));
    }
    let bar = |size: &&Size| {
        Some(Bar::new(
            size.store.clone(),
            &size.store,
            Point::new(0.0, size.bytes? as f64 / n as f64),
        ))
    };
    let bars = Bars::new(
        "",
        Scale::FromZero.axis("bytes per name"),
        sizes.iter().filter_map(bar),
    );
    let caption = "Bytes asked of the allocator, or the size of the database. A store behind a filter takes the space of both.";
    section.figures.push(Figure::new(
        "stores-memory",
        format!("Space for {} names", format::count(n)),
        caption,
        [bars],
    ));
    Ok(section)
}

/// Each timing of a store alone, with the same behind the filter.
fn pairs<'a>(rows: &[&'a Timing]) -> Vec<(&'a Timing, &'a Timing)> {
    let pair = |group: Vec<&'a Timing>| {
        let find = |filtered| group.iter().copied().find(|row| row.filtered == filtered);
        find(false).zip(find(true))
    };
    groups(rows.iter().copied(), |&row| {
        (row.hit_ratio, row.n, &row.store)
    })
    .into_iter()
    .filter_map(pair)
    .collect()
}

fn saving(rows: &[&Timing], hit_ratio: f64) -> Option<String> {
    let mut pairs = pairs(rows);
    pairs.retain(|(alone, _)| alone.hit_ratio == hit_ratio);
    pairs.sort_by(|a, b| {
        (a.0.weighted, -a.0.ns)
            .partial_cmp(&(b.0.weighted, -b.0.ns))
            .unwrap_or(std::cmp::Ordering::Equal)
    });
    let (alone, behind) = pairs.first()?;
    Some(format!(
        "With {} names and {} of queries for taken ones, {} takes {} per query alone and {} behind {}.",
        format::count(alone.n),
        percent(hit_ratio),
        alone.store,
        duration(alone.ns),
        duration(behind.ns),
        alone.contender,
    ))
}

/// Where the filter costs more than it saves, by more than the spread of the rounds.
fn break_even(rows: &[&Timing]) -> Option<String> {
    let losses = pairs(rows)
        .into_iter()
        .filter(|(alone, behind)| !alone.weighted && behind.ns_low > alone.ns_high);
    let stores = group_by(losses, |&(alone, _)| &alone.store).into_iter();
    let stores = stores.map(|(store, losses)| {
        format!(
            "{store} at {}",
            format::list(losses.iter().map(|loss| percent(loss.0.hit_ratio)))
        )
    });
    let text = Vec::from_iter(stores).join("; ");
    (!text.is_empty())
        .then(|| format!("At that size the filter is a loss at these hit ratios: {text}."))
}

fn times(title: String, x_axis: Axis, rows: &[&Timing], x: fn(&Timing) -> f64) -> Chart {
    let series = groups(rows, |row| (&row.store, row.filtered))
        .into_iter()
        .map(|rows| {
            let series = Series::new(
                &rows[0].store,
                rows.iter()
                    .map(|row| Point::new(x(row), row.ns).within(row.ns_low, row.ns_high)),
            );
            match rows[0].filtered && rows[0].store != rows[0].contender {
                true => series.drawn(Stroke::JoinedDashed, "behind the filter"),
                false => series.drawn(Stroke::Joined, "alone"),
            }
        });
    Chart::new(
        title,
        x_axis,
        Scale::Log.axis("time per query (ns)"),
        series.collect(),
    )
}

fn by_size(rows: &[&Timing], ratios: &[f64]) -> Figure {
    let panel = |&ratio: &f64| {
        let rows: Vec<&Timing> = rows
            .iter()
            .copied()
            .filter(|row| row.hit_ratio == ratio)
            .collect();
        times(
            format!("{} of queries for taken names", percent(ratio)),
            Scale::Log.axis("names taken"),
            &rows,
            |row| row.n as f64,
        )
    };
    let title = format!(
        "Time to answer \"is this name taken?\", with {}",
        rows[0].contender
    );
    let caption = "The filter's own line is with nothing behind it, so its \"taken\" is not exact.";
    // When every query hits, the lines behind the filter only cover the others.
    Figure::new(
        "stores-by-n",
        title,
        caption,
        ratios.iter().take(2).map(panel),
    )
    .on_one_scale()
}

fn by_hit_ratio(rows: &[&Timing]) -> Figure {
    let x_axis = || Scale::Linear.axis("share of queries for taken names");
    let gains = Series::each(
        pairs(rows),
        |pair| pair.0.store.clone(),
        |(alone, behind)| Some(Point::new(alone.hit_ratio, alone.ns / behind.ns)),
    );
    let gain = Chart::new(
        "what the filter gains",
        x_axis(),
        Scale::Log.axis("time alone / behind the filter"),
        gains,
    );
    let title = format!(
        "A filter saves only the misses: {} names, {}",
        format::count(rows[0].n),
        rows[0].contender
    );
    let caption = "A taken name always goes to the store, so the gain falls as the share of them rises. Below 1 the filter is a loss.";
    let time = times("time".to_owned(), x_axis(), rows, |row| row.hit_ratio);
    Figure::new(
        "stores-by-hit-ratio",
        title,
        caption,
        [time, gain.marked(Mark::new(1.0, ""))],
    )
}

fn table(rows: &[&Timing], sizes: &[&Size], ratios: &[f64]) -> Table {
    let sizes: Vec<_> = sizes
        .iter()
        .filter(|size| rows.iter().any(|row| row.store == size.store))
        .collect();
    let caption = format!(
        "Time per query with {} names and {}, by the share for taken names",
        format::count(rows[0].n),
        rows[0].contender
    );
    let mut table = Table::of(
        caption,
        &sizes,
        &[
            ("store", &|size| size.store.clone()),
            ("size", &|size| {
                format::maybe(size.bytes, |bytes| format::bytes(bytes as f64))
            }),
            ("built in", &|size| {
                format::maybe(size.build_seconds, |seconds| duration(seconds * 1e9))
            }),
        ],
    );
    for &ratio in ratios {
        for (filtered, way) in [(false, "alone"), (true, "filtered")] {
            let found = sizes.iter().map(|size| {
                rows.iter().find(|row| {
                    (&row.store, row.hit_ratio, row.filtered) == (&size.store, ratio, filtered)
                })
            });
            table.push_column(
                &format!("{}, {way}", percent(ratio)),
                found.map(|row| format::maybe(row, |row| duration(row.ns))),
            );
        }
    }
    table
}
