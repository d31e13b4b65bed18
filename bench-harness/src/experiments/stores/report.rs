//! The plots, table and findings of `stores`.

use super::{FILTER, Size, Timing};
use crate::figure::{Axis, Bar, Bars, Chart, Figure, Mark, Point, Scale, Series, Stroke};
use crate::format;
use crate::records::{group_by, least};
use crate::section::{Section, Table};
use crate::timing::over_seeds;

const TIME: &str = "time a question (ns)";

pub(super) fn section(timings: &[Timing], sizes: &[Size]) -> Section {
    let rows = over_seeds(
        timings,
        |row| (row.filtered, row.hit_ratio, row.n, &row.store),
        |row| [&mut row.ns_low, &mut row.ns, &mut row.ns_high],
    );
    let mut section = Section {
        title: "Why use a filter".to_owned(),
        method: "Each exact store answers \"is this name taken?\" one name a call, alone and behind a \
            blocked filter that passes on only the names it may hold. Every answer is checked. Times \
            are medians of interleaved rounds, with quartiles. For the two scans, hits and misses are \
            timed apart and weighted by the hit ratio and the filter's measured rate."
            .to_owned(),
        ..Section::default()
    };
    let Some(n) = rows.iter().map(|row| row.n).max() else {
        return section;
    };
    let largest: Vec<&Timing> = rows.iter().filter(|row| row.n == n).collect();
    let sizes = group_by(sizes, |&size| (&size.store, size.n));
    let sizes: Vec<&Size> = sizes.into_iter().map(|(_, seeds)| seeds[0]).collect();
    let largest_sizes: Vec<&Size> = sizes.iter().copied().filter(|size| size.n == n).collect();
    let ratios = shown_ratios(&largest);

    section.findings.extend(saving(&largest, ratios[0]));
    section.findings.extend(break_even(&largest));
    section.findings.extend(space(&largest_sizes));
    if rows.iter().any(|row| row.n != n) {
        section.figures.push(by_size(&rows, &ratios));
    }
    section.figures.push(by_hit_ratio(&largest));
    section.figures.push(memory(&largest_sizes));
    section
        .tables
        .push(table(&largest, &largest_sizes, &ratios));
    section
}

/// The lowest hit ratio, the one nearest a half, and the highest.
fn shown_ratios(rows: &[&Timing]) -> Vec<f64> {
    let nearest = |to: f64| {
        let ratios = rows.iter().map(|row| row.hit_ratio);
        least(ratios, |ratio| (ratio - to).abs())
    };
    let mut ratios: Vec<f64> = [0.0, 0.5, 1.0].into_iter().filter_map(nearest).collect();
    ratios.dedup();
    ratios
}

/// Each timing of a store alone, with the same behind the filter.
fn pairs<'a>(rows: &[&'a Timing]) -> Vec<(&'a Timing, &'a Timing)> {
    let groups = group_by(rows.iter().copied(), |&row| {
        (row.hit_ratio, row.n, &row.store)
    });
    let pair = |(_, group): (_, Vec<&'a Timing>)| {
        let find = |filtered| group.iter().copied().find(|row| row.filtered == filtered);
        find(false).zip(find(true))
    };
    groups.into_iter().filter_map(pair).collect()
}

fn percent(hit_ratio: f64) -> String {
    format!("{}%", format::short(100.0 * hit_ratio))
}

fn duration(ns: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let unit = units
        .into_iter()
        .find(|&(size, _)| format::rounded(ns, 3) >= size);
    let (size, name) = unit.unwrap_or((1.0, "ns"));
    format!("{} {name}", format::number(ns / size))
}

fn saving(rows: &[&Timing], hit_ratio: f64) -> Option<String> {
    let mut pairs = pairs(rows);
    pairs.retain(|(alone, _)| alone.hit_ratio == hit_ratio);
    pairs.sort_by(|a, b| b.0.ns.total_cmp(&a.0.ns));
    let (first, _) = pairs.first()?;
    let changes = pairs.iter().map(|(alone, behind)| {
        format!(
            "{} {} and {}",
            alone.store,
            duration(alone.ns),
            duration(behind.ns)
        )
    });
    Some(format!(
        "With {} names and {} of questions for taken ones, a question alone and behind a {} filter takes: {}.",
        format::count(first.n),
        percent(hit_ratio),
        format::rate(first.target_fpr),
        changes.collect::<Vec<_>>().join("; "),
    ))
}

/// Where the filter costs more than it saves, by more than the spread of the rounds.
fn break_even(rows: &[&Timing]) -> Option<String> {
    let mut losses = pairs(rows);
    losses.retain(|(alone, behind)| !alone.weighted && behind.ns_low > alone.ns_high);
    let stores = group_by(losses, |&(alone, _)| &alone.store)
        .into_iter()
        .map(|(store, losses)| {
            let ratios: Vec<String> = losses
                .iter()
                .map(|(alone, _)| percent(alone.hit_ratio))
                .collect();
            format!("{store} at {}", ratios.join(", "))
        });
    let stores: Vec<String> = stores.collect();
    (!stores.is_empty()).then(|| {
        format!(
            "At that size the filter is a loss at these hit ratios: {}.",
            stores.join("; ")
        )
    })
}

fn bytes_a_name(size: &Size) -> Option<f64> {
    Some(size.bytes? as f64 / size.n as f64)
}

fn space(sizes: &[&Size]) -> Option<String> {
    let filter = sizes.iter().find(|size| size.store == FILTER)?;
    let stores = sizes
        .iter()
        .filter(|size| size.store != FILTER && size.bytes.is_some());
    let smallest = stores.min_by_key(|size| size.bytes)?;
    Some(format!(
        "The filter takes {} bytes a name, and the smallest exact store, {}, takes {}.",
        format::number(bytes_a_name(filter)?),
        smallest.store,
        format::number(bytes_a_name(smallest)?),
    ))
}

fn times(title: String, x_axis: Axis, rows: &[&Timing], x: fn(&Timing) -> f64) -> Chart {
    let groups = group_by(rows, |row| (row.store.clone(), row.filtered));
    let series = groups.into_iter().map(|((store, filtered), rows)| {
        let points = rows
            .iter()
            .map(|row| Point::new(x(row), row.ns).within(row.ns_low, row.ns_high));
        if filtered && store != FILTER {
            Series::new(store, points).drawn(Stroke::JoinedDashed, "behind the filter")
        } else {
            Series::new(store, points).drawn(Stroke::Joined, "alone")
        }
    });
    Chart::new(title, x_axis, Scale::Log.axis(TIME), series.collect())
}

fn by_size(rows: &[Timing], ratios: &[f64]) -> Figure {
    let panel = |&ratio: &f64| {
        let rows: Vec<&Timing> = rows.iter().filter(|row| row.hit_ratio == ratio).collect();
        let title = format!("{} of questions for taken names", percent(ratio));
        times(title, Scale::Log.axis("names taken"), &rows, |row| {
            row.n as f64
        })
    };
    Figure::new(
        "stores-by-n",
        "Time to answer \"is this name taken?\"",
        "Blocked is the filter with nothing behind it, whose \"taken\" is not exact. \
         Bars are quartiles of the rounds.",
        // When every question hits, the lines behind the filter only cover the others.
        ratios.iter().take(2).map(panel),
    )
    .on_one_scale()
}

fn by_hit_ratio(rows: &[&Timing]) -> Figure {
    let x_axis = || Scale::Linear.axis("share of questions for taken names");
    let gains = group_by(pairs(rows), |&(alone, _)| &alone.store)
        .into_iter()
        .map(|(store, pairs)| {
            let gain = |(alone, behind): (&Timing, &Timing)| {
                Point::new(alone.hit_ratio, alone.ns / behind.ns)
            };
            Series::new(store, pairs.into_iter().map(gain))
        });
    let y_axis = Scale::Log.axis("time alone / time behind the filter");
    let mut gain = Chart::new("What the filter gains", x_axis(), y_axis, gains.collect());
    gain.y_marks.push(Mark::new(1.0, ""));
    Figure::new(
        "stores-by-hit-ratio",
        format!(
            "A filter saves only the misses: {} names",
            format::count(rows[0].n)
        ),
        "A taken name always goes to the store, so the gain falls as the share of them rises. \
         Below the line at 1 the filter is a loss.",
        [
            times("Time".to_owned(), x_axis(), rows, |row| row.hit_ratio),
            gain,
        ],
    )
}

fn memory(sizes: &[&Size]) -> Figure {
    let bar = |size: &&Size| {
        let (label, subject) = (size.store.clone(), size.store.clone());
        Some(Bar {
            label,
            subject,
            value: bytes_a_name(size)?,
            interval: None,
        })
    };
    let names = format::count(sizes.first().map_or(0, |size| size.n));
    Figure::new(
        "stores-memory",
        format!("Space for {names} names"),
        "Bytes asked of the allocator, or the size of the database. \
         A store behind the filter takes its own space and the filter's.",
        [Bars {
            title: String::new(),
            axis: Scale::FromZero.axis("space (bytes a name)"),
            bars: sizes.iter().filter_map(bar).collect(),
            marks: Vec::new(),
        }],
    )
}

fn table(rows: &[&Timing], sizes: &[&Size], ratios: &[f64]) -> Table {
    let names = format::count(rows[0].n);
    let caption =
        format!("Time a question with {names} names, by the share that are for taken names");
    let mut table = Table::new(caption, &["store", "size", "built in"]);
    for &ratio in ratios {
        table
            .columns
            .extend(["alone", "filtered"].map(|way| format!("{} {way}", percent(ratio))));
    }
    for size in sizes {
        let bytes = size
            .bytes
            .map_or(String::new(), |bytes| format::bytes(bytes as f64));
        let mut cells = vec![
            size.store.clone(),
            bytes,
            size.build_seconds
                .map_or(String::new(), |seconds| duration(seconds * 1e9)),
        ];
        for &ratio in ratios {
            cells.extend([false, true].map(|filtered| {
                let wanted = (&size.store, ratio, filtered);
                let row = rows
                    .iter()
                    .find(|row| (&row.store, row.hit_ratio, row.filtered) == wanted);
                row.map_or(String::new(), |row| duration(row.ns))
            }));
        }
        table.rows.push(cells);
    }
    table
}
