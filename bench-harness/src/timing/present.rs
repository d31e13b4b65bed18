//! What every timed experiment shows: times along an axis, and a table of them.

use super::Row;
use crate::contender::{Call, Origin};
use crate::figure::{Axis, Chart, Scale, Series, Stroke};
use crate::format;
use crate::records::group_by;
use crate::section::{Column, Table};

/// The label of an axis of timings.
pub const TIME_PER_KEY: &str = "time per key (ns)";

/// A chart for each kind of work and each call, with a line for each filter. In a chart of batch
/// calls, a filter that has none is drawn dashed, with its single calls.
pub fn charts(rows: &[&Row], axis: &Axis, x: impl Fn(&Row) -> f64) -> Vec<Chart> {
    let mut works = group_by(rows.iter().copied(), |row| row.work_name());
    works.sort_by_key(|(_, rows)| rows[0].operation);
    let mut calls: Vec<Call> = group_by(rows, |row| row.call)
        .into_iter()
        .map(|group| group.0)
        .collect();
    calls.sort_by_key(|&call| (call != Call::Batch, call != Call::Single, call));
    let mut charts = Vec::new();
    for call in calls {
        for (work, rows) in works
            .iter()
            .filter(|(_, rows)| rows.iter().any(|row| row.call == call))
        {
            let line = |(name, own): (&String, Vec<&&Row>)| {
                let label = format::label(name, own.iter().map(|row| &row.layout));
                let of = |call| {
                    Series::new(
                        name,
                        own.iter()
                            .filter(|row| row.call == call)
                            .map(|row| row.point(x(row))),
                    )
                    .labelled(&label)
                };
                match of(call) {
                    line if own[0].origin == Origin::Floor => line.drawn(Stroke::Dotted, ""),
                    line if line.points.is_empty() && call == Call::Batch => of(Call::Single)
                        .drawn(Stroke::JoinedDashed, "single calls (it has no batch call)"),
                    line => line,
                }
            };
            let lines = group_by(rows, |row| &row.contender)
                .into_iter()
                .map(line)
                .collect();
            let title = if call == Call::Chain {
                format!("{work}, dependent chain")
            } else {
                format!("{work}, {call} calls")
            };
            charts.push(Chart::new(
                title,
                axis.clone(),
                Scale::Log.axis(TIME_PER_KEY),
                lines,
            ));
        }
    }
    charts
}

/// A table with a line for each distinct value of the `leading` columns, which goes on with the
/// time of each kind of work and call.
pub fn table(caption: impl Into<String>, rows: &[&Row], leading: &[Column<'_, Row>]) -> Table {
    let lines = group_by(rows.iter().copied(), |row| {
        Vec::from_iter(leading.iter().map(|column| column.1(row)))
    });
    let firsts: Vec<Row> = lines.iter().map(|line| line.1[0].clone()).collect();
    let mut table = Table::of(caption, &firsts, leading);
    let heading = |row: &Row| format!("{}, {}", row.work_name(), row.call);
    let mut columns = group_by(rows, |row| heading(row));
    columns.sort_by_key(|(_, rows)| (rows[0].operation, rows[0].call));
    for (column, _) in columns {
        let time = |line: &[&Row]| {
            line.iter()
                .find(|row| heading(row) == column)
                .map(|row| row.ns)
        };
        table.push_column(
            &column,
            lines
                .iter()
                .map(|line| format::maybe(time(&line.1), format::number)),
        );
    }
    table
}
