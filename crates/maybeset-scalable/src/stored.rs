//! The chain in the file format: one section per stage.

use alloc::vec::Vec;

use maybeset_core::format::{Header, LoadError, Section, Stored, Variant};
use maybeset_core::variant::{Fixed, Shape};

use crate::StageGeometry;
use crate::{Plan, Scalable, Stage};

impl<G: StageGeometry, S: AsRef<[u8]>> Stored for Scalable<Fixed<G, S>> {
    type Storage = S;
    type Over<T: AsRef<[u8]>> = Scalable<Fixed<G, T>>;

    fn header(&self) -> Header {
        let section =
            |stage: &Stage<Fixed<G, S>>| Section::of(stage.geometry(), stage.capacity, stage.keys);
        Header {
            variant: G::CHAIN,
            hasher: self.hasher,
            target: Some(self.plan.target()),
            parameters: [self.plan.growth(), self.plan.tightening()].map(f64::to_bits),
            sections: self.stages.iter().map(section).collect(),
        }
    }

    fn payloads(&self) -> Vec<&[u8]> {
        self.stages.iter().map(Stage::as_bytes).collect()
    }

    fn check_variant(found: Variant) -> Result<(), LoadError> {
        found.check_is(G::CHAIN)
    }

    fn from_parts(header: &Header, payloads: Vec<S>) -> Result<Self, LoadError> {
        let target = header
            .target
            .ok_or(LoadError::Impossible("a scalable filter has no rate"))?;
        let [growth, tightening] = header.parameters.map(f64::from_bits);
        let plan = Plan::new(target, growth, tightening)?;
        let mut stages = Vec::with_capacity(payloads.len());
        for (index, (section, payload)) in header.with_payloads(payloads)?.enumerate() {
            let (geometry, planned) = (section.geometry::<G>()?, plan.stage(index));
            // Another writer's powers may round the other way.
            if section.capacity == 0 || section.capacity.abs_diff(planned.capacity) > 1 {
                return Err(LoadError::Impossible(
                    "a stage's capacity does not follow the growth ratio",
                ));
            }
            if index + 1 < header.sections.len() && section.keys < section.capacity {
                return Err(LoadError::Impossible(
                    "a stage was closed before it was full",
                ));
            }
            // Each stored key set at least one bit.
            if section.keys > geometry.cells() {
                return Err(LoadError::Impossible("a stage has more keys than bits"));
            }
            Section::check_keeps(&geometry, section.capacity, planned.fpr)?;
            let filter = Fixed::from_storage(Shape::new(geometry, header.hasher), payload)?;
            stages.push(Stage::new(index, filter, section.capacity, section.keys));
        }
        let mut filter = Self {
            plan,
            hasher: header.hasher,
            stages,
            room: 0,
            overfill: 0,
        };
        filter.recount_room();
        Ok(filter)
    }
}

#[cfg(feature = "serde")]
maybeset_core::impl_serde!([G: StageGeometry] Scalable<Fixed<G>>);
