//! Changing a value where it is. What cannot be copied stays in place, or is moved.

use std::ptr;

use crate::compare::builder::Builder;
use crate::compare::foreign;
use crate::compare::perturb::Change;
use crate::compare::reader::Reader;
use crate::compare::tour::Tour;
use crate::compare::tree::{digest_bytes, mix, Node, Shape};
use crate::compare::{give_up, Leaked, Value};

/// What the new parts may take over from the old ones.
#[derive(Default)]
pub struct Legacy {
    /// The opaque values in the parts that are replaced. Each can be moved once.
    opaque: Vec<(&'static str, Vec<u8>)>,
    /// Each `Rc` and `Arc`, as it was read.
    counted: Vec<(Node, Leaked)>,
}

/// Each change replaces the innermost part around it that is not a constant.
pub fn apply(root: &dyn Value, changes: &[(Vec<usize>, Change)], builder: &mut Builder) {
    if changes.is_empty() {
        return;
    }
    let mut reader = Reader::new(builder.memory, None);
    reader.tour = Some(Tour::to(
        changes.iter().map(|(path, _)| path.clone()).collect(),
    ));
    let old = reader.value(root);
    let tour = reader.tour.take().unwrap_or_default();
    let mut new = old.clone();
    let mut places = Vec::new();
    for (path, change) in changes {
        change.apply(&mut new, path);
        let can_change = |(around, place): &&(Vec<usize>, Leaked)| {
            path.starts_with(around) && builder.memory.is_writable(*place as *const u8 as usize)
        };
        places.extend(tour.places.iter().find(can_change));
    }
    places.sort_by_key(|(path, _)| path);
    places.dedup_by(|inner, outer| inner.0.starts_with(&outer.0));
    let mut legacy = Legacy {
        opaque: Vec::new(),
        counted: tour.counted.clone(),
    };
    for replaced in places.iter().filter_map(|(path, _)| old.at(path)) {
        replaced.visit(&mut |node| {
            if let Shape::Opaque(opaque) = &node.shape {
                legacy.opaque.push((node.type_name, opaque.bytes.clone()));
            }
        });
    }
    builder.legacy = Some(legacy);
    // All are built before any is written, since one may be cloned from the place of another.
    let rebuild = |(path, place): &(Vec<usize>, Leaked)| {
        // SAFETY: it is a part of `root`.
        Some((*place, unsafe { &**place }.rebuilt(new.at(path)?, builder)))
    };
    let built: Vec<_> = places.into_iter().filter_map(rebuild).collect();
    for (place, value) in built {
        // SAFETY: `value` has the type of its place.
        unsafe { overwrite(place, value) };
    }
}

/// The old value is forgotten.
pub unsafe fn overwrite(place: Leaked, value: Leaked) {
    ptr::copy_nonoverlapping(value.cast::<u8>(), place as *mut u8, size_of_val(&*value));
}

impl Legacy {
    /// The bytes of the original, of which `bytes` may be a poisoned copy.
    pub fn take_opaque(&mut self, type_name: &str, bytes: &[u8]) -> Vec<u8> {
        let wanted = foreign::without_poison(bytes);
        let is_it = |(name, old): &(&str, Vec<u8>)| {
            *name == type_name && foreign::without_poison(old) == wanted
        };
        match self.opaque.iter().position(is_it) {
            Some(index) => self.opaque.swap_remove(index).1,
            None => give_up("its state cannot be copied"),
        }
    }

    /// The real `Rc` or `Arc` that has this content, so that its other holders stay connected.
    pub fn take_counted(&mut self, node: &Node) -> Option<Leaked> {
        let address = |node: &Node| match node.shape {
            Shape::Shared(address, _) => address,
            _ => 0,
        };
        let wanted = identity(node);
        let alike = self
            .counted
            .iter()
            .enumerate()
            .filter(|(_, (old, _))| old.type_name == node.type_name && identity(old) == wanted);
        let (index, _) = alike.min_by_key(|(_, (old, _))| address(old) != address(node))?;
        Some(self.counted.remove(index).1)
    }
}

/// Unlike the digest, it covers opaque bytes.
fn identity(node: &Node) -> u64 {
    let mut sum = node.digest();
    node.visit(&mut |part| {
        if let Shape::Opaque(opaque) = &part.shape {
            sum = mix(sum, digest_bytes(&foreign::without_poison(&opaque.bytes)));
        }
    });
    sum
}
