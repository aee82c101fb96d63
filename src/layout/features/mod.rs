//! Which members declare our features: those that have variants, and those that forward them on the
//! way to a binary.

mod forwarding;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::disk::footprint;
use super::format::manifest::{self, Feature};
use crate::domain::{Problem, REFERENCE_FEATURE, Variant};
use crate::workspace::{Changes, Package, Workspace};

/// The manifests of all members, as they are on disk now.
pub struct Features<'a> {
    workspace: &'a Workspace,
    members: Vec<Member<'a>>,
}

/// A feature that is not as it should be.
pub struct Difference<'a> {
    pub package: &'a Package,
    pub name: String,
    pub line: usize,
    pub is_wanted: bool,
}

struct Member<'a> {
    package: &'a Package,
    manifest: String,
    declared: BTreeMap<String, Feature>,
    /// The declared features that we wrote.
    ours: BTreeSet<String>,
    /// The features that are to switch code of this package.
    owned: BTreeSet<String>,
    /// The features that are to stay although they switch nothing.
    kept: BTreeSet<String>,
    /// The features that the user's own manifests or code name.
    demanded: BTreeSet<String>,
}

impl<'a> Features<'a> {
    pub fn read(workspace: &'a Workspace) -> Result<Self> {
        let mut members = Vec::new();
        for package in &workspace.members {
            let manifest = fs_err::read_to_string(workspace.root.join(package.manifest()))?;
            let declared =
                manifest::features(&manifest).map_err(|error| invalid(package, &error))?;
            let owned = names(&footprint::installed_variants(workspace, package)?);
            let kept = declared.iter().filter(|(_, feature)| feature.kept);
            let kept: BTreeSet<_> = kept.map(|(name, _)| name.clone()).collect();
            members.push(Member {
                package,
                manifest,
                declared,
                ours: &owned | &kept,
                owned,
                kept,
                demanded: forwarding::in_demand(workspace, package),
            });
        }
        let mut features = Self { workspace, members };
        while let Some((index, name)) = features.unclaimed_forwarder() {
            features.members[index].ours.insert(name);
        }
        Ok(features)
    }

    /// Gives `package` exactly these variants.
    pub fn assign(&mut self, package: &Package, variants: &BTreeSet<Variant>) {
        self.member_mut(package).owned = names(variants);
    }

    /// Keeps the features of `package` that have one of these names, variant or not.
    pub fn keep(&mut self, package: &Package, names: impl IntoIterator<Item = String>) {
        let member = self.member_mut(package);
        let ours = |name: &String| member.ours.contains(name) && member.declared.contains_key(name);
        let names: Vec<_> = names.into_iter().filter(ours).collect();
        member.kept.extend(names);
    }

    /// Gives up the features of `package` that an earlier `remove` kept.
    pub fn release(&mut self, package: &Package, names: &BTreeSet<String>) {
        let kept = &mut self.member_mut(package).kept;
        kept.retain(|name| !names.contains(name));
    }

    /// The features that `package` has for its own variants, present or past.
    pub fn held(&self, package: &Package) -> BTreeSet<String> {
        let member = self.members.iter().find(|it| it.package.id == package.id);
        member.map_or(BTreeSet::new(), |member| &member.owned | &member.kept)
    }

    /// The manifests as they were read.
    pub fn seen(&self) -> Changes {
        let members = self.members.iter();
        members
            .map(|member| (member.package.manifest(), Some(member.manifest.clone())))
            .collect()
    }

    /// Notes the features that each member's own code tests for.
    pub fn heed_sources(&mut self) -> Result<()> {
        for member in self.members.iter_mut().filter(|it| !it.ours.is_empty()) {
            let footprint = footprint::Footprint::find(self.workspace, member.package)?;
            member.demanded.extend(footprint.tested_features);
        }
        Ok(())
    }

    /// The features that stay only because the user names them.
    pub fn lingering(&self) -> Vec<(&'a Package, String)> {
        let members = self.members.iter().zip(self.wanted());
        let lingering = members.flat_map(|(member, wanted)| {
            let features = wanted.into_iter();
            let kept = features.filter(|(name, it)| it.kept && !member.kept.contains(name));
            kept.map(|(name, _)| (member.package, name))
        });
        lingering.collect()
    }

    /// Every manifest that has or gets one of our features, as it should be.
    pub fn manifests(&self) -> Result<Changes> {
        let mut manifests = Changes::new();
        for (member, wanted) in self.members.iter().zip(self.wanted()) {
            let mut text = member.manifest.clone();
            let settled = |name: &String| {
                member.is_foreign(name) || wanted.get(name) == member.declared.get(name)
            };
            let (set, unset): (Vec<_>, Vec<_>) = manifest::our_names()
                .filter(|name| !settled(name))
                .partition(|name| wanted.contains_key(name));
            for name in set.iter().chain(&unset) {
                text = manifest::set(&text, name, wanted.get(name))
                    .map_err(|error| invalid(member.package, &error))?;
            }
            if !wanted.is_empty() || text != member.manifest {
                manifests.insert(member.package.manifest(), Some(text));
            }
        }
        Ok(manifests)
    }

    pub fn differences(&self) -> Vec<Difference<'a>> {
        let mut differences = Vec::new();
        for (member, wanted) in self.members.iter().zip(self.wanted()) {
            for name in manifest::our_names() {
                let enables = |features: &BTreeMap<String, Feature>| {
                    features.get(&name).map(|feature| feature.enables.clone())
                };
                let is_wanted = wanted.contains_key(&name);
                let differs = if member.is_foreign(&name) {
                    is_wanted
                } else {
                    enables(&wanted) != enables(&member.declared)
                };
                if differs {
                    differences.push(Difference {
                        package: member.package,
                        line: manifest::line(&member.manifest, &name),
                        name,
                        is_wanted,
                    });
                }
            }
        }
        differences
    }

    /// A feature of the user's own that has a name which we need.
    pub fn conflict(&self) -> Option<(&'a Package, String, usize)> {
        let mut members = self.members.iter().zip(self.wanted());
        members.find_map(|(member, wanted)| {
            let name = wanted.into_keys().find(|name| member.is_foreign(name))?;
            let line = manifest::line(&member.manifest, &name);
            Some((member.package, name, line))
        })
    }

    fn member_mut(&mut self, package: &Package) -> &mut Member<'a> {
        let mut members = self.members.iter_mut();
        let member = members.find(|member| member.package.id == package.id);
        member.expect("packages come from the workspace")
    }
}

impl Member<'_> {
    fn is_foreign(&self, name: &str) -> bool {
        self.declared.contains_key(name) && !self.ours.contains(name)
    }
}

/// The features of these variants, with `reference` if there are any.
pub fn names(variants: &BTreeSet<Variant>) -> BTreeSet<String> {
    let reference = (!variants.is_empty()).then(|| REFERENCE_FEATURE.to_owned());
    let names = variants.iter().map(Variant::to_string);
    names.chain(reference).collect()
}

fn invalid(package: &Package, error: &toml_edit::TomlError) -> Problem {
    Problem::new("the manifest is not valid TOML")
        .in_file(package.manifest())
        .note(error.message())
        .help("mend it, then run the command again")
}
