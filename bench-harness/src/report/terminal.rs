//! The closing summary: each experiment's main finding, any faults, and where to look.

use super::{HTML, is_numeric, warnings};
use crate::run_dir::RunDir;
use crate::section::{Section, Table};

/// The report lists the rest.
const MOST_FAILURES: usize = 10;

pub fn summary(dir: &RunDir, sections: &[Section]) -> String {
    let mut lines = Vec::new();
    for section in sections {
        lines.extend([String::new(), section.title.clone()]);
        lines.extend(
            section
                .findings
                .first()
                .map(|finding| format!("  {finding}")),
        );
        lines.extend(
            section
                .tables
                .iter()
                .filter(|table| table.in_summary)
                .flat_map(table),
        );
    }
    lines.push(String::new());
    lines.extend(warnings(&dir.manifest));
    let failures: Vec<&String> = sections
        .iter()
        .flat_map(|section| &section.failures)
        .collect();
    lines.extend(
        failures
            .iter()
            .take(MOST_FAILURES)
            .map(|failure| format!("FAILED: {failure}")),
    );
    if failures.len() > MOST_FAILURES {
        lines.push(format!(
            "FAILED: {} more, listed in the report",
            failures.len() - MOST_FAILURES
        ));
    }
    lines.push(format!(
        "Report: {} (plots and CSV beside it)\n",
        dir.path().join(HTML).display()
    ));
    lines.join("\n")
}

fn table(table: &Table) -> Vec<String> {
    let rows = || std::iter::once(&table.columns).chain(&table.rows);
    let layout: Vec<(usize, bool)> = (0..table.columns.len())
        .map(|column| {
            let widths = rows()
                .filter_map(|row| row.get(column))
                .map(|value| value.chars().count());
            (widths.max().unwrap_or(0), is_numeric(table, column))
        })
        .collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&layout).map(|(value, &(width, numeric))| {
            if numeric {
                format!("  {value:>width$}")
            } else {
                format!("  {value:<width$}")
            }
        });
        cells.collect::<String>().trim_end().to_owned()
    };
    rows().map(line).collect()
}
