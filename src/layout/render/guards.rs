//! The guards that the bodies of one variant file need.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::{Result, bail};
use camino::Utf8PathBuf;
use ra_ap_syntax::AstNode;
use regex::Regex;

use super::part::Planned;
use crate::domain::{Problem, Variant};
use crate::items::Item;
use crate::layout::InstalledPackage;
use crate::layout::disk::footprint;
use crate::layout::format::guard::{self, DeadCode, Guard};
use crate::layout::format::site::Site;
use crate::layout::format::variant_file::VariantFile;
use crate::syntax::{self, text};

impl InstalledPackage<'_> {
    /// The guard that today's reference passes.
    pub(in crate::layout) fn guard(&self, item: &Item) -> Result<Guard> {
        let hashes = self.reference_hashes.get_or_init(|| {
            let files = self.inventory.files.keys().flat_map(|file| {
                let hashes = guard::hashes(self.source(file));
                let items = self.inventory.items_in(file).iter();
                items.filter_map(move |it| Some((it.id.clone(), *hashes.get(&it.range.end)?)))
            });
            files.collect()
        });
        let problem = Problem::new(format!("a build could not tell when `{}` changes", item.id))
            .at(&item.file, item.line);
        match hashes.get(&item.id) {
            _ if self.source(&item.file).len() > guard::LONGEST_SOURCE => bail!(
                problem
                    .note(format!(
                        "its file is longer than {} MiB",
                        guard::LONGEST_SOURCE >> 20
                    ))
                    .help("split the file, or leave its functions out with `--skip`")
            ),
            None => bail!(
                problem
                    .note("the guard does not find where it ends")
                    .help("leave it out with `--skip`")
            ),
            Some(hash) => Ok(Guard {
                name: Guard::name_of(&item.id),
                hash: *hash,
            }),
        }
    }

    /// `current`, in which each stale body has a guard that today's reference fails. It keeps the
    /// hash that it has, so that undoing the change of the reference lets the variant build again.
    pub(super) fn guards_on_disk(&self, parts: &[Planned], current: &[Guard]) -> Vec<Guard> {
        let mut old_hashes = BTreeMap::new();
        let guards = parts.iter().zip(current).map(|(part, current)| {
            if part.body.is_current(part.site.item) {
                return current.clone();
            }
            let slot = part.site.slot();
            let renamed = self
                .drift
                .get(&slot)
                .and_then(|it| it.renamed_from.as_ref());
            let old = self.stored.get(&slot).and_then(|stored| {
                let file = &self.disk.variant_files[&stored.place.0];
                let hashes = old_hashes
                    .entry(&stored.place.0)
                    .or_insert_with(|| hashes_by_name(file));
                hashes
                    .get(Guard::name_of(renamed.unwrap_or(&slot.item)).as_str())
                    .copied()
            });
            let hash = old
                .filter(|old| *old != current.hash)
                .unwrap_or(!current.hash);
            Guard {
                hash,
                ..current.clone()
            }
        });
        guards.collect()
    }

    pub(super) fn guard_module(&self, site: &Site) -> String {
        static FORBIDDEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"forbid\s*\([^)]*\bdead_code\b|\bdead[_-]code\s*=.*"forbid""#)
                .expect("it is valid")
        });
        let workspace = footprint::read(self.workspace, "Cargo.toml".into())
            .ok()
            .flatten();
        let roots = self.package.roots.iter().map(|root| &root.file);
        let sources = roots
            .chain([&site.item.file])
            .filter_map(|it| self.inventory.files.get(it));
        let mut texts = sources
            .map(|it| &it.reference.text)
            .chain([&self.disk.manifest])
            .chain(&workspace);
        let dead_code = if texts.any(|it| it.contains("forbid") && FORBIDDEN.is_match(it)) {
            DeadCode::Forbidden
        } else {
            DeadCode::Allowed
        };
        self.spelled_module(site, dead_code)
    }

    /// Whether `file` has the one module that the guard of `site` needs.
    pub(in crate::layout) fn has_guard_module(&self, file: &VariantFile, site: &Site) -> bool {
        let [module] = &file.guard_modules[..] else {
            return false;
        };
        let ours = [DeadCode::Allowed, DeadCode::Forbidden]
            .map(|it| text::canonical(&self.spelled_module(site, it)));
        ours.contains(&text::canonical(file.code(module)))
    }

    /// The files with the code that the guards of these sites run.
    pub(in crate::layout) fn guard_files(
        &self,
        sites: &[Site],
    ) -> BTreeSet<(Utf8PathBuf, Variant)> {
        let file = |site: &Site| {
            (
                guard::path(self.package, &site.home, site.variant),
                site.variant,
            )
        };
        sites.iter().map(file).collect()
    }

    /// The text on disk of one of `guard_files`, if it is our code in any formatting.
    pub(in crate::layout) fn intact_guard_file(&self, path: &Utf8PathBuf) -> Option<&String> {
        let (variant, found) = self.disk.footprint.variant_files.get(path)?;
        let (ours, edition) = (guard::code(*variant), self.inventory.edition);
        let meaning = |text| {
            Some(syntax::fingerprint_text(
                syntax::parse(text, edition).ok()?.syntax(),
                edition,
            ))
        };
        (*found == ours || meaning(found) == meaning(&ours)).then_some(found)
    }

    fn spelled_module(&self, site: &Site, dead_code: DeadCode) -> String {
        let code = guard::path(self.package, &site.home, site.variant);
        guard::module(&site.home, &site.item.file, &code, dead_code)
    }
}

fn hashes_by_name(file: &VariantFile) -> BTreeMap<&str, u64> {
    let guards = file.guards.iter().filter_map(|(_, guard)| guard.as_ref());
    guards.map(|it| (it.name.as_str(), it.hash)).collect()
}
