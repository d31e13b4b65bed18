//! Raw results: named CSV tables, written by a measurement and read back by its report.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::contender::is_named;

/// Collects an experiment's rows. They reach the disk together, when the experiment has finished.
#[derive(Debug, Default)]
pub struct Recorder {
    tables: BTreeMap<String, csv::Writer<Vec<u8>>>,
}

impl Recorder {
    /// Appends a row, a flat struct whose field names are the columns, to `<table>.csv`.
    pub fn row(&mut self, table: &str, row: &impl Serialize) -> Result<()> {
        let writer = self.tables.entry(table.to_owned());
        let writer = writer.or_insert_with(|| csv::Writer::from_writer(Vec::new()));
        writer
            .serialize(row)
            .with_context(|| format!("cannot record a row of {table}.csv"))
    }

    /// The finished tables.
    pub fn finish(self) -> Result<Records> {
        let mut records = Records::default();
        for (table, writer) in self.tables {
            records.tables.insert(table, writer.into_inner()?);
        }
        Ok(records)
    }
}

/// The CSV tables of one experiment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Records {
    pub(crate) tables: BTreeMap<String, Vec<u8>>,
}

impl Records {
    /// The rows of `<table>.csv`; none, if the measurement wrote none.
    pub fn rows<Row: DeserializeOwned>(&self, table: &str) -> Result<Vec<Row>> {
        let text = self.tables.get(table).map_or(&[][..], Vec::as_slice);
        let rows: Result<_, _> = csv::Reader::from_reader(text).deserialize().collect();
        rows.with_context(|| format!("cannot read {table}.csv"))
    }

    /// The names of the tables that have this column.
    pub(crate) fn having(&self, column: &str) -> impl Iterator<Item = &str> {
        let has = move |text: &[u8]| {
            csv::Reader::from_reader(text)
                .headers()
                .is_ok_and(|names| names.iter().any(|name| name == column))
        };
        self.tables
            .iter()
            .filter(move |(_, text)| has(text))
            .map(|(table, _)| &**table)
    }

    /// The contender of each row that has one.
    pub(crate) fn contenders(&self) -> Result<Vec<String>> {
        let rows = self
            .having("contender")
            .map(|table| self.rows::<Named>(table));
        Ok(rows
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .map(|row| row.contender)
            .collect())
    }

    /// The same tables without the rows of other contenders than these.
    pub(crate) fn only(&self, contenders: &[String]) -> Result<Self> {
        let mut kept = self.clone();
        for table in self.having("contender") {
            let mut reader = csv::Reader::from_reader(&self.tables[table][..]);
            let mut writer = csv::Writer::from_writer(Vec::new());
            writer.write_record(reader.headers()?)?;
            for (row, named) in reader.records().zip(self.rows::<Named>(table)?) {
                if is_named(&named.contender, contenders) {
                    writer.write_record(&row?)?;
                }
            }
            kept.tables.insert(table.to_owned(), writer.into_inner()?);
        }
        Ok(kept)
    }
}

#[derive(serde::Deserialize)]
struct Named {
    contender: String,
}

/// Groups items by a key, keeping groups and their members in order of first appearance.
pub fn group_by<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = key(&item);
        // Rows of a group mostly come together, so the search from the end is short.
        match groups.iter_mut().rev().find(|(other, _)| *other == key) {
            Some((_, members)) => members.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}

/// The groups of [`group_by`] without their keys. None is empty.
pub fn groups<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    group_by(items, key)
        .into_iter()
        .map(|group| group.1)
        .collect()
}

/// The first item with the lowest value.
pub(crate) fn least<T>(items: impl IntoIterator<Item = T>, value: impl Fn(&T) -> f64) -> Option<T> {
    let items = items.into_iter();
    items.min_by(|a, b| value(a).total_cmp(&value(b)))
}

/// The first item with the highest value.
pub(crate) fn greatest<T>(
    items: impl IntoIterator<Item = T>,
    value: impl Fn(&T) -> f64,
) -> Option<T> {
    least(items, |item| -value(item))
}
