//! The hardware that a run's timings belong to.

use std::fs;

use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

/// CPU, caches, memory and instruction set.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    /// The processor's own name for itself.
    pub cpu: String,
    /// The architecture, such as `x86_64`.
    pub arch: String,
    /// The operating system and its version.
    pub os: String,
    /// The threads that can run at once.
    pub threads: usize,
    /// The instruction set that maybeset's kernels run on.
    pub instruction_set: String,
    /// The data caches.
    pub caches: Caches,
    /// The memory that was free for a run to use, in bytes.
    pub available_bytes: u64,
}

/// The sizes of the data caches that one core sees, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caches {
    /// The first level.
    pub l1: u64,
    /// The second level.
    pub l2: u64,
    /// The last level.
    pub l3: u64,
    /// False if the system did not say, and these are typical sizes instead.
    pub detected: bool,
}

impl Machine {
    /// Describes this machine.
    pub fn detect() -> Self {
        let wanted = RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing())
            .with_memory(MemoryRefreshKind::nothing().with_ram());
        let system = System::new_with_specifics(wanted);
        let container_limit = system
            .cgroup_limits()
            .map_or(u64::MAX, |limits| limits.total_memory);
        Self {
            cpu: system
                .cpus()
                .first()
                .map_or("unknown", |cpu| cpu.brand().trim())
                .to_owned(),
            arch: std::env::consts::ARCH.to_owned(),
            os: System::long_os_version().unwrap_or_else(|| std::env::consts::OS.to_owned()),
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            instruction_set: maybeset::variant::Isa::best().name().to_owned(),
            caches: Caches::from_sysfs().unwrap_or(Caches::TYPICAL),
            available_bytes: system.available_memory().min(container_limit),
        }
    }
}

impl Caches {
    const TYPICAL: Self = Self {
        l1: 32 << 10,
        l2: 1 << 20,
        l3: 32 << 20,
        detected: false,
    };

    /// Linux lists the caches from the core outwards.
    fn from_sysfs() -> Option<Self> {
        let read = |index: u32, field: &str| {
            fs::read_to_string(format!(
                "/sys/devices/system/cpu/cpu0/cache/index{index}/{field}"
            ))
            .ok()
        };
        let sizes: Vec<u64> = (0..8)
            .filter(|&index| read(index, "type").is_some_and(|kind| kind.trim() != "Instruction"))
            .filter_map(|index| read(index, "size")?.trim().strip_suffix('K')?.parse().ok())
            .map(|kib: u64| kib << 10)
            .collect();
        Some(Self {
            l1: *sizes.first()?,
            l2: *sizes.get(1)?,
            l3: *sizes.last()?,
            detected: true,
        })
    }
}
