//! URLs, names, passwords and permissions.

use crate::*;

const PASSWORD: &str = "s3cret";

#[track_caller]
fn assert_discreet(error: &Error) {
    let text = format!("{error} {error:?}");
    assert!(!text.contains(PASSWORD), "{text}");
}

#[test]
fn a_bad_url_is_refused_without_being_repeated() {
    for url in [
        ":s3cret@127.0.0.1",
        "http://:s3cret@127.0.0.1",
        "redis://user:s3cret",
        "redis://:s3cret@",
        "redis://:s3cret@127.0.0.1:99999",
        "redis://:s3cret@127.0.0.1/first",
        "redis://s3cret:1/2@127.0.0.1",
        "redis://s3cret:1#2@127.0.0.1",
        "redis://s3cret:1?2@127.0.0.1",
    ] {
        let error = Client::new(url).unwrap_err();
        assert!(matches!(error, Error::Url(_)), "{url}");
        assert_discreet(&error);
    }
    for url in ["valkey://:s3cret@127.0.0.1/2", "redis://ada:s3cret@[::1]:1"] {
        assert!(!format!("{:?}", Client::new(url).unwrap()).contains(PASSWORD));
    }
    let tls = Client::new("rediss://127.0.0.1");
    assert_eq!(tls.is_ok(), cfg!(feature = "tls"));
}

#[test]
#[ignore = "needs a server"]
fn a_bad_name_is_refused_without_being_repeated() {
    let server = Server::start(IN_MEMORY);
    let long = "a".repeat(201);
    for name in ["", "{a}", "a*", "a#1", "a\r\nb", "redis://s3cret", &long] {
        let error = client(&server).create(name, 100, 0.01).unwrap_err();
        assert!(matches!(error, Error::Name), "{name}");
        assert_discreet(&error);
    }
    for name in ["app:users/2027-01_a.b", "größe", &long[1..]] {
        client(&server).create(name, 100, 0.01).unwrap();
    }
}

#[test]
#[ignore = "needs a server"]
fn a_password_is_used_and_never_shown() {
    let with_login = |server: &Server, login: &str, rest: &str| {
        Client::new(&format!("redis://{login}127.0.0.1:{}{rest}", server.port)).unwrap()
    };
    let mut server = Server::start("appendonly no\nrequirepass s3cret/1");
    let right = with_login(&server, ":s3cret%2F1@", "/3");
    push_full(&right, 100);
    let given_apart = with_login(&server, "", "/3").password("s3cret/1");
    find_all(&mut given_apart.open(NAME).unwrap(), 0..100).unwrap();
    let other_database = with_login(&server, ":s3cret%2F1@", "");
    assert_fails!(other_database.open(NAME), Error::NotFound(_));

    // This server repeats the arguments of a command that it does not know.
    let echoing = Server::start("rename-command AUTH \"\"\nrename-command HELLO \"\"");
    for server in [&server, &echoing] {
        for login in [":s3cret@", "ada:s3cret@"] {
            for rest in ["", "?protocol=resp3"] {
                let refused = with_login(server, login, rest).open(NAME);
                assert_fails!(refused, Error::Login(_));
            }
        }
    }
    assert_fails!(client(&server).open(NAME), Error::Login(_));
    server.kill();
    assert_discreet(&right.open(NAME).unwrap_err());
}

#[test]
#[ignore = "needs a server"]
fn the_documented_commands_are_enough() {
    let reading = "~maybeset:* +info +select +client|info +cluster|slots +cluster|nodes +asking \
                   +hgetall +hmget +getrange";
    let inserting = format!("{reading} +bitfield +time +wait +unlink +eval +hset +config|get");
    let managing = format!("{inserting} +hdel +set +setrange +bitop +scan");
    let mut server = Server::start(&format!(
        "appendfsync always\nuser reader on >pw {reading}\nuser writer on >pw {inserting}\nuser owner on >pw {managing}"
    ));
    let [reader, writer, owner] = ["reader", "writer", "owner"].map(|user| {
        Client::new(&format!("redis://{user}:pw@127.0.0.1:{}/2", server.port)).unwrap()
    });
    owner.create(NAME, 100, 0.01).unwrap();
    push_full(&owner, 100);
    let mut filter = owner.open(NAME).unwrap();
    filter.merge(&local(*filter.shape(), 0..1)).unwrap();
    owner.rebuild(NAME, 200, 0.01).unwrap().finish().unwrap();
    writer.trust(NAME).unwrap();
    writer.open(NAME).unwrap().insert("ada").unwrap();
    server.restart();
    let mut filter = reader.open(NAME).unwrap();
    assert!(filter.contains("ada").unwrap() && filter.pull().unwrap().contains("ada"));
    assert_fails!(filter.insert("ada"), Error::Refused { .. });
    assert!(owner.drop_filter(NAME).unwrap());
}

#[test]
#[cfg(unix)]
#[ignore = "needs a server"]
fn a_unix_socket_works() {
    let server = Server::start("appendonly no\nunixsocket socket");
    let (_, directory): (String, String) = server.ask(("CONFIG", "GET", "dir"));
    let client = Client::new(&format!("unix://{directory}/socket")).unwrap();
    find_all(&mut push_full(&client, 100), 0..100).unwrap();
}
