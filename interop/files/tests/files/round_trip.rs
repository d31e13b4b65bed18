//! What is stored comes back, by every route, and goes on as the original would.

use std::io::{self, ErrorKind, Read};

use maybeset::prelude::*;
use maybeset::{AnyView, Blocked, BlockedView, ClassicView, CountingView, Error, HashKind, Layout};
use maybeset::{KeyHasher, ScalableView, Shape};

use crate::{golden_file, map};

/// Every variant and layout, empty.
fn variants(capacity: u64, fpr: f64, hash: HashKind) -> Result<Vec<AnyFilter>, Error> {
    macro_rules! builder {
        ($filter:ty) => {
            <$filter>::builder()
                .capacity(capacity)
                .fpr(fpr)
                .hash(hash)
                .seed(capacity ^ 7)
        };
    }
    let mut filters = vec![
        builder!(ClassicFilter).build()?.into(),
        builder!(CountingFilter).build()?.into(),
        builder!(ScalableFilter).build()?.into(),
        builder!(ScalableFilter)
            .growth(1.1)
            .tightening(0.99)
            .build()?
            .into(),
        builder!(Scalable<BlockedFilter>)
            .growth(3.5)
            .tightening(0.5)
            .build()?
            .into(),
    ];
    for layout in Layout::ALL {
        filters.push(builder!(BlockedFilter).layout(layout).build()?.into());
    }
    Ok(filters)
}

/// Filters of each hash with the keys below 700, which the scalable ones have grown for.
fn filled() -> impl Iterator<Item = AnyFilter> {
    let hashes = [HashKind::Xxh3, HashKind::Fx, HashKind::Sip13];
    let empty = hashes
        .into_iter()
        .flat_map(|hash| variants(300, 0.01, hash).unwrap());
    empty.map(|mut filter| {
        filter.extend(0..700_u64);
        filter
    })
}

fn observed(filter: &dyn Lookup) -> (Vec<bool>, KeyHasher, [f64; 2], [u64; 2]) {
    let keys = Vec::from_iter(0..2_000_u64);
    let mut answers = vec![false; keys.len()];
    filter.contains_many(&keys, &mut answers);
    assert!(
        keys.iter()
            .map(|key| filter.contains(key))
            .eq(answers.iter().copied())
    );
    let rates = [filter.current_fpr(), filter.expected_fpr(500)];
    (
        answers,
        *filter.hasher(),
        rates,
        [filter.estimated_len(), filter.size_in_bytes()],
    )
}

#[test]
fn every_route_gives_the_filter_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("filter.mset");
    for filter in filled() {
        let bytes = filter.to_bytes();
        let mut written = Vec::new();
        filter.write_to(&mut written).unwrap();
        filter.save(&path).unwrap();
        assert!(written == bytes && std::fs::read(&path).unwrap() == bytes);

        let json = serde_json::to_string(&filter).unwrap();
        let expected = observed(&filter);
        for copy in [
            AnyFilter::from_bytes(&bytes).unwrap(),
            AnyFilter::read_from(&bytes[..]).unwrap(),
            AnyFilter::load(&path).unwrap(),
            serde_json::from_str(&json).unwrap(),
        ] {
            assert!(copy == filter && observed(&copy) == expected, "{filter:?}");
            assert_eq!(
                (copy.variant(), copy.target()),
                (filter.variant(), filter.target())
            );
        }
        for verify in [true, false] {
            let mapped = map(&path, verify).unwrap();
            assert!(
                mapped == filter && observed(&mapped) == expected,
                "{filter:?}"
            );
        }
    }
}

#[test]
fn views_work_at_any_alignment() {
    for (offset, filter) in filled().enumerate() {
        let buffer = [&vec![0; offset][..], &filter.to_bytes()].concat();
        for view in [AnyView::view, AnyView::view_unverified] {
            assert!(observed(&view(&buffer[offset..]).unwrap()) == observed(&filter));
        }
    }
}

#[test]
fn a_view_borrows_the_payload_at_a_multiple_of_64() {
    let bytes = golden_file("scalable");
    let view = ScalableView::view(&bytes).unwrap();
    assert!(view.stages().len() > 2);
    for stage in view.stages() {
        let offset = stage.as_bytes().as_ptr().addr() - bytes.as_ptr().addr();
        assert!(offset < bytes.len() && offset.is_multiple_of(64));
    }
}

#[test]
fn named_types_open_their_own_files() {
    macro_rules! check {
        ($($name:literal: $filter:ty, $view:ty;)*) => {$(
            let bytes = golden_file($name);
            let filter = <$filter>::from_bytes(&bytes).unwrap();
            assert_eq!(<$view>::view(&bytes).unwrap().to_bytes(), bytes);
            let json = serde_json::to_string(&filter).unwrap();
            assert_eq!(serde_json::from_str::<$filter>(&json).unwrap(), filter);
        )*};
    }
    check! {
        "classic": ClassicFilter, ClassicView;
        "counting": CountingFilter, CountingView;
        "blocked-free": BlockedFilter, BlockedView;
        "scalable": ScalableFilter, ScalableView;
        "scalable-blocked": Scalable<BlockedFilter>, Scalable<BlockedView>;
        "window-time": WindowFilter, maybeset::WindowView;
    }
}

#[test]
fn a_shape_is_the_head_of_its_file() {
    let bytes = golden_file("blocked-lanes8x64");
    let shape = *BlockedFilter::from_bytes(&bytes).unwrap().shape();
    assert_eq!(shape.to_bytes(), bytes[..128]);
    assert_eq!(Shape::from_bytes(&bytes[..128]).unwrap(), shape);
    let json = serde_json::to_string(&shape).unwrap();
    assert_eq!(
        serde_json::from_str::<Shape<Blocked>>(&json).unwrap(),
        shape
    );
}

/// The reader checks a filter's size against its target, and must never refuse what sizing made.
#[test]
fn whatever_can_be_built_can_be_opened() {
    for capacity in [0, 1, 2, 10, 1_000] {
        for fpr in [0.999, 0.9, 0.5, 0.1, 1e-3, 1e-6] {
            for mut filter in variants(capacity, fpr, HashKind::Xxh3).unwrap() {
                for keys in [0, 1, 50] {
                    filter.extend(0..keys);
                    let opened = AnyFilter::from_bytes(&filter.to_bytes());
                    assert!(opened.is_ok_and(|opened| opened == filter), "{filter:?}");
                }
            }
        }
    }
}

#[test]
fn a_filter_that_is_reloaded_again_and_again_ends_as_one_that_never_was() {
    for mut kept in variants(100, 0.01, HashKind::Xxh3).unwrap() {
        let mut reloaded = kept.clone();
        // Single keys at first, so that one reload meets a stage that is exactly full.
        let ends = Vec::from_iter((0..130).chain([1_000, 5_000]));
        for pair in ends.windows(2) {
            let keys = Vec::from_iter(pair[0]..pair[1]);
            reloaded = AnyFilter::from_bytes(&reloaded.to_bytes()).unwrap();
            let [expected, found] = [&mut kept, &mut reloaded].map(|filter| {
                let mut was_new = vec![false; keys.len()];
                filter.insert_many_into(&keys, &mut was_new);
                was_new
            });
            assert!(expected == found);
        }
        assert_eq!(reloaded, kept);
        if let AnyFilter::Scalable(grown) = &reloaded {
            assert!(grown.stages().len() > 5 && grown.expected_fpr(5_000) <= 0.01);
        }
    }
}

#[test]
fn a_counting_filter_keeps_its_counts() {
    let mut filter = CountingFilter::builder()
        .capacity(100)
        .fpr(1e-6)
        .seed(1)
        .build()
        .unwrap();
    filter.insert_iter(["thrice"; 3]);
    filter.insert_iter(["stuck"; 20]);
    let mut filter = CountingFilter::from_bytes(&filter.to_bytes()).unwrap();
    assert_eq!(
        [(); 4].map(|()| filter.remove("thrice")),
        [true, true, true, false]
    );
    filter.remove_iter(["stuck"; 19]);
    assert!(filter.contains("stuck"));
}

/// Gives out odd amounts, and is interrupted between them.
struct Stutter<'a>(&'a [u8], usize);

impl Read for Stutter<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1 += 1;
        if self.1.is_multiple_of(2) {
            return Err(ErrorKind::Interrupted.into());
        }
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

#[test]
fn a_stream_gives_up_one_filter_at_a_time() {
    let mut filters = variants(300_000, 0.01, HashKind::Xxh3).unwrap();
    let mut bytes = Vec::new();
    for filter in &mut filters {
        filter.extend(0..10_000);
        filter.write_to(&mut bytes).unwrap();
    }
    bytes.extend(b"the rest");
    let mut stream = Stutter(&bytes, 0);
    for filter in &filters {
        assert!(AnyFilter::read_from(&mut stream).unwrap() == *filter);
    }
    assert_eq!(stream.0, b"the rest");
}

#[test]
fn a_mapped_filter_outlives_a_save_to_its_path() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("filter.mset");
    let mut filters = filled();
    let old = filters.next().unwrap();
    old.save(&path).unwrap();
    let mapped = map(&path, true).unwrap();
    mapped.save(&path).unwrap();
    filters.next().unwrap().save(&path).unwrap();
    assert!(mapped == old);
}
