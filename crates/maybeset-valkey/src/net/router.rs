//! Sending each task to the node that has its key.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::thread;
use std::time::{Duration, Instant};

use redis::{Cmd, FromRedisValue, Value};

use super::lane::{Lane, Ticket};
use super::node::{Link, Node};
use super::slots::{Endpoint, SLOTS, SlotRange, slot_of};
use super::{Access, Job, Settings, Wire, parse};
use crate::{Error, Result};

const REPEATS_AFTER_SIGNALS: usize = 3;

/// The tasks of each node, by its index.
type Routes = BTreeMap<usize, VecDeque<Ticket>>;

pub struct Router {
    pub settings: Settings,
    /// Every node heard of, from the one in the URL on.
    nodes: Vec<Node>,
    /// The node of each slot. Empty if the server is not a cluster.
    owners: Vec<usize>,
    /// A call has failed, perhaps because a node has gone.
    owners_in_doubt: bool,
    wire: Wire,
}

impl Router {
    pub fn connect(settings: &Settings) -> Result<Self> {
        let mut router = Self {
            settings: settings.clone(),
            nodes: vec![Node::new(settings.seed.addr().clone())],
            owners: Vec::new(),
            owners_in_doubt: false,
            wire: Wire::default(),
        };
        if router.with_link(0, |link| Ok(link.report.is_cluster()))? {
            router.owners = vec![0; SLOTS];
            router.read_owners()?;
        }
        Ok(router)
    }

    /// Whether a job's tasks run in the order given, as they do on one connection.
    pub fn keeps_order(&self) -> bool {
        self.owners.is_empty()
    }

    /// Takes replicas that have gone to be gone for good.
    pub fn forget_replicas(&mut self) {
        for node in &mut self.nodes {
            (node.link, node.had_replica) = (None, false);
        }
    }

    pub fn owner(&self, key: &str) -> usize {
        match &self.owners[..] {
            [] => 0,
            owners => owners[slot_of(key)],
        }
    }

    pub fn primaries(&self) -> BTreeSet<usize> {
        match &self.owners[..] {
            [] => [0].into(),
            owners => owners.iter().copied().collect(),
        }
    }

    /// The most bytes that new keys could have on all the primaries together.
    pub fn room(&mut self) -> Result<u64> {
        self.primaries().into_iter().try_fold(0_u64, |sum, node| {
            self.with_link(node, |link| Ok(sum.saturating_add(link.report.room())))
        })
    }

    /// Runs a command that has no key on one node.
    pub fn ask(&mut self, node: usize, command: &Cmd) -> Result<Value> {
        self.with_link(node, |link| link.ask(command))
    }

    /// Runs one command on `key`.
    pub fn call<T: FromRedisValue>(&mut self, access: Access, key: &str, cmd: &Cmd) -> Result<T> {
        let mut reply = Value::Nil;
        self.run(Job {
            access,
            keys: &[key.to_owned()],
            encode: &|_, wire| wire.push_with(|command| command.clone_from(cmd)),
            accept: &mut |_, replies| {
                reply = replies[0].clone();
                Ok(())
            },
        })?;
        parse(&reply)
    }

    /// Runs every task of the job.
    pub fn run(&mut self, mut job: Job) -> Result<()> {
        // A signal, even Ctrl-Z and `fg`, breaks a read that has a timeout. The `redis` crate then
        // skips a reply, so the read cannot go on, and the job starts over on a new connection.
        let may_repeat = matches!(job.access, Access::Read | Access::Write);
        for _ in 0..REPEATS_AFTER_SIGNALS {
            match self.attempt(&mut job) {
                Err(Error::Signal(_)) if may_repeat => {}
                result => return result,
            }
        }
        self.attempt(&mut job)
    }

    fn attempt(&mut self, job: &mut Job) -> Result<()> {
        if self.owners_in_doubt {
            self.read_owners()?;
        }
        let result = self.follow_redirects(job);
        self.owners_in_doubt = result.is_err() && !self.owners.is_empty();
        result
    }

    fn follow_redirects(&mut self, job: &mut Job) -> Result<()> {
        let mut routes = Routes::new();
        for (task, key) in job.keys.iter().enumerate() {
            let asking = false;
            let tickets = routes.entry(self.owner(key)).or_default();
            tickets.push_back(Ticket { task, asking });
        }
        routes = self.exchange(job, routes)?;
        let (started, mut pause) = (Instant::now(), Duration::ZERO);
        while let Some(&node) = routes.keys().next() {
            if started.elapsed() > self.settings.timeout {
                return Err(Error::Refused {
                    server: self.nodes[node].address.to_string(),
                    reason: "the cluster's nodes keep redirecting it to each other".to_owned(),
                });
            }
            // Two nodes point at each other for a moment while a slot changes hands.
            thread::sleep(pause);
            pause = (2 * pause).clamp(Duration::from_micros(200), Duration::from_millis(50));
            routes = self.exchange(job, routes)?;
        }
        Ok(())
    }

    /// Keeps all the nodes busy at once, and returns where the redirected tasks go next.
    fn exchange(&mut self, job: &mut Job, routes: Routes) -> Result<Routes> {
        let mut lanes = Vec::new();
        for (index, tickets) in routes {
            let node = (index, &mut self.nodes[index]);
            lanes.push(Lane::open(node, tickets, job.access, &self.settings)?);
        }
        let mut replies = Vec::new();
        while !lanes.iter().all(Lane::is_done) {
            for lane in &mut lanes {
                lane.send(job, &mut self.wire)?;
            }
            for lane in &mut lanes {
                lane.receive(job, &mut replies)?;
            }
        }
        let mut routes = Routes::new();
        for lane in lanes {
            let from = lane.node;
            for (task, redirect) in lane.close(&mut self.nodes[from])? {
                let (node, asking) = (self.node_at(&redirect.to, from), redirect.asking);
                if !asking && let Some(owner) = self.owners.get_mut(slot_of(&job.keys[task])) {
                    *owner = node;
                }
                let tickets = routes.entry(node).or_default();
                tickets.push_back(Ticket { task, asking });
            }
        }
        Ok(routes)
    }

    /// Learns the slots from the first node that answers, trying connected ones first.
    fn read_owners(&mut self) -> Result<()> {
        let mut candidates: Vec<_> = (0..self.nodes.len()).collect();
        candidates.sort_by_key(|&node| self.nodes[node].link.is_none());
        let mut failure = Error::Protocol;
        for from in candidates {
            match self.ask(from, redis::cmd("CLUSTER").arg("SLOTS")) {
                Ok(reply) => return self.set_owners(&reply, from),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    fn set_owners(&mut self, reply: &Value, from: usize) -> Result<()> {
        for range in SlotRange::parse_all(reply)? {
            let owner = self.node_at(&range.nodes[0], from);
            self.owners[range.slots].fill(owner);
            for replica in &range.nodes[1..] {
                self.node_at(replica, from);
                self.nodes[owner].had_replica = true;
            }
        }
        Ok(())
    }

    /// The index of the node that the node `from` named.
    fn node_at(&mut self, (host, port): &Endpoint, from: usize) -> usize {
        let host = match host.as_str() {
            "" => self.nodes[from].host(),
            host => host,
        };
        let address = self.settings.address(host, *port);
        let known = self.nodes.iter().position(|node| node.address == address);
        known.unwrap_or_else(|| {
            self.nodes.push(Node::new(address));
            self.nodes.len() - 1
        })
    }

    fn with_link<T>(
        &mut self,
        node: usize,
        work: impl FnOnce(&mut Link) -> Result<T>,
    ) -> Result<T> {
        let mut link = self.nodes[node].take_link(&self.settings)?;
        let result = work(&mut link)?;
        self.nodes[node].link = Some(link);
        Ok(result)
    }
}
