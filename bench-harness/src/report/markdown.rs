//! The report as Markdown that shows its plots on a repository page.

use super::{Block, LONGEST_OPEN_TABLE, TITLE, anchor, html, is_numeric};
use crate::section::Table;

pub fn page(blocks: &[Block<'_>]) -> String {
    let body: Vec<String> = blocks
        .iter()
        .map(block)
        .filter(|text| !text.is_empty())
        .collect();
    format!("# {TITLE}\n\n{}\n", body.join("\n\n"))
}

fn block(block: &Block<'_>) -> String {
    match block {
        Block::Heading(text) => format!("## {}", escape(text)),
        Block::Lead(text) => format!("**[{}](#{})**", escape(text), anchor(text)),
        Block::Paragraph(text) => escape(text),
        Block::Alert(text) => format!("> **{}**", escape(text)),
        Block::List(items) => items
            .iter()
            .map(|item| format!("- {}", escape(item)))
            .collect::<Vec<_>>()
            .join("\n"),
        Block::Figure {
            file,
            title,
            caption,
            ..
        } => format!("![{}]({file})\n\n{}", escape(title), escape(caption)),
        Block::Table(contents) => table(contents),
        Block::Data(files) => {
            let links: Vec<String> = files
                .iter()
                .map(|file| format!("[{}]({file})", escape(file)))
                .collect();
            format!("Raw data: {}", links.join(", "))
        }
    }
}

fn table(table: &Table) -> String {
    let row = |values: &Vec<String>| {
        format!(
            "| {} |",
            values
                .iter()
                .map(|value| escape(value))
                .collect::<Vec<_>>()
                .join(" | ")
        )
    };
    let rule = (0..table.columns.len()).map(|column| {
        if is_numeric(table, column) {
            "--:|"
        } else {
            "---|"
        }
    });
    let rows: Vec<String> = table.rows.iter().map(row).collect();
    let grid = format!(
        "{}\n|{}\n{}",
        row(&table.columns),
        rule.collect::<String>(),
        rows.join("\n")
    );
    if table.caption.is_empty() {
        grid
    } else if rows.len() > LONGEST_OPEN_TABLE {
        let caption = html::escape(&table.caption).replace(char::is_control, " ");
        format!("<details><summary>{caption}</summary>\n\n{grid}\n\n</details>")
    } else {
        format!("**{}**\n\n{grid}", escape(&table.caption))
    }
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if "\\`*_[]<>|&#~$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}
