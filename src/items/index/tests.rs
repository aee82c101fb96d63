use expect_test::expect;
use itertools::Itertools;

use crate::items::Inventory;

#[test]
fn declarations_are_found_at_any_depth_and_inside_macros() {
    let source = "
        extern crate alloc as heap;
        use std::{fs::{self as files, *}, r#mod};
        type Map<K = u8> = std::collections::<>::HashMap<K, u8>;
        static PLAIN: &'static str = Cell::NAME;
        static COUNT: [AtomicU8; 1] = [];
        thread_local!(static DEPTH: u8 = 0);
        macro_rules! one { () => { struct Hidden; } }
        mod log {
            impl<const N: usize> Store for &Log<N> {
                const LIMIT: usize = N;
                fn push(&mut self) -> impl Sized { const fn r#inner(_: *const u8) {} }
            }
        }
        #[cfg(test)]
        mod tests { trait Store {} }";
    let inventory = Inventory::of_library(source, 2021);
    let mut lines = inventory.index().all().iter().map(|it| {
        let site = it.site.as_ref().map_or("in a macro".into(), |site| {
            let owners = site.inline_modules.iter().chain(&site.owner).join("::");
            format!(
                "in `{owners}`{}",
                if site.is_test { ", for tests" } else { "" }
            )
        });
        format!("{}: {:?} {site}\n", it.name, it.kind)
    });
    expect![[r#"
        heap: ExternCrate(["alloc"]) in ``
        files: Import(["std", "fs"]) in ``
        *: Import(["std", "fs"]) in ``
        mod: Import(["std", "mod"]) in ``
        Map: Alias([["u8"], ["std", "collections", "HashMap"]]) in ``
        PLAIN: Static { can_change: false } in ``
        COUNT: Static { can_change: true } in ``
        DEPTH: Static { can_change: true } in a macro
        one: Macro("{ () => { struct Hidden; } }") in ``
        Hidden: Type in a macro
        log: Module in ``
        Log: Impl in `log`
        LIMIT: Constant in `log::Log`
        push: Function { takes_mut: true } in `log::Log`
        inner: Function { takes_mut: false } in `log`
        tests: Module in ``, for tests
        Store: Trait in `tests`, for tests
    "#]]
    .assert_eq(&lines.join(""));
    assert_eq!(inventory.index().named("r#inner").count(), 1);
}
