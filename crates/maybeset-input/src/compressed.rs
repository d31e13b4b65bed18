//! Compressed lists.

use std::io::{self, Read};

use crate::decode::Source;

/// The contents of `source`, which starts with `head`.
pub(crate) fn decompress((head, source): (Vec<u8>, Source)) -> io::Result<Source> {
    // Left to itself, niffler would wait for five bytes of a slow pipe, and take any list that
    // starts with "BZ" for bzip2.
    let is_compressed = match &head[..] {
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            // niffler's own decoder would end, with no error, after the first of several streams.
            let decoder = liblzma::read::XzDecoder::new_multi_decoder(source);
            return Ok(Box::new(Explained(Box::new(decoder))));
        }
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => true,
        [b'B', b'Z', b'h', _, block @ ..] => {
            block.starts_with(b"1AY&SY") || block.starts_with(b"\x17rE8P\x90")
        }
        _ => false,
    };
    if !is_compressed {
        return Ok(source);
    }
    let (decoder, _) =
        niffler::send::get_reader(source).map_err(|error| explain(io::Error::other(error)))?;
    Ok(Box::new(Explained(decoder)))
}

/// A decoder whose errors say that they are about compressed data.
struct Explained(Source);

impl Read for Explained {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(explain)
    }
}

fn explain(error: io::Error) -> io::Error {
    if error.raw_os_error().is_some() {
        return error;
    }
    let message = format!("the compressed data is cut short or damaged: {error}");
    io::Error::new(error.kind(), message)
}
