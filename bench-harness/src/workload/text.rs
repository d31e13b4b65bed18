//! Generated text keys. Each spells out its own number, which is why no two are equal.

use super::{below, split_mix};

/// Ten letters of six bits hold a key's number.
pub(super) const NUMBER_BITS: u32 = 60;
const NUMBER_LETTERS: usize = 10;
const LETTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

const URL_STEMS: [&[u8; 110]; 4] = [
    b"https://example.com/catalogue/garden/tools/watering-cans/galvanised?colour=green&sort=price&page=12&session=00",
    b"https://example.org/wiki/articles/probabilistic-data-structures/history/revisions?limit=500&order=newest&id=00",
    b"https://example.net/static/images/thumbnails/landscape/large/mountains-at-dawn.webp?width=1280&quality=85&v=00",
    b"http://news.example/world/science/space/probe-returns-first-pictures-of-distant-moon/comments?thread=7&from=00",
];

/// Appends a name of 4 to 20 bytes. Lengths are uniform and unpredictable, as real ones are to a
/// CPU, except that a number from 2^24 on needs more than four letters.
pub(super) fn push_name(bytes: &mut Vec<u8>, salt: u64, number: u64) {
    let random = split_mix(salt, number);
    let needed = (u64::BITS - number.leading_zeros()).div_ceil(6) as usize;
    let len = (4 + below(random, 17) as usize).max(needed);
    let end = bytes.len() + len;
    bytes.extend(spell(permute(salt, number, len.min(NUMBER_LETTERS))));
    bytes.extend(spell(random));
    bytes.truncate(end);
}

/// Appends a URL of 30 to 120 bytes, which differs from many others only at its end.
pub(super) fn push_url(bytes: &mut Vec<u8>, salt: u64, number: u64) {
    let random = split_mix(salt, number);
    let stem_end = bytes.len() + 20 + below(random, 91) as usize;
    bytes.extend_from_slice(URL_STEMS[random as usize % URL_STEMS.len()]);
    bytes.truncate(stem_end);
    bytes.extend(spell(permute(salt, number, NUMBER_LETTERS)));
}

/// Appends the number in at least twelve digits. `write!` would take longer than most filters do.
pub(super) fn push_prefixed(bytes: &mut Vec<u8>, mut number: u64) {
    bytes.extend_from_slice(b"tenant/europe-west/customers/account-");
    let start = bytes.len();
    bytes.resize(start + (number.max(1).ilog10() as usize + 1).max(12), 0);
    for digit in bytes[start..].iter_mut().rev() {
        *digit = b'0' + (number % 10) as u8;
        number /= 10;
    }
}

/// Appends a key of exactly `len` bytes, which is at least ten.
pub(super) fn push_fixed(bytes: &mut Vec<u8>, salt: u64, number: u64, len: usize) {
    let end = bytes.len() + len;
    bytes.extend(spell(permute(salt, number, NUMBER_LETTERS)));
    let filler = spell(split_mix(salt, number));
    while bytes.len() < end {
        bytes.extend(filler);
    }
    bytes.truncate(end);
}

fn spell(value: u64) -> [u8; NUMBER_LETTERS] {
    std::array::from_fn(|place| LETTERS[(value >> (6 * place)) as usize % LETTERS.len()])
}

/// A bijection on the numbers that fit so many letters: every step can be undone.
fn permute(salt: u64, number: u64, letters: usize) -> u64 {
    let bits = 6 * letters;
    let mask = (1 << bits) - 1;
    let value = number
        .wrapping_add(salt)
        .wrapping_mul(0xd6e8_feb8_6659_fd93)
        & mask;
    (value ^ (value >> (bits / 2))).wrapping_mul(0xd6e8_feb8_6659_fd93) & mask
}
