//! Target triples, and the data layout that each implies.

const VENDORS: [&str; 9] =
    ["apple", "pc", "ibm", "amd", "nvidia", "mesa", "scei", "suse", "unknown"];
#[rustfmt::skip]
const SYSTEMS: [&str; 22] = [
    "linux", "darwin", "macos", "ios", "tvos", "watchos", "windows", "win32", "freebsd", "netbsd",
    "openbsd", "solaris", "fuchsia", "aix", "zos", "cuda", "amdhsa", "amdpal", "wasi", "emscripten",
    "mingw", "cygwin",
];
const ENVIRONMENTS: [&str; 6] = ["gnu", "eabi", "android", "musl", "msvc", "elf"];

fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

/// Puts each part of a triple in its place: `x86_64-linux` is `x86_64-unknown-linux`.
pub(crate) fn normalize_triple(triple: &str) -> String {
    let mut parts: Vec<&str> = triple.split('-').collect();
    for (place, names) in [(2, &SYSTEMS[..]), (3, &ENVIRONMENTS[..])] {
        let found = parts.iter().skip(1).position(|part| starts_with_any(part, names));
        for _ in found.map_or(place, |index| index + 1)..place {
            let has_vendor = VENDORS.contains(&parts[1]);
            parts.insert(1 + usize::from(has_vendor), "");
        }
    }
    let implied = match parts.get(2) {
        Some(system) if system.starts_with("mingw") => Some("gnu"),
        Some(system) if system.starts_with("cygwin") => Some("cygnus"),
        Some(&"win32" | &"windows") => Some(parts.get(3).copied().unwrap_or("msvc")),
        _ => None,
    };
    if let Some(environment) = implied {
        parts.splice(2.., ["windows", environment]);
    }
    let named: Vec<&str> =
        parts.into_iter().map(|it| if it.is_empty() { "unknown" } else { it }).collect();
    named.join("-")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arch {
    X86,
    X86_64,
    AArch64,
    Arm,
    RiscV32,
    RiscV64,
    /// Any other, or no triple at all.
    Other,
}

impl Arch {
    pub(crate) fn of_triple(triple: &str) -> Self {
        match triple.split('-').next().unwrap_or_default() {
            "i386" | "i486" | "i586" | "i686" => Self::X86,
            "x86_64" | "x86_64h" | "amd64" => Self::X86_64,
            "aarch64" | "aarch64_be" | "arm64" | "arm64e" => Self::AArch64,
            "riscv32" => Self::RiscV32,
            "riscv64" => Self::RiscV64,
            "arm64_32" => Self::Other,
            name if starts_with_any(name, &["arm", "thumb"]) => Self::Arm,
            _ => Self::Other,
        }
    }
}

const X86_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";
const GPU_VECTORS: &str =
    "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048";

/// The layout of a module that has this triple and no `target datalayout`.
pub(crate) fn default_data_layout(triple: &str) -> Option<String> {
    let mentions = |names: &[&str]| triple.split('-').skip(1).any(|it| starts_with_any(it, names));
    let apple = mentions(&["darwin", "macos", "ios", "tvos", "watchos"]);
    let windows = mentions(&["windows", "win32", "mingw", "cygwin"]);
    let mangling = if apple {
        'o'
    } else if windows {
        'w'
    } else {
        'e'
    };
    let name = triple.split('-').next()?;
    let endian = if name.ends_with("_be") || name.contains("eb") { 'E' } else { 'e' };
    let x86 = |mangling, pointer, rest| format!("e-m:{mangling}{pointer}-{X86_POINTERS}-{rest}");
    Some(match Arch::of_triple(triple) {
        Arch::X86_64 => {
            let pointer = if triple.ends_with("x32") { "-p:32:32" } else { "" };
            x86(mangling, pointer, "i64:64-i128:128-f80:128-n8:16:32:64-S128".to_owned())
        }
        Arch::X86 if windows => {
            let long_double = if mentions(&["gnu", "mingw", "cyg"]) { 32 } else { 128 };
            x86('x', "-p:32:32", format!("i64:64-i128:128-f80:{long_double}-n8:16:32-a:0:32-S32"))
        }
        Arch::X86 => {
            let long_double = if apple { 128 } else { 32 };
            x86(mangling, "-p:32:32", format!("i128:128-f64:32:64-f80:{long_double}-n8:16:32-S128"))
        }
        Arch::AArch64 => {
            let small = if apple {
                ""
            } else if windows {
                "-p:64:64-i32:32"
            } else {
                "-i8:8:32-i16:16:32"
            };
            format!("{endian}-m:{mangling}{small}-i64:64-i128:128-n32:64-S128-Fn32")
        }
        Arch::Arm if apple => {
            "e-m:o-p:32:32-Fi8-f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32".into()
        }
        Arch::Arm => format!("{endian}-m:{mangling}-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"),
        Arch::RiscV32 => "e-m:e-p:32:32-i64:64-n32-S128".into(),
        Arch::RiscV64 => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128".into(),
        Arch::Other => return other_layout(name, mentions(&["aix"])),
    })
}

fn other_layout(arch: &str, aix: bool) -> Option<String> {
    let power = |start: &str| format!("{start}-i64:64-n32:64-S128-v256:256:256-v512:512:512");
    Some(match arch {
        "powerpc64le" | "ppc64le" => power("e-m:e-Fn32"),
        "powerpc64" | "ppc64" => power(if aix { "E-m:a-Fi64" } else { "E-m:e-Fi64" }),
        "powerpc" | "ppc" if aix => "E-m:a-p:32:32-Fi32-i64:64-n32".into(),
        "powerpc" | "ppc" => "E-m:e-p:32:32-Fn32-i64:64-n32".into(),
        "s390x" | "systemz" => "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64".into(),
        "amdgcn" => format!(
            "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
             p8:128:128-p9:192:256:256:32-i64:64-{GPU_VECTORS}-n32:64-S32-A5-G1-ni:7:8:9"
        ),
        "r600" => format!("e-p:32:32-i64:64-{GPU_VECTORS}-n32:64-S32-A5-G1"),
        "nvptx" => "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64".into(),
        "nvptx64" => "e-i64:64-i128:128-v16:16-v32:32-n16:32:64".into(),
        "wasm32" => "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-n32:64-S128-ni:1:10:20".into(),
        "wasm64" => "e-m:e-p:64:64-p10:8:8-p20:8:8-i64:64-n32:64-S128-ni:1:10:20".into(),
        "mips" => "E-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64".into(),
        "mipsel" => "e-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64".into(),
        "mips64" => "E-m:e-i8:8:32-i16:16:32-i64:64-n32:64-S128".into(),
        "mips64el" => "e-m:e-i8:8:32-i16:16:32-i64:64-n32:64-S128".into(),
        "bpf" | "bpfel" | "loongarch64" => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128".into(),
        "sparc" => "E-m:e-p:32:32-i64:64-f128:64-n32-S64".into(),
        "sparcv9" | "sparc64" => "E-m:e-i64:64-n32:64-S128".into(),
        "avr" => "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8-a:8".into(),
        "msp430" => "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16".into(),
        _ => return None,
    })
}
