//! The standard macros that can panic.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Panicking {
    Panic,
    Unreachable,
    /// `todo!` and `unimplemented!` stand for code that is missing.
    Placeholder,
    Assertion(Check),
    /// Any name that starts with `debug_assert` is one. Those of other crates have no known check.
    DebugAssertion(Option<Check>),
}

/// What an assertion demands of its leading arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    True,
    Equal,
    Unequal,
}

impl Panicking {
    /// `name` is the last segment of the macro's path.
    pub fn of(name: &str) -> Option<Self> {
        let check = |name| match name {
            "assert" => Some(Check::True),
            "assert_eq" => Some(Check::Equal),
            "assert_ne" => Some(Check::Unequal),
            _ => None,
        };
        Some(match name {
            "panic" => Self::Panic,
            "unreachable" => Self::Unreachable,
            "todo" | "unimplemented" => Self::Placeholder,
            _ if name.starts_with("debug_assert") => {
                Self::DebugAssertion(name.strip_prefix("debug_").and_then(check))
            }
            _ => Self::Assertion(check(name)?),
        })
    }

    /// Whether the macro always panics, and finished code may call it.
    pub fn is_deliberate(name: &str) -> bool {
        matches!(Self::of(name), Some(Self::Panic | Self::Unreachable))
    }

    pub fn is_debug_assertion(name: &str) -> bool {
        matches!(Self::of(name), Some(Self::DebugAssertion(_)))
    }
}
