//! A `for` loop that is written from an iterator chain.

use quote::ToTokens;
use syn::{Expr, Pat};

use super::parts::{Call, inlinable, require, unbraced};
use crate::rules::knowledge::{Type, is_place, is_variable, mentions};
use crate::rules::site::Site;
use crate::syntax::strict::words;

/// It grows adaptor by adaptor.
pub struct LoopDraft<'a> {
    site: &'a Site<'a>,
    source: String,
    pattern: String,
    lines: String,
    open_blocks: usize,
    /// The item so far, as an expression that has to be used once.
    pub current: String,
    pub is_filtered: bool,
    pub has_inert_source: bool,
    /// The words of the patterns so far, which later closures must not see.
    bound: Vec<String>,
    /// What the closures so far reach through references, and the words of those with effects.
    referents: Vec<String>,
    changed: Vec<String>,
}

/// How an adaptor hands the item to its closure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    ByValue,
    ByReference,
}

impl<'a> LoopDraft<'a> {
    pub fn over(site: &'a Site, chain: &Expr) -> Option<Self> {
        // Items are then dropped at other times than in the chain, which must not show.
        require(site.facts.is_inert(&site.ty(chain).item()))?;
        let adaptor =
            Call::of(site, chain).filter(|call| site.ty(call.receiver).iteration().is_some());
        let mut this = match &adaptor {
            Some(call) if matches!(call.method.as_str(), "map" | "filter" | "copied") => {
                Self::over(site, call.receiver)?
            }
            _ => return Self::starting_at(site, chain),
        };
        let call = adaptor?;
        this.is_filtered = call.method == "filter";
        match call.parts() {
            ("map", [mapping]) => {
                this.current = site.operand(this.enter(mapping, Passing::ByValue)?)
            }
            ("filter", [test]) => {
                let test = site.operand(this.enter(test, Passing::ByReference)?);
                this.lines += &format!("if {test} {{\n");
                this.open_blocks += 1;
            }
            _ => this.current = format!("(*{})", this.current),
        }
        Some(this)
    }

    /// The statement that adds the item to a collection of this kind.
    pub fn store(&mut self, collection: &str, kind: &str, item: &Type) -> Option<String> {
        let is_key = |key: &Type| self.site.facts.is_plain_key(key, kind);
        Some(match kind {
            "Vec" => format!("{collection}.push({});", self.current),
            "VecDeque" => format!("{collection}.push_back({});", self.current),
            "BTreeSet" | "HashSet" if is_key(item) => {
                format!("{collection}.insert({});", self.current)
            }
            "BTreeMap" | "HashMap"
                if matches!(item, Type::Tuple(_)) && is_key(&item.argument(0)) =>
            {
                let (key, value) = (self.site.fresh("key"), self.site.fresh("value"));
                self.bind(&format!("({key}, {value})"));
                format!("{collection}.insert({key}, {value});")
            }
            _ => return None,
        })
    }

    /// Binds `index` to the position of the item. Nothing can be added to the draft afterwards.
    pub fn enumerate(&mut self, index: &str) -> Option<()> {
        self.pattern = format!("({index}, {})", self.pattern);
        self.source += ".enumerate()";
        require(self.open_blocks == 0)
    }

    pub fn shadows(&self, code: &Expr) -> bool {
        self.bound.iter().any(|name| mentions(code, name))
    }

    pub fn around(&self, step: &str) -> String {
        let closing = "}\n".repeat(self.open_blocks);
        format!(
            "for {} in {} {{\n{}{step}\n{closing}}}",
            self.pattern, self.source, self.lines
        )
    }

    fn starting_at(site: &'a Site, source: &Expr) -> Option<Self> {
        // An iterator in a variable may be used again, and a loop would take it.
        let ty = site.ty(source);
        require(ty.is_collection() || (ty.iteration().is_some() && !is_place(source)))?;
        require(site.has_inert_temporaries(source))?;
        let (item, has_inert_source) = (site.fresh("item"), site.facts.is_inert(ty));
        Some(Self {
            site,
            source: site.operand(source),
            pattern: item.clone(),
            lines: String::new(),
            open_blocks: 0,
            current: item,
            is_filtered: false,
            has_inert_source,
            bound: Vec::new(),
            referents: Vec::new(),
            changed: if has_inert_source {
                Vec::new()
            } else {
                words(source.to_token_stream())
            },
        })
    }

    /// Binds a closure's parameter to the item, and returns its body.
    pub fn enter<'e>(&mut self, closure: &'e Expr, passing: Passing) -> Option<&'e Expr> {
        let closure = inlinable(self.site, closure)?;
        let (pattern, body) = (closure.inputs.first()?, unbraced(&closure.body));
        let names: Vec<_> = words(pattern.to_token_stream())
            .into_iter()
            .filter(|word| {
                word.starts_with(|c: char| c.is_alphabetic() || c == '_')
                    && word != "_"
                    && word != "mut"
            })
            .collect();
        let captures = |name: &String| !names.contains(name) && mentions(body, name);
        require(!self.bound.iter().any(captures) && !mentions(pattern, "ref"))?;
        require(!matches!(body, Expr::Block(_)) && self.site.has_inert_temporaries(body))?;
        self.keep_apart(pattern, body)?;
        self.bound.extend(names);
        if passing == Passing::ByValue {
            self.bind(&self.site.text(pattern));
            return Some(body);
        }
        if self.current != self.pattern {
            let kept = self.site.fresh("kept");
            self.bind(&kept);
            self.current = kept;
        }
        self.lines += &match pattern {
            Pat::Reference(inner) if is_variable(&inner.pat) => {
                format!("let {} = {};\n", self.site.text(&inner.pat), self.current)
            }
            _ => format!("let {} = &{};\n", self.site.text(pattern), self.current),
        };
        Some(body)
    }

    /// No closure may change a reference whose referent another has borrowed.
    fn keep_apart(&mut self, parameter: &Pat, body: &Expr) -> Option<()> {
        let referents = self.site.captured_referents(body, parameter);
        let mut changed = words(body.to_token_stream());
        changed.retain(|word| !self.site.is_pure(body) && !mentions(parameter, word));
        let meet = |one: &[String], other: &[String]| one.iter().any(|name| other.contains(name));
        require(!meet(&referents, &self.changed) && !meet(&self.referents, &changed))?;
        self.referents.extend(referents);
        self.changed.extend(changed);
        Some(())
    }

    fn bind(&mut self, pattern: &str) {
        if self.lines.is_empty() && self.current == self.site.fresh("item") {
            self.pattern = pattern.into();
        } else if self.current != pattern {
            self.lines += &format!("let {pattern} = {};\n", self.current);
        }
    }
}
