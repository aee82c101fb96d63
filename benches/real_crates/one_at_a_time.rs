//! The usual method: for each candidate an incremental rebuild, a test run and an optimised build.

use std::ops::Range;

use anyhow::{Context, Result};
use serde_json::Value;
use syn::spanned::Spanned;
use syn::visit::Visit;

use crate::corpus::Checkout;
use crate::measure::Measured;

pub struct Usual {
    pub warm_test: f64,
    /// Seconds per candidate.
    pub each: f64,
    pub sampled: usize,
    /// Those that the gates without a compiler let through.
    pub candidates: usize,
}

impl Usual {
    pub fn total(&self) -> f64 {
        self.each * self.candidates as f64
    }
}

/// Samples evenly among the accepted candidates, since a wrong one may never end.
pub fn measure(checkout: &Checkout, document: &Value, sample: usize) -> Result<Usual> {
    let cargo = |args: &[&str]| {
        Ok::<_, anyhow::Error>(Measured::of(checkout.command(env!("CARGO")).args(args))?.seconds)
    };
    let test = || cargo(&[&["test", "--"], checkout.test_args].concat());
    let optimise = || cargo(&["build", "--release"]);
    cargo(&["test", "--no-run"])?;
    optimise()?;
    let warm_test = test()?;

    let rows = document["candidates"]
        .as_array()
        .context("the document has no candidates")?;
    let accepted: Vec<_> = rows.iter().filter(|row| row["accepted"] == true).collect();
    let chosen: Vec<_> = accepted
        .iter()
        .step_by((accepted.len() / sample).max(1))
        .take(sample)
        .collect();
    let mut seconds = 0.0;
    for row in &chosen {
        let field = |name: &str| {
            row[name]
                .as_str()
                .with_context(|| format!("a candidate has no {name}"))
        };
        let file = checkout.dir.join(field("file")?);
        let original = fs_err::read_to_string(&file)?;
        let mut finder = Finder {
            line: row["line"].as_u64().unwrap_or_default() as usize,
            found: None,
        };
        finder.visit_file(&syn::parse_file(&original)?);
        let candidate: syn::ImplItemFn = syn::parse_str(field("code")?)?;
        let mut edited = original.clone();
        edited.replace_range(
            finder.found.context("an item is not on its line")?,
            &field("code")?[extent(&candidate.sig, &candidate.block)],
        );
        fs_err::write(&file, edited)?;
        seconds += test()? + optimise()?;
        fs_err::write(&file, original)?;
    }
    let is_built =
        |row: &&Value| !matches!(row["gate"].as_str(), Some("shape" | "guard" | "source"));
    Ok(Usual {
        warm_test,
        each: seconds / chosen.len().max(1) as f64,
        sampled: chosen.len(),
        candidates: rows.iter().filter(is_built).count(),
    })
}

fn extent(signature: &syn::Signature, body: &syn::Block) -> Range<usize> {
    signature.span().byte_range().start..body.span().byte_range().end
}

/// Finds the function whose signature starts on a line.
struct Finder {
    line: usize,
    found: Option<Range<usize>>,
}

impl Finder {
    fn consider(&mut self, signature: &syn::Signature, body: &syn::Block) {
        if signature.span().start().line == self.line {
            self.found = Some(extent(signature, body));
        }
    }
}

impl Visit<'_> for Finder {
    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.consider(&function.sig, &function.block);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.consider(&function.sig, &function.block);
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        if let Some(body) = &function.default {
            self.consider(&function.sig, body);
        }
    }
}
