//! The folders under `src` form layers, and each knows only those below it.

use std::fs;

use regex::Regex;

/// From the bottom up, as on the architecture page.
const LAYERS: [&str; 17] = [
    "domain",
    "syntax",
    "workspace",
    "items",
    "machine",
    "lab",
    "layout",
    "store",
    "probe",
    "gates",
    "sources",
    "rules",
    "blank",
    "share",
    "pipeline",
    "report",
    "cli",
];

/// What is wrong with a file of this path under `src`.
fn faults(path: &str, text: &str) -> Vec<String> {
    let parts: Vec<_> = path.split('/').collect();
    let Some(level) = LAYERS.iter().position(|layer| *layer == parts[0]) else {
        return vec![format!("{path} is in no layer")];
    };
    let strings = Regex::new(r##"(?s)r#".*?"#|'"'|"(\\.|[^"\\])*"|//[^\n]*"##).unwrap();
    let code = strings.replace_all(text, "");
    let depth = parts.len() - usize::from(path.ends_with("/mod.rs"));
    let mut rules = vec![(
        "groups imports at the crate's root".to_owned(),
        r"\bcrate::[{*]".to_owned(),
    )];
    for above in &LAYERS[level + 1..] {
        let pattern = format!(r"\b(crate::|(super::){{{depth}}}){above}\b");
        rules.push((format!("imports from {above}"), pattern));
    }
    if parts[0] != "cli" {
        rules.push((
            "prints".to_owned(),
            r"\be?print(ln)?!|\b(anstream|indicatif)::".to_owned(),
        ));
    }
    if parts[0] == "domain" {
        rules.push((
            "does I/O".to_owned(),
            r"\bfs_err\b|\bstd::(env|fs|io|net|process|time)\b".to_owned(),
        ));
    }
    let broken = rules
        .into_iter()
        .filter(|(_, pattern)| Regex::new(pattern).unwrap().is_match(&code));
    broken.map(|(what, _)| format!("{path} {what}")).collect()
}

#[test]
fn each_folder_knows_only_those_below_it() {
    let files = walkdir::WalkDir::new("src").into_iter().map(Result::unwrap);
    let mut found = Vec::new();
    for file in files.filter(|it| it.path().extension().is_some_and(|it| it == "rs")) {
        let path = file.path().strip_prefix("src").unwrap().to_str().unwrap();
        if path != "main.rs" {
            found.extend(faults(path, &fs::read_to_string(file.path()).unwrap()));
        }
    }
    assert_eq!(found, [""; 0]);
}

#[test]
fn each_kind_of_fault_is_found() {
    assert_eq!(
        faults("lab/a.rs", "use crate::gates::B;"),
        ["lab/a.rs imports from gates"]
    );
    assert_eq!(
        faults("lab/mod.rs", "use super::cli::B;"),
        ["lab/mod.rs imports from cli"]
    );
    assert_eq!(faults("lab/a.rs", "eprintln!();"), ["lab/a.rs prints"]);
    assert_eq!(
        faults("domain/a.rs", "use std::fs;"),
        ["domain/a.rs does I/O"]
    );
    assert_eq!(faults("misc/a.rs", ""), ["misc/a.rs is in no layer"]);
}

#[test]
fn the_architecture_page_lists_the_layers_in_their_order() {
    let page = fs::read_to_string("docs/architecture.md").unwrap();
    let rows = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `src/")?.split('`').next());
    assert_eq!(rows.collect::<Vec<_>>(), LAYERS);
}
