//! A body ships only under features that it was judged under, as a feature can change its meaning.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::{Itertools, chain};

use crate::cli::commands::Context;
use crate::cli::settings::Settings;
use crate::domain::Problem;
use crate::lab::{Cargo, quote, selection_name};
use crate::layout::InstalledPackage;
use crate::workspace::FeatureSelection;

/// Objects if a body of `installed` was not judged under the features that `binary` turns on.
pub fn refusal(
    context: &Context,
    binary: &Cargo,
    installed: &InstalledPackage,
) -> Result<Option<Problem>> {
    let package = installed.package;
    if !package.has_own_features() {
        return Ok(None);
    }
    let Some(shipped) = binary.activated_in_binaries(package)? else {
        return Ok(None);
    };
    let bodies = installed.plan.bodies.iter();
    let mut unjudged = (bodies.filter(|(_, it)| !it.features.contains(&shipped))).collect_vec();
    if unjudged.is_empty() {
        return Ok(None);
    }

    let (workspace, usual) = (&context.workspace, FeatureSelection::default());
    let keys = Settings::default().over_keys(workspace, Some(package))?;
    let cargo = Cargo::new(workspace, package, &context.flags, &usual)?;
    let mut assumed = BTreeSet::new();
    if unjudged.iter().any(|(_, body)| body.features.is_empty()) {
        // The lock does not say, so the body counts as judged under what a plain run would use.
        for selection in chain(
            [usual, keys.cargo.selection()],
            keys.gates.other_selections(),
        ) {
            let alone = package.active_features(&selection);
            assumed.insert(selection_name(alone.iter().map(String::as_str)));
            assumed.insert(cargo.activated_in_tests(&selection, &keys.lab)?);
        }
    }
    unjudged.retain(|(_, body)| !body.features.is_empty() || !assumed.contains(&shipped));
    let Some((slot, body)) = unjudged.first() else {
        return Ok(None);
    };
    let judged = match &body.features[..] {
        [] => assumed.iter().map(|it| describe(it)).join(", and under "),
        names => names.iter().map(|it| describe(it)).join(", and under "),
    };

    let name = &package.name;
    let mut remedy = format!(
        "cargo diversify sync -p {name} --also-features {}",
        quote(&shipped)
    );
    let exact = FeatureSelection {
        features: vec![shipped.clone()],
        all: false,
        no_default: true,
    };
    // A dependent among the tests may turn on more.
    if cargo.activated_in_tests(&exact, &keys.lab)? != shipped {
        remedy += &format!(" --test-package {name}");
    }
    let message = format!(
        "`{name}` would ship with {}, a selection that was not judged",
        describe(&shipped)
    );
    let problem = Problem::new(message)
        .note(format!(
            "{} of `{}` was judged under {judged}",
            slot.variant, slot.item
        ))
        .help(format!("run `{remedy}`"));
    Ok(Some(problem))
}

fn describe(selection: &str) -> String {
    match selection {
        "" => "no features".to_owned(),
        names => format!("the features `{names}`"),
    }
}
