//! The append-only file and replicas.

use std::time::Duration;

use maybeset_test_servers::wait_until;

use crate::*;

#[test]
#[ignore = "needs a server"]
fn writes_need_the_append_only_file_unless_the_risk_is_accepted() {
    let mut server = Server::start("appendonly no");
    let careful = client(&server);
    let message = careful.create(NAME, 100, 0.01).unwrap_err().to_string();
    assert!(message.contains("appendonly yes") && message.contains("accept_data_loss"));
    assert_eq!(server.keys("*"), [""; 0]);

    let mut accepting = push_full(&client(&server).accept_data_loss(true), 100);
    let mut filter = careful.open(NAME).unwrap();
    assert_fails!(filter.insert("ada"), Error::AppendOnlyOff(_));
    find_all(&mut filter, 0..100).unwrap();

    // This is the risk.
    server.run("SAVE");
    assert!(accepting.insert("ada").unwrap());
    server.restart();
    assert!(!careful.open(NAME).unwrap().contains("ada").unwrap());
}

#[test]
#[ignore = "needs a server"]
fn an_open_filter_notices_that_the_append_only_file_was_turned_off() {
    let server = Server::start("");
    let mut filter = push_full(&client(&server), 100);
    server.run(("CONFIG", "SET", "appendonly", "no"));
    wait_until("inserts are refused", || {
        matches!(filter.insert("ada"), Err(Error::AppendOnlyOff(_)))
    });
}

#[test]
#[ignore = "needs a server"]
fn an_insert_returns_only_once_a_replica_has_it() {
    let mut primary = Server::start("");
    let mut filter = client(&primary).create(NAME, 100_000, 0.01).unwrap();
    // It comes after the filter was opened.
    let replica = primary.start_replica("enable-debug-command local");
    filter.insert_many(&list(0..2000)).unwrap();
    assert_fails!(client(&replica).open(NAME), Error::Replica(_));

    let impatient = client(&primary).timeout(Duration::from_secs(2));
    let mut writer = impatient.open(NAME).unwrap();
    writer.insert(&0).unwrap();
    let sleep = redis::cmd("DEBUG").arg(("SLEEP", 3)).get_packed_command();
    let mut sleeper = replica.connect();
    sleeper.send_packed_command(&sleep).unwrap();
    let mut careless = impatient.wait_for_replica(false).open(NAME).unwrap();
    assert!(careless.insert(&2000).unwrap());
    // It sets no bit, and yet the replica lacks a key.
    assert_fails!(
        writer.insert_many(&list(1990..2001)),
        Error::NotReplicated(_)
    );
    sleeper.recv_response().unwrap();
    assert!(!filter.insert(&2000).unwrap());

    primary.kill();
    replica.run(("REPLICAOF", "NO", "ONE"));
    find_all(&mut client(&replica).open(NAME).unwrap(), 0..2001).unwrap();
}

#[test]
#[ignore = "needs a server"]
fn a_replica_that_has_gone_is_waited_for_until_the_filter_is_reopened() {
    let primary = Server::start("");
    let mut replica = primary.start_replica("");
    push_full(&client(&primary), 100);
    let impatient = client(&primary).timeout(Duration::from_secs(2));
    let mut filter = impatient.open(NAME).unwrap();
    replica.kill();
    wait_until("the primary sees it gone", || {
        primary.info::<u64>("connected_slaves") == 0
    });
    assert_fails!(filter.insert("ada"), Error::NotReplicated(_));
    filter.reopen().unwrap();
    filter.insert("ada").unwrap();
}

#[test]
#[ignore = "needs a server"]
fn a_demoted_primary_gives_no_stale_answer() {
    let primary = Server::start("");
    let replica = primary.start_replica("");
    let mut filter = push_full(&client(&primary), 100);
    replica.run(("REPLICAOF", "NO", "ONE"));
    // Keeps the old primary from catching up.
    replica.run(("ACL", "SETUSER", "default", "-psync", "-sync"));
    primary.run(("REPLICAOF", "127.0.0.1", replica.port));
    assert!(client(&replica).open(NAME).unwrap().insert("ada").unwrap());
    assert_fails!(filter.contains("ada"), Error::Replica(_));
    assert_fails!(filter.insert("ada"), Error::Replica(_));
}
