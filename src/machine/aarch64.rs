//! Decodes AArch64.

use std::collections::BTreeSet;

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

use super::instruction::{ADDRESS, Instruction, Linkage};

pub fn decode(code: &[u8], start: u64, linkage: Linkage) -> Vec<Instruction> {
    let decoder = InstDecoder::default();
    let mut pages = BTreeSet::new();
    let mut instructions = Vec::new();
    for (at, word) in (start..).step_by(4).zip(code.chunks_exact(4)) {
        let mut instruction = Instruction {
            bytes: at..at + 4,
            text: format!(".word 0x{}", crate::domain::hex(word)),
            address: None,
        };
        if let Ok(mut decoded) = decoder.decode(&mut U8Reader::new(word)) {
            if linkage == Linkage::Linked {
                // A linker may turn `adrp` and `add` into `nop` and `adr`, so neither counts.
                match (decoded.opcode, &mut decoded.operands) {
                    (Opcode::ADRP, [Operand::Register(_, page), ..]) => {
                        pages.insert(*page);
                        continue;
                    }
                    (Opcode::ADR | Opcode::MOVK, _) => continue,
                    (Opcode::ADD, [_, Operand::RegisterOrSP(_, base), ..])
                        if pages.contains(base) =>
                    {
                        continue;
                    }
                    (_, [_, Operand::RegPreIndex(base, offset, _), ..]) if pages.contains(base) => {
                        *offset = 0;
                    }
                    _ => {}
                }
            }
            instruction.text = decoded.to_string();
            for operand in decoded.operands {
                if let Operand::PCOffset(offset) = operand {
                    instruction.text = instruction.text.replace(&operand.to_string(), ADDRESS);
                    instruction.address = Some(at.wrapping_add_signed(offset));
                }
            }
        }
        if instruction.text != "nop" && word != [0; 4] {
            instructions.push(instruction);
        }
    }
    instructions
}
