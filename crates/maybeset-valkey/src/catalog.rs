//! The hash that says what a name stands for. It is one key, so each change to it is atomic.
//!
//! | Field | Holds |
//! |---|---|
//! | `format`, `generation`, `shard_lines`, `shape` | the published filter |
//! | `claim`, `until` | the generation being uploaded, and when its lease ends by the server's clock |
//! | `shards:ID` | the number of shards of each generation that may have some |

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use maybeset::Shape;
use redis::{Cmd, Value};

use crate::generation::{Generation, MOST_SHARD_LINES, MOST_SHARDS};
use crate::net::{Access, Job, Router, Wire, parse};
use crate::{Error, Result};

const FORMAT: u64 = 1;

/// How long a claim outlives the timeout of the call that should have renewed it.
const LEASE: Duration = Duration::from_secs(10);

/// Every change that depends on who holds the claim. The arguments are the step, the generation,
/// the lease in milliseconds, and fields to set.
const CLAIM_SCRIPT: &str = "
local key, step, id = KEYS[1], ARGV[1], ARGV[2]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local published, holder, ends = unpack(redis.call('HMGET', key, 'generation', 'claim', 'until'))
local held = holder and tonumber(ends) > now
if step == 'release' then
  if holder == id then redis.call('HDEL', key, 'claim', 'until') end
  return 'done'
end
if step == 'create' and published then return 'exists' end
if step == 'create' or step == 'replace' then
  if held then return 'busy' end
elseif not held or holder ~= id then
  return 'lost'
end
redis.call('HSET', key, 'claim', id, 'until', string.format('%.0f', now + ARGV[3]), unpack(ARGV, 4))
if step == 'publish' then redis.call('HDEL', key, 'claim', 'until') end
return 'done'";

/// A filter's name. It has no braces, which would put all its shards in one slot, and nothing that
/// a pattern or another filter's keys give a meaning to.
#[derive(Clone)]
pub struct Name(String);

impl Name {
    pub fn new(name: &str) -> Result<Self> {
        let allowed = |c: char| c.is_alphanumeric() || "_-.:/".contains(c);
        let is_valid = (1..=200).contains(&name.len()) && name.chars().all(allowed);
        // A URL given here by mistake would be repeated in messages.
        if !is_valid || name.contains("://") {
            return Err(Error::Name);
        }
        Ok(Self(name.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn key(&self) -> String {
        format!("maybeset:{self}")
    }

    pub fn shard_key(&self, generation: u64, shard: u64) -> String {
        format!("maybeset:{self}#{generation:x}.{shard}")
    }

    pub fn shard_pattern(&self) -> String {
        format!("maybeset:{self}#*")
    }

    pub fn generation_of(shard_key: &str) -> Option<u64> {
        let (generation, _shard) = shard_key.split_once('#')?.1.split_once('.')?;
        u64::from_str_radix(generation, 16).ok()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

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

    pub fn is_published(&self) -> bool {
        self.fields.contains_key("generation")
    }

    pub fn published(&self) -> Result<Option<Generation>> {
        if !self.is_published() {
            return Ok(None);
        }
        let damaged = |reason: String| Error::Damaged {
            key: self.key.clone(),
            reason,
        };
        let number = |field: &str, most: u64| {
            self.number(field)
                .filter(|number| (1..=most).contains(number))
                .ok_or_else(|| damaged(format!("its {field} is not one that this version reads")))
        };
        number("format", FORMAT)?;
        let shape = self.fields.get("shape").map_or(&[][..], Vec::as_slice);
        let generation = Generation {
            id: number("generation", u64::MAX >> 1)?,
            shape: Shape::from_bytes(shape).map_err(|error| damaged(format!("shape: {error}")))?,
            shard_lines: number("shard_lines", MOST_SHARD_LINES)?,
        };
        if generation.shards() > MOST_SHARDS {
            return Err(damaged("it has too many shards".to_owned()));
        }
        Ok(Some(generation))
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

    fn number(&self, field: &str) -> Option<u64> {
        str::from_utf8(self.fields.get(field)?).ok()?.parse().ok()
    }
}

/// The question whether a generation is still the one that its name stands for.
pub struct Currency<'a> {
    pub name: &'a Name,
    pub generation: u64,
    /// An insert also fails while a push is under way, which would discard it.
    pub for_insert: bool,
}

impl Currency<'_> {
    pub fn encode(&self, key: &str, wire: &mut Wire) {
        wire.push(("HMGET", key, "generation", "until"));
        if self.for_insert {
            wire.push("TIME");
        }
    }

    pub fn accept(&self, replies: &[Value]) -> Result<()> {
        let (published, until): (Option<u64>, Option<u64>) = parse(&replies[0])?;
        let name = || self.name.to_string();
        match (published, until) {
            (None, _) => Err(Error::NotFound(name())),
            (Some(id), _) if id != self.generation => Err(Error::Replaced(name())),
            (_, Some(until)) if self.for_insert => {
                let (seconds, micros): (u64, u64) = parse(&replies[1])?;
                let now = seconds.saturating_mul(1000).saturating_add(micros / 1000);
                (until <= now)
                    .then_some(())
                    .ok_or_else(|| Error::Busy(name()))
            }
            _ => Ok(()),
        }
    }

    pub fn check(&self, router: &mut Router) -> Result<()> {
        let keys = [self.name.key()];
        router.run(Job {
            access: Access::Read,
            keys: &keys,
            encode: &|_, wire| self.encode(&keys[0], wire),
            accept: &mut |_, replies| self.accept(replies),
        })
    }

    /// Names the cause of a lost shard, if it is that the whole filter was replaced or dropped.
    pub fn explain<T>(&self, router: &mut Router, result: Result<T>) -> Result<T> {
        if let Err(Error::LostShard(_)) = result {
            self.check(router)?;
        }
        result
    }
}

/// The sole right to publish under a name, for as long as it is renewed.
pub struct Claim<'a> {
    pub name: &'a Name,
    pub generation: &'a Generation,
}

impl Claim<'_> {
    /// Also lists the generation, so that its shards can be found if this process dies.
    pub fn acquire(&self, router: &mut Router, may_replace: bool) -> Result<()> {
        let mut command = self.step(router, if may_replace { "replace" } else { "create" });
        command
            .arg(format!("shards:{}", self.generation.id))
            .arg(self.generation.shards());
        self.run(router, Access::WriteOnce, &command)
    }

    pub fn renew(&self, router: &mut Router) -> Result<()> {
        let command = self.step(router, "renew");
        self.run(router, Access::Tidy, &command)
    }

    /// Makes the name stand for the generation, and ends the claim.
    pub fn publish(&self, router: &mut Router) -> Result<()> {
        let mut command = self.step(router, "publish");
        command
            .arg(("format", FORMAT))
            .arg(("generation", self.generation.id))
            .arg(("shard_lines", self.generation.shard_lines))
            .arg(("shape", self.generation.shape.to_bytes()));
        self.run(router, Access::WriteOnce, &command)
    }

    pub fn release(&self, router: &mut Router) -> Result<()> {
        let command = self.step(router, "release");
        self.run(router, Access::Tidy, &command)
    }

    fn step(&self, router: &Router, step: &str) -> Cmd {
        let lease = (LEASE + router.settings.timeout).as_millis() as u64;
        redis::cmd("EVAL")
            .arg((CLAIM_SCRIPT, 1, self.name.key()))
            .arg((step, self.generation.id, lease))
            .take()
    }

    fn run(&self, router: &mut Router, access: Access, command: &Cmd) -> Result<()> {
        let name = self.name.to_string();
        match &*router.call::<String>(access, &self.name.key(), command)? {
            "done" => Ok(()),
            "exists" => Err(Error::Exists(name)),
            "busy" => Err(Error::Busy(name)),
            "lost" => Err(Error::Interrupted(name)),
            _ => Err(Error::Protocol),
        }
    }
}

/// Makes the name stand for nothing, and ends any claim on it. False if it was so already.
pub fn unpublish(router: &mut Router, name: &Name) -> Result<bool> {
    let fields = [
        "format",
        "generation",
        "shard_lines",
        "shape",
        "claim",
        "until",
    ];
    delete_fields(router, name, &fields)
}

/// Forgets a generation whose shards are gone. The server deletes the hash with its last field.
pub fn unlist(router: &mut Router, name: &Name, id: u64) -> Result<()> {
    delete_fields(router, name, &[&format!("shards:{id}")]).map(drop)
}

fn delete_fields(router: &mut Router, name: &Name, fields: &[&str]) -> Result<bool> {
    let key = name.key();
    let deleted: u64 = router.call(Access::Tidy, &key, redis::cmd("HDEL").arg(&key).arg(fields))?;
    Ok(deleted > 0)
}
