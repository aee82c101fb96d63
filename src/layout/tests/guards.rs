//! Plain cargo refuses a stale variant, and nothing but a change of the reference makes it.

use expect_test::expect;

use super::defects::mends;
use super::drift::{LOG, sample};
use super::odd::{assert_clean, cargo};
use super::*;

const A: &str = "src/variant_a/log.rs";
const VARIANT: &str = "check --features variant_a";

/// The errors of a build that must fail.
#[track_caller]
fn errors(sample: &Sample) -> String {
    let output = cargo(sample, &format!("{VARIANT} --message-format short"));
    assert!(!output.status.success());
    let said = String::from_utf8(output.stderr).unwrap();
    let errors = said
        .lines()
        .filter_map(|line| line.split_once("evaluation panicked: "));
    errors
        .map(|(_, message)| message.split(": evaluation of").next().unwrap().to_owned() + "\n")
        .collect()
}

/// As `sync --keep .` does once the gates have passed the bodies.
fn vouch(sample: &Sample) {
    sample.apply(|installed| {
        let mut plan = installed.plan.clone();
        for (slot, body) in &mut plan.bodies {
            body.reference = installed
                .inventory
                .item(&slot.item)
                .unwrap()
                .fingerprint
                .clone();
        }
        plan
    });
}

#[test]
fn a_fix_stops_the_variant_until_it_is_undone_or_vouched_for() {
    let sample = sample(1);
    sample.replace("src/log.rs", "term / 2", "term / 3");
    let stale = errors(&sample);
    expect![[r#"
        variant_a of `log::half` is stale: the reference has changed since it was accepted; run `cargo diversify sync`
    "#]].assert_eq(&stale);
    assert_clean(&sample, "check");
    assert_clean(&sample, "check --features variant_a,reference");

    // A write for another reason leaves the guard as it is, though the lab gets one that passes.
    let before = sample.read(A);
    let staged = sample.with(|it| it.render(&it.plan).unwrap().files);
    assert_ne!(staged[Utf8Path::new(A)].as_ref(), Some(&before));
    sample.apply(|installed| {
        let mut plan = installed.plan.clone();
        plan.bodies.remove(&slot("log::Log::last"));
        plan
    });
    assert_eq!(errors(&sample), stale);
    sample.replace("src/log.rs", "term / 3", "term / 2");
    sample.with(assert_sound);

    sample.replace("src/log.rs", "term / 2", "term >> 1");
    vouch(&sample);
    sample.with(assert_sound);
    sample
        .replace("src/log.rs", "unwrap_or(0)", "unwrap_or(1)")
        .replace("src/log.rs", "term >> 1", "term/* Half. */>>1");
    sample.replace("src/log.rs", "\n", "\r\n");
    assert_clean(&sample, VARIANT);
}

#[test]
fn the_guards_build_in_a_strict_crate_without_std() {
    let root = "#![no_std]\n#![no_implicit_prelude]\n\
        #![forbid(dead_code, unsafe_code, unreachable_pub, unused_qualifications, unused_results)]\n\
        #![deny(warnings, rust_2018_idioms, trivial_casts, trivial_numeric_casts, single_use_lifetimes)]\n\
        #[allow(unused_macros)]\nmacro_rules! panic { () => {}; }\n\
        #[allow(unused_macros)]\nmacro_rules! matches { () => {}; }\n\
        pub mod inner {\n    pub fn half(term: u64) -> u64 {\n        term / 2\n    }\n}\n";
    for edition in ["2015", "2024"] {
        let sample = Sample::new([("src/lib.rs", root)]);
        sample.replace("Cargo.toml", "2024", edition);
        let sample = sample.diversified(1);
        assert_clean(&sample, VARIANT);
        sample.replace("src/lib.rs", "/ 2", "/ 3");
        assert!(errors(&sample).starts_with("variant_a of `inner::half` is stale"));
    }
}

#[test]
fn a_lost_or_forged_guard_is_a_defect() {
    let guard = |sample: &Sample| {
        let code =
            |it: &InstalledPackage| it.guard(it.inventory.item(&slot("log::half").item).unwrap());
        sample.with(code).unwrap()
    };
    let lost = "the guard of variant_a of `log::half` is lost, or is not that of the reference";
    mends(|it| it.replace(A, &guard(it).code(), ""), lost);
    mends(|it| it.replace(A, &guard(it).hash.to_string(), "1"), lost);
    mends(
        |it| {
            it.replace(
                A,
                &guard(it).code(),
                &guard(it).code().replace("not(clippy)", "any()"),
            )
        },
        lost,
    );
    mends(
        |it| it.write(A, &(it.read(A) + "const _: () = diversify_guard::other();")),
        "a guard that no body needs",
    );
    mends(
        |it| it.replace(A, "\"../log.rs\"", "\"../old.rs\""),
        "has lost the module of its guards",
    );
    let code = "src/variant_a/diversify-guard.rs";
    mends(
        |it| it.delete(code),
        "the code of the guards of variant_a is lost or changed",
    );
    mends(
        |it| it.replace(code, "hash)] != 0", "hash)] != 1"),
        "is lost or changed",
    );
}

#[test]
fn no_setting_of_rustfmt_is_a_defect_or_a_comment() {
    let long = "a_module_whose_name_is_so_long_that_it_is_wrapped";
    let sample = Sample::new([
        ("src/lib.rs", &*format!("pub mod {long};\n")),
        (&*format!("src/{long}.rs"), LOG),
    ])
    .diversified(2);
    let config = "format_strings=true,wrap_comments=true,max_width=60,trailing_comma=Always,imports_granularity=One";
    let before = sample.files();
    assert!(
        cargo(
            &sample,
            &format!("fmt -- src/variant_a/diversify-guard.rs --config {config}")
        )
        .status
        .success()
    );
    assert_ne!(sample.files(), before);
    sample.with(assert_sound);
    assert!(sample.apply(|installed| installed.plan.clone()).is_empty());
    assert_clean(&sample, VARIANT);
    sample.remove("demo", KeepFeatures::No);
}
