//! The hash that says what a name stands for. It is one key, so each change to it is atomic.
//!
//! | Field | Holds |
//! |---|---|
//! | `format`, `generation`, `shard_lines`, `shape` | the published filter |
//! | `ledger` | its [`Ledger`], as JSON |
//! | `revision` | a random number that is replaced whenever clients must read the hash again |
//! | `claim`, `until` | the generation being uploaded, and when its lease ends by the server's clock |
//! | `fence` | the [`FENCE`], which is also the `until` of a filter that has no claim |
//! | `rebuild` | set if that generation is a rebuild, during which inserts go on |
//! | `next_generation`, `next_shard_lines`, `next_shape` | the rebuild, once it takes inserts |
//! | `shards:ID` | the number of shards of each generation that may have some |

use std::collections::HashMap;

use maybeset::Shape;
use redis::Value;

use crate::generation::{Generation, MOST_SHARD_LINES, MOST_SHARDS, random_id};
use crate::ledger::Ledger;
use crate::name::Name;
use crate::net::{Access, Job, Router, Wire, parse};
use crate::{Error, Result};

/// Format 1 has the same shards, but its writers keep no ledger and know of no rebuilds.
pub const FORMAT: u64 = 2;

/// A lease that never ends. Writers of format 1 take it for a push and fail, so they cannot break
/// the promises of a ledger that they do not read.
const FENCE: u64 = 1 << 52;

/// The fields that end with a claim.
pub const CLAIM_FIELDS: [&str; 6] = [
    "claim",
    "until",
    "rebuild",
    "next_generation",
    "next_shard_lines",
    "next_shape",
];

/// Replaces the ledger, unless the hash has changed since it was read.
const AMEND_SCRIPT: &str = "
local generation, revision = unpack(redis.call('HMGET', KEYS[1], 'generation', 'revision'))
if generation ~= ARGV[1] or (revision or '0') ~= ARGV[2] then return 0 end
redis.call('HSET', KEYS[1], 'revision', ARGV[3], 'ledger', ARGV[4])
local format, claim = unpack(redis.call('HMGET', KEYS[1], 'format', 'claim'))
if format == '1' and ARGV[5] then
  redis.call('HSET', KEYS[1], 'fence', ARGV[5])
  if not claim then redis.call('HSET', KEYS[1], 'until', ARGV[5]) end
end
return 1";

/// The whole hash at one moment.
pub struct Entry {
    key: String,
    fields: HashMap<String, Vec<u8>>,
}

impl Entry {
    pub fn read(router: &mut Router, name: &Name) -> Result<Self> {
        let key = name.key();
        let fields = router.call(Access::Read, &key, redis::cmd("HGETALL").arg(&key))?;
        Ok(Self { key, fields })
    }

    pub fn published(&self) -> Result<Option<Generation>> {
        if self.fields.contains_key("generation") {
            self.number_up_to("format", FORMAT)?;
        }
        self.generation("")
    }

    /// The generation that a rebuild is filling, which must get every insert too.
    pub fn next(&self) -> Result<Option<Generation>> {
        let next = self.generation("next_")?;
        Ok(next.filter(|next| self.number("claim") == Some(next.id)))
    }

    pub fn is_rebuilding(&self) -> bool {
        self.number("rebuild").is_some() && self.number("rebuild") == self.number("claim")
    }

    /// `None` for a filter of format 1 that only its own release has written to.
    pub fn ledger(&self) -> Result<Option<Ledger>> {
        let json = self.fields.get("ledger").map_or(&[][..], Vec::as_slice);
        let ledger = serde_json::from_slice::<Ledger>(json);
        if self.number("format") == Some(1) {
            // A push by that release leaves the fields that it does not know.
            return Ok(ledger
                .ok()
                .filter(|it| Some(it.lineage) == self.number("generation")));
        }
        ledger
            .map(Some)
            .map_err(|error| self.damaged(format!("ledger: {error}")))
    }

    /// What the published generation has in common with its rebuilds, and with no other filter.
    pub fn lineage(&self) -> Result<u64> {
        Ok(self
            .ledger()?
            .map_or(self.version().generation, |ledger| ledger.lineage))
    }

    pub fn version(&self) -> Version {
        Version {
            generation: self.number("generation").unwrap_or(0),
            revision: self.number("revision").unwrap_or(0),
        }
    }

    /// Whether a generation is published or may yet be. Once false, it stays so.
    pub fn needs(&self, id: u64) -> bool {
        [self.number("generation"), self.number("claim")].contains(&Some(id))
    }

    /// Each generation that may have shards, and their number.
    pub fn listed(&self) -> impl Iterator<Item = (u64, u64)> {
        self.fields.keys().filter_map(|field| {
            let id = field.strip_prefix("shards:")?.parse().ok()?;
            Some((id, self.number(field)?.min(MOST_SHARDS)))
        })
    }

    fn generation(&self, prefix: &str) -> Result<Option<Generation>> {
        let [id, shape, shard_lines] =
            ["generation", "shape", "shard_lines"].map(|field| format!("{prefix}{field}"));
        if !self.fields.contains_key(&id) {
            return Ok(None);
        }
        let shape = Shape::from_bytes(self.fields.get(&shape).map_or(&[][..], Vec::as_slice));
        let generation = Generation {
            id: self.number_up_to(&id, u64::MAX >> 1)?,
            shape: shape.map_err(|error| self.damaged(format!("shape: {error}")))?,
            shard_lines: self.number_up_to(&shard_lines, MOST_SHARD_LINES)?,
        };
        if generation.shards() > MOST_SHARDS {
            return Err(self.damaged("it has too many shards".to_owned()));
        }
        Ok(Some(generation))
    }

    fn number(&self, field: &str) -> Option<u64> {
        str::from_utf8(self.fields.get(field)?).ok()?.parse().ok()
    }

    fn number_up_to(&self, field: &str, most: u64) -> Result<u64> {
        let number = self.number(field).filter(|it| (1..=most).contains(it));
        number
            .ok_or_else(|| self.damaged(format!("its {field} is not one that this version reads")))
    }

    fn damaged(&self, reason: String) -> Error {
        let key = self.key.clone();
        Error::Damaged { key, reason }
    }
}

/// Tells one state of the hash from another. A missing field reads as zero.
#[derive(Clone, Copy, PartialEq)]
pub struct Version {
    pub generation: u64,
    pub revision: u64,
}

impl Version {
    /// Stores `ledger` and returns the new version, or `None` if this one is out of date.
    pub fn amend(self, router: &mut Router, name: &Name, ledger: &Ledger) -> Result<Option<Self>> {
        let (key, revision) = (name.key(), random_id());
        let mut command = redis::cmd("EVAL");
        command.arg((AMEND_SCRIPT, 1, &key, self.generation, self.revision));
        command.arg((revision, ledger.to_json()));
        command.arg(ledger.binds_writers().then_some(FENCE));
        let is_stored: bool = router.call(Access::Unconfirmed, &key, &command)?;
        Ok(is_stored.then_some(Self { revision, ..self }))
    }
}

/// The few fields that every call reads along with its shards.
#[derive(Clone, Copy)]
pub struct Status {
    pub version: Version,
    /// The end of the lease of a claim, in milliseconds.
    pub until: Option<u64>,
}

impl Status {
    pub fn encode(key: &str, wire: &mut Wire) {
        wire.push(("HMGET", key, "generation", "revision", "until"));
    }

    pub fn parse(reply: &Value) -> Result<Self> {
        let (generation, revision, until): (Option<u64>, Option<u64>, Option<u64>) = parse(reply)?;
        let until = until.filter(|&until| until != FENCE);
        let version = Version {
            generation: generation.unwrap_or(0),
            revision: revision.unwrap_or(0),
        };
        Ok(Self { version, until })
    }

    pub fn read(router: &mut Router, name: &Name) -> Result<Self> {
        let key = name.key();
        let mut command = redis::cmd("HMGET");
        command.arg((&key, "generation", "revision", "until"));
        Self::parse(&router.call(Access::Read, &key, &command)?)
    }

    /// The status now, with `until` left out if that time has passed.
    pub fn read_live(router: &mut Router, name: &Name) -> Result<Self> {
        let (keys, mut status) = ([name.key()], None);
        router.run(Job {
            access: Access::Read,
            keys: &keys,
            // In this order, a lease that had ended by the time cannot have been renewed after it.
            encode: &|_, wire| {
                wire.push("TIME");
                Self::encode(&keys[0], wire);
            },
            accept: &mut |_, replies| {
                let (seconds, micros): (u64, u64) = parse(&replies[0])?;
                let now = seconds.saturating_mul(1000).saturating_add(micros / 1000);
                let Self { version, until } = Self::parse(&replies[1])?;
                let until = until.filter(|&until| until > now);
                status = Some(Self { version, until });
                Ok(())
            },
        })?;
        status.ok_or(Error::Protocol)
    }
}

/// Makes the name stand for nothing, and ends any claim on it. False if it was so already.
pub fn unpublish(router: &mut Router, name: &Name) -> Result<bool> {
    let fields = [
        "format",
        "generation",
        "shard_lines",
        "shape",
        "ledger",
        "revision",
        "fence",
    ];
    delete_fields(router, name, &[&fields[..], &CLAIM_FIELDS].concat())
}

/// Forgets a generation whose shards are gone. The server deletes the hash with its last field.
pub fn unlist(router: &mut Router, name: &Name, id: u64) -> Result<()> {
    delete_fields(router, name, &[&format!("shards:{id}")]).map(drop)
}

fn delete_fields(router: &mut Router, name: &Name, fields: &[&str]) -> Result<bool> {
    let key = name.key();
    let mut command = redis::cmd("HDEL");
    command.arg(&key).arg(fields);
    Ok(router.call::<u64>(Access::Unconfirmed, &key, &command)? > 0)
}
