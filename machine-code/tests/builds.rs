//! Reads a small library that rustc builds: whole, changed and damaged.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::io::Cursor;
use std::process::Command;

use alight_machine_code::{Name, Program, Unreadable};

const SOURCE: &str = r#"
#![no_std]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
static TABLE: [u8; 8] = *b"tabulate";
static NAMES: [&str; 2] = ["first name", "second name"];
#[inline(never)]
fn helper(x: usize) -> usize { x.wrapping_mul(0x1234567) }
#[unsafe(no_mangle)]
extern "C" fn from_table(x: usize) -> u8 { TABLE[x % 8] }
#[unsafe(no_mangle)]
extern "C" fn from_names(x: usize) -> *const u8 { NAMES[x % 2].as_ptr() }
#[unsafe(no_mangle)]
extern "C" fn with_helper(x: usize) -> usize { helper(x) ^ helper(x >> 1) }
"#;

fn library(flags: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.rs"), SOURCE).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["a.rs", "--edition=2024", "--crate-type=cdylib", "-O", "-Cpanic=abort", "-Clto"]);
    assert!(
        rustc.args(flags).args(["-o", "a.so"]).current_dir(&folder).status().unwrap().success()
    );
    std::fs::read(folder.path().join("a.so")).unwrap()
}

fn read(bytes: &[u8]) -> Result<Program, Unreadable> {
    Program::read(Cursor::new(bytes), 1).map(|(program, _)| program)
}

#[test]
fn a_change_counts_for_the_functions_that_can_reach_it() {
    let original = library(&[]);
    let earlier = read(&original).unwrap().fingerprint();
    let changed_by = |old: &[u8]| {
        let mut bytes = original.clone();
        bytes[original.windows(old.len()).position(|it| it == old).unwrap()] ^= 1;
        let program = read(&bytes).unwrap();
        let changes = program.changes_since(&earlier);
        assert!(!changes.is_total);
        Vec::from_iter(changes.functions.iter().filter_map(|name| program.describe(*name)))
    };
    assert!(read(&original).unwrap().changes_since(&earlier).functions.is_empty());
    assert_eq!(changed_by(&0x1234567_u32.to_le_bytes()), ["a::helper"]);
    for (data, user) in [("tabulate", "from_table"), ("second name", "from_names")] {
        let changed = changed_by(data.as_bytes());
        assert!(
            changed.iter().any(|it| it == user) && !changed.iter().any(|it| it.contains("helper"))
        );
    }
    assert!(earlier.exports.contains(&Name::of(b"from_table")));
}

#[test]
fn a_stripped_program_is_not_compared() {
    assert_eq!(read(&library(&["-Cstrip=symbols"])).err(), Some(Unreadable::Stripped));
    assert_eq!(read(b"#!/bin/sh\n").err(), Some(Unreadable::Format));
}

#[test]
fn no_damage_makes_the_reader_panic() {
    let (original, mut random) = (library(&[]), fastrand::Rng::with_seed(19));
    let (earlier, mut accepted) = (read(&original).unwrap().fingerprint(), 0);
    for _ in 0..5000 {
        let mut bytes = original.clone();
        for _ in 0..random.usize(1..12) {
            let at = random.usize(..bytes.len() - 8);
            match random.u8(..4) {
                0 => bytes[at..at + 8].fill(0xff),
                _ => bytes[at] = random.u8(..) >> random.u8(..8),
            }
        }
        _ = alight_machine_code::Linkage::read(Cursor::new(&bytes));
        if let Ok(program) = read(&bytes) {
            program
                .changes_since(&earlier)
                .functions
                .iter()
                .for_each(|it| _ = program.describe(*it));
            program.fingerprint();
            accepted += 1;
        }
    }
    assert!(accepted > 500, "{accepted}");
}

/// A library of `code`, which follows a first function. Rust links with a C compiler, so there is one.
fn assembled(code: &str) -> Program {
    let folder = tempfile::tempdir().unwrap();
    let function = ".macro function name\n.type \\name, @function\n\\name:\n.endm\n";
    let source = format!("{function}function first\nret\n.size first, 1\n{code}\n");
    std::fs::write(folder.path().join("a.s"), source).unwrap();
    let mut cc = Command::new("cc");
    cc.args(["a.s", "-shared", "-nostdlib", "-o", "a.so"]).current_dir(&folder);
    assert!(cc.status().unwrap().success());
    read(&std::fs::read(folder.path().join("a.so")).unwrap()).unwrap()
}

fn changed_between(old: &str, new: &str) -> Vec<String> {
    let new = assembled(new);
    let changes = new.changes_since(&assembled(old).fingerprint());
    assert!(!changes.is_total);
    Vec::from_iter(changes.functions.iter().filter_map(|name| new.describe(*name)))
}

#[test]
fn filling_after_an_empty_function_changes_nothing() {
    let with = |filling| {
        format!(
            "function user\nlea empty(%rip), %rax\nret\n.size user, . - user\n\
             function empty\n.fill {filling}, 1, 0xcc\n\
             function next\nmov $1, %eax\nret\n.size next, . - next"
        )
    };
    assert_eq!(changed_between(&with(0), &with(16)), [""; 0]);
}

#[test]
fn numbers_that_happen_to_lead_into_their_function_are_no_table_of_cases() {
    // With no symbol it has one entry, and with a symbol two.
    for numbers in [".Ldata: .long NUMBER", ".Ldata:\ndata: .long NUMBER, NUMBER\n.size data, 8"] {
        let with = |shift| {
            format!(
                ".balign 4096\n.fill {shift}, 1, 0xcc\n\
                 function user\nlea .Ldata(%rip), %rax\n.fill 3000, 1, 0x90\njmp *%rdi\n\
                 .size user, . - user\n.section .rodata\n{}",
                numbers.replace("NUMBER", "-3000")
            )
        };
        assert_eq!(changed_between(&with(0), &with(64)), [""; 0]);
    }
}
