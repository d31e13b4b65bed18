//! Peers that are built once from all their keys: xorf's xor and binary fuse filters, and pleat's
//! homogeneous ribbon filter. A fingerprint of b bits gives a rate of about 2^-b.

use anyhow::{Error, Result, bail};
use foldhash::fast::FixedState;
use pleat::filter::Ribbon;
use xorf::{BinaryFuse8, BinaryFuse16, BinaryFuse32, Xor8, Xor16, Xor32};

use crate::contender::{Call, Candidate, Contender, Family, Instance, Key, Spec};

/// The narrowest of a crate's filters that keeps the rate.
macro_rules! narrowest {
    ($($filter:ty),*) => {
        |spec: &Spec| {
            $(if -spec.fpr()?.log2() <= f64::from(<$filter>::BITS) {
                let text_hasher = super::foldhash(spec.seed);
                return Ok(Box::new(Collected::<$filter> { keys: Vec::new(), filter: None, text_hasher }) as Box<dyn Instance>);
            })*
            bail!("its fingerprints have at most 32 bits")
        }
    };
}

pub(super) fn contenders() -> Vec<Contender> {
    let ribbon = narrowest!(
        Ribbon<4>,
        Ribbon<7>,
        Ribbon<9>,
        Ribbon<10>,
        Ribbon<14>,
        Ribbon<17>,
        Ribbon<20>,
        Ribbon<32>
    );
    vec![
        Contender::of_instances("xorf-xor", Family::Static, narrowest!(Xor8, Xor16, Xor32)),
        Contender::of_instances(
            "xorf-binary-fuse",
            Family::Static,
            narrowest!(BinaryFuse8, BinaryFuse16, BinaryFuse32),
        ),
        Contender::of_instances("pleat-ribbon", Family::Static, ribbon).batches(),
    ]
}

trait StaticSet: Sized + Send + 'static {
    const BITS: u32;
    fn build(keys: &[u64]) -> Result<Self>;
    fn has(&self, key: u64) -> bool;
    fn bytes(&self) -> usize;
    fn has_many(&self, keys: &[u64], answers: &mut [bool]) {
        keys.iter()
            .zip(answers)
            .for_each(|(&key, answer)| *answer = self.has(key));
    }
}

macro_rules! of_xorf {
    ($($filter:ty: $bits:literal),*) => {$(
        impl StaticSet for $filter {
            const BITS: u32 = $bits;
            #[allow(clippy::unnecessary_fallible_conversions, reason = "a fuse filter's can fail")]
            fn build(keys: &[u64]) -> Result<Self> {
                Self::try_from(keys).map_err(Error::msg)
            }
            #[inline(always)]
            fn has(&self, key: u64) -> bool {
                xorf::Filter::contains(self, &key)
            }
            fn bytes(&self) -> usize {
                size_of_val(&*self.fingerprints)
            }
        }
    )*};
}

of_xorf!(Xor8: 8, Xor16: 16, Xor32: 32, BinaryFuse8: 8, BinaryFuse16: 16, BinaryFuse32: 32);

impl<const R: usize> StaticSet for Ribbon<R> {
    const BITS: u32 = R as u32;
    fn build(keys: &[u64]) -> Result<Self> {
        Ok(Self::from_keys_pleated(keys))
    }
    #[inline(always)]
    fn has(&self, key: u64) -> bool {
        self.contains(key)
    }
    fn bytes(&self) -> usize {
        self.size_bytes()
    }
    fn has_many(&self, keys: &[u64], answers: &mut [bool]) {
        self.contains_batch(keys, answers);
    }
}

/// These crates hash integers themselves, and text is first folded to one.
struct Collected<F> {
    keys: Vec<u64>,
    filter: Option<F>,
    text_hasher: FixedState,
}

impl<F: StaticSet> Candidate for Collected<F> {
    fn insert<K: Key>(&mut self, key: K) {
        self.keys.push(key.to_integer(&self.text_hasher));
    }

    fn try_seal(&mut self) -> Result<()> {
        self.filter = Some(F::build(&self.keys)?);
        Ok(())
    }

    #[inline(always)]
    fn contains<K: Key>(&self, key: K) -> bool {
        let key = key.to_integer(&self.text_hasher);
        self.filter.as_ref().is_some_and(|filter| filter.has(key))
    }

    fn contains_many<K: Key>(&self, _: Call, keys: &[K], answers: &mut [bool]) {
        let integers: Vec<u64> = keys
            .iter()
            .map(|key| key.to_integer(&self.text_hasher))
            .collect();
        self.filter
            .iter()
            .for_each(|filter| filter.has_many(&integers, answers));
    }

    fn clear(&mut self) {
        self.keys.clear();
        self.filter = None;
    }

    fn size_in_bytes(&self) -> usize {
        self.filter.as_ref().map_or(0, F::bytes)
    }

    fn layout(&self) -> Option<String> {
        Some(format!("{}-bit", F::BITS))
    }
}
