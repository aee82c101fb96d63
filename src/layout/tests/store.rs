//! `.diversify/` is written with the variants, and is no part of the crate.

use std::process::Command;

use super::drift::sample;
use super::odd::cargo;
use super::*;
use crate::layout::write_store;
use crate::workspace::Changes;

#[test]
fn the_store_is_neither_a_source_nor_packaged_and_goes_with_its_last_file() {
    let sample = sample(1);
    let before = sample.files();
    // These hold our lines and our header, and would be taken for a source and a variant file.
    let store: Changes = ["src/log.rs", "src/variant_a/log.rs"]
        .into_iter()
        .map(|file| (format!(".diversify/{file}").into(), Some(sample.read(file))))
        .collect();
    sample
        .with(|it| it.write(&it.render(&it.plan).unwrap(), &store))
        .unwrap();
    sample.with(assert_sound);

    for arguments in [&["init"][..], &["add", "-A"]] {
        assert!(
            Command::new("git")
                .args(arguments)
                .current_dir(&sample.root)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let packaged =
        || String::from_utf8(cargo(&sample, "package --list --allow-dirty").stdout).unwrap();
    let listed = packaged();
    assert!(
        listed.contains("src/variant_a/diversify-guard.rs") && !listed.contains(".diversify/"),
        "{listed}"
    );

    let gone = store.into_keys().map(|file| (file, None)).collect();
    write_store(&sample.workspace(), &gone, None).unwrap();
    fs::remove_dir_all(sample.root.join(".git")).unwrap();
    assert_eq!(sample.files(), before);
    let outside = [(".diversify/../src/log.rs".into(), None)].into();
    assert!(write_store(&sample.workspace(), &outside, None).is_err());
}
