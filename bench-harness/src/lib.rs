//! Measures Bloom filters against their theory and their peers, and writes the plots and the report.

pub mod adapters;
pub mod contender;
pub mod experiment;
pub mod experiments;
pub mod figure;
pub mod format;
pub mod machine;
pub mod plot;
pub mod records;
pub mod section;
pub mod settings;
pub mod workload;
