//! The report as one page that needs no script and no other file.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use super::dispute::DisputeRow;
use super::distances::figure;
use super::entry::{Entry, State};
use super::survey::{CAVEAT, PackageSurvey, Shares, Survey};
use super::treemap::{self, Rectangle};
use super::waiting::BranchRow;
use crate::domain::{Branch, ItemId, Slot, Story, wording};
use crate::gates::source;
use crate::items::Function;
use crate::share::{EXPOSED_SHOWN, percent};
use crate::syntax;
use crate::workspace::Edition;

const TEMPLATE: &str = include_str!("../../templates/report.html");
const MAP: Rectangle = Rectangle {
    x: 0.0,
    y: 0.0,
    width: 1160.0,
    height: 560.0,
};

pub fn render(survey: &Survey) -> Result<String> {
    page(
        survey.open_disputes().map(dispute).collect(),
        survey.total.as_ref().map(shares),
        survey.packages.iter().map(package).collect(),
    )
}

fn page(disputes: Vec<Value>, total: Option<Value>, packages: Vec<Value>) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("percent", percent);
    environment.add_filter("figure", figure);
    environment.add_filter("counted", |number: usize, noun: &str| {
        wording::count(number, noun)
    });
    let page = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "caveat": CAVEAT,
        "map": MAP,
        "disputes": disputes,
        "total": total,
        "packages": packages,
    });
    // The name's extension makes the engine escape every value.
    Ok(environment.render_named_str("report.html", TEMPLATE, template_value(page))?)
}

fn dispute(row: &DisputeRow) -> Value {
    let mut stories = row.disagreements.iter().flat_map(|it| &it.example.story);
    let sections = row.sections().into_iter().skip(1).map(|(name, text)| {
        let story = (name == Story::NAME).then(|| stories.next());
        json!([name, text, story])
    });
    let sections = Vec::from_iter(sections);
    json!({
        "id": row.id, "item": row.item, "file": row.path, "line": row.line, "source": row.source,
        "claim": row.claim, "standing": row.standing(), "sections": sections, "choices": row.choices(),
    })
}

fn shares(shares: &Shares) -> Value {
    let largest = shares.protection.exposed.iter().take(EXPOSED_SHOWN);
    json!({
        "variants": shares.variants,
        "protection": shares.protection,
        "largest_exposed": Vec::from_iter(largest),
    })
}

fn package(package: &PackageSurvey) -> Value {
    let inventory = &package.installed.inventory;
    let exposed: BTreeSet<_> = package
        .shares
        .protection
        .exposed
        .iter()
        .map(|it| &it.0)
        .collect();
    let items: Vec<_> = (package.entries.iter())
        .map(|entry| item(package, entry, &exposed))
        .collect();
    json!({
        "name": package.installed.package.name,
        "code_lines": inventory.code_lines,
        "notes": Vec::from_iter(package.unsettled().into_iter().chain(package.earlier_standard())),
        "shares": shares(&package.shares),
        "pairs": package.pairs,
        "files": map(package),
        "items": items,
    })
}

fn item(package: &PackageSurvey, entry: &Entry, exposed: &BTreeSet<&ItemId>) -> Value {
    let (edition, is_exposed) = (
        package.installed.inventory.edition,
        exposed.contains(entry.id),
    );
    let unrun = |variant| {
        BranchRow::of_body(
            package.installed,
            &package.store,
            &Slot::new(entry.id, variant),
        )
    };
    let of_reference = entry
        .replacements()
        .flat_map(|it| unrun(it.0))
        .filter(|it| matches!(it.branch, Branch::Reference(_)));
    let of_reference = of_reference.unique_by(|it| it.branch).collect_vec();
    let rulings = package
        .store
        .rulings_on(entry.item)
        .filter(|it| it.rules_input_out());
    let reference = &entry.item.function;
    let is_replaced = entry
        .variants
        .values()
        .any(|it| it.state == State::Replaced);
    let versions = entry.replacements().map(|(variant, version, body)| {
        json!({
            "name": variant,
            "state": version.state,
            "origin": body.origin,
            "evidence": body.evidence,
            "summary": version.to_string(),
            "source_distance": source::distance(reference, body.function, edition),
            "machine_distance": body.listings.as_ref().map(|[one, other]| one.distance(other)),
            "code": highlighted(body.function, edition, &Vec::from_iter(unrun(variant).into_iter().filter(|it| matches!(it.branch, Branch::Body(_))))),
        })
    });
    json!({
        "id": entry.id,
        "file": entry.file,
        "line": entry.line,
        "code_lines": entry.code_lines,
        "skip": entry.skip,
        "standing": match (is_exposed, is_replaced, entry.skip) {
            (false, ..) => "protected",
            (true, true, _) => "partial",
            (true, false, None) => "exposed",
            (true, false, Some(_)) => "skipped",
        },
        "code": highlighted(reference, edition, &of_reference),
    "rulings": Vec::from_iter(rulings.map(ToString::to_string)),
        "versions": Vec::from_iter(versions),
    })
}

/// A tile for each file, and in it one for each item and one, without an index, for its other code.
fn map(package: &PackageSurvey) -> Vec<Value> {
    let mut items: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, entry) in package.entries.iter().enumerate() {
        items
            .entry(entry.file)
            .or_default()
            .push((Some(index), entry.code_lines));
    }
    let mut files: Vec<_> = package.installed.inventory.files.iter().collect();
    files.retain(|(_, file)| file.code_lines > 0);
    files.sort_by_key(|(_, file)| Reverse(file.code_lines));
    let sizes: Vec<_> = files.iter().map(|(_, file)| file.code_lines).collect();
    let placed = files.into_iter().zip(treemap::tile(MAP, &sizes));
    placed
        .map(|((name, file), area)| {
            let mut parts = items.remove(name.as_path()).unwrap_or_default();
            let in_items: usize = parts.iter().map(|(_, lines)| lines).sum();
            parts.push((None, file.code_lines.saturating_sub(in_items)));
            parts.retain(|(_, lines)| *lines > 0);
            parts.sort_by_key(|(_, lines)| Reverse(*lines));
            let sizes: Vec<_> = parts.iter().map(|(_, lines)| *lines).collect();
            let tiles =
                parts
                    .iter()
                    .zip(treemap::tile(area, &sizes))
                    .map(|((index, lines), area)| {
                        let label = index.map(|index| &package.entries[index].item.ident);
                        json!({ "index": index, "label": label, "lines": lines, "area": area })
                    });
            json!({
                "name": package.installed.package.relative(name),
                "area": area,
                "tiles": Vec::from_iter(tiles),
            })
        })
        .collect()
}

/// The function's text in pieces, each with the class that colours it. A mark ends each line on
/// which a branch of `unrun` begins.
fn highlighted(
    function: &Function,
    edition: Edition,
    unrun: &[BranchRow],
) -> Vec<(&'static str, String)> {
    let text = function.unindented() + "\n";
    let mut pieces: Vec<(&str, String)> = Vec::new();
    let mut push = |class, piece: &str| match pieces.last_mut() {
        Some((last, text)) if *last == class => *text += piece,
        _ => pieces.push((class, piece.to_owned())),
    };
    let mut line = 0;
    let mut write = |class, piece: &str| {
        for part in piece.split_inclusive('\n') {
            push(class, part.trim_end_matches('\n'));
            if part.ends_with('\n') {
                for it in unrun.iter().filter(|it| it.line_in_function == line) {
                    let ruling = it
                        .ruling
                        .as_ref()
                        .map(|reason| format!(", and is ruled out: {reason}"));
                    push(
                        "unrun",
                        &format!(" ◀ {} never ran{}", it.id, ruling.unwrap_or_default()),
                    );
                }
                push("", "\n");
                line += 1;
            }
        }
    };
    let mut end = 0;
    for (kind, range) in syntax::lex(&text, edition) {
        let between = &text[end..range.start];
        write(
            if between.trim().is_empty() {
                ""
            } else {
                "comment"
            },
            between,
        );
        end = range.end;
        let class = match kind {
            _ if kind.is_keyword(edition) => "keyword",
            _ if kind.is_literal() => "literal",
            _ => "",
        };
        write(class, &text[range]);
    }
    write("", &text[end..]);
    pieces
}

/// Also replaces the characters that would hide or reorder text on the page.
fn template_value(value: Value) -> minijinja::Value {
    match value {
        Value::Null => ().into(),
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => number.as_u64().map_or(number.as_f64().into(), Into::into),
        Value::String(text) => wording::printable(text).into(),
        Value::Array(values) => Vec::from_iter(values.into_iter().map(template_value)).into(),
        Value::Object(fields) => {
            let fields = fields
                .into_iter()
                .map(|(key, value)| (key, template_value(value)));
            minijinja::Value::from_object(BTreeMap::from_iter(fields))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::dispute::tests::row_with_story;

    #[test]
    fn a_story_is_a_table_of_text() {
        let page = page(vec![dispute(&row_with_story())], None, Vec::new()).unwrap();
        let table = page.split_once("<table class=\"story\">").unwrap().1;
        expect_test::expect![[r#"
            <tr><th colspan="2">both</th></tr>
            <tr><td colspan="2"><ol><li><code>self.disk.term() -&gt; 4</code></li></ol></td></tr>
            <tr><th>reference</th><th>candidate</th></tr>
            <tr>
            <td><ol start="2" class="parted"><li><code>self.disk.save(5) -&gt; Ok(())</code></li><li><code>self.net.send(3)</code></li></ol></td>
            <td><ol start="2" class="parted"><li><code>self.net.send(3)</code></li><li><code>log(&lt;&#x2f;td&gt;&lt;b&gt;```�[2J)</code></li></ol></td>
            </tr>"#]].assert_eq(table.split_once("</table>").unwrap().0.trim());
    }
}
