//! Sending each task to the node that has its key.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::thread;
use std::time::{Duration, Instant};

use redis::{Cmd, FromRedisValue, ToRedisArgs, Value};

use super::lane::{Lane, Ticket};
use super::node::{Link, Node};
use super::sentinel::Sentinels;
use super::slots::{Endpoint, slot_of};
use super::{Access, Job, Settings, Wire, parse};
use crate::{Error, Result};

const REPEATS_AFTER_SIGNALS: usize = 3;

/// The tasks of each node, by its index.
type Routes = BTreeMap<usize, VecDeque<Ticket>>;

pub struct Router {
    pub settings: Settings,
    /// Every node heard of, from the one in the URL on.
    pub(super) nodes: Vec<Node>,
    /// The node of each slot. Empty if the server is not a cluster.
    pub(super) owners: Vec<usize>,
    /// The node of every key, if the server is not a cluster.
    pub(super) primary: usize,
    pub(super) sentinels: Option<Sentinels>,
    /// The host names that nodes announce. A redirect gives only the address.
    pub(super) hostnames: HashMap<Endpoint, String>,
    /// A call has failed, perhaps because a node has gone.
    pub(super) owners_in_doubt: bool,
    /// Keys may have moved between nodes since their replicas were last seen to catch up.
    pub(super) keys_have_moved: bool,
    wire: Wire,
}

impl Router {
    pub fn connect(settings: &Settings) -> Result<Self> {
        let mut router = Self {
            settings: settings.clone(),
            nodes: vec![Node::new(settings.seed.addr().clone())],
            owners: Vec::new(),
            primary: 0,
            sentinels: None,
            hostnames: HashMap::new(),
            owners_in_doubt: false,
            keys_have_moved: false,
            wire: Wire::default(),
        };
        router.discover()?;
        Ok(router)
    }

    /// Whether a job's tasks run in the order given, as they do on one connection.
    pub fn keeps_order(&self) -> bool {
        self.owners.is_empty()
    }

    /// The most bytes that new keys could have on all the primaries together.
    pub fn room(&mut self) -> Result<u64> {
        self.primaries().into_iter().try_fold(0_u64, |sum, node| {
            self.with_link(node, |link| Ok(sum.saturating_add(link.report.room())))
        })
    }

    /// Runs a command that has no key on one node.
    pub fn ask(&mut self, node: usize, words: impl ToRedisArgs) -> Result<Value> {
        self.with_link(node, |link| link.ask(words))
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
        if self.owners_in_doubt || self.sentinels.as_ref().is_some_and(Sentinels::is_due) {
            self.read_owners()?;
        }
        let result = self.follow_redirects(job);
        self.owners_in_doubt = result.is_err();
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
                let (node, asking) = (self.redirected_to(&redirect.to, from)?, redirect.asking);
                self.keys_have_moved = true;
                if !asking && let Some(owner) = self.owners.get_mut(slot_of(&job.keys[task])) {
                    *owner = node;
                }
                let tickets = routes.entry(node).or_default();
                tickets.push_back(Ticket { task, asking });
            }
        }
        Ok(routes)
    }

    pub(super) fn with_link<T>(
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
