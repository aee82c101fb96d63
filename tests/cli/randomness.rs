//! The instrumented tests draw the same randomness in every run, and the runtime links everywhere.

use crate::fixture::{Fixture, MANIFEST};

/// Each source of randomness decides some of the calls, and so the count of inputs.
const REFERENCE: &str = r#"
pub fn backlog(acked: &[u64], last: u64) -> u64 {
    let mut total = 0;
    for index in acked {
        total += last.saturating_sub(*index).min(8);
    }
    total
}

pub fn distinct(votes: &[u64]) -> Vec<u64> {
    let mut sorted = votes.to_vec();
    sorted.sort();
    sorted.dedup();
    sorted
}

#[cfg(test)]
mod tests {
    use std::ffi::{c_char, c_long};
    use std::hash::{BuildHasher, RandomState};
    use std::io::Read;

    type Getrandom = unsafe extern "C" fn(*mut u8, usize, u32) -> isize;

    unsafe extern "C" {
        fn dlsym(library: usize, name: *const c_char) -> Getrandom;
        fn getentropy(buffer: *mut u8, length: usize) -> i32;
        fn syscall(number: c_long, ...) -> c_long;
    }

    fn draws() -> Vec<u64> {
        let number = if cfg!(target_arch = "x86_64") { 318 } else { 278 };
        let mut bytes = [[0_u8; 8]; 4];
        unsafe {
            dlsym(0, c"getrandom".as_ptr())(bytes[0].as_mut_ptr(), 8, 0);
            getentropy(bytes[1].as_mut_ptr(), 8);
            syscall(number, bytes[2].as_mut_ptr(), 8_usize, 0_usize);
        }
        let mut device = std::fs::File::open("/dev/urandom").unwrap();
        device.read_exact(&mut bytes[3]).unwrap();
        let hashed = RandomState::new().hash_one(0);
        bytes.map(u64::from_le_bytes).into_iter().chain([hashed]).collect()
    }

    #[test]
    fn a_random_backlog_is_bounded() {
        let threads = [(); 2].map(|()| std::thread::spawn(draws));
        let [one, other] = threads.map(|it| it.join().unwrap());
        let all = [draws(), draws(), one, other].concat();
        assert_eq!(super::distinct(&all).len(), 20);
        let acked: Vec<u64> = all.iter().map(|it| it % 1000).collect();
        assert!(super::backlog(&acked, 0) == 0);
    }
}
"#;

const CANDIDATES: &str = "
pub fn backlog(acked: &[u64], last: u64) -> u64 {
    acked.iter().map(|index| last.saturating_sub(*index).min(8 + *index % 2)).sum()
}

pub fn distinct(votes: &[u64]) -> Vec<u64> {
    // The guard cannot read the type of a fold, which leaves this to the comparison.
    let set = votes.iter().fold(std::collections::HashSet::new(), |mut set, vote| {
        set.insert(*vote);
        set
    });
    set.into_iter().collect()
}";

#[test]
fn tests_without_a_seed_make_the_same_calls_for_one_seed_and_hash_order_still_shows() {
    let fixture = Fixture::library(REFERENCE);
    fixture.candidates("random", CANDIDATES);
    let run = |seed: u64| {
        let ran = fixture.run(&format!(
            "--variants 1 --from ../random --dry-run --json --no-cache --seed {seed}"
        ));
        assert_eq!(ran.gate("distinct"), "agreement");
        assert_eq!(ran.gate("backlog"), "agreement");
        // The counterexample quotes what the test drew.
        ran.candidate("backlog")["detail"].clone()
    };
    let first = run(1);
    assert_eq!(run(1), first);
    assert_ne!(run(2), first);
}

#[test]
fn a_proc_macro_and_a_build_script_may_use_the_library() {
    let fixture = Fixture::library(
        "pub fn majority(voters: usize) -> usize {\n    let half = voters / 2;\n    half + 1\n}\n\n\
         #[test]\nfn of_three() {\n    assert_eq!(majority(3), 2);\n}\n",
    );
    let member = |name: &str, rest: &str| {
        format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n{rest}")
    };
    let demo = "demo = { path = \"..\" }\n";
    let of_macro = format!("[lib]\nproc-macro = true\ndoctest = false\n[dependencies]\n{demo}");
    let of_node = format!(
        "[dependencies]\nthree = {{ path = \"../three\" }}\n{demo}[build-dependencies]\n{demo}"
    );
    fixture
        .write("Cargo.toml", format!("{MANIFEST}members = [\"three\", \"node\"]\n"))
        .write("three/Cargo.toml", member("three", &of_macro))
        .write(
            "three/src/lib.rs",
            "#[proc_macro]\npub fn three(_: proc_macro::TokenStream) -> proc_macro::TokenStream {\n    \
             demo::majority(5).to_string().parse().unwrap()\n}\n",
        )
        .write("node/Cargo.toml", member("node", &of_node))
        .write("node/build.rs", "fn main() {\n    assert_eq!(demo::majority(1), 1);\n}\n")
        .write(
            "node/src/main.rs",
            "fn main() {}\n\n#[test]\nfn expands() {\n    assert_eq!(three::three!(), 3);\n}\n",
        )
        .candidates("even", "pub fn majority(voters: usize) -> usize { voters.div_ceil(2) }");
    let ran = fixture.run("-p demo --variants 1 --from ../even --dry-run --json");
    assert_eq!(ran.gate("majority"), "agreement");
}
