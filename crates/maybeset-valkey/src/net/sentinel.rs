//! Asking Sentinels which server is the primary.
//!
//! The `redis` crate's Sentinel client is not used, because it sets no timeouts.

use std::collections::HashMap;
use std::time::Instant;

use redis::{ConnectionAddr, RedisConnectionInfo};

use super::node::{Link, Node, REPORT_LIFE};
use super::slots::Endpoint;
use super::{Settings, parse};
use crate::{Error, Result};

type Fields = HashMap<String, String>;

pub struct Sentinels {
    settings: Settings,
    /// The one that answered last comes first.
    nodes: Vec<Node>,
    service: String,
    primary: Endpoint,
    asked: Instant,
}

impl Sentinels {
    /// Logs in as for the servers or, if that is refused, not at all.
    pub fn connect(settings: &Settings) -> Result<Self> {
        let with_login = |login| {
            let seed = settings.seed.clone().set_redis_settings(login);
            let settings = Settings {
                seed,
                ..settings.clone()
            };
            Link::open(settings.seed.addr(), &settings).map(|link| (link, settings))
        };
        let (mut link, settings) =
            match with_login(settings.seed.redis_settings().clone().set_db(0)) {
                Err(Error::Login(_)) => with_login(RedisConnectionInfo::default()),
                result => result,
            }?;
        if !link.report.is_sentinel() {
            return Err(Error::Login(link.server));
        }

        let watched: Vec<Fields> = parse(&link.ask(("SENTINEL", "MASTERS"))?)?;
        let names: Vec<_> = watched
            .iter()
            .filter_map(|it| it.get("name"))
            .cloned()
            .collect();
        let service = match (&settings.service, &names[..]) {
            (Some(name), _) if names.contains(name) => name.clone(),
            (None, [name]) => name.clone(),
            _ => {
                let (server, services) = (link.server, names.join(", "));
                return Err(Error::Service { server, services });
            }
        };
        let peers: Vec<Fields> = parse(&link.ask(("SENTINEL", "SENTINELS", &service))?)?;
        let address = |peer: &Fields| -> Option<ConnectionAddr> {
            Some(settings.address(peer.get("ip")?, peer.get("port")?.parse().ok()?))
        };
        let primary = ask_for_primary(&mut link, &service)?;
        let mut nodes = vec![Node::new(settings.seed.addr().clone())];
        nodes[0].link = Some(link);
        nodes.extend(peers.iter().filter_map(address).map(Node::new));
        Ok(Self {
            settings,
            nodes,
            service,
            primary,
            asked: Instant::now(),
        })
    }

    /// A replaced primary goes on answering until a Sentinel tells it, so they are asked often.
    pub fn is_due(&self) -> bool {
        self.asked.elapsed() >= REPORT_LIFE
    }

    /// What the first Sentinel that answers says. With none, there can be no failover either.
    pub fn primary(&mut self) -> Endpoint {
        for _ in 0..self.nodes.len() {
            if let Ok(primary) = self.ask_first() {
                self.primary = primary;
                break;
            }
            self.nodes.rotate_left(1);
        }
        self.asked = Instant::now();
        self.primary.clone()
    }

    fn ask_first(&mut self) -> Result<Endpoint> {
        let mut link = self.nodes[0].take_link(&self.settings)?;
        let primary = ask_for_primary(&mut link, &self.service)?;
        self.nodes[0].link = Some(link);
        Ok(primary)
    }
}

fn ask_for_primary(link: &mut Link, service: &str) -> Result<Endpoint> {
    parse(&link.ask(("SENTINEL", "GET-MASTER-ADDR-BY-NAME", service))?)
}
