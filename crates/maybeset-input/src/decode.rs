//! Turns an input's bytes into UTF-8, or refuses what is not text.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Cause, Terminator};

pub(crate) type Source = Box<dyn Read + Send>;

/// Enough for the longest signature.
const HEAD_BYTES: usize = 10;

/// Signature, format and remedy.
const NOT_TEXT: [(&[u8], &str, &str); 7] = [
    (
        b"\x89MSET",
        "a maybeset filter",
        "give the list of its keys",
    ),
    (b"\x1f\x8b", "gzip data", "pipe it through `gzip -dc`"),
    (
        b"\x28\xb5\x2f\xfd",
        "zstd data",
        "pipe it through `zstd -dc`",
    ),
    (b"\xfd7zXZ", "xz data", "pipe it through `xz -dc`"),
    (b"\x04\x22\x4d\x18", "lz4 data", "pipe it through `lz4 -dc`"),
    (
        b"7z\xbc\xaf\x27\x1c",
        "a 7z archive",
        "pipe it through `7z x -so`",
    ),
    (
        b"PK\x03\x04",
        "a zip archive or a spreadsheet",
        "unzip it, or export it as text",
    ),
];

/// Looks at the start of `source` and returns all of it as UTF-8, without a byte-order mark.
pub(crate) fn decode(mut source: Source, terminator: Terminator) -> Result<Source, Cause> {
    // Stop at the first line end: on a slow pipe, nothing more may come for a long time.
    let mut head = Vec::new();
    let mut chunk = [0; HEAD_BYTES];
    while head.len() < HEAD_BYTES && !head.contains(&terminator.byte()) {
        match read_some(&mut source, &mut chunk)? {
            0 => {
                // A terminal would wait for a second end of input.
                source = Box::new(io::empty());
                break;
            }
            count => head.extend_from_slice(&chunk[..count]),
        }
    }
    refuse_if_not_text(&head, terminator)?;

    // The decoder waits for three bytes, which would hold back a one-letter first line.
    let may_have_mark = matches!(head[..], [0xef | 0xfe | 0xff, _, ..]);
    let whole = Cursor::new(head).chain(source);
    if !may_have_mark {
        return Ok(Box::new(whole));
    }
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(Box::new(
        decoder.utf8_passthru(true).strip_bom(true).build(whole),
    ))
}

fn refuse_if_not_text(head: &[u8], terminator: Terminator) -> Result<(), Cause> {
    if let Some(&(_, format, remedy)) = NOT_TEXT.iter().find(|kind| head.starts_with(kind.0)) {
        return Err(Cause::NotText { format, remedy });
    }
    // bzip2's signature is printable, so take its first block's too.
    if head.starts_with(b"BZh") && head.get(4..10) == Some(b"1AY&SY") {
        let (format, remedy) = ("bzip2 data", "pipe it through `bzip2 -dc`");
        return Err(Cause::NotText { format, remedy });
    }
    if terminator == Terminator::Nul {
        return Ok(());
    }
    if head.starts_with(b"\xff\xfe\0\0") || head.starts_with(b"\0\0\xfe\xff") {
        return Err(Cause::Encoding("UTF-32"));
    }
    let (units, _) = head.as_chunks::<2>();
    let is_ascii_at = |side: usize| {
        units
            .iter()
            .all(|unit| unit[side] != 0 && unit[1 - side] == 0)
    };
    if units.len() >= 2 && (is_ascii_at(0) || is_ascii_at(1)) {
        return Err(Cause::Encoding("UTF-16 without a byte-order mark"));
    }
    Ok(())
}

/// One read, tried again if a signal interrupts it.
pub(crate) fn read_some(source: &mut Source, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match source.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}
