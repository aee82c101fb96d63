//! The helpers that a piece of code uses, as far as names and the types of fields tell.

use std::collections::{BTreeMap, BTreeSet};

use super::name_of;
use crate::items::Index;
use crate::items::index::{Declaration, Kind};
use crate::syntax::strict;
use crate::syntax::text::{self, Token};

/// A method call sees through these.
const WRAPPERS: &[&str] = &["Arc", "Rc", "Box", "dyn", "mut"];
#[rustfmt::skip]
const COLLECTIONS: &[&str] = &[
    "Vec", "VecDeque", "BTreeMap", "BTreeSet", "HashMap", "HashSet", "Option", "String",
];
/// A helper with one of these names often hands on to the standard library's namesake.
#[rustfmt::skip]
const COMMON: &[&str] = &[
    "len", "is_empty", "get", "get_mut", "contains", "contains_key", "insert", "remove", "push",
    "pop", "clear", "iter", "first", "last", "next", "append", "extend", "truncate", "drain",
    "take", "min", "max", "cmp", "count", "clone", "send", "read", "write", "lock",
];

/// What each mention may mean.
pub struct Uses(BTreeMap<Mention, Meaning>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mention {
    form: Form,
    name: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Free,
    Macro,
    /// It follows the name of a type, or is called on a value of that type.
    Of(String),
    /// It is called on a value of unknown type, or follows such a type. This is the word before.
    After(String),
}

struct Meaning {
    helpers: BTreeSet<String>,
    /// The code declares something of that name itself.
    is_shadowed: bool,
}

impl Uses {
    /// `owner` is the type or the trait whose block holds `code`.
    pub fn of(index: &Index, code: &str, owner: Option<&str>) -> Self {
        let tokens = text::tokens(code);
        let (mut mentions, mut own, mut variables) =
            (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let first_function = tokens.iter().position(|it| it.text == "fn");
        for (at, token) in tokens.iter().enumerate() {
            let Some(name) = token.word() else {
                let captures = strict::captures(token.text).into_iter();
                let constants = captures.filter(|it| it.starts_with(char::is_uppercase));
                mentions.extend(constants.map(|name| Mention {
                    form: Form::Free,
                    name,
                }));
                continue;
            };
            let before =
                [3, 2, 1].map(|back| at.checked_sub(back).map_or("", |it| tokens[it].text));
            let after = [1, 2].map(|ahead| tokens.get(at + ahead).map_or("", |it| it.text));
            let is_called = matches!(after, ["(", _] | [":", ":"]);
            let form = match (before, after) {
                ([.., "fn"], _) if first_function == Some(at - 1) => continue,
                ([.., "fn" | "const" | "static"] | [_, "macro_rules", "!"], _)
                | ([.., "let" | "mut"], ["=", "|" | "move"]) => {
                    own.insert(name);
                    continue;
                }
                (_, ["!", "(" | "[" | "{"]) => Form::Macro,
                ([_, second, "."], _) if second != "." && !is_called => continue,
                ([_, second, "."], _) if second != "." => receiver(index, &tokens[..at - 1], owner),
                ([qualifier, ":", ":"], _) => qualified(index, qualifier, owner),
                _ if !is_called && is_bound(before, after) => {
                    variables.insert(name);
                    continue;
                }
                _ if !is_called && variables.contains(name) => continue,
                _ => Form::Free,
            };
            let name = name.to_owned();
            mentions.insert(Mention { form, name });
        }
        let meanings = mentions.into_iter().map(|mention| {
            let helpers = mention.helpers(index);
            let is_shadowed = own.contains(&*mention.name);
            (
                mention,
                Meaning {
                    helpers,
                    is_shadowed,
                },
            )
        });
        Self(meanings.collect())
    }

    pub fn possible(&self) -> BTreeSet<String> {
        self.0.values().flat_map(|it| it.helpers.clone()).collect()
    }

    /// What it is sure to use, or names just as `reference` does.
    pub fn certain_beside(&self, reference: &Self) -> BTreeSet<String> {
        let is_certain = |(mention, meaning): &(&Mention, &Meaning)| {
            let is_vague = matches!(mention.form, Form::After(_))
                && (COMMON.contains(&&*mention.name) || meaning.helpers.len() > 1);
            let theirs = reference.0.get(mention);
            theirs.is_some_and(|it| it.is_shadowed == meaning.is_shadowed)
                || !is_vague && !meaning.is_shadowed
        };
        let certain = self.0.iter().filter(is_certain);
        certain.flat_map(|(_, it)| it.helpers.clone()).collect()
    }
}

impl Mention {
    fn helpers(&self, index: &Index) -> BTreeSet<String> {
        let imports = index.named(&self.name).filter_map(|it| match &it.kind {
            Kind::Import(path) if matches!(self.form, Form::Free | Form::Macro) => path.last(),
            _ => None,
        });
        let names = BTreeSet::from_iter(imports.chain([&self.name]));
        let matching = |fits: &dyn Fn(Option<&str>) -> bool| -> BTreeSet<String> {
            let is_wanted = |it: &&Declaration| {
                matches!(it.kind, Kind::Macro(_)) == (self.form == Form::Macro)
                    && it.site.as_ref().is_some_and(|it| fits(it.owner.as_deref()))
            };
            let all = names.iter().flat_map(|name| index.named(name));
            all.filter(is_wanted).filter_map(name_of).collect()
        };
        let is_trait = |name: &str| index.declares(name, |it| *it == Kind::Trait);
        match &self.form {
            Form::Free | Form::Macro => matching(&|owner| owner.is_none()),
            Form::Of(ty) if !is_trait(ty) => {
                let own = matching(&|owner| owner == Some(ty));
                if own.is_empty() && !COLLECTIONS.contains(&&**ty) {
                    return matching(&|owner| owner.is_some_and(is_trait));
                }
                own
            }
            Form::Of(_) | Form::After(_) => matching(&|owner| owner.is_some()),
        }
    }
}

/// Whether a word between these is the name of a new variable or parameter, or of a field.
fn is_bound(before: [&str; 3], after: [&str; 2]) -> bool {
    matches!(before, [.., "let" | "for"] | [_, "let", "mut"]) || after[0] == ":"
}

/// The form of a method that is called on what `before` ends with.
fn receiver(index: &Index, before: &[Token], owner: Option<&str>) -> Form {
    let [base, dot, word] = [3, 2, 1].map(|back| {
        before
            .len()
            .checked_sub(back)
            .map_or("", |it| before[it].text)
    });
    let head = |ty: &str| {
        let tokens = text::tokens(ty);
        let mut words = tokens.iter().filter_map(Token::word);
        let head = words.find(|it| it.starts_with(char::is_uppercase) && !WRAPPERS.contains(it));
        head.filter(|_| !ty.contains('[')).map(str::to_owned)
    };
    let types = BTreeSet::from_iter(match (dot, word) {
        (_, "self") => vec![owner.map(str::to_owned)],
        (".", field) => {
            let fields = index.fields(field).iter();
            let fields = fields.filter(|it| base != "self" || owner == Some(&it.owner));
            fields.map(|it| head(&it.ty)).collect()
        }
        _ => Vec::new(),
    });
    match Vec::from_iter(types)[..] {
        [Some(ref ty)] if is_concrete(index, ty) => Form::Of(ty.clone()),
        _ => Form::After(word.to_owned()),
    }
}

fn qualified(index: &Index, qualifier: &str, owner: Option<&str>) -> Form {
    match owner.filter(|_| qualifier == "Self").unwrap_or(qualifier) {
        module if module.starts_with(char::is_lowercase) => Form::Free,
        ty if is_concrete(index, ty) => Form::Of(ty.to_owned()),
        other => Form::After(other.to_owned()),
    }
}

fn is_concrete(index: &Index, ty: &str) -> bool {
    COLLECTIONS.contains(&ty) || index.declares(ty, |it| matches!(it, Kind::Type | Kind::Trait))
}
