#[cfg(target_os = "linux")]
mod in_the_lab;

use expect_test::{Expect, expect};
use itertools::Itertools;

use super::{admission, adopt};
use crate::domain::{Variant, Witness};
use crate::items::{Inventory, addition};

const LIBRARY: &str = "\
use std::fs as disk;

pub mod vote {
    pub struct Voters(pub usize);

    impl Voters {
        /// The votes that win.
        #[inline]
        pub fn majority(&self) -> usize {
            self.0 / 2 * 1
        }
    }
}

pub fn one() -> u8 {
    1
}
";
const TEST: &str =
    "#[test]\nfn one_voter_needs_a_vote() {\n    assert_eq!(Voters(1).majority(), 1, \"a\nb\");\n}";
const FIX: &str = "fn majority(&self) -> usize {\n    self.0 / 2 + 1\n}";

fn witness(code: &str) -> Witness {
    Witness {
        code: code.to_owned(),
        failure: String::new(),
    }
}

fn check_admission(tests: &[&str], expected: Expect) {
    let inventory = Inventory::of_library(LIBRARY, 2024);
    let verdict = |test: &&str| {
        let verdict = admission::check(&inventory, inventory.named("one"), test);
        verdict.err().unwrap_or("admitted".to_owned()) + "\n"
    };
    expected.assert_eq(&tests.iter().map(verdict).join(""));
}

#[test]
fn a_test_is_imports_helpers_and_one_function() {
    let deep = format!("#[test] fn t() {{ {} }}", "(".repeat(5000));
    check_admission(
        &[
            "extern crate std; use std::vec; #[derive(Default)] struct Disk;
             impl Drop for Disk { fn drop(&mut self) {} } fn help() {} #[test] fn t() {}",
            "#[tokio::test] async fn t() { std::panic::catch_unwind(std::time::Instant::now); }",
            "fn t() {}",
            "#[test] fn t() {} #[test] fn u() {}",
            "#[test] fn t() { #[test] fn u() {} }",
            "#[test] #[should_panic] fn t() {}",
            "#[test] #[ignore] fn t() {}",
            "#![allow(unused)] #[test] fn t() {}",
            "#[test] fn t() -> Result<(), ()> { Err(()) }",
            "mod other; #[test] fn t() {}",
            "impl vote::Voters { fn clone(&self) {} } #[test] fn t() {}",
            "#[test] fn t() { assert!({ impl Drop for Voters {} true }); }",
            "#[test] fn t() {} } fn outside() {",
            "#[test] fn t() {} // \u{202e}",
            &deep,
            &" ".repeat(40_000),
        ],
        expect![[r#"
            admitted
            admitted
            the test is refused: it must hold exactly one `#[test]` function, outside any module
            the test is refused: it must hold exactly one `#[test]` function, outside any module
            the test is refused: it must hold exactly one `#[test]` function, outside any module
            the test is refused: it has the attribute `should_panic`
            the test is refused: it has the attribute `ignore`
            the test is refused: it has an inner attribute
            the test is refused: it must fail by a panic, and return nothing
            the test is refused: it may hold only imports, functions, types and constants
            the test is refused: an `impl` must be at its top level, and for a type that it defines
            the test is refused: an `impl` must be at its top level, and for a type that it defines
            the test does not parse: its brackets or quotes do not match
            the test is refused: it holds the invisible character U+202E
            the test is refused: it nests more than 64 brackets
            the test is refused: it is larger than 32 KiB
        "#]],
    );
}

#[test]
fn a_test_only_computes() {
    let tests = [
        "unsafe {}",
        "disk::read(\"x\");",
        "std::net::TcpStream::connect(\"x\");",
        "use std::process as p; p::exit(0);",
        "std::env::var(\"HOME\");",
        "env!(\"HOME\");",
        "include!(\"x\");",
        "assert!(cfg!(test));",
        "#[cfg(unix)] panic!();",
        "assert_eq!(line!(), 7);",
        "std::backtrace::Backtrace::capture();",
        "rand::random::<u8>();",
        "std::panic::catch_unwind(one); std::panic::set_hook(hook);",
    ]
    .map(|body| format!("#[test] fn t() {{ {body} }}"));
    check_admission(
        &tests.each_ref().map(String::as_str),
        expect![[r#"
        the test is refused: it uses `unsafe` (`unsafe`)
        the test is refused: it uses files (`std::fs::read`)
        the test is refused: it uses the network (`std::net::TcpStream::connect`)
        the test is refused: it controls processes (`std::process`)
        the test is refused: it uses the environment (`std::env::var`)
        the test is refused: it reads from outside the source at build time (`env!`)
        the test is refused: it reads from outside the source at build time (`include!`)
        the test is refused: it depends on the build's configuration (`cfg(test)`)
        the test is refused: it has the attribute `cfg`
        the test is refused: it looks at where it was compiled (`line!`)
        the test is refused: it looks at where it was compiled (`std::backtrace::Backtrace::capture`)
        the test is refused: it draws on randomness (`rand::random`)
        the test is refused: it uses `set_hook`
    "#]],
    );
}

#[test]
fn a_fix_and_a_witness_take_the_layout_of_their_place() {
    let adopted = |file: &str| {
        let inventory = Inventory::of_library(file, 2024);
        let item = inventory.named("majority");
        adopt(file, item, Some(&witness(TEST)), Some(FIX)).unwrap()
    };
    expect![[r#"
        use std::fs as disk;

        pub mod vote {
            pub struct Voters(pub usize);

            impl Voters {
                /// The votes that win.
                #[inline]
                pub fn majority(&self) -> usize {
                    self.0 / 2 + 1
                }
            }

            #[cfg(test)]
            mod majority_regression {
                use super::*;

                #[test]
                fn one_voter_needs_a_vote() {
                    assert_eq!(Voters(1).majority(), 1, "a
        b");
                }
            }
        }

        pub fn one() -> u8 {
            1
        }
    "#]]
    .assert_eq(&adopted(LIBRARY));
    let saved_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(
        adopted(&saved_on_windows(LIBRARY)),
        saved_on_windows(&adopted(LIBRARY))
    );
}

#[test]
fn our_lines_stay_and_each_witness_gets_a_name_of_its_own() {
    let variant = Variant::all().next().unwrap();
    let (switch, gate) = (addition::switch(variant), addition::gate(variant));
    let file = format!("{switch}\nfn one() -> u8 {{ 0 }} // last\n\n{gate}\nmod {variant};\n");
    let inventory = Inventory::of_library(&file, 2024);
    let (item, test) = (inventory.named("one"), witness("#[test]\nfn t() {}"));
    let once = adopt(&file, item, Some(&test), None).unwrap();
    let twice = adopt(&once, item, Some(&test), Some("fn one() -> u8 { 1 }")).unwrap();
    expect![[r##"
        #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
        fn one() -> u8 { 1 } // last

        #[cfg(test)]
        mod one_regression {
            use super::*;

            #[test]
            fn t() {}
        }

        #[cfg(test)]
        mod one_regression_2 {
            use super::*;

            #[test]
            fn t() {}
        }

        #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
        mod variant_a;
    "##]]
    .assert_eq(&twice);
    assert_eq!(
        adopt(&twice, item, Some(&test), None).unwrap_err(),
        "`one` has changed since src/lib.rs was read"
    );
}

#[test]
fn of_two_equal_functions_the_items_own_is_fixed() {
    let file = "impl A { fn f() { 0; } }\nimpl B { fn f() { 0; } }\n";
    let inventory = Inventory::of_library(file, 2024);
    assert_eq!(
        adopt(file, &inventory.items[1], None, Some("fn f() { 1; }")).unwrap(),
        "impl A { fn f() { 0; } }\nimpl B { fn f() { 1; } }\n"
    );
}
