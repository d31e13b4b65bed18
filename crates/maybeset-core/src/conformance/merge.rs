//! Merging two filters.

use super::{Maker, RATES, Subject, holding};
use crate::format::LoadError;
use crate::{Error, FilterExt, Intersect, LookupExt, Union, UnionFrom};

fn refuses_unlike<F: Subject>(maker: &Maker<F>, merge: fn(&mut F, &F) -> Result<(), Error>) {
    let before = holding(maker, 0.01, 0..500);
    for (mut other, differs) in [
        (maker.make(1000, 0.01, 2), "seed"),
        (maker.make(2000, 0.01, 1), "size"),
    ] {
        other.insert("ada");
        let mut filter = before.clone();
        assert_eq!(merge(&mut filter, &other), Err(Error::Mismatch(differs)));
        assert_eq!(filter, before);
    }
}

/// Union gives the filter of both sets of keys, and refuses an unlike filter.
pub fn unions<F: Subject + Union + UnionFrom>(maker: &Maker<F>) {
    for fpr in RATES {
        // Enough repeats of one key to take counters past their maximum.
        let (left, right) = (|| (0..600).chain([7; 9]), || (400..1000).chain([7; 9]));
        let mut filter = holding(maker, fpr, left());
        let (mut streamed, other) = (filter.clone(), holding(maker, fpr, right()));
        filter.union(&other).unwrap();
        streamed.union_from(&mut &other.to_bytes()[..]).unwrap();
        assert_eq!(streamed, filter);

        let mut damaged = other.to_bytes();
        let last_of_payload = damaged.len() - 9;
        damaged[last_of_payload] ^= 0x80;
        let refusal = streamed.union_from(&mut &damaged[..]);
        assert!(matches!(refusal, Err(LoadError::DamagedPayload)));
        let reopened = F::from_bytes(&streamed.to_bytes()).unwrap();
        assert!(reopened.contains_iter(0..1000).all(|found| found));
        assert_eq!(filter, holding(maker, fpr, left().chain(right())));
    }
    refuses_unlike(maker, F::union);
    refuses_unlike(maker, |filter, other| {
        match filter.union_from(&mut &other.to_bytes()[..]) {
            Err(LoadError::CannotMerge(error)) => Err(error),
            outcome => Ok(outcome?),
        }
    });
}

/// Intersection passes exactly the keys that both filters do, and refuses an unlike filter.
pub fn intersects<F: Subject + Intersect>(maker: &Maker<F>) {
    for fpr in RATES {
        let (left, right) = (holding(maker, fpr, 0..600), holding(maker, fpr, 400..1000));
        let mut both = left.clone();
        both.intersect(&right).unwrap();
        assert!(
            (0..5000)
                .all(|key| both.contains(&key) == (left.contains(&key) && right.contains(&key)))
        );
    }
    refuses_unlike(maker, F::intersect);
}
