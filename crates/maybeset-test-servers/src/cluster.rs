use crate::{Server, wait_until};

const SETTINGS: &str = "\
cluster-enabled yes
cluster-port BUS_PORT
cluster-node-timeout 3000
cluster-allow-replica-migration no";

const SLOTS: usize = 16_384;
const PRIMARIES: usize = 3;

/// Three primaries that share the slots evenly.
#[derive(Debug)]
pub struct Cluster {
    /// The primaries, then any replicas.
    pub nodes: Vec<Server>,
    settings: String,
}

impl Cluster {
    /// Returns once every node serves.
    pub fn start() -> Self {
        Self::start_with("")
    }

    /// [`start`](Self::start), with further lines of each node's configuration.
    pub fn start_with(settings: &str) -> Self {
        let mut cluster = Self {
            nodes: Vec::new(),
            settings: format!("{SETTINGS}\n{settings}"),
        };
        for index in 0..PRIMARIES {
            let node = Server::start(&cluster.settings);
            let (first, end) = (index * SLOTS / PRIMARIES, (index + 1) * SLOTS / PRIMARIES);
            node.run(("CLUSTER", "SET-CONFIG-EPOCH", index + 1));
            node.run(("CLUSTER", "ADDSLOTSRANGE", first, end - 1));
            cluster.join(node);
        }
        cluster.wait_until_whole();
        cluster
    }

    /// Adds a primary with no slots, which every node knows of.
    pub fn add_node(&mut self) {
        self.join(Server::start(&self.settings));
        self.wait_until_whole();
    }

    /// Gives the first node a replica that every node knows of.
    pub fn add_replica(&mut self) {
        self.add_node();
        let replica = self.nodes.last().unwrap();
        replica.run(("CLUSTER", "REPLICATE", self.id(0)));
        self.nodes[0].wait_for_replicas(1);
        self.wait_until_all_list("slave");
    }

    /// The URL of the first node.
    pub fn url(&self) -> String {
        self.nodes[0].url()
    }

    /// Waits until every node serves, and knows all the others.
    pub fn wait_until_whole(&self) {
        for (index, node) in self.nodes.iter().enumerate() {
            self.wait_until_all_list(&self.id(index));
            wait_until("the cluster is up", || {
                node.ask::<String>(("CLUSTER", "INFO"))
                    .contains("cluster_state:ok")
            });
        }
    }

    /// Starts to move the slot of `key` between nodes. Requests for its keys still go to `from`.
    pub fn begin_move(&self, key: &str, from: usize, to: usize) {
        self.set_slot(to, key, "IMPORTING", from);
        self.set_slot(from, key, "MIGRATING", to);
    }

    /// Carries the keys of that slot over. Requests for them get `ASK` from then on.
    pub fn carry_keys(&self, key: &str, from: usize, to: usize) {
        let (source, port) = (&self.nodes[from], self.nodes[to].port);
        for key in source.ask::<Vec<String>>(("CLUSTER", "GETKEYSINSLOT", self.slot(key), 1000)) {
            source.run(("MIGRATE", "127.0.0.1", port, key, 0, 5000));
        }
    }

    /// Hands that slot over. Requests to `from` get `MOVED` from then on.
    pub fn end_move(&self, key: &str, from: usize, to: usize) {
        let others = (0..PRIMARIES).filter(|node| ![to, from].contains(node));
        for node in [to, from].into_iter().chain(others) {
            self.set_slot(node, key, "NODE", to);
        }
    }

    fn join(&mut self, node: Server) {
        for other in &self.nodes {
            node.run(("CLUSTER", "MEET", "127.0.0.1", other.port, other.bus_port));
        }
        self.nodes.push(node);
    }

    fn wait_until_all_list(&self, word: &str) {
        let lists = |node: &Server| node.ask::<String>(("CLUSTER", "NODES")).contains(word);
        wait_until("the nodes agree", || self.nodes.iter().all(lists));
    }

    fn set_slot(&self, node: usize, key: &str, state: &str, other: usize) {
        self.nodes[node].run(("CLUSTER", "SETSLOT", self.slot(key), state, self.id(other)));
    }

    /// The slot of `key`.
    pub fn slot(&self, key: &str) -> u16 {
        self.nodes[0].ask(("CLUSTER", "KEYSLOT", key))
    }

    /// The name by which the cluster knows a node.
    pub fn id(&self, node: usize) -> String {
        self.nodes[node].ask(("CLUSTER", "MYID"))
    }
}
