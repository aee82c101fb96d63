//! `Debug` output as an observation: without what differs between equal values.

use super::system::Memory;

/// As `{:p}` prints one of the heap or a stack.
const ADDRESS_LENGTH: usize = 14;

/// Masks addresses. With `sorts`, it sorts the entries of each set and map, which may be in hash
/// order.
pub(super) fn normalise(text: &str, memory: &Memory, sorts: bool) -> String {
    // For each open bracket: whether it is a set or a map, and the entries so far.
    let mut open = vec![(false, vec![String::new()])];
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        let is_nested = open.len() > 1;
        let (is_set, entries) = open.last_mut().expect("the outermost is never closed");
        let entry = entries.last_mut().expect("there is always one");
        match first {
            '0' if starts_with_address(rest, memory) => {
                length = ADDRESS_LENGTH;
                entry.push_str("0x_");
            }
            '"' => {
                length = string_length(rest);
                entry.push_str(&rest[..length]);
            }
            '{' | '[' | '(' => {
                entry.push(first);
                let is_set = sorts && first == '{' && !rest.starts_with("{ ");
                open.push((is_set, vec![String::new()]));
            }
            ',' if *is_set && rest.starts_with(", ") => {
                length = 2;
                entries.push(String::new());
            }
            '}' | ']' | ')' if is_nested => {
                entries.sort();
                close(&mut open).push(first);
            }
            _ => entry.push(first),
        }
        rest = &rest[length..];
    }
    while open.len() > 1 {
        close(&mut open);
    }
    open[0].1.concat()
}

/// Appends the innermost bracket's entries to the entry around it, and returns that.
fn close(open: &mut Vec<(bool, Vec<String>)>) -> &mut String {
    let (_, entries) = open.pop().expect("a bracket is open");
    let outer = open.last_mut().and_then(|(_, entries)| entries.last_mut());
    let outer = outer.expect("the outermost is never closed");
    outer.push_str(&entries.join(", "));
    outer
}

/// That of a function is the same in every copy, and so is behaviour.
fn starts_with_address(text: &str, memory: &Memory) -> bool {
    let digits = text
        .get(..ADDRESS_LENGTH)
        .and_then(|word| word.strip_prefix("0x"));
    let address = digits.and_then(|digits| usize::from_str_radix(digits, 16).ok());
    address.is_some_and(|address| memory.is_writable(address))
}

fn string_length(text: &str) -> usize {
    let mut escaped = false;
    for (offset, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'"' && !escaped {
            return offset + 1;
        }
        escaped = byte == b'\\' && !escaped;
    }
    text.len()
}
