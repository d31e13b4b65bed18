//! Numbered keys, made outside the clock.

use maybeset::Key;

use crate::common::mix;

/// Keys are made and timed this many at a time, so that they are in cache.
pub const SLICE: u64 = 2048;

/// A type of key that can take on any numbered value.
pub trait Numbered: Key + Clone + Default {
    const KIND: &str;

    fn set(&mut self, number: u64);
}

impl Numbered for u64 {
    const KIND: &str = "u64";

    fn set(&mut self, number: u64) {
        *self = mix(number);
    }
}

/// Names of 4 to 20 letters, in lengths that a CPU cannot predict.
impl Numbered for String {
    const KIND: &str = "text";

    fn set(&mut self, number: u64) {
        let random = mix(number);
        let letter = |place| char::from(b'0' + (random.rotate_right(6 * place) % 64) as u8);
        self.clear();
        self.extend((0..4 + (mix(random) % 17) as u32).map(letter));
    }
}

/// Calls `visit` with the keys that `number` gives for `0..count`, a slice at a time, and with the
/// index of the slice's first.
pub fn slices<K: Numbered>(
    count: u64,
    number: impl Fn(u64) -> u64,
    mut visit: impl FnMut(u64, &[K]),
) {
    let mut keys = vec![K::default(); SLICE as usize];
    for start in (0..count).step_by(SLICE as usize) {
        let keys = &mut keys[..SLICE.min(count - start) as usize];
        for (index, key) in (start..).zip(keys.iter_mut()) {
            key.set(number(index));
        }
        visit(start, keys);
    }
}
