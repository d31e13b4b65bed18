//! A relay that passes one command at a time, so that a test can act between any two of them.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;
use std::{panic, thread};

use maybeset_test_servers::Server;
use maybeset_valkey::Client;
use redis::{Cmd, Parser};

#[derive(PartialEq)]
pub enum Flow {
    Pass,
    /// Breaks the connection and every later one, as if the client had died.
    Cut,
}

/// Runs `call` with a client of the relay. `before` gets the name of each command that it sends.
pub fn relayed<T: Send>(
    server: &Server,
    call: impl FnOnce(Client) -> T + Send,
    mut before: impl FnMut(&str) -> Flow,
) -> T {
    thread::scope(|scope| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let client = Client::new(&format!("redis://{}", listener.local_addr().unwrap())).unwrap();
        let caller = scope.spawn(|| call(client));
        let mut flow = Flow::Pass;
        while !caller.is_finished() {
            match listener.accept() {
                Ok((stream, _)) if flow == Flow::Pass => flow = serve(server, &stream, &mut before),
                _ => thread::sleep(Duration::from_millis(1)),
            }
        }
        caller.join().unwrap_or_else(|it| panic::resume_unwind(it))
    })
}

/// Calls `trial` with a trigger for the first command, then for the second, and so on until the
/// trigger is past the last one.
pub fn at_every_step(mut trial: impl FnMut(&mut Trigger)) {
    for step in 1.. {
        let mut trigger = Trigger { left: step };
        trial(&mut trigger);
        if trigger.left > 0 {
            assert!(step > 3, "the trial sent almost nothing");
            return;
        }
    }
}

pub struct Trigger {
    left: i64,
}

impl Trigger {
    /// Counts a command. True for one of them.
    pub fn fires(&mut self) -> bool {
        self.left -= 1;
        self.left == 0
    }
}

fn serve(server: &Server, client: &TcpStream, before: &mut dyn FnMut(&str) -> Flow) -> Flow {
    client.set_nonblocking(false).unwrap();
    client.set_nodelay(true).unwrap();
    let upstream = TcpStream::connect(("127.0.0.1", server.port)).unwrap();
    let (mut commands, mut replies) = (Parser::new(), Parser::new());
    while let Ok(command) = commands.parse_value(client) {
        let words: Vec<Vec<u8>> = redis::from_redis_value(command).unwrap();
        if before(str::from_utf8(&words[0]).unwrap()) == Flow::Cut {
            return Flow::Cut;
        }
        let command = Cmd::new().arg(words).get_packed_command();
        (&upstream).write_all(&command).unwrap();
        if replies.parse_value(Tee(&upstream, client)).is_err() {
            break;
        }
    }
    Flow::Pass
}

/// Reads from the first, and copies that to the second.
struct Tee<'a>(&'a TcpStream, &'a TcpStream);

impl Read for Tee<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.write_all(&buffer[..length])?;
        Ok(length)
    }
}
