// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../error.rs");
    include!("diversify-guard.rs");
}

//: `error::<Error as Display>::fmt`
macro_rules! error_fmt {
    () => {
        fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            let name = format!("{self:?}");
            formatter.write_str(name.as_str())
        }
    };
}
pub(super) use error_fmt;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(2691152865458792923, "error::<Error as Display>::fmt");
