use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Debug;
use std::rc::Rc;

use super::outcome::{Outcome, Termination};
use super::perturb::{self, Donors};
use super::system::Memory;
use super::tree::Random;
use super::{class, data, debug, landmarks, wording, Builder, Node, Reader, Reflect};
use crate::protocol::InputKind;

static MEMORY: Memory = Memory::UNKNOWN;

pub(super) fn read<T>(value: &T) -> Node {
    Reader::new(&MEMORY, None).value(value)
}

pub(super) fn build<T>(node: &Node) -> T {
    Builder::new(&MEMORY, &Donors::of(node), 0).value(node)
}

fn returned<T>(value: T) -> Outcome {
    Outcome::Returned(read(&value))
}

/// Each single change of `value`, with the kind of its site.
fn perturbed<T>(value: &T) -> Vec<(T, InputKind)> {
    let tree = read(value);
    let mut all = Vec::new();
    for site in perturb::sites(&tree, &Donors::of(&tree), &mut Random(1)) {
        for change in &site.changes {
            let mut input = tree.clone();
            change.apply(&mut input, &site.path);
            all.push((build(&input), site.kind));
        }
    }
    all
}

#[derive(Debug, PartialEq)]
struct Log {
    open: u8,
    private: u8,
}

impl Reflect for Log {
    fn read(&self, reader: &mut Reader) -> Node {
        reader.composite(
            "Log",
            ("Log", 0, 1),
            &[
                ("open", true, &self.open),
                ("private", false, &self.private),
            ],
        )
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        let mut parts = builder.parts(node, 1);
        Self {
            open: parts.next(true),
            private: parts.next(false),
        }
    }
}

#[test]
fn a_value_is_rebuilt_as_it_was_read() {
    fn check<T: PartialEq + Debug>(value: T) {
        assert_eq!(build::<T>(&read(&value)), value);
    }
    check((u128::MAX, i128::MIN, -0.5f32, true, "é".to_owned()));
    check(BTreeMap::from([(1, Some(vec![1u8, 2])), (2, None)]));
    check((
        HashSet::from([1, 2, 3]),
        [[7u8; 2]; 3],
        Box::new(Err::<u8, _>(1)),
    ));
    check((
        Log {
            open: 1,
            private: 2,
        },
        std::net::Ipv4Addr::LOCALHOST,
    ));
}

#[test]
fn a_copy_keeps_its_own_sharing_and_shares_nothing_with_the_original() {
    let cell = Rc::new(RefCell::new(1));
    let original = (cell.clone(), cell.clone());
    let (one, other): (Rc<RefCell<i32>>, Rc<RefCell<i32>>) = build(&read(&original));
    *one.borrow_mut() = 2;
    assert_eq!((*other.borrow(), *cell.borrow()), (2, 1));
}

#[test]
fn numbers_move_to_their_neighbours_and_stay_in_their_type() {
    let values: BTreeSet<u8> = perturbed(&(254u8,)).iter().map(|it| it.0 .0).collect();
    assert_eq!(values, BTreeSet::from([0, 253, 255]));
}

#[test]
fn landmarks_lie_beside_constants_and_at_the_ends_of_a_type() {
    fn visit<T: Ord>(value: T, constants: &[i128]) -> Vec<T> {
        let tree = read(&value);
        let changes = landmarks::at_constants(&tree, constants).into_iter();
        let changed = changes.chain(landmarks::at_extremes(&tree)).map(|change| {
            let mut input = tree.clone();
            change.apply(&mut input, &[]);
            build(&input)
        });
        Vec::from_iter(BTreeSet::from_iter(changed))
    }
    assert_eq!(visit(1i8, &[9, 999]), [-128, 8, 9, 10, 64, 126, 127]);
    assert_eq!(visit(1u128, &[]).last(), Some(&u128::MAX));
    let lengths = visit(vec![1u32], &[20]).into_iter().map(|it| it.len());
    assert_eq!(BTreeSet::from_iter(lengths), BTreeSet::from([19, 20, 21]));
}

#[test]
fn a_class_tells_fields_and_flags_apart_but_not_numbers_or_indices() {
    let class = |other: (Vec<u32>, u32, bool)| {
        class::of_parts([&returned((vec![0u32, 0], 0u32, false)), &returned(other)])
    };
    assert_eq!(class((vec![1, 0], 0, false)), class((vec![0, 7], 0, false)));
    assert_ne!(class((vec![1, 0], 0, false)), class((vec![0, 0], 1, false)));
    assert_ne!(class((vec![0, 0], 1, false)), class((vec![0, 0], 1, true)));
    let [yes, no] = [true, false].map(returned);
    assert_ne!(class::of_parts([&yes, &no]), class::of_parts([&no, &yes]));
}

#[test]
fn a_value_survives_the_way_to_the_tool_and_back() {
    let value = (
        Some(-2i8),
        "é\t".to_owned(),
        BTreeMap::from([(1u8, 0.5f32)]),
    );
    let exported = Box::leak(Box::new(data::export(&read(&value))));
    assert_eq!(value, build(&data::import(exported).unwrap()));
}

#[test]
fn lists_shrink_and_grow() {
    let all = perturbed(&(vec![5u32, 6],));
    let lengths: BTreeSet<usize> = all.iter().map(|it| it.0 .0.len()).collect();
    assert_eq!(lengths, BTreeSet::from([0, 1, 2, 3, 4, 5, 8]));
}

#[test]
fn only_a_change_to_a_private_field_is_forged() {
    let original = Log {
        open: 1,
        private: 9,
    };
    let all = perturbed(&original);
    for (log, kind) in &all {
        assert_eq!(*kind == InputKind::Forged, log.private != 9, "{log:?}");
        assert_eq!(
            perturb::is_forged(&read(&original), &read(log)),
            log.private != 9
        );
    }
    assert_eq!(all.iter().map(|it| it.1).collect::<BTreeSet<_>>().len(), 2);
}

#[test]
fn outcomes_are_equal_when_they_are_the_same_behaviour() {
    let same = |one: Outcome, other: Outcome| one.digest() == other.digest();
    let set = || (0..50).collect::<HashSet<u32>>();
    let panicked = |message: &str| Outcome::Panicked(message.to_owned());
    assert!(same(returned(set()), returned(set())));
    assert!(same(returned(f64::NAN), returned(-f64::NAN)));
    assert!(same(panicked("one"), panicked("other")));
    assert!(!same(returned(0.0), returned(-0.0)));
    assert!(!same(returned(vec![1, 2]), returned(vec![2, 1])));
    assert!(!same(returned(Ok::<u8, u8>(1)), returned(Err::<u8, u8>(1))));
    assert!(!same(panicked(""), Outcome::DebugPanicked(String::new())));
    assert!(!same(panicked(""), Outcome::Terminated(Termination::Crash)));
}

#[test]
fn a_mask_hides_only_its_own_places() {
    let mask = returned((1, 2))
        .changed_places(&returned((1, 3)))
        .into_iter()
        .collect();
    let masked = |pair: (i32, i32)| returned(pair).masked(&mask).digest();
    assert_eq!(masked((1, 2)), masked((1, 4)));
    assert_ne!(masked((1, 2)), masked((0, 2)));
}

#[test]
fn values_are_shown_as_debug_shows_them() {
    let value = (
        Log {
            open: 1,
            private: 2,
        },
        BTreeMap::from([(1, None::<u8>)]),
    );
    assert_eq!(wording::show(&read(&value), 99), format!("{value:?}"));
    assert_eq!(
        debug::normalise("[{2, 1}, 0]", &MEMORY, true),
        "[{1, 2}, 0]"
    );
}
