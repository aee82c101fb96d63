//! Why an input was refused.

/// Why an input was refused. A refused input changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The bytes end in the middle of a value.
    Truncated,
    /// The input is not a well-formed value of its type.
    Malformed,
    /// The signer is unknown, or is not one who may send this.
    WrongSigner,
    /// The signature is not the signer's, or is for something else.
    BadSignature,
    /// The evidence does not support what the message claims.
    BadProof,
    /// The message is for a view in which it cannot be used.
    WrongView,
    /// The sequence number is not between the watermarks.
    OutsideWindow,
    /// The signer has already said something else about the same thing.
    Equivocation,
    /// Something at least as recent is already known.
    Stale,
}

impl std::fmt::Display for Error {
    /// Writes the name of the variant, exactly as `Debug` does.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, formatter)
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::error_fmt!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::error_fmt!();
}

impl std::error::Error for Error {}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/error.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/error.rs"]
mod variant_b;
