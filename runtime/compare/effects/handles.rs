//! Handles: the values whose insides we cannot see, and whose use is recorded instead.

use std::cell::RefCell;
use std::ops::Range;

use super::kinds;
use crate::compare::foreign::words;
use crate::compare::live;
use crate::compare::system::Memory;

/// So much of the memory behind a handle is watched.
const MOST_BLOCKS: usize = 24;
const MOST_BLOCK_BYTES: usize = 512;
/// Of a block whose size is unknown.
const WINDOW: usize = 32;
/// The data of an `Rc` or `Arc` starts no further than this from its pointer.
const MOST_HEADER_BYTES: usize = 128;

/// A handle in the input.
#[derive(Clone)]
pub struct Handle {
    pub type_name: &'static str,
    /// Its path among the arguments.
    pub name: String,
    pub address: usize,
    pub bytes: Vec<u8>,
    /// Its clones share this.
    pub pointer: Option<usize>,
}

#[derive(Default)]
pub struct Handles {
    pub given: &'static [Handle],
    /// The types of those that recorded calls have returned.
    pub adopted: RefCell<Vec<&'static str>>,
}

/// Some value, of a type that may have no size.
#[derive(Clone, Copy)]
pub struct Sighted {
    pub type_name: &'static str,
    pub address: usize,
    pub size: usize,
    pub is_reflected: bool,
}

/// Some memory, as it once was.
#[derive(Default)]
pub struct Imprint {
    blocks: Vec<Range<usize>>,
    bytes: Vec<u8>,
}

impl Handle {
    pub fn new(type_name: &'static str, name: String, bytes: &[u8], memory: &Memory) -> Self {
        Self {
            type_name,
            name,
            address: bytes.as_ptr() as usize,
            bytes: bytes.to_vec(),
            pointer: words(bytes).find(|word| memory.is_writable(*word)),
        }
    }

    /// A copy of this one sends into a channel of its own.
    pub fn is_sender(&self) -> bool {
        kinds::is_standard_sender(self.type_name)
    }

    /// Whether using a copy of it would miss the real thing.
    pub fn needs_fork(&self) -> bool {
        self.pointer.is_some() || kinds::is_connected(self.type_name)
    }
}

impl Handles {
    pub fn of(given: &'static [Handle]) -> Self {
        Self {
            given,
            adopted: RefCell::default(),
        }
    }

    /// The handle of the input that this value is, is a clone of, or is the target of.
    pub fn given(&self, value: Sighted) -> Option<&Handle> {
        if value.type_name.starts_with("dyn ") {
            let holders = || {
                self.given
                    .iter()
                    .filter(|it| it.type_name.contains(value.type_name))
            };
            let offset = |it: &Handle| {
                Some(value.address.wrapping_sub(it.pointer?)).filter(|it| *it <= MOST_HEADER_BYTES)
            };
            let nearest = holders()
                .filter(|it| offset(it).is_some())
                .min_by_key(|it| offset(it));
            return nearest.or_else(|| holders().find(|it| it.pointer.is_none()));
        }
        let alike = || {
            self.given
                .iter()
                .filter(|it| it.type_name == value.type_name)
        };
        let in_place = alike().find(|it| it.address == value.address);
        let bytes = in_place.map_or(value.bytes(), |it| &it.bytes);
        let shares = |it: &&Handle| {
            it.pointer
                .is_none_or(|pointer| words(bytes).any(|it| it == pointer))
        };
        alike()
            .find(|it| it.bytes == bytes)
            .or_else(|| alike().find(shares))
    }

    /// Any handle of the input that has this type, or points to it.
    pub fn of_type(&self, type_name: &str) -> Option<&Handle> {
        self.given
            .iter()
            .find(|it| is_or_holds(it.type_name, type_name))
    }

    pub fn is_adopted(&self, type_name: &str) -> bool {
        self.adopted
            .borrow()
            .iter()
            .any(|it| is_or_holds(it, type_name))
    }

    pub fn adopt(&self, type_name: &'static str) {
        if !self.is_adopted(type_name) {
            self.adopted.borrow_mut().push(type_name);
        }
    }
}

fn is_or_holds(holder: &str, type_name: &str) -> bool {
    holder == type_name || (type_name.starts_with("dyn ") && holder.contains(type_name))
}

impl Sighted {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: it was taken from a reference just now.
        unsafe { std::slice::from_raw_parts(self.address as *const u8, self.size) }
    }
}

impl Imprint {
    /// Takes in the memory that `bytes` lead to. Whatever looks like a pointer is followed.
    pub fn behind(type_name: &str, bytes: &[u8], memory: &Memory) -> Self {
        // Any use of a standard channel moves a counter in its first block. The others hold
        // messages, whose padding may point to anything.
        let most = match kinds::is_standard_channel(type_name) {
            true => 1,
            false => MOST_BLOCKS,
        };
        let mut imprint = Self::default();
        let mut pointers: Vec<usize> = words(bytes).collect();
        let mut next = 0;
        while next < pointers.len() && imprint.blocks.len() < most {
            let pointer = pointers[next];
            next += 1;
            if let Some(block) = block_at(pointer, memory) {
                if !imprint.blocks.iter().any(|known| known.contains(&pointer)) {
                    pointers.extend(words(contents(&block)));
                    imprint.add(block);
                }
            }
        }
        imprint
    }

    pub fn add(&mut self, block: Range<usize>) {
        self.bytes.extend_from_slice(contents(&block));
        self.blocks.push(block);
    }

    pub fn has_changed(&self) -> bool {
        let mut old = &self.bytes[..];
        self.blocks
            .iter()
            .any(|block| old.split_off(..block.len()) != Some(contents(block)))
    }
}

fn block_at(pointer: usize, memory: &Memory) -> Option<Range<usize>> {
    const WORD: usize = size_of::<usize>();
    if pointer < 1 << 16 || pointer % WORD != 0 {
        return None;
    }
    let mut areas = memory.lasting.iter().cloned().chain([live::new_heap()]);
    let area = areas.find(|area| area.contains(&pointer))?;
    // An allocator keeps the size of a block in the word before it, with flags in the low bits.
    let header = (pointer % 16 == 0 && pointer > area.start).then(|| pointer - WORD..pointer);
    let size = header
        .and_then(|it| words(contents(&it)).next())
        .map(|it| it & !7);
    let size = size.filter(|it| it % 16 == 0 && (32..1 << 20).contains(it));
    let length = size.map_or(WINDOW, |size| (size - WORD).min(MOST_BLOCK_BYTES));
    Some(pointer..area.end.min(pointer + length))
}

fn contents(block: &Range<usize>) -> &'static [u8] {
    // SAFETY: a block lies in memory that is mapped, and that a run does not give back.
    unsafe { std::slice::from_raw_parts(block.start as *const u8, block.len()) }
}
