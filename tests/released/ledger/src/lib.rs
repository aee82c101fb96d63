//! Quorums and a log of terms.

pub mod log;

/// Whether a majority holds `index`.
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
pub fn is_committed(acks: &[u64], index: u64) -> bool {
    let mut count = 0;
    for ack in acks {
        if *ack >= index {
            count += 1;
        }
    }
    count > acks.len() / 2
}
#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
pub use self::variant_a::is_committed;
#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
pub use self::variant_b::is_committed;

/// The highest term, or 0.
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
pub fn highest(terms: &[u64]) -> u64 {
    let mut best = 0;
    for term in terms {
        if *term > best {
            best = *term;
        }
    }
    best
}
#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
pub use self::variant_a::highest;
#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
pub use self::variant_b::highest;

/// Whether a voter in `own` term, which has or has not voted, grants a vote for `term`.
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
pub fn grants(own: u64, term: u64, has_voted: bool, logs: &[u64]) -> bool {
    if term < own {
        return false;
    }
    if term == own && has_voted {
        return false;
    }
    logs.iter().all(|last| *last <= term)
}
#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
pub use self::variant_a::grants;
#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
pub use self::variant_b::grants;

/// The number of voters in a bit set.
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
pub async fn voters(set: u32) -> u32 {
    set.count_ones()
}
#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
pub use self::variant_a::voters;

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/lib.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/lib.rs"]
mod variant_b;

#[cfg(all(
    feature = "variant_b",
    feature = "variant_a",
    not(any(doc, feature = "reference"))
))]
compile_error!("`variant_b` and another variant are both enabled: choose one");

#[cfg(test)]
mod tests {
    use std::future::Future;
    use std::task::{Context, Poll, Waker};

    use super::*;

    #[test]
    fn a_majority_commits() {
        assert!(is_committed(&[3, 5, 4], 4));
        assert!(!is_committed(&[3, 5, 4], 5));
    }

    #[test]
    fn the_highest_term_wins() {
        assert_eq!(highest(&[2, 7, 4]), 7);
        assert_eq!(highest(&[]), 0);
    }

    #[test]
    fn one_vote_is_granted_in_a_term() {
        assert!(grants(2, 3, true, &[1, 3]));
        assert!(!grants(3, 3, true, &[1]));
        assert!(!grants(3, 2, false, &[]));
    }

    #[test]
    fn voters_are_counted() {
        let mut context = Context::from_waker(Waker::noop());
        let count = std::pin::pin!(voters(0b1011)).poll(&mut context);
        assert_eq!(count, Poll::Ready(3));
    }
}
