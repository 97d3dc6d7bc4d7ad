//! Target triples.

const VENDORS: [&str; 9] =
    ["apple", "pc", "ibm", "amd", "nvidia", "mesa", "scei", "suse", "unknown"];
#[rustfmt::skip]
const SYSTEMS: [&str; 22] = [
    "linux", "darwin", "macos", "ios", "tvos", "watchos", "windows", "win32", "freebsd", "netbsd",
    "openbsd", "solaris", "fuchsia", "aix", "zos", "cuda", "amdhsa", "amdpal", "wasi", "emscripten",
    "mingw", "cygwin",
];
const ENVIRONMENTS: [&str; 6] = ["gnu", "eabi", "android", "musl", "msvc", "elf"];

pub(super) fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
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
