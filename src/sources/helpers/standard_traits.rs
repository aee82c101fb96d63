//! The traits of the standard library that a body needs imported without naming them.

/// The methods and macros that work only where the standard trait at `path` is imported.
pub fn methods(path: &str) -> Vec<String> {
    let path = path.trim_end_matches(" as _");
    let Some(("std" | "core" | "alloc", rest)) = path.trim_start_matches("::").split_once("::")
    else {
        return Vec::new();
    };
    let methods = match rest {
        "fmt::Write" => "write writeln write_str write_char write_fmt",
        "io::Write" => "write writeln write_all write_fmt flush",
        "io::Read" => "read read_exact read_to_end read_to_string",
        "io::BufRead" => "read_line read_until fill_buf",
        "hash::Hash" => "hash",
        "hash::Hasher" => "finish write write_u8 write_u32 write_u64 write_usize",
        "hash::BuildHasher" => "build_hasher hash_one",
        "str::FromStr" => "from_str",
        "convert::TryFrom" => "try_from",
        "convert::TryInto" => "try_into",
        "iter::FromIterator" => "from_iter",
        "borrow::Borrow" => "borrow",
        "borrow::ToOwned" => "to_owned",
        "string::ToString" => "to_string",
        "ops::RangeBounds" => "start_bound end_bound",
        "ops::Add" | "ops::Sub" | "ops::Mul" | "ops::Div" | "ops::Rem" | "ops::Neg"
        | "ops::Not" | "ops::Deref" => &rest["ops::".len()..].to_lowercase(),
        _ => "",
    };
    methods.split_whitespace().map(str::to_owned).collect()
}
