//! The vector extensions of x86 processors.

use super::Arch;

/// Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum X86Level {
    None,
    Sse,
    Sse2,
    Sse3,
    Ssse3,
    Sse41,
    Sse42,
    Avx,
    Avx2,
    Avx512F,
    /// With byte, word, doubleword and quadword operations.
    Avx512Bw,
}

/// Each level, the feature that names it, and the processors that have it.
const LEVELS: &[(X86Level, &str, &str)] = &[
    (X86Level::None, "", "i386 i486 i586 i686 pentium pentium2 pentiumpro"),
    (X86Level::Sse, "sse", "pentium3 athlon-xp"),
    (X86Level::Sse2, "sse2", "pentium4 pentium-m k8 opteron athlon64 x86-64"),
    (X86Level::Sse3, "sse3", "prescott nocona yonah amdfam10 barcelona"),
    (X86Level::Ssse3, "ssse3", "core2 atom bonnell btver1"),
    (X86Level::Sse41, "sse4.1", "penryn"),
    (
        X86Level::Sse42,
        "sse4.2",
        "corei7 nehalem westmere slm silvermont goldmont goldmont-plus tremont x86-64-v2",
    ),
    (
        X86Level::Avx,
        "avx",
        "corei7-avx core-avx-i sandybridge ivybridge btver2 bdver1 bdver2 bdver3",
    ),
    (
        X86Level::Avx2,
        "avx2",
        "core-avx2 haswell broadwell skylake alderlake raptorlake meteorlake sierraforest bdver4 \
         znver1 znver2 znver3 x86-64-v3",
    ),
    (X86Level::Avx512F, "avx512f", "knl knm"),
    (
        X86Level::Avx512Bw,
        "avx512bw",
        "skx skylake-avx512 cascadelake cooperlake cannonlake icelake-client icelake-server \
         tigerlake rocketlake sapphirerapids emeraldrapids graniterapids znver4 znver5 x86-64-v4",
    ),
];

fn level_of_cpu(cpu: &str) -> Option<X86Level> {
    LEVELS.iter().find(|row| row.2.split(' ').any(|name| name == cpu)).map(|row| row.0)
}

impl X86Level {
    pub(super) fn of(arch: Arch, cpu: &str, features: &str) -> Self {
        let baseline = if arch == Arch::X86_64 { Self::Sse2 } else { Self::None };
        let start = level_of_cpu(cpu).unwrap_or(baseline).max(baseline);
        features.split(',').fold(start, |level, feature| {
            let name = feature.trim_start_matches(['+', '-']);
            match (LEVELS[1..].iter().position(|row| row.1 == name), feature.starts_with('-')) {
                (Some(below), true) => level.min(LEVELS[below].0),
                (Some(below), false) => level.max(LEVELS[below + 1].0),
                (None, false) if name.starts_with("avx512") => level.max(Self::Avx512F),
                (None, false) if matches!(name, "xop" | "fma" | "fma4" | "f16c") => {
                    level.max(Self::Avx)
                }
                (None, _) => level,
            }
        })
    }

    pub(super) fn vector_bits(self) -> u32 {
        match self {
            Self::None => 0,
            _ if self < Self::Avx => 128,
            _ if self < Self::Avx512F => 256,
            _ => 512,
        }
    }
}

/// Intel's server processors slow down for 512-bit vectors, so LLVM keeps to 256 on them.
pub(super) fn preferred_bits(cpu: &str, features: &str) -> u32 {
    let says = |feature| features.split(',').any(|it| it == feature);
    let throttles = level_of_cpu(cpu) == Some(X86Level::Avx512Bw) && !cpu.starts_with("znver");
    if says("+prefer-128-bit") {
        128
    } else if says("+prefer-256-bit") || throttles && !says("-prefer-256-bit") {
        256
    } else {
        512
    }
}
