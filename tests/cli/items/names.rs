//! Names are unique, and stay as they are when other code changes.

use super::*;

const SOURCE: &str = r#"
pub mod log {
    impl<'a, T: Clone> crate::Log<'a, T> where T: Send { pub async fn term(&self) {} }
    impl Cell<u8> { const fn get() {} }
    impl Cell<u16> { fn get() {} }
    pub trait Store { fn load(&self); fn save(&self) {} }
}
impl std::ops::Add for Term { fn add(self, _: Self) {} }
impl From<u64> for Term { fn from(_: u64) {} }
impl<'a> From<&'a mut [u8]> for Term { fn from(_: &mut [u8]) {} }
impl<T> Wire for (T, u8,) { fn send() { fn nested() {} } }
#[cfg(unix)] fn twin() {}
#[cfg(not(unix))] fn twin() {}
"#;

const NAMES: [&str; 10] = [
    "log::Log::term",
    "log::Cell<u8>::get",
    "log::Cell<u16>::get",
    "log::Store::save",
    "<Term as Add>::add",
    "<Term as From<u64>>::from",
    "<Term as From<&mut[u8]>>::from",
    "<(T,u8) as Wire>::send",
    "twin@unix",
    "twin@not(unix)",
];

#[test]
fn an_item_is_named_by_its_module_and_its_type() {
    assert_eq!(Listed::of(&Fixture::library(SOURCE), "").names(), NAMES);
}

#[test]
fn new_namesakes_elsewhere_change_no_name() {
    let fixture = Fixture::library(&format!("mod early {{ {SOURCE} }} {SOURCE}"));
    fixture
        .write("src/main.rs", SOURCE)
        .write("src/bin/tool.rs", SOURCE);
    let expected = ["bin/tool::", "early::", "", "bin/demo::"]
        .map(|prefix| NAMES.map(|name| format!("{prefix}{name}")));
    assert_eq!(Listed::of(&fixture, "").names(), expected.as_flattened());
}

#[test]
fn namesakes_without_conditions_are_told_apart_in_any_order() {
    let impls = [
        "impl fmt::Write for A { fn f() {} }",
        "impl io::Write for A { fn f() {} }",
    ];
    let one = Listed::of(&Fixture::library(&impls.join("\n")), "");
    let other = Listed::of(&Fixture::library(&[impls[1], impls[0]].join("\n")), "");
    assert_ne!(one.names()[0], one.names()[1]);
    assert_eq!(one.names(), [other.names()[1], other.names()[0]]);
}
