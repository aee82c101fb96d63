use expect_test::expect;
use itertools::Itertools;

use super::*;

/// A line for each function whose name starts with `item_`, as if it were its own body.
fn influences(source: &str) -> String {
    let inventory = Inventory::of_library(source, 2024);
    let is_body = |it: &&Item| it.ident.starts_with("item_") || it.ident == "eq";
    let body = |item| Candidate {
        item,
        function: &item.function,
    };
    let bodies = inventory
        .items
        .iter()
        .filter(is_body)
        .map(body)
        .collect_vec();
    let found = Graph::new(&inventory, &[]).influences(&bodies);
    let line = |(body, it): (&Candidate, Influences)| {
        let reached = it.bodies.iter().map(|at| &bodies[*at].item.ident).join(" ");
        let features = it.conditions.iter().map(|it| it.iter().join("+")).join(" ");
        format!(
            "{}: [{reached}] [{features}] {:?}\n",
            body.item.ident, it.sensitivity
        )
    };
    bodies.iter().zip(found).map(line).collect()
}

#[test]
fn a_body_reaches_what_it_names_and_what_operators_call() {
    let source = "
        pub struct Term(u8);
        impl PartialEq for Term { fn eq(&self, other: &Self) -> bool { self.0 == other.0 } }
        fn between(n: u8) -> u8 { item_leaf(n) }
        macro_rules! leaf { () => { item_leaf(1) } }
        pub fn item_leaf(n: u8) -> u8 { n }
        pub fn item_indirect(n: u8) -> u8 { between(n) }
        pub fn item_macro() -> u8 { leaf!() }
        pub fn item_operator(a: Term, b: Term) -> bool { a == b }
        pub fn item_generic<T: PartialEq>(a: T, b: T) -> bool { a == b }
        pub fn item_recursive(n: u8) -> u8 { item_recursive(n) }
        #[cfg(test)] mod tests { fn n() { super::item_macro(); } }";
    expect![[r#"
        eq: [] [] None
        item_leaf: [] [] None
        item_indirect: [item_leaf] [] None
        item_macro: [item_leaf] [] None
        item_operator: [eq] [] None
        item_generic: [eq] [] None
        item_recursive: [] [] None
    "#]]
    .assert_eq(&influences(source));
}

#[test]
fn a_feature_counts_where_it_changes_a_meaning() {
    let source = r#"
        #[cfg(feature = "tag")] const TAG: usize = 16;
        #[cfg(not(feature = "tag"))] const TAG: usize = 0;
        const HEADER: usize = TAG + 4;
        #[cfg(feature = "wide")] mod width { pub type Id = u64; }
        #[cfg(not(feature = "wide"))] mod width { pub type Id = u16; }
        use width::Id;
        pub struct Vote { #[cfg(feature = "signed")] signature: u8 }
        #[cfg_attr(feature = "serde", derive(Clone))] pub struct Plain;
        #[cfg(feature = "std")] impl std::fmt::Display for Plain { fn fmt(&self) {} }
        impl std::fmt::Debug for Plain { fn fmt(&self) {} }
        pub struct Guard;
        #[cfg(feature = "audit")] impl Drop for Guard { fn drop(&mut self) {} }
        #[cfg(feature = "std")] use std::vec::Vec;
        #[cfg(not(feature = "std"))] use alloc::vec::Vec;
        #[cfg(feature = "fast")] use other::Map;
        #[cfg(not(feature = "fast"))] use std::collections::BTreeMap as Map;
        #[cfg(feature = "extra")] fn extra() {}
        cfg_if! { if #[cfg(feature = "big")] { const MOST: u8 = 9; } else { const MOST: u8 = 1; } }
        pub fn item_constant() -> usize { HEADER }
        pub fn item_format() -> String { format!("{TAG}") }
        pub fn item_alias(id: Id) {}
        pub fn item_field(vote: Vote) {}
        pub fn item_inside() -> bool { cfg!(all(feature = "a", feature = "b")) }
        pub fn item_drop(guard: Guard) {}
        pub fn item_import(map: Map) {}
        pub fn item_in_macro() -> u8 { MOST }
        pub fn item_unchanged(plain: Plain) -> Vec<u8> { extra() }"#;
    expect![[r#"
        item_constant: [] [tag] None
        item_format: [] [tag] None
        item_alias: [] [wide] None
        item_field: [] [signed] None
        item_inside: [] [a+b] None
        item_drop: [] [audit] None
        item_import: [] [fast] None
        item_in_macro: [] [big] Assertions
        item_unchanged: [] [] None
    "#]]
    .assert_eq(&influences(source));
}

#[test]
fn a_profile_counts_where_code_can_notice_it() {
    let source = "
        fn checked(n: u8) { debug_assert!(n > 0) }
        pub struct Load(f64);
        pub fn item_plain(n: ((u8, u8), u8)) -> u8 { assert!(n.1 != 0); if !(n.1 > 2) { n.0.1 } else { 2 } }
        pub fn item_asserts(n: u8) { checked(n) }
        pub fn item_foreign_macro() { log::info!(\"\") }
        pub fn item_float(load: Load) {}
        pub fn item_address(a: &u8, b: &u8) -> bool { std::ptr::eq(a, b) }";
    expect![[r#"
        item_plain: [] [] None
        item_asserts: [] [] Assertions
        item_foreign_macro: [] [] Assertions
        item_float: [] [] Optimisation
        item_address: [] [] Optimisation
    "#]]
    .assert_eq(&influences(source));
}
