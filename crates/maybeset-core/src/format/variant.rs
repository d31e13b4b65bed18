//! The code that tells which kind of filter a file holds.

use core::fmt;

use super::LoadError;

/// A kind of filter, by its code in files.
///
/// The envelope carries any code, and the type that opens a file decides whether it knows it. The
/// codes that `docs/format.md` has given out also have a name here, so that an error can say what a
/// file holds when that variant's crate is not compiled in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variant(u8);

macro_rules! assigned_codes {
    ($($code:literal $constant:ident $name:literal,)*) => {
        #[allow(non_upper_case_globals, reason = "they are matched as an enum's variants are")]
        impl Variant {
            $(#[doc = concat!("Code ", $code, ", `", $name, "`.")]
            pub const $constant: Self = Self($code);)*

            const NAMES: &[(u8, &str)] = &[$(($code, $name)),*];
        }
    };
}

assigned_codes! {
    1 Classic "classic",
    2 Counting "counting",
    3 Blocked "blocked",
    4 Scalable "scalable",
    5 ScalableBlocked "scalable-blocked",
    6 Window "window",
    7 Cuckoo "cuckoo",
    8 Fuse "fuse",
}

impl Variant {
    /// The variant with this code. Those from 128 on are left to other crates.
    pub const fn from_code(code: u8) -> Self {
        Self(code)
    }

    /// The code in files.
    pub const fn code(self) -> u8 {
        self.0
    }

    /// The name in lower case, or `unnamed`.
    pub fn name(self) -> &'static str {
        self.assigned_name().unwrap_or("unnamed")
    }

    fn assigned_name(self) -> Option<&'static str> {
        Self::NAMES
            .iter()
            .find(|(code, _)| *code == self.0)
            .map(|(_, name)| *name)
    }

    /// An error unless this variant, found in a file, is the `expected` one.
    pub fn check_is(self, expected: Self) -> Result<(), LoadError> {
        match self.assigned_name() {
            _ if self == expected => Ok(()),
            Some(_) => Err(LoadError::WrongVariant {
                expected,
                found: self,
            }),
            None => Err(self.unknown()),
        }
    }

    /// The error for a file of this variant that nothing here can open.
    pub fn unknown(self) -> LoadError {
        LoadError::Unknown {
            what: "variant",
            code: self.0,
        }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.assigned_name() {
            Some(name) => f.pad(name),
            None => write!(f, "variant-{}", self.0),
        }
    }
}

impl fmt::Debug for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
