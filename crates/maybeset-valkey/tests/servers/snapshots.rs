//! A server with no append-only file, which restarts from its last snapshot.

use maybeset_test_servers::wait_until;

use crate::*;

/// As a server is set up by default. No test runs long enough for it to take a snapshot unasked.
const SNAPSHOTS: &str = "appendonly no\nsave 3600 1";
const REASON: &str = "without an append-only file";

fn log_in(server: &Server, user: &str) -> Client {
    Client::new(&format!("redis://{user}:pw@127.0.0.1:{}", server.port)).unwrap()
}

#[test]
#[ignore = "needs a server"]
fn a_filter_that_was_only_pushed_survives_restarts_and_stops_after_an_insert() {
    let mut server = Server::start(SNAPSHOTS);
    let client = client(&server);
    push_full(&client, 50);
    let mut filter = push_roomy(&client);
    for _ in 0..2 {
        server.restart();
        find_all(&mut client.open(NAME).unwrap(), 0..100).unwrap();
        _ = filter.contains(&0);
        find_all(&mut filter, 0..100).unwrap();
        server.run("SAVE");
    }
    filter.insert_many(&list(100..200)).unwrap();
    let snapshots = server.info::<u64>("rdb_saves");
    client.open(NAME).unwrap().insert(&200).unwrap();
    assert_eq!(server.info::<u64>("rdb_saves"), snapshots);
    server.restart();
    assert_eq!(count_lost(&client, 100..200), 100);
    assert_stopped(&mut filter, &client, REASON);
}

#[test]
#[ignore = "needs a server"]
fn no_other_change_leaves_a_snapshot_that_promises_every_key() {
    let changes: [fn(&Client, &Server); 5] = [
        |client, _| {
            let more = local(shape(30_000, 1), 100..200);
            client.open(NAME).unwrap().merge(&more).unwrap();
        },
        |client, _| client.rebuild(NAME, 500, 0.01).unwrap().finish().unwrap(),
        |client, _| client.trust(NAME).unwrap(),
        |client, _| assert!(client.drop_filter(NAME).unwrap()),
        |client, server| {
            server.run(("CONFIG", "SET", "save", ""));
            push_full(client, 200);
        },
    ];
    std::thread::scope(|scope| {
        for change in changes {
            scope.spawn(move || {
                let mut server = Server::start(SNAPSHOTS);
                let client = client(&server);
                push_roomy(&client);
                change(&client, &server);
                server.restart();
                assert_stopped(&mut client.open(NAME).unwrap(), &client, REASON);
            });
        }
    });
}

#[test]
#[ignore = "needs a server"]
fn a_user_who_may_not_ask_for_a_snapshot_neither_promises_nor_breaks_a_promise() {
    let mut server = Server::start(&format!("{SNAPSHOTS}\nuser ada on >pw ~* +@all -bgsave"));
    let (admin, ada) = (client(&server), log_in(&server, "ada"));
    let mut filter = push_roomy(&ada);
    server.run("SAVE");
    filter.insert(&100).unwrap();
    server.restart();
    assert_stopped(&mut filter, &ada, REASON);

    push_roomy(&admin);
    let mut filter = ada.open(NAME).unwrap();
    for _ in 0..2 {
        assert_fails!(filter.insert(&100), Error::NotSaved { .. });
        assert_fails!(ada.drop_filter(NAME), Error::NotSaved { .. });
    }
    admin.trust(NAME).unwrap();
    assert!(filter.insert(&100).unwrap());
}

#[test]
#[ignore = "needs a server"]
fn a_flushed_filter_does_not_return_in_place_of_the_next_one() {
    let mut server = Server::start(SNAPSHOTS);
    let client = client(&server);
    let mut old = push_roomy(&client);
    server.run("FLUSHDB");
    let mut filter = client.create(NAME, 100, 0.01).unwrap();
    assert!(filter.was_created() && filter.insert(&100).unwrap());
    assert_fails!(old.contains(&0), Error::Replaced(_));
    server.restart();
    assert_fails!(client.open(NAME), Error::NotFound(_));
}

#[test]
#[ignore = "needs a server"]
fn an_insert_fails_if_the_snapshot_does() {
    let server = Server::start(SNAPSHOTS);
    let mut filter = push_roomy(&client(&server));
    std::fs::remove_file(server.path("dump.rdb")).unwrap();
    std::fs::create_dir(server.path("dump.rdb")).unwrap();
    assert_fails!(filter.insert(&100), Error::NotSaved { .. });
}

#[test]
#[ignore = "needs a server"]
fn a_server_that_was_a_replica_during_the_first_insert_withdraws_its_promise_later() {
    let mut first = Server::start(SNAPSHOTS);
    push_roomy(&client(&first));
    let second = first.start_replica(SNAPSHOTS);
    let hand_over = |from: &Server, to: &Server, key: u64| {
        find_all(&mut client(from).open(NAME).unwrap(), 0..100).unwrap();
        from.run("FAILOVER");
        wait_until("it has taken over", || {
            to.info::<String>("role") == "master"
        });
        to.wait_for_replicas(1);
        client(to).open(NAME).unwrap().insert(&key).unwrap();
    };
    hand_over(&first, &second, 100);
    hand_over(&second, &first, 101);
    first.restart();
    let client = client(&first);
    assert_stopped(&mut client.open(NAME).unwrap(), &client, "snapshot");
}
