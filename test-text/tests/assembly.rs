//! Which changes to a function in assembly are only a renaming or a reordering.

use alight_test_text::assembly::Relation::{self, Changed, Renamed, Reordered, Same};
use alight_test_text::assembly::{Listing, Target};
use proptest::prelude::*;

fn relation(result: &str, old: &str, new: &str) -> Relation {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split(" | ")));
    let target = Target::of(&old).expect(old[0]);
    Listing::new(target, &old)
        .relation(&Listing::new(target, &new), &[&format!("define {result} @f() {{")])
}

/// The function's result, its lines before and after, and what became of it.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str, Relation)] = &[
    ("i32", "movl %edi, %eax # a | retq", "movl %edi, %eax # b | retq", Same),
    ("<2 x i64>", "paddq x(%rip), %xmm0 # [1,2] | retq", "paddq x(%rip), %xmm0 # [1,3] | retq", Changed),
    ("i32", "leal 1(%rdi), %ecx | leal (%rcx,%rsi), %eax | retq", "leal 1(%rdi), %edx | leal (%rdx,%rsi), %eax | retq", Renamed),
    // Arguments, results and saved registers keep their names.
    ("i32", "movl %edi, %eax | subl %esi, %eax | retq", "movl %esi, %eax | subl %edi, %eax | retq", Changed),
    ("i32", "movl %edi, %eax | movl %eax, (%rsi) | retq", "movl %edi, %ecx | movl %ecx, (%rsi) | retq", Changed),
    ("void", "movl %edi, %eax | movl %eax, (%rsi) | retq", "movl %edi, %ecx | movl %ecx, (%rsi) | retq", Renamed),
    ("void", "movl %edi, %eax | movl %eax, (%rsi) | retq", "movl %edi, %ebx | movl %ebx, (%rsi) | retq", Changed),
    ("void", "movl $1, %edi | movl $2, %esi | callq g | retq", "movl $1, %esi | movl $2, %edi | callq g | retq", Changed),
    ("void", "movl $1, %edi | movl $2, %esi | jmp g", "movl $2, %esi | movl $1, %edi | jmp g", Reordered),
    // Flags, parts of registers, and registers that are not named.
    ("i8", "addl $1, %esi | cmpl %edx, %edi | sete %al | movl %esi, (%rcx) | retq", "cmpl %edx, %edi | addl $1, %esi | sete %al | movl %esi, (%rcx) | retq", Changed),
    ("i32", "xorl %eax, %eax | movb %dil, %al | retq", "movb %dil, %al | xorl %eax, %eax | retq", Changed),
    ("i64", "movq %rdi, %rax | mulq %rsi | movq %rdx, %rax | retq", "movq %rdi, %rcx | mulq %rsi | movq %rcx, %rax | retq", Changed),
    ("<4 x i32>", "pshufd {{.*#+}} xmm1 = xmm0[1,1,1,1] | paddd %xmm1, %xmm0 | retq", "pshufd {{.*#+}} xmm2 = xmm0[1,1,1,1] | paddd %xmm2, %xmm0 | retq", Renamed),
    ("<4 x i32>", "vpternlogd $1, %xmm0, %xmm0, %xmm1 | vpaddd %xmm1, %xmm0, %xmm0 | retq", "vpternlogd $1, %xmm0, %xmm0, %xmm2 | vpaddd %xmm2, %xmm0, %xmm0 | retq", Changed),
    // Memory.
    ("void", "str x1, [x0] | str x2, [x0, #8] | ret", "str x2, [x0, #8] | str x1, [x0] | ret", Reordered),
    ("void", "str x1, [x0] | str x2, [x0, #4] | ret", "str x2, [x0, #4] | str x1, [x0] | ret", Changed),
    ("i64", "str x1, [x2] | ldr x0, [x0] | ret", "ldr x0, [x0] | str x1, [x2] | ret", Changed),
    ("i64", "ldr x8, [x1] | ldar x9, [x0] | add x0, x8, x9 | ret", "ldar x9, [x0] | ldr x8, [x1] | add x0, x8, x9 | ret", Changed),
    ("i64", "ldr x8, [x0] | str x2, [x1] | ldr x9, [x0] | sub x0, x8, x9 | ret", "ldr x9, [x0] | str x2, [x1] | ldr x8, [x0] | sub x0, x8, x9 | ret", Changed),
    ("i64", "ldr x8, [x0], #8 | ldr x9, [x0] | sub x0, x8, x9 | ret", "ldr x9, [x0] | ldr x8, [x0], #8 | sub x0, x8, x9 | ret", Changed),
    ("i32", "mov w8, #1 | movk w8, #2, lsl #16 | add w0, w0, w8 | ret", "mov w9, #1 | movk w9, #2, lsl #16 | add w0, w0, w9 | ret", Renamed),
    ("i32", "mov w8, #1 | str w8, [x1] | movk w8, #2, lsl #16 | add w0, w0, w8 | ret", "mov w8, #1 | str w8, [x1] | movk w9, #2, lsl #16 | add w0, w0, w9 | ret", Changed),
    // Values that cross blocks.
    ("i32", "li a1, 0 | li a2, 1 | .L1: | add a1, a1, a2 | addi a2, a2, 2 | blt a2, a0, .L1 | mv a0, a1 | ret", "li a3, 1 | li a2, 0 | .L1: | add a2, a2, a3 | addi a3, a3, 2 | blt a3, a0, .L1 | mv a0, a2 | ret", Reordered),
    ("i32", "li a1, 0 | li a2, 1 | .L1: | add a1, a1, a2 | addi a2, a2, 2 | blt a2, a0, .L1 | mv a0, a1 | ret", "li a2, 0 | li a1, 1 | .L1: | add a1, a1, a2 | addi a2, a2, 2 | blt a2, a0, .L1 | mv a0, a1 | ret", Changed),
    ("i32", "li a1, 1 | beqz a0, .L1 | li a1, 2 | .L1: | mv a0, a1 | ret", "li a2, 1 | beqz a0, .L1 | li a1, 2 | .L1: | mv a0, a2 | ret", Changed),
    // A vector may take several registers.
    ("void", "vsetvli a2, zero, e8, m1, ta, ma | vid.v v10 | vmv.v.i v9, 1 | vse8.v v9, (a0) | vse8.v v10, (a1) | ret", "vsetvli a3, zero, e8, m1, ta, ma | vid.v v10 | vmv.v.i v11, 1 | vse8.v v11, (a0) | vse8.v v10, (a1) | ret", Renamed),
    ("void", "vsetvli a2, zero, e8, m2, ta, ma | vid.v v10 | vl1r.v v9, (a0) | vs1r.v v9, (a0) | vse8.v v10, (a1) | ret", "vsetvli a2, zero, e8, m2, ta, ma | vid.v v10 | vl1r.v v11, (a0) | vs1r.v v11, (a0) | vse8.v v10, (a1) | ret", Changed),
];

#[test]
fn only_the_same_data_flow_is_harmless() {
    for (result, old, new, expected) in CASES {
        assert_eq!(relation(result, old, new), *expected, "{old}\n{new}");
    }
}

#[test]
fn other_languages_are_not_judged() {
    for lines in [
        &["%r = add i32 %x, 1", "ret i32 %r"][..],
        &["@ %bb.0:", "vadd.f32 s0, s0, s1"],
        &["s_mov_b32 s0, 1", "add s1, 2"],
        &["add 3, 3, 4", "blr"],
    ] {
        assert_eq!(Target::of(lines), None, "{lines:?}");
    }
}

/// An operation, and the numbers of three of the registers `a0` to `a3`.
type Step = (usize, [usize; 3]);
const OPERATIONS: [&str; 5] = ["add", "sub", "ld", "sd", "li"];

fn text(steps: &[Step]) -> String {
    let line = |&(operation, [a, b, c]): &Step| match OPERATIONS[operation] {
        name @ ("ld" | "sd") => format!("{name} a{a}, {}(a{b}) | ", 8 * (c % 2)),
        "li" => format!("li a{a}, {b} | "),
        name => format!("{name} a{a}, a{b}, a{c} | "),
    };
    String::from_iter(steps.iter().map(line)) + "ret"
}

/// The result and the memory, of which there is so little that pointers often meet.
fn run(steps: &[Step], mut registers: [u8; 4]) -> (u8, [u8; 4]) {
    let mut memory = [11, 22, 33, 44];
    for &(operation, [a, b, c]) in steps {
        let cell = (usize::from(registers[b]) + c % 2) % 4;
        match OPERATIONS[operation] {
            "add" => registers[a] = registers[b].wrapping_add(registers[c]),
            "sub" => registers[a] = registers[b].wrapping_sub(registers[c]),
            "ld" => registers[a] = memory[cell],
            "sd" => memory[cell] = registers[a],
            _ => registers[a] = b as u8,
        }
    }
    (registers[0], memory)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_called_harmless_computes_the_same(
        old in prop::collection::vec((0..5_usize, [0..4_usize, 0..4, 0..4]), 2..7),
        (swapped, renamed_from, from, to) in (0..6_usize, 0..8_usize, 0..4_usize, 0..4_usize),
        inputs in prop::collection::vec(any::<[u8; 4]>(), 8),
    ) {
        let mut new = old.clone();
        new.swap(swapped % old.len(), (swapped + 1) % old.len());
        let renamed = new.iter_mut().skip(renamed_from).flat_map(|step| &mut step.1);
        renamed.filter(|register| **register == from).for_each(|register| *register = to);
        if relation("i32", &text(&old), &text(&new)) != Changed {
            for input in inputs {
                prop_assert_eq!(run(&old, input), run(&new, input), "{}\n{}", text(&old), text(&new));
            }
        }
    }

    #[test]
    fn no_text_causes_a_panic(lines in prop::collection::vec(
        r"(mov[lq]|vse8\.v|vsetvli|ld[rp]|j|b|\.L1:|push|vpxor|vwadd\.wv|sd|é)( ([%(\[]?(xmm1|eax|x1|a0|v31|e0|mf0|m8|é|\{\{\.\*#\+\}\}|=|#)[)\]]?,?)){0,6}", 2..6,
    )) {
        let old = Vec::from_iter(lines.iter().map(String::as_str));
        let new = Vec::from_iter(old.iter().copied().rev());
        for target in [Target::X86, Target::AArch64, Target::RiscV] {
            let [old, new] = [&old, &new].map(|lines| Listing::new(target, lines));
            prop_assert_eq!(old.relation(&old, &[]), Same);
            old.relation(&new, &[]);
        }
    }
}
