//! The report: one outline, written as a page, as Markdown and as a summary for the terminal.

mod html;
mod markdown;
mod terminal;

use anyhow::{Context, Result};

pub use self::terminal::summary;
use crate::format;
use crate::manifest::Manifest;
use crate::plot::{self, Palette};
use crate::run_dir::RunDir;
use crate::section::{Section, Table};

pub const HTML: &str = "index.html";
/// Repository hosts show a file of this name under the listing of its directory.
pub const MARKDOWN: &str = "README.md";
const TITLE: &str = "maybeset benchmark report";
/// Longer tables start folded.
const LONGEST_OPEN_TABLE: usize = 30;

/// A piece of the report. Its text is plain, and each format escapes it.
enum Block<'a> {
    Heading(&'a str),
    /// A section's title in the findings, which leads to that section.
    Lead(&'a str),
    Paragraph(String),
    Alert(String),
    List(&'a [String]),
    Figure {
        file: String,
        svg: String,
        title: &'a str,
        caption: &'a str,
    },
    Table(Table),
    Data(Vec<String>),
}

/// Writes the plots and both forms of the report, for the experiments finished so far.
pub fn write(dir: &mut RunDir, sections: &[Section]) -> Result<()> {
    for (table, text) in sections.iter().flat_map(|section| &section.derived.tables) {
        dir.write(&format!("{table}.csv"), text)?;
    }
    let blocks = outline(&dir.manifest, sections)?;
    for block in &blocks {
        if let Block::Figure { file, svg, .. } = block {
            dir.write(file, svg.as_bytes())?;
        }
    }
    dir.write(HTML, html::page(&blocks).as_bytes())?;
    dir.write(MARKDOWN, markdown::page(&blocks).as_bytes())
}

fn outline<'a>(manifest: &Manifest, sections: &'a [Section]) -> Result<Vec<Block<'a>>> {
    let mut blocks = vec![Block::Heading("Findings")];
    blocks.extend(warnings(manifest).into_iter().map(Block::Alert));
    for section in sections {
        blocks.push(Block::Lead(&section.title));
        blocks.extend(
            section
                .failures
                .iter()
                .map(|failure| Block::Alert(format!("Failed: {failure}"))),
        );
        blocks.push(Block::List(&section.findings));
    }

    let palette = Palette::new(sections.iter().flat_map(|section| &section.figures));
    for (section, finished) in sections.iter().zip(&manifest.finished) {
        blocks.extend([
            Block::Heading(&section.title),
            Block::Paragraph(section.method.clone()),
        ]);
        for figure in &section.figures {
            let file = format!("{}.svg", figure.name);
            if let Some(svg) =
                plot::draw(figure, &palette).with_context(|| format!("cannot draw {file}"))?
            {
                blocks.push(Block::Figure {
                    file,
                    svg,
                    title: &figure.title,
                    caption: &figure.caption,
                });
            }
        }
        let tables = section.tables.iter().filter(|table| !table.rows.is_empty());
        blocks.extend(tables.cloned().map(Block::Table));
        let files = finished.tables.iter().chain(section.derived.tables.keys());
        blocks.push(Block::Data(
            files.map(|table| format!("{table}.csv")).collect(),
        ));
    }
    blocks.extend([
        Block::Heading("This run"),
        Block::Table(circumstances(manifest)),
        Block::Data(vec!["manifest.json".to_owned()]),
    ]);
    Ok(blocks)
}

fn warnings(manifest: &Manifest) -> Vec<String> {
    let mut warnings = Vec::new();
    if !manifest.unfinished().is_empty() {
        warnings.push(format!(
            "This run has not finished. It lacks: {}.",
            manifest.unfinished().join(", ")
        ));
    }
    if !manifest.build.contains("opt-level 3") {
        warnings.push(
            "This is not a release build, so its timings say little. Run with --release."
                .to_owned(),
        );
    }
    warnings
}

fn circumstances(manifest: &Manifest) -> Table {
    let (machine, size) = (&manifest.machine, |bytes| format::bytes(bytes as f64));
    let caches = machine.caches;
    let assumed = if caches.detected { "" } else { " (assumed)" };
    let seeds: Vec<String> = manifest.settings.seeds.iter().map(u64::to_string).collect();
    let seconds = manifest
        .finished
        .iter()
        .map(|done| format!("{} {} s", done.experiment, format::number(done.seconds)));
    let keys = manifest
        .distinct_keys
        .map(|count| format!("{} distinct keys from a file", format::count(count)));
    let facts = [
        (
            "command",
            format!("maybeset-bench {}", manifest.arguments.join(" ")),
        ),
        ("seeds", seeds.join(", ")),
        ("keys", keys.unwrap_or_else(|| "generated".to_owned())),
        (
            "processor",
            format!(
                "{}, {} threads, {}",
                machine.cpu, machine.threads, machine.instruction_set
            ),
        ),
        (
            "caches",
            format!(
                "L1 {}, L2 {}, L3 {}{assumed}",
                size(caches.l1),
                size(caches.l2),
                size(caches.l3)
            ),
        ),
        ("system", machine.os.clone()),
        (
            "build",
            format!(
                "{}, {}, {}",
                manifest.harness, manifest.compiler, manifest.build
            ),
        ),
        ("crates", manifest.crates.join(", ")),
        ("time", seconds.collect::<Vec<_>>().join(", ")),
    ];
    let rows = facts
        .map(|(name, value)| vec![name.to_owned(), value])
        .to_vec();
    Table {
        rows,
        ..Table::new("", &["item", "value"])
    }
}

/// The fragment that leads to a heading, as repository hosts derive it.
fn anchor(heading: &str) -> String {
    let kept = heading
        .chars()
        .filter(|&c| c.is_alphanumeric() || " -_".contains(c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

/// Whether a column holds numbers, which line up on the right.
fn is_numeric(table: &Table, column: usize) -> bool {
    let mut values = table.rows.iter().filter_map(|row| row.get(column));
    values.all(|value| !value.starts_with(char::is_alphabetic))
}
