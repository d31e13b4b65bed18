//! Three primaries.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;

use maybeset_test_servers::{Cluster, wait_until};

use crate::*;

const KEYS: u64 = 200_000;

/// A filter that is full, but for `room` keys. It has about 60 shards.
fn push_with_room(cluster: &Cluster, room: u64) -> SharedFilter {
    let filter = local(shape(4 * KEYS, 1), room..4 * KEYS);
    client(&cluster.nodes[0]).push(NAME, &filter).unwrap()
}

fn holder(cluster: &Cluster, key: &str) -> usize {
    let holds = |node: &Server| !node.keys(key).is_empty();
    cluster.nodes.iter().position(holds).unwrap()
}

#[test]
#[ignore = "needs a server"]
fn a_filter_spreads_over_the_nodes_and_keeps_its_rate() {
    let cluster = Cluster::start();
    let [first, second, third] = [0, 1, 2].map(|node| client(&cluster.nodes[node]));
    let shape = shape(4 * KEYS, 1);
    thread::scope(|scope| {
        for (client, keys) in [(&first, 0..20_000), (&second, 10_000..30_000)] {
            scope.spawn(move || {
                let mut filter = client.create_with_shape(NAME, shape).unwrap();
                filter.insert_many(&list(keys)).unwrap();
            });
        }
    });
    let mut filter = third.open(NAME).unwrap();
    assert!(filter.pull().unwrap() == local(shape, 0..30_000));
    assert_eq!(filter.describe().unwrap().nodes, 3);

    push_with_room(&cluster, 0);
    assert_fails!(filter.insert("ada"), Error::Replaced(_));
    filter.reopen().unwrap();
    find_all(&mut filter, 0..KEYS).unwrap();
    assert_rate_of_the_model(&mut filter, 4 * KEYS);

    cluster.nodes[holder(&cluster, CATALOG)].run(("DEL", CATALOG));
    assert_fails!(first.create_with_shape(NAME, shape), Error::LostShape(_));
    assert!(second.drop_filter(NAME).unwrap());
    assert!(cluster.nodes.iter().all(|node| node.keys("*").is_empty()));
}

#[test]
#[ignore = "needs a server"]
fn calls_follow_a_slot_through_each_stage_of_a_move() {
    let cluster = Cluster::start();
    let mut filter = push_with_room(&cluster, 6000);
    let mut expected = filter.pull().unwrap();
    let mut batches = (0..).map(|batch| 1000 * batch..1000 * (batch + 1));
    for key in [CATALOG, &cluster.nodes[0].keys(SHARDS)[0]] {
        let from = holder(&cluster, key);
        for stage in [Cluster::begin_move, Cluster::carry_keys, Cluster::end_move] {
            stage(&cluster, key, from, (from + 1) % 3);
            let keys = list(batches.next().unwrap());
            let mut was_new = vec![false; keys.len()];
            filter.insert_many_into(&keys, &mut was_new).unwrap();
            assert!(keys.iter().map(|key| expected.insert(key)).eq(was_new));
            find_all(&mut filter, 0..keys[999]).unwrap();
            assert!(filter.pull().unwrap() == expected);
        }
    }

    // A shard that is lost on its way is sought on the new node, and is not there either.
    let shard = &cluster.nodes[2].keys(SHARDS)[0];
    cluster.nodes[2].run(("DEL", shard));
    cluster.begin_move(shard, 2, 0);
    assert_fails!(find_all(&mut filter, 0..6000), Error::LostShard(_));
    assert_fails!(filter.insert_many(&list(0..6000)), Error::LostShard(_));
    assert_eq!(holder(&cluster, shard), 0);
    assert_fails!(find_all(&mut filter, 0..6000), Error::LostShard(_));
}

#[test]
#[ignore = "needs a server"]
fn resharding_under_load_loses_nothing_and_fails_no_call() {
    const BATCH: u64 = 200;
    let cluster = Cluster::start();
    let mut writer = push_with_room(&cluster, KEYS);
    let mut reader = client(&cluster.nodes[1]).open(NAME).unwrap();
    let inserted = AtomicU64::new(0);
    thread::scope(|scope| {
        let mover = scope.spawn(|| {
            for key in cluster.nodes[0].keys("*") {
                cluster.begin_move(&key, 0, 1);
                cluster.carry_keys(&key, 0, 1);
                let before = inserted.load(SeqCst);
                wait_until("a batch is in", || inserted.load(SeqCst) > before);
                cluster.end_move(&key, 0, 1);
            }
            inserted.load(SeqCst)
        });
        let writer = scope.spawn(|| {
            let mover = mover;
            while !mover.is_finished() {
                let first = inserted.load(SeqCst);
                let keys: Vec<_> = (first..first + BATCH).map(|key| key % KEYS).collect();
                writer.insert_many(&keys).unwrap();
                inserted.store(first + BATCH, SeqCst);
            }
            mover.join().unwrap()
        });
        while !writer.is_finished() {
            let end = inserted.load(SeqCst).min(KEYS);
            find_all(&mut reader, end.saturating_sub(5 * BATCH)..end).unwrap();
        }
        assert!(writer.join().unwrap() > 0);
    });
    assert_eq!(cluster.nodes[0].keys("*"), [""; 0]);
    let mut expected = local(*reader.shape(), KEYS..4 * KEYS);
    expected.insert_iter(0..inserted.into_inner().min(KEYS));
    assert!(reader.pull().unwrap() == expected);
}

#[test]
#[ignore = "needs a server"]
fn a_killed_node_is_an_error_until_it_is_back() {
    let mut cluster = Cluster::start();
    cluster.nodes[1].run(("CONFIG", "SET", "appendfsync", "always"));
    let mut filter = push_with_room(&cluster, 5000);
    filter.insert_many(&list(0..5000)).unwrap();
    cluster.nodes[1].kill();
    assert_fails!(find_all(&mut filter, 0..5000), Error::Connection { .. });
    assert!(filter.insert_many(&list(0..5000)).is_err());
    cluster.nodes[1].restart();
    wait_until("lookups work", || find_all(&mut filter, 0..5000).is_ok());
}

#[test]
#[ignore = "needs a server"]
fn a_failover_keeps_every_insert_that_returned() {
    let mut cluster = Cluster::start();
    cluster.add_replica(0);
    // The node that dies is the one in the URL.
    let mut filter = push_with_room(&cluster, KEYS);
    let inserted = AtomicU64::new(0);
    thread::scope(|scope| {
        scope.spawn(|| {
            let batches = (0..).map(|batch| 100 * batch..100 * (batch + 1));
            for keys in batches.take_while(|keys| filter.insert_many(&list(keys.clone())).is_ok()) {
                inserted.store(keys.end, SeqCst);
            }
        });
        wait_until("some keys are in", || inserted.load(SeqCst) >= 2000);
        cluster.nodes[0].kill();
    });
    let keys = 0..inserted.into_inner();
    wait_until("the replica has taken over", || {
        find_all(&mut filter, keys.clone()).is_ok()
    });
    filter.insert_many(&list(0..5000)).unwrap();
}
