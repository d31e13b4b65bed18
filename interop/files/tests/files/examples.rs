//! The worked examples of `docs/format.md` are what the code does.

use maybeset::prelude::*;
use maybeset::{HashKind, KeyHasher, Layout};

#[track_caller]
pub fn assert_documented(lines: impl IntoIterator<Item = String>) {
    let text = Vec::from_iter(lines).join("\n");
    let page = include_str!("../../../../docs/format.md").replace('\r', "");
    assert!(page.contains(&text), "docs/format.md should have:\n{text}");
}

#[test]
fn hashes() {
    macro_rules! rows {
        ($($key:expr),*) => {[$({
            let [mix, xxh3, fx, sip] = [HashKind::Mix, HashKind::Xxh3, HashKind::Fx, HashKind::Sip13]
                .map(|kind| KeyHasher::new(kind, 7).hash(&$key).bits());
            format!("| `{:?}` | `{mix:016x}` | `{xxh3:016x}` | `{fx:016x}` | `{sip:016x}` |", $key)
        }),*]};
    }
    assert_documented(rows!(
        "ada",
        42,
        -1,
        1_u128 << 64,
        ("ada", 42),
        0.5,
        ["a", "b"],
        None::<u8>
    ));
}

#[test]
fn positions() {
    let row = |name: &str, cells: u64, positions: Vec<u64>| {
        let list = Vec::from_iter(positions.iter().map(u64::to_string));
        format!("| {name} | {cells} | {} | {} |", list.len(), list.join(" "))
    };
    let mut rows = Vec::from([100, 1 << 24, (1 << 24) + 1, 1 << 40].map(|bits| {
        let builder = ClassicFilter::builder().bits(bits).hashes(3).seed(7);
        row("classic", bits, builder.shape().unwrap().positions("ada"))
    }));
    for layout in Layout::ALL {
        let (bits, hashes) = match layout {
            Layout::MultiLine => (614_400, 16),
            _ => (5_120, layout.lanes().unwrap_or(3)),
        };
        let builder = BlockedFilter::builder().bits(bits).layout(layout).seed(7);
        let shape = builder.hashes(hashes).shape().unwrap();
        rows.push(row(
            &format!("blocked, {layout}"),
            bits,
            shape.positions("ada"),
        ));
    }
    assert_documented(rows);
}

#[test]
fn a_later_stage() {
    let mut filter = Scalable::<ClassicFilter>::builder()
        .capacity(1)
        .fpr(0.01)
        .seed(7)
        .build()
        .unwrap();
    filter.insert_many(&["grace", "ada"]);
    let stage = &filter.stages()[1];
    let (geometry, bytes) = (stage.geometry(), stage.as_bytes());
    let set = (0..bytes.len() * 8).filter(|bit| bytes[bit / 8] >> (bit % 8) & 1 == 1);
    assert_documented([format!(
        "m = {} and k = {}, and `\"ada\"` sets its bits {}.",
        maybeset::variant::Geometry::cells(geometry),
        maybeset::variant::Geometry::hashes(geometry),
        Vec::from_iter(set.map(|bit| bit.to_string())).join(" "),
    )]);
}

#[test]
fn a_window() {
    use maybeset::variant::Stored;
    use std::time::Duration;

    let builder = WindowFilter::builder()
        .capacity(2)
        .fpr(0.01)
        .period(Duration::from_secs(60));
    let mut filter = builder.hash(HashKind::Xxh3).seed(7).build().unwrap();
    filter.advance_to(Duration::from_secs(100));
    filter.insert("ada");
    let (header, bytes) = (filter.header(), filter.payloads()[2]);
    let set = (0..bytes.len() * 8).filter(|bit| bytes[bit / 8] >> (bit % 8) & 1 == 1);
    assert_documented([format!(
        "the clock is {}. Section 2 has m = {} and layout {}, and `\"ada\"` sets its bits {}.",
        header.parameters[1],
        header.sections[2].cells,
        header.sections[2].layout,
        Vec::from_iter(set.map(|bit| bit.to_string())).join(" "),
    )]);
}

#[test]
fn a_whole_file() {
    let mut filter = ClassicFilter::builder()
        .bits(100)
        .hashes(3)
        .hash(HashKind::Xxh3)
        .seed(7)
        .build()
        .unwrap();
    filter.insert("ada");
    assert_documented(
        filter
            .to_bytes()
            .chunks(16)
            .enumerate()
            .map(|(line, bytes)| {
                let bytes = Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
                format!("{:3}  {}", line * 16, bytes.join(" "))
            }),
    );
}
