//! The report as Markdown, for a pull request.

use itertools::Itertools;

use super::dispute::DisputeRow;
use super::distances::figure;
use super::entry;
use super::survey::{CAVEAT, PackageSurvey, Shares, Survey};
use crate::domain::wording;
use crate::share::{EXPOSED_SHOWN, breakdown, percent};

const WEAKEST_SHOWN: usize = 10;

pub fn render(survey: &Survey) -> String {
    let mut blocks = vec!["## Diversity report".to_owned()];
    let open = survey.open_disputes().collect_vec();
    if !open.is_empty() {
        blocks.push(format!(
            "### {}",
            wording::count(open.len(), "open dispute")
        ));
        blocks.extend(open.into_iter().map(dispute));
    }
    if let Some(total) = &survey.total {
        blocks.push("### Total".to_owned());
        blocks.extend(shares(total));
    }
    for package in &survey.packages {
        blocks.push(format!("### {}", code(&package.installed.package.name)));
        if package.shares.variants.is_empty() {
            blocks.push("No variants.".to_owned());
            continue;
        }
        blocks.extend(
            (package
                .unsettled()
                .into_iter()
                .chain(package.earlier_standard()))
            .map(|note| format!("> {note}")),
        );
        blocks.extend(shares(&package.shares));
        blocks.extend([distances(package), weakest(package)]);
        blocks.extend(gaps(package));
    }
    blocks.push(format!("<sub>{CAVEAT}</sub>\n"));
    blocks.join("\n\n")
}

fn dispute(row: &DisputeRow) -> String {
    let place = code(format!("{}:{}", row.path, row.line));
    let text = row.text();
    // A fence that is longer than any run of backticks inside it cannot be closed from there.
    let longest = text
        .split(|it| it != '`')
        .map(str::len)
        .max()
        .unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    let report = folded("The evidence", &format!("{fence}text\n{text}{fence}"));
    format!(
        "**{}** at {place}: {}\n\n{report}",
        code(&row.item),
        code(&row.claim)
    )
}

/// Where filed bodies rest on less than the comparison.
fn gaps(package: &PackageSurvey) -> Vec<String> {
    let (branches, mut blocks) = (package.branches(), Vec::new());
    if !branches.is_empty() {
        let rows = branches.iter().map(|it| {
            let place = format!("{}:{}", it.file, it.line.unwrap_or_default());
            [
                code(&it.id),
                code(place),
                code(&it.text),
                it.ruling.as_ref().map(code).unwrap_or_default(),
            ]
        });
        blocks.push(folded(
            "Branches that never ran",
            &table(["Id", "Place", "Line", "Ruling"], rows),
        ));
    }
    let mut rulings = package
        .rulings()
        .map(|(item, ruling)| [code(item), code(ruling)])
        .peekable();
    if rulings.peek().is_some() {
        blocks.push(folded(
            "Bodies that rest on a ruling",
            &table(["Item", "Ruling"], rulings),
        ));
    }
    blocks
}

fn shares(shares: &Shares) -> Vec<String> {
    let rows = shares.variants.iter().map(|share| {
        [
            code(share.name),
            percent(share.share),
            percent(share.weighted_share),
            share.items.to_string(),
            breakdown(&share.by_origin),
            breakdown(&share.by_evidence),
        ]
    });
    let heads = [
        "Variant",
        "Share",
        "Weighted by distance",
        "Items",
        "By origin",
        "By evidence",
    ];
    let protection = &shares.protection;
    let mut blocks = vec![
        table(heads, rows),
        format!(
            "**Protected share: {}** ({} weighted by distance) at {} and {}.",
            percent(protection.share),
            percent(protection.weighted_share),
            wording::count(protection.replicas, "replica"),
            wording::count(protection.faults, "fault"),
        ),
    ];
    blocks.extend(
        protection
            .shortage
            .iter()
            .map(|why| format!("> Note: {why}.")),
    );
    if !protection.exposed.is_empty() {
        let largest = protection.exposed.iter().take(EXPOSED_SHOWN);
        let rows = largest.map(|(item, lines)| [code(item), lines.to_string()]);
        blocks.push(table(["Largest exposed items", "Lines"], rows));
    }
    blocks
}

fn distances(package: &PackageSurvey) -> String {
    let rows = package.pairs.iter().map(|pair| {
        [
            pair.builds.each_ref().map(code).join(" and "),
            percent(pair.differing_share),
            figure(pair.source_distance),
            figure(pair.machine_distance),
        ]
    });
    let heads = [
        "Builds",
        "Lines that differ",
        "Source distance",
        "Machine code distance",
    ];
    folded("Distances between builds", &table(heads, rows))
}

fn weakest(package: &PackageSurvey) -> String {
    let bodies = entry::weakest_first(&package.entries).into_iter();
    let rows = (bodies.take(WEAKEST_SHOWN))
        .map(|(entry, variant, version, _)| [code(entry.id), code(variant), code(version)]);
    folded(
        "Weakest evidence",
        &table(["Item", "Variant", "State"], rows),
    )
}

fn folded(summary: &str, content: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{content}\n\n</details>")
}

fn table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let head = [heads.join(" | "), ["---"; N].join(" | ")];
    let lines = head.into_iter().chain(rows.map(|row| row.join(" | ")));
    lines
        .map(|line| format!("| {line} |"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// A code span shows any text as it is, with no markup, link or mention. Only a backtick, a line
/// break or a table's bar could end it, so those become look-alikes.
fn code(text: impl std::fmt::Display) -> String {
    let text = wording::printable(text).replace('`', "'").replace('|', "¦");
    format!("`{}`", text.replace('\n', " "))
}

#[cfg(test)]
mod tests {
    use crate::report::dispute::tests::row_with_story;

    #[test]
    fn a_story_keeps_its_columns_and_stays_inside_its_fence() {
        let markdown = super::dispute(&row_with_story());
        let fenced = markdown.split("````").nth(1).unwrap();
        let row = "self.net.send(3)            │ log(</td><b>```\u{fffd}[2J)\n";
        assert!(fenced.contains(row), "{markdown}");
    }
}
