//! The names of symbols.

/// The result has no hashes. It is `None` for a name that is not Rust's.
pub fn demangle(symbol: &str) -> Option<String> {
    let symbol = symbol.strip_prefix('l').unwrap_or(symbol);
    let name = rustc_demangle::try_demangle(symbol).ok()?;
    Some(format!("{name:#}"))
}

/// `<Vec<u8> as Extend<u8>>::extend::<I>` becomes `<Vec as Extend>::extend`.
pub fn without_generics(name: &str) -> String {
    let mut plain = String::new();
    let mut depth = 0;
    for character in name.replace("->", "→").chars() {
        let follows_name =
            plain.ends_with(|last: char| last.is_alphanumeric() || "_:".contains(last));
        match character {
            '<' if depth > 0 || follows_name => {
                depth += 1;
                plain.truncate(plain.trim_end_matches(':').len());
            }
            '>' if depth > 0 => depth -= 1,
            _ if depth == 0 => plain.push(character),
            _ => {}
        }
    }
    plain
}

/// Whether `name` is one of the standard library's ways to start a panic.
pub fn is_panic(name: &str) -> bool {
    let crates = ["core::", "alloc::", "std::"];
    let is_standard = crates.iter().any(|it| name.starts_with(it));
    let function = name.rsplit("::").next().unwrap_or(name);
    let starts = [
        "panic_",
        "begin_panic",
        "do_panic",
        "handle_error",
        "handle_alloc_error",
    ];
    is_standard
        && (["panic", "capacity_overflow"].contains(&function)
            || function.contains("_fail")
            || starts.iter().any(|start| function.starts_with(start)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generic_arguments_are_dropped() {
        let check = |name, expected| assert_eq!(without_generics(name), expected);
        check(
            "<Vec<u8> as Extend<u8>>::extend::<I>",
            "<Vec as Extend>::extend",
        );
        check("f::<fn() -> Vec<u8>>::{closure#0}", "f::{closure#0}");
        check("<[u8]>::len", "<[u8]>::len");
    }
}
