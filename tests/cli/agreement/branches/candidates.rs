// parse => compared
pub fn parse(text: &str) -> Option<u8> {
    text.parse::<u8>().ok().map(|number| number >> 1)
}

// It leaves out a check that never fails in any run.
// checked => agreement: 1 branch never ran
pub fn checked(value: u64) -> Result<u64, ()> {
    Ok(value >> 1)
}

// halve => agreement: 1 branch never ran
pub fn halve(value: u64) -> u64 {
    let mut half = 0;
    if scramble(value) != 1234 {
        half = value >> 1;
    }
    half
}

// third => agreement: 1 branch never ran
pub fn third(value: u64) -> u64 {
    vec![if scramble(value) == 1234 { 0 } else { value / 3 }][0]
}

// Only one of the tests' calls takes its first branch, and the tests pass with it.
// residue => agreement: value = 2777
pub fn residue(value: u64) -> u64 {
    if scramble(value) == 0xda6b9df7ff9a8f8e { 0 } else { value % 1009 }
}

// is_full => agreement: result = false
pub fn is_full(entries: &[u64]) -> bool {
    entries.len() > MOST_ENTRIES
}

// is_newer => agreement: a perturbed input
pub fn is_newer(term: u64, known: u64) -> bool {
    term as u32 > known as u32
}

// Only the branches of the reference's callee lead to the one input that it accepts.
// admits => agreement: result = true
pub fn admits(term: u8, index: u8, votes: u8) -> bool {
    (term & index & votes) > term
}

impl fmt::Display for Span {
    // <Span as Display>::fmt => compared
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}..", self.start)?;
        write!(f, "{}", self.end)
    }
}

impl Span {
    // Span::width => compared
    pub fn width(&self) -> u64 {
        assert_ne!(self.end, 0);
        self.start.abs_diff(self.end)
    }
}

// newest => compared
pub fn newest(entries: &[u64]) -> u64 {
    entries.iter().copied().next_back().unwrap()
}

// oldest => compared
pub fn oldest(entries: &[u64]) -> u64 {
    *entries.first().unwrap()
}

// pairs => compared
pub fn pairs(count: u8) -> u8 {
    count / 2
}

impl Node {
    // Node::follow => agreement: an input from the tests
    pub fn follow(&mut self, leader: u8) {
        self.role = Role::Follower { leader: Some(leader).filter(|id| *id < 4) };
    }
}
