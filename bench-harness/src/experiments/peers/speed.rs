//! Time against rate and against space, by single calls and by each filter's fastest call.

use super::{outcome_of, space};
use crate::contender::Call;
use crate::figure::{Bars, Chart, Figure, Point, Scale, Series, Stroke};
use crate::rates::Outcome;
use crate::records::{group_by, groups};
use crate::timing::{self, Row, TIME_PER_KEY};
use crate::{adapters, format};

/// The single call and the fastest call of each filter, at the first kind of work that was timed.
fn both_ways<'a>(rows: &[&'a Row]) -> [Vec<&'a Row>; 2] {
    let alike = || rows.iter().copied().filter(|row| row.same_work(rows[0]));
    let fastest = groups(alike(), |row| &row.contender)
        .into_iter()
        .filter_map(Row::fastest);
    [
        alike().filter(|row| row.call == Call::Single).collect(),
        fastest.collect(),
    ]
}

pub(super) fn finding(rows: &[&Row], setting: &str) -> Option<String> {
    let mut leaders: Vec<&Row> = both_ways(rows)
        .into_iter()
        .filter_map(Row::fastest)
        .collect();
    leaders.dedup();
    let work = leaders.first()?.work_name();
    let leaders = leaders.iter().map(|row| {
        format!(
            "by {} calls {} ({} ns)",
            row.call,
            row.contender,
            format::number(row.ns)
        )
    });
    Some(format!(
        "At {setting}, the fastest {work} is: {}.",
        format::list(leaders)
    ))
}

pub(super) fn figures(
    cells: &[&Outcome],
    rows: &[&Row],
    at_usual: &[&Row],
    keys: &str,
    setting: &str,
) -> Vec<Figure> {
    let shown = adapters::representatives(rows, |row| &row.contender);
    let by_rate = timing::charts(&shown, &Scale::Log.axis("rate asked for"), |row| {
        row.target_fpr.unwrap_or(f64::NAN)
    });
    let by_rate = by_rate.into_iter().map(Chart::with_line_labels);
    let caption = "Bars span the quartiles. A static filter's insert is its whole construction.";
    let mut figures = vec![
        Figure::new(
            "peers-time",
            format!("Time against rate ({keys})"),
            caption,
            by_rate,
        )
        .on_one_scale(),
    ];

    let [single, fastest] = both_ways(at_usual);
    let caption = "The dotted line joins the filters that no other beats in both. Some pay in space for what else they can do.";
    for (name, way, rows) in [
        ("single", "single calls", single),
        ("fastest", "each filter's fastest call", fastest),
    ] {
        let title = format!("Time against space, by {way} ({setting})");
        figures.push(Figure::new(
            format!("peers-frontier-{name}"),
            title,
            caption,
            frontier(cells, &rows),
        ));
    }
    let ranking = group_by(at_usual.iter().copied(), |row| row.work_name())
        .into_iter()
        .map(|(work, mut rows)| {
            rows.sort_by(|a, b| a.ns.total_cmp(&b.ns));
            Bars::new(
                work,
                Scale::Log.axis(TIME_PER_KEY),
                rows.iter().map(|row| row.bar(row.label())),
            )
        });
    let caption = "Each filter is listed once for each call that it has.";
    figures.push(Figure::new(
        "peers-ranking",
        format!("Every filter in order of time ({setting})"),
        caption,
        ranking,
    ));
    figures
}

fn frontier(cells: &[&Outcome], rows: &[&Row]) -> Option<Chart> {
    let place = |row: &&Row| {
        let point = row.point(space::overhead(outcome_of(cells, row)?)?);
        Some(
            Series::new(&row.contender, [point])
                .drawn(Stroke::Markers, "")
                .labelled(row.label()),
        )
    };
    let mut series: Vec<Series> = rows.iter().filter_map(place).collect();
    let mut best: Vec<Point> = series
        .iter()
        .map(|one| Point::new(one.points[0].x, one.points[0].y))
        .collect();
    best.sort_by(|a, b| a.x.total_cmp(&b.x));
    best.dedup_by(|larger, kept| larger.y >= kept.y);
    series.push(Series::new("", best).drawn(Stroke::Dotted, "frontier"));
    Some(Chart::new(
        rows.first()?.work_name(),
        Scale::Log.axis("space / lower bound"),
        Scale::Log.axis(TIME_PER_KEY),
        series,
    ))
}
