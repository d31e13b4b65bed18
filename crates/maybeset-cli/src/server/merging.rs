//! Adding a whole filter to the one on a server. That cannot be taken back either.

use anyhow::{Result, ensure};
use maybeset::prelude::*;
use maybeset_valkey::{Error, SharedFilter};

use crate::{filling, progress};

pub fn merge(shared: &mut SharedFilter, filter: &BlockedFilter) -> Result<()> {
    shared.shape().check_matches(filter.shape())?;
    let bar = progress::bar("pulling", Some(filter.size_in_bytes()));
    match shared.pull_with(|bytes| bar.set_position(bytes)) {
        Ok(current) => check_room(current, filter)?,
        // It cannot be measured, and is being refilled.
        Err(Error::Stopped { .. }) => {}
        Err(error) => return Err(error.into()),
    }
    drop(bar);
    let bar = progress::bar("merging", Some(filter.size_in_bytes()));
    Ok(shared.merge_with(filter, |bytes| bar.set_position(bytes))?)
}

fn check_room(mut merged: BlockedFilter, filter: &BlockedFilter) -> Result<()> {
    let fpr_before = merged.current_fpr();
    merged.union(filter)?;
    let (keys, fpr) = (merged.estimated_len(), merged.current_fpr());
    if let Some(target) = merged.target() {
        ensure!(
            fpr == fpr_before || !filling::is_overfull(target, keys, fpr),
            "{}\nNothing was changed. Build a larger filter from all the keys, and push it with \
             --force",
            filling::too_many_keys(target, fpr)
        );
    }
    Ok(())
}
