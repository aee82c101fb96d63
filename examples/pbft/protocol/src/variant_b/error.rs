// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

macro_rules! error_fmt {
    () => {
        fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            match self {
                Self::Stale => write!(formatter, "Stale"),
                Self::Equivocation => write!(formatter, "Equivocation"),
                Self::OutsideWindow => write!(formatter, "OutsideWindow"),
                Self::WrongView => write!(formatter, "WrongView"),
                Self::BadProof => write!(formatter, "BadProof"),
                Self::BadSignature => write!(formatter, "BadSignature"),
                Self::WrongSigner => write!(formatter, "WrongSigner"),
                Self::Malformed => write!(formatter, "Malformed"),
                Self::Truncated => write!(formatter, "Truncated"),
            }
        }
    };
}
pub(super) use error_fmt;
