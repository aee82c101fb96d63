//! Real objects and executables of other platforms, from a crate that needs no standard library.

use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;
use tempfile::TempDir;

use super::*;

const TARGETS: [&str; 4] = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
];

const PRELUDE: &str = r#"
#![feature(no_core, lang_items, auto_traits)]
#![no_core]
#[lang = "pointee_sized"] pub trait PointeeSized {}
#[lang = "meta_sized"] pub trait MetaSized: PointeeSized {}
#[lang = "sized"] pub trait Sized: MetaSized {}
#[lang = "copy"] pub trait Copy {}
#[lang = "freeze"] unsafe auto trait Freeze {}
impl Copy for u32 {}
pub struct Location(&'static str, u32);
extern "Rust" { fn say(text: &str); fn at(place: &Location); fn number(n: u32); fn real(x: f64); }

macro_rules! sibling { ($name:ident, $holder:ident, $text:expr, $line:expr, $real:expr, $inner:expr) => {
    #[inline(never)]
    unsafe fn $name(n: u32) {
        #[inline(never)]
        unsafe fn nested(n: u32) { number($inner); number(n); }
        match n {
            0 => say($text),
            1 => at(&Location("src/lib.rs", $line)),
            2 => real($real),
            3 => nested(n),
            4 => $name(9),
            5 => number(50), 6 => real(6.0), 7 => nested(7), 8 => $name(8), 9 => say("9"),
            10 => number(10), 11 => real(11.0), 12 => nested(12), 13 => $name(13), 14 => say("14"),
            _ => {}
        }
        number(n);
    }
    #[no_mangle]
    pub fn $holder() -> unsafe fn(u32) { $name }
} }
"#;

const SIBLINGS: &str = r#"
sibling!(sibling_0, keep_reference, "hello", 10, 1.234, 7);
sibling!(sibling_1, keep_copy, "hello", 10, 1.234, 7);
sibling!(sibling_2, keep_moved, "hello", 99, 1.234, 7);
sibling!(sibling_3, keep_text, "howdy", 10, 1.234, 7);
sibling!(sibling_4, keep_constant, "hello", 10, 5.678, 7);
sibling!(sibling_5, keep_nested, "hello", 10, 1.234, 8);
"#;

fn rustc() -> Command {
    Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn compile(dir: &Path, target: &str, code: &str) -> PathBuf {
    let (source, object) = (dir.join("sample.rs"), dir.join("sample.o"));
    std::fs::write(&source, format!("{PRELUDE}{code}")).unwrap();
    let flags = "--crate-type=lib --emit=obj -Copt-level=3 -Csymbol-mangling-version=v0 -Awarnings";
    let mut rustc = rustc();
    rustc
        .env("RUSTC_BOOTSTRAP", "1")
        .args(flags.split(' '))
        .args(["--target", target]);
    run(rustc.arg(source).arg("-o").arg(&object));
    object
}

fn listing(bytes: &[u8], holder: &str) -> Listing {
    let file = ObjectFile::parse(bytes).unwrap();
    let holder = file
        .functions()
        .find(|it| it.name.ends_with(holder))
        .unwrap();
    list(&file, &holder, &Regex::new(r"sibling_\d").unwrap()).unwrap()
}

#[test]
fn listings_show_content_and_hide_places_on_every_platform() {
    let dir = TempDir::new().unwrap();
    for target in TARGETS {
        let bytes = std::fs::read(compile(dir.path(), target, SIBLINGS)).unwrap();
        let reference = listing(&bytes, "keep_reference");
        let text = reference.instructions.join("\n");
        for part in [
            "`\"hello\"`",
            "`location`",
            "`say`",
            "`jump table`",
            "`function 0`",
            "function 1:",
        ] {
            assert!(text.contains(part), "{target} lacks {part}:\n{text}");
        }
        for same in ["keep_copy", "keep_moved"] {
            assert_eq!(listing(&bytes, same), reference, "{target} {same}");
        }
        for different in ["keep_text", "keep_constant", "keep_nested"] {
            let distance = listing(&bytes, different).distance(&reference);
            assert!(
                0.0 < distance && distance < 0.5,
                "{target} {different}: {distance}"
            );
        }
        let alone = r#"sibling!(sibling_7, keep_alone, "hello", 3, 1.234, 7);"#;
        let other_batch = std::fs::read(compile(dir.path(), target, alone)).unwrap();
        assert_eq!(listing(&other_batch, "keep_alone"), reference, "{target}");
    }
}

#[test]
fn stripped_executables_differ_by_instructions_and_not_by_order() {
    let dir = TempDir::new().unwrap();
    let libraries = run(rustc().arg("--print=target-libdir"));
    let linker = Path::new(libraries.trim_end()).with_file_name("bin/rust-lld");
    let link = |target: &str, siblings: [&str; 2]| {
        let object = compile(dir.path(), target, &siblings.concat());
        let flags = match target.split_once("-apple") {
            Some((processor, _)) => format!(
                "-flavor darwin -dylib -arch {} -platform_version macos 11 11 -undefined dynamic_lookup -x",
                processor.replace("aarch64", "arm64")
            ),
            None => "-flavor gnu -shared --eh-frame-hdr -s".to_owned(),
        };
        let linked = dir.path().join("linked");
        run(Command::new(&linker)
            .args(flags.split(' '))
            .arg(object)
            .arg("-o")
            .arg(&linked));
        std::fs::read(linked).unwrap()
    };
    for target in TARGETS {
        let sibling = |name: &str, text: &str, inner: u32| {
            format!("sibling!(sibling_{name}, keep_{name}, {text:?}, 1, 1.5, {inner});")
        };
        let longer = "#[no_mangle] pub unsafe fn more(n: u32) { if let 4 = n { say(\"four\") } }";
        let builds = [
            link(target, [&sibling("a", "one", 1), &sibling("b", "three", 2)]),
            link(target, [&sibling("a", "three", 2), &sibling("b", "one", 1)]),
            link(
                target,
                [
                    &sibling("a", "one", 1),
                    &(sibling("b", "three", 2) + longer),
                ],
            ),
        ];
        assert_ne!(builds[0], builds[1]);
        let [reference, reordered, changed] = builds.map(|it| LinkedCode::parse(&it).unwrap());
        assert_eq!(reference.functions(), 6, "{target}");
        assert_eq!(reference.differing_functions(&reordered), 0, "{target}");
        assert_eq!(reference.differing_functions(&changed), 1, "{target}");
    }
}

#[test]
fn other_platforms_are_refused_by_name() {
    let dir = TempDir::new().unwrap();
    let check = |target: &str, expected: &str| {
        let bytes = std::fs::read(compile(dir.path(), target, "")).unwrap();
        for error in [
            ObjectFile::parse(&bytes).err(),
            LinkedCode::parse(&bytes).err(),
        ] {
            let message = error.unwrap().to_string();
            assert!(message.contains(expected), "{message}");
        }
    };
    check("riscv64gc-unknown-linux-gnu", "the architecture Riscv64");
    check("x86_64-pc-windows-msvc", "neither ELF nor Mach-O");
}

#[test]
fn instances_at_other_types_are_never_called_different() {
    let listing = |instruction: &str, instance| {
        let instructions = vec![instruction.to_owned()];
        Listing { instructions }.of_instance(instance)
    };
    let reference = listing("add rax, 1", "f::<u8>");
    assert!(!reference.is_identical(&listing("shl rax, 1", "f::<u8>")));
    assert!(reference.is_identical(&listing("shl rax, 1", "f::<u16>")));
}
