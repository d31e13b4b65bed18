//! One healthy server.

use std::sync::Barrier;
use std::thread;

use maybeset::Layout;
use maybeset_valkey::IfExists;

use crate::*;

#[test]
#[ignore = "needs a server"]
fn it_is_the_blocked_filter_bit_for_bit_in_every_layout() {
    let server = Server::start(IN_MEMORY);
    let free = [1, 7, 16].map(|hashes| (Layout::Free, hashes));
    let lanes = Layout::ALL.map(|layout| layout.lanes().map(|hashes| (layout, hashes)));
    for (layout, hashes) in free.into_iter().chain(lanes.into_iter().flatten()) {
        // One line, one shard and a line, and lines too far apart to fetch together.
        for lines in [1, 256, 40_000] {
            let builder = BlockedFilter::builder().bits(512 * lines).hashes(hashes);
            let shape = builder.layout(layout).seed(lines).shape().unwrap();
            let mut local = shape.build().unwrap();
            let mut shared = client(&server).create_with_shape(NAME, shape).unwrap();

            let keys: Vec<_> = (0..1500_u64).map(|key| key * key % 1009).collect();
            let mut answers = vec![false; keys.len()];
            shared.insert_many_into(&keys, &mut answers).unwrap();
            assert!(keys.iter().map(|key| local.insert(key)).eq(answers.clone()));
            shared.contains_many(&list(0..1500), &mut answers).unwrap();
            assert!((0..1500).map(|key| local.contains(&key)).eq(answers));
            for key in ["ada", "", "ada"] {
                assert_eq!(shared.contains(key).unwrap(), local.contains(key));
                assert_eq!(shared.insert(key).unwrap(), local.insert(key));
            }
            assert!(shared.pull().unwrap() == local);
            assert!(client(&server).drop_filter(NAME).unwrap());
        }
    }
}

#[test]
#[ignore = "needs a server"]
fn the_layout_on_the_server_is_the_documented_one() {
    let server = Server::start(IN_MEMORY);
    let filter = local(shape(30_000, 1), 0..30_000);
    client(&server).push(NAME, &filter).unwrap();
    let (format, id, shard_lines, stored): (u64, u64, usize, Vec<u8>) = server.ask((
        "HMGET",
        CATALOG,
        ("format", "generation", "shard_lines", "shape"),
    ));
    assert_eq!((format, shard_lines), (2, 255));
    assert_eq!(stored, filter.shape().to_bytes());
    for (index, lines) in filter.as_bytes().chunks(64 * shard_lines).enumerate() {
        let shard: Vec<u8> = server.ask(("GET", format!("{CATALOG}#{id:x}.{index}")));
        assert!(shard == [lines, &id.to_be_bytes(), &[0; 8]].concat());
    }
}

#[test]
#[ignore = "needs a server"]
fn a_name_is_created_opened_replaced_and_dropped() {
    let server = Server::start(IN_MEMORY);
    let client = client(&server);
    let mut neighbour = client.create("names.2", 100, 0.01).unwrap();
    assert_fails!(client.open(NAME), Error::NotFound(_));
    assert!(!client.drop_filter(NAME).unwrap());

    let mut first = client.create(NAME, 1000, 0.01).unwrap();
    first.insert("ada").unwrap();
    first.insert_many::<u64>(&[]).unwrap();
    let mut again = client.create(NAME, 1000, 0.01).unwrap();
    assert!(first.was_created() && !again.was_created());
    assert!(again.contains("ada").unwrap());
    assert_fails!(client.create(NAME, 2000, 0.01), Error::Mismatch(_));
    // As when a later release chooses another layout for the same capacity and rate.
    let builder = BlockedFilter::builder().capacity(1000).fpr(0.01);
    let other_layout = builder.layout(Layout::Lanes16x32).shape().unwrap();
    assert_ne!(other_layout.geometry(), first.shape().geometry());
    assert_eq!(
        client
            .create_with_shape(NAME, other_layout)
            .unwrap()
            .shape(),
        first.shape()
    );
    let foreign = shape(1000, 1).hasher().hashed_many(&["ada"]);
    assert_fails!(
        first.contains_many_hashed(&foreign, &mut [false]),
        Error::Filter(_)
    );
    let own = first.shape().hasher().hashed_many(&["grace"]);
    first.insert_many_hashed(&own, None).unwrap();
    assert!(first.contains("grace").unwrap());
    assert_fails!(client.create("other", 1000, 0.0), Error::Filter(_));

    let filter = local(shape(5000, 1), 0..5000);
    let refused = client.push_with(NAME, &filter, IfExists::Fail, |_| {});
    assert_fails!(refused, Error::Exists(_));
    assert!(first.contains("ada").unwrap());
    client.push(NAME, &filter).unwrap();
    assert_fails!(first.contains("ada"), Error::Replaced(_));
    assert_fails!(first.insert_many(&list(0..5000)), Error::Replaced(_));
    assert_fails!(first.describe(), Error::Replaced(_));
    first.reopen().unwrap();
    assert_eq!(first.pull().unwrap().to_bytes(), filter.to_bytes());

    assert!(client.drop_filter(NAME).unwrap());
    assert_fails!(first.contains(&1), Error::NotFound(_));
    assert_fails!(first.insert(&1), Error::NotFound(_));
    assert!(neighbour.insert("ada").unwrap());
    assert!(client.drop_filter("names.2").unwrap());
    assert_eq!(server.keys("*"), [""; 0]);
}

#[test]
#[ignore = "needs a server"]
fn a_description_is_exact_when_small_and_close_when_sampled() {
    let server = Server::start(IN_MEMORY);
    // A sample has 3 million keys, so their number is known to 0.06% and the rate to 0.4%.
    for (keys, tolerance) in [(100_000, 0.0), (5_000_000, 0.02)] {
        let filter = local(shape(keys, 1), 0..keys);
        let described = client(&server).push(NAME, &filter).unwrap().describe();
        let described = described.unwrap();
        assert_eq!(described.shape, *filter.shape());
        assert_eq!(described.shards, server.keys(SHARDS).len() as u64);
        let ones: u32 = filter.as_bytes().iter().map(|byte| byte.count_ones()).sum();
        for ratio in [
            described.estimated_len as f64 / filter.estimated_len() as f64,
            described.current_fpr / filter.current_fpr(),
            described.fill / (f64::from(ones) / filter.shape().cells() as f64),
        ] {
            assert!((ratio - 1.0).abs() <= tolerance, "{described:?}");
        }
    }
}

#[test]
#[ignore = "needs a server"]
fn writers_that_create_and_insert_at_once_share_one_filter() {
    const KEYS: u64 = 5000;
    let server = Server::start(IN_MEMORY);
    let start = Barrier::new(4);
    let write = || {
        start.wait();
        let mut filter = client(&server).create(NAME, 1_000_000, 1e-9).unwrap();
        let mut was_new = vec![false; KEYS as usize];
        for (keys, was_new) in list(0..KEYS).chunks(50).zip(was_new.chunks_mut(50)) {
            filter.insert_many_into(keys, was_new).unwrap();
        }
        was_new
    };
    let answers = thread::scope(|scope| {
        let writers = [(); 4].map(|()| scope.spawn(write));
        writers.map(|writer| writer.join().unwrap())
    });
    for key in 0..KEYS as usize {
        assert_eq!(answers.iter().filter(|was_new| was_new[key]).count(), 1);
    }
    let pulled = client(&server).open(NAME).unwrap().pull().unwrap();
    assert!(pulled == local(*pulled.shape(), 0..KEYS));
}

#[test]
#[ignore = "needs a server"]
fn a_filter_can_be_larger_than_the_largest_string() {
    // Without the append-only file, which would put it all on the disk.
    let server = Server::start("appendonly no");
    let client = client(&server);
    let builder = BlockedFilter::builder().bits(8 * (520 << 20)).hashes(7);
    let mut local = local(builder.seed(1).shape().unwrap(), 0..10_000);
    assert!(local.as_bytes()[512 << 20..].iter().any(|&byte| byte != 0));

    let mut shared = client.push(NAME, &local).unwrap();
    // More keys than one round of commands takes.
    shared.insert_many(&list(10_000..80_000)).unwrap();
    local.insert_iter(10_000..80_000);
    find_all(&mut shared, 0..80_000).unwrap();
    assert_eq!(count_present(&mut shared, 80_000..90_000).unwrap(), 0);
    assert!(shared.pull().unwrap() == local);
    for shard in server.keys(SHARDS) {
        assert!(server.ask::<u64>(("STRLEN", shard)) <= 1 << 20);
    }
}

#[test]
#[ignore = "needs a server"]
fn creating_and_pushing_do_not_scan_the_database() {
    let server = Server::start(IN_MEMORY);
    client(&server).create("other", 1000, 0.01).unwrap();
    push_full(&client(&server), 1000);
    let commands: String = server.ask(("INFO", "commandstats"));
    assert!(commands.contains("cmdstat_eval") && !commands.contains("cmdstat_scan"));
}

#[test]
#[ignore = "needs a server"]
fn a_filter_that_ignores_case_does_so_for_every_client_and_after_a_rebuild() {
    let server = Server::start(IN_MEMORY);
    let client = client(&server);
    let builder = BlockedFilter::builder().capacity(1000).fpr(0.01);
    let mut filter = builder.ignore_ascii_case(true).build().unwrap();
    filter.insert("Ada");
    client.push(NAME, &filter).unwrap();
    assert_fails!(client.create(NAME, 1000, 0.01), Error::Mismatch(_));

    let mut shared = client.open(NAME).unwrap();
    assert!(shared.contains("ADA").unwrap() && !shared.insert("ada").unwrap());
    let mut rebuild = client.rebuild(NAME, 5000, 0.01).unwrap();
    rebuild.insert_many(&["aDa"]).unwrap();
    shared.insert_many(&["GRACE"]).unwrap();
    rebuild.finish().unwrap();
    let pulled = client.open(NAME).unwrap().pull().unwrap();
    assert!(pulled.contains("adA") && pulled.contains("Grace"));
}

#[test]
#[ignore = "needs a server"]
fn a_handle_learns_from_a_small_sample_that_others_have_overfilled_the_filter() {
    let server = Server::start(IN_MEMORY);
    for capacity in [2000, 1_000_000] {
        let nearly_full = local(shape(capacity, 1), 0..capacity / 100 * 96);
        let mut writer = client(&server).push(NAME, &nearly_full).unwrap();
        let mut reader = client(&server).open(NAME).unwrap();
        assert!(!reader.is_past_capacity().unwrap());
        writer
            .insert_many(&list(capacity..capacity / 100 * 108))
            .unwrap();
        server.run(("CONFIG", "RESETSTAT"));
        assert!(reader.is_past_capacity().unwrap());
        assert!(server.info::<u64>("total_net_output_bytes") < 32 << 10);
    }
}
