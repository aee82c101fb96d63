//! Ways to make an input long.

use crate::compare::perturb::Change;
use crate::compare::search::parts::{self, Part};
use crate::compare::tree::{Node, Shape};
use crate::protocol::InputKind;

const MOST_FOLLOWERS: usize = 3;
pub const MOST_KEYS: usize = 3;

/// How the collections of an input are filled, and what its other numbers do meanwhile.
#[derive(Clone, Copy, PartialEq)]
pub struct Filling {
    pub elements: Elements,
    pub followers: Followers,
    /// What it may change.
    pub most: InputKind,
}

/// Each new element is a copy of one of the test's, with its leaves raised.
#[derive(Clone, Copy, PartialEq)]
pub enum Elements {
    /// They go on from the last one, as a log or a chain does.
    Rising,
    /// They go on from the largest one, so that a graph keeps its widest node.
    Branching,
    Falling,
    /// They go on from the first one and lie far apart, so that no two ranges touch.
    Spaced,
    Scattered,
    /// They equal the last one.
    Equal,
    /// They equal the first one.
    Repeating,
    /// They rise, but for this leaf, which takes three values in turn.
    Tied(usize),
    /// Only this leaf rises, as an index does within one term.
    Counting(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Followers {
    None,
    /// Those that gave the collection's length or its last index still do.
    Lengths,
    All,
    /// This one points at the last element, and the others at none.
    Top(usize),
}

/// A collection that can grow.
pub struct Growing<'a> {
    pub part: &'a Part<'a>,
    /// Its own elements, or else one of their type. Bytes and text have none.
    pub templates: Vec<Node>,
}

impl Filling {
    pub const PLAIN: Self = Self::of(Elements::Rising, InputKind::Perturbed);

    pub const fn of(elements: Elements, most: InputKind) -> Self {
        Self {
            elements,
            followers: Followers::None,
            most,
        }
    }

    /// The input with `count` more elements in each of the `collections`, and its kind.
    pub fn apply(self, input: &Node, collections: &[&Growing], count: usize) -> (Node, InputKind) {
        let mut grown = input.clone();
        let mut kind = parts::kind_of(collections.iter().map(|it| it.part));
        for collection in collections {
            let (longer, changed) = self.lengthened(collection, count);
            Change::Become(longer).apply(&mut grown, &collection.part.path);
            kind = kind.max(changed);
        }
        let length = collections[0].length() as i128;
        let mut numbers = Part::leaves(input);
        numbers.retain(|it| it.lists == 0 && it.integer().is_some() && it.kind <= self.most);
        for (index, number) in numbers.iter().enumerate() {
            let (value, count) = (number.integer().unwrap_or(0), count as i128);
            let step = match self.followers {
                Followers::Lengths if (length - 1..=length).contains(&value) => count,
                Followers::None | Followers::Lengths => continue,
                Followers::All => count,
                Followers::Top(top) if top == index => (length + count - 1).saturating_sub(value),
                Followers::Top(_) if index < MOST_FOLLOWERS => 3 * count,
                Followers::Top(_) => continue,
            };
            if let Some(raised) = parts::raised(number.node, step) {
                Change::Become(raised).apply(&mut grown, &number.path);
                kind = kind.max(number.kind);
            }
        }
        (grown, kind)
    }

    /// The most telling come first. Several may make the same input.
    pub fn all() -> Vec<Self> {
        use Elements::*;
        let mut ways = vec![(Rising, Followers::None)];
        for top in (0..MOST_FOLLOWERS).map(Followers::Top) {
            ways.extend([(Rising, top), (Branching, top)]);
        }
        ways.extend([Scattered, Spaced, Falling, Equal].map(|it| (it, Followers::None)));
        ways.extend([Followers::Lengths, Followers::All].map(|it| (Rising, it)));
        ways.extend((0..MOST_KEYS).map(|key| (Counting(key), Followers::Lengths)));
        let of_kind = |(elements, followers)| {
            [InputKind::Perturbed, InputKind::Forged].map(|most| Self {
                elements,
                followers,
                most,
            })
        };
        ways.into_iter().flat_map(of_kind).collect()
    }

    fn lengthened(self, collection: &Growing, count: usize) -> (Node, InputKind) {
        let mut node = collection.part.node.clone();
        let mut kind = InputKind::Perturbed;
        match &mut node.shape {
            Shape::Bytes(_, bytes) => bytes.extend((0..count).map(|it| match self.elements {
                Elements::Equal => 0xff,
                _ => self.step(0, it, count) as u8,
            })),
            Shape::Text(text) => {
                let pattern = match self.elements {
                    Elements::Equal => "a".to_owned(),
                    Elements::Scattered => "é".to_owned(),
                    Elements::Falling => text.chars().rev().chain(['a']).collect(),
                    // Its separators and wildcards come as often as they can.
                    Elements::Spaced => {
                        let marks = text.chars().filter(|it| !it.is_alphanumeric());
                        marks.flat_map(|it| [it, 'a']).chain(['a']).collect()
                    }
                    _ => format!("{text}a"),
                };
                text.extend(pattern.chars().cycle().take(count));
            }
            Shape::List(_, elements) => {
                let templates = collection.templates.iter().rev().enumerate();
                let (behind, template) = match self.elements {
                    Elements::Branching => {
                        templates.min_by_key(|it| std::cmp::Reverse(it.1.size()))
                    }
                    Elements::Repeating | Elements::Spaced => templates.max_by_key(|it| it.0),
                    _ => templates.min_by_key(|it| it.0),
                }
                .expect("a list grows only from a template");
                let mut leaves = Part::leaves(template);
                leaves.retain(|it| it.kind <= self.most);
                if !matches!(self.elements, Elements::Equal | Elements::Repeating) {
                    kind = parts::kind_of(&leaves);
                }
                elements.extend((0..count).map(|place| {
                    let step = |leaf| self.step(leaf, place + behind, count);
                    parts::with_raised(template, leaves.iter().zip((0..).map(step)))
                }));
            }
            _ => {}
        }
        (node, kind)
    }

    /// How far this leaf of the new element at this place is from the template's.
    fn step(self, leaf: usize, place: usize, count: usize) -> i128 {
        let step = match self.elements {
            Elements::Falling => count - place,
            Elements::Spaced => (place + 1) * 1009,
            // An odd factor gives no two places the same step, and the golden ratio leaves no runs.
            Elements::Scattered => {
                let span = count.next_power_of_two();
                1 + (place + leaf) * ((span * 618 / 1000) | 1) % span
            }
            Elements::Equal | Elements::Repeating => 0,
            Elements::Tied(key) if key == leaf => place % 3,
            Elements::Counting(key) if key != leaf => 0,
            _ => place + 1,
        };
        step as i128
    }
}

impl Growing<'_> {
    pub fn length(&self) -> usize {
        match &self.part.node.shape {
            Shape::Bytes(_, bytes) => bytes.len(),
            Shape::Text(text) => text.len(),
            _ => self.part.elements().map_or(0, <[_]>::len),
        }
    }

    pub fn is_text(&self) -> bool {
        self.templates.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::tests::{build, read};

    #[test]
    fn a_graph_grows_by_its_own_pattern_and_its_arguments_follow() {
        type Call = (Vec<Vec<usize>>, usize, usize);
        let input = read::<Call>(&(vec![vec![], vec![0], vec![0, 1], vec![2]], 3, 0));
        let parts = Part::all(&input);
        let graph = Growing {
            part: &parts[1],
            templates: parts[1].elements().unwrap().to_vec(),
        };
        let grown = |elements, followers| {
            let filling = Filling {
                elements,
                followers,
                ..Filling::PLAIN
            };
            let (graph, from, to) = build::<Call>(&filling.apply(&input, &[&graph], 2).0);
            (graph[4..].to_vec(), from, to)
        };
        let chain = (vec![vec![3], vec![4]], 5, 0);
        assert_eq!(grown(Elements::Rising, Followers::Lengths), chain);
        let ladder = (vec![vec![2, 3], vec![3, 4]], 5, 6);
        assert_eq!(grown(Elements::Branching, Followers::Top(0)), ladder);
    }
}
