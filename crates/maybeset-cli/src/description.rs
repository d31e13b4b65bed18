//! What `info` reports.

use maybeset::prelude::*;
use maybeset::variant::{Fixed, Geometry, Isa};
use maybeset::{Blocked, Classic, Stage};
use maybeset_core::kernel::words::count_ones;
use serde::Serialize;

use crate::recipe::Kind;
use crate::text;

#[derive(Serialize)]
pub struct Description {
    kind: Kind,
    bytes: u64,
    /// Bits, or counters.
    cells: u64,
    /// For a scalable filter, this and `layout` are those of the newest stage.
    hashes: u32,
    layout: Option<&'static str>,
    stages: usize,
    hash: &'static str,
    /// Text, since most readers of JSON would round a 64-bit number.
    seed: String,
    ignores_case: bool,
    /// None for a filter that grows, or that was given a size.
    capacity: Option<u64>,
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

/// One array of bits or counters.
struct Array {
    cells: u64,
    used: u64,
    hashes: u32,
    layout: Option<&'static str>,
}

impl Array {
    fn new<G: Geometry>(geometry: &G, bytes: &[u8], layout: Option<&'static str>) -> Self {
        // One bit for each cell that is not zero.
        let in_use = |word: u64| match G::CELL_BITS {
            1 => word,
            _ => (word | word >> 1 | word >> 2 | word >> 3) & 0x1111_1111_1111_1111,
        };
        let used = count_ones(Isa::best(), bytes, in_use);
        Self {
            cells: geometry.cells(),
            used,
            hashes: geometry.hashes(),
            layout,
        }
    }

    fn all_of(filter: &AnyFilter) -> Vec<Self> {
        let blocked = |geometry: &Blocked, bytes: &[u8]| {
            Self::new(geometry, bytes, Some(geometry.layout().name()))
        };
        let classic_stage =
            |stage: &Stage<Fixed<Classic>>| Self::new(stage.geometry(), stage.as_bytes(), None);
        let blocked_stage =
            |stage: &Stage<Fixed<Blocked>>| blocked(stage.geometry(), stage.as_bytes());
        match filter {
            AnyFilter::Classic(filter) => vec![Self::new(
                filter.shape().geometry(),
                filter.as_bytes(),
                None,
            )],
            AnyFilter::Counting(filter) => vec![Self::new(
                filter.shape().geometry(),
                filter.as_bytes(),
                None,
            )],
            AnyFilter::Blocked(filter) => {
                vec![blocked(filter.shape().geometry(), filter.as_bytes())]
            }
            AnyFilter::Scalable(chain) => chain.stages().iter().map(classic_stage).collect(),
            AnyFilter::ScalableBlocked(chain) => chain.stages().iter().map(blocked_stage).collect(),
            _ => unreachable!("the library has no other variant"),
        }
    }
}

impl Description {
    pub fn of(filter: &AnyFilter) -> Self {
        let (kind, target, arrays) = (Kind::of(filter), filter.target(), Array::all_of(filter));
        let newest = arrays.last().expect("a filter has at least one array");
        let cells = arrays.iter().map(|array| array.cells).sum();
        Self {
            kind,
            bytes: filter.size_in_bytes(),
            cells,
            hashes: newest.hashes,
            layout: newest.layout,
            stages: arrays.len(),
            hash: filter.hasher().kind().name(),
            seed: filter.hasher().seed().to_string(),
            ignores_case: filter.hasher().ignores_ascii_case(),
            capacity: target
                .filter(|_| kind != Kind::Scalable)
                .map(|target| target.capacity),
            estimated_keys: filter.estimated_len(),
            fill: arrays.iter().map(|array| array.used).sum::<u64>() as f64 / cells as f64,
            current_fpr: filter.current_fpr(),
            target_fpr: target.map(|target| target.fpr),
            spread: None,
        }
    }

    pub fn of_shared(shared: &maybeset_valkey::Description) -> Self {
        let (shape, target) = (shared.shape, shared.shape.target());
        Self {
            kind: Kind::Blocked,
            bytes: shape.size_in_bytes(),
            cells: shape.cells(),
            hashes: shape.hashes(),
            layout: Some(shape.geometry().layout().name()),
            stages: 1,
            hash: shape.hasher().kind().name(),
            seed: shape.hasher().seed().to_string(),
            ignores_case: shape.hasher().ignores_ascii_case(),
            capacity: target.map(|target| target.capacity),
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
        let target = self.target_fpr.filter(|&fpr| self.current_fpr > fpr)?;
        let (now, target) = (text::rate(self.current_fpr), text::rate(target));
        (now != target)
            .then(|| format!("the false-positive rate is now {now}, above its target of {target}"))
    }

    pub fn to_text(&self) -> String {
        let cell = if self.kind == Kind::Counting {
            "counters"
        } else {
            "bits"
        };
        let stages = (self.kind == Kind::Scalable).then(|| format!("stages = {}", self.stages));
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
            row("kind", self.kind.to_string(), &[]),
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
