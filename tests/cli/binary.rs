//! The `binary` gate.

use crate::fixture::{Fixture, Ran};

const SAME: &str = "compiles to the same instructions";

#[track_caller]
fn check(ran: &Ran, source: &str, item: &str, reason: Option<&str>) {
    let entry = ran.candidate_from(source, item);
    match reason {
        None => assert_eq!(entry["accepted"], true, "{entry}\n{}", ran.stderr),
        Some(reason) => {
            assert_eq!(entry["gate"], "binary", "{entry}\n{}", ran.stderr);
            assert!(
                entry["reason"].as_str().unwrap().contains(reason),
                "{entry}\n{}",
                ran.stderr
            );
        }
    }
}

#[test]
fn fakes_score_zero_and_other_algorithms_pass() {
    let fixture = Fixture::library(
        r#"#![deny(warnings)]
#![forbid(unsafe_code)]
#[derive(Clone, Debug, PartialEq)]
pub struct Log<T> { entries: Vec<T>, base: u64 }
impl<T: Copy + PartialOrd> Log<T> {
    pub fn base(&self) -> u64 { self.base }
    pub fn end(&self) -> u64 { self.base() + self.entries.len() as u64 }
    pub fn has_above(&self, (least, _): (T, u8)) -> bool { self.entries.iter().any(|it| *it > least) }
}
pub fn mix(a: u32, b: u32) -> u32 { let x = a % 7; let y = b / 3; x ^ y }
pub fn first(values: &[u32]) -> u32 { *values.first().expect("not empty") }
pub fn bits(n: u32) -> u32 { n.count_ones() }
pub fn depth(n: u32) -> u32 { if n < 2 { n } else { depth(n / 2) ^ depth(n / 3) } }
pub fn name(n: u8) -> &'static str { match n { 0 => "zero", 1 => "one", 2 => "two", _ => "many" } }
pub fn evens(n: u32) -> impl Iterator<Item = u32> { (0..n).filter(|it| it % 2 == 0) }
pub fn counter(mask: u32) -> impl Fn(u32) -> u32 { move |n| (n & mask).count_ones() }
pub async fn later(n: u32) -> u32 { n.count_ones() }
pub trait Weigh { fn raw(&self) -> u32; fn weight(&self) -> u32 { self.raw().count_ones() } }
impl Weigh for u32 { fn raw(&self) -> u32 { *self } }
#[test]
fn runs() {
    use std::task::{Context, Poll, Waker};
    let log = Log { entries: vec![1u32, 5], base: 3 };
    assert!(log.end() == 5 && log.has_above((4, 0)) && !log.has_above((5, 0)));
    assert_eq!((mix(8, 9), first(&[4]), bits(7), depth(9), name(1)), (2, 4, 3, 0, "one"));
    assert_eq!((evens(5).sum::<u32>(), counter(6)(7), 7u32.weight()), (6, 2, 3));
    let poll = std::pin::pin!(later(7)).poll(&mut Context::from_waker(Waker::noop()));
    assert_eq!(poll, Poll::Ready(3));
}
"#,
    );
    fixture.candidates(
        "fake",
        r#"
impl<T: Copy + PartialOrd> Log<T> {
    pub fn end(&self) -> u64 { self.base + self.entries.len() as u64 }
    pub fn has_above(&self, (least, _): (T, u8)) -> bool {
        let list = self.entries.as_slice();
        Iterator::any(&mut list.iter(), |entry| T::gt(entry, &least))
    }
}
pub fn mix(p: u32, q: u32) -> u32 { let third = q / 3; let rest = p % 7; rest ^ third }
pub fn first(values: &[u32]) -> u32 { values.first().copied().expect("a much longer message") }
pub fn bits(n: u32) -> u32 {
    #[inline(never)]
    fn inner(n: u32) -> u32 { u32::count_ones(n) }
    inner(n)
}
pub fn depth(n: u32) -> u32 {
    fn go(n: u32) -> u32 { if n < 2 { n } else { go(n / 2) ^ go(n / 3) } }
    go(n)
}
pub fn name(n: u8) -> &'static str { match n { 2 => "two", 1 => "one", 0 => "zero", 3.. => "many" } }
pub fn evens(n: u32) -> impl Iterator<Item = u32> { (0..n).filter(|it| it & 1 == 0) }
pub fn counter(mask: u32) -> impl Fn(u32) -> u32 { move |n| u32::count_ones(mask & n) }
pub async fn later(n: u32) -> u32 { u32::count_ones(n) }
pub trait Weigh { fn weight(&self) -> u32 { u32::count_ones(Self::raw(self)) } }
"#,
    );
    fixture.candidates(
        "disguised",
        r#"
pub fn mix(a: u32, b: u32) -> u32 { let all = || { let x = a % 7; let y = b / 3; x ^ y }; all() }
pub fn first(list: &[u32]) -> u32 { let _spare = list.len(); *list.first().expect("reworded") }
"#,
    );
    let count = "(0..32).filter(|bit| n >> bit & 1 == 1).count() as u32";
    fixture.candidates(
        "real",
        &format!(
            "impl<T: Copy + PartialOrd> Log<T> {{
                 pub fn has_above(&self, bound: (T, u8)) -> bool {{
                     self.entries.iter().filter(|it| **it > bound.0).count() > 0
                 }}
             }}
             pub fn bits(n: u32) -> u32 {{ {count} }}
             pub fn counter(mask: u32) -> impl Fn(u32) -> u32 {{ move |n| {{ let n = n & mask; {count} }} }}
             pub async fn later(n: u32) -> u32 {{ {count} }}
             pub trait Weigh {{ fn weight(&self) -> u32 {{ let n = self.raw(); {count} }} }}"
        ),
    );
    let ran = fixture.run(
        "--dry-run --json -v --variants 1 --min-distance 0 --min-evidence tested --from ../fake --from ../disguised --from ../real",
    );
    let both = ["Log::has_above", "counter", "later", "Weigh::weight"];
    for item in both
        .into_iter()
        .chain(["Log::end", "first", "depth", "name", "evens"])
    {
        check(&ran, "../fake", item, Some(SAME));
    }
    for (source, item) in [
        ("../fake", "mix"),
        ("../fake", "bits"),
        ("../disguised", "mix"),
        ("../disguised", "first"),
    ] {
        check(&ran, source, item, Some("the reference"));
    }
    for item in both.into_iter().chain(["bits"]) {
        check(&ran, "../real", item, None);
    }
}

#[test]
fn a_sibling_instantiates_generics_whatever_the_profile_says() {
    let fixture = Fixture::empty();
    let package = |name: &str| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n");
    fixture
        .write(
            "Cargo.toml",
            package("demo")
                + "[workspace]\nmembers = [\"harness\"]\n\
                   [profile.dev]\nstrip = true\npanic = \"abort\"\ncodegen-units = 7\n\
                   [profile.dev.package.demo]\nopt-level = 1\n",
        )
        .write("build.rs", "fn main() {}")
        .write(
            "src/lib.rs",
            "#![no_std]
             pub fn bits(n: impl Into<u32>) -> u32 { n.into().count_ones() }
             pub fn zeros<T: Into<u32>>(n: T) -> u32 { n.into().count_zeros() }",
        )
        .write(
            "harness/Cargo.toml",
            package("harness") + "[dependencies]\ndemo.path = \"..\"\n",
        )
        .write(
            "harness/src/lib.rs",
            "#[test] fn runs() { assert_eq!(demo::bits(7u8), 3); }
             #[cfg(debug_assertions)]
             #[test] fn unoptimised() { assert_eq!(demo::zeros(7u8), 29); }",
        );
    fixture.candidates(
        "real",
        "pub fn bits(n: impl Into<u32>) -> u32 { let n = n.into(); (0..32).map(|bit| n >> bit & 1).sum() }
         pub fn zeros<T: Into<u32>>(n: T) -> u32 { let n = n.into(); (0..32).map(|bit| !n >> bit & 1).sum() }",
    );
    let ran = fixture.run("--dry-run --json -v --variants 1 --from ../real");
    check(&ran, "../real", "bits", None);
    check(&ran, "../real", "zeros", Some("not comparable"));
}
