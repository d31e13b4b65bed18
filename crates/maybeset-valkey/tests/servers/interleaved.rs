//! Races, played out at every point between two of a call's commands.

use maybeset_test_servers::Server;
use maybeset_valkey::{Client, Error};

use crate::relay::{Flow, at_every_step, relayed};
use crate::*;

/// Three shards.
const CAPACITY: u64 = 30_000;

fn old() -> BlockedFilter {
    local(shape(CAPACITY, 1), 0..1000)
}

fn new() -> BlockedFilter {
    local(shape(CAPACITY, 2), 500..2000)
}

fn push_new(client: Client) -> Result<(), Error> {
    client.push(NAME, &new()).map(drop)
}

/// Ends a push's lease, as time would. False if there is none.
fn expire_lease(server: &Server) -> bool {
    let is_held = server.ask(("HEXISTS", CATALOG, "until"));
    if is_held {
        server.run(("HSET", CATALOG, "until", 1));
    }
    is_held
}

#[test]
#[ignore = "needs a server"]
fn a_shard_lost_during_a_read_never_reads_as_absent() {
    let server = Server::start(IN_MEMORY);
    let reads: [fn(&mut SharedFilter) -> _; 2] = [
        |filter| find_all(filter, 0..12),
        |filter| filter.pull().map(|pulled| assert!(pulled == old())),
    ];
    for read in reads {
        let mut errors = 0;
        at_every_step(|trigger| {
            client(&server).push(NAME, &old()).unwrap();
            let call = |client: Client| read(&mut client.open(NAME)?);
            let result = relayed(&server, call, |_| {
                if trigger.fires() {
                    // The last one, since an error at an earlier shard would hide a fault here.
                    lose_and_recreate(&server, server.keys(SHARDS).last().unwrap());
                }
                Flow::Pass
            });
            if result.is_err() {
                assert_fails!(result, Error::LostShard(_));
                errors += 1;
            }
        });
        assert!(errors > 3);
    }
}

#[test]
#[ignore = "needs a server"]
fn during_a_push_readers_see_one_whole_filter_and_inserts_fail_or_land_in_the_new_one() {
    let server = Server::start(IN_MEMORY);
    let direct = client(&server);
    let mut first = direct.push(NAME, &old()).unwrap();
    let (mut has_begun, mut refused, mut expected) = (false, 0, new());
    let mut key = 10_000_u64;
    let pushed = relayed(&server, push_new, |command| {
        let mut filter = direct.open(NAME).unwrap();
        if filter.shape() == first.shape() {
            assert!(filter.pull().unwrap() == old());
            find_all(&mut first, 0..1000).unwrap();
            if has_begun {
                // A key that is there already, so that the bits stay comparable.
                assert_fails!(first.insert(&0), Error::Busy(_));
                refused += 1;
            }
        } else {
            assert!(filter.pull().unwrap() == expected);
            key += 1;
            assert_fails!(first.insert(&key), Error::Replaced(_));
            assert_fails!(first.contains(&key), Error::Replaced(_));
            assert_eq!(filter.insert(&key).unwrap(), expected.insert(&key));
        }
        has_begun |= command == "EVAL";
        Flow::Pass
    });
    pushed.unwrap();
    assert!(refused > 3 && key > 10_000);
    first.reopen().unwrap();
    assert!(first.pull().unwrap() == expected);
    assert_eq!(server.keys(SHARDS).len(), 3);
}

#[test]
#[ignore = "needs a server"]
fn an_insert_that_a_push_overtakes_fails_and_leaves_nothing() {
    let server = Server::start(IN_MEMORY);
    let mut failures = 0;
    at_every_step(|trigger| {
        client(&server).push(NAME, &old()).unwrap();
        let (mut has_written, mut was_overtaken) = (false, false);
        let call = |client: Client| client.open(NAME)?.insert("ada");
        let result = relayed(&server, call, |command| {
            if trigger.fires() {
                push_new(client(&server)).unwrap();
                was_overtaken = !has_written;
            }
            has_written |= command == "BITFIELD";
            Flow::Pass
        });
        if result.is_err() {
            assert_fails!(result, Error::Replaced(_));
            failures += 1;
        } else if was_overtaken {
            assert!(client(&server).open(NAME).unwrap().contains("ada").unwrap());
        }
        assert_eq!(server.keys(SHARDS).len(), 3);
    });
    assert!(failures > 0);
}

#[test]
#[ignore = "needs a server"]
fn a_pusher_that_dies_leaves_one_whole_filter_and_the_next_push_tidies_up() {
    let server = Server::start(IN_MEMORY);
    let direct = client(&server);
    at_every_step(|trigger| {
        let mut first = direct.push(NAME, &old()).unwrap();
        assert_eq!(server.keys("*").len(), 1 + 2 + 3);
        _ = relayed(&server, push_new, |_| match trigger.fires() {
            true => Flow::Cut,
            false => Flow::Pass,
        });
        let published = direct.open(NAME).unwrap().pull().unwrap();
        if published == new() {
            // Even where the old shards are all still there.
            assert_fails!(first.contains(&1999), Error::Replaced(_));
            return;
        }
        assert!(published == old());
        if server.ask(("HEXISTS", CATALOG, "claim")) {
            assert_fails!(direct.push(NAME, &new()), Error::Busy(_));
            expire_lease(&server);
        }
        assert!(first.insert("ada").unwrap());
    });
}

#[test]
#[ignore = "needs a server"]
fn a_pusher_that_stalls_past_its_lease_cannot_discard_later_inserts() {
    let server = Server::start(IN_MEMORY);
    let mut stalls = 0;
    at_every_step(|trigger| {
        let mut first = client(&server).push(NAME, &old()).unwrap();
        let mut has_stalled = false;
        let result = relayed(&server, push_new, |_| {
            if trigger.fires() && expire_lease(&server) {
                has_stalled = first.insert("ada").unwrap();
            }
            Flow::Pass
        });
        if has_stalled {
            assert_fails!(result, Error::Interrupted(_));
            assert!(first.contains("ada").unwrap());
            stalls += 1;
        }
        assert_eq!(server.keys(SHARDS).len(), 3);
    });
    assert!(stalls > 3);
}

#[test]
#[ignore = "needs a server"]
fn a_create_that_another_overtakes_opens_the_other_filter() {
    let server = Server::start(IN_MEMORY);
    let mut overtaken = 0;
    at_every_step(|trigger| {
        server.run("FLUSHALL");
        let mut other = None;
        let call = |client: Client| client.create(NAME, CAPACITY, 0.01)?.insert("ada");
        let result = relayed(&server, call, |_| {
            // While the first holds the claim, the second would only wait for it.
            if trigger.fires() && !server.ask::<bool>(("HEXISTS", CATALOG, "claim")) {
                other = Some(client(&server).create(NAME, CAPACITY, 0.01).unwrap());
            }
            Flow::Pass
        });
        assert!(result.unwrap());
        if let Some(mut other) = other {
            assert!(other.contains("ada").unwrap());
            overtaken += 1;
        }
        assert_eq!(server.keys(SHARDS).len(), 3);
    });
    assert!(overtaken > 3);
}

#[test]
#[ignore = "needs a server"]
fn a_key_with_lines_in_several_shards_is_new_to_exactly_one_of_two_clients() {
    const SHARD_BITS: u64 = 255 * 512;
    let server = Server::start(IN_MEMORY);
    let builder = BlockedFilter::builder().capacity(20_000).fpr(1e-9);
    let shape = builder.seed(1).shape().unwrap();
    let shards_of = |key: &u64| {
        let shards = shape.positions(key).into_iter().map(|it| it / SHARD_BITS);
        shards.collect::<std::collections::BTreeSet<_>>().len()
    };
    let key = (0..1000).find(|key| shards_of(key) > 2).unwrap();
    at_every_step(|trigger| {
        let mut rival = client(&server).push(NAME, &local(shape, 0..0)).unwrap();
        let mut was_new_to_rival = false;
        let call = |client: Client| client.open(NAME)?.insert(&key);
        let was_new = relayed(&server, call, |_| {
            if trigger.fires() {
                was_new_to_rival = rival.insert(&key).unwrap();
            }
            Flow::Pass
        });
        assert_ne!(was_new.unwrap(), was_new_to_rival);
    });

    let mut filter = client(&server).open(NAME).unwrap();
    let (keys, mut was_new) = (list(0..19_000), vec![false; 19_000]);
    filter.insert_many_into(&keys, &mut was_new).unwrap();
    assert!(keys.iter().map(|&other| other != key).eq(was_new));
    assert!(filter.pull().unwrap() == local(shape, 0..19_000));
    assert_eq!(count_present(&mut filter, 0..40_000).unwrap(), 19_000);
    assert!(!filter.is_past_capacity().unwrap());
    filter.insert_many(&list(19_000..21_000)).unwrap();
    assert!(filter.is_past_capacity().unwrap());
    assert!(filter.describe().unwrap().estimated_len.abs_diff(21_000) < 200);
}
