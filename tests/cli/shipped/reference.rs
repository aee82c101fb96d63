pub const SPAN: u64 = 100;

pub fn accepts(low: u64, seq: u64) -> bool {
    seq > low && seq - low <= SPAN
}

pub fn refuses(low: u64, seq: u64) -> bool {
    seq <= low || seq - low > SPAN
}

pub fn total(stakes: &[u8]) -> u64 {
    let mut sum = 0;
    for stake in stakes {
        sum += u64::from(*stake);
    }
    sum
}

pub fn weighted(stakes: &[u8], weight: u64) -> u64 {
    total(stakes) * weight
}

pub fn record(seen: &mut std::collections::BTreeSet<u8>, id: u8) -> usize {
    debug_assert!(seen.insert(id));
    seen.len()
}

pub fn digits(number: u32) -> usize {
    debug_assert!(number > 0);
    number.to_string().len()
}

fn zero() -> f64 {
    0.0
}

/// The sign of a NaN depends on whether the compiler or the processor made it.
pub fn signs(count: u8) -> u32 {
    u32::from(count) * u32::from((zero() / zero()).is_sign_negative())
}

#[cfg(feature = "signed")]
const TAG: usize = 2;
#[cfg(not(feature = "signed"))]
const TAG: usize = 0;

pub fn payload(frame: &[u8]) -> Vec<u8> {
    frame[..frame.len().saturating_sub(TAG)].to_vec()
}

pub fn padded(frame: &[u8]) -> Vec<u8> {
    [frame, &[0; TAG]].concat()
}

pub fn retries(most: u8) -> u32 {
    u32::from(most) * (1 + u32::from(cfg!(feature = "untested")) * UNTESTED)
}

const UNTESTED: u32 = 2;

#[test]
fn all_are_called() {
    #[cfg(feature = "untested")]
    compile_error!("only the library builds with this feature");
    assert!(accepts(10, 11) && !accepts(10, 10));
    assert!(refuses(10, 3) && !refuses(10, 12));
    assert_eq!(weighted(&[1, 2], 3), 9);
    record(&mut [1].into(), 2);
    assert_eq!(digits(120), 3);
    signs(2);
    payload(&[1, 2, 3]);
    padded(&[1]);
    retries(2);
}
