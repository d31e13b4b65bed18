//! Where a file's bytes come from. `std::io::Read` would do, but for builds without `std`.

use super::LoadError;

pub(super) trait Source {
    /// Fills `buffer` unless the input ends first. Returns how many bytes it got.
    fn fill(&mut self, buffer: &mut [u8]) -> Result<usize, LoadError>;
}

impl Source for &[u8] {
    fn fill(&mut self, buffer: &mut [u8]) -> Result<usize, LoadError> {
        let (head, rest) = self.split_at(buffer.len().min(self.len()));
        buffer[..head.len()].copy_from_slice(head);
        *self = rest;
        Ok(head.len())
    }
}

#[cfg(feature = "std")]
pub(super) struct Reader<R>(pub R);

#[cfg(feature = "std")]
impl<R: std::io::Read> Source for Reader<R> {
    // `read_exact` does not say how far it got, and a truncation error does.
    fn fill(&mut self, buffer: &mut [u8]) -> Result<usize, LoadError> {
        let mut got = 0;
        while got < buffer.len() {
            match self.0.read(&mut buffer[got..]) {
                Ok(0) => break,
                Ok(more) => got += more,
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(got)
    }
}
