//! Writes out functions so that nothing depends on where they lie or what they are called.

use std::collections::BTreeSet;

use regex::Regex;

use super::instruction::ADDRESS;
use super::name::without_generics;
use super::object_file::{FunctionName, ObjectFile, Offset, Referent};
use super::{Listing, shape};
use crate::domain::{Digest, hex};

/// Data is described through this many pointers.
const DEEPEST: usize = 4;
/// A longer description of data ends in a digest.
const LONGEST: usize = 72;

/// Lists the functions that `holder` refers to, and those that belong to them: closures, instances
/// over closures, and those in whose name `own` matches. These count by content, and all other
/// callees by name. `None` when the file defines no such function.
pub fn list(file: &ObjectFile, holder: &FunctionName, own: &Regex) -> Option<Listing> {
    let mut lister = Lister {
        file,
        own,
        functions: Vec::new(),
    };
    for (_, target) in file.code(holder.place) {
        match target {
            Some(Referent::At(place)) if file.is_code(place) => {
                let is_inside = place.section == holder.place.section
                    && file.extent(holder.place).contains(&place.offset);
                if !is_inside {
                    lister.follow(place);
                }
            }
            Some(Referent::At(place)) => _ = lister.datum(place, 0),
            _ => {}
        }
    }
    let mut instructions = Vec::new();
    let mut listed = 0;
    while let Some(&function) = lister.functions.get(listed) {
        instructions.extend((listed > 0).then(|| format!("function {listed}:")));
        instructions.extend(lister.function(function));
        listed += 1;
    }
    (!instructions.is_empty()).then_some(Listing { instructions })
}

struct Lister<'a> {
    file: &'a ObjectFile<'a>,
    own: &'a Regex,
    /// The functions to list, in the order in which they were met.
    functions: Vec<Offset>,
}

impl Lister<'_> {
    fn function(&mut self, function: Offset) -> Vec<String> {
        let extent = self.file.extent(function);
        let code = self.file.code(function);
        let inside = |target: &Option<Referent>, text: &str| match target {
            Some(Referent::At(place)) if place.section == function.section => {
                let is_call = text.starts_with("call") || text.starts_with("bl ");
                Some(place.offset).filter(|offset| extent.contains(offset) && !is_call)
            }
            _ => None,
        };
        // A label on padding belongs to the instruction after it.
        let index = |offset| code.partition_point(|(it, _)| it.bytes.start < offset);
        let labels: BTreeSet<_> = (code.iter())
            .filter_map(|(instruction, target)| inside(target, &instruction.text).map(index))
            .collect();
        let label = |index| format!("L{}", labels.range(..index).count());

        // Mach-O leaves AArch64's jump tables unnamed. One is loaded just before its base label.
        let tables: Vec<_> = (code.windows(2))
            .filter_map(|pair| match pair {
                [(_, Some(Referent::At(table))), (base, _)] if base.text.starts_with("adr ") => {
                    Some(*table).filter(|table| !self.file.is_code(*table))
                }
                _ => None,
            })
            .collect();

        let mut lines = Vec::new();
        for (number, (instruction, target)) in code.iter().enumerate() {
            if labels.contains(&number) {
                lines.push(format!("{}:", label(number)));
            }
            let text = &instruction.text;
            let operand = match (inside(target, text).map(index), target) {
                (Some(index), _) if index < code.len() => label(index),
                (Some(_), _) => "`jump table`".to_owned(),
                (None, Some(Referent::At(place))) if tables.contains(place) => {
                    "`jump table`".to_owned()
                }
                (None, Some(target)) => format!("`{}`", self.target(target, 0).replace('`', "'")),
                (None, None) => String::new(),
            };
            lines.push(if text.contains(ADDRESS) || operand.is_empty() {
                text.replace(ADDRESS, &operand)
            } else {
                format!("{text} {operand}")
            });
        }
        lines
    }

    fn target(&mut self, target: &Referent, depth: usize) -> String {
        match target {
            Referent::External(name) => without_generics(name),
            Referent::At(place) if self.file.is_code(*place) => {
                let is_plain = |name: &&str| !self.own.is_match(name) && !name.contains("{closure");
                match self.file.names(*place).filter(is_plain).min() {
                    Some(name) if !self.functions.contains(place) => without_generics(name),
                    _ => format!("function {}", self.follow(*place)),
                }
            }
            Referent::At(place) => self.datum(*place, depth),
        }
    }

    /// Returns the function's number. One that only jumps to another is that other.
    fn follow(&mut self, mut function: Offset) -> usize {
        let mut seen = BTreeSet::new();
        while seen.insert(function) {
            function = self.jumps_to(function).unwrap_or(function);
        }
        let known = self.functions.iter().position(|&it| it == function);
        known.unwrap_or_else(|| {
            self.functions.push(function);
            self.functions.len() - 1
        })
    }

    fn jumps_to(&self, function: Offset) -> Option<Offset> {
        let mut code = self.file.code(function);
        code.retain(|(it, target)| target.is_some() || shape::of_instruction(&it.text).is_some());
        match &code[..] {
            [(only, Some(Referent::At(place)))] if self.file.is_code(*place) => {
                let mnemonic = only.text.split(' ').next()?;
                ["jmp", "b", "call", "bl"]
                    .contains(&mnemonic)
                    .then_some(*place)
            }
            _ => None,
        }
    }

    fn datum(&mut self, place: Offset, depth: usize) -> String {
        if self.file.is_jump_table(place) {
            return "jump table".to_owned();
        }
        if let Some(name) = self.file.names(place).map(without_generics).min() {
            return format!("static {}", name.rsplit("::").next().unwrap_or(&name));
        }
        if depth == DEEPEST {
            return "…".to_owned();
        }
        let extent = self.file.extent(place);
        let mut parts = Vec::new();
        let mut start = extent.start;
        for (bytes, target) in self.file.pointers(place) {
            parts.extend(self.literal(self.file.bytes(place, start..bytes.start)));
            if let Some(Referent::At(text)) = target
                && self.is_file_name(text)
            {
                // Its line and column follow.
                return "location".to_owned();
            }
            parts.extend(target.map(|it| format!("&{}", self.target(&it, depth + 1))));
            start = start.max(bytes.end);
        }
        parts.extend(self.literal(self.file.bytes(place, start..extent.end)));
        match &parts[..] {
            [only] => shorten(only),
            _ => shorten(&format!("{{{}}}", parts.join(", "))),
        }
    }

    fn is_file_name(&self, place: Offset) -> bool {
        let bytes = self.file.bytes(place, self.file.extent(place));
        !self.file.is_code(place) && without_padding(bytes).ends_with(b".rs")
    }

    fn literal(&self, bytes: &[u8]) -> Option<String> {
        let bytes = without_padding(bytes);
        let printable = bytes.iter().filter(|it| (b' '..=b'~').contains(it)).count();
        if bytes.is_empty() {
            None
        } else if printable * 2 > bytes.len() {
            let text = bytes.escape_ascii().to_string();
            Some(format!("\"{}\"", self.own.replace_all(&text, "_")))
        } else {
            Some(format!("bytes {}", hex(bytes)))
        }
    }
}

fn without_padding(bytes: &[u8]) -> &[u8] {
    let last = bytes.iter().rposition(|&it| it != 0);
    &bytes[..last.map_or(0, |last| last + 1)]
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}… #{}", &text[..end], &Digest::of([text]).as_str()[..8]),
        None => text.to_owned(),
    }
}
