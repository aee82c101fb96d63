//! Properties of generated module trees, manifests and locks.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::items::addition::strip;
use crate::layout::format::lock::Lock;
use crate::layout::format::manifest::{self, Feature};

/// `@` stands for a number of its own, and `~` for any space between two tokens.
const LEAVES: [&str; 12] = [
    "fn free@() -> u8 {~1~}",
    "/// Docs.\n#[inline]~pub(crate) fn é@(x: u8) -> u8 {~self::f(super::G, x)~}",
    "/* \" */ pub const unsafe fn r#loop@() {}",
    "fn text@() -> &'static str {~\"a\n    b\" // fn x() {\n}",
    "impl T@ {~fn a(&self) {}~pub(super) fn b<X>(x: X) where X: Copy {~include_str!(\"x\");~}~}",
    "#[allow(unused)]~impl Add<u8> for T@ {~type Output = u8;~fn add(self, _: u8) -> u8 {~2~}~}",
    "trait D@ {~fn given(&self) {}~fn required(&self);~}",
    "#[async_trait]~impl S for T@ {~async fn get(&self, (a, _): (u8, u8)) -> u8 {~a~}~}",
    "use std::fmt as f@;",
    "struct T@;",
    "macro_rules! m@ { () => {} }",
    "#[cfg(test)]~mod tests@ {~fn t() {}~}",
];

const FEATURES: [&str; 9] = [
    "$",
    "$\n[features]\n",
    "$\n[features] # Ours.\ndefault = [\n  \"x\", # Usual.\n] # End.\nx = []\n\n# Next.\n[dependencies]\n",
    "features = {}\n$",
    "features = { x = [] } # Inline.\n$",
    "features = {\n  x = [], # TOML 1.1.\n}\n$",
    "features.x = []\n\"features\" . y = [\"x\"]\n$",
    "$[ \"features\" ]\n\t'x' = []\n",
    "$\n\n# The end: é\n",
];

#[derive(Clone, Debug)]
enum Node {
    Leaf(&'static str),
    Inline(Vec<Node>),
    File(Vec<Node>, bool),
}

#[derive(Clone, Debug)]
struct Style {
    gaps: Vec<&'static str>,
    newline: &'static str,
    start: &'static str,
    ends_line: bool,
}

struct Printer {
    style: Style,
    count: usize,
    files: Files,
}

impl Style {
    fn finish(&self, text: &str) -> String {
        let text = if self.ends_line {
            text
        } else {
            text.trim_end()
        };
        text.replace('\n', self.newline)
    }
}

impl Printer {
    fn file(&mut self, path: Utf8PathBuf, dir: &Utf8Path, nodes: &[Node]) {
        let text = self.style.start.to_owned() + &self.items(dir, nodes);
        let parts = text.split('~').zip(self.style.gaps.iter().cycle());
        let text: String = parts.map(|(part, gap)| format!("{part}{gap}")).collect();
        self.files.insert(
            path,
            self.style.finish(&(text.trim_end().to_owned() + "\n")),
        );
    }

    fn items(&mut self, dir: &Utf8Path, nodes: &[Node]) -> String {
        let items = nodes.iter().map(|node| {
            self.count += 1;
            let (number, name) = (self.count.to_string(), format!("m{}", self.count));
            let inner = dir.join(&name);
            match node {
                Node::Leaf(text) => text.replace('@', &number),
                Node::Inline(nodes) => format!("mod {name} {{~{}~}}", self.items(&inner, nodes)),
                Node::File(nodes, is_mod_rs) => {
                    let path = if *is_mod_rs {
                        inner.join("mod.rs")
                    } else {
                        inner.with_extension("rs")
                    };
                    self.file(path, &inner, nodes);
                    format!("mod {name};")
                }
            }
        });
        items.collect::<Vec<_>>().join("~")
    }
}

fn nodes() -> impl Strategy<Value = Vec<Node>> {
    let node = select(&LEAVES[..])
        .prop_map(Node::Leaf)
        .prop_recursive(3, 16, 4, |node| {
            let nodes = prop::collection::vec(node, 0..4);
            prop_oneof![
                nodes.clone().prop_map(Node::Inline),
                (nodes, any::<bool>()).prop_map(|(nodes, is_mod_rs)| Node::File(nodes, is_mod_rs)),
            ]
        });
    prop::collection::vec(node, 1..5)
}

fn styles() -> impl Strategy<Value = Style> {
    let gap = select(vec![
        "\n",
        "\n",
        "\n\n",
        "\n\t",
        "\n    ",
        " ",
        "",
        " // Note.\n",
        " /* a\n*/ ",
        "  \n \n",
    ]);
    let start = select(vec![
        "",
        "",
        "\u{feff}",
        "\n",
        "//! Docs.\n\n",
        "#![allow(unused)]\n",
        "#!/bin/false\n",
    ]);
    (
        prop::collection::vec(gap, 1..6),
        select(vec!["\n", "\r\n"]),
        start,
        any::<bool>(),
    )
        .prop_map(|(gaps, newline, start, ends_line)| Style {
            gaps,
            newline,
            start,
            ends_line,
        })
}

fn manifest(style: &Style, features: &str, edition: &str) -> String {
    let bom = if style.start == "\u{feff}" {
        style.start
    } else {
        ""
    };
    bom.to_owned() + &style.finish(&features.replace('$', &MANIFEST.replace("2024", edition)))
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn applying_twice_equals_applying_once_and_removing_restores_every_byte(
        nodes in nodes(),
        style in styles(),
        features in select(&FEATURES[..]),
        edition in select(vec!["2018", "2024"]),
        chosen in any::<u64>(),
    ) {
        let mut printer = Printer { style: style.clone(), count: 0, files: Files::new() };
        printer.file("src/lib.rs".into(), "src".into(), &nodes);
        let sample = Sample::new(printer.files.clone());
        let untouched = sample.write("Cargo.toml", &manifest(&style, features, edition)).files();
        let workspace = sample.workspace();
        let read = || installed(&workspace, "demo").unwrap();

        let all = copies(&read(), 3);
        let mut some = all.clone();
        let mut coins = (0..64).cycle().map(|bit| chosen >> bit & 1 == 1);
        some.bodies.retain(|_, _| coins.next().unwrap());
        for plan in [&some, &all, &some] {
            apply(&read(), plan).unwrap();
            let installed = read();
            assert_sound(&installed);
            prop_assert_eq!(essence(&installed, &installed.plan), essence(&installed, plan));
            prop_assert!(apply(&installed, plan).unwrap().is_empty());
            prop_assert!(apply(&installed, &installed.plan).unwrap().is_empty());
        }
        for (file, text) in &printer.files {
            let on_disk = sample.read(file.as_str());
            let reference = strip(&on_disk);
            prop_assert_eq!(on_disk.lines().count() - reference.inserted_lines.len(), text.lines().count());
            prop_assert!(style.newline == "\n" || !text.contains('\n') || !on_disk.replace("\r\n", "").contains('\n'));
        }

        for variants in [Variant::all().skip(1).take(1).collect(), Variant::all().collect()] {
            let mut removal = Removal::new(&workspace).unwrap();
            removal.add_variants(&workspace.members[0], &variants, KeepFeatures::No).unwrap();
            prop_assert!(removal.edits.is_empty());
            removal.write().unwrap();
            assert_sound(&read());
        }
        prop_assert_eq!(&sample.files(), &untouched);
        apply(&read(), &some).unwrap();
        apply(&read(), &Plan::default()).unwrap();
        prop_assert_eq!(sample.files(), untouched);
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn features_come_out_of_any_manifest_in_any_order(
        style in styles(),
        features in select(&FEATURES[..]),
        added in Just(manifest::our_names().skip(6).collect::<Vec<_>>()).prop_shuffle(),
        removed in Just(manifest::our_names().skip(6).collect::<Vec<_>>()).prop_shuffle(),
    ) {
        let original = manifest(&style, features, "2024");
        let feature = Feature { enables: vec!["a/b".to_owned()], kept: false };
        let mut text = original.clone();
        for name in &added {
            text = manifest::set(&text, name, Some(&feature)).unwrap();
        }
        prop_assert_eq!(Vec::from_iter(manifest::features(&text).unwrap().into_values()), vec![feature; 3]);
        for name in &removed {
            text = manifest::set(&text, name, None).unwrap();
        }
        prop_assert_eq!(text, original);
    }

    #[test]
    fn a_mangled_lock_is_read_back_exactly_or_refused_with_a_remedy(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..12usize, "[\\[\\]\"'=.#\\\\\n\r0-9a-cé{}<]{0,4}"), 0..4),
    ) {
        let mut text = "version = 1\nvariants = [\"variant_a\"]\n\n[items.\"<A as B<u8>>::c@x=y\".variant_a]\n\
            file = \"src/variant_a/lib.rs\"\nreference = \"12\"\nbody = \"34\"\norigin = \"model\"\n\
            source = \"openai:m\"\nevidence = \"tested\"\nforged = true\nidle = \"uncalled\"\n".to_owned();
        for (index, length, new) in &edits {
            let start = text.floor_char_boundary(index.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), new);
        }
        match Lock::parse(&text, "diversify.lock".into()) {
            Ok(lock) => prop_assert_eq!(Lock::parse(&lock.to_text(), "".into()).unwrap().records, lock.records),
            Err(problem) => prop_assert!(!edits.is_empty() && problem.help.is_some()),
        }
    }
}

#[test]
fn features_come_out_of_a_manifest_that_was_rearranged() {
    for (rearranged, expected) in [
        (
            "\u{feff}# Added by `cargo diversify`.\n[features]\nvariant_a = []\n[package]\n",
            "\u{feff}[package]\n",
        ),
        (
            "features = { x = [],  variant_a = [] }",
            "features = { x = [] }",
        ),
        (
            "features = { x = [],\tvariant_a = [] }",
            "features = { x = [] }",
        ),
        (
            "features = { variant_a = []\t, x = [] }",
            "features = { x = [] }",
        ),
        (
            "features = {\n  variant_a = []\n  , x = []\n}",
            "features = {\n  x = []\n}",
        ),
        (
            "features = {\n  x = [], # Mine,\n  variant_a = [],\n}",
            "features = {\n  x = [], # Mine,\n}",
        ),
        (
            "features = {\n  x = [], # Mine,\n  variant_a = []\n}",
            "features = {\n  x = [], # Mine,\n}",
        ),
    ] {
        assert_eq!(
            manifest::set(rearranged, "variant_a", None).unwrap(),
            expected
        );
    }
}
