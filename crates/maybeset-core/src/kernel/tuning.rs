//! Every constant that was chosen for speed. None of them changes a bit or an answer.
//!
//! Times are nanoseconds per key on an AMD Zen 5, with integer keys and half of the lookups present.
//! Each is a median of seven turns, with only that constant changed. "In cache" is a filter of
//! 100,000 keys, and "in memory" one of about 40 MB.

/// Keys hashed at a time. It spreads one virtual call and one refill of the prefetch window over
/// many keys, and its buffers still fit L1. Blocked lookups in memory take 4.0 at 128, and 3.5 from
/// 256 to 1,024.
pub const CHUNK: usize = 1024;

/// Batches up to these lengths get small buffers, since zeroing full ones would outlast their work.
/// A batch of 8 takes 2.7 with them and 9.8 without.
pub const SHORT_BATCHES: [usize; 2] = [16, 128];

/// Keys drawn from an iterator at a time. Blocked inserts in memory take 12.5 at 32, 5.8 at 128 and
/// 4.8 at 256.
pub const DRAWN: usize = 256;

/// Below this many numbers, a vector loop costs more to enter than it saves. With and without it, a
/// batch of 4 takes 4.6 and 4.3, and a batch of 8 takes 2.6 and 3.0.
pub const FEWEST_KEYS_TO_VECTORISE: usize = 8;

/// From this many texts on, sorting by length saves clearly more in branch mispredictions than it
/// costs. With and without it, a batch of 16 takes 7.0 and 7.7, and a batch of 32 takes 5.4 and 6.9.
pub const FEWEST_KEYS_TO_SORT: usize = 32;

/// Cache lines kept in flight. Blocked lookups in memory take 5.1 at 48, 3.7 at 96 and 3.0 at 192.
pub const LINES_AHEAD: usize = 192;

/// How far a scan of a whole filter prefetches. `current_fpr` takes 2.4 per line with none, 2.3 at
/// 2,048 and 1.8 at 8,192.
pub const SCAN_BYTES_AHEAD: usize = 8192;

/// Filters up to this size stay in the L2 of most CPUs, where prefetching costs more than it hides.
/// With and without it, blocked lookups take 2.1 and 1.7 at 380 kB, and 2.0 and 2.1 at 2 MB.
pub const L2_BYTES: usize = 1 << 19;

/// Filters up to this size are likely to be in L3, where working out many probes in vectors gains
/// more than prefetching them one by one. Classic lookups take 4.7 against 16.4 at 10 MB, and 19
/// against 21 at 38 MB.
pub const L3_BYTES: u64 = 12 << 20;

/// Keys whose lines are all found before any is written. Blocked inserts in cache take 1.56 in such
/// groups, and 1.73 one by one.
pub const KEYS_PER_GROUP: usize = 8;

/// Probes that reject 15 of 16 absent keys in a full filter, after which a branch is well predicted.
/// A lookup in ten classic stages takes 67 at 2, 51 at 4 and 61 at 8.
pub const PROBES_BEFORE_BRANCH: u32 = 4;

/// Up to this many free bits in a line, scalar code tests them as fast as AVX2 does. Scalar code
/// takes 1.9 for 2 bits, 2.8 for 4 and 4.2 for 7, and AVX2 takes 3.2 for up to 8.
pub const MOST_SCALAR_FREE_BITS: u32 = 4;

/// Up to these numbers of probes, in cache and in memory, a single lookup makes them all with no
/// branch. Without and with a branch, k = 16 takes 16 and 21 in cache. In memory, k = 12 takes 117
/// and 127, and k = 16 takes 164 and 168.
pub const MOST_PROBES_WITHOUT_BRANCH: [u32; 2] = [16, 12];

/// A batch with fewer vectors of probes goes key by key, since each round ends in a branch
/// misprediction. In rounds and key by key, 48 keys take 5.7 and 4.8, and 96 take 3.5 and 4.1.
pub const FEWEST_VECTORS_FOR_ROUNDS: usize = 48;

/// Keys in the rounds of a classic lookup at a time. In cache it takes 4.2 at 64, and 3.2 at 256 and
/// at 336.
pub const KEYS_PER_ROUND: usize = 256;

/// Keys that wait for a line from memory at a time. Classic lookups take 59 at 16, 35 at 32 and 22
/// at 64, and so still gain from each doubling.
pub const QUEUE_LENGTH: usize = 128;

/// With one probe each, fewer keys than this would not keep memory busy. A batch of 64 takes 34 in
/// the queue and 25 with every probe prefetched.
pub const FEWEST_KEYS_TO_QUEUE: usize = 128;

/// Probes of each key that a short batch prefetches. At k = 20, a batch of 8 takes 119 at 10 and 65
/// at 20.
pub const PREFETCHED_PROBES: u32 = 20;

/// The least number of rows of eight probes between a prefetch and its use. Classic inserts in
/// memory take 23 at 1, 16 at 12 and 9.9 at 48. Above 42 the rows can outgrow a chunk's buffer.
pub const ROWS_AHEAD: usize = 40;

/// Below these numbers of keys, in cache and in memory, a pass over each stage of a chain costs more
/// than going key by key. With ten stages, 48 keys take 14 against 16 in cache, and 39 against 30
/// in memory.
pub const FEWEST_KEYS_PER_STAGE: [usize; 2] = [48, 64];

/// Keys between a prefetch and its use by locked instructions. Two threads' classic inserts in
/// memory take 39 at 1, 23 at 6 and 22 at 24.
pub const ATOMIC_KEYS_AHEAD: usize = 6;

/// Keys between a prefetch and its use by the holder of a lock. Two threads' blocked inserts in
/// memory take 9.2 at 8, 5.0 at 32 and 4.3 at 96.
pub const LOCKED_KEYS_AHEAD: usize = 64;

/// A batch with fewer keys tests all of each key's lines at once. In rounds and at once, 32 keys
/// take 4.3 and 3.4, and 128 take 2.6 and 3.1.
pub const FEWEST_KEYS_FOR_LINE_ROUNDS: usize = 64;

/// The locks among which the writers of a shared filter are spread. In separate runs, two threads'
/// batches into a million keys took 4.5 with 32 locks, and 3.4 with 16.
pub const WRITER_LOCKS: usize = 16;

/// How often a writer tries a held lock before it gives up its core. Eight threads on two cores take
/// 5.4 at 16 and at 256, and 12 at 65,536.
pub const SPINS_BEFORE_YIELDING: u64 = 256;

/// The fewest hashes in a group, when a list is split by its top bits to drop its repeats.
pub const HASHES_PER_GROUP: usize = 1024;

/// The fewest and the most top bits that it is split by. Each group is a stream of writes, and
/// 4,096 of them still fit L2. The whole step is a seventh of the time outside the kernel
/// in a build of 50 million keys (Zen 5).
pub const GROUP_BITS: [u32; 2] = [4, 12];

/// Keys between a prefetch and its use while a fuse filter is built. Without it, two loads took a third
/// of the time outside the kernel for 50 million keys (Zen 5).
pub const BUILD_KEYS_AHEAD: usize = 48;

/// Keys that a fuse filter peels between two updates of its queue. Such rounds took a build of 200,000
/// keys from 36 to 30 ns per key (Zen 5).
pub const KEYS_PER_PEEL: usize = 128;

/// Keys between prefetching the buckets that a cuckoo insert may move a fingerprint to, and that
/// insert. With it, filling a table of 50 million keys takes 21 ns per key (Zen 5).
pub const EXITS_AHEAD: usize = 16;

/// Keys in one parallel task. Lookups in cache take 0.92 at 1,024, and 0.85 from 16,384 on.
pub const KEYS_PER_TASK: usize = 16 * CHUNK;

/// Keys hashed between two rounds of parallel inserts. Their hashes take 2 MiB. Keys of 16 bytes
/// take 2.9 up to here, and 3.8 at eight times as many.
pub const KEYS_PER_PARALLEL_ROUND: usize = 16 * KEYS_PER_TASK;

/// A parallel insert copies a filter of up to this size for each thread, which bounds its memory.
/// At 1 MB copies take 1.05, and a part for each thread 1.66.
pub const COPIED_BYTES: u64 = 2 << 20;

/// Bytes of a file that are checksummed and copied at a time, so that the second pass finds them
/// in L2. Opening 40 MB takes 5.4 ms at 16 KiB, 4.6 ms at 256 KiB and 4.9 ms at 8 MiB.
pub const FILE_STEP: usize = 256 << 10;
