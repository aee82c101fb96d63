//! Reflection for a `Formatter`. A copy writes into a string of its own, with the original's width
//! and flags.

use std::fmt::{self, Formatter, Write};

use super::reader::labelled;
use super::scalars::leaf;
use super::tree::{Node, Shape};
use super::{give_up, leak, Builder, Reader, Reflect};

impl Reflect for Formatter<'_> {
    fn read(&self, reader: &mut Reader) -> Node {
        if reader.outcome_of.is_some() {
            return labelled("Formatter", Vec::new());
        }
        leaf::<Self>(Shape::Formatter((&raw const *self).cast(), None))
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        let Shape::Formatter(original, room) = node.shape else {
            give_up("a formatter cannot be made up");
        };
        let text = leak(String::new());
        builder.add_outlet(text);
        let output = Box::leak(Box::new(Output {
            // SAFETY: it was leaked just now, and is read only after the call.
            text: unsafe { &mut *(text as *mut String) },
            room: room.unwrap_or(usize::MAX),
        }));
        // SAFETY: `read` took the address of a formatter.
        Formatter::new(output, unsafe { (*original.cast::<Self>()).options() })
    }
}

/// It takes whatever fits before it fails, so how the text is cut into writes makes no difference.
struct Output<'a> {
    text: &'a mut String,
    room: usize,
}

impl Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for letter in text.chars() {
            let left = self.room.checked_sub(letter.len_utf8());
            self.room = left.unwrap_or(0);
            left.ok_or(fmt::Error)?;
            self.text.push(letter);
        }
        Ok(())
    }
}
