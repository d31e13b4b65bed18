//! The report as Markdown, and that Markdown as one page that needs no other file.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::{Part, RESULTS};
use crate::experiment::Severity;
use crate::format;
use crate::section::Table;

const TITLE: &str = "maybeset benchmark report";
/// Longer tables start folded.
const LONGEST_OPEN_TABLE: usize = 30;

pub fn page(parts: &[Part], warnings: &[String], run: &Table) -> String {
    let alert = |kind: &str, text: &String| format!("> **{kind}{}**", escape(text));
    let list = |items: &[String]| {
        items
            .iter()
            .map(|item| format!("- {}\n", escape(item)))
            .collect()
    };
    let links = |files: &[String]| {
        format!(
            "Data: {}",
            format::list(
                files
                    .iter()
                    .map(|file| format!("[{}]({file})", escape(file)))
            )
        )
    };
    let mut blocks = vec![format!("# {TITLE}"), "## Findings".to_owned()];
    blocks.extend(warnings.iter().map(|text| alert("", text)));
    for part in parts {
        let section = &part.section;
        blocks.push(format!(
            "**[{}](#{})**",
            escape(&section.title),
            anchor(&section.title)
        ));
        blocks.extend(section.failures.iter().map(|text| alert("Failed: ", text)));
        blocks.extend(
            part.notes(Severity::FailedCell)
                .map(|text| alert("Failed cell: ", text)),
        );
        blocks.push(list(&section.findings));
    }
    for part in parts {
        let section = &part.section;
        blocks.extend([
            format!("## {}", escape(&section.title)),
            escape(&section.method),
        ]);
        blocks.push(list(&Vec::from_iter(
            part.notes(Severity::LeftOut)
                .map(|text| format!("Left out: {text}.")),
        )));
        for figure in &section.figures {
            blocks.extend([
                format!("![{}]({}.svg)", escape(&figure.title), figure.name),
                escape(&figure.caption),
            ]);
        }
        blocks.extend(section.tables.iter().map(table));
        blocks.push(links(&part.tables));
    }
    blocks.extend([
        "## This run".to_owned(),
        table(run),
        links(&[RESULTS, "manifest.json"].map(str::to_owned)),
    ]);
    let blocks: Vec<&str> = blocks
        .iter()
        .map(|block| block.trim_end())
        .filter(|block| !block.is_empty())
        .collect();
    blocks.join("\n\n") + "\n"
}

fn table(table: &Table) -> String {
    let row = |values: &Vec<String>| {
        values
            .iter()
            .map(|value| format!("| {} ", escape(value)))
            .collect::<String>()
            + "|\n"
    };
    let rule = (0..table.columns.len()).map(|column| {
        if table.is_numeric(column) {
            "|--:"
        } else {
            "|---"
        }
    });
    let grid = format!(
        "{}{}|\n{}",
        row(&table.columns),
        String::from_iter(rule),
        String::from_iter(table.rows.iter().map(row))
    );
    match (escape(&table.caption), table.rows.len()) {
        (caption, _) if caption.is_empty() => grid,
        (caption, ..=LONGEST_OPEN_TABLE) => format!("**{caption}**\n\n{grid}"),
        (caption, rows) => format!(
            "**{caption}**\n\n<details><summary>{rows} rows</summary>\n\n{grid}\n</details>"
        ),
    }
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.trim().chars() {
        if "\\`*_[]<>|&#~$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}

/// The fragment that leads to a heading, as repository hosts derive it.
fn anchor(heading: &str) -> String {
    let kept = heading
        .chars()
        .filter(|&c| c.is_alphanumeric() || " -_".contains(c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

/// The page, with an anchor on each section's heading and each plot inside it.
pub fn to_html(markdown: &str, parts: &[Part]) -> String {
    let titles = parts.iter().map(|part| &*part.section.title);
    let mut anchors = ["Findings"].into_iter().chain(titles).map(anchor);
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES).map(|event| match event {
        Event::Start(Tag::Heading {
            level: level @ HeadingLevel::H2,
            classes,
            attrs,
            ..
        }) => Event::Start(Tag::Heading {
            level,
            id: anchors.next().map(Into::into),
            classes,
            attrs,
        }),
        Event::Start(Tag::Image { dest_url, .. }) => {
            let svg = parts
                .iter()
                .find_map(|part| part.plots.get(&*dest_url))
                .map_or("", |svg| svg);
            Event::InlineHtml(format!("{svg}<a href=\"{dest_url}\">").into())
        }
        Event::End(TagEnd::Image) => Event::InlineHtml("</a>".into()),
        other => other,
    });
    let mut html = format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{TITLE}</title>\n<style>\n{}</style>\n",
        include_str!("style.css"),
    );
    pulldown_cmark::html::push_html(&mut html, events);
    html + "</html>\n"
}
