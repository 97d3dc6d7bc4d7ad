//! Decodes one function: a hash of what stays the same wherever it is put, and what it refers to.

use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register};

use crate::image::{Image, Kind};
use crate::{hash, mix};

/// What a reference does with its target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    /// Calls it or jumps to it.
    Branch,
    /// Takes its address, and may read any distance from there.
    Address,
    /// Reads or writes it in place.
    Access,
    /// Runs on into whatever follows, which only handwritten code means to do.
    FallThrough,
    /// Has a number that may be an offset to it. The number itself is part of the label.
    Guess,
}

impl Use {
    /// Whether its target is part of what the code means, wherever that is put.
    pub fn is_certain(self) -> bool {
        !matches!(self, Self::FallThrough | Self::Guess)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Reference {
    pub target: u64,
    pub how: Use,
}

#[derive(Default)]
pub(crate) struct Body {
    pub hash: u64,
    pub references: Vec<Reference>,
    /// Where it reads constants that have no name. Those are part of the hash.
    pub constants: Vec<u64>,
    /// It has an instruction that is not understood, so nothing is known of what it refers to.
    pub is_opaque: bool,
    /// The lowest offset, but for 0, at which it is known to be entered.
    pub first_label: Option<u64>,
    pub has_indirect_jump: bool,
    /// Tables whose entries it adds to the table's own address, to find data.
    pub relative_tables: Vec<u64>,
    /// It widens a signed number, as any use of such a table does.
    pub may_use_table: bool,
}

impl Body {
    pub fn add_label(&mut self, offset: u64) {
        if offset > 0 {
            self.first_label = Some(self.first_label.map_or(offset, |first| first.min(offset)));
        }
    }
}

/// The length of `bytes` without the filling at their end.
pub(crate) fn without_filling(bytes: &[u8]) -> usize {
    if bytes.iter().all(|byte| *byte == 0xcc) || bytes.iter().all(|byte| *byte == 0) {
        return 0;
    }
    let instructions = Decoder::new(64, bytes, DecoderOptions::NONE).into_iter();
    let real = instructions.filter(|it| !matches!(it.mnemonic(), Mnemonic::Nop | Mnemonic::Int3));
    real.last().map_or(0, |last| (last.next_ip() as usize).min(bytes.len()))
}

/// The slot that the stub at `address` jumps through.
pub(crate) fn slot_of_stub(image: &Image, address: u64) -> Option<u64> {
    let decoder = Decoder::with_ip(64, image.bytes_from(address), address, DecoderOptions::NONE);
    // One linker's stubs first put their own number in a register.
    let jump = decoder.into_iter().take(3).find(|it| it.flow_control() != FlowControl::Next)?;
    (jump.mnemonic() == Mnemonic::Jmp && jump.is_ip_rel_memory_operand())
        .then(|| jump.ip_rel_memory_address())
}

/// `leaves(from)` says whether a jump from there to the function's own end goes to another function.
/// Compilers put the label of what cannot happen there.
pub(crate) fn decode(
    image: &Image,
    range: &Range<u64>,
    leaves: impl Fn(u64) -> bool,
    masked: &mut Vec<u8>,
) -> Body {
    let bytes = image.code(range).unwrap_or_default();
    masked.clear();
    masked.extend(bytes);
    let mut decoder = Decoder::with_ip(64, bytes, range.start, DecoderOptions::NONE);
    let (mut body, mut tables) = (Body::default(), TableFinder::default());
    let (mut instruction, mut flow) = (Instruction::default(), FlowControl::Next);
    while decoder.can_decode() {
        let start = decoder.position();
        decoder.decode_out(&mut instruction);
        flow = instruction.flow_control();
        body.is_opaque |= instruction.is_invalid();
        body.has_indirect_jump |= flow == FlowControl::IndirectBranch;
        body.may_use_table |= matches!(instruction.mnemonic(), Mnemonic::Movsxd | Mnemonic::Cdqe);
        tables.see(&instruction, &mut body);
        if instruction.op0_kind() == OpKind::NearBranch64 {
            let target = instruction.near_branch64();
            let is_own_end = target == range.end && flow != FlowControl::Call;
            if range.contains(&target) || is_own_end && !leaves(instruction.ip()) {
                body.add_label(target - range.start);
            } else {
                let size = decoder.get_constant_offsets(&instruction).immediate_size();
                masked[decoder.position() - size..decoder.position()].fill(0);
                body.references.push(Reference { target, how: Use::Branch });
            }
        } else if instruction.is_ip_rel_memory_operand() {
            let at = start + decoder.get_constant_offsets(&instruction).displacement_offset();
            masked[at..at + 4].fill(0);
            refer_to_memory(image, &instruction, &mut body);
        }
        if image.is_fixed {
            let addresses = numbers(&instruction).filter(|number| image.holds(*number));
            body.references.extend(addresses.map(|target| Reference { target, how: Use::Address }));
        }
    }
    if matches!(flow, FlowControl::Next | FlowControl::ConditionalBranch) {
        body.references.push(Reference { target: range.end, how: Use::FallThrough });
    }
    tables.finish(&mut body);
    body.hash = mix(body.hash, hash(masked));
    body
}

fn refer_to_memory(image: &Image, instruction: &Instruction, body: &mut Body) {
    let (target, size) = (instruction.ip_rel_memory_address(), instruction.memory_size().size());
    let section = image.section(target);
    if instruction.mnemonic() == Mnemonic::Lea || size == 0 {
        // The larger code models add numbers to one of these to find their data.
        let is_base = section.is_some_and(|it| it.kind == Kind::Slots && it.range.start == target);
        body.is_opaque |= target == instruction.ip() || is_base && !image.is_tls_pair(target);
        return body.references.push(Reference { target, how: Use::Address });
    }
    let read = target..target.saturating_add(size as u64);
    let is_plain_constant =
        section.is_some_and(|it| it.kind == Kind::Constants) && image.pointers_in(&read).is_empty();
    match image.bytes_from(target).get(..size).filter(|_| is_plain_constant) {
        Some(constant) => {
            body.hash = mix(body.hash, mix(hash(constant), body.references.len() as u64));
            body.constants.push(target);
        }
        None => body.references.push(Reference { target, how: Use::Access }),
    }
}

impl Image<'_> {
    fn is_tls_pair(&self, slot: u64) -> bool {
        self.pointers_in(&(slot..slot + 1)).iter().any(|pointer| pointer.starts_pair)
    }
}

/// The constants in an instruction that are wide enough to be addresses.
fn numbers(instruction: &Instruction) -> impl Iterator<Item = u64> {
    (0..instruction.op_count()).filter_map(|operand| match instruction.op_kind(operand) {
        OpKind::Immediate32 | OpKind::Immediate32to64 | OpKind::Immediate64 => {
            Some(instruction.immediate(operand))
        }
        OpKind::Memory if !instruction.is_ip_rel_memory_operand() => {
            Some(instruction.memory_displacement64())
        }
        _ => None,
    })
}

/// Finds `lea base, [table]`, `movsxd entry, [base + index]`, `add entry, base` with no jump after it.
#[derive(Default)]
struct TableFinder {
    /// What was last put in each register by a `lea`.
    addresses: [Option<u64>; 16],
    /// For a register that a `movsxd` has filled: the two that made up its address.
    entries: [[Register; 2]; 16],
    /// The registers of an `add`, and its table, until it is known whether a jump follows.
    sum: Option<(Register, Option<u64>)>,
}

impl TableFinder {
    fn see(&mut self, instruction: &Instruction, body: &mut Body) {
        let (first, mnemonic) = (instruction.op0_register(), instruction.mnemonic());
        if self.sum.is_some() && instruction.flow_control() != FlowControl::Next {
            self.sum.take_if(|(sum, _)| mnemonic == Mnemonic::Jmp && *sum == first);
            self.finish(body);
        }
        let parts = [instruction.memory_base(), instruction.memory_index()];
        let added =
            if mnemonic == Mnemonic::Add { [first, instruction.op1_register()] } else { parts };
        for [entry, base] in [added, [added[1], added[0]]] {
            if entry.is_gpr64() && base.is_gpr64() && self.entries[entry.number()].contains(&base) {
                self.finish(body);
                self.sum = Some((first, self.addresses[base.number()]));
            }
        }
        if !first.is_gpr() || matches!(mnemonic, Mnemonic::Cmp | Mnemonic::Test | Mnemonic::Push) {
            return;
        }
        let own = first.full_register().number();
        let is_table_load = mnemonic == Mnemonic::Movsxd && parts[1] != Register::None;
        // An index into the data may be added to the entry before the table's address is.
        if mnemonic != Mnemonic::Add || self.entries[own].contains(&instruction.op1_register()) {
            self.entries[own] = if is_table_load { parts } else { [Register::None; 2] };
        }
        self.addresses[own] = (mnemonic == Mnemonic::Lea && instruction.is_ip_rel_memory_operand())
            .then(|| instruction.ip_rel_memory_address());
    }

    fn finish(&mut self, body: &mut Body) {
        body.relative_tables.extend(self.sum.take().and_then(|(_, table)| table));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_relative_if_its_address_is_added_to_an_entry() {
        let tables = |rest: &[u8]| {
            // lea rdi, [0x107]; movsxd r9, [rdx + rdi]
            let bytes = [b"\x48\x8d\x3d\x00\x01\x00\x00\x4c\x63\x0c\x3a", rest].concat();
            let (mut finder, mut body) = (TableFinder::default(), Body::default());
            let instructions = Decoder::new(64, &bytes, DecoderOptions::NONE).into_iter();
            instructions.for_each(|instruction| finder.see(&instruction, &mut body));
            finder.finish(&mut body);
            body.relative_tables
        };
        let (add_table, add_index) = (&b"\x49\x01\xf9"[..], &b"\x49\x01\xf1"[..]);
        let (load_from_sum, jump) = (&b"\x46\x8b\x0c\x0f"[..], &b"\x41\xff\xe1"[..]);
        assert_eq!(tables(add_table), [0x107]);
        assert_eq!(tables(&[add_index, load_from_sum].concat()), [0x107]);
        assert_eq!(tables(add_index), []);
        assert_eq!(tables(&[add_table, jump].concat()), []);
    }
}
