//! The report: one outline, written as Markdown, as a page, as a summary and as parts of a paper.

mod markdown;
pub mod paper;
mod results;
pub mod terminal;

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use crate::experiment::{Experiment, Severity};
use crate::manifest::{Finished, Manifest};
use crate::records::Records;
use crate::run_dir::RunDir;
use crate::section::{Section, Table};
use crate::{format, plot};

pub const HTML: &str = "index.html";
/// Repository hosts show a file of this name under the listing of its directory.
pub const MARKDOWN: &str = "README.md";
pub const RESULTS: &str = "results.csv";

/// A finished experiment, as the report has it.
pub struct Part {
    pub name: String,
    pub section: Section,
    /// What was left out, and the cells that failed without failing the run.
    notes: Vec<(Severity, String)>,
    tables: Vec<String>,
    results: Vec<results::Line>,
    /// The SVG of each figure that has data, by file name.
    plots: BTreeMap<String, String>,
}

impl Part {
    pub fn new(
        experiment: &dyn Experiment,
        finished: &Finished,
        records: &Records,
        manifest: &Manifest,
    ) -> Result<Self> {
        let name = experiment.name();
        let mut section = match records.tables.is_empty() && !finished.remarks.is_empty() {
            true => Section::new(name, "No cell has a result."),
            false => experiment
                .report(records)
                .with_context(|| format!("cannot report {name}"))?,
        };
        let remarks = finished
            .remarks
            .iter()
            .map(|remark| (remark.severity, remark.text.clone()));
        let (faults, notes): (Vec<_>, _) = remarks.partition(|remark| remark.0 == Severity::Fault);
        section
            .failures
            .extend(faults.into_iter().map(|fault| fault.1));
        section.tables.retain(|table| !table.rows.is_empty());
        section
            .figures
            .retain(|figure| figure.panels.iter().any(|panel| panel.has_data()));
        let mut plots = BTreeMap::new();
        for figure in &mut section.figures {
            figure.name = unused(&figure.name, |name| {
                plots.contains_key(&format!("{name}.svg"))
            });
            let svg = plot::draw(figure, &manifest.looks)
                .with_context(|| format!("cannot draw {}", figure.name))?;
            plots.extend(svg.map(|svg| (format!("{}.svg", figure.name), svg)));
        }
        Ok(Self {
            name: name.to_owned(),
            tables: records
                .tables
                .keys()
                .chain(section.derived.tables.keys())
                .map(|table| format!("{table}.csv"))
                .collect(),
            results: results::lines(name, records)?,
            section,
            notes,
            plots,
        })
    }

    fn notes(&self, severity: Severity) -> impl Iterator<Item = &String> {
        self.notes
            .iter()
            .filter(move |note| note.0 == severity)
            .map(|note| &note.1)
    }
}

/// The name, with a number after it if it is taken.
fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names = [name.to_owned()]
        .into_iter()
        .chain((2..).map(|number| format!("{name}-{number}")));
    names
        .find(|name| !is_taken(name))
        .expect("there is no end to them")
}

/// Writes the tables that are computed from the raw ones.
pub fn write_results(dir: &mut RunDir, parts: &[Part]) -> Result<()> {
    for (table, text) in parts.iter().flat_map(|part| &part.section.derived.tables) {
        dir.write(&format!("{table}.csv"), text)?;
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    parts
        .iter()
        .flat_map(|part| &part.results)
        .try_for_each(|line| writer.serialize(line))?;
    dir.write(RESULTS, &writer.into_inner()?)
}

/// Writes the plots and both forms of the report, which opens with the `warnings`.
pub fn write(dir: &mut RunDir, parts: &[Part], warnings: &[String]) -> Result<()> {
    for (file, svg) in parts.iter().flat_map(|part| &part.plots) {
        dir.write(file, svg.as_bytes())?;
    }
    let text = markdown::page(parts, warnings, &circumstances(&dir.manifest));
    dir.write(HTML, markdown::to_html(&text, parts).as_bytes())?;
    dir.write(MARKDOWN, text.as_bytes())
}

fn circumstances(manifest: &Manifest) -> Table {
    let (machine, caches) = (&manifest.machine, manifest.machine.caches);
    let [l1, l2, l3] = [caches.l1, caches.l2, caches.l3].map(|bytes| format::bytes(bytes as f64));
    let assumed = if caches.detected { "" } else { " (assumed)" };
    let seconds = manifest
        .finished
        .iter()
        .map(|done| format!("{} {} s", done.experiment, format::number(done.seconds)));
    let keys = manifest
        .distinct_keys
        .map(|count| format!("{} distinct keys from a file", format::count(count)));
    let facts = [
        ("command", manifest.command()),
        (
            "seeds",
            format::list(manifest.seeds.iter().map(u64::to_string)),
        ),
        ("keys", keys.unwrap_or_else(|| "generated".to_owned())),
        (
            "processor",
            format!(
                "{}, {} threads, {}",
                machine.cpu, machine.threads, machine.instruction_set
            ),
        ),
        ("caches", format!("L1 {l1}, L2 {l2}, L3 {l3}{assumed}")),
        ("system", machine.os.clone()),
        (
            "build",
            format!(
                "{}, {}, {}",
                manifest.harness, manifest.compiler, manifest.build
            ),
        ),
        ("crates", manifest.crates.join(", ")),
        ("time", format::list(seconds)),
    ];
    Table::of(
        "",
        &facts,
        &[
            ("item", &|fact| fact.0.to_owned()),
            ("value", &|fact| fact.1.clone()),
        ],
    )
}
