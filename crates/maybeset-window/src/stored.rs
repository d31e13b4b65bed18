//! The ring in the file format: one section per stage, oldest first.

use alloc::vec::Vec;
use core::time::Duration;

use maybeset_blocked::Blocked;
use maybeset_core::Error;
use maybeset_core::format::{Header, LoadError, Section, Stored, Variant};
use maybeset_core::variant::{Fixed, Shape};

use crate::WindowFilter;
use crate::plan::Plan;
use crate::stage::Stage;

/// Refuses a section that the ring could not have after the `earlier` stages of its generation.
/// Growth allocates by these fields, so each must be justified by the file's size.
fn check_stage<S>(plan: &Plan, earlier: &[Stage<S>], section: &Section) -> Result<(), Error> {
    let first = plan.generation_capacity();
    let so_far = earlier.iter().map(|stage| stage.capacity).sum();
    let (capacities, most_keys) = match (plan.period, earlier) {
        (None, _) => (first..=first, first),
        // Each stored key set at least one bit.
        (Some(_), []) => (first..=u64::MAX, section.cells),
        (Some(_), _) => (so_far..=so_far, section.cells),
    };
    Error::check_range("a stage's capacity", section.capacity, capacities)?;
    Error::check_range("a stage's number of keys", section.keys, 0..=most_keys)?;
    Ok(())
}

impl<S: AsRef<[u8]>> Stored for WindowFilter<S> {
    type Storage = S;
    type Over<T: AsRef<[u8]>> = WindowFilter<T>;

    fn header(&self) -> Header {
        let section = |stage: &Stage<S>| Section {
            extra: stage.position.into(),
            ..Section::of(stage.geometry(), stage.capacity, stage.keys)
        };
        let nanos = self.plan.period.map_or(0, |period| period.as_nanos());
        Header {
            variant: Variant::Window,
            hasher: self.hasher,
            target: Some(self.plan.target),
            parameters: [nanos as u64, self.tick],
            sections: self.stages.iter().map(section).collect(),
        }
    }

    fn payloads(&self) -> Vec<&[u8]> {
        let payloads = self.stages.iter().map(|stage| stage.filter.as_bytes());
        payloads.collect()
    }

    fn check_variant(found: Variant) -> Result<(), LoadError> {
        found.check_is(Variant::Window)
    }

    fn from_parts(header: &Header, payloads: Vec<S>) -> Result<Self, LoadError> {
        let target = header
            .target
            .ok_or(LoadError::Impossible("a window filter has no rate"))?;
        let [nanos, tick] = header.parameters;
        if nanos == 0 && tick != 0 {
            return Err(LoadError::Impossible("a window of inserts has a clock"));
        }
        let plan = Plan::new(target, (nanos > 0).then(|| Duration::from_nanos(nanos)))?;

        let (mut stages, mut newest) = (Vec::with_capacity(payloads.len()), 0);
        for (section, payload) in header.with_payloads(payloads)? {
            if section.extra == 0 {
                newest = stages.len();
            }
            let position = (stages.len() - newest) as u32;
            if section.extra != u64::from(position) || (position > 0 && nanos == 0) {
                return Err(LoadError::Impossible(
                    "a stage is out of place in its generation",
                ));
            }
            let geometry: Blocked = Section {
                extra: 0,
                ..section
            }
            .geometry()?;
            check_stage(&plan, &stages[newest..], &section)?;
            Section::check_keeps(&geometry, section.capacity, plan.stage_fpr(position))?;
            let filter = Fixed::from_storage(Shape::new(geometry, header.hasher), payload)?;
            stages.push(Stage::new(filter, position, section.capacity, section.keys));
        }
        let filter = Self {
            plan,
            hasher: header.hasher,
            stages,
            newest,
            tick,
            overfill_to: 0,
        };
        let (found, needed) = (filter.generations().count(), plan.generations() as u64);
        Error::check_range("the number of generations", found as u64, needed..=needed)?;
        Ok(filter)
    }
}

#[cfg(feature = "serde")]
maybeset_core::impl_serde!([] WindowFilter);
