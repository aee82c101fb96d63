//! Crates full of odd constructs, replaced whole and put before rustfmt, clippy and rustdoc.

use std::process::{Command, Output};

use cargo_metadata::Message;

use super::*;
use crate::items::addition::strip;
use crate::lab::{Diagnostic, Span};
use crate::layout::{Blame, Idle};
use crate::workspace::cargo_program;

const LIBRARY: &str = include_str!("odd/lib.rs.txt");
const PEER: &str = include_str!("odd/peer.rs.txt");
const MAIN: &str =
    "//! A binary.\n\nfn main() -> Result<(), String> {\n    demo::run();\n    Ok(())\n}\n";

fn odd(edition: &str) -> Sample {
    let sample = Sample::new([
        ("src/lib.rs", LIBRARY),
        ("src/net/peer.rs", PEER),
        ("src/net/word.txt", "word"),
        (
            "src/bin/tool.rs",
            &MAIN.replace("\n\nfn", "\n\nextern crate demo;\n\nfn"),
        ),
    ]);
    sample.replace("Cargo.toml", "2024", edition);
    sample
}

pub fn cargo(sample: &Sample, arguments: &str) -> Output {
    let mut command = Command::new(cargo_program());
    command.args(arguments.split(' ')).current_dir(&sample.root);
    command
        .env("CARGO_TARGET_DIR", sample.root.join("target"))
        .env("CARGO_INCREMENTAL", "0");
    command.output().unwrap()
}

#[track_caller]
pub fn assert_clean(sample: &Sample, arguments: &str) {
    let output = cargo(sample, arguments);
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        output.status.success() && !said.contains("warning"),
        "{arguments}:\n{said}"
    );
}

fn diagnostics(sample: &Sample) -> Vec<Diagnostic> {
    let output = cargo(sample, "clippy --message-format json --features variant_a");
    let messages = Message::parse_stream(&output.stdout[..]).filter_map(|message| match message {
        Ok(Message::CompilerMessage(it)) if !it.message.spans.is_empty() => Some(it.message),
        _ => None,
    });
    let diagnostics = messages.map(|message| Diagnostic {
        is_error: true,
        code: message.code.map(|code| code.code),
        message: message.message,
        rendered: message.rendered.unwrap_or_default(),
        spans: Vec::from_iter(message.spans.iter().map(|span| Span {
            file: span.file_name.as_str().into(),
            bytes: span.byte_start as usize..span.byte_end as usize,
            is_primary: span.is_primary,
        })),
    });
    diagnostics.collect()
}

fn rewrite(installed: &InstalledPackage, plan: &mut Plan, item: &str, code: &str) {
    plan.bodies.get_mut(&slot(item)).unwrap().function =
        Function::parse(code, installed.inventory.edition).unwrap();
}

/// As the pipeline does it: allows what is left over until the compiler is silent.
fn settle(sample: &Sample) {
    for _ in 0..4 {
        let diagnostics = diagnostics(sample);
        if diagnostics.is_empty() {
            return;
        }
        sample.apply(|installed| {
            let (mut plan, rendered) = (
                installed.plan.clone(),
                installed.render(&installed.plan).unwrap(),
            );
            for diagnostic in &diagnostics {
                for blame in rendered.blame(slot("").variant, diagnostic) {
                    match blame {
                        Blame::Leftover(allow) => drop(plan.allows.insert(allow)),
                        Blame::Uncalled(slot) => {
                            plan.bodies.get_mut(&slot).unwrap().idle = Some(Idle::Uncalled)
                        }
                        other => panic!("{other:?}: {}", diagnostic.rendered),
                    }
                }
            }
            plan
        });
    }
    panic!("{:#?}", diagnostics(sample));
}

#[track_caller]
fn check(sample: &Sample, builds: &[&str]) {
    cargo(sample, "fmt");
    let untouched = sample.files();
    sample.apply(|installed| {
        let mut plan = copies(installed, 3);
        rewrite(
            installed,
            &mut plan,
            "wasteful",
            "fn wasteful(x: u8) -> u8 { x.rotate_left(1) }",
        );
        plan
    });
    settle(sample);
    for arguments in builds {
        assert_clean(sample, arguments);
    }
    assert_clean(sample, "fmt --check");
    sample.with(|installed| {
        assert_sound(installed);
        assert_eq!(
            installed.plan.bodies[&slot("helper")].idle,
            Some(Idle::Uncalled)
        );
        assert!(apply(installed, &installed.plan).unwrap().is_empty());
    });
    for (file, text) in &untouched {
        let now = fs::read_to_string(sample.root.join(file)).unwrap_or_default();
        let mut lines = now.split_inclusive('\n');
        assert!(
            text.split_inclusive('\n')
                .all(|old| lines.any(|new| new == old)),
            "{file} lost a line"
        );
    }
    sample.apply(|_| Plan::default());
    assert_eq!(sample.files(), untouched);
}

#[test]
fn every_build_of_an_odd_crate_is_clean() {
    check(
        &odd("2024"),
        &[
            "clippy --all-targets",
            "clippy --all-targets --features variant_a",
            "clippy --release --features variant_a",
            "clippy --all-features",
            "doc --lib --features variant_a",
            "test --lib --features variant_a",
        ],
    );
}

#[test]
fn the_2015_edition_and_the_users_rustfmt_settings_are_honoured() {
    let sample = odd("2015");
    sample.write(
        "rustfmt.toml",
        "hard_tabs = true\nmax_width = 60\nnewline_style = \"Windows\"\n",
    );
    check(&sample, &["test --lib --features variant_a"]);
}

#[test]
fn the_editions_between_build_too() {
    for edition in ["2018", "2021"] {
        check(&odd(edition), &[]);
    }
}

#[test]
fn a_method_under_async_trait_is_forwarded() {
    let sample = Sample::new([
        (
            "Cargo.toml",
            &*format!("{MANIFEST}[dependencies]\nmacros.path = \"macros\"\n"),
        ),
        (
            "macros/Cargo.toml",
            "[package]\nname = \"macros\"\nedition = \"2024\"\n[lib]\nproc-macro = true\n",
        ),
        ("macros/src/lib.rs", include_str!("odd/macros.rs.txt")),
        ("src/lib.rs", include_str!("odd/store.rs.txt")),
    ]);
    let sample = sample.diversified(1);
    assert!(
        sample
            .read("src/lib.rs")
            .contains("Self::variant_a_memory_get::<N>(self, argument_0, step).await")
    );
    assert_clean(&sample, "clippy --features variant_a");
    assert_clean(&sample, "fmt --check");
    sample.with(|installed| {
        assert_sound(installed);
        assert_eq!(
            essence(installed, &installed.plan),
            essence(installed, &copies(installed, 1))
        );
        assert!(
            installed.inventory.items[0]
                .skip
                .as_ref()
                .unwrap()
                .contains("default method")
        );
    });
}

#[test]
fn two_variants_at_once_do_not_build() {
    let sample = Sample::new([("src/lib.rs", "pub struct Empty;\n")]).diversified(3);
    let output = cargo(&sample, "check --features variant_a,variant_c");
    assert!(
        String::from_utf8_lossy(&output.stderr)
            .contains("`variant_c` and another variant are both enabled")
    );
}

#[test]
fn a_fault_is_blamed_on_its_body() {
    let sample = odd("2021");
    sample.apply(|installed| {
        let mut plan = copies(installed, 1);
        rewrite(
            installed,
            &mut plan,
            "inline::deep::twice",
            "fn twice(x: u8) -> u8 { \"x\" }",
        );
        rewrite(
            installed,
            &mut plan,
            "<Term as Add>::add",
            "fn add(self, other: Self) -> Self { other.0 }",
        );
        plan
    });
    let mut blames = sample.with(|installed| {
        let rendered = installed.render(&installed.plan).unwrap();
        Vec::from_iter(
            diagnostics(&sample)
                .iter()
                .flat_map(|it| rendered.blame(slot("").variant, it)),
        )
    });
    blames.sort_by_key(|blame| format!("{blame:?}"));
    assert_eq!(
        blames,
        ["<Term as Add>::add", "inline::deep::twice"].map(|item| Blame::Body(slot(item)))
    );
}

#[test]
fn our_lines_are_found_after_any_rustfmt_and_in_broken_files() {
    let sample = odd("2024").diversified(3);
    let written = sample.read("src/lib.rs");
    for broken in [
        "fn unclosed( {\n",
        "const S: &str = \"stray;\n",
        "<<<<<<< HEAD\n",
    ] {
        assert_eq!(
            strip(&format!("{broken}{written}")).text,
            format!("{broken}{LIBRARY}")
        );
    }
    for width in [40, 160] {
        sample.write(
            "rustfmt.toml",
            &format!("max_width = {width}\nuse_small_heuristics = \"Max\"\n"),
        );
        cargo(&sample, "fmt");
        assert_ne!(sample.read("src/lib.rs"), written);
        sample.with(assert_sound);
    }
    sample.apply(|_| Plan::default());
    assert!(!sample.read("src/lib.rs").contains("variant"));
}
