//! Which programs may be held, judging by their name, their file and their environment.

use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use object::elf::{EM_AARCH64, EM_X86_64, FileHeader64, PT_INTERP, SHT_DYNSYM};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{Endianness, ReadCache};

use crate::os::Environment;

const LLVM_TOOLS: [&str; 15] = [
    "opt",
    "llc",
    "lli",
    "clang",
    "clang++",
    "flang",
    "flang-new",
    "lld",
    "ld.lld",
    "ld64.lld",
    "lld-link",
    "wasm-ld",
    "dsymutil",
    "obj2yaml",
    "yaml2obj",
];
const LLVM_FAMILIES: [&str; 3] = ["llvm-", "mlir-", "clang-"];

/// Sanitizers and coverage keep state for each process from before `main`.
const INSTRUMENTATION_SYMBOLS: [&str; 9] = [
    "__asan_init",
    "__hwasan_init",
    "__lsan_init",
    "__msan_init",
    "__tsan_init",
    "__memprof_init",
    "__ubsan_handle_",
    "__llvm_profile_",
    "__gcov_",
];

pub(super) fn is_llvm_tool(name: &str) -> bool {
    let unversioned = name
        .rsplit_once('-')
        .filter(|(_, version)| version.parse::<f32>().is_ok())
        .map_or(name, |(name, _)| name);
    LLVM_TOOLS.contains(&unversioned) || LLVM_FAMILIES.iter().any(|family| name.starts_with(family))
}

/// Whether the loader or libc reads the variable on its own, where the held tool cannot see it.
pub(super) fn affects_loading(name: &str) -> bool {
    ["LD_", "LC_", "MALLOC_"].iter().any(|prefix| name.starts_with(prefix))
        || name.ends_with("SAN_OPTIONS")
        || matches!(name, "GLIBC_TUNABLES" | "LANG" | "LANGUAGE" | "LOCPATH" | "TZ" | "TZDIR")
}

/// False if other code is preloaded, or if the libraries found depend on the current folder.
pub(super) fn loads_alike_anywhere(environment: &Environment) -> bool {
    let is_set = |name: &str| environment.get(name).is_some_and(|value| !value.is_empty());
    let is_absolute =
        |name: &str| std::env::split_paths(&environment[name]).all(|folder| folder.is_absolute());
    !is_set("LD_PRELOAD")
        && !is_set("LD_AUDIT")
        && (!is_set("LD_LIBRARY_PATH") || is_absolute("LD_LIBRARY_PATH"))
}

/// Whether `program` is sure to stop in the preloaded library, and has no instrumentation.
pub(super) fn can_be_held(program: &Path) -> bool {
    // Tests write their own programs here, which they cannot do while one is running.
    let is_temporary = program.iter().any(|part| part == "Output");
    !is_temporary && inspect(program).unwrap_or(false)
}

fn inspect(program: &Path) -> Option<bool> {
    const SET_USER_OR_GROUP_ID: u32 = 0o6000;
    let file = File::open(program).ok()?;
    let is_privileged = file.metadata().ok()?.permissions().mode() & SET_USER_OR_GROUP_ID != 0;
    let data = &ReadCache::new(file);
    let header = FileHeader64::<Endianness>::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let is_native = header.e_machine(endian)
        == if cfg!(target_arch = "x86_64") { EM_X86_64 } else { EM_AARCH64 };
    let is_dynamic = header
        .program_headers(endian, data)
        .ok()?
        .iter()
        .any(|segment| segment.p_type(endian) == PT_INTERP);

    let sections = header.sections(endian, data).ok()?;
    let names_of = |symbols: &object::elf::SectionHeader64<Endianness>| {
        sections.section(symbols.link(endian)).ok()?.data(endian, data).ok()
    };
    let dynamic_names =
        names_of(sections.iter().find(|section| section.sh_type(endian) == SHT_DYNSYM)?)?;
    let has = |names: &[u8], name: &str| memchr::memmem::find(names, name.as_bytes()).is_some();
    let local_names =
        sections.section_by_name(endian, b".symtab").and_then(|(_, symbols)| names_of(symbols));
    let is_instrumented = sections.section_by_name(endian, b"__llvm_prf_cnts").is_some()
        || INSTRUMENTATION_SYMBOLS.iter().any(|name| {
            has(dynamic_names, name)
                || local_names.is_some_and(|names| has(names, &format!("\0{name}")))
        });
    Some(
        is_native
            && is_dynamic
            && has(dynamic_names, "__libc_start_main\0")
            && !is_privileged
            && !is_instrumented,
    )
}
