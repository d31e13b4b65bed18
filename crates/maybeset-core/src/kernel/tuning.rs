//! Every constant that was chosen for speed. None of them changes a bit or an answer.

/// Keys hashed at a time. It spreads one virtual call and one refill of the prefetch window over
/// many keys, and its buffers still fit L1.
pub const CHUNK: usize = 1024;

/// Batches up to these lengths get small buffers, since zeroing full ones would outlast their work.
pub const SHORT_BATCHES: [usize; 2] = [16, 128];

/// Keys drawn from an iterator at a time.
pub const DRAWN: usize = 256;

/// Below this many numbers, a vector loop costs more to enter than it saves.
pub const FEWEST_KEYS_TO_VECTORISE: usize = 8;

/// Below this many texts, sorting by length costs more than the branch mispredictions it saves.
pub const FEWEST_KEYS_TO_SORT: usize = 32;

/// Cache lines kept in flight. Memory answers in about 100 ns and can deliver a line every 2 or 3.
pub const LINES_AHEAD: usize = 96;

/// How far a scan of a whole filter prefetches.
pub const SCAN_BYTES_AHEAD: usize = 2048;

/// Filters up to this size stay in L2, where prefetching costs more than it hides.
pub const L2_BYTES: usize = 1 << 19;

/// Filters up to this size are likely to be in L3, where working out many probes in vectors gains
/// more than prefetching them one by one.
pub const L3_BYTES: u64 = 12 << 20;

/// Keys whose lines are all found before any is written, in a filter that is in L2.
pub const KEYS_PER_GROUP: usize = 8;

/// Probes that reject 15 of 16 absent keys in a full filter, after which a branch is well predicted.
pub const PROBES_BEFORE_BRANCH: u32 = 4;

/// Up to this many free bits in a line, scalar code tests them faster than 256-bit vectors do.
pub const MOST_SCALAR_FREE_BITS: u32 = 4;

/// Up to these numbers of probes, in cache and in main memory, a single lookup makes them all with
/// no branch.
pub const MOST_PROBES_WITHOUT_BRANCH: [u32; 2] = [16, 12];

/// A batch with fewer vectors of probes goes key by key, since each round ends in a branch
/// misprediction.
pub const FEWEST_VECTORS_FOR_ROUNDS: usize = 48;

/// Keys in the rounds of a lookup at a time. More would push a small filter out of L1.
pub const KEYS_PER_ROUND: usize = 256;

/// Keys that wait for a line from main memory at a time.
pub const QUEUE_LENGTH: usize = 64;

/// With one probe each, fewer keys than this would not keep memory busy.
pub const FEWEST_KEYS_TO_QUEUE: usize = 32;

/// Probes that a short batch prefetches. A key that passes them is likely to be present, so the CPU
/// speculates through the rest.
pub const PREFETCHED_PROBES: u32 = 10;

/// The least number of rows of eight probes between a prefetch and its use, in a batch update.
pub const ROWS_AHEAD: usize = 12;

/// Below these numbers of keys, in cache and in main memory, a pass over each stage of a chain
/// costs more than going key by key.
pub const FEWEST_KEYS_PER_STAGE: [usize; 2] = [48, 16];

/// Keys between a prefetch and its use by locked instructions. This many outlast a trip to memory,
/// and a line that came sooner might be taken back by another core.
pub const ATOMIC_KEYS_AHEAD: usize = 6;

/// Keys between a prefetch and its use by the holder of a lock.
pub const LOCKED_KEYS_AHEAD: usize = 32;

/// A batch with fewer keys tests all of each key's lines at once, and not in rounds.
pub const FEWEST_KEYS_FOR_LINE_ROUNDS: usize = 32;

/// The locks among which the writers of a shared filter are spread.
pub const WRITER_LOCKS: usize = 16;

/// How often a writer tries a held lock before it gives up its core.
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

/// Keys in one parallel task: tens of microseconds of work, against about one to hand it over.
pub const KEYS_PER_TASK: usize = 16 * CHUNK;

/// Keys hashed between two rounds of parallel inserts. Their hashes take 2 MiB.
pub const KEYS_PER_PARALLEL_ROUND: usize = 16 * KEYS_PER_TASK;

/// A parallel insert copies a filter of up to this size for each thread.
pub const COPIED_BYTES: u64 = 2 << 20;

/// Bytes of a file that are checksummed and copied at a time, so that the second pass finds them
/// in L2.
pub const FILE_STEP: usize = 256 << 10;
