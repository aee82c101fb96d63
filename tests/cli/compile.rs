//! The `compile` gate.

use crate::fixture::Fixture;

const JUDGE: &str =
    "--dry-run --json -v --variants 1 --min-distance 0 --from ../good --from ../bad";

#[test]
fn each_fault_is_blamed_on_its_own_candidate_in_every_kind_of_item() {
    let fixture = Fixture::library(
        r#"#![deny(warnings)]
#![forbid(unsafe_code)]
pub struct Id<T>(pub T);
pub const fn typed(n: u32) -> u32 { let secret_of_the_reference = n; secret_of_the_reference + 1 }
impl<T: Clone> Id<T> {
    pub async fn borrowed(self) -> (T, T) { (self.0.clone(), self.0) }
}
impl<T: std::ops::Add> std::ops::Add for Id<T> {
    type Output = Id<T::Output>;
    fn add(self, other: Self) -> Self::Output { Id(self.0 + other.0) }
}
impl<T: std::fmt::Display> std::fmt::Display for Id<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { self.0.fmt(f) }
}
impl From<&Id<u8>> for u64 {
    fn from(id: &Id<u8>) -> Self { Self::MIN + Self::from(id.0) }
}
pub trait Store<K = u8> {
    fn size(&self) -> usize;
    fn all(&self) -> impl Iterator<Item = usize> { 0..self.size() }
}
pub fn sloppy(n: u8) -> u8 { return n / 2; }
// A helper trait would need `Self: Sized`, so this one is judged in its own place.
pub struct Bytes(pub [u8]);
impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] { &self.0 }
}
#[test]
fn runs() { assert_eq!(sloppy(4), 2); }
"#,
    );
    fixture.candidates(
        "good",
        r#"
pub const fn typed(n: u32) -> u32 { !(!n - 1) }
impl<T: Clone> Id<T> {
    pub async fn borrowed(self) -> (T, T) { let copy = self.0.clone(); (self.0, copy) }
}
impl<T: std::ops::Add> std::ops::Add for Id<T> {
    fn add(self, Id(other): Self) -> Self::Output { let sum: Self::Output = Id(self.0.add(other)); Id(sum.0) }
}
impl<T: std::fmt::Display> std::fmt::Display for Id<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { let Id(it) = self; it.fmt(f) }
}
impl From<&Id<u8>> for u64 {
    fn from(id: &Id<u8>) -> Self { id.0.into() }
}
pub trait Store<K = u8> {
    fn all(&self) -> impl Iterator<Item = usize> { (0..).take(self.size()) }
}
pub fn sloppy(n: u8) -> u8 { return n >> 1; }
impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] { self.0.split_at(0).1 }
}
"#,
    );
    fixture.candidates(
        "bad",
        r#"
pub const fn typed(n: u32) -> u32 { n as u64 }
impl<T: Clone> Id<T> {
    pub async fn borrowed(self) -> (T, T) { (self.0, self.0) }
}
impl<T: std::ops::Add> std::ops::Add for Id<T> {
    fn add(self, other: Self) -> Self::Output { let spare = 1; Id(self.0.add(other.0)) }
}
impl From<&Id<u8>> for u64 {
    fn from(id: &Id<u8>) -> Self { missing(id) }
}
pub trait Store<K = u8> {
    fn all(&self) -> impl Iterator<Item = usize> { self.size() }
}
pub fn sloppy(n: u8) -> u8 { if n == 0 { return 0; } else { return n / 2; } }
impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] { self.0 }
}
"#,
    );
    let ran = fixture.run(JUDGE);
    let faults = [
        ("typed", "does not compile: mismatched types"),
        ("Id::borrowed", "does not compile: use of moved value"),
        ("<Id as Add>::add", "new warning: unused variable: `spare`"),
        (
            "<u64 as From<&Id<u8>>>::from",
            "cannot find function `missing`",
        ),
        ("Store::all", "is not an iterator"),
        ("<Bytes as AsRef<[u8]>>::as_ref", "mismatched types"),
    ];
    for (item, reason) in faults {
        let bad = ran.candidate_from("../bad", item);
        assert_eq!(bad["gate"], "compile", "{bad}");
        assert!(bad["reason"].as_str().unwrap().contains(reason), "{bad}");
        assert_eq!(
            ran.candidate_from("../good", item)["gate"],
            "reach",
            "{}",
            ran.stderr
        );
    }
    assert_eq!(
        ran.candidate_from("../good", "<Id as Display>::fmt")["gate"],
        "reach"
    );
    assert_ne!(ran.candidate_from("../good", "sloppy")["gate"], "compile");
    if fixture.cargo("clippy --version").code == Some(0) {
        assert_eq!(ran.candidate_from("../bad", "sloppy")["gate"], "compile");
    }
    assert_eq!(
        ran.stderr.matches("in its own place").count(),
        1,
        "{}",
        ran.stderr
    );

    let rejected = fixture.path("target/diversify/rejected");
    let logs: String = (walkdir::WalkDir::new(rejected).into_iter())
        .filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok())
        .collect();
    assert!(logs.contains("expected `u32`, found `u64`"), "{logs}");
    for hidden in ["secret_of_the_reference", "diversify_twin", "-->"] {
        assert!(!logs.contains(hidden), "{logs}");
    }
}

#[test]
fn an_error_without_a_span_is_found_by_bisection() {
    let fixture = Fixture::library(
        "pub fn one(n: u8) -> u8 { n + 1 }
         pub fn two(n: u8) -> u8 { n + 2 }
         #[test]
         fn runs() { assert_eq!(u8::MAX, 255); }",
    );
    let script = r#"fn main() { assert!(!include_str!("src/lib.rs").contains("0b10")); }"#;
    fixture.write("build.rs", script);
    fixture.candidates("good", "pub fn one(n: u8) -> u8 { !(!n - 1) }");
    fixture.candidates("bad", "pub fn two(n: u8) -> u8 { !(!n - 0b10) }");
    let ran = fixture.run(JUDGE);
    assert_eq!(ran.gate("one"), "reach");
    assert_eq!(ran.gate("two"), "compile", "{}", ran.stderr);
}
