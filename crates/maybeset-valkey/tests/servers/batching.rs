//! The async handle.

use std::pin::pin;
use std::task::{Context, Waker};

use maybeset_valkey::AsyncFilter;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinSet;

use crate::*;

fn one_thread() -> Runtime {
    Builder::new_current_thread().build().unwrap()
}

#[test]
#[ignore = "needs a server"]
fn tasks_that_share_a_handle_get_their_own_answers_from_few_batches() {
    let server = Server::start(IN_MEMORY);
    let filter = push_roomy(&client(&server)).into_async().unwrap();
    let task = |filter: AsyncFilter, task: u64| async move {
        let mut new = Vec::new();
        // Four tasks race for each key.
        for key in (0..20).map(|step| 50 * step + task / 4) {
            if filter.insert(&key).await.unwrap() {
                new.push(key);
            }
            assert!(filter.contains(&key).await.unwrap());
            assert!(!filter.contains(&(key + 1000)).await.unwrap());
        }
        new
    };
    let mut new = one_thread().block_on(async {
        let tasks: JoinSet<_> = (0..200).map(|index| task(filter.clone(), index)).collect();
        tasks.join_all().await.concat()
    });
    new.sort_unstable();
    assert_eq!(new, list(100..1000));
}

#[test]
#[ignore = "needs a server"]
#[cfg(unix)]
fn a_stalled_server_blocks_no_thread_and_the_calls_that_wait_travel_together() {
    let server = Server::start(IN_MEMORY);
    let filter = push_roomy(&client(&server)).into_async().unwrap();
    let keys = list(0..200);
    server.run(("CONFIG", "RESETSTAT"));
    server.signal("STOP");
    let mut calls: Vec<_> = keys
        .iter()
        .map(|key| Box::pin(filter.contains(key)))
        .collect();
    let mut context = Context::from_waker(Waker::noop());
    assert!(
        calls
            .iter_mut()
            .all(|call| call.as_mut().poll(&mut context).is_pending())
    );
    // A call that is given up disturbs no other.
    assert!(pin!(filter.contains("ada")).poll(&mut context).is_pending());
    server.signal("CONT");
    for (key, call) in keys.iter().zip(calls) {
        assert_eq!(one_thread().block_on(call).unwrap(), *key < 100);
    }
    let commands: String = server.ask(("INFO", "commandstats"));
    assert!(
        ["1", "2"]
            .iter()
            .any(|count| commands.contains(&format!("hmget:calls={count},")))
    );
}

#[test]
#[ignore = "needs a server"]
fn an_async_handle_follows_a_rebuild_reports_errors_and_reopens() {
    let mut server = Server::start(IN_MEMORY);
    let client = client(&server);
    let filter = push_roomy(&client).into_async().unwrap();
    one_thread().block_on(async {
        let mut rebuild = client.rebuild(NAME, 100, 0.01).unwrap();
        rebuild.insert_many(&list(0..200)).unwrap();
        assert!(filter.insert("ada").await.unwrap() && !filter.is_past_capacity().await.unwrap());
        rebuild.finish().unwrap();
        assert!(filter.contains("ada").await.unwrap() && filter.is_past_capacity().await.unwrap());

        client.push(NAME, &local(shape(1000, 2), 0..10)).unwrap();
        assert_fails!(filter.contains(&1).await, Error::Replaced(_));
        filter.clone().reopen().await.unwrap();
        assert!(filter.contains(&1).await.unwrap() && !filter.insert(&2).await.unwrap());

        server.kill();
        assert_fails!(filter.contains(&1).await, Error::Connection { .. });
    });
}
