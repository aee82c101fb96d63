// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

macro_rules! error_fmt {
    () => {
        fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_fmt(format_args!("{:?}", *self))
        }
    };
}
pub(super) use error_fmt;
