//! `maybeset plan`

use anyhow::Result;
use clap::{Args, ValueEnum};
use maybeset::prelude::*;
use maybeset::variant::BitGeometry;
use maybeset::{Classic, Error};
use maybeset_input::{parse_count, parse_rate};
use serde::Serialize;

use crate::recipe::Kind;
use crate::{output, text};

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
    pick: Kind,
    cargo: String,
}

#[derive(Serialize)]
struct Variant {
    kind: Kind,
    bytes: u64,
    bits_per_key: f64,
    hashes: u32,
    /// The most that a lookup reads. An absent key usually stops sooner.
    cache_lines: u32,
}

impl Plan {
    pub fn run(self) -> Result<()> {
        let pick = Kind::fixed_for(self.fpr);
        let mut variants = Vec::new();
        for &kind in Kind::value_variants() {
            match self.size(kind) {
                Ok(variant) => variants.push(variant),
                Err(error) if kind == pick => return Err(error.into()),
                // Near the limits of the hash, the others give out first.
                Err(_) => {}
            }
        }
        let path = "../maybeset/crates/maybeset";
        let cargo = format!(r#"maybeset = {{ path = "{path}", features = ["{pick}"] }}"#);
        let comparison = Comparison {
            capacity: self.capacity,
            fpr: self.fpr,
            variants,
            pick,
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
        macro_rules! builder {
            ($filter:ty) => {
                <$filter>::builder().capacity(self.capacity).fpr(self.fpr)
            };
        }
        fn bits(geometry: &impl BitGeometry) -> (u64, u32, u32) {
            (
                geometry.size_in_bytes(),
                geometry.hashes(),
                geometry.lines_per_key(),
            )
        }
        let (bytes, hashes, cache_lines) = match kind {
            Kind::Classic => bits(builder!(ClassicFilter).shape()?.geometry()),
            Kind::Blocked => bits(builder!(BlockedFilter).shape()?.geometry()),
            Kind::Scalable => bits(
                &builder!(ScalableFilter)
                    .plan()?
                    .stage(0)
                    .geometry::<Classic>()?,
            ),
            Kind::Counting => {
                let shape = builder!(CountingFilter).shape()?;
                (shape.size_in_bytes(), shape.hashes(), shape.hashes())
            }
        };
        let bits_per_key = 8.0 * bytes as f64 / self.capacity.max(1) as f64;
        let cache_lines =
            u64::from(cache_lines).min(bytes / maybeset_core::variant::LINE_BYTES as u64) as u32;
        Ok(Variant {
            kind,
            bytes,
            bits_per_key,
            hashes,
            cache_lines,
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
            let purpose = match variant.kind {
                Kind::Classic => "the least space",
                Kind::Counting => "removing keys",
                Kind::Scalable => "growing past the capacity",
                Kind::Blocked => "speed",
            };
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
                purpose.to_owned(),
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
