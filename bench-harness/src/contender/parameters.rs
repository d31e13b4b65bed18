//! A filter's own parameters, and the sweep over them.

use anyhow::{Context, Result, ensure};

use super::{Contender, Look};
use crate::format;

/// The most combinations of one filter's parameters.
const MOST_COMBINATIONS: usize = 256;

/// A parameter's name and its values.
pub(crate) type Parameter = (String, Vec<f64>);

/// A contender's name as the filter's own and its parameters: `mine (slots=4)` is `mine` and `slots=4`.
pub(crate) fn split_name(name: &str) -> (&str, &str) {
    let split = name
        .strip_suffix(')')
        .and_then(|name| name.rsplit_once(" ("));
    split
        .filter(|(_, parameters)| parameters.contains('='))
        .unwrap_or((name, ""))
}

impl Contender {
    /// A contender for each combination of its parameters, with the values that `given` has for
    /// them in place of their defaults.
    pub(crate) fn combinations(&self, given: &[Parameter]) -> Result<Vec<Self>> {
        let mut all: Vec<Vec<Parameter>> = vec![Vec::new()];
        for (name, usual) in &self.parameters {
            let values = given
                .iter()
                .rfind(|(other, _)| other == name)
                .map_or(usual, |given| &given.1);
            ensure!(
                all.len() * values.len() <= MOST_COMBINATIONS,
                "{} has more than {MOST_COMBINATIONS} combinations of parameters",
                self.name
            );
            let with =
                |chosen: &[Parameter], value| [chosen, &[(name.clone(), vec![value])]].concat();
            all = all
                .iter()
                .flat_map(|chosen| values.iter().map(|&value| with(chosen, value)))
                .collect();
        }
        all.first()
            .with_context(|| format!("a parameter of {} has no values", self.name))?;
        let combination = |(index, parameters): (usize, Vec<Parameter>)| {
            let mut one = self.clone();
            let words: Vec<_> = parameters
                .iter()
                .map(|(name, value)| format!("{name}={}", format::short(value[0])))
                .collect();
            if !words.is_empty() {
                one.name = format!("{} ({})", self.name, words.join(", "));
            }
            if let Some(look) = one.look.as_mut().filter(|_| index > 0) {
                look.marker = Look::numbered(index).marker;
            }
            Self { parameters, ..one }
        };
        Ok(all.into_iter().enumerate().map(combination).collect())
    }
}

/// Whether the list names this contender, with its parameters or without.
pub(crate) fn is_named(contender: &str, names: &[String]) -> bool {
    names
        .iter()
        .any(|name| name == contender || name == split_name(contender).0)
}
