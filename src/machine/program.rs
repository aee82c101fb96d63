//! The instructions of a linked executable, which may be stripped.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use object::read::macho::LoadCommandVariant;
use object::{Object, ObjectKind, ObjectSection, ObjectSegment, ObjectSymbol};

use super::instruction::{self, ADDRESS, Linkage};
use super::shape;
use crate::domain::{Digest, Problem};

/// How often each thing occurs.
type Counts<T> = BTreeMap<T, usize>;

pub struct LinkedCode {
    /// A function is known by the digest of its operations.
    functions: Counts<Digest>,
    operations: Counts<String>,
}

impl LinkedCode {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let (file, processor) = instruction::open(bytes)?;
        let text = (file.section_by_name(".text"))
            .ok_or_else(|| Problem::new("the executable has no text section"))?;
        let (base, code) = (text.address(), text.data()?);
        let end = base + code.len() as u64;
        let mut starts: BTreeSet<u64> = file.symbols().map(|it| it.address()).collect();
        starts.extend(unwind_table(&file).unwrap_or_default());
        starts.extend(function_starts(&file, bytes).unwrap_or_default());
        starts.extend([base, end]);
        let starts: Vec<_> = starts.range(base..=end).collect();

        let image = fixed_addresses(&file);
        let mut program = Self {
            functions: Counts::new(),
            operations: Counts::new(),
        };
        for pair in starts.windows(2) {
            let function = &code[(pair[0] - base) as usize..(pair[1] - base) as usize];
            let instructions = processor
                .decode(function, *pair[0], Linkage::Linked)
                .into_iter();
            let mut operations: Vec<_> = instructions
                .filter_map(|it| shape::of_instruction(&mask(&it.text, &image)))
                .collect();
            operations.sort_unstable();
            let digest = Digest::of(&operations);
            *program.functions.entry(digest).or_default() += 1;
            for operation in operations {
                *program.operations.entry(operation).or_default() += 1;
            }
        }
        Ok(program)
    }

    pub fn functions(&self) -> usize {
        self.functions.values().sum()
    }

    /// How many functions of one have no equal in the other, taking the larger side. 0 when both
    /// hold the same operations, however those are ordered or divided into functions.
    pub fn differing_functions(&self, other: &Self) -> usize {
        if self.operations == other.operations {
            return 0;
        }
        let surplus = |one: &Self, other: &Self| -> usize {
            let theirs = |function| other.functions.get(function).copied().unwrap_or(0);
            let ours = one.functions.iter();
            ours.map(|(function, count)| count.saturating_sub(theirs(function)))
                .sum()
        };
        surplus(self, other).max(surplus(other, self))
    }
}

/// Hides addresses, and 64-bit constants, because type ids depend on the features that are on.
fn mask(text: &str, image: &Range<u64>) -> String {
    let text = text.replace(ADDRESS, "L");
    let is_move = text.starts_with("mov ") && text.contains('#') || text.starts_with("movz ");
    let pieces = text.split_inclusive(|character: char| !character.is_ascii_alphanumeric());
    pieces
        .map(|piece| {
            let digits = (piece.strip_prefix("0x"))
                .map(|it| it.trim_end_matches(|character: char| !character.is_ascii_hexdigit()));
            match digits.and_then(|it| u64::from_str_radix(it, 16).ok()) {
                // AArch64 builds a long constant from parts of 16 bits.
                Some(value) if value > u32::MAX.into() || image.contains(&value) || is_move => "N ",
                _ => piece,
            }
        })
        .collect()
}

/// The addresses that code which is not position-independent can hold as plain numbers.
fn fixed_addresses(file: &object::File) -> Range<u64> {
    let start = file.segments().map(|it| it.address()).min();
    let end = file.segments().map(|it| it.address() + it.size()).max();
    match (file.kind(), file.format()) {
        (ObjectKind::Executable, object::BinaryFormat::Elf) => start.unwrap_or(0)..end.unwrap_or(0),
        _ => 0..0,
    }
}

/// The functions that ELF's index of unwind information names.
fn unwind_table(file: &object::File) -> Option<Vec<u64>> {
    let section = file.section_by_name(".eh_frame_hdr")?;
    // Version 1, with offsets of four bytes from the section: what every linker writes.
    let table = section.data().ok()?.strip_prefix(&[1, 0x1b, 0x03, 0x3b])?;
    let (entries, _) = table.get(8..)?.as_chunks::<8>();
    let start = |&[a, b, c, d, ..]: &[u8; 8]| {
        (section.address()).wrapping_add_signed(i32::from_le_bytes([a, b, c, d]).into())
    };
    Some(entries.iter().map(start).collect())
}

/// The functions that Mach-O's load commands name.
fn function_starts(file: &object::File, bytes: &[u8]) -> Option<Vec<u64>> {
    let object::File::MachO64(macho) = file else {
        return None;
    };
    let text = file.segments().find(|it| it.name() == Ok(Some("__TEXT")))?;
    let mut commands = macho.macho_load_commands().ok()?;
    while let Some(command) = commands.next().ok()? {
        if let Ok(LoadCommandVariant::LinkeditData(data)) = command.variant()
            && let Ok(starts) = data.function_starts(macho.endian(), bytes, text.address())
        {
            return starts.collect::<Result<_, _>>().ok();
        }
    }
    None
}
