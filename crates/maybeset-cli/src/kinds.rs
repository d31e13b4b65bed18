//! The library's variants, as the command offers them. A new variant needs no edit here.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use maybeset::AnyFilter;
use maybeset::build::{Kind, PastCapacity};

/// The kinds that can be asked for: the first of each Cargo feature.
pub fn offered() -> impl Iterator<Item = Kind> {
    let all = AnyFilter::KINDS.iter().copied();
    all.filter(|&kind| kind == as_offered(kind))
}

/// A filter's kind, by the name that `--kind` has for it.
pub fn of(filter: &AnyFilter) -> Kind {
    as_offered(filter.kind())
}

fn as_offered(kind: Kind) -> Kind {
    let mut all = AnyFilter::KINDS.iter().copied();
    all.find(|other| other.feature == kind.feature)
        .unwrap_or(kind)
}

/// The default for a known number of keys.
pub fn blocked() -> Kind {
    Kind::named("blocked").expect("the command has every variant")
}

/// The default for an unknown number of keys.
pub fn scalable() -> Kind {
    Kind::named("scalable").expect("the command has every variant")
}

/// The default for `--window`.
pub fn expiring() -> Kind {
    (offered().find(|kind| kind.expires)).expect("the command has every variant")
}

pub fn grows(kind: Kind) -> bool {
    kind.profile.past_capacity == PastCapacity::Grows
}

/// `--kind classic or --kind blocked`, for advice in an error.
pub fn options_for(can: impl Fn(Kind) -> bool) -> String {
    let able = offered().filter(|&kind| can(kind));
    let options: Vec<_> = able.map(|kind| format!("--kind {kind}")).collect();
    options.join(" or ")
}

/// Reads the value of `--kind`.
pub fn parser() -> impl TypedValueParser<Value = Kind> {
    let value =
        |kind: Kind| PossibleValue::new(kind.name()).help(format!("For {}", kind.profile.purpose));
    PossibleValuesParser::new(offered().map(value))
        .try_map(|name| Kind::named(&name).ok_or("no such kind"))
}
