//! Features that travel from a library to a binary.

use super::*;
use crate::layout::reference_tree;

/// `node` is the binary. It uses `demo` through `net`, and `store` directly.
fn sample() -> Sample {
    let members = [
        ("demo", "lib", ""),
        (
            "store",
            "lib",
            "[dependencies]\ndemo = { path = \"../demo\" }",
        ),
        (
            "net",
            "lib",
            "[dependencies]\nprotocol = { package = \"demo\", path = \"../demo\", optional = true }",
        ),
        (
            "node",
            "main",
            "[dependencies]\nnet = { path = \"../net\" }\nstore = { path = \"../store\" }",
        ),
        (
            "harness",
            "lib",
            "[dependencies]\ndemo = { path = \"../demo\" }",
        ),
        (
            "bench",
            "main",
            "[dev-dependencies]\ndemo = { path = \"../demo\" }",
        ),
    ];
    let sample = Sample::new([(
        "Cargo.toml",
        format!(
            "[workspace]\nresolver = \"2\"\nmembers = {:?}\n",
            members.map(|it| it.0)
        ),
    )]);
    for (name, root, rest) in members {
        sample.write(
            format!("{name}/Cargo.toml"),
            &format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n{rest}\n"),
        );
        sample.write(format!("{name}/src/{root}.rs"), "pub fn main() {}\n");
    }
    sample
}

fn features(sample: &Sample, member: &str) -> String {
    let manifest = sample.read(&format!("{member}/Cargo.toml"));
    manifest
        .split("[features]\n")
        .nth(1)
        .unwrap_or_default()
        .to_owned()
}

#[test]
fn features_go_to_the_binary_and_no_further() {
    let sample = sample().diversified(1);
    assert_eq!(
        features(&sample, "demo"),
        "variant_a = []\nreference = []\n"
    );
    assert_eq!(
        features(&sample, "net"),
        "variant_a = [\"protocol?/variant_a\"]\nreference = [\"protocol?/reference\"]\n"
    );
    assert!(
        features(&sample, "node")
            .starts_with("variant_a = [\"net/variant_a\", \"store/variant_a\"]\n")
    );
    assert_eq!(
        features(&sample, "harness") + &features(&sample, "bench"),
        ""
    );
    sample.with(assert_sound);

    sample.replace("node/Cargo.toml", "\"net/variant_a\", ", "");
    assert!(sample.defects()[0].contains("`node` does not forward the feature `variant_a`"));
}

#[test]
fn a_package_can_both_own_and_forward() {
    let sample = sample();
    let untouched = sample.files();
    let workspace = sample.workspace();
    let (demo, store) = (
        installed(&workspace, "demo").unwrap(),
        installed(&workspace, "store").unwrap(),
    );
    apply(&demo, &copies(&demo, 1)).unwrap();
    apply(&store, &copies(&store, 2)).unwrap();
    assert_eq!(
        features(&sample, "store"),
        "variant_a = [\"demo/variant_a\"]\nvariant_b = []\nreference = [\"demo/reference\"]\n"
    );
    assert!(features(&sample, "node").contains("variant_b = [\"store/variant_b\"]"));

    let mut reference = sample.files();
    for (file, text) in reference_tree(&sample.workspace()).unwrap() {
        match text {
            Some(text) => reference.insert(file, text),
            None => reference.remove(&file),
        };
    }
    reference.retain(|file, _| !file.file_name().unwrap().starts_with("variant_"));
    assert_eq!(reference, untouched);

    sample.remove("demo", KeepFeatures::No);
    assert_eq!(
        features(&sample, "store"),
        "variant_a = []\nvariant_b = []\nreference = []\n"
    );
    assert_eq!(features(&sample, "net"), "");
    sample.remove("store", KeepFeatures::No);
    assert_eq!(sample.files(), untouched);
}

#[test]
fn kept_features_can_be_used_again_or_removed_later() {
    let sample = sample();
    let untouched = sample.files();
    let sample = sample.diversified(2);
    let diversified = sample.files();
    sample.remove("demo", KeepFeatures::Yes);
    assert_eq!(features(&sample, "demo").matches("kept by").count(), 3);
    assert!(features(&sample, "node").contains("net/variant_b"));
    let sample = sample.diversified(2);
    assert_eq!(sample.files(), diversified);
    sample.remove("demo", KeepFeatures::Yes);
    sample.remove("demo", KeepFeatures::No);
    assert_eq!(sample.files(), untouched);
}

#[test]
fn a_feature_that_the_user_builds_on_stays() {
    let sample = sample().diversified(2);
    sample.replace(
        "node/Cargo.toml",
        "[features]\n",
        "[features]\nsecond = [\"variant_b\"]\n",
    );
    sample.replace(
        "harness/Cargo.toml",
        "demo\" }",
        "demo\", features = [\"variant_a\"] }",
    );
    sample.remove("demo", KeepFeatures::No);
    assert!(features(&sample, "demo").starts_with("variant_a = [] # kept"));
    assert!(features(&sample, "node").contains("\nvariant_b = []"));
    assert!(!features(&sample, "net").contains("variant_b"));
}

#[test]
fn a_forwarders_own_feature_is_refused() {
    let sample = sample();
    sample.write(
        "net/Cargo.toml",
        &(sample.read("net/Cargo.toml") + "[features]\nreference = []\n"),
    );
    let refusal =
        refusal(sample.try_with("demo", |installed| apply(installed, &copies(installed, 1))));
    assert!(
        refusal.contains("`net` has its own feature `reference`"),
        "{refusal}"
    );
}
