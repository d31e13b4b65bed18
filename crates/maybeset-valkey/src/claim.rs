//! The sole right to publish under a name.

use std::time::Duration;

use redis::Cmd;

use crate::catalog::{CLAIM_FIELDS, FORMAT};
use crate::generation::{Generation, random_id};
use crate::ledger::Ledger;
use crate::name::Name;
use crate::net::{Access, Router};
use crate::{Error, Result};

/// How long a claim outlives the timeout of the call that should have renewed it.
const LEASE: Duration = Duration::from_secs(10);

/// Every change that depends on who holds the claim. The arguments are the step, the generation,
/// the lease in milliseconds, the revision that the hash must have if any, and fields to set.
///
/// A push that outlasts its lease is lost, since inserts have resumed. Inserts never wait for a
/// rebuild, so that is lost only if another claim has taken its place. Writers of format 1 do
/// wait for a rebuild, so there it is lost as a push is.
const SCRIPT: &str = "
local key, step, id = KEYS[1], ARGV[1], ARGV[2]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local published, revision, holder, ends, rebuild, format, fence = unpack(redis.call(
  'HMGET', key, 'generation', 'revision', 'claim', 'until', 'rebuild', 'format', 'fence'))
local held = holder and tonumber(ends) > now
if step == 'release' then
  if holder ~= id then return 'done' end
  redis.call('HDEL', key, CLAIM_FIELDS)
  if fence and format == '1' then redis.call('HSET', key, 'until', fence) end
  if rebuild then redis.call('HSET', key, unpack(ARGV, 5)) end
  return 'done'
end
if step == 'create' and published then return 'exists' end
if step == 'create' or step == 'replace' then
  if held then return 'busy' end
elseif holder ~= id or not (held or rebuild == id and format ~= '1') then
  return 'lost'
end
if ARGV[4] ~= '' and ARGV[4] ~= (revision or '0') then return 'changed' end
redis.call('HSET', key, 'claim', id, 'until', string.format('%.0f', now + ARGV[3]), unpack(ARGV, 5))
if step == 'publish' then redis.call('HDEL', key, CLAIM_FIELDS) end
return 'done'";

/// What a claim is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Publishing under a name that has no filter.
    Create,
    /// Publishing in place of any filter. Inserts fail meanwhile.
    Replace,
    /// Publishing in place of a filter whose inserts go on.
    Rebuild,
}

/// It lasts for as long as it is renewed.
pub struct Claim<'a> {
    pub name: &'a Name,
    pub generation: &'a Generation,
}

impl Claim<'_> {
    /// Also lists the generation, so that its shards can be found if this process dies.
    pub fn acquire(&self, router: &mut Router, purpose: Purpose) -> Result<()> {
        let id = self.generation.id;
        let step = if purpose == Purpose::Create {
            "create"
        } else {
            "replace"
        };
        let mut command = self.step(router, step, None);
        command.arg((format!("shards:{id}"), self.generation.shards()));
        command.arg(("revision", random_id()));
        if purpose == Purpose::Rebuild {
            command.arg(("rebuild", id));
        }
        self.run(router, Access::WriteOnce, &command).map(drop)
    }

    pub fn renew(&self, router: &mut Router) -> Result<()> {
        let command = self.step(router, "renew", None);
        self.run(router, Access::Unconfirmed, &command).map(drop)
    }

    /// Has every client insert into the generation from now on, as well as into the published one.
    pub fn announce(&self, router: &mut Router) -> Result<()> {
        let mut command = self.step(router, "renew", None);
        self.describe("next_", &mut command);
        self.run(router, Access::Write, &command).map(drop)
    }

    /// Makes the name stand for the generation, and ends the claim. False, and no change, if a
    /// `revision` is given and the hash no longer has it.
    pub fn publish(
        &self,
        router: &mut Router,
        ledger: &Ledger,
        revision: Option<u64>,
    ) -> Result<bool> {
        let mut command = self.step(router, "publish", revision);
        command.arg(("format", FORMAT, "ledger", ledger.to_json()));
        self.describe("", &mut command);
        self.run(router, Access::WriteOnce, &command)
    }

    pub fn release(&self, router: &mut Router) -> Result<()> {
        let mut command = self.step(router, "release", None);
        command.arg(("revision", random_id()));
        self.run(router, Access::Unconfirmed, &command).map(drop)
    }

    fn describe(&self, prefix: &str, command: &mut Cmd) {
        command
            .arg((format!("{prefix}generation"), self.generation.id))
            .arg((format!("{prefix}shard_lines"), self.generation.shard_lines))
            .arg((format!("{prefix}shape"), self.generation.shape.to_bytes()))
            .arg(("revision", random_id()));
    }

    fn step(&self, router: &Router, step: &str, revision: Option<u64>) -> Cmd {
        let script = SCRIPT.replace("CLAIM_FIELDS", &format!("'{}'", CLAIM_FIELDS.join("', '")));
        let lease = (LEASE + router.settings.timeout).as_millis() as u64;
        let revision = revision.map(|it| it.to_string()).unwrap_or_default();
        redis::cmd("EVAL")
            .arg((script, 1, self.name.key()))
            .arg((step, self.generation.id, lease, revision))
            .take()
    }

    fn run(&self, router: &mut Router, access: Access, command: &Cmd) -> Result<bool> {
        let name = self.name.to_string();
        match &*router.call::<String>(access, &self.name.key(), command)? {
            "done" => Ok(true),
            "changed" => Ok(false),
            "exists" => Err(Error::Exists(name)),
            "busy" => Err(Error::Busy(name)),
            "lost" => Err(Error::Interrupted(name)),
            _ => Err(Error::Protocol),
        }
    }
}
