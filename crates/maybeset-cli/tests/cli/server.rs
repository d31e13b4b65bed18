//! `push`, `pull`, `trust`, `drop`, and the commands that take a URL. The ignored tests start real servers.

use std::thread;

use maybeset_test_servers::{Cluster, Server};

use crate::sandbox::{Sandbox, names};

/// A directory with `f.mset`, which has the first 1000 names, and room for `capacity`.
fn with_filter(capacity: u32) -> Sandbox {
    let dir = Sandbox::new();
    let build = format!("build -o f.mset --capacity {capacity} --seed 1");
    dir.ok(&build, names(0..1000));
    dir
}

/// Pushes `f.mset`, and returns the words that name it there.
fn push(dir: &Sandbox, url: &str) -> String {
    let target = format!("{url} --name names");
    dir.ok(&format!("push f.mset {target}"), "");
    target
}

#[test]
fn mistakes_are_named_without_showing_a_password() {
    let dir = with_filter(1000);
    dir.ok("build -o grows.mset --kind scalable", "ada\n");
    for url in [
        "redis://:s3cret@127.0.0.1:0/1",
        "unix:///no/socket?pass=s3cret",
    ] {
        for (command, cause) in [
            ("check URL", "--name"),
            ("push f.mset URL", "--name"),
            ("trust URL", "--name"),
            ("drop URL", "--name"),
            (
                "push f.mset URL --name names --force --merge",
                "cannot be used with",
            ),
            ("info f.mset --name names", "needs a URL"),
            ("add f.mset --accept-data-loss", "--name"),
            ("push grows.mset URL --name names", "--kind blocked"),
            ("push URL f.mset --name names", "bad server URL"),
            ("info URL --name URL", "name must be"),
            ("info f.mset URL", "unexpected argument"),
            ("info f.mset --timeout=URL", "invalid value"),
            ("remove URL", "***"),
            ("check f.mset URL", "***"),
            ("build -o URL", "***"),
        ] {
            let message = dir.fails(&command.replace("URL", url), "", cause);
            assert!(!message.contains("s3cret"), "{message}");
        }
    }
}

#[test]
#[ignore = "needs a server"]
fn a_pushed_filter_behaves_as_its_file_does() {
    let (dir, server) = (with_filter(50_000), Server::start(""));
    let target = push(&dir, &server.url());
    dir.fails(&format!("push f.mset {target}"), "", "--force");
    for filter in [&target, "f.mset"] {
        dir.ok(&format!("add {filter}"), names(500..30_000));
    }
    let [there, here] = [&target, "f.mset"].map(|filter| {
        let passed = dir.ok(&format!("check {filter}"), names(0..60_000));
        (passed, dir.info(filter))
    });
    assert!(there.0 == here.0);
    for (field, value) in here.1.as_object().unwrap() {
        assert_eq!(&there.1[field], value, "{field}");
    }
    assert_eq!(there.1["shards"], server.keys("*#*").len());
    dir.exits(1, &format!("check {target} --key ada"), "");

    dir.fails(&format!("pull {target} -o f.mset"), "", "--force");
    dir.ok(&format!("pull {target} -o copy.mset"), "");
    assert!(dir.read("copy.mset") == dir.read("f.mset"));

    server.run(("DEL", server.keys("*#*")));
    for command in ["check -v", "add", "info", "pull -o lost.mset"] {
        dir.fails(&format!("{command} {target}"), "user1\n", "evicted");
    }
    dir.ok(&format!("push f.mset {target} --force"), "");
    dir.assert_holds(&target, &names(0..30_000));
}

#[test]
#[ignore = "needs a server"]
fn add_stops_before_it_overfills_a_shared_filter() {
    let (dir, server) = (with_filter(2000), Server::start(""));
    let target = push(&dir, &server.url());
    let add = format!("add {target}");
    dir.ok(&add, names(0..2000).repeat(5));
    dir.fails(&add, names(0..20_000), "too many keys");
    assert!(dir.info(&target)["current_fpr"].as_f64().unwrap() < 0.025);
    dir.ok(&add, names(0..2000));
}

#[test]
#[cfg(unix)]
#[ignore = "needs a server"]
fn commands_survive_being_suspended_while_they_wait_for_the_server() {
    use std::io::Write;
    use std::time::Duration;

    use maybeset_test_servers::wait_until;

    use crate::survival::send;

    let (dir, server) = (with_filter(2000), Server::start(""));
    let target = push(&dir, &server.url());
    for command in ["add", "check"] {
        server.run(("CONFIG", "RESETSTAT"));
        let mut child = dir.command(&format!("{command} {target}")).spawn().unwrap();
        wait_until("it has opened the filter", || {
            (server.ask::<String>(("INFO", "commandstats"))).contains("hgetall")
        });
        server.run(("CLIENT", "PAUSE", 1500));
        child.stdin.take().unwrap().write_all(b"ada\n").unwrap();
        for signal in ["STOP", "CONT"] {
            thread::sleep(Duration::from_millis(400));
            send(signal, &child);
        }
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}

#[test]
#[ignore = "needs a server"]
fn a_password_is_asked_for() {
    let dir = with_filter(2000);
    let server = Server::start("appendonly no\nrequirepass s3cret");
    let bare = format!("{} --name names", server.url());
    let target = bare.replace("//", "//:s3cret@");
    dir.ok(&format!("push f.mset {target}"), "");
    dir.ok(
        &format!("add {target} --accept-data-loss --no-replica-wait"),
        "ada\n",
    );
    let check = format!("check {bare} --key ada");
    dir.fails(&check, "", "password");
    let mut check = dir.command(&check);
    let output = check.env("MAYBESET_PASSWORD", "s3cret").output().unwrap();
    assert_eq!(output.stdout, b"ada\n");
}

#[test]
#[ignore = "needs a server"]
fn a_filter_that_may_have_lost_keys_stops_until_it_is_trusted_or_dropped() {
    let (dir, mut server) = (with_filter(5000), Server::start("appendonly no"));
    let target = push(&dir, &server.url());
    server.run("SAVE");
    dir.ok(&format!("add {target}"), names(1000..2000));
    server.restart();
    for command in ["check -v", "info", "pull -o lost.mset"] {
        dir.fails(
            &format!("{command} {target}"),
            names(0..2000),
            "maybeset trust",
        );
    }
    let added = dir.run(&format!("add {target}"), names(1000..2000));
    assert!(added.status.success());
    assert!(
        String::from_utf8(added.stderr)
            .unwrap()
            .contains("maybeset trust")
    );
    dir.ok(&format!("push f.mset {target} --merge"), "");
    dir.fails(&format!("check {target}"), names(0..2000), "restarted");
    dir.ok(&format!("trust {target}"), "");
    dir.assert_holds(&target, &names(0..2000));

    dir.ok(&format!("drop {target}"), "");
    assert_eq!(server.keys("*"), [""; 0]);
    for command in ["drop", "trust", "push f.mset --merge"] {
        dir.fails(&format!("{command} {target}"), "", "no filter named names");
    }
}

#[test]
#[ignore = "needs a server"]
fn a_merge_keeps_what_others_added_and_does_not_overfill() {
    let (dir, server) = (with_filter(3000), Server::start("appendonly no"));
    let target = push(&dir, &server.url());
    dir.ok(&format!("add {target}"), names(1000..2000));
    dir.ok("add f.mset", names(2000..3000));
    dir.ok(&format!("push f.mset {target} --merge"), "");
    dir.assert_holds(&target, &names(0..3000));

    let before = dir.info(&target);
    for (seed, cause) in [(1, "too many keys"), (2, "seed")] {
        dir.ok(
            &format!("build -o {seed}.mset --capacity 3000 --seed {seed}"),
            names(3000..6000),
        );
        dir.fails(&format!("push {seed}.mset {target} --merge"), "", cause);
    }
    assert_eq!(dir.info(&target), before);
}

#[test]
#[ignore = "needs a server"]
fn two_processes_share_a_filter_through_a_cluster() {
    let (dir, mut cluster) = (with_filter(100_000), Cluster::start());
    push(&dir, &cluster.url());
    let [first, second, third] =
        [0, 1, 2].map(|node| format!("{} --name names", cluster.nodes[node].url()));
    thread::scope(|scope| {
        scope.spawn(|| dir.ok(&format!("add {first}"), names(0..55_000)));
        dir.ok(&format!("add {second}"), names(45_000..100_000));
    });
    dir.assert_holds(&third, &names(0..100_000));
    assert_eq!(dir.info(&third)["nodes"], 3);
    let passed = dir.ok(&format!("check {third} -c"), names(100_000..300_000));
    let passed: f64 = passed.trim().parse().unwrap();
    // 1% of 200,000, within five standard deviations.
    assert!((passed - 2000.0).abs() <= 5.0 * 2000_f64.sqrt(), "{passed}");

    cluster.nodes[1].kill();
    let output = dir.run(&format!("check {first} -v"), names(0..100_000));
    assert_eq!((output.status.code(), output.stdout), (Some(2), vec![]));
}

/// Makes `NAME.crt` and `NAME.key` for a host, and returns the settings of a server that uses them.
#[cfg(feature = "tls")]
fn certify(dir: &Sandbox, name: &str, host: &str) -> String {
    let request = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN={name} \
         -addext subjectAltName={host} -addext basicConstraints=critical,CA:FALSE \
         -keyout {name}.key -out {name}.crt"
    );
    let mut openssl = std::process::Command::new("openssl");
    openssl.args(request.split(' ')).current_dir(dir.path(""));
    assert!(openssl.output().unwrap().status.success());
    let [certificate, key] = ["crt", "key"].map(|kind| dir.path(&format!("{name}.{kind}")));
    format!(
        "appendonly no\ntls-port TLS_PORT\ntls-auth-clients no\ntls-cert-file {certificate:?}\n\
         tls-ca-cert-file {certificate:?}\ntls-key-file {key:?}"
    )
}

#[test]
#[cfg(feature = "tls")]
#[ignore = "needs a server and openssl"]
fn a_tls_cluster_that_announces_addresses_is_reached_by_its_host_names() {
    let dir = with_filter(100_000);
    let tls = certify(&dir, "server", "DNS:localhost");
    let cluster = Cluster::start_with(&format!(
        "{tls}\ntls-cluster yes\ncluster-announce-hostname localhost"
    ));
    let url = format!("rediss://localhost:{}", cluster.nodes[0].tls_port);
    let run = |command: &str| {
        let mut command = dir.command(&format!("{command} {url} --name names"));
        let output = command.env("SSL_CERT_FILE", "server.crt").output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    run("push f.mset");
    // A redirect names an address too.
    let from = (0..3)
        .find(|&node| !cluster.nodes[node].keys("*#*").is_empty())
        .unwrap();
    let (shard, to) = (&cluster.nodes[from].keys("*#*")[0], (from + 1) % 3);
    cluster.begin_move(shard, from, to);
    let port = cluster.nodes[to].tls_port;
    cluster.nodes[from].run(("MIGRATE", "127.0.0.1", port, shard, 0, 5000));
    run("pull -o copy.mset");
    assert!(dir.read("copy.mset") == dir.read("f.mset"));
}

#[test]
#[cfg(feature = "tls")]
#[ignore = "needs a server and openssl"]
fn tls_works_and_checks_the_certificate() {
    let dir = with_filter(2000);
    certify(&dir, "other", "IP:127.0.0.1");
    let server = Server::start(&certify(&dir, "server", "IP:127.0.0.1"));
    let run = |command: &str, host: &str, trusted: &str| {
        let port = server.tls_port;
        let mut command = dir.command(&format!("{command} rediss://{host}:{port} --name names"));
        command.env("SSL_CERT_FILE", trusted).output().unwrap()
    };
    for command in ["push f.mset", "check --key user1", "pull -o copy.mset"] {
        let output = run(command, "127.0.0.1", "server.crt");
        assert!(output.status.success(), "{output:?}");
    }
    assert!(dir.read("copy.mset") == dir.read("f.mset"));
    for (host, trusted) in [("127.0.0.1", "other.crt"), ("localhost", "server.crt")] {
        let message = String::from_utf8(run("info", host, trusted).stderr).unwrap();
        assert!(message.contains("certificate"), "{message}");
    }
}
