use expect_test::expect;

use super::*;

const REFERENCE: &str = "/// Departure: a member leaves.\nfn f() {}";

fn declared(prose: &str, code: &str) -> Vec<String> {
    static INVENTORY: LazyLock<Inventory> =
        LazyLock::new(|| Inventory::of_library(REFERENCE, 2024));
    let found = read(prose, code, &INVENTORY.items[0], &INVENTORY);
    let line = |it: &Departure| format!("{} | {} | {}", it.rule, it.case, it.harm);
    found.iter().map(line).collect()
}

#[test]
fn the_format_is_read_in_any_dress() {
    for prose in [
        "Departure:\nRule: No voter counts twice\nCase: None\nHarm: two leaders",
        "DEPARTURE 1\r\nrule: No voter\r\n  counts twice\r\ncase: None\r\nharm: two leaders\r\n\r\nHere:",
        "## Departures\n\n1. **Rule:** No voter counts twice\n   - **Case**: None\n   - *Harm*: two leaders",
        "Rule:\n\nNo voter counts twice\n\nCase: None\n\nHarm: two leaders",
        "Departures: none\n\n```text\nRule: No voter counts twice\nCase: None\nHarm: two leaders\n```",
    ] {
        let expected = ["No voter counts twice | None | two leaders"];
        assert_eq!(declared(prose, ""), expected, "{prose}");
        let comment = prose.lines().map(|line| format!("// {line}\n")).join("");
        assert_eq!(declared("", &format!("fn f() {{ {comment} }}")), expected);
        assert_eq!(declared(prose, &format!("/* {prose} */")), expected);
    }
}

#[test]
fn none_is_none_in_its_usual_spellings() {
    for prose in [
        "",
        "Departures: none",
        "**Departures:** None.",
        "Departures: none\n\nI walk the log from its end.",
        "Departures: none. I checked whether the original is wrong, and it is not.",
        "### Departures\n\nNone found — the original keeps every rule.",
        "Departure(s): N/A",
        "DEPARTURES: []",
        "Departures:\n- (none)",
        "Departures: no departures are needed",
        "No departures.",
        "Rule 1: reply false if the term is stale.\n\nDepartures: none",
        "Departure: none\nRule: n/a\nCase: n/a\nHarm: none",
        "I do not depart from the original.\nCase 1: the log is empty.",
    ] {
        assert_eq!(declared(prose, ""), [""; 0], "{prose}");
    }
    let code = "/// Departure: a member leaves.\nfn f() {\n// Rule 1: one vote a term.\nlet s = \"// Departure: x\";
        // Case: the departure of a member.\n// Departed members are kept.\n}";
    assert_eq!(declared("", code), [""; 0]);
}

#[test]
fn a_text_that_may_declare_one_does() {
    for prose in [
        "Departures: none, except that an empty log gives 0.",
        "Departures: None. However, an empty log now gives 0.",
        "Departures: none of the voters is counted twice any more",
        "Departure - an empty log gives 0",
        "Departures\n\n- An empty log gives 0.",
        "Harm: two leaders",
        "## Departures\n### Off by one\nAn empty log gives 0.",
        "Rule: a majority decides",
        "Here it is. The original has an off-by-one bug, as it does not count the\nleader.",
        "I made one deliberate departure: an empty log gives 0.",
        "This fixes a subtle bug.",
        r#"{"departures": [{"rule": "a majority decides"}]}"#,
    ] {
        assert_eq!(declared(prose, "").len(), 1, "{prose}");
    }
    assert_eq!(declared("", "// The original wrongly skips this.").len(), 1);
}

#[test]
fn departures_are_bounded_and_do_not_say_whose_code_is_whose() {
    let many = (0..50).map(|n| format!("Rule: {n} {}\n", "é".repeat(5000)));
    let found = declared(&many.collect::<String>(), "");
    assert_eq!(found.len(), MOST_DEPARTURES);
    assert!(
        found
            .iter()
            .all(|it| it.chars().count() < MOST_CHARACTERS + 10)
    );

    let prose =
        "Rule: Keep the original order.\u{1b}\nHarm: The original drops it, and mine does not.";
    expect!["Keep the original order.� |  | one implementation drops it, and the other implementation does not."].assert_eq(&declared(prose, "").concat());
}
