//! What the name of a type says about its values. The runtime cannot name other crates' types, and
//! so goes by these.

use std::cell::RefCell;

/// Parts of the names of channels, locks, timers, files and sockets. They are never plain data,
/// even if they have `Clone` and `Debug`.
#[rustfmt::skip]
const CONNECTED: [&str; 26] = [
    "::mpsc::", "::mpmc::", "::oneshot::", "::broadcast::", "::watch::", "_channel::", "flume::",
    "Sender", "Receiver", "Mutex", "RwLock", "Semaphore", "Notify", "Condvar", "Barrier",
    "JoinHandle", "JoinSet", "CancellationToken", "Waker", "::fs::File", "::fs::file::File",
    "::net::tcp::", "::net::udp::", "Unix", "::sleep::Sleep", "::interval::Interval",
];
const POINTERS: [&str; 6] = [
    "&",
    "alloc::boxed::",
    "alloc::sync::Arc",
    "alloc::rc::Rc",
    "core::pin::",
    "core::cell::Ref",
];

/// Whether a value of the type leads to something outside it.
pub fn is_connected(type_name: &'static str) -> bool {
    thread_local!(static KNOWN: RefCell<Vec<(usize, bool)>> = const { RefCell::new(Vec::new()) });
    let key = type_name.as_ptr() as usize ^ type_name.len() << 48;
    KNOWN.with_borrow_mut(|known| match known.binary_search_by_key(&key, |it| it.0) {
        Ok(index) => known[index].1,
        Err(index) => {
            let head = head(type_name);
            let is_connected =
                mentions_connected(head) && !head.contains("Error") && !is_guard(head);
            known.insert(index, (key, is_connected));
            is_connected
        }
    })
}

/// Whether a value of the type may hold such a thing.
pub fn mentions_connected(type_name: &str) -> bool {
    CONNECTED.iter().any(|part| type_name.contains(part))
}

/// Whether it stands for what it dereferences to, for as long as it holds a lock.
pub fn is_guard(type_name: &str) -> bool {
    let head = head(type_name);
    head.ends_with("Guard") || head.ends_with("::Ref") || head.ends_with("::RefMut")
}

pub fn is_standard_sender(type_name: &str) -> bool {
    type_name.starts_with("std::sync::mpsc::Sender<")
}

pub fn is_standard_channel(type_name: &str) -> bool {
    is_standard_sender(type_name) || type_name.starts_with("std::sync::mpsc::Receiver<")
}

pub fn is_pointer(type_name: &str) -> bool {
    POINTERS.iter().any(|start| type_name.starts_with(start)) || is_guard(type_name)
}

/// An async block is named like one.
pub fn is_closure(type_name: &str) -> bool {
    type_name.ends_with("{{closure}}")
}

pub fn is_function_pointer(type_name: &str) -> bool {
    ["fn(", "for<", "unsafe fn("]
        .iter()
        .any(|start| type_name.starts_with(start))
}

/// Errors are left out, as they are data.
pub fn holds_trait_object(type_name: &str) -> bool {
    type_name.contains("dyn ") && !type_name.contains("dyn core::error::Error")
}

pub fn is_standard(type_name: &str) -> bool {
    ["core::", "alloc::", "std::"]
        .iter()
        .any(|start| type_name.starts_with(start))
        || !head(type_name).contains("::")
}

/// Without modules and generic arguments.
pub fn short(type_name: &str) -> &str {
    head(type_name).rsplit("::").next().unwrap_or(type_name)
}

/// Whether `part` is a generic argument in the name of a function, and not the type that the
/// function is written for.
pub fn is_argument_in(function: &str, part: &str) -> bool {
    function.match_indices(part).any(|(start, _)| {
        let (before, after) = (&function[..start], &function[start + part.len()..]);
        let is_own_type =
            before.ends_with("impl ") || before.ends_with("for ") || after.starts_with(" as ");
        before.ends_with(['<', ' ', '&', '(']) && after.starts_with(['>', ',', ')']) && !is_own_type
    })
}

fn head(type_name: &str) -> &str {
    type_name.split('<').next().unwrap_or(type_name)
}
