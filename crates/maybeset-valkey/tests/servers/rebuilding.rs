//! Rebuilds and merges, beside clients that go on inserting.

use crate::relay::{Flow, at_every_step, relayed};
use crate::*;

fn rebuild(client: Client) -> Result<(), Error> {
    let mut rebuild = client.rebuild(NAME, 60_000, 0.001)?;
    rebuild.insert_many(&list(50..100))?;
    rebuild.finish()
}

#[test]
#[ignore = "needs a server"]
fn a_rebuild_keeps_the_inserts_made_at_each_of_its_steps() {
    let server = Server::start(IN_MEMORY);
    let direct = client(&server);
    let (mut writer, mut reader) = (push_roomy(&direct), direct.open(NAME).unwrap());
    // The caller's store has the keys from before the rebuild began.
    let (mut stored, mut key) = (1000, 1000);
    let (began, has_begun) = std::sync::mpsc::channel();
    let (supply, supplied) = std::sync::mpsc::channel();
    let call = move |client: Client| {
        let mut rebuild = client.rebuild(NAME, 60_000, 0.001)?;
        began.send(()).unwrap();
        rebuild.insert_many(&list(50..100))?;
        rebuild.insert_many(&list(1000..supplied.recv().unwrap()))?;
        rebuild.finish()
    };
    let result = relayed(&server, call, |_| {
        if has_begun.try_recv().is_ok() {
            stored = key;
            supply.send(stored).unwrap();
        }
        assert!(writer.insert(&key).unwrap() && !writer.insert(&key).unwrap());
        key += 1;
        find_all(&mut reader, 1000..key).unwrap();
        Flow::Pass
    });
    result.unwrap();
    assert!(key > stored + 10);

    let builder = BlockedFilter::builder().capacity(60_000).fpr(0.001).seed(1);
    let mut expected = local(builder.shape().unwrap(), 50..100);
    expected.insert_iter(1000..key);
    assert!(reader.pull().unwrap() == expected);
    assert_eq!(
        server.keys(SHARDS).len() as u64,
        reader.describe().unwrap().shards
    );
    assert!(!direct.create(NAME, 30_000, 0.01).unwrap().was_created());
}

#[test]
#[ignore = "needs a server"]
fn an_insert_that_a_rebuild_overtakes_is_new_once_and_leaves_nothing() {
    let server = Server::start(IN_MEMORY);
    for finishes in [false, true] {
        at_every_step(|trigger| {
            push_roomy(&client(&server));
            let mut unfinished = None;
            let call = |client: Client| client.open(NAME)?.insert("ada");
            let was_new = relayed(&server, call, |_| {
                if trigger.fires() {
                    let begun = client(&server).rebuild(NAME, 60_000, 0.001).unwrap();
                    match finishes {
                        true => begun.finish().unwrap(),
                        false => unfinished = Some(begun),
                    }
                }
                Flow::Pass
            });
            assert!(was_new.unwrap());
            drop(unfinished);
            let mut filter = client(&server).open(NAME).unwrap();
            assert_eq!(
                server.keys(SHARDS).len() as u64,
                filter.describe().unwrap().shards
            );
        });
    }
}

#[test]
#[ignore = "needs a server"]
fn a_rebuilder_that_dies_harms_nobody() {
    let server = Server::start(IN_MEMORY);
    let direct = client(&server);
    at_every_step(|trigger| {
        let mut filter = push_roomy(&direct);
        assert_eq!(server.keys(SHARDS).len(), 3);
        _ = relayed(&server, rebuild, |_| match trigger.fires() {
            true => Flow::Cut,
            false => Flow::Pass,
        });
        assert!(filter.insert(&100).unwrap());
        find_all(&mut filter, 50..101).unwrap();
        if server.ask(("HEXISTS", CATALOG, "until")) {
            assert_fails!(rebuild(direct.clone()), Error::Busy(_));
            server.run(("HSET", CATALOG, "until", 1));
        }
    });
}

#[test]
#[ignore = "needs a server"]
fn a_slow_rebuild_finishes_unless_another_has_taken_its_place() {
    let server = Server::start(IN_MEMORY);
    let client = client(&server);
    let mut filter = push_roomy(&client);
    let slow = client.rebuild(NAME, 1000, 0.01).unwrap();
    server.run(("HSET", CATALOG, "until", 1));
    filter.insert("ada").unwrap();
    slow.finish().unwrap();
    assert!(filter.contains("ada").unwrap());

    let mut slow = client.rebuild(NAME, 1000, 0.01).unwrap();
    server.run(("HSET", CATALOG, "until", 1));
    let quick = client.rebuild(NAME, 2000, 0.01).unwrap();
    assert_fails!(slow.insert_many(&["ada"]), Error::Interrupted(_));
    assert_fails!(slow.finish(), Error::Interrupted(_));
    quick.finish().unwrap();
    assert_eq!(server.keys(SHARDS).len(), 1);
}

#[test]
#[ignore = "needs a server"]
fn a_rebuild_restores_a_stopped_or_wiped_filter_but_not_across_another_loss() {
    let mut server = Server::start(IN_MEMORY);
    let client = client(&server);
    let mut first = client.rebuild(NAME, 1000, 0.01).unwrap();
    let mut filter = client.create(NAME, 1000, 0.01).unwrap();
    assert_stopped(&mut filter, &client, "has not finished");
    filter.insert_many(&list(0..50)).unwrap();
    first.insert_many(&list(50..100)).unwrap();
    first.finish().unwrap();
    find_all(&mut filter, 0..100).unwrap();

    let mut doomed = client.rebuild(NAME, 1000, 0.01).unwrap();
    server.run("SAVE");
    doomed.insert_many(&list(0..100)).unwrap();
    server.restart();
    client.trust(NAME).unwrap();
    _ = doomed.insert_many(&[0]);
    assert_fails!(doomed.finish(), Error::Interrupted(_));

    server.run("SAVE");
    server.restart();
    assert_stopped(&mut filter, &client, "restarted");
    rebuild(client).unwrap();
    find_all(&mut filter, 50..100).unwrap();
}

#[test]
#[ignore = "needs a server"]
fn a_merge_keeps_the_inserts_made_at_each_of_its_steps() {
    let server = Server::start(IN_MEMORY);
    let direct = client(&server);
    let mut writer = push_roomy(&direct);
    let mut copy = writer.pull().unwrap();
    copy.insert_iter(100..5000);
    let mut key = 5000;
    let call = |client: Client| client.open(NAME)?.merge(&copy);
    let result = relayed(&server, call, |_| {
        writer.insert_many(&list(key..key + 20)).unwrap();
        key += 20;
        Flow::Pass
    });
    result.unwrap();
    assert!(writer.pull().unwrap() == local(*copy.shape(), 0..key));
    assert_eq!(server.keys("*").len(), 1 + 2 + 3);

    assert_fails!(
        writer.merge(&local(shape(30_000, 2), 0..1)),
        Error::Filter(_)
    );
    let rebuild = direct.rebuild(NAME, 100, 0.01).unwrap();
    assert_fails!(writer.merge(&copy), Error::Busy(_));
    drop(rebuild);
    server.run(("DEL", &server.keys(SHARDS)[0]));
    assert_fails!(writer.merge(&copy), Error::LostShard(_));
    assert_fails!(direct.trust(NAME), Error::LostShard(_));
}
