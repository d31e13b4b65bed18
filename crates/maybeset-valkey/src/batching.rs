//! An async handle: threads that own the connections, and send waiting calls as one batch.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, PoisonError, RwLock};
use std::{fmt, iter, thread};

use futures_channel::oneshot;
use maybeset::{HashedKey, Key, KeyHash, KeyHasher};

use crate::generation::ROUND_KEYS;
use crate::{Error, Result, SharedFilter};

/// A handle that any number of tasks can share, on any runtime. [`SharedFilter::into_async`] makes
/// one.
///
/// Calls that wait at the same time go to the server as one batch. Lookups and inserts each have a
/// thread and connections of their own, so a lookup never waits for a replica. The threads end with
/// the last clone. An insert whose future is dropped may still happen.
///
/// ```no_run
/// # async fn run() -> Result<(), maybeset_valkey::Error> {
/// let client = maybeset_valkey::Client::new("redis://127.0.0.1:6379")?;
/// let names = client.open("names")?.into_async()?;
/// names.insert("ada").await?;
/// assert!(names.contains("ada").await?);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct AsyncFilter(Arc<Queues>);

struct Queues {
    hasher: RwLock<KeyHasher>,
    lookups: Sender<Request>,
    inserts: Sender<Request>,
}

enum Request {
    Key(KeyRequest),
    Call(Box<dyn FnOnce(&mut SharedFilter) + Send>),
}

struct KeyRequest {
    /// It knows its hasher, which `reopen` may change while the request waits.
    key: HashedKey,
    reply: oneshot::Sender<Result<bool>>,
}

type BatchCall = fn(&mut SharedFilter, &[KeyHash], &mut [bool]) -> Result<()>;

const THREAD_LIVES: &str = "a filter's threads run until its last handle is dropped";

impl AsyncFilter {
    pub(crate) fn start(reader: SharedFilter, writer: SharedFilter) -> Self {
        Self(Arc::new(Queues {
            hasher: RwLock::new(*reader.shape().hasher()),
            lookups: spawn(reader, SharedFilter::contains_many_unchecked),
            inserts: spawn(writer, |filter, hashes, was_new| {
                filter.insert_many_unchecked(hashes, Some(was_new))
            }),
        }))
    }

    /// As [`SharedFilter::contains`].
    pub async fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        self.enqueue(&self.0.lookups, key)
            .await
            .expect(THREAD_LIVES)
    }

    /// As [`SharedFilter::insert`].
    pub async fn insert<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        self.enqueue(&self.0.inserts, key)
            .await
            .expect(THREAD_LIVES)
    }

    /// As [`SharedFilter::is_past_capacity`].
    pub async fn is_past_capacity(&self) -> Result<bool> {
        call(&self.0.lookups, SharedFilter::is_past_capacity).await
    }

    /// As [`SharedFilter::reopen`], for every clone.
    pub async fn reopen(&self) -> Result<()> {
        call(&self.0.inserts, SharedFilter::reopen).await?;
        let queues = Arc::clone(&self.0);
        let reopen = move |filter: &mut SharedFilter| {
            filter.reopen()?;
            let mut hasher = queues
                .hasher
                .write()
                .unwrap_or_else(PoisonError::into_inner);
            *hasher = *filter.shape().hasher();
            Ok(())
        };
        call(&self.0.lookups, reopen).await
    }

    fn enqueue<K: Key + ?Sized>(
        &self,
        queue: &Sender<Request>,
        key: &K,
    ) -> oneshot::Receiver<Result<bool>> {
        let hasher = *self.0.hasher.read().unwrap_or_else(PoisonError::into_inner);
        let (key, (reply, answer)) = (hasher.hashed(key), oneshot::channel());
        let request = KeyRequest { key, reply };
        queue.send(Request::Key(request)).expect(THREAD_LIVES);
        answer
    }
}

async fn call<T: Send + 'static>(
    queue: &Sender<Request>,
    work: impl FnOnce(&mut SharedFilter) -> T + Send + 'static,
) -> T {
    let (reply, answer) = oneshot::channel();
    let work = Box::new(|filter: &mut SharedFilter| drop(reply.send(work(filter))));
    queue.send(Request::Call(work)).expect(THREAD_LIVES);
    answer.await.expect(THREAD_LIVES)
}

fn spawn(filter: SharedFilter, batch_call: BatchCall) -> Sender<Request> {
    let (queue, requests) = mpsc::channel();
    thread::spawn(move || serve(filter, batch_call, &requests));
    queue
}

/// Nothing waits for a batch to fill: it is whatever arrived during the last round trip.
fn serve(mut filter: SharedFilter, batch_call: BatchCall, requests: &Receiver<Request>) {
    let (mut batch, mut hashes, mut answers) = (Vec::new(), Vec::new(), Vec::new());
    let mut replies = Vec::new();
    for first in requests {
        for request in iter::once(first)
            .chain(requests.try_iter())
            .take(ROUND_KEYS)
        {
            match request {
                Request::Key(request) => batch.push(request),
                Request::Call(work) => work(&mut filter),
            }
        }
        hashes.clear();
        for KeyRequest { key, reply } in batch.drain(..) {
            match key.for_hasher(filter.shape().hasher()) {
                Ok(hash) => {
                    hashes.push(hash);
                    replies.push(reply);
                }
                Err(_) => _ = reply.send(Err(Error::Replaced(filter.name().to_owned()))),
            }
        }
        answers.resize(hashes.len(), false);
        let result = batch_call(&mut filter, &hashes, &mut answers);
        for (reply, &answer) in replies.drain(..).zip(&answers) {
            _ = reply.send(result.clone().map(|()| answer));
        }
    }
}

impl fmt::Debug for AsyncFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AsyncFilter").finish_non_exhaustive()
    }
}
