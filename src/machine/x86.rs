//! Decodes x86-64.

use iced_x86::{
    Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions, Mnemonic, OpKind,
};

use super::instruction::{ADDRESS, Instruction};

pub fn decode(code: &[u8], start: u64) -> Vec<Instruction> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_signed_immediate_operands(true);
    options.set_space_after_operand_separator(true);
    options.set_rip_relative_addresses(true);
    options.set_memory_size_options(MemorySizeOptions::Always);

    let mut instructions = Vec::new();
    let mut end = start + code.len() as u64;
    let mut has_frame_pointer = false;
    for decoded in Decoder::with_ip(64, code, start, DecoderOptions::NONE) {
        if decoded.ip() >= end {
            break;
        }
        let mut text = String::new();
        let address = if decoded.op0_kind() == OpKind::NearBranch64 {
            text = format!("{:?} {ADDRESS}", decoded.mnemonic()).to_lowercase();
            Some(decoded.near_branch_target())
        } else {
            formatter.format(&decoded, &mut text);
            let operand = text.find("[rip").zip(text.find(']'));
            operand.map(|(open, close)| {
                text.replace_range(open + 1..close, ADDRESS);
                decoded.ip_rel_memory_address()
            })
        };
        // Mach-O keeps jump tables at the end of their function. A displacement of 0 awaits a
        // relocation.
        if let Some(table) = address.filter(|&it| it > decoded.next_ip())
            && decoded.mnemonic() == Mnemonic::Lea
            && is_jump_table(code, start, table)
        {
            end = end.min(table);
        }
        // Without a frame pointer, `rbp` is a register like any other.
        has_frame_pointer |= text == "mov rbp, rsp";
        if has_frame_pointer {
            text = text.replace("[rbp", "[fp");
        }
        let is_padding = matches!(decoded.mnemonic(), Mnemonic::Nop | Mnemonic::Int3);
        if !is_padding && text != "xchg ax, ax" {
            instructions.push(Instruction {
                bytes: decoded.ip()..decoded.next_ip(),
                text,
                address,
            });
        }
    }
    instructions
}

/// Whether the first entry leads back into the function.
fn is_jump_table(code: &[u8], start: u64, table: u64) -> bool {
    let rest = code.get((table - start) as usize..).unwrap_or_default();
    let entry = rest.first_chunk().map(|&bytes| i32::from_le_bytes(bytes));
    entry.is_some_and(|entry| (start..table).contains(&table.wrapping_add_signed(entry.into())))
}
