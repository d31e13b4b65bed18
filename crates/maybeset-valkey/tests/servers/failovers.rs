//! Replicas, and what becomes of a filter when one is promoted.

use std::time::Duration;

use maybeset_test_servers::wait_until;

use crate::*;

fn promote(replica: &Server) -> Client {
    replica.run(("REPLICAOF", "NO", "ONE"));
    client(replica)
}

fn impatient(server: &Server) -> Client {
    client(server).timeout(Duration::from_secs(2))
}

#[test]
#[ignore = "needs a server"]
fn failovers_to_healthy_replicas_need_nobody() {
    let mut primary = Server::start("");
    let mut filter = client(&primary).create(NAME, 30_000, 0.01).unwrap();
    filter.insert_many(&list(0..100)).unwrap();
    // It comes after the filter was opened.
    let mut replica = primary.start_replica(IN_MEMORY);
    filter.insert_many(&list(100..200)).unwrap();
    assert_fails!(client(&replica).open(NAME), Error::Replica(_));

    primary.kill();
    let mut filter = promote(&replica).open(NAME).unwrap();
    find_all(&mut filter, 0..200).unwrap();
    filter.insert_many(&list(200..300)).unwrap();

    // Lookups alone tell the ledger of this one.
    let third = replica.start_replica(IN_MEMORY);
    find_all(&mut filter, 0..300).unwrap();
    replica.wait_for_replicas(1);
    replica.kill();
    find_all(&mut promote(&third).open(NAME).unwrap(), 0..300).unwrap();
}

#[test]
#[ignore = "needs a server"]
fn an_insert_returns_only_once_every_replica_has_it() {
    let primary = Server::start(IN_MEMORY);
    let replicas = [(); 2].map(|()| primary.start_replica(IN_MEMORY));
    push_roomy(&client(&primary));
    let mut writer = impatient(&primary).open(NAME).unwrap();
    writer.insert(&100).unwrap();
    replicas[1].signal("STOP");
    // The second time it sets no bit, and yet the replica lacks the key.
    for _ in 0..2 {
        assert_fails!(writer.insert(&101), Error::NotReplicated(_));
    }
    replicas[1].signal("CONT");
    primary.wait_for_replicas(2);
    writer.insert(&101).unwrap();

    // The other replica could be promoted next, so it must follow the new primary first.
    let mut filter = promote(&replicas[1]).open(NAME).unwrap();
    find_all(&mut filter, 0..102).unwrap();
    assert_fails!(filter.insert(&102), Error::ReplicaMissing { .. });
    replicas[0].run(("REPLICAOF", "127.0.0.1", replicas[1].port));
    replicas[1].wait_for_replicas(1);
    filter.insert(&102).unwrap();
}

#[test]
#[ignore = "needs a server"]
fn a_replica_that_is_down_is_remembered_until_the_filter_is_trusted() {
    let primary = Server::start(IN_MEMORY);
    let mut replica = primary.start_replica(IN_MEMORY);
    let client = client(&primary);
    push_roomy(&client);
    replica.kill();
    primary.wait_for_replicas(0);
    // Another does not make up for it.
    let _other = primary.start_replica(IN_MEMORY);

    let mut filter = client.open(NAME).unwrap();
    assert_fails!(filter.insert("ada"), Error::ReplicaMissing { .. });
    assert_fails!(
        client.push(NAME, &filter.pull().unwrap()),
        Error::ReplicaMissing { .. }
    );
    assert_fails!(client.drop_filter(NAME), Error::ReplicaMissing { .. });
    find_all(&mut filter, 0..100).unwrap();
    client.trust(NAME).unwrap();
    assert!(filter.insert("ada").unwrap());
}

#[test]
#[ignore = "needs a server"]
fn a_replica_that_came_and_went_unseen_is_not_believed() {
    let primary = Server::start("appendfsync always");
    let _listed = primary.start_replica("");
    push_roomy(&client(&primary));
    let mut unseen = primary.start_replica("appendfsync always");
    wait_until("it has its append-only file", || {
        unseen.info::<u64>("aof_rewrite_in_progress") + unseen.info::<u64>("aof_rewrite_scheduled")
            == 0
    });
    let client = promote(&unseen);
    primary.wait_for_replicas(1);
    let mut filter = crate::client(&primary).open(NAME).unwrap();
    filter.insert_many(&list(100..200)).unwrap();

    let mut stale = client.open(NAME).unwrap();
    assert_stopped(&mut stale, &client, "not known to have had");
    unseen.reconfigure("replicaof no one");
    unseen.restart();
    assert_stopped(&mut stale, &client, "not known to have had");
    assert_eq!(count_lost(&client, 100..200), 100);
}

#[test]
#[ignore = "needs a server"]
fn a_replica_that_restarts_from_a_snapshot_is_not_believed_until_it_is_in_step() {
    for begins_to_sync in [false, true] {
        let mut primary = Server::start("appendonly no\nenable-debug-command local");
        let mut replica = primary.start_replica(IN_MEMORY);
        let mut filter = push_roomy(&client(&primary));
        replica.run("SAVE");
        filter.insert_many(&list(100..200)).unwrap();
        replica.kill();
        if begins_to_sync {
            // The replica needs a whole copy, which comes slowly.
            primary.run(("DEBUG", "POPULATE", 200, "filler", 100_000));
            primary.run(("DEBUG", "CHANGE-REPL-ID"));
            primary.run((
                "CONFIG",
                "SET",
                "rdbcompression",
                "no",
                "rdb-key-save-delay",
                100_000,
            ));
            replica.restart();
            wait_until("the copy has begun", || {
                replica.info::<u64>("total_net_repl_input_bytes") > 0
            });
            primary.kill();
        } else {
            primary.kill();
            replica.restart();
        }
        let client = promote(&replica);
        assert_stopped(
            &mut client.open(NAME).unwrap(),
            &client,
            "not known to have had",
        );
        assert_eq!(count_lost(&client, 100..200), 100);
    }
}

#[test]
#[ignore = "needs a server"]
fn after_writes_that_did_not_wait_a_failover_stops_the_filter() {
    for settings in ["", "rename-command WAIT \"\""] {
        let mut primary = Server::start(IN_MEMORY);
        let replica = primary.start_replica(IN_MEMORY);
        push_roomy(&client(&primary));
        let mut writer = client(&primary).wait_for_replica(false).open(NAME).unwrap();
        if !settings.is_empty() {
            // As a managed server may have it: no WAIT, no CONFIG and no append-only file.
            primary.reconfigure(&format!("{settings}\nrename-command CONFIG \"\""));
            primary.restart();
            wait_until("the replica is back", || {
                primary
                    .ask::<String>(("INFO", "replication"))
                    .contains("state=online")
            });
            writer = push_roomy(&client(&primary));
        }
        writer.insert(&100).unwrap();
        replica.signal("STOP");
        writer.insert_many(&list(101..200)).unwrap();
        primary.kill();
        replica.signal("CONT");
        let client = promote(&replica);
        assert_stopped(&mut client.open(NAME).unwrap(), &client, "had not waited");
    }
}

#[test]
#[ignore = "needs a server"]
fn a_backup_is_not_taken_for_a_replica() {
    let server = Server::start("appendonly no\nrdb-key-save-delay 1000000");
    let mut filter = push_roomy(&client(&server));
    // What `--rdb` sends.
    let mut backup = server.connect();
    redis::cmd("REPLCONF")
        .arg(("rdb-only", 1))
        .exec(&mut backup)
        .unwrap();
    backup
        .send_packed_command(&redis::cmd("SYNC").get_packed_command())
        .unwrap();
    wait_until("it has begun", || {
        server.info::<u64>("connected_slaves") == 1
    });
    assert!(filter.insert("ada").unwrap());
    assert!(client(&server).open(NAME).unwrap().insert("grace").unwrap());
    drop(backup);
    server.wait_for_replicas(0);
    assert!(filter.insert("alan").unwrap());
}

#[test]
#[ignore = "needs a server"]
fn a_replaced_primary_gives_no_stale_answer_before_or_after_it_is_told() {
    let primary = Server::start(IN_MEMORY);
    let replica = primary.start_replica(IN_MEMORY);
    let mut filter = push_full(&client(&primary), 100);
    let successor = promote(&replica);
    wait_until("lookups find the successor", || {
        matches!(filter.contains("ada"), Err(Error::Superseded { .. }))
    });
    // Keeps the old primary from catching up.
    replica.run(("ACL", "SETUSER", "default", "-psync", "-sync"));
    primary.run(("REPLICAOF", "127.0.0.1", replica.port));
    assert!(successor.open(NAME).unwrap().insert("ada").unwrap());
    assert_fails!(filter.contains("ada"), Error::Replica(_));
    assert_fails!(filter.insert("ada"), Error::Replica(_));
    drop(replica);
    assert_stopped(&mut filter, &promote(&primary), "not known to have had");
}

#[test]
#[ignore = "needs a server"]
fn a_sentinel_is_followed_and_the_restarted_old_primary_answers_nobody() {
    let mut primary = Server::start("appendfsync always");
    let replica = primary.start_replica("appendfsync always");
    let mut sentinel = primary.start_sentinel("main", "");
    let watched = Client::new(&format!("{}/2", sentinel.url())).unwrap();
    let direct = Client::new(&format!("{}/2", primary.url())).unwrap();
    let mut filter = push_roomy(&watched);
    filter.insert_many(&list(100..200)).unwrap();

    let mut connection = sentinel.connect();
    wait_until("the Sentinel can fail over", || {
        redis::cmd("SENTINEL")
            .arg(("FAILOVER", "main"))
            .exec(&mut connection)
            .is_ok()
    });
    primary.kill();
    wait_until("inserts reach the new primary", || {
        filter.insert_many(&list(200..300)).is_ok()
    });
    assert_eq!(replica.info::<String>("role"), "master");
    find_all(&mut watched.open(NAME).unwrap(), 0..300).unwrap();

    sentinel.run(("SENTINEL", "MONITOR", "other", "127.0.0.1", replica.port, 1));
    assert_fails!(watched.open(NAME), Error::Service { .. });
    let chosen = Client::new(&format!("{}/2?service=main", sentinel.url())).unwrap();
    find_all(&mut chosen.open(NAME).unwrap(), 0..300).unwrap();

    // With no Sentinel to tell it, it takes itself for the primary for as long as the test needs.
    sentinel.kill();
    primary.restart();
    let mut stale = direct.open(NAME).unwrap();
    assert_fails!(stale.contains(&250), Error::ReplicaMissing { .. });
    assert_fails!(stale.insert("ada"), Error::ReplicaMissing { .. });
    find_all(&mut filter, 0..300).unwrap();
}
