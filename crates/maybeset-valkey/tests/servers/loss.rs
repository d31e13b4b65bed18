//! A server that loses keys, runs out of memory, stalls or dies.

use std::time::Duration;

use crate::*;

const KEYS: u64 = 30_000;

#[test]
#[ignore = "needs a server"]
fn a_lost_shard_is_an_error_even_after_an_insert_recreates_it() {
    let server = Server::start(IN_MEMORY);
    let losses: [fn(&Server, &str); 3] = [
        |server, shard| server.run(("DEL", shard)),
        |server, shard| server.run(("PEXPIREAT", shard, 1)),
        |server, shard| server.run(("SET", shard, "short")),
    ];
    for lose in losses {
        let mut filter = push_full(&client(&server), KEYS);
        let shard = &server.keys(SHARDS)[1];
        lose(&server, shard);
        assert_fails!(find_all(&mut filter, 0..100), Error::LostShard(_));
        assert_fails!(filter.insert_many(&list(0..100)), Error::LostShard(_));
        assert!(server.ask::<bool>(("EXISTS", shard)));

        let mut filter = client(&server).create(NAME, KEYS, 0.01).unwrap();
        assert_fails!(find_all(&mut filter, 0..100), Error::LostShard(_));
        assert_fails!(filter.pull(), Error::LostShard(_));
        assert_fails!(filter.describe(), Error::LostShard(_));
        // The other shards still answer.
        let found = (0..100).filter(|&key| find_all(&mut filter, key..key + 1).is_ok());
        assert!((1..100).contains(&found.count()));
    }
}

#[test]
#[ignore = "needs a server"]
fn a_flushed_filter_is_an_error_even_after_its_name_is_used_again() {
    let server = Server::start(IN_MEMORY);
    let mut filter = push_full(&client(&server), KEYS);
    server.run("FLUSHALL");
    assert_fails!(filter.contains(&1), Error::NotFound(_));
    assert_fails!(filter.insert(&1), Error::NotFound(_));
    let same_shape = client(&server).create_with_shape(NAME, *filter.shape());
    assert!(same_shape.unwrap().was_created());
    assert_fails!(filter.contains(&1), Error::Replaced(_));
}

#[test]
#[ignore = "needs a server"]
fn a_filter_that_lost_its_shape_is_not_created_empty() {
    let server = Server::start(IN_MEMORY);
    let client = client(&server);
    push_full(&client, KEYS);
    server.run(("DEL", CATALOG));
    assert_fails!(client.create(NAME, KEYS, 0.01), Error::LostShape(_));
    push_full(&client, KEYS);
    assert_eq!(server.keys(SHARDS).len(), 3);
    server.run(("DEL", CATALOG));
    assert!(client.drop_filter(NAME).unwrap());
    assert_eq!(server.keys("*"), [""; 0]);

    push_full(&client, KEYS);
    server.run(("DEL", CATALOG, server.keys("*@*")));
    assert!(client.drop_filter(NAME).unwrap());
    assert_eq!(server.keys("*"), [""; 0]);
}

#[test]
#[ignore = "needs a server"]
fn keys_that_hold_something_else_are_errors() {
    let server = Server::start(IN_MEMORY);
    let client = client(&server);
    for field in ["format", "generation", "shard_lines", "shape", "ledger"] {
        for value in ["", "0", "-1", "x", "18446744073709551615"] {
            let mut filter = push_full(&client, 100);
            server.run(("HSET", CATALOG, field, value));
            assert_fails!(client.open(NAME), Error::Damaged { .. });
            assert_ne!(filter.contains(&1).ok(), Some(false));
        }
    }
    // In range, and wrong.
    push_full(&client, KEYS);
    server.run(("HSET", CATALOG, "shard_lines", 254));
    let mut filter = client.open(NAME).unwrap();
    assert_fails!(find_all(&mut filter, 0..100), Error::LostShard(_));

    let mut filter = push_full(&client, 100);
    let shard = &server.keys(SHARDS)[0];
    server.run(("DEL", shard));
    server.run(("LPUSH", shard, "x"));
    assert_fails!(filter.contains(&1), Error::Damaged { .. });

    server.run(("SET", CATALOG, "another program's"));
    assert_fails!(client.create(NAME, 100, 0.01), Error::Damaged { .. });
    assert_fails!(client.drop_filter(NAME), Error::Damaged { .. });
    assert_eq!(server.ask::<String>(("GET", CATALOG)), "another program's");
}

#[test]
#[ignore = "needs a server"]
fn eviction_never_gives_a_false_negative() {
    let server = Server::start("appendonly no\nmaxmemory 8mb\nmaxmemory-policy allkeys-random");
    let mut filter = push_full(&client(&server), 1_000_000);
    let mut lost_shards = 0;
    for round in 0..2000_u64 {
        if lost_shards >= 200 {
            break;
        }
        server.run(("SETRANGE", round, 100_000, "x"));
        for key in 20 * round..20 * (round + 1) {
            // Inserts recreate what was evicted.
            _ = filter.insert(&(key + 1_000_000));
            match find_all(&mut filter, key..key + 1) {
                Err(Error::LostShard(_)) => lost_shards += 1,
                Ok(()) => {}
                // Random eviction can take this key too. Then the test starts over.
                Err(Error::NotFound(_)) => {
                    server.run("FLUSHALL");
                    filter = push_full(&client(&server), 1_000_000);
                }
                Err(error) => panic!("{error}"),
            }
        }
    }
    assert!(server.info::<u64>("evicted_keys") > 0 && lost_shards >= 200);
}

#[test]
#[ignore = "needs a server"]
fn a_push_that_does_not_fit_keeps_the_old_filter() {
    let server = Server::start("appendonly no\nmaxmemory 12mb");
    let client = client(&server);
    let mut filter = push_full(&client, KEYS);
    let shards = server.keys(SHARDS);
    let of_mebibytes = |size: u64| {
        let builder = BlockedFilter::builder().bits(size << 23).hashes(7);
        builder.build().unwrap()
    };
    assert_fails!(client.push(NAME, &of_mebibytes(13)), Error::TooLarge { .. });
    assert_fails!(client.push(NAME, &of_mebibytes(12)), Error::OutOfMemory(_));
    assert_eq!(server.keys(SHARDS), shards);
    find_all(&mut filter, 0..KEYS).unwrap();

    server.run(("CONFIG", "SET", "maxmemory", 1));
    assert_fails!(filter.insert("ada"), Error::OutOfMemory(_));
    find_all(&mut filter, 0..KEYS).unwrap();
    assert!(client.drop_filter(NAME).unwrap());
    assert_eq!(server.keys("*"), [""; 0]);
}

#[test]
#[ignore = "needs a server"]
fn a_late_reply_is_a_timeout_and_never_the_answer_to_the_next_call() {
    let server = Server::start(IN_MEMORY);
    push_full(&client(&server), KEYS);
    let client = client(&server).timeout(Duration::from_secs(1));
    let mut filter = client.open(NAME).unwrap();
    server.run(("CLIENT", "PAUSE", 2500, "ALL"));
    assert_fails!(filter.contains("absent"), Error::Timeout(_));
    server.run("PING");
    find_all(&mut filter, 0..100).unwrap();
}

#[test]
#[ignore = "needs a server"]
fn a_killed_server_is_an_error_and_comes_back_with_every_key() {
    let mut server = Server::start("appendfsync always");
    let mut filter = client(&server).create(NAME, KEYS, 0.01).unwrap();
    filter.insert_many(&list(0..2000)).unwrap();
    server.kill();
    assert_fails!(find_all(&mut filter, 0..2000), Error::Connection { .. });
    assert_fails!(filter.insert("ada"), Error::Connection { .. });
    server.restart();
    find_all(&mut filter, 0..2000).unwrap();
    assert!(filter.insert("ada").unwrap());
}
