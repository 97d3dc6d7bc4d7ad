//! A copy of a program's code in which each function sets a flag as it is entered.
//!
//! A function's first instructions give way to a jump to its stub. The stub sets the flag, does what
//! those instructions did, and jumps back. Nothing else moves, no register changes and no signal is
//! raised, so one copy serves every process at nearly full speed.

use iced_x86::{Code, Decoder, DecoderOptions, FlowControl, Instruction, OpKind};

use crate::Unreadable;
use crate::functions::Function;
use crate::graph::Graph;
use crate::image::{Image, MOST_BYTES, PAGE};

const JUMP: u8 = 0xe9;
const JUMP_LENGTH: usize = 5;

/// What to map into a process. Addresses count from where the program is loaded.
pub struct Probes {
    /// Takes the place of the program's executable pages.
    pub code: Vec<u8>,
    /// Where those are in memory.
    pub code_address: u64,
    /// Where those are in the file.
    pub code_offset: u64,
    /// Where the program starts.
    pub entry: u64,
    /// Where the flags go, a byte for each probe. It may be below the program.
    pub flags_address: i64,
    /// The room for them, in whole pages.
    pub flags_length: u64,
    /// More code, which goes right after the flags.
    pub stubs: Vec<u8>,
}

impl Probes {
    /// Also gives the function that each probe is in. One whose start cannot be moved gets none.
    pub(crate) fn new(
        image: &Image,
        functions: &[Function],
        graph: &Graph,
    ) -> Result<(Self, Vec<u32>), Unreadable> {
        let (pages, code_address, code_offset) = image.code_pages;
        // A program at a fixed address has no room below it. Others have the heap or a library above.
        let flags_address = if image.is_fixed { MOST_BYTES as i64 } else { -(MOST_BYTES as i64) };
        let flags_length = (functions.len() as u64 + 1).next_multiple_of(PAGE);
        let mut stubs = Stubs { address: flags_address + flags_length as i64, bytes: Vec::new() };
        let (mut code, mut probed) = (pages.to_vec(), Vec::new());
        for ((index, function), node) in (0..).zip(functions).zip(&graph.nodes) {
            let (start, length) = (function.range.start, stubs.bytes.len());
            let is_free = function.name.is_some() && !node.is_read;
            let stub = stubs.address + length as i64;
            if !is_free || stubs.add(image, function, flags_address + probed.len() as i64).is_none()
            {
                stubs.bytes.truncate(length);
                continue;
            }
            let distance = i32::try_from(stub - start as i64 - JUMP_LENGTH as i64);
            let at = (start - code_address) as usize;
            code[at] = JUMP;
            code[at + 1..at + JUMP_LENGTH]
                .copy_from_slice(&distance.map_err(|_| Unreadable::Unusual)?.to_le_bytes());
            probed.push(index);
        }
        let (entry, stubs) = (image.entries[0], stubs.bytes);
        let probes =
            Self { code, code_address, code_offset, entry, flags_address, flags_length, stubs };
        Ok((probes, probed))
    }
}

struct Stubs {
    address: i64,
    bytes: Vec<u8>,
}

impl Stubs {
    fn add(&mut self, image: &Image, function: &Function, flag: i64) -> Option<()> {
        let (range, bytes) = (&function.range, image.code(&function.range)?);
        let mut decoder = Decoder::with_ip(64, bytes, range.start, DecoderOptions::NONE);
        // mov byte [flag], 1
        self.emit(&[0xc6, 0x05], flag, &[1])?;
        let mut goes_on = true;
        while decoder.position() < JUMP_LENGTH && decoder.can_decode() {
            let (start, instruction) = (decoder.position(), decoder.decode());
            let original = &bytes[start..decoder.position()];
            let displacement = decoder.get_constant_offsets(&instruction).displacement_offset();
            goes_on = self.add_moved(&instruction, original, displacement)?;
        }
        let moved = decoder.position().max(JUMP_LENGTH) as u64;
        let is_whole = decoder.position() >= JUMP_LENGTH || !goes_on;
        let is_entered_inside = function.body.first_label.is_some_and(|label| label < moved);
        (is_whole && !is_entered_inside && range.start + moved <= function.room_end)
            .then_some(())?;
        if goes_on { self.emit(&[JUMP], (range.start + moved) as i64, &[]) } else { Some(()) }
    }

    /// Says whether the instruction after it comes next.
    fn add_moved(
        &mut self,
        instruction: &Instruction,
        bytes: &[u8],
        displacement: usize,
    ) -> Option<bool> {
        let (flow, target) = (instruction.flow_control(), instruction.near_branch_target() as i64);
        if instruction.is_jcc_short_or_near() {
            let condition =
                bytes[bytes.len() - if instruction.is_jcc_short() { 2 } else { 5 }] & 0xf;
            self.emit(&[0x0f, 0x80 | condition], target, &[])?;
        } else if instruction.is_jmp_short_or_near() {
            self.emit(&[JUMP], target, &[])?;
        } else if instruction.code() == Code::Call_rel32_64 {
            // An exception must find the function's own address on the stack, so this pushes that:
            // push rax; push rax; lea rax, [next]; mov [rsp + 8], rax; pop rax
            self.emit(&[0x50, 0x50, 0x48, 0x8d, 0x05], instruction.next_ip() as i64, &[])?;
            self.bytes.extend([0x48, 0x89, 0x44, 0x24, 0x08, 0x58]);
            return self.emit(&[JUMP], target, &[]).map(|()| false);
        } else if instruction.op0_kind() == OpKind::NearBranch64
            || !matches!(
                flow,
                FlowControl::Next | FlowControl::Return | FlowControl::IndirectBranch
            )
        {
            return None;
        } else if instruction.is_ip_rel_memory_operand() {
            let target = instruction.ip_rel_memory_address() as i64;
            self.emit(&bytes[..displacement], target, &bytes[displacement + 4..])?;
        } else {
            self.bytes.extend(bytes);
        }
        Some(matches!(flow, FlowControl::Next | FlowControl::ConditionalBranch))
    }

    /// Adds an instruction that has the distance from its own end to `target` in its middle.
    fn emit(&mut self, before: &[u8], target: i64, after: &[u8]) -> Option<()> {
        let end = self.address + (self.bytes.len() + before.len() + 4 + after.len()) as i64;
        let distance = i32::try_from(target.checked_sub(end)?).ok()?;
        self.bytes.extend([before, &distance.to_le_bytes(), after].into_iter().flatten());
        Some(())
    }
}
