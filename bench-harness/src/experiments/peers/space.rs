//! Space against rate, and how far each filter is from the least possible.

use crate::adapters;
use crate::figure::{Chart, Figure, Mark, Point, Scale, Series, Stroke};
use crate::format;
use crate::rates::Outcome;
use crate::records::{group_by, groups};

/// The rate that a filter delivers, unless it rests on so few false positives that it could be
/// off by half.
pub(super) fn delivered(outcome: &Outcome) -> Option<f64> {
    let is_known = outcome.bits_rate.is_some() || outcome.count.positives >= 16;
    Some(outcome.drawn(0.0).1.y).filter(|&rate| is_known && rate > 0.0)
}

/// A filter's space as a multiple of log2(1 / rate), which no filter can go below.
pub(super) fn overhead(outcome: &Outcome) -> Option<f64> {
    Some(outcome.cell.bits_per_key() / -delivered(outcome)?.log2())
}

pub(super) fn figures(cells: &[&Outcome], keys: &str) -> [Figure; 3] {
    let shown = adapters::representatives(cells, |each| &each.cell.contender);
    let lines = |y: fn(&Outcome) -> Option<f64>| -> Vec<Series> {
        let line = |(name, own): (&String, Vec<&&Outcome>)| {
            let mut points: Vec<Point> = own
                .iter()
                .filter_map(|each| Some(Point::new(delivered(each)?, y(each)?)))
                .collect();
            points.sort_by(|a, b| b.x.total_cmp(&a.x));
            Series::new(name, points).labelled(format::label(
                name,
                own.iter().rev().map(|each| &each.cell.layout),
            ))
        };
        group_by(&shown, |each| &each.cell.contender)
            .into_iter()
            .map(line)
            .collect()
    };
    let x = || Scale::LogFalling.axis("false-positive rate delivered");
    let mut space = lines(|each| Some(each.cell.bits_per_key()));
    let rates = || shown.iter().filter_map(|each| delivered(each));
    // Among many filters, one that takes several times the space would flatten all the others.
    if shown.len() < cells.len() {
        let most = -2.0 * rates().fold(1.0, f64::min).log2();
        space
            .iter_mut()
            .for_each(|line| line.points.retain(|point| point.y <= most));
    }
    let ends = [rates().reduce(f64::min), rates().reduce(f64::max)]
        .into_iter()
        .flatten();
    space.push(
        Series::new(
            crate::plot::BOUND,
            ends.map(|rate| Point::new(rate, -rate.log2())),
        )
        .drawn(Stroke::Dashed, ""),
    );
    let space = Chart::new("", x(), Scale::FromZero.axis("bits per key"), space);
    let overheads = Chart::new(
        "",
        x(),
        Scale::Log.axis("space / lower bound"),
        lines(overhead),
    );

    let mut panels = Vec::new();
    for filters in groups(cells, |each| &each.cell.contender).chunks(8) {
        let ratio = |each: &&&&Outcome| {
            each.cell
                .target
                .map(|target| each.point(target).over(target))
        };
        let lines = Series::each(
            filters.iter().flatten(),
            |each| each.cell.contender.clone(),
            ratio,
        );
        let chart = Chart::new(
            "",
            Scale::Log.axis("rate asked for"),
            Scale::Log.axis("delivered / asked"),
            lines,
        );
        panels.push(chart.marked(Mark::new(1.0, "")).with_line_labels());
    }
    let caption = "Above the line at 1 a filter breaks its promise; far below it, a filter spends bits that nobody asked for.";
    [
        Figure::new(
            "peers-space",
            format!("Space against rate ({keys})"),
            "No filter can take less than log2(1 / rate) bits per key.",
            [space.with_line_labels()],
        ),
        Figure::new(
            "peers-overhead",
            format!("Space overhead ({keys})"),
            "The bound is taken at the rate delivered, so missing the target gains nothing.",
            [overheads.with_line_labels()],
        ),
        Figure::new(
            "peers-delivered",
            format!("Delivered against asked rate ({keys})"),
            caption,
            panels,
        )
        .on_one_scale(),
    ]
}

/// For each filter that overtakes the classic one, the rate below which it is the smaller.
pub(super) fn findings(cells: &[&Outcome]) -> Vec<String> {
    let shown = adapters::representatives(cells, |each| &each.cell.contender);
    let filters = group_by(shown, |each| &each.cell.contender);
    let Some((_, classic)) = filters.iter().find(|(name, _)| *name == "classic") else {
        return Vec::new();
    };
    let finding = |(name, own): &(&String, Vec<&Outcome>)| {
        let measured = format::rate(crossing(own, classic, delivered)?);
        let modelled = format::maybe(crossing(own, classic, |each| each.cell.model), |rate| {
            format!("; by the models, below {}", format::rate(rate))
        });
        Some(format!(
            "{name} takes less space than classic below a rate of {measured}{modelled}."
        ))
    };
    filters
        .iter()
        .filter(|(name, _)| *name != "classic")
        .filter_map(finding)
        .collect()
}

/// The lowest rate at which a filter's line crosses above another's, with both drawn straight
/// between their points on a logarithmic axis of rates.
fn crossing(
    filter: &[&Outcome],
    other: &[&Outcome],
    rate: fn(&Outcome) -> Option<f64>,
) -> Option<f64> {
    let [filter, other] = [filter, other].map(|cells| {
        let mut line: Vec<_> = cells
            .iter()
            .filter_map(|each| Some((rate(each)?.ln(), each.cell.bits_per_key())))
            .collect();
        line.sort_by(|a, b| a.0.total_cmp(&b.0));
        line
    });
    let at = |line: &[(f64, f64)], x: f64| {
        let pair = line
            .windows(2)
            .find(|pair| (pair[0].0..=pair[1].0).contains(&x))?;
        Some(pair[0].1 + (pair[1].1 - pair[0].1) * (x - pair[0].0) / (pair[1].0 - pair[0].0))
    };
    let mut gaps: Vec<_> = filter
        .iter()
        .chain(&other)
        .filter_map(|&(x, _)| Some((x, at(&filter, x)? - at(&other, x)?)))
        .collect();
    gaps.sort_by(|a, b| a.0.total_cmp(&b.0));
    let first_above = gaps.iter().position(|gap| gap.1 >= 0.0)?;
    let (below, above) = (gaps[first_above.checked_sub(1)?], gaps[first_above]);
    Some((below.0 + (above.0 - below.0) * below.1 / (below.1 - above.1)).exp())
}
