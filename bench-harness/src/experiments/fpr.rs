//! The false-positive rate against theory: across k and bits per key, across m, and across load.

mod report;

use anyhow::Result;

use super::{Builtin, Plan, RATES};
use crate::contender::{Contender, Family, Origin, Spec};
use crate::experiment::Lab;
use crate::rates::{self, Cell};
use crate::settings::nearest;

const GRID: &str = "k";
const SIZE: &str = "m";
const SIZE_AT_FIXED_K: &str = "m-fixed-k";
const LOAD: &str = "load";

pub const FPR: Builtin = Builtin {
    name: "fpr",
    about: "False-positive rate against theory, by k, bits per key, m and load",
    follows: &[RATES, "k bits-per-key m load n fpr"],
    options: |command| command,
    plan,
    report: report::section,
};

fn plan(plan: &mut Plan<'_>) -> Result<()> {
    let unshaped = |each: &Contender| {
        each.hashes
            .is_none()
            .then_some("it takes no m and k (the sweep over load has it)")
    };
    let shaped = plan.lab.choose(Contender::is_at_home, unshaped);
    plan.lab.check_hashes(&shaped)?;
    grid(plan, &shaped)?;
    sizes(plan, &shaped)?;
    loads(plan)
}

/// Every k at every number of bits per key, in filters of one size.
fn grid(plan: &mut Plan<'_>, contenders: &[&Contender]) -> Result<()> {
    let (lab, settings) = (plan.lab, &plan.lab.settings);
    let all_k = settings.k.clone().unwrap_or_else(|| (1..=16).collect());
    let densities = settings.axis(
        &settings.bits_per_key,
        &[4.0, 8.0, 12.0, 16.0],
        &[4.0, 6.0, 8.0, 10.0, 12.0, 14.0, 16.0, 20.0],
    );
    let m = nearest(
        &settings.m,
        settings
            .preset
            .pick(1 << 18, 1 << 20)
            .min(largest_m(lab, densities[0])),
        |m| m as f64,
    );
    for &density in &densities {
        for contender in contenders {
            for &k in all_k.iter().filter(|&&k| contender.takes_hashes(k)) {
                plan.cell(shaped_cell(lab, GRID, contender, m, k, density))?;
            }
        }
    }
    Ok(())
}

/// Every m, at one or two numbers of bits per key, each with the k that suits it.
fn sizes(plan: &mut Plan<'_>, contenders: &[&Contender]) -> Result<()> {
    let (lab, settings) = (plan.lab, &plan.lab.settings);
    let mut densities = [8.0, 16.0]
        .map(|usual| nearest(&settings.bits_per_key, usual, |bits| bits))
        .to_vec();
    densities.dedup();
    let exponents = settings.preset.pick(
        &[6, 7, 8, 9, 10, 12, 14, 17, 20][..],
        &[6, 7, 8, 9, 10, 11, 12, 14, 16, 18, 20, 22, 24],
    );
    for &density in &densities {
        let usual = exponents
            .iter()
            .map(|exponent| 1 << exponent)
            .filter(|&m| m <= largest_m(lab, density));
        let all_m = settings.m.clone().unwrap_or_else(|| usual.collect());
        let wanted_k = nearest(
            &settings.k,
            (density * std::f64::consts::LN_2).round().max(1.0) as u32,
            f64::from,
        );
        for contender in contenders {
            let (sweep, k) = match contender.fixed_k() {
                Some(k) if Some(&density) == densities.last() => (SIZE_AT_FIXED_K, k),
                None if contender.takes_hashes(wanted_k) => (SIZE, wanted_k),
                _ => continue,
            };
            let mut last_m = None;
            for &m in all_m
                .iter()
                .filter(|_| settings.k.as_ref().is_none_or(|given| given.contains(&k)))
            {
                // Several small m round up to the same whole line.
                match shaped_cell(lab, sweep, contender, m, k, density) {
                    Ok(cell) if std::mem::replace(&mut last_m, cell.row.m) == cell.row.m => {}
                    cell => plan.cell(cell)?,
                }
            }
        }
    }
    Ok(())
}

/// Filters that sized themselves for a rate, from nearly empty to overfull.
fn loads(plan: &mut Plan<'_>) -> Result<()> {
    let (lab, settings) = (plan.lab, &plan.lab.settings);
    let loads = settings.axis(
        &settings.load,
        &[0.5, 1.0, 2.0, 4.0],
        &[0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0],
    );
    let room = (lab.most_members() as f64 / loads[loads.len() - 1]) as u64;
    let capacity = lab.one(
        "n",
        &settings.n,
        settings.preset.pick(30_000, 100_000).min(room.max(1)),
        |n| n as f64,
    );
    let spec = Spec::rate(
        capacity,
        lab.one("fpr", &settings.fpr, 0.01, |rate| rate),
        0,
    );
    for contender in rates::self_sizing(lab) {
        for &load in &loads {
            // Only a Bloom filter is sure to take more keys than it was made for. Others are
            // tried if the loads were given, and a refusal then fails the cell.
            let overfills = !matches!(contender.family, Family::Static | Family::Other);
            if overfills || load <= 1.0 || settings.load.is_some() {
                let keys = ((capacity as f64 * load).round() as u64).max(1);
                plan.cell(Cell::new(lab, LOAD, contender, spec, keys).map(|cell| cell.at(load)))?;
            } else if contender.origin != Origin::Ours || settings.variants.is_some() {
                lab.leave_out(format!(
                    "{} above its capacity, unless --load asks for that",
                    contender.name
                ));
            }
        }
    }
    Ok(())
}

/// A cell of m bits, filled to `density` bits per key of the size that it really has.
fn shaped_cell(
    lab: &Lab,
    sweep: &str,
    contender: &Contender,
    m: u64,
    k: u32,
    density: f64,
) -> Result<Cell> {
    let cell = |m: u64| {
        let keys = ((m as f64 / density).round() as u64).max(1);
        Cell::new(lab, sweep, contender, Spec::shape(m, k, keys, 0), keys)
    };
    let asked = cell(m)?;
    Ok(asked
        .row
        .m
        .filter(|&real| real != m)
        .map_or(Ok(asked), cell)?
        .at(density))
}

/// The largest power of two that the workload can fill to `density` bits per key.
fn largest_m(lab: &Lab, density: f64) -> u64 {
    1 << ((lab.most_members() as f64 * density) as u64)
        .max(64)
        .ilog2()
}
