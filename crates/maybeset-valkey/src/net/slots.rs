//! How a cluster says where keys are.

use std::collections::HashMap;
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
    pub nodes: Vec<Listing>,
}

/// A node of a row, and the host name that it announces besides.
pub struct Listing {
    pub endpoint: Endpoint,
    pub hostname: Option<String>,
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
        let listing = |node: &Value| {
            let Some([host, port, rest @ ..]) = node.as_sequence() else {
                return Err(Error::Protocol);
            };
            let host = parse::<Option<String>>(host)?.unwrap_or_default();
            let metadata = rest.get(1).map(parse::<HashMap<String, String>>);
            let hostname = metadata.and_then(|fields| fields.ok()?.remove("hostname"));
            Ok(Listing {
                endpoint: (host, parse(port)?),
                hostname: hostname.filter(|name| !name.is_empty()),
            })
        };
        Ok(Self {
            slots: first..=last,
            nodes: nodes.iter().map(listing).collect::<Result<_>>()?,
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
        let to = parse_endpoint(address)?;
        Some(Self { to, asking })
    }
}

pub fn parse_endpoint(address: &str) -> Option<Endpoint> {
    let (host, port) = address.rsplit_once(':')?;
    Some((host.to_owned(), port.parse().ok()?))
}

/// The nodes of a reply to `CLUSTER NODES` that are not known to be down.
pub fn live_nodes(table: &str) -> impl Iterator<Item = Listing> {
    table.lines().filter_map(|row| {
        let mut columns = row.split(' ').skip(1);
        let (addresses, flags) = (columns.next()?, columns.next()?);
        let is_live = !["fail", "noaddr", "handshake"]
            .iter()
            .any(|flag| flags.contains(flag));
        let hostname = addresses.split(',').nth(1).filter(|name| !name.is_empty());
        is_live.then_some(Listing {
            endpoint: parse_endpoint(addresses.split('@').next()?)?,
            hostname: hostname.map(str::to_owned),
        })
    })
}

/// A node's atomic slot migrations. Valkey 9.1.0 can put a write that is made during one into the
/// wrong database of the target, if the cluster has several.
pub struct Export {
    pub is_under_way: bool,
    /// The name of the latest one, or nothing.
    pub latest: String,
}

impl Export {
    pub const QUESTION: &[&str] = &["CLUSTER", "GETSLOTMIGRATIONS"];

    pub fn parse(reply: &Value) -> Result<Self> {
        let mut export = Self {
            is_under_way: false,
            latest: String::new(),
        };
        // The newest comes first.
        for job in parse::<Vec<HashMap<String, Value>>>(reply)?.iter().rev() {
            let field = |name| parse::<String>(job.get(name).ok_or(Error::Protocol)?);
            if field("operation")? == "EXPORT" {
                let has_ended = ["success", "failed", "cancelled"].contains(&&*field("state")?);
                export.is_under_way |= !has_ended;
                export.latest = field("name")?;
            }
        }
        Ok(export)
    }
}
