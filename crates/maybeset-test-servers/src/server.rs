use std::collections::BTreeSet;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::{env, fs};

use redis::{Connection, FromRedisValue, ToRedisArgs};
use tempfile::TempDir;

use crate::wait_until;

/// One server process, with a directory of its own.
#[derive(Debug)]
pub struct Server {
    /// The port of its clients.
    pub port: u16,
    /// Its cluster bus, if it has one, or the port that the settings call `SPARE_PORT`.
    pub spare_port: u16,
    process: Child,
    directory: TempDir,
}

impl Server {
    /// Starts one with its append-only file on. `settings` are further lines of its configuration.
    pub fn start(settings: &str) -> Self {
        let directory = TempDir::new().unwrap();
        let (port, spare_port) = (unused_port(), unused_port());
        let settings = settings.replace("SPARE_PORT", &spare_port.to_string());
        let configuration = format!(
            "bind 127.0.0.1\nport {port}\nlogfile log\nsave \"\"\nappendonly yes\n\
             repl-diskless-sync-delay 0\n{settings}\n"
        );
        fs::write(directory.path().join("server.conf"), configuration).unwrap();
        Self {
            port,
            spare_port,
            process: launch(&directory),
            directory,
        }
    }

    /// Starts a replica of this server, and waits until it confirms writes.
    pub fn start_replica(&self, settings: &str) -> Self {
        let replica = Self::start(&format!("replicaof 127.0.0.1 {}\n{settings}", self.port));
        self.wait_for_replica();
        replica
    }

    pub(crate) fn wait_for_replica(&self) {
        let mut write = redis::pipe();
        write.cmd("PUBLISH").arg(("probe", "")).ignore();
        write.cmd("WAIT").arg((1, 100));
        wait_until("a replica confirms a write", || {
            write.query::<(u64,)>(&mut self.connect()).unwrap() == (1,)
        });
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
        self.process = launch(&self.directory);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

fn launch(directory: &TempDir) -> Child {
    let program = env::var("MAYBESET_SERVER").unwrap_or_else(|_| "redis-server".to_owned());
    let log = directory.path().join("log");
    fs::write(&log, "").unwrap();
    let mut process = Command::new(&program)
        .arg("./server.conf")
        .current_dir(directory)
        .stdin(Stdio::null())
        .spawn()
        .unwrap_or_else(|error| panic!("{program}: {error}; install it or set MAYBESET_SERVER"));
    // The log, and not a connection, so that nothing is sent to a port that another process won.
    wait_until("the server is ready", || {
        let log = fs::read_to_string(&log).unwrap();
        assert!(process.try_wait().unwrap().is_none(), "it stopped:\n{log}");
        log.contains("Ready to accept connections")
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
