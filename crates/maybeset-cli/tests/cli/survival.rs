//! Signals, closed pipes and failed writes.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use crate::sandbox::{BINARY, Sandbox, names};

pub fn send(signal: &str, child: &Child) {
    let kill = format!("kill -{signal} {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
}

fn end_with(signal: i32, child: &mut Child) {
    send(&signal.to_string(), child);
    assert_eq!(child.wait().unwrap().signal(), Some(signal));
}

/// Starts a command with far more to print than a pipe holds, and reads one line.
fn start_printing(dir: &Sandbox, arguments: &str) -> (Child, impl Read + use<>, String) {
    dir.write("lines.txt", names(0..200_000));
    let mut child = dir
        .command(&format!("{arguments} lines.txt"))
        .spawn()
        .unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    let mut printed = String::new();
    stdout.read_line(&mut printed).unwrap();
    (child, stdout, printed)
}

#[test]
fn a_signal_saves_the_state() {
    for signal in [1, 2, 15] {
        let dir = Sandbox::new();
        let mut dedupe = dir.converse("dedupe --fpr 1e-9 --state seen");
        assert_eq!(dedupe.ask("a\nunfinished"), "a");
        end_with(signal, &mut dedupe.child);
        assert_eq!(
            dir.ok("dedupe --fpr 1e-9 --state seen", "a\nunfinished\n"),
            "unfinished\n"
        );
    }
}

#[test]
fn a_signal_during_a_stalled_write_records_only_what_was_written() {
    let dir = Sandbox::new();
    let (mut child, mut stdout, mut printed) =
        start_printing(&dir, "dedupe --fpr 1e-10 --state seen");
    end_with(15, &mut child);
    stdout.read_to_string(&mut printed).unwrap();
    let recorded = String::from_utf8(dir.run("check seen lines.txt", "").stdout).unwrap();
    assert!(printed.len() < names(0..200_000).len());
    assert!(printed.starts_with(&recorded));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let dir = Sandbox::new();
    dir.ok("build -o empty --capacity 1", "");
    for arguments in [
        "check -v empty",
        "dedupe --fpr 1e-9",
        "dedupe --fpr 1e-9 --state seen",
    ] {
        let (child, stdout, _) = start_printing(&dir, arguments);
        drop(stdout);
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), &*output.stderr),
            (Some(0), &b""[..]),
            "{arguments}"
        );
    }
}

#[test]
fn lines_that_a_closed_pipe_refused_are_not_recorded() {
    let dir = Sandbox::new();
    dir.write("lines.txt", names(0..1000));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    dir.command("dedupe --fpr 1e-9 --state seen lines.txt")
        .stdout(writer)
        .status()
        .unwrap();
    assert_eq!(
        dir.ok("dedupe --fpr 1e-9 --state seen lines.txt", ""),
        names(0..1000)
    );
}

/// A shell script in the sandbox, in which `$0` is the binary.
fn shell(dir: &Sandbox, script: &str) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", script, BINARY])
        .current_dir(dir.path(""));
    command
}

#[cfg(target_os = "linux")]
#[test]
fn nothing_is_recorded_if_the_reader_leaves_lines_in_the_pipe() {
    for count in [1000, 200_000] {
        let dir = Sandbox::new();
        dir.write("lines.txt", names(0..count));
        let arguments = "dedupe --fpr 1e-10 --state seen lines.txt";
        let mut child = dir.command(arguments).spawn().unwrap();
        child
            .stdout
            .take()
            .unwrap()
            .read_exact(&mut [0; 100])
            .unwrap();
        assert!(child.wait().unwrap().success());
        assert!(dir.ok(arguments, "") == names(0..count));
        assert_eq!(dir.ok(arguments, ""), "");
    }
}

#[test]
fn an_output_that_reaches_nobody_is_refused() {
    let dir = Sandbox::new();
    dir.write("lines.txt", "ada\n");
    dir.write("other.txt", "");
    dir.ok("dedupe --fpr 1e-9 --state seen", "bob\n");
    let dedupe = "\"$0\" dedupe --fpr 1e-9 --state seen lines.txt";
    let before = dir.read("seen");
    for (redirection, cause) in [
        (">&-", "closed"),
        ("1< other.txt", "read-only"),
        (">> seen", "both"),
    ] {
        let output = shell(&dir, &format!("{dedupe} {redirection}"))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2), "{redirection}");
        assert!(String::from_utf8(output.stderr).unwrap().contains(cause));
        assert!(dir.read("seen") == before, "{redirection}");
    }
    shell(&dir, &format!("{dedupe} > /dev/null"))
        .status()
        .unwrap();
    dir.assert_holds("seen", "ada\nbob\n");
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let dir = Sandbox::new();
    let mut child = shell(
        &dir,
        "trap '' INT HUP; exec \"$0\" dedupe --fpr 1e-9 --state seen",
    )
    .stdin(Stdio::piped())
    .stdout(Stdio::piped())
    .spawn()
    .unwrap();
    child.stdin.as_ref().unwrap().write_all(b"a\n").unwrap();
    child
        .stdout
        .as_mut()
        .unwrap()
        .read_exact(&mut [0; 2])
        .unwrap();
    send("INT", &child);
    send("HUP", &child);
    let _still_open = child.stdin.take();
    end_with(15, &mut child);
}

#[test]
fn the_filter_itself_is_never_locked() {
    let dir = Sandbox::new();
    let mut dedupe = dir.converse("dedupe --fpr 1e-9 --state seen");
    dedupe.ask("a\n");
    let lock = |name| fs::File::open(dir.path(name)).unwrap().try_lock();
    assert!(lock("seen").is_ok() && lock(".maybeset-seen.lock").is_err());
    end_with(15, &mut dedupe.child);
    assert_eq!(dir.files(), ["seen"]);
}

#[test]
fn a_file_that_is_cut_between_the_passes_is_an_error() {
    let dir = Sandbox::new();
    dir.write("next.txt", "ada\n");
    dir.write("lines.txt", names(0..500_000));
    // The second pass stalls on the full pipe, long before it opens the second file.
    let mut child = dir
        .command("dedupe --fpr 1e-6 lines.txt next.txt")
        .spawn()
        .unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    dir.write("next.txt", "");
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(
        output
            .stderr
            .starts_with(b"maybeset: next.txt: was replaced or cut")
    );
}

#[test]
fn a_write_that_fails_or_is_killed_leaves_the_old_file() {
    let dir = Sandbox::new();
    dir.ok("build -o f --capacity 1M", "ada\n");
    dir.write("new.txt", "bob\n");
    let before = dir.read("f");
    // Past the size limit, a write fails as on a full disk, or kills if its signal is not ignored.
    for (setup, code) in [("trap '' XFSZ", Some(2)), ("ulimit -c 0", None)] {
        for arguments in ["add f new.txt", "build new.txt -o f --force --capacity 1M"] {
            let script = format!("{setup}; ulimit -f 64; exec \"$0\" {arguments}");
            let output = Command::new("sh")
                .args(["-c", &script, BINARY])
                .current_dir(dir.path(""))
                .output()
                .unwrap();
            assert_eq!(output.status.code(), code, "{script}");
            assert!(dir.read("f") == before, "{script}");
            assert!(
                code.is_none() || dir.files() == ["f", "new.txt"],
                "{script}"
            );
        }
    }
}

#[test]
fn an_update_keeps_permissions_and_links() {
    let dir = Sandbox::new();
    let mode = |name| fs::metadata(dir.path(name)).unwrap().permissions().mode() & 0o777;
    dir.ok("build -o f", "ada\n");
    dir.write("ordinary", "");
    assert_eq!(mode("f"), mode("ordinary"));

    fs::set_permissions(dir.path("f"), Permissions::from_mode(0o640)).unwrap();
    symlink("f", dir.path("link")).unwrap();
    dir.ok("add link", "bob\n");
    dir.assert_holds("f", "ada\nbob\n");
    assert_eq!(mode("f"), 0o640);
}

#[test]
fn a_command_does_not_read_its_own_output() {
    let dir = Sandbox::new();
    dir.write("lines.txt", "ada\n");
    dir.ok("build lines.txt -o f", "");
    for arguments in ["check f lines.txt", "dedupe --fpr 1e-9 lines.txt"] {
        let appending = fs::File::options()
            .append(true)
            .open(dir.path("lines.txt"))
            .unwrap();
        let output = dir.command(arguments).stdout(appending).output().unwrap();
        assert_eq!(output.stderr, b"maybeset: lines.txt: is also the output\n");
        assert_eq!(dir.read("lines.txt"), b"ada\n");
    }
}
