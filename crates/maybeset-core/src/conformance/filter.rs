//! What every filter does, whatever its rate.

use std::collections::HashSet;
use std::prelude::rust_2024::*;
use std::{format, vec};

use proptest::prelude::*;
use proptest::{collection, sample};

use super::{Maker, RATES, Subject, for_all, hashes_of, refuses_unequal_slices};
use crate::format::{OwnedView, Stored, view_owned};
use crate::kernel::Isa;
use crate::{Error, Filter, FilterExt, Key, LookupExt, split_mix};

/// Against a `HashSet`, through any mix of calls and far past capacity: every key is found, and no
/// repeat is called new.
pub fn never_forgets_a_key<F: Subject>(maker: &Maker<F>) {
    let steps = collection::vec((0..8_u8, collection::vec(0..600_u32, 0..70)), 1..12);
    let cases = (0..300_u64, sample::select(&RATES[..]), any::<u64>(), steps);
    for_all(96, cases, |(capacity, fpr, seed, steps)| {
        let (mut filter, mut model) = (maker.make(capacity, fpr, seed), HashSet::new());
        for (call, keys) in steps {
            match call {
                0 => {
                    filter.clear();
                    model.clear();
                    assert!(keys.iter().all(|key| !filter.contains(key)));
                    continue;
                }
                1 | 2 => filter.insert_many(&keys),
                3 | 4 => filter.insert_iter(&keys),
                _ => {
                    for key in &keys {
                        let (was_absent, is_new) = (!filter.contains(key), model.insert(*key));
                        assert_eq!(filter.insert(key), was_absent);
                        assert!(is_new || !was_absent);
                    }
                }
            }
            model.extend(keys);
            assert!(model.iter().all(|key| filter.contains(key)));
        }
    });
}

/// Text of every length class of the hash, with repeats.
fn texts(count: usize) -> Vec<String> {
    let text = |id: u64| {
        format!(
            "{id}{}",
            "é".repeat((split_mix(id, 0) % 150) as usize >> (id % 5))
        )
    };
    (0..count as u64)
        .map(|index| text(split_mix(3, index) % (count as u64 + 1)))
        .collect()
}

fn check_batches<F: Subject, K: Key>(empty: &F, keys: &[K]) {
    let members = &keys[..keys.len() * 2 / 3];
    let mut single = empty.clone();
    let was_new: Vec<bool> = members.iter().map(|key| single.insert(key)).collect();
    let present: Vec<bool> = keys.iter().map(|key| single.contains(key)).collect();

    let [mut plain, mut answered, mut iterated] = [(); 3].map(|()| empty.clone());
    let mut answers: Vec<bool> = was_new.iter().map(|answer| !answer).collect();
    plain.insert_many(members);
    (&mut answered as &mut dyn Filter).insert_many_into(members, &mut answers);
    iterated.insert_iter(members);
    assert_eq!(answers, was_new);
    assert!(plain == single && answered == single && iterated == single);

    let boxed: Box<dyn Filter> = Box::new(single);
    let mut answers: Vec<bool> = present.iter().map(|answer| !answer).collect();
    boxed.contains_many(keys, &mut answers);
    assert_eq!(answers, present);
    assert_eq!(boxed.contains_iter(keys).collect::<Vec<_>>(), present);

    // Hashed keys can come in any number, not only a chunk at a time.
    let hashes = boxed.hash_keys(keys);
    answers.fill(false);
    boxed.contains_many_hashed(&hashes, &mut answers).unwrap();
    assert_eq!(answers, present);
}

/// Slices, iterators and `dyn` give the bits and answers of single calls, at every length around
/// the pipeline's buffers, with and without prefetching.
pub fn batches_answer_as_single_calls<F: Subject>(maker: &Maker<F>) {
    for fpr in RATES {
        for len in [
            0, 1, 2, 3, 8, 16, 17, 47, 48, 64, 65, 128, 129, 256, 384, 1024, 1025, 1537, 3100,
        ] {
            let empty = maker.make(len as u64 / 4, fpr, 1);
            let numbers: Vec<i64> = (0..len as u64)
                .map(|index| split_mix(2, index) as i64 % 900)
                .collect();
            check_batches(&empty, &numbers);
            check_batches(&empty, &texts(len));
        }
        let large = maker.make((9e6 / -fpr.ln()) as u64, fpr, 1);
        for len in [30, 3100] {
            check_batches(&large, &texts(len));
        }
    }
}

/// A batch call whose keys and answers differ in length panics before it changes anything.
pub fn unequal_slices_change_nothing<F: Subject>(maker: &Maker<F>) {
    let empty = maker.make(1000, 0.01, 1);
    refuses_unequal_slices(&empty, F::insert_many_into);
    refuses_unequal_slices(&empty, |filter, keys, was_new| {
        filter.insert_many_unchecked(&hashes_of(filter, keys), Some(was_new));
    });
    refuses_unequal_slices(&empty, |filter, keys, answers| {
        filter.contains_many(keys, answers);
    });
    refuses_unequal_slices(&empty, |filter, keys, answers| {
        filter.contains_many_unchecked(&hashes_of(filter, keys), answers);
    });
}

/// Every instruction set of this CPU writes the bits, and gives the answers, of scalar code.
///
/// A run under an emulator names the one it is there to test in `MAYBESET_TEST_ISA`.
pub fn instruction_sets_agree<F: Subject>(maker: &Maker<F>) {
    if let Ok(wanted) = std::env::var("MAYBESET_TEST_ISA") {
        assert_eq!(Isa::best().name(), wanted);
    }
    let (texts, numbers) = (texts(3000), (0..3000).collect::<Vec<u64>>());
    for fpr in RATES {
        let run = |isa| {
            let mut filter = maker.0(1000, fpr, 5, isa).unwrap();
            assert_eq!(filter.hasher().isa().name(), isa.name());
            let mut answers = vec![vec![false; 3000]; 3];
            filter.insert_many(&numbers[..700]);
            filter.insert_many_into(&texts[..700], &mut answers[0][..700]);
            answers.push(
                numbers[600..900]
                    .iter()
                    .map(|key| filter.insert(key))
                    .collect(),
            );
            answers.push(numbers.iter().map(|key| filter.contains(key)).collect());
            filter.contains_many(&texts, &mut answers[1]);
            filter.contains_many(&numbers, &mut answers[2]);
            (
                filter.to_bytes(),
                answers,
                filter.current_fpr(),
                filter.estimated_len(),
            )
        };
        let scalar = run(Isa::SCALAR);
        for isa in Isa::available() {
            assert!(run(isa) == scalar, "{isa:?} differs at a rate of {fpr}");
        }
    }
}

/// One value is one key whatever its type, and different values are different keys.
pub fn equal_keys_are_one_key<F: Subject>(maker: &Maker<F>) {
    let mut filter = maker.make(100, 1e-9, 1);
    filter.insert(&1_i8);
    filter.insert(&-1_i16);
    filter.insert("a");
    filter.insert(&("ab", "c"));
    assert!(filter.contains(&1_i64) && filter.contains(&1_u128) && filter.contains(&-1_i128));
    assert!(
        filter.contains(b"a")
            && filter.contains(&vec![b'a'])
            && filter.contains(&String::from("a"))
    );
    assert!(filter.contains(&(String::from("ab"), b"c")));
    assert!(!filter.contains(&u64::MAX) && !filter.contains(&u128::MAX));
    assert!(!filter.contains(&1_u64.to_le_bytes()) && !filter.contains("1"));
    assert!(!filter.contains(&("a", "bc")) && !filter.contains("abc") && !filter.contains("A"));
}

/// A key hashed once serves every filter with its seed, and is an error for any other.
pub fn hashed_keys_know_their_hasher<F: Subject>(maker: &Maker<F>) {
    let (mut small, mut large) = (maker.make(10, 0.1, 1), maker.make(1000, 1e-6, 1));
    let mut other = maker.make(10, 0.1, 2);
    let key = small.hash_key("ada");
    assert_eq!(large.contains_hashed(&key), Ok(false));
    assert_eq!(
        (small.insert_hashed(&key), large.insert_hashed(&key)),
        (Ok(true), Ok(true))
    );
    assert!(small.contains("ada") && large.contains("ada"));
    other.insert("ada");
    assert_eq!(other.contains_hashed(&key), Err(Error::Mismatch("seed")));
    assert_eq!(other.insert_hashed(&key), Err(Error::Mismatch("seed")));

    let (keys, mut answers) = (small.hash_keys(&["grace", "ada"]), [false; 2]);
    large.insert_many_hashed(&keys, Some(&mut answers)).unwrap();
    assert!(answers == [true, false] && large.contains("grace"));
    assert_eq!(
        other.insert_many_hashed(&keys, None),
        Err(Error::Mismatch("seed"))
    );
    assert_eq!(
        other.contains_many_hashed(&keys, &mut answers),
        Err(Error::Mismatch("seed"))
    );
}

const ODD_TARGETS: [(u64, f64); 4] = [
    (0, 0.01),
    (1, 0.5),
    (1000, 0.99),
    (1000, 1.0_f64.next_down()),
];

/// A target near the lowest rate that a 64-bit hash allows.
const LOWEST_TARGET: (u64, f64) = (1, 1e-17);

/// The model of a filter that never forgets reaches a rate of 1, and does not overflow on the way.
pub fn fills_up_in_the_end<F: Subject>(maker: &Maker<F>) {
    let odd = ODD_TARGETS.map(|(capacity, fpr)| maker.make(capacity, fpr, 1));
    let lowest = maker.attempt(LOWEST_TARGET.0, LOWEST_TARGET.1, 1);
    for filter in odd.into_iter().chain(lowest) {
        assert_eq!(filter.expected_fpr(u64::MAX), 1.0);
    }
}

fn check_works<F: Subject>(maker: &Maker<F>, (capacity, fpr): (u64, f64)) {
    let mut filter = maker.make(capacity, fpr, 1);
    assert!(filter.expected_fpr(capacity) <= fpr);
    assert!(filter.insert("ada") && filter.contains("ada"));
    assert_eq!(F::from_bytes(&filter.to_bytes()).unwrap(), filter);
}

/// The only limit on the rate is that of the 64-bit hash.
pub fn reaches_the_limit_of_its_hash<F: Subject>(maker: &Maker<F>) {
    check_works(maker, LOWEST_TARGET);
}

/// Odd parameters give a working filter, or an error that names the value.
pub fn odd_parameters_work_or_are_named<F: Subject>(maker: &Maker<F>) {
    for target in ODD_TARGETS {
        check_works(maker, target);
    }
    for fpr in [0.0, -0.5, 1.0, 2.0, f64::NAN, f64::INFINITY] {
        let message = maker.attempt(100, fpr, 1).unwrap_err().to_string();
        assert_eq!(
            message,
            format!("the false-positive rate is {fpr}, but must be above 0 and below 1")
        );
    }
    for (capacity, fpr) in [(u64::MAX, 0.01), (1 << 40, 1e-9), (0, f64::MIN_POSITIVE)] {
        assert!(matches!(
            maker.attempt(capacity, fpr, 1),
            Err(Error::BeyondHash { .. })
        ));
    }
    assert!(matches!(
        maker.attempt(1 << 58, 0.5, 1),
        Err(Error::TooLarge { .. })
    ));
    // A petabyte: within the size limit, and beyond any address space.
    assert!(matches!(
        maker.attempt(1 << 51, 0.1, 1),
        Err(Error::Allocation { .. })
    ));
}

/// `Clone`, `PartialEq`, `Extend`, `clear`, and a `Debug` that prints neither bits nor seed.
pub fn behaves_like_a_collection<F: Subject + Extend<u64>>(maker: &Maker<F>) {
    let empty = maker.make(10_000, 0.01, 987_654_321);
    let mut filter = empty.clone();
    assert_eq!(
        (
            filter.current_fpr(),
            filter.estimated_len(),
            filter.expected_fpr(0)
        ),
        (0.0, 0, 0.0)
    );
    filter.extend(0..20_000);
    assert!(filter != empty && filter.contains(&19_999) && !empty.contains(&19_999));
    assert!(empty != maker.make(10_000, 0.01, 2));
    let debug = format!("{filter:?}");
    assert!(
        debug.len() < 2000 && !debug.contains("987654321"),
        "{debug}"
    );
    filter.clear();
    assert_eq!(filter, empty);
}

/// A loaded filter equals the saved one, and goes on as it would have.
pub fn survives_a_round_trip<F: Subject>(maker: &Maker<F>) {
    for fpr in RATES {
        let mut saved = maker.make(100, fpr, 1);
        saved.insert_iter(0..250);
        let mut loaded = F::from_bytes(&saved.to_bytes()).unwrap();
        assert_eq!(loaded, saved);
        let view: OwnedView<F> = view_owned(saved.to_bytes()).unwrap();
        assert!(view.header() == saved.header() && view.payloads() == saved.payloads());
        saved.insert_iter(200..900);
        loaded.insert_iter(200..900);
        assert_eq!(loaded, saved);
    }
}
