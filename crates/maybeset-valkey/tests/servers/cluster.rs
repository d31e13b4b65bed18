//! Three primaries.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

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
    let cluster = Cluster::start_with(IN_MEMORY);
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

    let mut expected = filter.pull().unwrap();
    expected.insert_iter(4 * KEYS..4 * KEYS + 1000);
    filter
        .merge(&local(shape, 4 * KEYS..4 * KEYS + 1000))
        .unwrap();
    assert!(filter.pull().unwrap() == expected);

    let mut rebuild = first.rebuild(NAME, KEYS, 0.01).unwrap();
    filter.insert_many(&list(0..500)).unwrap();
    rebuild.insert_many(&list(500..1000)).unwrap();
    rebuild.finish().unwrap();
    assert!(filter.pull().unwrap() == local(crate::shape(KEYS, 1), 0..1000));

    cluster.nodes[holder(&cluster, CATALOG)].run("FLUSHALL");
    assert_fails!(first.create_with_shape(NAME, shape), Error::LostShape(_));
    assert!(second.drop_filter(NAME).unwrap());
    assert!(cluster.nodes.iter().all(|node| node.keys("*").is_empty()));
}

#[test]
#[ignore = "needs a server"]
fn calls_follow_a_slot_through_each_stage_of_a_move() {
    let mut cluster = Cluster::start_with(IN_MEMORY);
    let mut filter = push_with_room(&cluster, 6000);
    // The ledger knows nothing of it.
    cluster.add_node();
    let mut expected = filter.pull().unwrap();
    let mut batches = (0..).map(|batch| 1000 * batch..1000 * (batch + 1));
    for key in [&cluster.nodes[0].keys(SHARDS)[0], CATALOG] {
        let from = holder(&cluster, key);
        for stage in [Cluster::begin_move, Cluster::carry_keys, Cluster::end_move] {
            stage(&cluster, key, from, 3);
            let keys = list(batches.next().unwrap());
            let mut was_new = vec![false; keys.len()];
            filter.insert_many_into(&keys, &mut was_new).unwrap();
            assert!(keys.iter().map(|key| expected.insert(key)).eq(was_new));
            find_all(&mut filter, 0..keys[999]).unwrap();
            assert!(filter.pull().unwrap() == expected);
            let mut newcomer = client(&cluster.nodes[1]).open(NAME).unwrap();
            find_all(&mut newcomer, 0..keys[999]).unwrap();
        }
    }

    // The new node gives everything back, is seen to be empty, and goes.
    for key in cluster.nodes[3].keys("*") {
        for stage in [Cluster::begin_move, Cluster::carry_keys, Cluster::end_move] {
            stage(&cluster, &key, 3, 0);
        }
    }
    client(&cluster.nodes[0])
        .open(NAME)
        .unwrap()
        .describe()
        .unwrap();
    cluster.nodes[3].kill();
    let mut filter = client(&cluster.nodes[0]).open(NAME).unwrap();
    find_all(&mut filter, 0..6000).unwrap();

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
    let cluster = Cluster::start_with(IN_MEMORY);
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
#[cfg(unix)]
#[ignore = "needs a server"]
fn a_killed_node_is_an_error_until_it_is_back_with_all_that_it_acknowledged() {
    let mut cluster = Cluster::start_with("appendfsync always");
    let mut filter = push_with_room(&cluster, 5000);
    filter.insert_many(&list(0..5000)).unwrap();
    cluster.nodes[1].kill();
    assert_fails!(find_all(&mut filter, 0..5000), Error::Connection { .. });
    assert!(filter.insert_many(&list(0..5000)).is_err());
    cluster.nodes[1].restart();
    wait_until("lookups work", || find_all(&mut filter, 0..5000).is_ok());

    cluster.wait_until_whole();
    cluster.nodes[2].run(("CONFIG", "SET", "appendfsync", "everysec"));
    let backup = cluster.nodes[2].back_up();
    filter.insert_many(&list(4 * KEYS..4 * KEYS + 100)).unwrap();
    cluster.nodes[2].restore(&backup);
    cluster.wait_until_whole();
    assert_stopped(&mut filter, &client(&cluster.nodes[0]), "restarted");
    assert!(count_lost(&client(&cluster.nodes[0]), 4 * KEYS..4 * KEYS + 100) > 0);
}

#[test]
#[ignore = "needs a server"]
fn a_failover_keeps_every_insert_that_returned() {
    let mut cluster = Cluster::start_with(IN_MEMORY);
    cluster.add_replica();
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

#[test]
#[cfg(unix)]
#[ignore = "needs a server"]
fn a_write_waits_for_replicas_that_are_down_or_have_missed_a_move() {
    let mut cluster = Cluster::start_with(IN_MEMORY);
    cluster.add_replica();
    let mut filter = push_with_room(&cluster, KEYS);
    let impatient = client(&cluster.nodes[1]).timeout(Duration::from_secs(2));
    let mut old = impatient.open(NAME).unwrap();
    let shard_of = |key: u64| {
        let line = filter.shape().positions(&key)[0] / 512;
        let lines: u64 =
            cluster.nodes[holder(&cluster, CATALOG)].ask(("HGET", CATALOG, "shard_lines"));
        cluster.nodes[0]
            .keys(&format!("{SHARDS}.{}", line / lines))
            .pop()
    };
    let (key, shard) = (0..).find_map(|key| Some((key, shard_of(key)?))).unwrap();
    old.insert(&(4 * KEYS)).unwrap();

    // Stopped, the replica keeps the shard that its primary gives away.
    cluster.begin_move(&shard, 0, 1);
    cluster.nodes[3].signal("STOP");
    cluster.carry_keys(&shard, 0, 1);
    for writer in [&mut old, &mut impatient.open(NAME).unwrap()] {
        assert_fails!(writer.insert(&key), Error::NotReplicated(_));
    }

    cluster.nodes[3].kill();
    cluster.end_move(&shard, 0, 1);
    wait_until("the cluster no longer lists the replica", || {
        cluster.nodes[1]
            .ask::<String>(("CLUSTER", "NODES"))
            .contains("slave,fail ")
    });
    let mut new = impatient.open(NAME).unwrap();
    assert_fails!(new.insert_many(&list(0..100)), Error::ReplicaMissing { .. });
    find_all(&mut filter, KEYS..KEYS + 100).unwrap();
    impatient.trust(NAME).unwrap();
    new.insert_many(&list(0..100)).unwrap();
}

#[test]
#[ignore = "needs a server"]
fn an_atomic_migration_among_several_databases_takes_no_write_that_it_could_misplace() {
    let settings =
        Server::start(IN_MEMORY).ask::<Vec<String>>(("CONFIG", "GET", "cluster-databases"));
    if settings.is_empty() {
        eprintln!("this server has no CLUSTER MIGRATESLOTS");
        return;
    }
    let cluster =
        Cluster::start_with("appendonly no\ncluster-databases 4\nenable-debug-command local");
    let mut filter = push_with_room(&cluster, KEYS);
    filter.insert_many(&list(0..1000)).unwrap();
    let (source, shard) = (&cluster.nodes[0], &cluster.nodes[0].keys(SHARDS)[0]);
    let mut other_database = redis::pipe();
    other_database
        .cmd("SELECT")
        .arg(2)
        .set(format!("{{{shard}}}"), "");
    other_database.exec(&mut source.connect()).unwrap();

    let slot = cluster.slot(shard);
    source.run(("DEBUG", "SLOTMIGRATION", "PREVENT-PAUSE", 1));
    source.run((
        "CLUSTER",
        "MIGRATESLOTS",
        "SLOTSRANGE",
        slot,
        slot,
        "NODE",
        cluster.id(1),
    ));
    assert_fails!(filter.insert_many(&list(1000..2000)), Error::Migrating(_));
    find_all(&mut filter, 0..1000).unwrap();
    source.run(("DEBUG", "SLOTMIGRATION", "PREVENT-PAUSE", 0));
    wait_until("inserts work", || {
        filter.insert_many(&list(1000..2000)).is_ok()
    });
    assert_eq!(holder(&cluster, shard), 1);
    find_all(&mut filter, 0..2000).unwrap();
}
