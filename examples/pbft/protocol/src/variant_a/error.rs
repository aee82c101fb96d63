// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

macro_rules! error_fmt {
    () => {
        fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            let name = format!("{self:?}");
            formatter.write_str(&name)
        }
    };
}
pub(super) use error_fmt;
