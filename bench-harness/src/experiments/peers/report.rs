//! The plots, tables and findings of `peers`.

use anyhow::Result;

use crate::contender::Family;
use crate::figure::{Axis, Bars, Chart, Figure, Mark, Point, Scale, Series, Stroke};
use crate::format;
use crate::rates::{self, Outcome};
use crate::records::{group_by, least};
use crate::section::{Section, Table};
use crate::timing::{Operation, Row, TIME_A_KEY};

/// One contender at one size and target rate: its rate, and its faster call for each operation.
struct Cell<'a> {
    outcome: &'a Outcome,
    name: &'a str,
    target: f64,
    bits_per_key: f64,
    lookup: &'a Row,
    insert: &'a Row,
}

impl<'a> Cell<'a> {
    fn new(outcome: &'a Outcome, timings: &'a [Row]) -> Option<Self> {
        let cell = &outcome.cell;
        let fastest = |operation| {
            let wanted = (&cell.contender, cell.keys, cell.target, operation);
            Row::fastest(
                timings
                    .iter()
                    .filter(|row| (&row.contender, row.n, row.target_fpr, row.operation) == wanted),
            )
        };
        Some(Self {
            outcome,
            name: &cell.contender,
            target: cell.target?,
            bits_per_key: cell.bits_per_key(),
            lookup: fastest(Operation::Lookup)?,
            insert: fastest(Operation::Insert)?,
        })
    }

    /// The rate over `unit`, with its 95% interval; nothing if no false positive was seen.
    fn rate_point(&self, x: f64, unit: f64) -> Option<Point> {
        Some(self.outcome.point(x).over(unit)).filter(|point| point.y > 0.0)
    }

    fn rate_text(&self) -> String {
        match self.outcome.count.positives {
            0 => format!(
                "below {}",
                format::rate(3.0 / self.outcome.count.trials as f64)
            ),
            _ => format::rate(self.outcome.rate.value()),
        }
    }
}

pub(super) fn section(outcomes: &[Outcome], timings: &[Row]) -> Result<Section> {
    let cells: Vec<Cell<'_>> = outcomes
        .iter()
        .filter_map(|outcome| Cell::new(outcome, timings))
        .collect();
    let verdicts = rates::verdict_section(super::NAME, outcomes)?;
    let mut section = Section {
        title: "Beside other libraries".to_owned(),
        method: "Every library is asked for the same rate and number of keys, with foldhash wherever it takes a \
            hasher. Scalable filters grow 1,000-fold to hold them. Rates are means of independently seeded filters, \
            with 95% intervals. Times are of each library's faster call, single or batch."
            .to_owned(),
        failures: verdicts.failures,
        derived: verdicts.derived,
        ..Section::default()
    };
    let sizes = group_by(&cells, |cell| cell.lookup.n);
    for (n, cells) in &sizes {
        let suffix = if sizes.len() > 1 {
            format!("-{n}")
        } else {
            String::new()
        };
        let targets = cells.iter().map(|cell| cell.target);
        let usual = least(targets, |target| (target / 0.01).ln().abs());
        let at_usual: Vec<_> = cells
            .iter()
            .copied()
            .filter(|cell| Some(cell.target) == usual)
            .collect();
        let keys = format!("{} keys", format::count(*n));
        let setting = format!("{keys}, target {}", format::rate(usual.unwrap_or_default()));
        section.findings.extend(leaders(&at_usual, &setting));
        section
            .figures
            .extend(by_family(cells, &suffix, &keys).map(Figure::on_one_scale));
        section.figures.push(frontier(&at_usual, &suffix, &setting));
        section
            .figures
            .push(at_one_rate(&at_usual, &suffix, &setting));
        section.tables.push(table(cells, &keys));
    }
    section.findings.push(over_target(&cells));
    Ok(section)
}

fn leaders(cells: &[&Cell<'_>], setting: &str) -> Option<String> {
    let lookup = Row::fastest(cells.iter().map(|cell| cell.lookup))?;
    let insert = Row::fastest(cells.iter().map(|cell| cell.insert))?;
    let smallest = least(cells, |cell| cell.bits_per_key)?;
    Some(format!(
        "Of {} filters at {setting}, {} looks up fastest ({} ns a key), {} inserts fastest ({} ns) and {} is smallest \
        ({} bits a key, delivering {}).",
        cells.len(),
        lookup.contender,
        format::number(lookup.ns),
        insert.contender,
        format::number(insert.ns),
        smallest.name,
        format::number(smallest.bits_per_key),
        smallest.rate_text(),
    ))
}

fn over_target(cells: &[Cell<'_>]) -> String {
    let over = cells.iter().filter(|cell| cell.outcome.misses_target());
    let worst = |(name, cells): (&str, Vec<&Cell<'_>>)| {
        let ratio = cells
            .iter()
            .map(|cell| cell.outcome.rate.value() / cell.target)
            .fold(0.0, f64::max);
        format!("{name} (up to {} times)", format::number(ratio))
    };
    let names: Vec<String> = group_by(over, |cell| cell.name)
        .into_iter()
        .map(worst)
        .collect();
    match names.is_empty() {
        true => "No filter delivers a rate significantly above the one asked for.".to_owned(),
        false => format!(
            "Significantly above the rate asked for: {}.",
            names.join(", ")
        ),
    }
}

fn by_family(cells: &[&Cell<'_>], suffix: &str, keys: &str) -> [Figure; 3] {
    let mut families = group_by(cells, |cell| cell.lookup.family.min(Family::Static));
    families.sort_by_key(|(family, _)| *family);
    let charts = |x: Axis, y: Axis, marks: &[Mark], point: fn(&Cell<'_>) -> Option<Point>| {
        let chart = |(family, cells): &(Family, Vec<&&Cell<'_>>)| {
            let lines = group_by(cells, |cell| cell.name).into_iter();
            let series = lines.map(|(name, cells)| {
                Series::new(name, cells.into_iter().filter_map(|cell| point(cell)))
            });
            let title = if *family == Family::Static {
                "static and other".to_owned()
            } else {
                format!("{family:?}").to_lowercase()
            };
            Chart {
                y_marks: marks.to_vec(),
                ..Chart::new(title, x.clone(), y.clone(), series.collect())
            }
        };
        families.iter().map(chart).collect::<Vec<_>>()
    };
    let (asked, delivered) = (
        Scale::Log.axis("rate asked for"),
        Scale::Log.axis("rate delivered"),
    );
    let as_asked = [Mark::new(1.0, "")];
    [
        Figure::new(
            format!("peers-delivered{suffix}"),
            format!("Delivered against asked rate ({keys})"),
            "Above the line at 1 a filter breaks its promise; far below, it spends bits that nobody asked for. A cell with no \
            false positive has no point.",
            charts(
                asked.clone(),
                Scale::Log.axis("delivered / asked"),
                &as_asked,
                |cell| cell.rate_point(cell.target, cell.target),
            ),
        ),
        Figure::new(
            format!("peers-space{suffix}"),
            format!("Rate for space ({keys})"),
            "Lower and further left is better.",
            charts(
                Scale::Linear.axis("space (bits a key)"),
                delivered,
                &[],
                |cell| cell.rate_point(cell.bits_per_key, 1.0),
            ),
        ),
        Figure::new(
            format!("peers-time{suffix}"),
            format!("Lookup time for rate ({keys})"),
            "Half of all lookups are for members. Bars span the quartiles.",
            charts(asked, Scale::Log.axis(TIME_A_KEY), &[], |cell| {
                Some(cell.lookup.point(cell.target))
            }),
        ),
    ]
}

/// Lookup time against space, with the filters that no other beats in both joined by a line.
fn frontier(cells: &[&Cell<'_>], suffix: &str, setting: &str) -> Figure {
    let place = |cell: &&Cell<'_>| {
        let least_bits = -cell.rate_point(0.0, 1.0)?.y.log2();
        Some(
            Series::new(
                cell.name,
                [cell.lookup.point(cell.bits_per_key / least_bits)],
            )
            .drawn(Stroke::Markers, ""),
        )
    };
    let mut series: Vec<Series> = cells.iter().filter_map(place).collect();
    let mut best: Vec<Point> = series
        .iter()
        .map(|one| Point::new(one.points[0].x, one.points[0].y))
        .collect();
    best.sort_by(|a, b| a.x.total_cmp(&b.x));
    best.dedup_by(|larger, kept| larger.y >= kept.y);
    series.push(Series::new("", best).drawn(Stroke::Dotted, "frontier"));
    let x = Scale::Log.axis("space, as a multiple of the least possible");
    Figure::new(
        format!("peers-frontier{suffix}"),
        format!("Lookup time against space ({setting})"),
        "No filter can take less than log2(1 / rate) bits a key. Space is over that bound at the rate \
        delivered, so missing the target gains nothing. Counting and scalable filters pay for what else they can do.",
        [Chart::new("", x, Scale::Log.axis(TIME_A_KEY), series)],
    )
}

fn at_one_rate(cells: &[&Cell<'_>], suffix: &str, setting: &str) -> Figure {
    let mut cells = cells.to_vec();
    cells.sort_by(|a, b| a.lookup.ns.total_cmp(&b.lookup.ns));
    let times = |title: &str, rows: Vec<&Row>| Bars {
        title: title.to_owned(),
        axis: Scale::Log.axis(TIME_A_KEY),
        bars: rows
            .into_iter()
            .map(|row| row.bar(row.contender.clone()))
            .collect(),
        marks: Vec::new(),
    };
    let lookups = times("lookup", cells.iter().map(|cell| cell.lookup).collect());
    let inserts = times("insert", cells.iter().map(|cell| cell.insert).collect());
    let mut space = Bars {
        title: "space".to_owned(),
        axis: Scale::FromZero.axis("bits a key"),
        ..lookups.clone()
    };
    for (bar, cell) in space.bars.iter_mut().zip(&cells) {
        (bar.value, bar.interval) = (cell.bits_per_key, None);
    }
    let caption = "In order of lookup time. A static filter's insert is its whole construction.";
    Figure::new(
        format!("peers-ranking{suffix}"),
        format!("Time and space ({setting})"),
        caption,
        [lookups, inserts, space],
    )
}

fn table(cells: &[&Cell<'_>], keys: &str) -> Table {
    let columns = [
        "filter",
        "asked",
        "delivered",
        "false positives",
        "significantly over",
        "bits a key",
        "lookup (ns)",
        "insert (ns)",
    ];
    let mut table = Table::new(format!("Rate, space and time at {keys}"), &columns);
    table.rows.extend(cells.iter().map(|cell| {
        vec![
            cell.name.to_owned(),
            format::rate(cell.target),
            cell.rate_text(),
            format::count(cell.outcome.count.positives),
            (if cell.outcome.misses_target() {
                "yes"
            } else {
                ""
            })
            .to_owned(),
            format::number(cell.bits_per_key),
            format::number(cell.lookup.ns),
            format::number(cell.insert.ns),
        ]
    }));
    table
}
