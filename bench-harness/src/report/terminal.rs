//! The closing summary: each experiment's main finding, any faults, and where to look.

use std::path::Path;

use comfy_table::CellAlignment;
use comfy_table::presets::NOTHING;

use super::Part;
use crate::experiment::Severity;
use crate::section::Table;

/// So many lines of each kind are printed, and the report has the rest.
const MOST_LINES: usize = 5;

pub fn summary(parts: &[Part], warnings: &[String], report: &Path) -> String {
    let mut lines = Vec::new();
    for Part { name, section, .. } in parts {
        lines.extend(
            section
                .findings
                .first()
                .map(|finding| format!("{name:<10} {finding}")),
        );
        lines.extend(
            section
                .tables
                .iter()
                .filter(|table| table.in_summary)
                .map(table),
        );
    }
    let notes = |severity| {
        parts
            .iter()
            .flat_map(|part| {
                part.notes(severity)
                    .map(|note| format!("{}: {note}", part.name))
            })
            .collect()
    };
    let failures: Vec<String> = parts
        .iter()
        .flat_map(|part| part.section.failures.clone())
        .collect();
    let mut left_out: Vec<String> = notes(Severity::LeftOut);
    // A run of many experiments has to fit one screen.
    if parts.len() > 4 && !left_out.is_empty() {
        left_out = vec![format!(
            "{} experiments; the report says what and why",
            parts
                .iter()
                .filter(|part| part.notes(Severity::LeftOut).next().is_some())
                .count()
        )];
    }
    for (kind, texts) in [
        ("Left out of", left_out),
        ("Failed cell in", notes(Severity::FailedCell)),
        ("FAILED:", failures),
    ] {
        lines.extend(
            texts
                .iter()
                .take(MOST_LINES)
                .map(|text| format!("{kind} {text}")),
        );
        let more = texts.len().saturating_sub(MOST_LINES);
        lines.extend((more > 0).then(|| format!("... and {more} more, listed in the report")));
    }
    lines.extend(warnings.iter().cloned());
    lines.push(format!("See {}\n", report.display()));
    lines.join("\n")
}

pub fn table(table: &Table) -> String {
    let mut text = comfy_table::Table::new();
    text.load_style(NOTHING)
        .set_header(&table.columns)
        .add_rows(&table.rows);
    for (index, column) in text.column_iter_mut().enumerate() {
        if table.is_numeric(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    text.trim_fmt()
}
