//! A filter that release 0.1.0 stored. Its files in `tests/format-1` are never made again.
//!
//! That release pushed `user0` to `user9999`, and then added up to `user11999`. `dump.rdb` is a
//! snapshot of Redis 7.0 after that, and `false-positives.txt` is what the release's `check` printed
//! of the next 8,000 names.

use std::fs;

use crate::*;

fn names(range: Range<u64>) -> Vec<String> {
    range.map(|number| format!("user{number}")).collect()
}

fn start_with_stored_filter(settings: &str) -> Server {
    let mut server = Server::start(&format!("{IN_MEMORY}\n{settings}"));
    let snapshot = include_bytes!("../format-1/dump.rdb");
    fs::write(server.path("dump.rdb"), snapshot).unwrap();
    server.restart();
    server
}

fn present(filter: &mut SharedFilter, range: Range<u64>) -> Vec<String> {
    let names = names(range);
    let mut answers = vec![false; names.len()];
    filter.contains_many(&names, &mut answers).unwrap();
    let found = names.into_iter().zip(answers).filter(|(_, answer)| *answer);
    found.map(|(name, _)| name).collect()
}

#[test]
#[ignore = "needs a server"]
fn it_gives_the_same_answers_takes_inserts_and_is_guarded_from_then_on() {
    let mut server = start_with_stored_filter("");
    let client = client(&server);
    let mut filter = client.create(NAME, 14_000, 0.01).unwrap();
    assert_eq!(present(&mut filter, 0..12_000), names(0..12_000));
    let false_positives = include_str!("../format-1/false-positives.txt");
    assert!(
        present(&mut filter, 12_000..20_000)
            .iter()
            .eq(false_positives.lines())
    );
    assert_eq!(server.info::<u64>("rdb_changes_since_last_save"), 0);

    assert!(filter.insert("ada").unwrap());
    assert!(client.open(NAME).unwrap().contains("ada").unwrap());
    // Clients of that release can go on using it.
    assert_eq!(server.ask::<u64>(("HGET", CATALOG, "format")), 1);
    server.run("SAVE");
    server.restart();
    assert_stopped(&mut filter, &client, "restarted");

    let mut rebuild = client.rebuild(NAME, 50_000, 0.01).unwrap();
    rebuild.insert_many(&names(0..12_000)).unwrap();
    rebuild.finish().unwrap();
    assert_eq!(present(&mut filter, 0..12_000), names(0..12_000));
}

/// That release's inserts fail while `until` is in the future, and its lookups ignore it.
#[test]
#[ignore = "needs a server"]
fn its_writers_are_shut_out_only_once_they_could_break_a_promise() {
    let server = start_with_stored_filter("");
    let is_fenced = || server.ask::<Option<u64>>(("HGET", CATALOG, "until")) > Some(1 << 50);
    let client = client(&server);
    let mut filter = client.open(NAME).unwrap();
    filter.insert("ada").unwrap();
    assert!(!is_fenced());
    let _replica = server.start_replica(IN_MEMORY);
    filter.insert("grace").unwrap();
    assert!(is_fenced());

    // They would have written to the old generation alone since the lease ended.
    let rebuild = client.rebuild(NAME, 50_000, 0.01).unwrap();
    server.run(("HSET", CATALOG, "until", 1));
    assert_fails!(rebuild.finish(), Error::Interrupted(_));
    assert!(is_fenced());
    assert!(filter.insert("alan").unwrap());
}

#[test]
#[ignore = "needs a server"]
fn its_permissions_are_enough_to_look_up_and_to_insert_once_it_is_trusted() {
    let server = start_with_stored_filter(
        "user ada on >pw ~maybeset:* +info +cluster|slots +asking +hgetall +hmget +getrange \
         +bitfield +time +wait +unlink",
    );
    let ada = Client::new(&format!("redis://ada:pw@127.0.0.1:{}", server.port)).unwrap();
    let mut filter = ada.open(NAME).unwrap();
    assert_eq!(present(&mut filter, 0..100), names(0..100));
    assert_fails!(filter.insert("ada"), Error::Refused { .. });
    client(&server).trust(NAME).unwrap();
    assert!(filter.insert("ada").unwrap());
}

#[test]
#[ignore = "needs a server"]
fn its_snapshot_is_replaced_before_the_first_insert() {
    for is_trusted_first in [false, true] {
        let mut server = start_with_stored_filter("save 3600 1");
        let client = client(&server);
        if is_trusted_first {
            client.trust(NAME).unwrap();
        }
        let mut filter = client.open(NAME).unwrap();
        filter.insert("ada").unwrap();
        server.restart();
        assert_stopped(&mut filter, &client, "restarted");
    }
}
