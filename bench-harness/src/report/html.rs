//! The report as one page that needs no other file.

use super::{Block, LONGEST_OPEN_TABLE, TITLE, anchor, is_numeric};
use crate::section::Table;

pub fn page(blocks: &[Block<'_>]) -> String {
    let body: Vec<String> = blocks.iter().map(block).collect();
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{TITLE}</title>\n<style>\n{}</style>\n</head>\n<body>\n<h1>{TITLE}</h1>\n{}\n</body>\n</html>\n",
        include_str!("style.css"),
        body.join("\n"),
    )
}

fn block(block: &Block<'_>) -> String {
    match block {
        Block::Heading(text) => format!("<h2 id=\"{}\">{}</h2>", anchor(text), escape(text)),
        Block::Lead(text) => format!(
            "<h3><a href=\"#{}\">{}</a></h3>",
            anchor(text),
            escape(text)
        ),
        Block::Paragraph(text) => element("p", text),
        Block::Alert(text) => format!("<p class=\"alert\">{}</p>", escape(text)),
        Block::List(items) => format!(
            "<ul>{}</ul>",
            items
                .iter()
                .map(|item| element("li", item))
                .collect::<String>()
        ),
        Block::Figure {
            file,
            svg,
            title,
            caption,
        } => format!(
            "<figure><div role=\"img\" aria-label=\"{}\">{svg}</div><figcaption>{} {}</figcaption></figure>",
            escape(title),
            escape(caption),
            link(file),
        ),
        Block::Table(contents) => table(contents),
        Block::Data(files) => {
            let links: Vec<String> = files.iter().map(|file| link(file)).collect();
            format!("<p class=\"data\">Raw data: {}</p>", links.join(", "))
        }
    }
}

fn table(table: &Table) -> String {
    let class = |column| {
        if is_numeric(table, column) {
            " class=n"
        } else {
            ""
        }
    };
    let classes: Vec<&str> = (0..table.columns.len()).map(class).collect();
    // End tags of cells and rows are optional, and a long table is a third smaller without them.
    let row = |tag: &str, values: &[String]| {
        let cells = values
            .iter()
            .zip(&classes)
            .map(|(value, class)| format!("<{tag}{class}>{}", escape(value)));
        format!("<tr>{}\n", cells.collect::<String>())
    };
    let rows: String = table.rows.iter().map(|values| row("td", values)).collect();
    let grid = format!(
        "<div class=\"table\"><table>\n{}{rows}</table></div>",
        row("th", &table.columns)
    );
    if table.caption.is_empty() {
        return grid;
    }
    let open = if table.rows.len() > LONGEST_OPEN_TABLE {
        ""
    } else {
        " open"
    };
    format!(
        "<details{open}>{}{grid}</details>",
        element("summary", &table.caption)
    )
}

fn link(file: &str) -> String {
    format!("<a href=\"{0}\">{0}</a>", escape(file))
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escape(text))
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
