//! Which members declare our features: those that have variants, and those that forward them on the
//! way to a binary.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use cargo_metadata::DependencyKind;

use super::footprint;
use super::manifest::{self, Feature};
use crate::problem::Problem;
use crate::variant::{REFERENCE_FEATURE, Variant};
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
                demanded: in_demand(workspace, package),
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
        let member = self.member_mut(package);
        member.owned = names(variants);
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
        self.member_mut(package)
            .kept
            .retain(|name| !names.contains(name));
    }

    /// The features that `package` has for its own variants, present or past.
    pub fn held(&self, package: &Package) -> BTreeSet<String> {
        let member = self
            .members
            .iter()
            .find(|member| member.package.id == package.id);
        member
            .map(|member| &member.owned | &member.kept)
            .unwrap_or_default()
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
            member.demanded.extend(
                footprint::Footprint::find(self.workspace, member.package)?.tested_features,
            );
        }
        Ok(())
    }

    /// The features that stay only because the user names them.
    pub fn lingering(&self) -> Vec<(&'a Package, String)> {
        let members = self.members.iter().zip(self.wanted());
        let lingering = members.flat_map(|(member, wanted)| {
            let kept = wanted
                .into_iter()
                .filter(|(name, it)| it.kept && !member.kept.contains(name));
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
                let differs = match member.is_foreign(&name) {
                    true => is_wanted,
                    false => enables(&wanted) != enables(&member.declared),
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
        self.members
            .iter()
            .zip(self.wanted())
            .find_map(|(member, wanted)| {
                let name = wanted.into_keys().find(|name| member.is_foreign(name))?;
                let line = manifest::line(&member.manifest, &name);
                Some((member.package, name, line))
            })
    }

    /// For each member. Grows until no member learns of another feature from a dependency.
    fn wanted(&self) -> Vec<BTreeMap<String, Feature>> {
        let mut offered: BTreeSet<(&str, String)> = BTreeSet::new();
        loop {
            let before = offered.len();
            let mut all = Vec::new();
            for member in &self.members {
                let mut wanted = BTreeMap::new();
                for name in manifest::our_names() {
                    let offers = |package: &str| offered.contains(&(package, name.clone()));
                    let (enables, forwards) = self.enables(member, &name, offers);
                    let owned = member.owned.contains(&name);
                    let is_demanded =
                        member.demanded.contains(&name) && member.ours.contains(&name);
                    let kept = member.kept.contains(&name) || is_demanded && !forwards;
                    if owned || kept || forwards {
                        offered.insert((&member.package.name, name.clone()));
                    }
                    if owned || kept || !enables.is_empty() {
                        let kept = kept && !owned;
                        wanted.insert(name, Feature { enables, kept });
                    }
                }
                all.push(wanted);
            }
            if offered.len() == before {
                return all;
            }
        }
    }

    /// What the feature should enable, and whether any of that is ours. What the user added stays.
    fn enables(
        &self,
        member: &Member,
        name: &str,
        offers: impl Fn(&str) -> bool,
    ) -> (Vec<String>, bool) {
        let declared = member
            .declared
            .get(name)
            .filter(|_| member.ours.contains(name));
        let mut enables = declared.map_or(Vec::new(), |feature| feature.enables.clone());
        let target = |value: &str| self.forwarded_to(member, name, value);
        enables.retain(|value| target(value).is_none_or(&offers));
        let mut forwards = enables.iter().any(|value| target(value).is_some());
        for dependency in &member.package.dependencies {
            let key = &dependency.key;
            if dependency.kind == DependencyKind::Normal
                && offers(&dependency.package)
                && !enables
                    .iter()
                    .any(|value| forward(value) == Some((key, name)))
                && self.leads_to_binary(member.package, &mut BTreeSet::new())
            {
                // Without the `?`, choosing a variant would also turn an optional dependency on.
                let weak = if dependency.optional { "?" } else { "" };
                enables.push(format!("{key}{weak}/{name}"));
                forwards = true;
            }
        }
        (enables, forwards)
    }

    /// The member to which `value` forwards our feature `name`.
    fn forwarded_to(&self, from: &Member, name: &str, value: &str) -> Option<&'a str> {
        let (key, _) = forward(value).filter(|(_, feature)| *feature == name)?;
        let dependency = from.package.dependencies.iter().find(|it| it.key == key)?;
        let target = self
            .members
            .iter()
            .find(|it| it.package.name == dependency.package)?;
        (!target.is_foreign(name)).then_some(&target.package.name)
    }

    fn unclaimed_forwarder(&self) -> Option<(usize, String)> {
        self.members.iter().enumerate().find_map(|(index, member)| {
            let forwards = |name: &str, feature: &Feature| {
                (feature.enables.iter())
                    .any(|value| self.forwarded_to(member, name, value).is_some())
            };
            let mut declared = member.declared.iter();
            let (name, _) =
                declared.find(|(name, it)| member.is_foreign(name) && forwards(name, it))?;
            Some((index, name.clone()))
        })
    }

    fn leads_to_binary(&self, package: &'a Package, seen: &mut BTreeSet<&'a str>) -> bool {
        let uses = |user: &&Package| {
            (user.dependencies.iter())
                .any(|it| it.kind == DependencyKind::Normal && it.package == package.name)
        };
        package.roots.iter().any(|root| root.is_binary)
            || seen.insert(&package.name)
                && (self.workspace.members.iter().filter(uses))
                    .any(|user| self.leads_to_binary(user, seen))
    }

    fn member_mut(&mut self, package: &Package) -> &mut Member<'a> {
        let member = self
            .members
            .iter_mut()
            .find(|member| member.package.id == package.id);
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
    variants
        .iter()
        .map(Variant::to_string)
        .chain(reference)
        .collect()
}

/// Our features that a manifest of the user's asks for. cargo would not load it without them.
fn in_demand(workspace: &Workspace, package: &Package) -> BTreeSet<String> {
    let mut asked = BTreeSet::new();
    for member in workspace.metadata.workspace_packages() {
        let values = member.features.iter();
        let values = values.filter(|(name, _)| !manifest::our_names().any(|ours| ours == **name));
        let values: Vec<_> = values.flat_map(|(_, values)| values).collect();
        if member.id == package.id {
            asked.extend(values.iter().map(|value| value.as_str()));
        }
        for dependency in member
            .dependencies
            .iter()
            .filter(|it| it.name == package.name)
        {
            let key = dependency.rename.as_ref().unwrap_or(&dependency.name);
            let forwards = values.iter().filter_map(|value| forward(value));
            asked.extend(forwards.filter(|(to, _)| to == key).map(|(_, name)| name));
            asked.extend(dependency.features.iter().map(String::as_str));
        }
    }
    manifest::our_names()
        .filter(|name| asked.contains(name.as_str()))
        .collect()
}

/// Splits `key/feature` and `key?/feature`.
fn forward(value: &str) -> Option<(&str, &str)> {
    let (key, feature) = value.split_once('/')?;
    Some((key.trim_end_matches('?'), feature))
}

fn invalid(package: &Package, error: &toml_edit::TomlError) -> Problem {
    Problem::new("the manifest is not valid TOML")
        .in_file(package.manifest())
        .note(error.message())
        .help("mend it, then run the command again")
}
