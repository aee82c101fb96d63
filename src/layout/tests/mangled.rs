//! Random damage to the files of a crate that has variants.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use super::drift::sample;
use super::*;
use crate::items::addition::strip;

const FILES: [&str; 3] = ["diversify.lock", "src/variant_a/log.rs", "src/log.rs"];
const SCRAPS: [&str; 10] = [
    "", "", "", "\n", "é", "\"", "// é\n", "/* é */", "\r\n", "x",
];

#[test]
fn no_damage_makes_reading_or_mending_panic_or_change_the_reference() {
    let sample = sample(1);
    let (workspace, intact) = (sample.workspace(), FILES.map(|file| sample.read(file)));
    let damage = (
        0..FILES.len(),
        any::<Index>(),
        0..3usize,
        select(&SCRAPS[..]),
    );
    let mut runner = TestRunner::new(seeded(300));
    let outcome = runner.run(&damage, |(which, place, reach, scrap)| {
        let mut texts = intact.clone();
        let text = &mut texts[which];
        let at = place.index(text.len());
        let line_end = |from: usize| {
            text[from..]
                .find('\n')
                .map_or(text.len(), |it| from + it + 1)
        };
        let line = text[..at].rfind('\n').map_or(0, |it| it + 1);
        let range = [at..at, at..at + 1, line..line_end(at)][reach].clone();
        text.replace_range(range, scrap);
        for (file, text) in FILES.iter().zip(&texts) {
            sample.write(file, text);
        }
        let mended =
            installed(&workspace, "demo").and_then(|installed| installed.render(&installed.plan));
        match mended {
            Ok(rendered) => {
                let source = rendered.files[Utf8Path::new(FILES[2])].as_deref().unwrap();
                prop_assert_eq!(strip(source).text, strip(&texts[2]).text);
            }
            Err(error) => {
                let problem = error.downcast_ref::<Problem>();
                prop_assert!(problem.is_some_and(|it| it.help.is_some()), "{:#}", error);
            }
        }
        Ok(())
    });
    outcome.unwrap();
}
