//! Key files as people save them.

use std::io::{self, Cursor, Read};

use maybeset_input::{Batch, Cause, Error, MAX_LINE_BYTES, Reader, Terminator};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Gives out its bytes a few at a time, as a pipe does.
struct Trickle(Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = buffer.len().min(self.1);
        self.0.read(&mut buffer[..count])
    }
}

fn read_keys(bytes: &[u8], step: usize, terminator: Terminator) -> Result<Vec<Vec<u8>>, Error> {
    let mut reader = Reader::new(
        Trickle(Cursor::new(bytes.to_vec()), step),
        "keys.txt",
        terminator,
    );
    let (mut batch, mut keys) = (Batch::default(), Vec::new());
    while reader.read(&mut batch)? {
        keys.extend(batch.keys().map(<[u8]>::to_vec));
    }
    Ok(keys)
}

fn keys(bytes: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
    read_keys(bytes, usize::MAX, Terminator::Newline)
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn every_way_of_saving_gives_the_same_keys() {
    let files = [
        "Ada\nZoë K\n".into(),
        "Ada\r\nZoë K\r\n".into(),
        "Ada\nZoë K".into(),
        "Ada\r\r\nZoë K\r".into(),
        "\u{a0} Ada\nZoë K\u{a0}\u{a0} \n".into(),
        "\u{feff}Ada\n\u{feff}Zoë K\n".into(),
        "\n \t\n  Ada\t\n\r\nZoë K \n\n".into(),
        utf16("\u{feff}Ada\r\nZoë K\r\n", u16::to_le_bytes),
        utf16("\u{feff}Ada\nZoë K", u16::to_be_bytes),
    ];
    for file in &files {
        for step in [1, 2, 3, 1000] {
            let found = read_keys(file, step, Terminator::Newline).unwrap();
            assert_eq!(
                found,
                ["Ada", "Zoë K"].map(str::as_bytes),
                "{file:?} by {step}"
            );
        }
    }
}

#[test]
fn bytes_that_are_not_utf8_are_kept() {
    assert_eq!(keys(b"\xffZo\xeb\n").unwrap(), [b"\xffZo\xeb"]);
    assert_eq!(keys(b"\xef\xbb\xbfZo\xeb\n").unwrap(), [b"Zo\xeb"]);
}

#[test]
fn empty_files_have_no_keys() {
    for file in [&b""[..], b"\n", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"] {
        assert!(keys(file).unwrap().is_empty(), "{file:?}");
    }
}

#[test]
fn what_would_be_misread_is_refused_by_name() {
    let files: [(&[u8], &str); 9] = [
        (b"PK\x03\x04\x14\0\n", "line 1 has a NUL"),
        (b"\xff\xfe\0\0a\0\0\0", "line 1 has a NUL"),
        (&utf16("Łukasz\r\n", u16::to_le_bytes), "line 1 has a NUL"),
        (&utf16("ada\nbob\n", u16::to_be_bytes), "line 1 has a NUL"),
        (b"ada\r\nb\0o\0b\0\r\0\n\0", "line 2 has a NUL"),
        (b"ada\0new\nline\0", "line 1 has a NUL"),
        (b"ada\rbob\r", "line 1 has a carriage return"),
        (b"ada\rbob\n", "line 1 has a carriage return"),
        (b"a\r\nb\r\nc\rd\r\n", "line 3 has a carriage return"),
    ];
    for (file, cause) in files {
        let message = read_keys(file, 1, Terminator::Newline)
            .unwrap_err()
            .to_string();
        assert!(
            message.starts_with("keys.txt: ") && message.contains(cause),
            "{message}"
        );
    }
    assert_eq!(keys(b"BZh9 is a name\n").unwrap().len(), 1);
}

#[test]
fn the_line_limit_is_exact() {
    let file = |length| [b"a\n", &*vec![b'x'; length], b"\r\nb\n"].concat();
    let lengths: Vec<_> = keys(&file(MAX_LINE_BYTES))
        .unwrap()
        .iter()
        .map(Vec::len)
        .collect();
    assert_eq!(lengths, [1, MAX_LINE_BYTES, 1]);
    let error = keys(&file(MAX_LINE_BYTES + 1)).unwrap_err();
    assert!(matches!(error.cause, Cause::LineTooLong(2)), "{error}");
}

#[test]
fn an_endless_line_is_refused() {
    let mut reader = Reader::new(io::repeat(b'x'), "endless", Terminator::Newline);
    let error = reader.read(&mut Batch::default()).unwrap_err();
    assert!(matches!(error.cause, Cause::LineTooLong(1)), "{error}");
}

#[test]
fn a_whole_line_is_handed_out_without_another_read() {
    struct Stalled;
    impl Read for Stalled {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            panic!("this read would wait");
        }
    }
    for line in [
        b"a\n".to_vec(),
        "\u{feff}a\n".into(),
        utf16("\u{feff}a\n", u16::to_le_bytes),
    ] {
        let mut reader = Reader::new(
            Cursor::new(line).chain(Stalled),
            "pipe",
            Terminator::Newline,
        );
        let mut batch = Batch::default();
        assert!(reader.read(&mut batch).unwrap());
        assert_eq!(batch.as_bytes(), b"a\n");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn keys_match_a_plain_split(body in "([ab \n\0]|\r\n){0,400}|\n{0,200}", step in 1..500_usize, nul: bool) {
        let terminator = if nul { Terminator::Nul } else { Terminator::Newline };
        let body = if nul { body } else { body.replace('\0', "") };
        let file = format!("first\n{body}").into_bytes();
        let lines = file.split(|&byte| byte == terminator.byte());
        let expected: Vec<_> = lines.map(<[u8]>::trim_ascii).filter(|key| !key.is_empty()).collect();
        prop_assert_eq!(read_keys(&file, step, terminator).unwrap(), expected);
    }

    #[test]
    fn exactly_the_lines_before_a_stray_byte_are_read(body in "(a|\r?\n){0,200}[\r\0]?(a|\r?\n){0,200}", step in 1..500_usize) {
        let bad = body.split('\n').position(|line| line.trim_end_matches('\r').contains(['\r', '\0']));
        let mut reader = Reader::new(Trickle(Cursor::new(body.clone().into()), step), "", Terminator::Newline);
        let (mut batch, mut lines) = (Batch::default(), 0);
        let failed = loop {
            match reader.read(&mut batch) {
                Ok(true) => lines += batch.len(),
                ending => break ending.is_err(),
            }
        };
        prop_assert_eq!(failed.then_some(lines), bad);
    }
}
