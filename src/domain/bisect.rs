//! The search for the cause of a failure among many changes.

/// `all` is known to fail. The last element of the result is one that the failure needs, and an
/// empty result means that it needs none.
pub fn shortest_failing_prefix<T, E>(
    all: &[T],
    mut fails: impl FnMut(&[T]) -> Result<bool, E>,
) -> Result<&[T], E> {
    let (mut untried, mut failing) = (0, all.len());
    while untried < failing {
        let middle = untried.midpoint(failing);
        if fails(&all[..middle])? {
            failing = middle;
        } else {
            untried = middle + 1;
        }
    }
    Ok(&all[..failing])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(needed: &[u8]) -> Option<u8> {
        let fails = |prefix: &[u8]| Ok::<_, ()>(needed.iter().all(|it| prefix.contains(it)));
        let prefix = shortest_failing_prefix(&[0, 1, 2, 3, 4], fails).unwrap();
        prefix.last().copied()
    }

    #[test]
    fn the_last_change_that_a_failure_needs_is_blamed() {
        assert_eq!(search(&[0]), Some(0));
        assert_eq!(search(&[4]), Some(4));
        assert_eq!(search(&[1, 3]), Some(3));
        assert_eq!(search(&[]), None);
    }
}
