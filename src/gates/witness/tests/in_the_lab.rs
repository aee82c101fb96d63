//! Witnesses run by the real cargo and rustc, on a tiny crate.

use camino::Utf8Path;

use super::super::{Exhibit, run, still_fails};
use super::*;
use crate::items::Function;
use crate::lab::{self, Lab, LabOptions, Subject};
use crate::workspace::Workspace;

/// The lab has cargo start this very executable as rustc's wrapper, which `main` sees to. Here
/// `main` is the test harness's, so this runs before it.
#[used]
#[unsafe(link_section = ".init_array")]
static ACT_AS_WRAPPER: extern "C" fn() = {
    extern "C" fn act() {
        if let Some(outcome) = lab::run_as_wrapper() {
            std::process::exit(i32::from(outcome.is_err()));
        }
    }
    act
};

const CRATE: &str = "\
#![no_std]
#![deny(warnings)]
pub mod vote {
    pub fn majority(voters: usize) -> usize {
        half(voters)
    }

    fn half(number: usize) -> usize {
        number / 2
    }

    #[test]
    fn more_voters_need_more_votes() {
        assert!(majority(9) > majority(3));
    }
}
// There is no line ending here.";

#[test]
fn each_exhibit_stands_or_falls_alone() {
    let temp = tempfile::tempdir().unwrap();
    let root = Utf8Path::from_path(temp.path()).unwrap();
    let manifest =
        "[package]\nname = 'demo'\nedition = '2024'\n[lib]\ndoctest = false\n[workspace]";
    fs_err::create_dir(root.join("src")).unwrap();
    fs_err::write(root.join("Cargo.toml"), manifest).unwrap();
    fs_err::write(root.join("src/lib.rs"), CRATE).unwrap();
    let mut workspace =
        Workspace::load(Some(&root.join("Cargo.toml")), Default::default()).unwrap();
    workspace.state_dir = workspace.root.join("target/diversify");
    let (workspace, package) = (&workspace, &workspace.members[0]);
    let (flags, features) = Default::default();
    let inventory = &Inventory::read(workspace, package, &features).unwrap();
    // The user's filter selects no witness, and must not keep one from running.
    let options = LabOptions {
        timeout: Some(5),
        test_args: vec!["more_voters".to_owned()],
        ..LabOptions::default()
    };
    let reference = Default::default();
    let lab = &Lab::open(workspace, package, reference, &flags, &features, &options).unwrap();
    let subject = Subject {
        workspace,
        package,
        inventory,
        lab,
        baseline: &lab.baseline().unwrap(),
        seed: 0,
        drivers: &[],
    };

    let function = |body: &str| format!("fn majority(voters: usize) -> usize {{ {body} }}");
    let candidate = &Function::parse(&function("voters / 2 + 1"), inventory.edition).unwrap();
    let item = inventory.named("majority");
    let proof = "assert_eq!(majority(1), 1);";
    let offers = [
        (proof, "half(voters) + 1"),
        (proof, "half(voters) + 2"),
        (proof, "half(voters).min(0) + 1"),
        (proof, "unsafe { half(voters).unchecked_add(1) }"),
        ("assert!(majority(4) > 0);", ""),
        ("assert_eq!(majority(1), 7);", ""),
        ("majority(true);", ""),
        ("while majority(1) == 0 { core::hint::spin_loop() }", ""),
        ("majority(", ""),
    ]
    .map(|(test, fix)| (format!("#[test] fn wins() {{ {test} }}"), function(fix)));
    let exhibits = offers.each_ref().map(|(test, fix)| Exhibit {
        item,
        candidate,
        test,
        fix: Some(fix),
    });
    let results = run(subject, &exhibits).unwrap();
    let mut lines = results.iter().map(|result| match result {
        Ok(proven) => format!("proven, {:?}", proven.fix),
        Err(reason) => reason.lines().take(2).join(" ").trim_end().to_owned(),
    });
    expect![[r#"
        proven, Ok("fn majority(voters: usize) -> usize { half(voters) + 1 }")
        proven, Err("the test fails on the fix:\nassertion `left == right` failed\n  left: 2\n right: 1")
        proven, Err("the fix breaks the crate's tests: `vote::more_voters_need_more_votes` in demo src/lib.rs")
        proven, Err("the fix is refused: it uses `unsafe` (`unsafe`), and the reference does not")
        the test passes on the reference
        the test fails on the candidate: assertion `left == right` failed
        the test does not compile on the reference: error[E0308]: mismatched types
        the test does not end on the reference
        the test does not parse: its brackets or quotes do not match"#]].assert_eq(&lines.join("\n"));
    assert!(results[4].as_ref().unwrap_err().contains("majority(4) > 0"));
    let proven = &results[0].as_ref().unwrap().witness;
    expect![[r#"
        #[test]
        fn wins() {
            assert_eq!(majority(1), 1);
        }
        assertion `left == right` failed
          left: 0
         right: 1"#]]
    .assert_eq(&format!("{}\n{}", proven.code, proven.failure));

    let passing = witness(&offers[4].0);
    let verdicts = still_fails(subject, &[(item, proven), (item, &passing)]).unwrap();
    assert_eq!(verdicts, [Ok(true), Ok(false)]);
}
