//! Turns an input's bytes into UTF-8.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) type Source = Box<dyn Read + Send>;

/// Enough for the longest signature.
const HEAD_BYTES: usize = 10;

/// All of `source`, decompressed, as UTF-8 without a byte-order mark.
pub(crate) fn decode(source: Source, terminator: u8) -> io::Result<Source> {
    #[cfg(feature = "compressed")]
    let source = crate::compressed::decompress(peek(source, terminator)?)?;
    let (head, source) = peek(source, terminator)?;
    // The decoder waits for three bytes, which would hold back a one-letter first line.
    if !matches!(head[..], [0xef | 0xfe | 0xff, _, ..]) {
        return Ok(source);
    }
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(Box::new(
        decoder.utf8_passthru(true).strip_bom(true).build(source),
    ))
}

/// The first bytes of `source`, and a source that still has them.
fn peek(mut source: Source, terminator: u8) -> io::Result<(Vec<u8>, Source)> {
    // Stop at the first line end: on a slow pipe, nothing more may come for a long time.
    let mut head = Vec::new();
    let mut chunk = [0; HEAD_BYTES];
    while head.len() < HEAD_BYTES && !head.contains(&terminator) {
        match read_some(&mut source, &mut chunk)? {
            0 => {
                // A terminal would wait for a second end of input.
                source = Box::new(io::empty());
                break;
            }
            count => head.extend_from_slice(&chunk[..count]),
        }
    }
    Ok((head.clone(), Box::new(Cursor::new(head).chain(source))))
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
