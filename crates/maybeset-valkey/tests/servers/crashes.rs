//! A server that restarts with less than it acknowledged.

use maybeset_test_servers::wait_until;

use crate::*;

fn wait_for_rewrite(server: &Server) {
    wait_until("the append-only file is written", || {
        ["aof_rewrite_in_progress", "aof_rewrite_scheduled"].map(|it| server.info::<u64>(it))
            == [0, 0]
    });
}

#[test]
#[ignore = "needs a server"]
fn a_crash_under_everysec_stops_the_filter_until_it_is_refilled_and_trusted() {
    let mut server = Server::start_with_slow_disk("");
    let client = client(&server);
    let mut filter = push_roomy(&client);
    // The very first insert, so the ledger must have reached the disk on its own.
    filter.insert_many(&list(100..200)).unwrap();
    server.cut_power();
    assert_stopped(&mut filter, &client, "restarted");
    assert!(count_lost(&client, 100..200) > 0);
    assert_fails!(filter.pull(), Error::Stopped { .. });
    assert_fails!(filter.insert(&100), Error::Stopped { .. });

    filter.insert_many(&list(100..200)).unwrap();
    assert_stopped(&mut filter, &client, "restarted");
    client.trust(NAME).unwrap();
    assert!(filter.insert("ada").unwrap());
    find_all(&mut filter, 0..200).unwrap();

    server.cut_power();
    assert_stopped(&mut filter, &client, "restarted");
    find_all(&mut push_roomy(&client), 0..100).unwrap();
}

#[test]
#[ignore = "needs a server"]
fn a_replica_that_confirmed_and_then_follows_the_crashed_primary_is_stopped_too() {
    let mut primary = Server::start_with_slow_disk("");
    let replica = primary.start_replica("");
    let mut filter = push_roomy(&client(&primary));
    filter.insert_many(&list(100..200)).unwrap();
    primary.cut_power();
    primary.wait_for_replicas(1);
    primary.kill();
    replica.run(("REPLICAOF", "NO", "ONE"));
    let client = client(&replica);
    assert_stopped(
        &mut client.open(NAME).unwrap(),
        &client,
        "not known to have had",
    );
}

#[test]
#[ignore = "needs a server"]
fn a_filter_that_was_only_pushed_survives_a_power_cut_at_once() {
    let mut server = Server::start_with_slow_disk("");
    let client = client(&server);
    for keys in [100, 200] {
        let mut filter = push_full(&client, keys);
        server.cut_power();
        find_all(&mut client.open(NAME).unwrap(), 0..keys).unwrap();
        wait_until("it has reconnected", || {
            find_all(&mut filter, 0..keys).is_ok()
        });
    }
    client.drop_filter(NAME).unwrap();
    server.cut_power();
    assert_fails!(client.open(NAME), Error::NotFound(_));
}

#[test]
#[ignore = "needs a server"]
fn restarts_under_always_need_nobody() {
    let mut server = Server::start("appendfsync always");
    let _replica = server.start_replica("");
    let mut filter = client(&server).create(NAME, 30_000, 0.01).unwrap();
    for round in 0..2 {
        filter
            .insert_many(&list(100 * round..100 * (round + 1)))
            .unwrap();
        server.restart();
        server.wait_for_replicas(1);
        _ = filter.contains(&0);
        find_all(&mut filter, 0..100 * (round + 1)).unwrap();
        // The file then begins with a snapshot, which has a replication ID.
        server.run("BGREWRITEAOF");
        wait_for_rewrite(&server);
    }
}

#[test]
#[ignore = "needs a server"]
fn a_server_with_no_append_only_file_takes_writes_and_stops_at_a_snapshot() {
    let mut server = Server::start("appendonly no");
    let client = client(&server);
    let mut filter = push_roomy(&client);
    server.run("SAVE");
    filter.insert_many(&list(100..200)).unwrap();
    server.restart();
    assert_eq!(count_lost(&client, 100..200), 100);
    assert_stopped(&mut filter, &client, "without an append-only file");
}

#[test]
#[ignore = "needs a server"]
fn an_append_only_file_that_is_left_off_at_a_restart_stops_the_filter_for_good() {
    let mut server = Server::start("appendonly no\nappendfsync always");
    let client = client(&server);
    server.run(("CONFIG", "SET", "appendonly", "yes"));
    wait_for_rewrite(&server);
    let mut filter = push_roomy(&client);
    server.run("SAVE");
    filter.insert_many(&list(100..200)).unwrap();
    server.restart();
    assert_stopped(&mut filter, &client, "without an append-only file");
    assert_eq!(count_lost(&client, 100..200), 100);
    server.run(("CONFIG", "SET", "appendonly", "yes"));
    assert_stopped(&mut filter, &client, "without an append-only file");
}

#[test]
#[ignore = "needs a server"]
fn an_append_only_file_that_may_lag_promises_nothing() {
    for settings in [
        "appendfsync no",
        "appendfsync always\nno-appendfsync-on-rewrite yes",
    ] {
        let mut server = Server::start(settings);
        let mut filter = push_roomy(&client(&server));
        let backup = server.back_up();
        filter.insert_many(&list(100..200)).unwrap();
        server.restore(&backup);
        assert_stopped(&mut filter, &client(&server), "restarted");
    }

    // The first rewrite never ends, so there is no file.
    let mut server = Server::start("appendonly no\nappendfsync always");
    server.run(("SET", "other", ""));
    server.run((
        "CONFIG",
        "SET",
        "rdb-key-save-delay",
        5_000_000,
        "appendonly",
        "yes",
    ));
    push_roomy(&client(&server));
    let ledger: String = server.ask(("HGET", CATALOG, "ledger"));
    assert!(ledger.contains(r#""is_on_disk":false"#), "{ledger}");
    server.run(("CONFIG", "SET", "appendonly", "no"));
    server.kill();
}

#[test]
#[ignore = "needs a server"]
fn an_open_filter_notices_at_once_that_the_server_promises_less() {
    let mut server = Server::start("appendfsync always");
    let client = client(&server);
    let mut filter = push_roomy(&client);
    filter.insert(&100).unwrap();
    server.run(("CONFIG", "SET", "appendfsync", "no"));
    assert_fails!(filter.insert(&101), Error::AppendOnlyOff(_));
    server.run(("CONFIG", "SET", "appendfsync", "always"));
    filter.insert(&101).unwrap();
    server.run(("CONFIG", "SET", "appendfsync", "everysec"));
    filter.insert(&102).unwrap();
    server.restart();
    assert_stopped(&mut filter, &client, "restarted");
}

#[test]
#[ignore = "needs a server"]
fn an_older_copy_stops_the_filter_once_a_handle_that_saw_more_has_used_it() {
    let mut server = Server::start("appendfsync always");
    let client = client(&server);
    let mut reader = push_roomy(&client);
    let backup = server.back_up();
    client
        .open(NAME)
        .unwrap()
        .insert_many(&list(100..200))
        .unwrap();
    assert!(reader.contains(&150).unwrap());
    server.restore(&backup);
    // This is the exception: to a new process, it is a clean restart.
    assert!(!client.open(NAME).unwrap().contains(&150).unwrap());
    assert_stopped(&mut reader, &client, "older data");
    client.trust(NAME).unwrap();
    find_all(&mut reader, 0..100).unwrap();
}

#[test]
#[ignore = "needs a server"]
fn a_server_that_is_loading_says_so() {
    let mut server = Server::start("appendfsync always");
    push_roomy(&client(&server));
    let mut padding = redis::pipe();
    for key in 0..20_000 {
        padding.set(key, "");
    }
    padding.exec(&mut server.connect()).unwrap();
    server.reconfigure("key-load-delay 500");
    server.begin_restart();
    let client = client(&server).timeout(std::time::Duration::from_secs(30));
    wait_until("it is loading", || {
        match client.create(NAME, 30_000, 0.01) {
            Err(Error::Loading(_)) => true,
            Err(Error::Connection { .. }) => false,
            other => panic!("{other:?}"),
        }
    });
}
