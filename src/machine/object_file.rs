//! The functions, data and relocations of one object file.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use object::{
    BinaryFormat, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationKind,
    RelocationTarget, SectionKind, SymbolKind,
};

use super::instruction::{self, Instruction, Linkage, Processor};
use super::name::demangle;

pub struct ObjectFile<'data> {
    file: object::File<'data>,
    processor: Processor,
    sections: BTreeMap<usize, SectionData<'data>>,
}

/// An offset in a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Offset {
    pub section: usize,
    pub offset: u64,
}

/// One name of a function. Functions that were merged share a place.
pub struct FunctionName<'a> {
    pub name: &'a str,
    pub(super) place: Offset,
}

pub enum Referent {
    /// It is defined in another file.
    External(String),
    At(Offset),
}

struct SectionData<'data> {
    name: String,
    is_code: bool,
    address: u64,
    size: u64,
    bytes: &'data [u8],
    symbols: BTreeMap<u64, Vec<Symbol>>,
    relocations: BTreeMap<u64, object::Relocation>,
}

struct Symbol {
    name: String,
    is_rust: bool,
    /// It is 0 in Mach-O.
    size: u64,
}

impl<'data> ObjectFile<'data> {
    pub fn parse(bytes: &'data [u8]) -> Result<Self> {
        let (file, processor) = instruction::open(bytes)?;
        let mut sections = BTreeMap::new();
        for section in file.sections() {
            let parsed = SectionData {
                name: section.name().unwrap_or_default().to_owned(),
                is_code: section.kind() == SectionKind::Text,
                address: section.address(),
                size: section.size(),
                bytes: section.data()?,
                symbols: BTreeMap::new(),
                relocations: section.relocations().collect(),
            };
            sections.insert(section.index().0, parsed);
        }
        for symbol in file.symbols() {
            let name = symbol.name().unwrap_or_default();
            // The assembler's own marks name no function and no datum.
            let is_mark = name.starts_with('$') || name.starts_with("ltmp");
            if let Some(section) = (symbol.section_index()).and_then(|it| sections.get_mut(&it.0))
                && symbol.kind() != SymbolKind::Section
                && !is_mark
            {
                let offset = symbol.address().wrapping_sub(section.address);
                let demangled = demangle(name);
                section.symbols.entry(offset).or_default().push(Symbol {
                    is_rust: demangled.is_some(),
                    name: demangled.unwrap_or_else(|| name.to_owned()),
                    size: symbol.size(),
                });
            }
        }
        Ok(Self {
            file,
            processor,
            sections,
        })
    }

    pub fn functions(&self) -> impl Iterator<Item = FunctionName<'_>> {
        let code = self.sections.iter().filter(|(_, section)| section.is_code);
        code.flat_map(|(&index, section)| {
            section.symbols.iter().flat_map(move |(&offset, symbols)| {
                let section = index;
                symbols.iter().map(move |symbol| FunctionName {
                    name: &symbol.name,
                    place: Offset { section, offset },
                })
            })
        })
    }

    pub(super) fn is_code(&self, place: Offset) -> bool {
        self.section(place).is_code
    }

    /// The Rust names of the function or static at `place`.
    pub(super) fn names(&self, place: Offset) -> impl Iterator<Item = &str> {
        let symbols = self.symbols_around(place).iter();
        let named = symbols.filter(move |symbol| symbol.is_rust || self.is_code(place));
        named.map(|symbol| symbol.name.as_str())
    }

    pub(super) fn is_jump_table(&self, place: Offset) -> bool {
        let section = &self.section(place).name;
        let is_labelled = |symbol: &Symbol| symbol.name.contains("JTI");
        let owner = section.strip_prefix(".rodata.").and_then(demangle);
        self.symbols_around(place).iter().any(is_labelled)
            || owner.is_some() && self.names(place).next().is_none()
    }

    /// The range from `place` to the end of the function or datum that holds it.
    pub(super) fn extent(&self, place: Offset) -> Range<u64> {
        let section = self.section(place);
        let start = place.offset;
        let next = section.symbols.range(start.saturating_add(1)..).next();
        let mut end = next.map_or(section.size, |(&offset, _)| offset);
        let before = section.symbols.range(..=start).next_back();
        let sized = before.map(|(offset, symbols)| offset + symbols[0].size);
        let pool = [".rodata.cst", "__literal"].iter();
        let entry =
            (pool.filter_map(|it| section.name.strip_prefix(it)?.parse::<u64>().ok())).next();
        if let Some(sized) = sized.filter(|&sized| sized > start) {
            end = sized;
        } else if let Some(entry) = entry.filter(|&entry| entry > 0) {
            end = (start / entry + 1) * entry;
        } else if section.name.starts_with(".rodata.str") || section.name == "__cstring" {
            let zero = self.bytes(place, start..end).iter().position(|&it| it == 0);
            end = zero.map_or(end, |it| start + it as u64);
        }
        start..end.max(start)
    }

    /// The result is empty where the file holds none, as for zeroed data.
    pub(super) fn bytes(&self, place: Offset, range: Range<u64>) -> &'data [u8] {
        let range = range.start as usize..range.end as usize;
        self.section(place).bytes.get(range).unwrap_or_default()
    }

    /// The function's instructions, each with what it refers to.
    pub(super) fn code(&self, function: Offset) -> Vec<(Instruction, Option<Referent>)> {
        let code = self.bytes(function, self.extent(function));
        let instructions = self
            .processor
            .decode(code, function.offset, Linkage::Relocatable);
        let relocations = &self.section(function).relocations;
        let resolve = |instruction: Instruction| {
            let target = match relocations.range(instruction.bytes.clone()).next() {
                Some((&offset, relocation)) => {
                    let end = instruction.bytes.end;
                    self.resolve(Offset { offset, ..function }, relocation, end)
                }
                None => {
                    (instruction.address).map(|offset| Referent::At(Offset { offset, ..function }))
                }
            };
            (instruction, target)
        };
        instructions.into_iter().map(resolve).collect()
    }

    /// The pointers in the datum at `place`, each with its bytes.
    pub(super) fn pointers(&self, place: Offset) -> Vec<(Range<u64>, Option<Referent>)> {
        let relocations = self.section(place).relocations.range(self.extent(place));
        relocations
            .map(|(&offset, relocation)| {
                let bytes = offset..offset + u64::from(relocation.size() / 8);
                let is_absolute = relocation.kind() == RelocationKind::Absolute;
                let target = (is_absolute && relocation.subtractor().is_none())
                    .then(|| self.resolve(Offset { offset, ..place }, relocation, offset));
                (bytes, target.flatten())
            })
            .collect()
    }

    /// x86 counts from `end`, the end of the instruction that holds the relocation.
    fn resolve(&self, at: Offset, relocation: &object::Relocation, end: u64) -> Option<Referent> {
        let is_x86 = self.processor == Processor::X86;
        let is_absolute = relocation.kind() == RelocationKind::Absolute;
        let stored = match *self.bytes(at, at.offset..at.offset + u64::from(relocation.size() / 8))
        {
            [a, b, c, d] if is_x86 || is_absolute => i32::from_le_bytes([a, b, c, d]).into(),
            ref bytes => bytes.try_into().map_or(0, i64::from_le_bytes),
        };
        let tail = (end - at.offset) as i64;
        let is_section = matches!(relocation.target(), RelocationTarget::Section(_));
        let addend = match relocation.flags() {
            RelocationFlags::MachO { r_pcrel: true, .. } if is_x86 && is_section => {
                stored + (self.section(at).address + end) as i64
            }
            RelocationFlags::MachO { r_pcrel: true, .. } if is_x86 => stored + tail - 4,
            RelocationFlags::MachO { .. } => stored + relocation.addend(),
            _ if is_x86 && !is_absolute => relocation.addend() + tail,
            _ => relocation.addend(),
        };
        let (section, base) = match relocation.target() {
            RelocationTarget::Section(section) => (section.0, 0),
            RelocationTarget::Symbol(index) => {
                let symbol = self.file.symbol_by_index(index).ok()?;
                let Some(section) = symbol.section_index() else {
                    return Some(Referent::External(self.external(symbol.name().ok()?)));
                };
                (section.0, symbol.address())
            }
            _ => return None,
        };
        let address = base.wrapping_add_signed(addend);
        let offset = address.wrapping_sub(self.sections.get(&section)?.address);
        Some(Referent::At(Offset { section, offset }))
    }

    fn external(&self, symbol: &str) -> String {
        let is_prefixed = self.file.format() == BinaryFormat::MachO;
        let plain = symbol.strip_prefix('_').filter(|_| is_prefixed);
        demangle(symbol).unwrap_or_else(|| plain.unwrap_or(symbol).to_owned())
    }

    fn symbols_around(&self, place: Offset) -> &[Symbol] {
        let before = self
            .section(place)
            .symbols
            .range(..=place.offset)
            .next_back();
        let around =
            before.filter(|(start, it)| it[0].size == 0 || place.offset < *start + it[0].size);
        around.map_or(&[], |(_, symbols)| symbols)
    }

    fn section(&self, place: Offset) -> &SectionData<'data> {
        &self.sections[&place.section]
    }
}
