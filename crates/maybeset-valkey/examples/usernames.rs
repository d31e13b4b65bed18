//! A username service on tokio. The filter answers for most free names, so only the names that may
//! be taken reach the database. Here the database is a set in memory.
//!
//! ```sh
//! cargo run -p maybeset-valkey --example usernames -- redis://127.0.0.1:7000 127.0.0.1:8000
//! printf 'check ada\nregister ada\ncheck ada\n' | nc -N 127.0.0.1 8000
//! ```

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::{env, error, io};

use maybeset_valkey::{AsyncFilter, Client, Error};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;

#[derive(Clone)]
struct Usernames {
    filter: AsyncFilter,
    database: Arc<Mutex<HashSet<String>>>,
}

impl Usernames {
    async fn is_taken(&self, name: &str) -> bool {
        // An error is no answer, so the database decides, as it does after "maybe".
        let may_be_taken = self.filter.contains(name).await.unwrap_or(true);
        may_be_taken && self.database.lock().unwrap().contains(name)
    }

    /// False if the name was taken. The database comes first, so that a rebuild cannot miss a name.
    async fn register(&self, name: &str) -> Result<bool, Error> {
        let was_free = self.database.lock().unwrap().insert(name.to_owned());
        if let Err(error) = self.filter.insert(name).await {
            if was_free {
                self.database.lock().unwrap().remove(name);
            }
            return Err(error);
        }
        Ok(was_free)
    }

    async fn serve(self, mut stream: TcpStream) -> io::Result<()> {
        let (requests, mut replies) = stream.split();
        let mut requests = BufReader::new(requests).lines();
        while let Some(request) = requests.next_line().await? {
            let reply = match request.split_once(' ') {
                Some(("check", name)) if self.is_taken(name).await => "taken".to_owned(),
                Some(("check", _)) => "free".to_owned(),
                Some(("register", name)) => match self.register(name).await {
                    Ok(true) => "registered".to_owned(),
                    Ok(false) => "taken".to_owned(),
                    Err(error) => format!("error: {error}"),
                },
                _ => "error: send `check NAME` or `register NAME`".to_owned(),
            };
            replies.write_all(format!("{reply}\n").as_bytes()).await?;
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn error::Error>> {
    let [_, url, address] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: usernames SERVER_URL LISTEN_ADDRESS".into());
    };
    // Opening blocks, so it is done before the runtime starts.
    let filter = Client::new(url)?.create("usernames", 1_000_000, 0.01)?;
    let usernames = Usernames {
        filter: filter.into_async()?,
        database: Arc::default(),
    };
    Runtime::new()?.block_on(async {
        let listener = TcpListener::bind(address).await?;
        loop {
            let (stream, _) = listener.accept().await?;
            tokio::spawn(usernames.clone().serve(stream));
        }
    })
}
