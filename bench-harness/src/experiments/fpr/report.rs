//! The plots and findings of `fpr`.

use anyhow::Result;

use super::{GRID, LOAD, NAME, SIZE, SIZE_AT_FIXED_K};
use crate::figure::{Figure, HeatCell, HeatMap, Mark, Scale};
use crate::format;
use crate::rates::{self, Outcome, rate_chart};
use crate::records::{greatest, group_by, least};
use crate::section::{Section, Table};

const MOST_PANELS: usize = 4;

pub fn section(outcomes: &[Outcome]) -> Result<Section> {
    let sweep = |name: &str| -> Vec<&Outcome> {
        outcomes
            .iter()
            .filter(|outcome| outcome.cell.sweep == name)
            .collect()
    };
    let (grid, sizes, loads) = (
        sweep(GRID),
        [sweep(SIZE), sweep(SIZE_AT_FIXED_K)].concat(),
        sweep(LOAD),
    );
    let mut section = rates::verdict_section(NAME, outcomes)?;
    section.title = "False-positive rate against theory".to_owned();
    section.method = "Each cell builds independently seeded filters, fills them, and asks each about keys it has \
        never seen. Two checks follow: the queries against the rate that the filter's own bits imply, and that rate \
        against the exact model. Bars are 95% intervals across filters, and are mostly smaller than their markers."
        .to_owned();
    section.findings.extend(
        [
            best_k_finding(&grid),
            textbook_finding(outcomes),
            load_finding(&loads),
        ]
        .into_iter()
        .flatten(),
    );
    section.figures = vec![
        by_k(&grid),
        heat_maps(&grid),
        by_bits_per_key(&grid),
        by_m(&sizes),
        by_load(&loads),
    ];
    section.tables.push(best_k_table(&grid));
    Ok(section)
}

fn setting(outcome: &Outcome) -> f64 {
    outcome.cell.setting.unwrap_or(f64::NAN)
}

fn k(outcome: &Outcome) -> f64 {
    outcome.cell.k.map_or(f64::NAN, f64::from)
}

fn lowest<'a>(outcomes: &[&'a Outcome]) -> &'a Outcome {
    least(outcomes, |outcome| outcome.best_rate().value()).expect("a group has members")
}

/// The cells of each contender at each number of bits a key.
fn curves<'a>(grid: &[&'a Outcome]) -> Vec<Vec<&'a Outcome>> {
    let groups = group_by(grid.iter().copied(), |outcome| {
        (&outcome.cell.contender, outcome.cell.setting)
    });
    groups.into_iter().map(|(_, curve)| curve).collect()
}

fn size_note(grid: &[&Outcome]) -> String {
    grid.first()
        .and_then(|outcome| outcome.cell.m)
        .map_or(String::new(), |m| {
            format!(" (m = {} bits)", format::count(m))
        })
}

fn by_k(grid: &[&Outcome]) -> Figure {
    let groups = group_by(grid.iter().copied(), |outcome| outcome.cell.setting);
    let shown = groups.len().min(MOST_PANELS);
    let panels = (0..shown).map(|panel| {
        let (_, cells) = &groups[panel * (groups.len() - 1) / (shown - 1).max(1)];
        let title = format!("{} bits a key", format::short(setting(cells[0])));
        rate_chart(&title, Scale::Linear.axis("hash functions, k"), cells, k)
    });
    let caption = "Each further hash function is another chance to reject a key, but fills the filter further. \
        Classic and counting filters share one model, so their points coincide; a counter counts as one bit here, and takes four.";
    Figure::new(
        "fpr-by-k",
        format!("False-positive rate by k{}", size_note(grid)),
        caption,
        panels,
    )
}

fn heat_maps(grid: &[&Outcome]) -> Figure {
    let maps = group_by(grid.iter().copied(), |outcome| &outcome.cell.contender)
        .into_iter()
        .filter_map(|(name, cells)| {
            let curves = curves(&cells);
            let cells: Vec<HeatCell> = curves
                .iter()
                .flat_map(|curve| {
                    curve.iter().map(|&cell| HeatCell {
                        x: k(cell),
                        y: setting(cell),
                        value: cell.best_rate().value(),
                        marked: std::ptr::eq(cell, lowest(curve)),
                    })
                })
                .collect();
            (curves.len() > 1 && cells.len() > curves.len()).then(|| HeatMap {
                title: name.clone(),
                x_label: "hash functions, k".to_owned(),
                y_label: "bits a key".to_owned(),
                value_label: "false-positive rate".to_owned(),
                marked_label: "lowest measured rate of its row".to_owned(),
                cells,
            })
        });
    let caption = "The rate is taken from each filter's bits where it reports one. The best k grows with the space.";
    Figure::new(
        "fpr-heat-map",
        format!("The best k for each size{}", size_note(grid)),
        caption,
        maps,
    )
    .on_one_scale()
}

fn by_bits_per_key(grid: &[&Outcome]) -> Figure {
    let best: Vec<&Outcome> = curves(grid).iter().map(|curve| lowest(curve)).collect();
    let has_range = best
        .iter()
        .any(|outcome| setting(outcome) != setting(best[0]));
    let chart = has_range.then(|| {
        rate_chart(
            "",
            Scale::Linear.axis("bits or counters a key, m / n"),
            &best,
            setting,
        )
    });
    let caption = "Each point is the best of the k measured. A blocked filter falls behind as the rate drops, \
        because its fullest lines come to dominate.";
    Figure::new(
        "fpr-by-bits-per-key",
        "False-positive rate by space, at the best k",
        caption,
        chart,
    )
}

fn by_m(sizes: &[&Outcome]) -> Figure {
    let panels = group_by(sizes.iter().copied(), |outcome| {
        (&outcome.cell.sweep, outcome.cell.setting)
    })
    .into_iter()
    .map(|(_, cells)| {
        let has_one_k = cells.iter().all(|cell| k(cell) == k(cells[0]));
        let hashes = if has_one_k {
            format!("k = {}", k(cells[0]))
        } else {
            "k fixed by the layout".to_owned()
        };
        let title = format!("{} bits a key, {hashes}", format::short(setting(cells[0])));
        let m = |outcome: &Outcome| outcome.cell.m.map_or(f64::NAN, |m| m as f64);
        rate_chart(
            &title,
            Scale::Log2.axis("filter size, m (bits or counters)"),
            &cells,
            m,
        )
    });
    let caption = "The textbook formula is a limit for large filters, and too hopeful for small ones. \
        A blocked filter is at least one line, and at that size is a classic filter.";
    Figure::new(
        "fpr-by-m",
        "False-positive rate by filter size",
        caption,
        panels,
    )
}

fn by_load(loads: &[&Outcome]) -> Figure {
    let target = loads.first().and_then(|first| first.cell.target);
    let panels = group_by(loads.iter().copied(), |outcome| outcome.cell.grows)
        .into_iter()
        .map(|(grows, cells)| {
            let title = if grows {
                "filters that grow"
            } else {
                "filters of fixed size"
            };
            let mut chart = rate_chart(
                title,
                Scale::Log2.axis("keys inserted / capacity"),
                &cells,
                setting,
            );
            chart.y_marks.extend(target.map(Mark::target));
            chart
        });
    let capacity = format::count(loads.first().map_or(0, |first| first.cell.capacity));
    let title = format!("False-positive rate by load (sized for {capacity} keys)");
    let caption = "A filter of fixed size degrades quickly past its capacity. A scalable filter adds stages instead, \
        and its model is an upper bound, so its ratio may lie anywhere up to 1.";
    Figure::new("fpr-by-load", title, caption, panels)
}

fn best_k_table(grid: &[&Outcome]) -> Table {
    let columns = [
        "filter",
        "bits a key",
        "best k",
        "rate",
        "exact model",
        "textbook",
        "largest k",
        "rate there",
    ];
    let mut table = Table::new("The best measured k at each size", &columns);
    let rate = |rate: Option<f64>| rate.map_or("–".to_owned(), format::rate);
    for curve in curves(grid).into_iter().filter(|curve| curve.len() > 1) {
        let (best, last) = (lowest(&curve), curve[curve.len() - 1]);
        table.rows.push(vec![
            best.cell.contender.clone(),
            format::short(setting(best)),
            k(best).to_string(),
            format::rate(best.best_rate().value()),
            rate(best.cell.model),
            rate(best.cell.textbook),
            k(last).to_string(),
            format::rate(last.best_rate().value()),
        ]);
    }
    table
}

fn best_k_finding(grid: &[&Outcome]) -> Option<String> {
    let turning = curves(grid).into_iter().filter(|curve| {
        let best = k(lowest(curve));
        k(curve[0]) < best && best < k(curve[curve.len() - 1])
    });
    let curve = least(turning, |curve| (setting(curve[0]) - 10.0).abs())?;
    let at = |outcome: &Outcome| {
        format!(
            "{} at k = {}",
            format::rate(outcome.best_rate().value()),
            k(outcome)
        )
    };
    Some(format!(
        "More hash functions help only up to a point: at {} bits a key, {} falls from {} to {}, and rises again to {}.",
        format::short(setting(curve[0])),
        curve[0].cell.contender,
        at(curve[0]),
        at(lowest(&curve)),
        at(curve[curve.len() - 1]),
    ))
}

fn textbook_finding(outcomes: &[Outcome]) -> Option<String> {
    let fixed = outcomes.iter().filter(|outcome| !outcome.cell.grows);
    let gaps = fixed.filter_map(|outcome| {
        Some((
            outcome.best_rate().value() / outcome.cell.textbook?,
            outcome,
        ))
    });
    let (gap, outcome) = greatest(gaps, |&(gap, _)| gap)?;
    Some(format!(
        "The textbook formula is furthest below the truth for {}: the measured rate is {gap:.3} times the formula and {:.3} times the exact model.",
        outcome.cell, outcome.model_check?.ratio,
    ))
}

fn load_finding(loads: &[&Outcome]) -> Option<String> {
    let fullest = loads
        .iter()
        .map(|outcome| setting(outcome))
        .fold(1.0, f64::max);
    let overfull: Vec<_> = loads
        .iter()
        .filter(|outcome| fullest > 1.0 && setting(outcome) == fullest)
        .collect();
    let target = overfull.first()?.cell.target?;
    let rates: Vec<String> = overfull
        .iter()
        .map(|outcome| {
            format!(
                "{} {}",
                outcome.cell.contender,
                format::rate(outcome.rate.value())
            )
        })
        .collect();
    Some(format!(
        "At {} times their capacity, filters sized for {} give: {}.",
        format::short(fullest),
        format::rate(target),
        rates.join(", ")
    ))
}
