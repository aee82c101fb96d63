//! How our features travel from a library, through the members that use it, to a binary.

use std::collections::{BTreeMap, BTreeSet};

use cargo_metadata::DependencyKind;

use super::{Features, Member};
use crate::layout::format::manifest::{self, Feature};
use crate::workspace::{Package, Workspace};

impl<'a> Features<'a> {
    /// The features that each member should have. They grow until no member learns of another from
    /// a dependency.
    pub(super) fn wanted(&self) -> Vec<BTreeMap<String, Feature>> {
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
        let is_ours = member.ours.contains(name);
        let declared = member.declared.get(name).filter(|_| is_ours);
        let mut enables = declared.map_or(Vec::new(), |feature| feature.enables.clone());
        let target = |value: &str| self.forwarded_to(member, name, value);
        enables.retain(|value| target(value).is_none_or(&offers));
        let mut forwards = enables.iter().any(|value| target(value).is_some());
        for dependency in &member.package.dependencies {
            let key = &dependency.key;
            if dependency.kind == DependencyKind::Normal
                && offers(&dependency.package)
                && !enables.iter().any(|it| forward(it) == Some((key, name)))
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
        let mut members = self.members.iter();
        let target = members.find(|it| it.package.name == dependency.package)?;
        (!target.is_foreign(name)).then_some(&target.package.name)
    }

    /// A feature, and its member's index, that forwards one of ours and so is ours too.
    pub(super) fn unclaimed_forwarder(&self) -> Option<(usize, String)> {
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
}

/// Our features that a manifest of the user's asks for. cargo would not load it without them.
pub fn in_demand(workspace: &Workspace, package: &Package) -> BTreeSet<String> {
    let mut asked = BTreeSet::new();
    for member in workspace.metadata.workspace_packages() {
        let values = member.features.iter();
        let values = values.filter(|(name, _)| !manifest::our_names().any(|ours| ours == **name));
        let values: Vec<_> = values.flat_map(|(_, values)| values).collect();
        if member.id == package.id {
            asked.extend(values.iter().map(|value| value.as_str()));
        }
        let dependencies = member.dependencies.iter();
        for dependency in dependencies.filter(|it| it.name == package.name) {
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
