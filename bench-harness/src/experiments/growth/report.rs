//! The plots and findings of `growth`.

use anyhow::Result;

use super::{NAME, TimeRow};
use crate::figure::{Chart, Figure, Mark, Point, Scale, Series, Stroke};
use crate::format;
use crate::rates::{self, Outcome};
use crate::records::{greatest, group_by, least};
use crate::section::{Section, Table};
use crate::stats::Moments;

const KEYS: &str = "keys inserted";

/// One filter's whole growth.
struct Course<'a> {
    name: &'a str,
    highest: &'a Outcome,
    last: &'a Outcome,
    slowest_ns: u64,
    /// Over points evenly spaced on a logarithmic axis, since any one point is a place on a sawtooth.
    mean_bits_per_key: f64,
}

pub fn section(outcomes: &[Outcome], times: &[TimeRow]) -> Result<Section> {
    let courses: Vec<Course<'_>> = group_by(outcomes, |outcome| &*outcome.cell.contender)
        .into_iter()
        .filter_map(|(name, cells)| {
            let own = || times.iter().filter(|row| row.contender == name);
            Some(Course {
                name,
                highest: greatest(&cells, |cell| cell.best_rate().value())?,
                last: cells.last()?,
                slowest_ns: own().map(|row| row.slowest_ns).max().unwrap_or(0),
                mean_bits_per_key: Moments::of(own().map(bits_per_key)).mean(),
            })
        })
        .collect();
    let mut section = rates::verdict_section(NAME, outcomes)?;
    section.title = "Growth of the scalable filter".to_owned();
    section.method = "Each new stage holds so many times the keys of the last (growth), at so many times its rate \
        (tightening). The model is an upper bound, so agreeing with it means not being above it. Inserts are timed one \
        at a time, each as the least of several identical growths."
        .to_owned();
    section
        .findings
        .splice(0..0, findings(outcomes, &courses).into_iter().flatten());
    section.figures = vec![rate_figure(outcomes)];
    section.figures.extend(cost_figures(times));
    section.tables = vec![table(&courses)];
    Ok(section)
}

fn bits_per_key(row: &TimeRow) -> f64 {
    8.0 * row.bytes as f64 / row.keys as f64
}

fn findings(outcomes: &[Outcome], courses: &[Course<'_>]) -> Option<[String; 2]> {
    let highest = greatest(courses, |course| course.highest.best_rate().value())?;
    let leanest = least(courses, |course| course.mean_bits_per_key)?;
    let largest = greatest(courses, |course| course.mean_bits_per_key)?;
    let slowest = courses.iter().max_by_key(|course| course.slowest_ns)?;
    let end = &highest.last.cell;
    Some([
        format!(
            "From {} to {} keys, {} of {} cells keep the {} asked for; the highest rate is {} ({}).",
            format::count(end.capacity),
            format::count(end.keys),
            rates::keeping_target(outcomes),
            outcomes.len(),
            format::rate(end.target?),
            format::rate(highest.highest.best_rate().value()),
            highest.name,
        ),
        format!(
            "Averaged over the growth, it takes from {} bits a key ({}) to {} ({}). The slowest insert takes {} µs ({}).",
            format::number(leanest.mean_bits_per_key),
            leanest.name,
            format::number(largest.mean_bits_per_key),
            largest.name,
            format::number(slowest.slowest_ns as f64 / 1e3),
            slowest.name,
        ),
    ])
}

/// Our filters are named by both ratios, and share a panel if they share the first.
fn panel(contender: &str) -> &str {
    contender
        .split_once(", ")
        .map_or("other filters", |(growth, _)| growth)
}

fn rate_figure(outcomes: &[Outcome]) -> Figure {
    let groups = group_by(outcomes, |outcome| panel(&outcome.cell.contender));
    let charts = groups.into_iter().map(|(title, cells)| {
        let keys = |outcome: &Outcome| outcome.cell.keys as f64;
        let mut chart = rates::rate_chart(title, Scale::Log.axis(KEYS), &cells, keys);
        chart.y_marks.extend(cells[0].cell.target.map(Mark::target));
        chart
    });
    let caption = "The rate climbs towards the target as stages are added. A tightening ratio near 1 leaves more of the target \
        for later stages, and so starts at a lower rate and needs less space in the end.";
    Figure::new(
        "growth-rate",
        "Rate of a scalable filter as it grows",
        caption,
        charts,
    )
    .on_one_scale()
}

fn cost_figures(times: &[TimeRow]) -> [Figure; 2] {
    let charts = |y: &str, value: fn(&TimeRow) -> f64| {
        let chart = |(title, rows): (&str, Vec<&TimeRow>)| {
            let growths = group_by(rows, |row| (&row.contender, row.seed)).into_iter();
            let series = growths.map(|((name, _), rows)| {
                let points = rows
                    .iter()
                    .map(|row| Point::new(row.keys as f64, value(row)));
                Series::new(name, points).drawn(Stroke::Line, "")
            });
            Chart::new(
                title,
                Scale::Log.axis(KEYS),
                Scale::Log.axis(y),
                series.collect(),
            )
        };
        let groups = group_by(times, |row| panel(&row.contender));
        groups.into_iter().map(chart).collect::<Vec<_>>()
    };
    [
        Figure::new(
            "growth-space",
            "Space of a scalable filter as it grows",
            "Space jumps when a stage is added, and falls as that stage fills.",
            charts("space (bits a key)", bits_per_key),
        ),
        Figure::new(
            "growth-slowest-insert",
            "Slowest insert so far",
            "The slowest insert is one that sizes and allocates a stage.",
            charts("time (µs)", |row| row.slowest_ns as f64 / 1e3),
        ),
    ]
    .map(Figure::on_one_scale)
}

fn table(courses: &[Course<'_>]) -> Table {
    let columns = [
        "filter",
        "highest rate",
        "bound there",
        "mean bits a key",
        "slowest insert (µs)",
    ];
    let row = |course: &Course<'_>| {
        vec![
            course.name.to_owned(),
            format::rate(course.highest.best_rate().value()),
            course
                .highest
                .cell
                .model
                .map_or("–".to_owned(), format::rate),
            format::number(course.mean_bits_per_key),
            format::number(course.slowest_ns as f64 / 1e3),
        ]
    };
    Table {
        rows: courses.iter().map(row).collect(),
        ..Table::new("Each setting over the whole growth", &columns)
    }
}
