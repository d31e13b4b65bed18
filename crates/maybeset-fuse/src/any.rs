//! A fuse filter where a `Filter` is called for.

use alloc::vec::Vec;
use core::ops::Deref;

use maybeset_core::format::{Header, LoadError, Stored, Variant};
use maybeset_core::kernel::pipeline::{check_answers, each_hash};
use maybeset_core::variant::{Lines, Options, Overflow};
use maybeset_core::{
    Build, Describe, Error, Filter, KeyHash, KeyHasher, Lookup, Profile, Summary, Target,
    TryInsert, forward,
};

use crate::FuseFilter;
use crate::builder::sized_by;
use crate::layout::Layout;

/// A [`FuseFilter`] as `AnyFilter` holds it, which has to take inserts whatever file it opened.
///
/// `try_insert` refuses every key. `insert` may lose none, so it keeps the key's hash in an exact side
/// table, which is saved with the filter. That takes 21 to 43 bytes per key and slows every lookup,
/// but does not raise the rate. To add many keys, build the filter again.
#[derive(Clone, Debug)]
pub struct AnyFuse<S = Lines>(pub FuseFilter<S>);

impl<S> Deref for AnyFuse<S> {
    type Target = FuseFilter<S>;

    fn deref(&self) -> &FuseFilter<S> {
        &self.0
    }
}

impl AnyFuse {
    fn empty(layout: Layout, hasher: KeyHasher, target: Target) -> Result<Self, Error> {
        Ok(Self(FuseFilter {
            layout,
            attempt: 0,
            largest: 0,
            hasher,
            target,
            len: 0,
            table: Lines::zeroed(layout.size_in_bytes())?,
            added: Overflow::default(),
        }))
    }
}

impl<S> AnyFuse<S> {
    /// An empty filter with the same settings and seed.
    ///
    /// # Errors
    /// If it cannot be allocated.
    pub fn empty_like(&self) -> Result<AnyFuse, Error> {
        AnyFuse::empty(self.0.layout, self.0.hasher, self.0.target)
    }
}

macro_rules! through_wrapper {
    ($wrapper:expr, $inner:ident => $call:expr) => {
        match $wrapper.0 {
            ref $inner => $call,
        }
    };
}

impl<S: AsRef<[u8]>> Lookup for AnyFuse<S> {
    forward!(Lookup by through_wrapper);
}

impl Filter for AnyFuse {
    fn insert_unchecked(&mut self, hash: KeyHash) -> bool {
        let is_new = !self.contains_unchecked(hash);
        if is_new {
            self.0.added.add(hash.bits());
        }
        is_new
    }

    fn insert_many_unchecked(&mut self, hashes: &[KeyHash], was_new: Option<&mut [bool]>) {
        let insert = |hash| self.insert_unchecked(KeyHash::from_bits_unchecked(hash));
        each_hash(KeyHash::bits_of(hashes), was_new, 0, |_| (), insert);
    }

    fn clear(&mut self) {
        let filter = &mut self.0;
        filter.table.as_mut().fill(0);
        (filter.attempt, filter.largest, filter.len) = (0, 0, 0);
        filter.added = Overflow::default();
    }
}

impl TryInsert for AnyFuse {
    fn try_insert_many_unchecked(
        &mut self,
        hashes: &[KeyHash],
        was_new: Option<&mut [bool]>,
    ) -> Result<(), Error> {
        check_answers(hashes.len(), was_new.as_deref());
        match hashes {
            [] => Ok(()),
            _ => Err(Error::FixedList(Variant::Fuse)),
        }
    }
}

impl Build for AnyFuse {
    fn with_options(options: Options) -> Result<Self, Error> {
        let (layout, target) = sized_by(options)?;
        Self::empty(layout, options.hasher()?, target)
    }

    fn summary_for(options: Options) -> Result<Summary, Error> {
        Ok(sized_by(options)?.0.summary())
    }

    fn holding<I>(options: Options, keys: I) -> Result<Self, Error>
    where
        I: IntoIterator<Item: maybeset_core::Key, IntoIter: Clone>,
    {
        crate::FuseBuilder { options }.build(keys).map(Self)
    }

    fn refill_unchecked(&mut self, hashes: Vec<KeyHash>) -> Result<(), Error> {
        let builder = FuseFilter::builder().fpr(self.0.target.fpr);
        self.0 = builder.build_from_hashes(self.0.hasher, hashes)?;
        Ok(())
    }
}

impl<S: AsRef<[u8]>> Describe for AnyFuse<S> {
    const PROFILE: Profile = FuseFilter::<S>::PROFILE;

    fn summary(&self) -> Summary {
        self.0.summary()
    }

    fn fill(&self) -> f64 {
        self.0.fill()
    }
}

impl<S: AsRef<[u8]>> Stored for AnyFuse<S> {
    type Storage = S;
    type Over<T: AsRef<[u8]>> = AnyFuse<T>;

    fn header(&self) -> Header {
        self.0.header()
    }

    fn payloads(&self) -> Vec<&[u8]> {
        self.0.payloads()
    }

    fn check_variant(found: Variant) -> Result<(), LoadError> {
        FuseFilter::<S>::check_variant(found)
    }

    fn from_parts(header: &Header, payloads: Vec<S>) -> Result<Self, LoadError> {
        FuseFilter::from_parts(header, payloads).map(Self)
    }
}
