//! Two traces of effects, shown side by side from where they part.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::wording;

/// With the deepest indentation that a message adds, a table fills 100 columns.
const WIDEST_TABLE: usize = 90;
/// One long trace must not push the other out of a prompt.
const MOST_STEPS: usize = 12;
/// `|` would not do, as flags print with it.
const DIVIDER: &str = " │ ";

/// A step is one line, such as `self.disk.save_vote(5) -> Ok(())`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Story {
    /// The last few steps before the traces part.
    pub shared: Vec<String>,
    /// Each side's steps from there on. A side may have none.
    pub reference: Vec<String>,
    pub candidate: Vec<String>,
}

impl Story {
    /// The name under which every message shows a story.
    pub const NAME: &str = "effects";

    /// Changes the steps in the order of the fields.
    pub fn map(&self, mut change: impl FnMut(&str) -> String) -> Self {
        let [shared, reference, candidate] = [&self.shared, &self.reference, &self.candidate]
            .map(|steps| steps.iter().map(|step| change(step)).collect());
        Self {
            shared,
            reference,
            candidate,
        }
    }

    /// The two sides stand in columns where they fit, and else one below the other.
    pub fn text(&self, [left_name, right_name]: [&str; 2]) -> String {
        let story = self.map(one_line);
        let [left, right] = [&story.reference, &story.candidate].map(|it| story.shown(it));
        let mut lines = Vec::new();
        if !story.shared.is_empty() {
            lines.push(list(
                "both",
                &story.shared[story.shared.len().saturating_sub(MOST_STEPS)..],
            ));
        }
        let [width, right_width] = [(left_name, &left), (right_name, &right)].map(widest);
        if width + DIVIDER.chars().count() + right_width > WIDEST_TABLE
            || left.iter().any(|step| leaves_a_string_open(step))
        {
            lines.extend([list(left_name, &left), list(right_name, &right)]);
        } else {
            let steps = left.iter().zip_longest(&right);
            let steps = steps.map(|row| row.map_any(String::as_str, String::as_str).or("", ""));
            let row = |(left, right)| format!("{left:width$}{DIVIDER}{right}");
            let rows = [(left_name, right_name)].into_iter().chain(steps).map(row);
            lines.extend(rows.map(|row| row.trim_end().to_owned()));
        }
        lines.join("\n")
    }

    fn shown(&self, steps: &[String]) -> Vec<String> {
        match steps.len() {
            0 if self.shared.is_empty() => vec!["(nothing)".to_owned()],
            0 => vec!["(nothing more)".to_owned()],
            1..=MOST_STEPS => steps.to_vec(),
            count => {
                let rest = format!("({})", wording::count(count - MOST_STEPS, "more step"));
                [&steps[..MOST_STEPS], &[rest]].concat()
            }
        }
    }
}

/// A step holds what a candidate printed, which must not pose as a row or a column of its own.
fn one_line(step: &str) -> String {
    wording::printable(step)
        .replace(['\n', '\t'], " ")
        .replace(DIVIDER.trim(), "|")
}

fn list(name: &str, steps: &[String]) -> String {
    format!("{name}:\n  {}", steps.join("\n  "))
}

fn widest((name, steps): (&str, &Vec<String>)) -> usize {
    let widths = steps.iter().map(|step| step.chars().count());
    widths.fold(name.len(), usize::max)
}

/// The redactor reads a string that was cut short to the end of its line, and would misread a
/// column beside it.
fn leaves_a_string_open(step: &str) -> bool {
    let unescaped = step.replace("\\\\", "").replace("\\\"", "");
    unescaped.replace("'\"'", "").matches('"').count() % 2 == 1
}

#[cfg(test)]
pub mod tests {
    use expect_test::expect;

    use super::*;
    use crate::domain::{Counterexample, Digest};

    const NAMES: [&str; 2] = ["reference", "candidate"];

    pub fn story(shared: &[&str], reference: &[&str], candidate: &[&str]) -> Story {
        let [shared, reference, candidate] = [shared, reference, candidate]
            .map(|steps| steps.iter().map(ToString::to_string).collect());
        Story {
            shared,
            reference,
            candidate,
        }
    }

    /// The candidate replies before its vote is on disk, and nothing else differs.
    pub fn early_reply() -> Counterexample {
        let (save, send) = ("self.disk.save(5) -> Ok(())", "self.net.send(3)");
        Counterexample {
            input: "term = 5\ninjected: the 2nd call of net.send(3, …) fails".to_owned(),
            reference: String::new(),
            candidate: String::new(),
            story: Some(story(&["self.disk.term() -> 4"], &[save, send], &[send])),
            digest: Digest::of(["early reply"]),
        }
    }

    #[test]
    fn the_traces_stand_side_by_side_from_where_they_part() {
        expect![[r#"
            input:
              term = 5
              injected: the 2nd call of net.send(3, …) fails
            effects:
              both:
                self.disk.term() -> 4
              reference                   │ candidate
              self.disk.save(5) -> Ok(()) │ self.net.send(3)
              self.net.send(3)            │"#]]
        .assert_eq(&early_reply().sections());
    }

    #[test]
    fn a_difference_in_the_result_follows_the_story() {
        let example = Counterexample {
            input: "term = 5".to_owned(),
            reference: "result = true".to_owned(),
            candidate: "result = false".to_owned(),
            story: Some(story(&[], &[], &["send(3)"])),
            ..early_reply()
        };
        expect![[r#"
            input: term = 5
            effects:
              reference │ candidate
              (nothing) │ send(3)
            reference: result = true
            candidate: result = false"#]]
        .assert_eq(&example.to_string());
    }

    #[test]
    fn wide_steps_are_stacked_and_never_cut() {
        let fits = "é".repeat(WIDEST_TABLE - "(nothing more) │ ".chars().count());
        let text = |step: &str| story(&["a()"], &[], &[step]).text(NAMES);
        assert!(text(&fits).ends_with(&format!("(nothing more) │ {fits}")));
        assert_eq!(
            text(&format!("{fits}!")),
            format!("both:\n  a()\nreference:\n  (nothing more)\ncandidate:\n  {fits}!")
        );
    }

    #[test]
    fn nothing_stands_beside_a_string_that_was_cut_short() {
        let has_columns = |step| story(&[], &[step], &["b()"]).text(NAMES).contains('│');
        assert!(has_columns(r#"send("a\"b\\", '"')"#));
        assert!(!has_columns(r#"send("a\"b…"#));
    }

    #[test]
    fn a_long_trace_says_how_much_is_left_out() {
        let text = story(&[], &["a()"; MOST_STEPS + 2], &["b()"]).text(NAMES);
        assert_eq!(text.matches("a()").count(), MOST_STEPS);
        assert!(text.ends_with("(2 more steps) │"), "{text}");
    }

    #[test]
    fn a_step_cannot_draw_rows_or_columns_or_drive_the_terminal() {
        let text = story(&[], &["a()"], &["\u{1b}[2J\nb()\t│ c()"]).text(NAMES);
        assert_eq!(
            text,
            "reference │ candidate\na()       │ \u{fffd}[2J b() | c()"
        );
    }

    #[test]
    fn a_story_is_stored_and_an_example_without_one_still_opens() {
        let (new, json) = (early_reply(), serde_json::to_value(early_reply()).unwrap());
        assert_eq!(json["story"]["candidate"][0], "self.net.send(3)");
        assert_eq!(serde_json::from_value::<Counterexample>(json).unwrap(), new);
        let open = |text: &str| toml_edit::de::from_str::<Counterexample>(text).unwrap();
        assert_eq!(open(&toml_edit::ser::to_string_pretty(&new).unwrap()), new);

        let digest = new.digest;
        let old = format!("input = 'a'\nreference = '1'\ncandidate = '2'\nwitness = '{digest}'");
        assert_eq!(
            open(&old).to_string(),
            "input: a\nreference: 1\ncandidate: 2"
        );
    }
}
