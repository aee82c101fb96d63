//! What a function's behaviour may depend on, followed from name to name. Names are not resolved,
//! so every namesake counts: the answer can be too large, and that only costs a comparison.

mod declaration;
#[cfg(test)]
mod tests;
mod uses;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use camino::Utf8Path;

use self::declaration::Declaration;
use self::uses::Uses;
pub use self::uses::{Condition, Sensitivity};
use super::index::GLOB;
use super::{Candidate, Inventory, Item};

/// The declarations of a package and of the members around it, without their test code.
pub struct Graph<'a> {
    declarations: Vec<Declaration<'a>>,
    by_name: HashMap<String, Vec<usize>>,
}

/// What can change the behaviour of one body, or of its reference.
#[derive(Debug, Default)]
pub struct Influences {
    /// The places of the other bodies that it may run.
    pub bodies: BTreeSet<usize>,
    /// They are on the features of the graph's own package.
    pub conditions: BTreeSet<Condition>,
    pub sensitivity: Sensitivity,
}

impl<'a> Graph<'a> {
    pub fn new(own: &'a Inventory, others: &[&'a Inventory]) -> Self {
        let mut declarations = declaration::read(own);
        for mut foreign in others.iter().flat_map(|it| declaration::read(it)) {
            foreign.forget_conditions();
            declarations.push(foreign);
        }
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (place, declaration) in declarations.iter().enumerate() {
            for name in &declaration.names {
                by_name.entry(name.clone()).or_default().push(place);
            }
        }
        let mut graph = Self {
            declarations,
            by_name,
        };
        graph.attach_implicit_members();
        graph.count_alternatives();
        graph
    }

    /// What influences each of the bodies, when they are all in one build.
    pub fn influences(&self, bodies: &[Candidate]) -> Vec<Influences> {
        let ends = self.declarations.iter().zip(0..);
        let places: BTreeMap<(&Utf8Path, usize), usize> =
            ends.map(|(it, place)| ((it.file, it.end), place)).collect();
        let place = |item: &Item| places.get(&(item.file.as_path(), item.range.end)).copied();
        let replaced: BTreeMap<usize, (usize, Uses)> = (bodies.iter().zip(0..))
            .filter_map(|(it, at)| Some((place(it.item)?, (at, Uses::of(it.function.text())))))
            .collect();
        let of_body = |(at, body): (usize, &Candidate)| {
            let mut found = self.follow(place(body.item), is_generic(body.item), &replaced);
            found.bodies.remove(&at);
            found
        };
        bodies.iter().enumerate().map(of_body).collect()
    }

    fn follow(
        &self,
        start: Option<usize>,
        is_generic: bool,
        replaced: &BTreeMap<usize, (usize, Uses)>,
    ) -> Influences {
        let mut found = Influences::default();
        // A glob may bring in any name.
        let mut names = BTreeSet::from([GLOB]);
        let mut pending = Vec::from_iter(self.named(GLOB).iter().copied().chain(start));
        let mut seen = BTreeSet::from_iter(pending.iter().copied());
        let mut is_open = is_generic;
        while let Some(place) = pending.pop() {
            let (declaration, body) = (&self.declarations[place], replaced.get(&place));
            found.bodies.extend(body.map(|it| it.0));
            if Some(place) != start {
                (found.conditions).extend(declaration.exists_under.iter().cloned());
            }
            for uses in body.map(|it| &it.1).into_iter().chain([&declaration.uses]) {
                if declaration.is_own {
                    found.conditions.extend(uses.conditions.iter().cloned());
                }
                found.sensitivity = found.sensitivity.max(self.sensitivity(uses));
                is_open |= uses.has_trait_object;
                let new = uses.names.iter().filter(|name| names.insert(name));
                let named = new.flat_map(|name| self.named(name));
                pending.extend(named.filter(|it| seen.insert(**it)));
            }
        }
        // An operator on a type that the caller chooses may be anyone's.
        let is_implicit = |place: &&usize| is_open && self.declarations[**place].is_in_trait_impl();
        (found.bodies).extend(replaced.keys().filter(is_implicit).map(|it| replaced[it].0));
        found
    }

    /// Another crate's macro may expand to a debug assertion.
    fn sensitivity(&self, uses: &Uses) -> Sensitivity {
        if uses.macros.iter().any(|name| self.named(name).is_empty()) {
            return uses.sensitivity.max(Sensitivity::Assertions);
        }
        uses.sensitivity
    }

    fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Operators, `?`, `for` and drops call the methods of other crates' traits without naming
    /// them. So those go by the names of their types too.
    fn attach_implicit_members(&mut self) {
        let declares = |name: &String, is_wanted: fn(&Declaration) -> bool| {
            (self.named(name).iter()).any(|it| is_wanted(&self.declarations[*it]))
        };
        let mut attached = Vec::new();
        for (place, declaration) in self.declarations.iter().enumerate() {
            let Some(block) = &declaration.block else {
                continue;
            };
            if (block.of_trait.as_ref()).is_some_and(|it| !declares(it, |it| it.is_trait())) {
                let types = (block.names.iter()).filter(|name| declares(name, |it| it.is_type()));
                attached.extend(types.map(|name| (name.clone(), place)));
            }
        }
        for (name, place) in attached {
            self.by_name.entry(name).or_default().push(place);
        }
    }

    /// Where a declaration has no alternative, the code that names it does not build without it.
    /// Its condition then changes no meaning.
    fn count_alternatives(&mut self) {
        let matters = |one: &Declaration| {
            let mut namesakes = one.names.iter().flat_map(|name| self.named(name));
            !one.exists_under.is_empty()
                && (one.is_destructor()
                    || namesakes.any(|other| one.gives_way_to(&self.declarations[*other])))
        };
        let verdicts = Vec::from_iter(self.declarations.iter().map(matters));
        for (declaration, matters) in self.declarations.iter_mut().zip(verdicts) {
            declaration.exists_under.retain(|_| matters);
        }
    }
}

fn is_generic(item: &Item) -> bool {
    let header = item.owner.block().map_or("", |it| &it.header);
    let signature = item.function.signature();
    let before_parameters = signature.split('(').next().unwrap_or_default();
    matches!(item.owner, super::Owner::TraitDefault(_))
        || header.contains("impl<")
        || before_parameters.contains('<')
        || signature.contains("impl ")
}
