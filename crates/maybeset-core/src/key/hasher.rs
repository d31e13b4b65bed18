//! From a key to its one 64-bit hash.

use core::fmt;

use twox_hash::XxHash3_64;

use crate::kernel::Isa;
use crate::{Error, Key, KeyHash};

/// The hash function of a filter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HashKind {
    /// SplitMix64's mixer for numbers of up to 64 bits, and XXH3-64 for all else. No two unsigned
    /// numbers share a hash.
    #[default]
    Mix,
    /// XXH3-64 for every key.
    Xxh3,
    /// FxHash with a finaliser. It has collisions that no seed removes, so rates on text can be
    /// above the model. It is here for comparison. Needs the `fxhash` feature.
    #[cfg(feature = "fxhash")]
    Fx,
    /// SipHash-1-3 keyed by the seed, for keys that an adversary picks. Keep the seed secret, and
    /// so the saved filter too. Needs the `siphash` feature.
    #[cfg(feature = "siphash")]
    Sip13,
}

impl HashKind {
    /// Every hash that is compiled in.
    pub const ALL: &[Self] = &[
        Self::Mix,
        Self::Xxh3,
        #[cfg(feature = "fxhash")]
        Self::Fx,
        #[cfg(feature = "siphash")]
        Self::Sip13,
    ];

    #[inline(always)]
    pub(crate) fn has_xxh3_for_text(self) -> bool {
        matches!(self, Self::Mix | Self::Xxh3)
    }

    /// `mix`, `xxh3`, `fxhash` or `siphash13`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mix => "mix",
            Self::Xxh3 => "xxh3",
            #[cfg(feature = "fxhash")]
            Self::Fx => "fxhash",
            #[cfg(feature = "siphash")]
            Self::Sip13 => "siphash13",
        }
    }
}

/// Kinds of key that can have the same bytes. Each is hashed under a seed of its own, so that the
/// number 97 is not the text `"a\0\0\0\0\0\0\0"`, and -1 is not `u64::MAX`.
#[derive(Clone, Copy)]
pub(crate) enum Domain {
    Bytes,
    Natural,
    Negative,
    Fields,
    Float,
    List,
    Nothing,
}

/// The SplitMix64 output function (Steele, Lea and Flood 2014): a bijection in which every input
/// bit reaches every output bit.
#[inline(always)]
const fn mix(mut value: u64) -> u64 {
    value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

/// Output number `index` (from 0) of SplitMix64 seeded with `seed`.
///
/// Unlike a generator that is stepped, it reaches any index at once and never repeats a value.
#[inline]
pub const fn split_mix(seed: u64, index: u64) -> u64 {
    mix(seed.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

/// The longest input that XXH3 hashes without deriving a secret from the seed.
const XXH3_SHORT: usize = 240;

#[inline(always)]
pub(super) fn xxh3(seed: u64, bytes: &[u8]) -> u64 {
    // Both calls give the same hash for short input, where the secret is ignored. The second hides
    // XXH3's constants from the optimiser, which stops a loop over integers from vectorising.
    if bytes.len() <= XXH3_SHORT
        && let Ok(hash) = XxHash3_64::oneshot_with_seed_and_secret(seed, &[], bytes)
    {
        return hash;
    }
    xxh3_long(seed, bytes)
}

#[inline(never)]
fn xxh3_long(seed: u64, bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot_with_seed(seed, bytes)
}

/// A hash function and a seed. Filters with equal hashers can share hashed keys.
#[derive(Clone, Copy)]
pub struct KeyHasher {
    pub(super) kind: HashKind,
    ignores_case: bool,
    /// Whether text goes straight to XXH3, so that one test stands for the kind and the case.
    pub(super) is_text_plain: bool,
    pub(super) isa: Isa,
    seed: u64,
    /// The seeds of the commonest domains. XXH3 all but XORs its seed into short keys, so seeds 1 and 2, taken
    /// as they are, would hash a run of integers to the same set of values.
    mixed: [u64; 4],
}

impl KeyHasher {
    /// The hasher of every filter that was built with this hash and seed.
    pub fn new(kind: HashKind, seed: u64) -> Self {
        let mixed = [0, 1, 2, 3].map(|domain| split_mix(seed, domain));
        Self {
            kind,
            ignores_case: false,
            is_text_plain: kind.has_xxh3_for_text(),
            isa: Isa::best(),
            seed,
            mixed,
        }
    }

    /// The same hasher, with its batches and its filter's kernels run on `isa`.
    #[must_use]
    pub fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// The same hasher, taking `A` to `Z` in text and byte strings for `a` to `z`, or not.
    #[must_use]
    pub fn ignoring_ascii_case(self, ignores_case: bool) -> Self {
        Self {
            ignores_case,
            is_text_plain: !ignores_case && self.kind.has_xxh3_for_text(),
            ..self
        }
    }

    /// Whether keys that differ only in ASCII case are one key.
    pub fn ignores_ascii_case(&self) -> bool {
        self.ignores_case
    }

    /// The hash function.
    pub fn kind(&self) -> HashKind {
        self.kind
    }

    /// The seed, as the builder's `seed` takes it.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The instruction set in use.
    #[inline(always)]
    pub fn isa(&self) -> Isa {
        self.isa
    }

    /// The hash of `key`, as the `_unchecked` calls of a filter with this hasher take it.
    #[inline(always)]
    pub fn hash<K: Key + ?Sized>(&self, key: &K) -> KeyHash {
        key.hash_with(self)
    }

    #[inline]
    pub(crate) fn identity(&self) -> Identity {
        Identity {
            kind: self.kind,
            ignores_case: self.ignores_case,
            seed: self.seed,
        }
    }

    /// An error that names the difference, unless `other` is this hasher's identity.
    #[inline]
    pub(crate) fn check_is(&self, other: Identity) -> Result<(), Error> {
        if self.kind != other.kind {
            Err(Error::Mismatch("hash function"))
        } else if self.seed != other.seed {
            Err(Error::Mismatch("seed"))
        } else if self.ignores_case != other.ignores_case {
            Err(Error::Mismatch("whether they ignore case"))
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    pub(crate) fn digest_text(&self, text: &[u8]) -> KeyHash {
        if self.is_text_plain {
            KeyHash(xxh3(self.seed_for(Domain::Bytes), text))
        } else {
            digest_other_text(self, text)
        }
    }

    #[inline(always)]
    pub(super) fn seed_for(&self, domain: Domain) -> u64 {
        let known = self.mixed.get(domain as usize).copied();
        known.unwrap_or_else(|| split_mix(self.seed, domain as u64))
    }

    #[inline(always)]
    pub(crate) fn digest_word(&self, domain: Domain, word: u64) -> KeyHash {
        if self.kind == HashKind::Mix {
            KeyHash(mix(word ^ self.seed_for(domain)))
        } else {
            self.digest(domain, word.to_le_bytes())
        }
    }

    /// The bytes come by value, so that a number need not be stored for a hash that is not in use.
    #[inline(always)]
    pub(crate) fn digest(&self, domain: Domain, bytes: impl AsRef<[u8]> + Copy) -> KeyHash {
        let seed = self.seed_for(domain);
        KeyHash(if self.kind.has_xxh3_for_text() {
            xxh3(seed, bytes.as_ref())
        } else {
            digest_by(self.kind, seed, bytes)
        })
    }
}

/// Text up to this long is lower-cased on the stack.
const FOLDED_ON_STACK: usize = 256;

#[cold]
#[inline(never)]
fn digest_other_text(hasher: &KeyHasher, text: &[u8]) -> KeyHash {
    if !hasher.ignores_case {
        return hasher.digest(Domain::Bytes, text);
    }
    let mut buffer = [0; FOLDED_ON_STACK];
    let Some(folded) = buffer.get_mut(..text.len()) else {
        return hasher.digest(Domain::Bytes, &text.to_ascii_lowercase());
    };
    folded.copy_from_slice(text);
    folded.make_ascii_lowercase();
    hasher.digest(Domain::Bytes, &*folded)
}

/// What two hashers must share to give the same hashes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Identity {
    kind: HashKind,
    ignores_case: bool,
    seed: u64,
}

/// Cold, so that the default hash is a straight run of code even when the others are compiled in.
#[cold]
#[inline(never)]
fn digest_by(kind: HashKind, seed: u64, bytes: impl AsRef<[u8]>) -> u64 {
    match kind {
        HashKind::Mix | HashKind::Xxh3 => xxh3(seed, bytes.as_ref()),
        #[cfg(feature = "fxhash")]
        HashKind::Fx => fx(seed, bytes.as_ref()),
        #[cfg(feature = "siphash")]
        HashKind::Sip13 => sip13(seed, bytes.as_ref()),
    }
}

#[cfg(feature = "fxhash")]
#[inline]
fn fx(seed: u64, bytes: &[u8]) -> u64 {
    use core::hash::Hasher;
    let mut state = fxhash::FxHasher64::default();
    state.write_u64(seed);
    // FxHash pads its last word with zeros, so the length keeps "a" apart from "a\0".
    state.write_u64(bytes.len() as u64);
    state.write(bytes);
    mix(state.finish())
}

#[cfg(feature = "siphash")]
#[inline]
fn sip13(seed: u64, bytes: &[u8]) -> u64 {
    siphasher::sip::SipHasher13::new_with_keys(seed, mix(seed)).hash(bytes)
}

impl PartialEq for KeyHasher {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for KeyHasher {}

/// Leaves the seed out: with SipHash it is a secret, and debug output ends up in logs.
impl fmt::Debug for KeyHasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyHasher")
            .field("kind", &self.kind)
            .field("ignores_ascii_case", &self.ignores_case)
            .field("isa", &self.isa)
            .finish_non_exhaustive()
    }
}
