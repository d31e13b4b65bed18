//! What `info` reports.

use maybeset::prelude::*;
use serde::Serialize;

use crate::window::Window;
use crate::{kinds, text};

#[derive(Serialize)]
pub struct Description {
    kind: &'static str,
    #[serde(skip)]
    cell_name: &'static str,
    bytes: u64,
    /// Bits, counters or slots.
    cells: u64,
    /// With several stages, this and `layout` are those of the newest stage.
    hashes: u32,
    layout: Option<&'static str>,
    stages: usize,
    hash: &'static str,
    /// Text, since most readers of JSON would round a 64-bit number.
    seed: String,
    ignores_case: bool,
    /// None for a filter that grows, or that was given a size.
    capacity: Option<u64>,
    #[serde(skip)]
    window: Option<Window>,
    window_keys: Option<u64>,
    window_seconds: Option<f64>,
    estimated_keys: u64,
    /// The share of the cells that are in use.
    fill: f64,
    current_fpr: f64,
    target_fpr: Option<f64>,
    #[serde(flatten)]
    spread: Option<Spread>,
}

/// How a filter lies on a server.
#[derive(Serialize)]
struct Spread {
    shards: u64,
    nodes: usize,
}

impl Description {
    pub fn of(filter: &AnyFilter) -> Self {
        let (kind, target, summary) = (kinds::of(filter), filter.target(), filter.summary());
        Self {
            kind: kind.name(),
            cell_name: kind.profile.cell_name,
            bytes: summary.bytes,
            cells: summary.cells,
            hashes: summary.hashes,
            layout: summary.layout,
            stages: summary.stages,
            hash: filter.hasher().kind().name(),
            seed: filter.hasher().seed().to_string(),
            ignores_case: filter.hasher().ignores_ascii_case(),
            capacity: target
                .filter(|_| !kinds::grows(kind) && filter.period().is_none())
                .map(|target| target.capacity),
            window: Window::of(filter),
            window_keys: Window::of(filter).and_then(Window::keys),
            window_seconds: filter.period().map(|period| period.as_secs_f64()),
            estimated_keys: filter.estimated_len(),
            fill: filter.fill(),
            current_fpr: filter.current_fpr(),
            target_fpr: target.map(|target| target.fpr),
            spread: None,
        }
    }

    pub fn of_shared(shared: &maybeset_valkey::Description) -> Self {
        let (shape, target) = (shared.shape, shared.shape.target());
        Self {
            kind: kinds::blocked().name(),
            cell_name: kinds::blocked().profile.cell_name,
            bytes: shape.size_in_bytes(),
            cells: shape.cells(),
            hashes: shape.hashes(),
            layout: Some(shape.geometry().layout().name()),
            stages: 1,
            hash: shape.hasher().kind().name(),
            seed: shape.hasher().seed().to_string(),
            ignores_case: shape.hasher().ignores_ascii_case(),
            capacity: target.map(|target| target.capacity),
            window: None,
            window_keys: None,
            window_seconds: None,
            estimated_keys: shared.estimated_len,
            fill: shared.fill,
            current_fpr: shared.current_fpr,
            target_fpr: target.map(|target| target.fpr),
            spread: Some(Spread {
                shards: shared.shards,
                nodes: shared.nodes,
            }),
        }
    }

    /// `blocked, 1.26 MB, false-positive rate 0.997%`
    pub fn in_brief(&self) -> String {
        let (size, rate) = (text::bytes(self.bytes), text::rate(self.current_fpr));
        format!("{}, {size}, false-positive rate {rate}", self.kind)
    }

    /// What to say if the rate is above its target, by enough to show.
    pub fn excess(&self) -> Option<String> {
        // A window keeps its rate on average, and is above it by chance as often as below when full.
        let target = self
            .target_fpr
            .filter(|&fpr| self.current_fpr > fpr && self.window.is_none())?;
        let (now, target) = (text::rate(self.current_fpr), text::rate(target));
        (now != target)
            .then(|| format!("the false-positive rate is now {now}, above its target of {target}"))
    }

    pub fn to_text(&self) -> String {
        let cell = self.cell_name;
        let stages = (self.stages > 1).then(|| format!("stages = {}", self.stages));
        let layout = self.layout.map(|layout| format!("layout {layout}"));
        let capacity = self
            .capacity
            .map(|capacity| format!("capacity {}", text::count(capacity)));
        let target = self
            .target_fpr
            .map(|fpr| format!("target {}", text::rate(fpr)));
        let spread = (self.spread.as_ref())
            .map(|Spread { shards, nodes }| format!("shards = {shards}, nodes = {nodes}"));
        let row = |name: &str, first: String, rest: &[Option<String>]| {
            [
                name.to_owned(),
                rest.iter()
                    .flatten()
                    .fold(first, |row, part| row + ", " + part),
            ]
        };
        text::table(&[
            row(
                "kind",
                self.kind.to_string(),
                &[self.window.map(|window| format!("remembers {window}"))],
            ),
            row("size", text::bytes(self.bytes), &[spread]),
            row(
                "shape",
                format!("{} {cell}, k = {}", text::count(self.cells), self.hashes),
                &[layout, stages],
            ),
            row(
                "hash",
                format!("{}, seed {}", self.hash, self.seed),
                &[self.ignores_case.then(|| "ignores ASCII case".to_owned())],
            ),
            row(
                "keys",
                format!("about {}", text::count(self.estimated_keys)),
                &[capacity],
            ),
            row("fill", format!("{:.1}%", 100.0 * self.fill), &[]),
            row(
                "rate",
                format!("{} now", text::rate(self.current_fpr)),
                &[target],
            ),
        ])
    }
}
