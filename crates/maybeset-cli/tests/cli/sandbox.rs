//! A directory to run the binary in.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_maybeset");
pub const KINDS: [&str; 4] = ["classic", "counting", "scalable", "blocked"];

/// One distinct line for each number.
pub fn names(numbers: Range<u32>) -> String {
    numbers.map(|number| format!("user{number}\n")).collect()
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// `maybeset` with these arguments, split as a shell would, and pipes all round.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.0.path());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str, stdin: impl AsRef<[u8]>) -> Output {
        let mut child = self.command(arguments).spawn().unwrap();
        let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.as_ref());
        thread::scope(|scope| {
            // The command may rightly stop reading early.
            scope.spawn(move || pipe.write_all(stdin).ok());
            child.wait_with_output().unwrap()
        })
    }

    /// The output of a run that must exit with `code` and leave standard error empty.
    #[track_caller]
    pub fn exits(&self, code: i32, arguments: &str, stdin: impl AsRef<[u8]>) -> String {
        let output = self.run(arguments, stdin);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{arguments}");
        assert_eq!(output.status.code(), Some(code), "{arguments}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str, stdin: impl AsRef<[u8]>) -> String {
        self.exits(0, arguments, stdin)
    }

    /// The message of a run that must exit with 2, mention `cause`, and change no file.
    #[track_caller]
    pub fn fails(&self, arguments: &str, stdin: impl AsRef<[u8]>, cause: &str) -> String {
        let snapshot = || {
            self.files()
                .into_iter()
                .map(|name| (fs::read(self.path(&name)).ok(), name))
                .collect::<Vec<_>>()
        };
        let before = snapshot();
        let output = self.run(arguments, stdin);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "{arguments}: {message}");
        assert!(message.contains(cause), "{arguments}: {message}");
        assert!(before == snapshot(), "{arguments} changed a file");
        message
    }

    /// Runs the command on the last line of an error message.
    #[track_caller]
    pub fn follow_advice(&self, message: &str, stdin: impl AsRef<[u8]>) {
        let command = message.lines().last().unwrap().trim();
        self.ok(command.strip_prefix("maybeset ").expect(message), stdin);
    }

    #[track_caller]
    pub fn assert_holds(&self, filter: &str, keys: &str) {
        assert!(
            self.ok(&format!("check {filter}"), keys) == keys,
            "{filter} lost a key"
        );
    }

    #[track_caller]
    pub fn info(&self, filter: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("info {filter} --json"), "")).unwrap()
    }

    /// Starts a command on a pipe that stays open.
    pub fn converse(&self, arguments: &str) -> Conversation {
        let mut child = self.command(arguments).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            stdout
                .lines()
                .try_for_each(|line| sender.send(line.unwrap()))
        });
        Conversation {
            stdin: child.stdin.take().unwrap(),
            child,
            answers,
        }
    }
}

pub struct Conversation {
    pub child: Child,
    stdin: ChildStdin,
    answers: Receiver<String>,
}

impl Conversation {
    /// Sends `lines` and returns the next line of output. The limit only turns a hang into a failure.
    pub fn ask(&mut self, lines: &str) -> String {
        self.stdin.write_all(lines.as_bytes()).unwrap();
        self.answers
            .recv_timeout(Duration::from_secs(60))
            .expect("no answer while the pipe is open")
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
