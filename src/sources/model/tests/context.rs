use expect_test::expect;

use super::{Demo, assert_holds, assert_lacks};
use crate::sources::model::context::Context;

impl Demo {
    fn around(&self, ident: &str) -> String {
        let context = Context::new(&self.workspace, &self.workspace.members[0], &self.inventory);
        context.around(self.item(ident), &[]).markdown(10_000)
    }
}

#[test]
fn the_context_follows_what_names_refer_to() {
    let demo = Demo::of(
        "//! A majority decides.
pub mod votes {
    //! Each voter counts once.
    use crate::peers::*;
    /// The votes of one term.
    pub struct Tally { peers: Vec<Peer>, mood: crate::Mood, config: crate::peers::Config }
    impl Tally {
        pub fn collect(&self) -> usize {
            let granted = self.peers.iter().filter(|peer| peer.state.is_granted());
            granted.count() / self.config.share
        }
    }
}
mod peers {
    pub struct Peer { pub state: State }
    pub struct Config { pub share: usize }
    pub enum State { Granted, Denied }
    impl State { pub fn is_granted(&self) -> bool { matches!(self, Self::Granted) } }
}
pub struct Config { unrelated: u8 }
pub enum Mood { Calm }
impl Mood { pub fn is_granted(&self) -> bool { false } }
fn namesake(all: &[votes::Tally]) -> Vec<&votes::Tally> { all.iter().collect() }
/// One vote is enough to go on.
fn caller(all: &[votes::Tally]) -> bool { all.iter().any(|tally| tally.collect() > 0) }
#[test]
fn empty() { let tally: Option<votes::Tally> = None; assert_eq!(tally.unwrap().collect(), 0); }
",
    );
    expect![[r#"
        Crate `demo`, Rust edition 2024, version 1.85.0 (use nothing newer).

        ## Docs of the crate and the module

        ```rust
        // in crate
        //! A majority decides.

        // in crate::votes
        //! Each voter counts once.
        ```

        ## Imports in scope

        ```rust
        use crate::peers::*;
        ```

        ## Definitions

        ```rust
        // in crate::peers
        pub struct Peer { pub state: State }
        pub enum State { Granted, Denied }
        pub struct Config { pub share: usize }

        // in crate::votes
        /// The votes of one term.
        pub struct Tally { peers: Vec<Peer>, mood: crate::Mood, config: crate::peers::Config }
        ```

        ## Functions that it may call

        ```rust
        // in crate::peers
        impl State {
        pub fn is_granted(&self) -> bool { matches!(self, Self::Granted) }
        }
        ```

        ## Its callers

        ```rust
        // in crate
        /// One vote is enough to go on.
        fn caller(all: &[votes::Tally]) -> bool { all.iter().any(|tally| tally.collect() > 0) }
        ```

        ## Tests that use it

        ```rust
        #[test]
        fn empty() { let tally: Option<votes::Tally> = None; assert_eq!(tally.unwrap().collect(), 0); }
        ```"#]].assert_eq(&demo.around("collect"));
}

#[test]
fn a_trait_tells_what_its_methods_owe_and_who_calls_them() {
    let demo = Demo::of(
        "pub trait Store {\n    /// It is on disk afterwards.\n    fn save(&mut self, vote: u8);\n}
         pub struct Disk(u8);
         impl Store for Disk { fn save(&mut self, vote: u8) { self.0 = vote + 4242; } }
         pub struct Node<S> { store: S }
         impl<S> Node<S> where S: Store { fn vote(&mut self) { self.store.save(7) } }",
    );
    let around = demo.around("save");
    assert_holds(&around, &["It is on disk afterwards", "self.store.save(7)"]);
    assert_lacks(&around, &["4242"]);
}

#[test]
fn cycles_of_imports_end() {
    let demo = Demo::of(
        "mod a { pub use crate::b::*; pub use crate::b::X; pub use self::Y as Y; }
         mod b { pub use crate::a::*; pub use crate::a::X; pub use super::*; }
         use a::*; use b::*; struct Z;
         pub fn f(x: X, y: Y, w: W, z: Z) {}",
    );
    assert_holds(&demo.around("f"), &["struct Z;"]);
}

#[test]
fn types_come_from_dependencies_and_tests_from_their_folder_but_nothing_from_ignored_files() {
    let manifest = "[package]\nname = 'demo'\nedition = '2024'\n[workspace]\n\
                    [dependencies]\nnet = { package = 'wire', path = 'wire' }\n\
                    vault = { path = 'vault' }";
    let library = "mod keys;\nuse net::Message;
        pub fn term(message: &Message) -> u64 { message.header.term + keys::KEY + vault::PIN }";
    let demo = Demo::with(&[
        ("Cargo.toml", manifest),
        (".gitignore", "keys.rs\nprivate.rs\n/vault"),
        ("src/lib.rs", library),
        ("vault/Cargo.toml", "[package]\nname = 'vault'"),
        ("vault/src/lib.rs", "pub const PIN: u64 = 4242;"),
        (
            "src/keys.rs",
            "pub const KEY: u64 = 4242;\npub fn salt() -> u64 { 4242 }",
        ),
        (
            "tests/terms.rs",
            "#[test] fn starts_at_one() { demo::term(&first()); }",
        ),
        (
            "tests/private.rs",
            "#[test] fn local() { demo::term(&signed(4242)); }",
        ),
        (
            "wire/Cargo.toml",
            "[package]\nname = 'wire'\nedition = '2021'",
        ),
        (
            "wire/src/lib.rs",
            "mod message; pub use message::*; pub struct Unrelated;",
        ),
        (
            "wire/src/message.rs",
            "pub struct Message { pub header: Header }\npub struct Header { pub term: u64 }",
        ),
    ]);
    let around = demo.around("term");
    let expected = ["// in wire::message", "pub struct Header", "starts_at_one"];
    assert_holds(&around, &expected);
    assert_lacks(&around, &["4242", "Unrelated"]);

    let mut request = demo.requests(1).remove(0);
    request.item = demo.item("salt");
    assert_eq!(demo.prompt("", &request), "");
}

#[test]
fn a_glob_from_another_crate_ends_the_search_for_a_name() {
    let demo = Demo::of(
        "use std::collections::*;
use core::cmp::*;
pub struct Votes { all: BTreeSet<u8> }
pub fn least(votes: &Votes) -> usize { min(votes.all.len(), 3) }",
    );
    assert_holds(&demo.around("least"), &["pub struct Votes"]);
}

#[test]
fn a_field_behind_deref_brings_its_type_and_the_methods_called_on_it() {
    let demo = Demo::of(
        "pub struct Node { core: Core }
impl std::ops::Deref for Node { type Target = Core; fn deref(&self) -> &Core { &self.core } }
pub struct Core { log: Log }
pub struct Log(Vec<u64>);
impl Log { fn last(&self) -> u64 { self.0.len() as u64 } }
impl Node { pub fn next(&self) -> u64 { self.log.last() + 1 } }
",
    );
    assert_holds(
        &demo.around("next"),
        &["pub struct Log", "self.0.len() as u64"],
    );
}
