use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ra_ap_parser::{LexedStr, Step, TopEntryPoint};

use super::*;
use crate::syntax::strict::on_deep_stack;

const EDITION: Edition = Edition::Edition2024;

fn passes(repeated: &str) -> bool {
    let text = format!("fn f() {{ {} }}", repeated.repeat(2000));
    check(&text, EDITION, Limits::FUNCTION).is_ok()
}

/// The depth of the tree that the parser would build.
fn depth(text: &str) -> usize {
    let input = LexedStr::new(EDITION, text).to_input(EDITION);
    let (mut depth, mut deepest) = (0, 0);
    for step in TopEntryPoint::SourceFile.parse(&input).iter() {
        match step {
            Step::Enter { .. } => depth += 1,
            Step::Exit => depth -= 1,
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

#[test]
fn every_way_to_nest_is_refused() {
    #[rustfmt::skip]
    let steps = [
        "(", "{", "!", "&", "&mut ", "*", "- ", "1 + ", "a = ", "a > ", "a && ", ".. ", "a as ",
        ".a", ".a()", ".0 ", ".await", "?", "()", "[0]", "a::",
        "|| ", "|a, b| ", "|a,b|", "|a,|", "|||a,b|", "move |a, b| ", "#[a] |a, b| ",
        "true | |a, b| ", "|a: A<B>, b| ", "|S { a }, b| ", "a < b && c > |d, e| ",
        "for<'a> |a, b| ", "break 'a |a, b| ", "do yeet |a, b| ",
        "A<B, ", "A<<B as C>::D, ", "A<fn() -> B, ", "A<{ 1 }, ", "fn() -> ", "*const ", "dyn A<",
        "return ", "break ", "if a {} else ", "if a < b {} else ", "match ", "for S {} in ",
        "a @ ", "box ", "let a = ",
        // The parser reads on after these errors.
        "a + ; + ", "a = !, = ", "|S {} a| ", "for ; ", "for S {} ", "A<&; B, ", "a => ",
    ];
    for step in steps {
        assert!(!passes(step), "{step}");
    }
}

#[test]
fn long_flat_code_is_not_refused() {
    #[rustfmt::skip]
    let steps = [
        "a.b().c(); ", "-1, ", "(1, 2), ", "&[1], ", "A << 3, ", "a || b, ", "a | b, ", "*a = 1; ",
        "x if x > 3 => 1, ", "(a, _) => {} ", "1.. => a, ", "| A | B => 1, ", "A => return, ",
        "fn g() {} ", "fn g() -> !; ", "impl<T> A for B<T> {} ", "use a::*; ", "type A = B<C>; ",
        "if a { b } ", "if a < b { c } ", "for a in b {} ", "let a; ", "let a = b << c; ",
        "let a: B<C> = d; ", "#[doc = \"a\"] ", "#![a] ", "Vec<u8>, ", "a: Vec<Vec<u8>>, ",
        "|a| a, ", "|| a, ", "\"((\" ", "// (\n",
    ];
    for step in steps {
        assert!(passes(step), "{step}");
    }
}

#[test]
fn a_comparison_in_one_arm_does_not_chain_the_later_ones() {
    let arms = "x if x < 3 => a < b, ".to_owned() + &"A => a.b(), ".repeat(2000);
    assert_eq!(check(&arms, EDITION, Limits::FUNCTION), Ok(()));
}

#[test]
fn chains_add_up_across_brackets() {
    let text = "(".repeat(30) + "a" + &format!("){}", ".b".repeat(30)).repeat(30);
    assert!(check(&text, EDITION, Limits::FUNCTION).is_err());
}

const STARTS: &str =
    "fn f() { |fn f() { a |fn f() { [|type A = |fn f() { let |fn f<|fn f() { match a { |use |";
const TOKENS: &str = ", , , , ; ; ; => => {} {} {} a a a a 1 | | | || < < << > -> () [] #[a] # ! & \
    - + * = == . .. ? : :: @ _ 'a as in if else for let match while return break move async const \
    unsafe fn impl dyn where mut box pub self true";

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Valid or not, a text that passes has a shallow tree.
    #[test]
    fn no_repeated_tokens_nest_unseen(
        start in prop::sample::select(Vec::from_iter(STARTS.split('|'))),
        step in prop::collection::vec(
            prop::sample::select(Vec::from_iter(TOKENS.split_whitespace())),
            1..7,
        ),
    ) {
        let text = start.to_owned() + &(step.join(" ") + " ").repeat(100);
        let limits = Limits { depth: 16, ..Limits::FUNCTION };
        if check(&text, EDITION, limits).is_ok() {
            prop_assert!(on_deep_stack(|| depth(&text)) < 100);
        }
    }
}
