//! What an earlier release stored still opens. `tests/released/README.md` describes the workspace.

use std::fmt::Write;
use std::fs;

use expect_test::expect;

use crate::fixture::Fixture;

/// A fresh checkout of `tests/released`.
pub fn released() -> Fixture {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released");
    let fixture = Fixture::empty();
    let entries = walkdir::WalkDir::new(root)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "target")
        .map(Result::unwrap);
    for entry in entries.filter(|entry| entry.file_type().is_file()) {
        let file = entry.path().strip_prefix(root).unwrap();
        fixture.write(file.to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    fixture
}

#[test]
fn a_workspace_of_the_first_release_opens_whole_and_passes_both_checks() {
    let fixture = released();
    let before = fixture.snapshot();

    let listed = fixture.run("list -p ledger --json").exits(0).json();
    let mut bodies = String::new();
    for item in listed["items"].as_array().unwrap() {
        let variants = item["variants"].as_object().unwrap().iter();
        for (variant, body) in variants.filter(|(_, body)| body["state"] != "reference") {
            let name = item["item"].as_str().unwrap();
            let [state, origin, source, evidence] =
                ["state", "origin", "source", "evidence"].map(|key| body[key].as_str().unwrap());
            let forged = if body["forged"] == true {
                ", forged"
            } else {
                ""
            };
            writeln!(
                bodies,
                "{variant} of {name}: {state}, {origin} from {source}, {evidence}{forged}"
            )
            .unwrap();
        }
    }
    expect![[r#"
        variant_a of is_committed: replaced, imported from imported, compared
        variant_b of is_committed: replaced, model from command:author, compared
        variant_a of highest: replaced, imported from imported, compared
        variant_b of highest: replaced, blind from command:author, compared
        variant_a of grants: replaced, rules from rules, compared
        variant_b of grants: replaced, rules from rules, compared
        variant_a of voters: replaced, imported from imported, tested
        variant_a of log::Log::count_before: replaced, imported from imported, compared, forged
        variant_a of log::Log::first_of: replaced, edited from command:author, compared
        variant_a of log::Log::rewind: replaced, model from command:author, compared
        variant_a of log::<Log as Digest>::digest: replaced, blind from command:author, compared
    "#]]
    .assert_eq(&bodies);

    for check in ["check --quick --json", "check --json"] {
        let document = fixture.run(check).exits(0).json();
        let counted = [0, 1].map(|variant| document["variants"][variant]["items"].clone());
        assert_eq!(counted, [8, 3], "{check}");
    }
    assert_eq!(fixture.snapshot(), before);
}
