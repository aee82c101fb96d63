//! Instructions of either architecture, as text.

use std::ops::Range;

use anyhow::Result;
use object::{Architecture, BinaryFormat, Object};

use super::{aarch64, x86};
use crate::domain::Problem;

/// Stands for the address in an instruction's text.
pub const ADDRESS: &str = "\0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    X86,
    AArch64,
}

/// In linked code no relocation marks the operands that hold part of an address, so we mask them.
#[derive(Clone, Copy, PartialEq)]
pub enum Linkage {
    Relocatable,
    Linked,
}

pub struct Instruction {
    pub bytes: Range<u64>,
    pub text: String,
    /// What [`ADDRESS`] is, unless a relocation says otherwise.
    pub address: Option<u64>,
}

impl Processor {
    /// The instructions of `code`, which lies at `start`, without padding.
    pub fn decode(self, code: &[u8], start: u64, linkage: Linkage) -> Vec<Instruction> {
        match self {
            Self::X86 => x86::decode(code, start),
            Self::AArch64 => aarch64::decode(code, start, linkage),
        }
    }
}

/// Refuses the formats and processors that we cannot read.
pub fn open(bytes: &[u8]) -> Result<(object::File<'_>, Processor)> {
    let refuse = |what: String| {
        Problem::new(format!("cannot compare the machine code of {what}"))
            .note("only x86-64 and AArch64 are supported, in ELF and Mach-O files")
            .help("name such a target with `--target`")
    };
    let file = (object::File::parse(bytes).ok())
        .filter(|file| matches!(file.format(), BinaryFormat::Elf | BinaryFormat::MachO))
        .ok_or_else(|| refuse("a file that is neither ELF nor Mach-O".into()))?;
    let processor = match file.architecture() {
        _ if !file.is_little_endian() => return Err(refuse("a big-endian target".into()).into()),
        Architecture::X86_64 => Processor::X86,
        Architecture::Aarch64 => Processor::AArch64,
        other => return Err(refuse(format!("the architecture {other:?}")).into()),
    };
    Ok((file, processor))
}
