/// The term of each entry. Only `append` adds one, so the terms never fall.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Log {
    terms: Vec<u64>,
}

impl Log {
    /// Adds an entry, unless its term is below the last one's.
    pub fn append(&mut self, term: u64) -> bool {
        if term < self.last_term() {
            return false;
        }
        self.terms.push(term);
        true
    }

    pub fn last_term(&self) -> u64 {
        self.terms.last().copied().unwrap_or(0)
    }

    /// The number of entries from terms before `term`.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    pub fn count_before(&self, term: u64) -> usize {
        let mut count = 0;
        for entry in &self.terms {
            if *entry < term {
                count += 1;
            }
        }
        count
    }

    /// The index of the first entry of `term`.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    pub fn first_of(&self, term: u64) -> Option<usize> {
        self.terms.iter().position(|entry| *entry == term)
    }

    /// Keeps the first `length` entries.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    pub fn rewind(&mut self, length: usize) {
        while self.terms.len() > length {
            self.terms.pop();
        }
    }
}

pub trait Digest {
    /// The exclusive or of all the terms.
    fn digest(&self) -> u64;
}

impl Digest for Log {
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    fn digest(&self) -> u64 {
        let mut digest = 0;
        for term in &self.terms {
            digest ^= *term;
        }
        digest
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::log_digest!();
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/log.rs"]
mod variant_a;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_never_fall() {
        let mut log = Log::default();
        let added = [1, 2, 2, 1, 4].map(|term| log.append(term));
        assert_eq!(added, [true, true, true, false, true]);
        assert_eq!((log.count_before(2), log.count_before(4)), (1, 3));
        assert_eq!((log.first_of(2), log.first_of(3)), (Some(1), None));
        assert_eq!(log.digest(), 5);
        log.rewind(2);
        assert_eq!(log.last_term(), 2);
    }
}
