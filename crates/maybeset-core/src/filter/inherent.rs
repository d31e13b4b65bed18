//! The everyday calls as methods of the filter's own type, so that they are on its rustdoc page and
//! need no import. Each only passes its arguments to the trait that has the logic.

/// Writes one group of calls inside an `impl` block, each with an example.
///
/// The first argument is the type's name in `maybeset`. The second is an expression that makes a
/// filter: an empty one for `insert`, `shared_insert`, `try_insert` and `remove`, and one that holds
/// `"ada"` for `lookup`, `save` and `load`.
#[macro_export]
macro_rules! calls {
    (new: $name:literal) => {
        $crate::if_std! {
            /// An empty filter whose false-positive rate is at most `fpr` with `capacity` distinct keys in
            /// it. Its seed is random, so it needs the `std` feature.
            ///
            /// It fails if `fpr` is not between 0 and 1, if a 64-bit hash cannot deliver that rate, or if
            /// memory is refused.
            ///
            /// ```
            #[doc = concat!("use maybeset::", $name, ";")]
            ///
            #[doc = concat!("let names = ", $name, "::new(1_000, 0.01)?;")]
            /// assert!(!names.contains("ada"));
            /// # Ok::<(), maybeset::Error>(())
            /// ```
            pub fn new(capacity: u64, fpr: f64) -> Result<Self, $crate::Error> {
                $crate::Build::with_options($crate::variant::Options::for_target(capacity, fpr))
            }

            /// A filter that holds `keys`, and has their number as its capacity. Repeats count. It needs
            /// the `std` feature, and fails as `new` does.
            ///
            /// ```
            #[doc = concat!("use maybeset::", $name, ";")]
            ///
            #[doc = concat!("let names = ", $name, "::from_keys([\"ada\", \"grace\"], 0.01)?;")]
            /// assert!(names.contains("grace"));
            /// # Ok::<(), maybeset::Error>(())
            /// ```
            pub fn from_keys<I>(keys: I, fpr: f64) -> Result<Self, $crate::Error> where I: IntoIterator<Item: $crate::Key, IntoIter: Clone> {
                $crate::Build::holding($crate::variant::Options::for_target(0, fpr), keys)
            }
        }
    };
    (lookup: $name:literal, $make:literal) => {
        /// Whether `key` may be present. False is certain. True is wrong at the false-positive rate.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let names = ", $make, ";")]
        /// assert!(names.contains("ada"));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline(always)]
        pub fn contains<K: $crate::Key + ?Sized>(&self, key: &K) -> bool {
            $crate::LookupExt::contains(self, key)
        }

        /// Writes what `contains` says of each key to `answers`, several times faster than a loop.
        ///
        /// It panics if the two slices differ in length.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let names = ", $make, ";")]
        /// let mut answers = [false; 2];
        /// names.contains_many(&["ada", "alan"], &mut answers);
        /// assert!(answers[0]);
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        #[track_caller]
        pub fn contains_many<K: $crate::Key>(&self, keys: &[K], answers: &mut [bool]) {
            $crate::LookupExt::contains_many(self, keys, answers);
        }

        /// What `contains` says of each key of an iterator, in order and in batches.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let names = ", $make, ";")]
        /// assert_eq!(names.contains_iter("ada alan".split(' ')).next(), Some(true));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        pub fn contains_iter<I: IntoIterator<Item: $crate::Key>>(&self, keys: I) -> impl Iterator<Item = bool> {
            $crate::LookupExt::contains_iter(self, keys)
        }
    };
    (insert: $name:literal, $make:literal) => {
        /// Adds `key`. It returns true if the key was certainly new, as `HashSet::insert` does.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let mut names = ", $make, ";")]
        /// assert!(names.insert("ada"));
        /// assert!(!names.insert("ada"));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline(always)]
        pub fn insert<K: $crate::Key + ?Sized>(&mut self, key: &K) -> bool {
            $crate::FilterExt::insert(self, key)
        }

        /// Adds every key, several times faster than a loop.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let mut ids = ", $make, ";")]
        /// ids.insert_many(&[3, 5, 8]);
        /// assert!(ids.contains(&5));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        pub fn insert_many<K: $crate::Key>(&mut self, keys: &[K]) {
            $crate::FilterExt::insert_many(self, keys);
        }

        /// Adds every key, and writes to `was_new` what single inserts in order would have returned.
        ///
        /// It panics if the two slices differ in length.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let mut ids = ", $make, ";")]
        /// let mut was_new = [false; 2];
        /// ids.insert_many_into(&[3, 3], &mut was_new);
        /// assert_eq!(was_new, [true, false]);
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        #[track_caller]
        pub fn insert_many_into<K: $crate::Key>(&mut self, keys: &[K], was_new: &mut [bool]) {
            $crate::FilterExt::insert_many_into(self, keys, was_new);
        }

        /// Adds every key of an iterator, in batches.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let mut ids = ", $make, ";")]
        /// ids.insert_iter(0..100);
        /// assert!(ids.contains(&99));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        pub fn insert_iter<I: IntoIterator<Item: $crate::Key>>(&mut self, keys: I) {
            $crate::FilterExt::insert_iter(self, keys);
        }
    };
    (shared_insert: $name:literal, $make:literal) => {
        /// Adds `key`. It returns true if the key was certainly new, as `HashSet::insert` does.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let names = ", $make, ";")]
        /// assert!(names.insert("ada"));
        /// assert!(!names.insert("ada"));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline(always)]
        pub fn insert<K: $crate::Key + ?Sized>(&self, key: &K) -> bool {
            $crate::ConcurrentFilterExt::insert(self, key)
        }

        /// Adds every key, several times faster than a loop.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let ids = ", $make, ";")]
        /// ids.insert_many(&[3, 5, 8]);
        /// assert!(ids.contains(&5));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        pub fn insert_many<K: $crate::Key>(&self, keys: &[K]) {
            $crate::ConcurrentFilterExt::insert_many(self, keys);
        }

        /// Adds every key, and writes to `was_new` what single inserts in order would have returned.
        ///
        /// It panics if the two slices differ in length.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let ids = ", $make, ";")]
        /// let mut was_new = [false; 2];
        /// ids.insert_many_into(&[3, 3], &mut was_new);
        /// assert_eq!(was_new, [true, false]);
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        #[track_caller]
        pub fn insert_many_into<K: $crate::Key>(&self, keys: &[K], was_new: &mut [bool]) {
            $crate::ConcurrentFilterExt::insert_many_into(self, keys, was_new);
        }

        /// Adds every key of an iterator, in batches.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let ids = ", $make, ";")]
        /// ids.insert_iter(0..100);
        /// assert!(ids.contains(&99));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        pub fn insert_iter<I: IntoIterator<Item: $crate::Key>>(&self, keys: I) {
            $crate::ConcurrentFilterExt::insert_iter(self, keys);
        }
    };
    (try_insert: $name:literal, $make:literal) => {
        /// As `insert`, but if the filter is full it refuses the key and changes nothing.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let mut names = ", $make, ";")]
        /// assert!(names.try_insert("ada")?);
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        pub fn try_insert<K: $crate::Key + ?Sized>(&mut self, key: &K) -> Result<bool, $crate::Error> {
            $crate::TryInsertExt::try_insert(self, key)
        }

        /// `try_insert` for each key in order, with its answers in `was_new` if given. It stops at the
        /// first key that is refused: those before it are in, and the rest are not.
        ///
        /// It panics if the two slices differ in length.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let mut ids = ", $make, ";")]
        /// ids.try_insert_many(&[3, 5, 8], None)?;
        /// assert!(ids.contains(&8));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        #[track_caller]
        pub fn try_insert_many<K: $crate::Key>(&mut self, keys: &[K], was_new: Option<&mut [bool]>) -> Result<(), $crate::Error> {
            $crate::TryInsertExt::try_insert_many(self, keys, was_new)
        }
    };
    (remove: $name:literal, $make:literal) => {
        /// Undoes one insert of `key`. It returns false, and changes nothing, if the key is certainly
        /// absent.
        ///
        /// Remove only keys that were inserted, and once for each insert. Removing a false positive takes
        /// something from another key, which can then read as absent.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let mut online = ", $make, ";")]
        /// online.insert("ada");
        /// assert!(online.remove("ada") && !online.contains("ada"));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        pub fn remove<K: $crate::Key + ?Sized>(&mut self, key: &K) -> bool {
            $crate::RemoveExt::remove(self, key)
        }

        /// Removes every key in order, several times faster than a loop.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let mut ids = ", $make, ";")]
        /// ids.insert_many(&[3, 5]);
        /// ids.remove_many(&[3, 5]);
        /// assert!(!ids.contains(&3));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        pub fn remove_many<K: $crate::Key>(&mut self, keys: &[K]) {
            $crate::RemoveExt::remove_many(self, keys);
        }
    };
    (save: $name:literal, $make:literal) => {
        /// The filter as the bytes of a file. They open in every later release, on every platform.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let names = ", $make, ";")]
        #[doc = concat!("assert!(", $name, "::from_bytes(&names.to_bytes())?.contains(\"ada\"));")]
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn to_bytes(&self) -> $crate::alloc::vec::Vec<u8> {
            $crate::format::Save::to_bytes(self)
        }

        $crate::if_std! {
            /// Writes a file atomically and durably: after a crash, `path` has the old file or the new one,
            /// whole. An error names the path. It needs the `std` feature.
            ///
            /// ```
            #[doc = concat!("use maybeset::", $name, ";")]
            ///
            /// # let folder = tempfile::tempdir()?;
            /// # let path = folder.path().join("names.mset");
            #[doc = concat!("let names = ", $make, ";")]
            /// names.save(&path)?;
            /// # Ok::<(), maybeset::Error>(())
            /// ```
            pub fn save(&self, path: impl AsRef<$crate::std::path::Path>) -> $crate::std::io::Result<()> {
                $crate::format::Save::save(self, path)
            }
        }
    };
    (shared_save: $name:literal, $plain:literal) => {
        $crate::if_std! {
            /// Saves a `snapshot` as the plain filter's `save` does, while other threads go on. It
            /// takes memory for that copy. It needs the `std` feature.
            ///
            /// ```
            #[doc = concat!("use maybeset::{", $name, ", ", $plain, "};")]
            ///
            /// # let folder = tempfile::tempdir()?;
            /// # let path = folder.path().join("names.mset");
            #[doc = concat!("let names = ", $name, "::new(1_000, 0.01)?;")]
            /// names.insert("ada");
            /// names.save(&path)?;
            #[doc = concat!("assert!(", $plain, "::load(&path)?.contains(\"ada\"));")]
            /// # Ok::<(), maybeset::Error>(())
            /// ```
            pub fn save(&self, path: impl AsRef<$crate::std::path::Path>) -> $crate::std::io::Result<()> {
                self.snapshot().map_err($crate::std::io::Error::other)?.save(path)
            }
        }
    };
    (load: $name:literal, $make:literal) => {
        /// Opens what `to_bytes` returned. It fails unless `bytes` is exactly one undamaged filter.
        ///
        /// ```
        #[doc = concat!("use maybeset::", $name, ";")]
        ///
        #[doc = concat!("let bytes = ", $make, ".to_bytes();")]
        #[doc = concat!("assert!(", $name, "::from_bytes(&bytes)?.contains(\"ada\"));")]
        #[doc = concat!("assert!(", $name, "::from_bytes(&bytes[1..]).is_err());")]
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn from_bytes(bytes: &[u8]) -> Result<Self, $crate::format::LoadError> {
            $crate::format::Load::from_bytes(bytes)
        }

        $crate::if_std! {
            /// Opens the file that `save` wrote, and verifies every byte. An error names the path. It needs
            /// the `std` feature.
            ///
            /// ```
            #[doc = concat!("use maybeset::", $name, ";")]
            ///
            /// # let folder = tempfile::tempdir()?;
            /// # let path = folder.path().join("names.mset");
            #[doc = concat!($make, ".save(&path)?;")]
            #[doc = concat!("assert!(", $name, "::load(&path)?.contains(\"ada\"));")]
            /// # Ok::<(), maybeset::Error>(())
            /// ```
            pub fn load(path: impl AsRef<$crate::std::path::Path>) -> Result<Self, $crate::format::LoadError> {
                $crate::format::Load::load(path)
            }

            /// A read-only filter that owns the bytes of a file and queries them where they lie. They can be
            /// an `Arc<[u8]>`, a `Bytes`, a `Vec<u8>` or a mapped file, and are verified once. It needs the
            /// `std` feature.
            ///
            /// ```
            #[doc = concat!("use maybeset::", $name, ";")]
            ///
            #[doc = concat!("let bytes: std::sync::Arc<[u8]> = ", $make, ".to_bytes().into();")]
            #[doc = concat!("let view = ", $name, "::view_owned(bytes)?;")]
            /// assert!(view.contains("ada"));
            /// # Ok::<(), maybeset::Error>(())
            /// ```
            pub fn view_owned(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<$crate::format::OwnedView<Self>, $crate::format::LoadError> {
                $crate::format::view_owned(bytes)
            }
        }
    };
}

/// Keeps its items only if this crate has the `std` feature.
#[cfg(feature = "std")]
#[doc(hidden)]
#[macro_export]
macro_rules! if_std {
    ($($items:tt)*) => { $($items)* };
}

#[cfg(not(feature = "std"))]
#[doc(hidden)]
#[macro_export]
macro_rules! if_std {
    ($($items:tt)*) => {};
}
