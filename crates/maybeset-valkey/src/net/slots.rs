//! How a cluster says where keys are.

use std::ops::RangeInclusive;

use redis::{ServerError, Value};

use super::parse;
use crate::{Error, Result};

pub const SLOTS: usize = 16_384;

/// Filter names have no braces, so no key has a hash tag.
pub fn slot_of(key: &str) -> usize {
    usize::from(crc16::State::<crc16::XMODEM>::calculate(key.as_bytes())) % SLOTS
}

/// A host, which is empty if it is that of the node that spoke, and a port.
pub type Endpoint = (String, u16);

/// One row of `CLUSTER SLOTS`.
pub struct SlotRange {
    pub slots: RangeInclusive<usize>,
    /// The primary, then its replicas.
    pub nodes: Vec<Endpoint>,
}

impl SlotRange {
    pub fn parse_all(reply: &Value) -> Result<Vec<Self>> {
        let rows = reply.as_sequence().ok_or(Error::Protocol)?;
        rows.iter().map(Self::parse).collect()
    }

    fn parse(row: &Value) -> Result<Self> {
        let Some([first, last, nodes @ ..]) = row.as_sequence() else {
            return Err(Error::Protocol);
        };
        let (first, last) = (parse(first)?, parse(last)?);
        if first > last || last >= SLOTS || nodes.is_empty() {
            return Err(Error::Protocol);
        }
        let endpoint = |node: &Value| match node.as_sequence() {
            Some([host, port, ..]) => Ok((
                parse::<Option<String>>(host)?.unwrap_or_default(),
                parse(port)?,
            )),
            _ => Err(Error::Protocol),
        };
        Ok(Self {
            slots: first..=last,
            nodes: nodes.iter().map(endpoint).collect::<Result<_>>()?,
        })
    }
}

/// A `MOVED` or `ASK` reply.
pub struct Redirect {
    pub to: Endpoint,
    /// The slot is still on its way, and only this request is to follow it.
    pub asking: bool,
}

impl Redirect {
    pub fn parse(error: &ServerError) -> Option<Self> {
        let asking = match error.code() {
            "ASK" => true,
            "MOVED" => false,
            _ => return None,
        };
        let (_slot, address) = error.details()?.split_once(' ')?;
        let (host, port) = address.rsplit_once(':')?;
        let to = (host.to_owned(), port.parse().ok()?);
        Some(Self { to, asking })
    }
}
