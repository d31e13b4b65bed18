//! `maybeset plan`

use anyhow::{Result, anyhow};
use clap::Args;
use maybeset::Error;
use maybeset::build::Kind;
use maybeset_input::{parse_count, parse_rate};
use serde::Serialize;

use crate::window::Window;
use crate::{kinds, output, text};

const EXAMPLES: &str = "\
Examples:
  maybeset plan --capacity 100M --fpr 0.1%
  maybeset plan --capacity 10M --remove
  maybeset plan --capacity 1M --window 24h
  maybeset plan --capacity 1e6 --fpr 1e-9 --json";

/// Compare the variants for a number of keys and a rate, and pick one
///
/// With no needs it picks the default of `build`, which is the fastest. Otherwise it picks the
/// smallest variant that meets them.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Plan {
    /// The number of distinct keys, such as 1e6 or 100M; with a --window of time, those in that time
    #[arg(long, value_name = "N", value_parser = parse_count, required_unless_present = "window")]
    capacity: Option<u64>,

    /// The false-positive rate, such as 0.001, 1e-6 or 1%
    #[arg(long, value_name = "RATE", value_parser = parse_rate, default_value = "0.01")]
    fpr: f64,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    needs: Needs,
}

#[derive(Args)]
#[command(next_help_heading = "Needs")]
struct Needs {
    /// Keys must be removed
    #[arg(long)]
    remove: bool,

    /// The number of keys may grow past the capacity
    #[arg(long)]
    grow: bool,

    /// Keys must expire after this many more, such as 1M, or after this time, such as 24h
    #[arg(long, value_name = "N|TIME", value_parser = Window::parse)]
    window: Option<Window>,

    /// The list of keys never changes
    #[arg(long, conflicts_with_all = ["remove", "grow", "window"])]
    fixed: bool,

    /// Filters must be merged
    #[arg(long)]
    merge: bool,
}

impl Needs {
    /// A kind that forgets keys, or takes no more, suits only somebody who asked for that.
    fn are_met_by(&self, kind: Kind) -> bool {
        (kind.removes || !self.remove)
            && (kinds::grows(kind) || kind.expires || !self.grow)
            && (kind.merges || !self.merge)
            && kind.expires == self.window.is_some()
            && (self.fixed || !kind.holds_fixed_list())
    }

    fn want_more_than_speed(&self) -> bool {
        self.remove || self.grow || self.fixed || self.window.is_some()
    }
}

#[derive(Serialize)]
struct Comparison {
    capacity: u64,
    fpr: f64,
    variants: Vec<Variant>,
    pick: &'static str,
    #[serde(skip)]
    reason: &'static str,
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
        let capacity = self.capacity()?;
        let sized: Vec<_> = kinds::offered()
            .map(|kind| (kind, self.size(kind, capacity)))
            .collect();
        let suits = |kind| {
            self.needs.are_met_by(kind)
                && (self.needs.want_more_than_speed() || kind == kinds::blocked())
        };
        let suitable = sized.iter().filter(|(kind, _)| suits(*kind));
        let (pick, size) = suitable
            .min_by_key(|(_, size)| size.as_ref().map_or(u64::MAX, |size| size.bytes))
            .ok_or_else(|| anyhow!("no variant meets all of these needs at once; leave one out"))?;
        let pick = size.as_ref().map(|_| *pick).map_err(Error::clone)?;
        // Some variants do not reach every rate.
        let variants = sized
            .into_iter()
            .filter_map(|(_, size)| size.ok())
            .collect();
        let path = "../maybeset/crates/maybeset";
        let cargo = format!(
            r#"maybeset = {{ path = "{path}", features = ["{}"] }}"#,
            pick.feature
        );
        let comparison = Comparison {
            capacity,
            fpr: self.fpr,
            variants,
            pick: pick.name(),
            reason: if self.needs.want_more_than_speed() {
                "the smallest that meets your needs"
            } else {
                "the fastest, unless you need --remove, --grow or --window, or the list is --fixed"
            },
            cargo,
        };
        if self.json {
            output::print_json(&comparison)
        } else {
            output::print(comparison.to_text())
        }
    }

    fn capacity(&self) -> Result<u64> {
        match (self.capacity, self.needs.window.and_then(Window::keys)) {
            (Some(capacity), Some(keys)) if capacity != keys => Err(anyhow!(
                "a --window of keys is the filter's capacity, so leave out --capacity"
            )),
            (capacity, keys) => capacity
                .or(keys)
                .ok_or_else(|| anyhow!("give the --capacity to expect in that time")),
        }
    }

    /// The filter that `build` would make, without allocating it.
    fn size(&self, kind: Kind, capacity: u64) -> Result<Variant, Error> {
        let builder = kind.builder().capacity(capacity).fpr(self.fpr);
        let period = self
            .needs
            .window
            .and_then(Window::period)
            .filter(|_| kind.expires);
        let builder = period.map_or(builder, |period| builder.period(period));
        let summary = builder.summary()?;
        Ok(Variant {
            kind: kind.name(),
            purpose: kind.profile.purpose,
            bytes: summary.bytes,
            bits_per_key: 8.0 * summary.bytes as f64 / capacity.max(1) as f64,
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
             Pick {}, {}.\nIn Cargo.toml:\n  {}\n",
            text::count(self.capacity),
            text::rate(self.fpr),
            text::table(&rows),
            self.pick,
            self.reason,
            self.cargo,
        )
    }
}
