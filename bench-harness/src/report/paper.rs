//! Figures and tables for a two-column paper.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use svg2pdf::{ConversionOptions, PageOptions, usvg};

use super::{Part, unused};
use crate::plot;
use crate::run_dir::RunDir;
use crate::section::Table;

/// Inside the run's directory.
pub const FOLDER: &str = "paper";

/// Writes each panel as SVG and PDF, and each table as LaTeX, in place of any written before.
pub fn write(dir: &mut RunDir, parts: &[Part]) -> Result<()> {
    // The one font is compiled in and embedded, so that the result is the same on every machine.
    let mut fonts = usvg::Options::default();
    fonts
        .fontdb_mut()
        .load_font_data(dejavu::sans_condensed::regular().to_vec());
    let family = fonts
        .fontdb
        .faces()
        .next()
        .map(|face| face.families[0].0.clone());
    fonts
        .fontdb_mut()
        .set_sans_serif_family(family.unwrap_or_default());

    let mut files: BTreeMap<String, Vec<u8>> = BTreeMap::new();
    for Part { name, section, .. } in parts {
        for figure in &section.figures {
            for panel in figure.panels.iter().filter(|panel| panel.has_data()) {
                let stem = unused(&stem(&figure.name, panel.title()), |stem| {
                    files.contains_key(&format!("{stem}.svg"))
                });
                let svg = plot::draw_for_paper(figure, panel, &dir.manifest.looks)?;
                let tree = usvg::Tree::from_str(&svg, &fonts)?;
                let pdf = svg2pdf::to_pdf(
                    &tree,
                    ConversionOptions::default(),
                    PageOptions { dpi: fonts.dpi },
                );
                files.insert(
                    format!("{stem}.pdf"),
                    pdf.map_err(|error| anyhow!("cannot make {stem}.pdf: {error}"))?,
                );
                files.insert(format!("{stem}.svg"), svg.into_bytes());
            }
        }
        for (number, table) in (1..).zip(&section.tables) {
            files.insert(
                format!("{name}-table-{number}.tex"),
                latex(table).into_bytes(),
            );
        }
    }
    dir.replace_folder(FOLDER, &files)
}

/// The figure's name, and after it the words of the panel's title.
fn stem(figure: &str, title: &str) -> String {
    let words = title
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    Vec::from_iter([figure].into_iter().chain(words.take(12)))
        .join("-")
        .to_lowercase()
}

/// A `tabular` for the booktabs package. A heading breaks at its commas, to keep the table narrow.
fn latex(table: &Table) -> String {
    let sides: Vec<char> = (0..table.columns.len())
        .map(|column| if table.is_numeric(column) { 'r' } else { 'l' })
        .collect();
    let heading = |(text, side): (&String, &char)| {
        format!(
            "\\shortstack[{side}]{{{}\\strut}}",
            escape(text).replace(", ", ",\\\\{}")
        )
    };
    let line = |cells: Vec<String>| cells.join(" & ") + " \\\\\n";
    let rows = table
        .rows
        .iter()
        .map(|row| line(row.iter().map(|value| escape(value)).collect()));
    format!(
        "% {}\n\\begin{{tabular}}{{{}}}\n\\toprule\n{}\\midrule\n{}\\bottomrule\n\\end{{tabular}}\n",
        escape(&table.caption),
        String::from_iter(&sides),
        line(table.columns.iter().zip(&sides).map(heading).collect()),
        String::from_iter(rows),
    )
}

/// Text that pdfLaTeX sets as it is, with no further package.
fn escape(text: &str) -> String {
    let escaped = |c: char| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        '<' | '>' | '|' => format!("${c}$"),
        // At the start of a row, these would be taken for arguments of the line break before it.
        '[' | '*' => format!("{{{c}}}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}
