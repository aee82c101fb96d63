//! Prints the figures of a run's JSON document.

use std::collections::BTreeMap;

use serde_json::Value;

pub fn print(document: &Value) {
    let rows = |name: &str| document[name].as_array().cloned().unwrap_or_default();
    for variant in rows("variants") {
        println!(
            "{}: share {} (weighted {}); {}; {}",
            variant["name"].as_str().unwrap_or_default(),
            percent(&variant["share"]),
            percent(&variant["weighted_share"]),
            listed(&variant["by_origin"], percent),
            listed(&variant["by_evidence"], percent),
        );
    }
    let candidates = rows("candidates");
    let mut funnel = BTreeMap::<&str, (usize, u64)>::new();
    for row in &candidates {
        let (count, lines) = funnel
            .entry(row["gate"].as_str().unwrap_or("accepted"))
            .or_default();
        *count += 1;
        *lines += row["lines"].as_u64().unwrap_or_default();
    }
    let funnel: Vec<_> = funnel
        .iter()
        .map(|(gate, (count, lines))| format!("{gate} {count} ({lines} lines)"))
        .collect();
    println!("{} candidates: {}", candidates.len(), funnel.join(", "));
    for field in ["source_distance", "binary_distance"] {
        let filed = candidates.iter().filter(|row| !row["variant"].is_null());
        let mut distances: Vec<_> = filed.filter_map(|row| row[field].as_f64()).collect();
        distances.sort_by(f64::total_cmp);
        if let Some(median) = distances.get(distances.len() / 2) {
            println!("median {field}: {median:.2}");
        }
    }
    print_stages(document);
}

pub fn print_stages(document: &Value) {
    println!(
        "stages: {}",
        listed(&document["seconds"], |time| format!(
            "{:.1} s",
            time.as_f64().unwrap_or_default()
        ))
    );
}

/// Rounded down, as the tool prints it.
fn percent(share: &Value) -> String {
    let thousandths = share.as_f64().unwrap_or_default() * 1000.0 + 1e-9;
    format!("{:.1}%", thousandths.floor() / 10.0)
}

fn listed(object: &Value, show: impl Fn(&Value) -> String) -> String {
    let entries = object.as_object().into_iter().flatten();
    entries
        .map(|(name, value)| format!("{name} {}", show(value)))
        .collect::<Vec<_>>()
        .join(", ")
}
