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
    section.figures = vec![rate_figure(outcomes), cost_figure(times)];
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

fn rate_figure(outcomes: &[Outcome]) -> Figure {
    let all: Vec<&Outcome> = outcomes.iter().collect();
    let mut chart = rates::rate_chart("", Scale::Log.axis(KEYS), &all, |outcome| {
        outcome.cell.keys as f64
    });
    let target = outcomes.first().and_then(|outcome| outcome.cell.target);
    chart.y_marks.extend(target.map(Mark::target));
    chart.join_markers();
    let caption = "The rate climbs towards the target as stages are added. A tightening ratio near 1 leaves more of the target \
        for later stages, and so starts at a lower rate and needs less space in the end.";
    Figure::new(
        "growth-rate",
        "Rate of a scalable filter as it grows",
        caption,
        [chart],
    )
}

fn cost_figure(times: &[TimeRow]) -> Figure {
    let curves = |value: fn(&TimeRow) -> f64| -> Vec<Series> {
        let growths = group_by(times, |row| (&row.contender, row.seed)).into_iter();
        let points = |rows: Vec<&TimeRow>| {
            rows.into_iter()
                .map(|row| Point::new(row.keys as f64, value(row)))
                .collect::<Vec<_>>()
        };
        growths
            .map(|((name, _), rows)| Series::new(name, points(rows)).drawn(Stroke::Line, ""))
            .collect()
    };
    let chart = |title, y, value| Chart::new(title, Scale::Log.axis(KEYS), y, curves(value));
    let panels = [
        chart("space", Scale::Log.axis("space (bits a key)"), bits_per_key),
        chart(
            "slowest insert so far",
            Scale::Log.axis("time (µs)"),
            |row| row.slowest_ns as f64 / 1e3,
        ),
    ];
    let caption = "Space jumps when a stage is added and falls as that stage fills. The slowest insert is the one \
        that sizes and allocates a stage.";
    Figure::new("growth-cost", "What growing costs", caption, panels)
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
