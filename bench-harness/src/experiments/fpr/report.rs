//! The plots and findings of `fpr`.

use anyhow::Result;

use super::{FPR, GRID, LOAD, SIZE, SIZE_AT_FIXED_K};
use crate::figure::{Figure, HeatCell, HeatMap, Mark, Scale};
use crate::format;
use crate::rates::{self, Outcome, rate_chart};
use crate::records::{Records, greatest, group_by, groups, least};
use crate::section::{Section, Table};

const MOST_PANELS: usize = 4;
const K: &str = "hash functions, k";

pub fn section(records: &Records) -> Result<Section> {
    let outcomes = rates::outcomes(records, FPR.name)?;
    let sweep = |name: &str| Vec::from_iter(outcomes.iter().filter(|each| each.cell.sweep == name));
    let (grid, sizes, loads) = (
        sweep(GRID),
        [sweep(SIZE), sweep(SIZE_AT_FIXED_K)].concat(),
        sweep(LOAD),
    );
    let method = "Each cell builds independently seeded filters, fills them, and asks each about keys it has never seen. Two \
        checks follow: the queries against the rate that the filter's own bits imply, and that rate against the exact model. \
        Bars are 95% intervals across filters, and are mostly smaller than their markers.";
    let mut section = rates::verdict_section(FPR.name, &outcomes)?
        .titled("False-positive rate against theory", method);
    section.findings.extend(
        [
            best_k_finding(&grid),
            textbook_finding(&outcomes),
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
    let curves: Vec<_> = curves(&grid)
        .into_iter()
        .filter(|curve| curve.len() > 1)
        .map(|curve| (lowest(&curve), curve[curve.len() - 1]))
        .collect();
    section.tables.push(Table::of(
        "The best measured k at each size",
        &curves,
        &[
            ("filter", &|(best, _)| best.cell.contender.clone()),
            ("m / n", &|(best, _)| format::short(setting(best))),
            ("best k", &|(best, _)| k(best).to_string()),
            ("rate", &|(best, _)| format::rate(rate(best))),
            ("exact model", &|(best, _)| {
                format::maybe(best.cell.model, format::rate)
            }),
            ("textbook", &|(best, _)| {
                format::maybe(best.cell.textbook, format::rate)
            }),
            ("largest k", &|(_, last)| k(last).to_string()),
            ("rate there", &|(_, last)| format::rate(rate(last))),
        ],
    ));
    Ok(section)
}

fn setting(outcome: &Outcome) -> f64 {
    outcome.cell.setting.unwrap_or(f64::NAN)
}

fn k(outcome: &Outcome) -> f64 {
    outcome.cell.k.map_or(f64::NAN, f64::from)
}

fn rate(outcome: &Outcome) -> f64 {
    outcome.best_rate().value()
}

/// What m counts in these filters, which their sizes tell.
fn unit(cells: &[&Outcome]) -> &'static str {
    let has_counters = |each: &&Outcome| {
        each.cell
            .m
            .is_some_and(|m| m >= 512 && 8 * each.cell.bytes >= 2 * m)
    };
    match (
        cells.iter().all(has_counters),
        cells.iter().any(has_counters),
    ) {
        (true, _) => "counters",
        (_, true) => "bits or counters",
        _ => "bits",
    }
}

fn lowest<'a>(outcomes: &[&'a Outcome]) -> &'a Outcome {
    least(outcomes, |each| rate(each)).expect("a group has members")
}

/// The cells of each contender at each number of bits per key.
fn curves<'a>(grid: &[&'a Outcome]) -> Vec<Vec<&'a Outcome>> {
    groups(grid.iter().copied(), |each| {
        (&each.cell.contender, each.cell.setting)
    })
}

fn size_note(grid: &[&Outcome]) -> String {
    format::maybe(grid.first().and_then(|each| each.cell.m), |m| {
        format!(" (m = {})", format::count(m))
    })
}

fn by_k(grid: &[&Outcome]) -> Figure {
    let densities = groups(grid.iter().copied(), |each| each.cell.setting);
    let shown = densities.len().min(MOST_PANELS);
    let panels = (0..shown).map(|panel| {
        let cells = &densities[panel * (densities.len() - 1) / (shown - 1).max(1)];
        rate_chart(
            &format!(
                "{} {} per key",
                format::short(setting(cells[0])),
                unit(cells)
            ),
            Scale::Linear.axis(K),
            cells,
            k,
        )
    });
    let caption = "Each further hash function is another chance to reject a key, but fills the filter further. Classic and \
        counting filters share one model, so their points coincide; a counter takes four bits.";
    Figure::new(
        "fpr-by-k",
        format!("False-positive rate by k{}", size_note(grid)),
        caption,
        panels,
    )
}

fn heat_maps(grid: &[&Outcome]) -> Figure {
    let map = |(name, own): (&String, Vec<&Outcome>)| {
        let curves = curves(&own);
        let is_lowest =
            |cell: &Outcome| curves.iter().any(|curve| std::ptr::eq(cell, lowest(curve)));
        let cell = |each: &&Outcome| HeatCell {
            x: k(each),
            y: setting(each),
            value: rate(each),
            marked: is_lowest(each),
        };
        (curves.len() > 1 && own.len() > curves.len()).then(|| HeatMap {
            title: format::label(name, own.iter().map(|each| &each.cell.layout)),
            x_label: K.to_owned(),
            y_label: format!("{} per key", unit(&own)),
            value_label: "false-positive rate".to_owned(),
            marked_label: "lowest measured rate of its row".to_owned(),
            cells: own.iter().map(cell).collect(),
        })
    };
    let maps = group_by(grid.iter().copied(), |each| &each.cell.contender)
        .into_iter()
        .filter_map(map);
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
    let has_range = best.iter().any(|each| setting(each) != setting(best[0]));
    let chart = has_range.then(|| {
        rate_chart(
            "",
            Scale::Linear.axis(format!("{} per key, m / n", unit(&best))),
            &best,
            setting,
        )
    });
    let caption = "Each point is the best of the k measured. A filter with one line per key falls behind as the rate drops, \
        because its fullest lines come to dominate.";
    Figure::new(
        "fpr-by-bits-per-key",
        "False-positive rate by space, at the best k",
        caption,
        chart,
    )
}

fn by_m(sizes: &[&Outcome]) -> Figure {
    let panels = groups(sizes.iter().copied(), |each| {
        (&each.cell.sweep, each.cell.setting)
    })
    .into_iter()
    .map(|cells| {
        let has_one_k = cells.iter().all(|cell| k(cell) == k(cells[0]));
        let hashes = if has_one_k {
            format!("k = {}", k(cells[0]))
        } else {
            "k fixed by the layout".to_owned()
        };
        let title = format!("m / n = {}, {hashes}", format::short(setting(cells[0])));
        let x_axis = Scale::Log2.axis(format!("filter size, m ({})", unit(&cells)));
        rate_chart(&title, x_axis, &cells, |each| {
            each.cell.m.map_or(f64::NAN, |m| m as f64)
        })
    });
    let caption = "The textbook formula is a limit for large filters, and too hopeful for small ones. A blocked filter is at \
        least one line, and at that size is a classic filter.";
    Figure::new(
        "fpr-by-m",
        "False-positive rate by filter size",
        caption,
        panels,
    )
}

fn by_load(loads: &[&Outcome]) -> Figure {
    let panels = group_by(loads.iter().copied(), |each| each.cell.grows)
        .into_iter()
        .map(|(grows, cells)| {
            let title = if grows {
                "filters that grow or forget"
            } else {
                "filters of fixed size"
            };
            rate_chart(
                title,
                Scale::Log2.axis("keys inserted / capacity"),
                &cells,
                setting,
            )
            .marked(cells[0].cell.target.map(Mark::target))
        });
    let capacity = format::maybe(loads.first(), |first| format::count(first.cell.capacity));
    let caption = "A filter of fixed size degrades quickly past its capacity. A scalable filter adds stages instead, and a window \
        filter forgets. Their models are upper bounds, so their ratios may lie anywhere up to 1.";
    Figure::new(
        "fpr-by-load",
        format!("False-positive rate by load (sized for {capacity} keys)"),
        caption,
        panels,
    )
}

fn best_k_finding(grid: &[&Outcome]) -> Option<String> {
    let turning = curves(grid).into_iter().filter(|curve| {
        k(curve[0]) < k(lowest(curve)) && k(lowest(curve)) < k(curve[curve.len() - 1])
    });
    let curve = least(turning, |curve| (setting(curve[0]) - 10.0).abs())?;
    let [first, best, last] = [curve[0], lowest(&curve), curve[curve.len() - 1]]
        .map(|each| format!("{} at k = {}", format::rate(rate(each)), k(each)));
    Some(format!(
        "More hash functions help only up to a point: at {} {} per key, {} falls from {first} to {best}, and rises again to {last}.",
        format::short(setting(curve[0])),
        unit(&curve),
        curve[0].cell.contender,
    ))
}

fn textbook_finding(outcomes: &[Outcome]) -> Option<String> {
    let gaps = outcomes
        .iter()
        .filter(|each| !each.cell.grows)
        .filter_map(|each| Some((rate(each) / each.cell.textbook?, each)));
    let (gap, outcome) = greatest(gaps, |&(gap, _)| gap)?;
    Some(format!(
        "The textbook formula is furthest below the truth for {}: the measured rate is {gap:.3} times the formula and {:.3} times the exact model.",
        outcome.cell, outcome.model_check?.ratio,
    ))
}

fn load_finding(loads: &[&Outcome]) -> Option<String> {
    let fullest = greatest(loads, |each| setting(each)).filter(|each| setting(each) > 1.0)?;
    let overfull = loads
        .iter()
        .filter(|each| setting(each) == setting(fullest));
    let rates = format::list(overfull.map(|each| {
        format!(
            "{} {}",
            each.cell.contender,
            format::rate(each.rate.value())
        )
    }));
    Some(format!(
        "At {} times their capacity, filters sized for {} give: {rates}.",
        format::short(setting(fullest)),
        format::rate(fullest.cell.target?)
    ))
}
