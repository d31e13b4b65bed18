//! `maybeset plan`

use anyhow::Result;
use clap::Args;
use maybeset::Error;
use maybeset::build::Kind;
use maybeset_input::{parse_count, parse_rate};
use serde::Serialize;

use crate::{kinds, output, text};

const EXAMPLES: &str = "\
Examples:
  maybeset plan --capacity 100M --fpr 0.1%
  maybeset plan --capacity 1e6 --fpr 1e-9 --json";

/// Compare the variants for a number of keys and a rate, and pick one
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Plan {
    /// The number of distinct keys, such as 1e6 or 100M
    #[arg(long, value_name = "N", value_parser = parse_count)]
    capacity: u64,

    /// The false-positive rate, such as 0.001, 1e-6 or 1%
    #[arg(long, value_name = "RATE", value_parser = parse_rate, default_value = "0.01")]
    fpr: f64,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Comparison {
    capacity: u64,
    fpr: f64,
    variants: Vec<Variant>,
    pick: &'static str,
    cargo: String,
}

#[derive(Serialize)]
struct Variant {
    kind: &'static str,
    #[serde(skip)]
    purpose: &'static str,
    bytes: u64,
    bits_per_key: f64,
    hashes: u32,
    /// The most that a lookup reads. An absent key usually stops sooner.
    cache_lines: u32,
}

impl Plan {
    pub fn run(self) -> Result<()> {
        let pick = kinds::blocked();
        let mut variants = Vec::new();
        for kind in kinds::offered() {
            match self.size(kind) {
                Ok(variant) => variants.push(variant),
                Err(error) if kind == pick => return Err(error.into()),
                // Some variants do not reach every rate.
                Err(_) => {}
            }
        }
        let path = "../maybeset/crates/maybeset";
        let cargo = format!(
            r#"maybeset = {{ path = "{path}", features = ["{}"] }}"#,
            pick.feature
        );
        let comparison = Comparison {
            capacity: self.capacity,
            fpr: self.fpr,
            variants,
            pick: pick.name(),
            cargo,
        };
        if self.json {
            output::print_json(&comparison)
        } else {
            output::print(comparison.to_text())
        }
    }

    /// The filter that `build` would make, without allocating it.
    fn size(&self, kind: Kind) -> Result<Variant, Error> {
        let builder = kind.builder().capacity(self.capacity).fpr(self.fpr);
        let summary = builder.summary()?;
        Ok(Variant {
            kind: kind.name(),
            purpose: kind.profile.purpose,
            bytes: summary.bytes,
            bits_per_key: 8.0 * summary.bytes as f64 / self.capacity.max(1) as f64,
            hashes: summary.hashes,
            cache_lines: summary.cache_lines,
        })
    }
}

impl Comparison {
    fn to_text(&self) -> String {
        let mut rows = vec![
            [
                "kind",
                "size",
                "bits per key",
                "k",
                "cache lines per lookup",
                "for",
            ]
            .map(String::from),
        ];
        rows.extend(self.variants.iter().map(|variant| {
            [
                variant.kind.to_string(),
                text::bytes(variant.bytes),
                format!("{:.1}", variant.bits_per_key),
                variant.hashes.to_string(),
                format!(
                    "{}{}",
                    if variant.cache_lines > 1 {
                        "up to "
                    } else {
                        ""
                    },
                    variant.cache_lines
                ),
                variant.purpose.to_owned(),
            ]
        }));
        format!(
            "{} keys at a false-positive rate of {}\n\n{}\n\
             Pick {}, unless keys must be removed or their number may grow. In Cargo.toml:\n  {}\n",
            text::count(self.capacity),
            text::rate(self.fpr),
            text::table(&rows),
            self.pick,
            self.cargo,
        )
    }
}
