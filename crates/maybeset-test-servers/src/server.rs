use std::collections::BTreeSet;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::{env, fs};

use redis::{Connection, FromRedisValue, ToRedisArgs};
use tempfile::TempDir;

use crate::wait_until;

/// A library that is loaded into the server if its directory has it.
pub(crate) const PRELOAD: &str = "slow_disk.so";

/// One server process, with a directory of its own.
#[derive(Debug)]
pub struct Server {
    /// The port of its clients.
    pub port: u16,
    /// The port that the settings may call `BUS_PORT`, for a cluster's bus.
    pub bus_port: u16,
    /// The port that the settings may call `TLS_PORT`.
    pub tls_port: u16,
    process: Child,
    directory: TempDir,
}

impl Server {
    /// Starts one with its append-only file on. `settings` are further lines of its configuration.
    pub fn start(settings: &str) -> Self {
        Self::start_after(settings, |_| {})
    }

    /// Starts a Sentinel that watches this server as `service`, and decides alone.
    pub fn start_sentinel(&self, service: &str, settings: &str) -> Self {
        let port = self.port;
        let settings = format!("sentinel monitor {service} 127.0.0.1 {port} 1\n{settings}");
        Self::start_with(&settings, |_| {})
    }

    pub(crate) fn start_after(settings: &str, prepare: impl FnOnce(&Path)) -> Self {
        let usual = "save \"\"\nappendonly yes\nrepl-diskless-sync-delay 0";
        Self::start_with(&format!("{usual}\n{settings}"), prepare)
    }

    fn start_with(settings: &str, prepare: impl FnOnce(&Path)) -> Self {
        let directory = TempDir::new().unwrap();
        let [port, bus_port, tls_port] = [(); 3].map(|()| unused_port());
        let settings = settings
            .replace("BUS_PORT", &bus_port.to_string())
            .replace("TLS_PORT", &tls_port.to_string());
        let configuration = format!("bind 127.0.0.1\nport {port}\nlogfile log\n{settings}\n");
        fs::write(directory.path().join("server.conf"), configuration).unwrap();
        prepare(directory.path());
        Self {
            port,
            bus_port,
            tls_port,
            process: launch(&directory, READY),
            directory,
        }
    }

    /// Starts a replica of this server, and waits until it confirms writes.
    pub fn start_replica(&self, settings: &str) -> Self {
        let replicas = self.info::<u64>("connected_slaves") + 1;
        let replica = Self::start(&format!("replicaof 127.0.0.1 {}\n{settings}", self.port));
        self.wait_for_replicas(replicas);
        replica
    }

    /// Waits until exactly this many replicas are connected, and all confirm writes.
    pub fn wait_for_replicas(&self, count: u64) {
        // Valkey lists a replica that is still loading, and `WAIT` counts it unless there is a write.
        let mut write = redis::pipe();
        // Its slot is the first node's in a cluster.
        write.set("{b}probe", "").ignore().del("{b}probe").ignore();
        write.cmd("WAIT").arg((count, 100));
        wait_until("the replicas confirm a write", || {
            write.query::<(u64,)>(&mut self.connect()).unwrap() == (count,)
                && self.info::<u64>("connected_slaves") == count
        });
    }

    /// Adds lines to its configuration, which count from its next start.
    pub fn reconfigure(&self, settings: &str) {
        let path = self.path("server.conf");
        let configuration = fs::read_to_string(&path).unwrap();
        fs::write(path, format!("{configuration}{settings}\n")).unwrap();
    }

    /// A file in its directory.
    pub fn path(&self, file: &str) -> PathBuf {
        self.directory.path().join(file)
    }

    /// Its `redis://` URL.
    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// A new connection.
    pub fn connect(&self) -> Connection {
        let client = redis::Client::open(self.url()).unwrap();
        client.get_connection().unwrap()
    }

    /// The reply to a command, given as a tuple of its words.
    #[track_caller]
    pub fn ask<T: FromRedisValue>(&self, words: impl ToRedisArgs) -> T {
        let mut connection = self.connect();
        redis::Cmd::new().arg(words).query(&mut connection).unwrap()
    }

    /// [`ask`](Self::ask), without the reply.
    #[track_caller]
    pub fn run(&self, words: impl ToRedisArgs) {
        self.ask(words)
    }

    /// A field of `INFO`.
    #[track_caller]
    pub fn info<T: FromRedisValue>(&self, field: &str) -> T {
        self.ask::<redis::InfoDict>("INFO").get(field).unwrap()
    }

    /// The keys that match `pattern`, in order.
    pub fn keys(&self, pattern: &str) -> Vec<String> {
        let keys: BTreeSet<String> = self.ask(("KEYS", pattern));
        keys.into_iter().collect()
    }

    /// Ends the process as a crash would.
    pub fn kill(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }

    /// Kills it, and starts it again from what is on its disk.
    pub fn restart(&mut self) {
        self.kill();
        self.process = launch(&self.directory, READY);
    }

    /// [`restart`](Self::restart), but it returns while the server is loading its data.
    pub fn begin_restart(&mut self) {
        self.kill();
        self.process = launch(&self.directory, &["Server initialized"]);
    }

    /// Sends the process a signal, such as `STOP` or `CONT`.
    pub fn signal(&self, name: &str) {
        // The shell waits for its input to close. A SIGCHLD that came while this thread was still
        // spawning it would go to another thread, and interrupt that one's call.
        let command = format!("read _; kill -{name} {}", self.process.id());
        let mut shell = Command::new("sh");
        let mut shell = shell
            .args(["-c", &command])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        assert!(shell.wait().unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

/// What a server and a Sentinel log once they answer.
const READY: &[&str] = &["Ready to accept connections", "+monitor"];

/// Returns once the log has one of the `signs`.
fn launch(directory: &TempDir, signs: &[&str]) -> Child {
    let program = env::var("MAYBESET_SERVER").unwrap_or_else(|_| "redis-server".to_owned());
    let log = directory.path().join("log");
    fs::write(&log, "").unwrap();
    let configuration = fs::read_to_string(directory.path().join("server.conf")).unwrap();
    let preload = Some(directory.path().join(PRELOAD)).filter(|path| path.exists());
    let mut process = Command::new(&program)
        .arg("./server.conf")
        .args(
            configuration
                .contains("sentinel monitor")
                .then_some("--sentinel"),
        )
        .envs(preload.map(|path| ("LD_PRELOAD", path)))
        .current_dir(directory)
        .stdin(Stdio::null())
        .spawn()
        .unwrap_or_else(|error| panic!("{program}: {error}; install it or set MAYBESET_SERVER"));
    // The log, and not a connection, so that nothing is sent to a port that another process won.
    wait_until("the server is ready", || {
        let log = fs::read_to_string(&log).unwrap();
        assert!(process.try_wait().unwrap().is_none(), "it stopped:\n{log}");
        signs.iter().any(|sign| log.contains(sign))
    });
    process
}

/// Never the same one twice, so that a killed server's port stays dead.
fn unused_port() -> u16 {
    static TAKEN: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());
    loop {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        if TAKEN.lock().unwrap().insert(port) {
            return port;
        }
    }
}
