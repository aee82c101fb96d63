//! The code that keeps siblings in the object file, and leads us to them there.
//!
//! Each sibling has a locator, which returns its address. So the sibling is found even when it was merged
//! with another, and the optimiser cannot change how it is called. A generic item also gets an
//! anchor: a call of all its locators, in a branch that rustc keeps and LLVM folds. So rustc
//! instantiates the siblings wherever it instantiates the item, and no instruction of that is left.

use std::collections::BTreeMap;

use itertools::Itertools;
use ra_ap_syntax::AstNode;
use ra_ap_syntax::ast;

use crate::gates::siblings::{
    self, Async, Draft, Family, Part, Role, Sibling, Signature, core_path,
};
use crate::items::{Inventory, Item, Owner};
use crate::machine::{self, FunctionName as Function, Listing, ObjectFile};

/// A locator's number is its sibling's plus this.
const FIRST: usize = 5000;
/// Matches the symbols of locators.
pub const GLOB: &str = "*diversify_twin_5*";
/// Calls the locators, so that an anchor is of one size however many there are.
const DISPATCHER: usize = FIRST - 1;
const NEVER: &str = "0u8.count_ones() == 1";

pub struct Locators<'a> {
    pub family: Family<'a>,
    signature: Signature,
    core: &'static str,
}

/// The locators of a build, by name and then by instance.
pub struct Index<'a>(BTreeMap<String, BTreeMap<String, (&'a ObjectFile<'a>, Function<'a>)>>);

/// The sibling that cannot do without the function of this number.
pub fn sibling_of(number: usize) -> usize {
    match number {
        DISPATCHER => 0,
        _ => number % FIRST,
    }
}

impl<'a> Locators<'a> {
    pub fn new(inventory: &Inventory, item: &'a Item) -> Option<Self> {
        Some(Self {
            family: Family::new(inventory, item)?,
            signature: Signature::parse(item.function.text(), inventory.edition)?,
            core: core_path(inventory),
        })
    }

    pub fn is_generic(&self) -> bool {
        let header = |text: &str| syn::parse_str::<syn::ItemImpl>(&format!("{text}\n{{}}"));
        let is_lifetime = |it: &syn::GenericParam| matches!(it, syn::GenericParam::Lifetime(_));
        self.signature.is_generic()
            || match &self.family.item.owner {
                Owner::Free => false,
                Owner::TraitDefault(_) => true,
                Owner::Inherent(block) | Owner::TraitImpl(block) => header(&block.header)
                    .is_ok_and(|it| !it.generics.params.iter().all(is_lifetime)),
            }
    }

    pub fn write(&self, functions: &BTreeMap<usize, String>, draft: &mut Draft<'a>) {
        let new = |number, function, role| Sibling {
            number,
            function,
            role,
        };
        let mut siblings = Vec::new();
        for (&number, function) in functions {
            siblings.push(new(number, function.clone(), Role::OutOfLine));
            siblings.push(new(FIRST + number, self.locator(number), Role::Scaffold));
        }
        if self.is_generic() {
            let arguments = self.signature.arguments();
            let calls = functions
                .keys()
                .map(|it| self.mention(FIRST + it, &arguments));
            let dispatcher = self.function("()", &calls.collect::<String>(), "()");
            siblings.push(new(DISPATCHER, dispatcher, Role::Scaffold));
            let anchored = (self.signature).with_prologue(|it| self.mention(DISPATCHER, it));
            let anchored = anchored.unwrap_or_default();
            draft.replace(self.family.item, Part::Scaffold, &anchored);
        }
        draft.add_siblings(&self.family, &siblings);
    }

    /// Lists these siblings at one instance, which is the same in every batch, as far as it can be.
    pub fn listings(&self, index: &Index, numbers: &[usize]) -> BTreeMap<usize, Listing> {
        let instances = |number| index.0.get(&self.family.name(FIRST + number));
        let all = instances(numbers[0]).into_iter().flat_map(BTreeMap::keys);
        let Some(instance) =
            all.min_by_key(|it| (siblings::NAMES.is_match(it), it.contains("{closure")))
        else {
            return BTreeMap::new();
        };
        let list = |&number: &usize| {
            let (file, locator) = instances(number)?.get(instance)?;
            let mut listing = machine::list(file, locator, &siblings::NAMES)?;
            if self.is_generic() {
                let shown = instance.replace('\0', &self.family.item.ident);
                listing = listing.of_instance(&siblings::NAMES.replace_all(&shown, "_"));
            }
            Some((number, listing))
        };
        numbers.iter().filter_map(list).collect()
    }

    fn locator(&self, number: usize) -> String {
        let arguments = self.signature.arguments();
        let blanks = vec!["_"; arguments.len()].join(", ");
        let abi = self.signature.syntax().abi().iter().join("");
        let sibling = self.family.path(number) + &self.signature.turbofish();
        let step = self.step(&abi, arguments.len());
        let statements = format!(
            "let sibling = {sibling}; \
             if {NEVER} {{ let _result = sibling({}); loop {{}} }} \
             let pointer: unsafe {abi} fn({blanks}) -> _ = sibling; {}",
            arguments.join(", "),
            step.as_deref().unwrap_or_default(),
        );
        let second = step.map_or("0 as *const ()", |_| "step(pointer)");
        let addresses = format!("(pointer as *const (), {second})");
        self.function("(*const (), *const ())", &statements, &addresses)
    }

    /// A future, iterator or closure that the item returns may do the work. This writes a function
    /// `step`, which gives the address of that work.
    fn step(&self, abi: &str, parameters: usize) -> Option<String> {
        let (function, core) = (self.signature.syntax(), self.core);
        if self.family.is_boxed() || function.const_token().is_some() {
            return None;
        }
        let list = |prefix: &str, count| (0..count).map(|it| format!("{prefix}{it}, ")).collect();
        let (mut generics, inputs): (String, String) =
            (list("A", parameters), list("A", parameters));
        let (name, arity) = match function.async_token() {
            Some(_) => ("Future".to_owned(), 0),
            None => returned_trait(function)?,
        };
        let (bound, work) = match name.as_str() {
            "Future" => (format!("{core}::future::Future"), "R::poll".to_owned()),
            "IntoIterator" => (
                format!("{core}::iter::IntoIterator"),
                "R::IntoIter::next".to_owned(),
            ),
            "Fn" | "FnMut" | "FnOnce" => {
                let (types, values): (String, String) = (list("B", arity), list("b", arity));
                generics += &format!("{types}O, ");
                let work = format!("(|f, {values}| f({values})) as fn(R, {types}) -> O");
                (format!("FnOnce({types}) -> O"), work)
            }
            _ => (format!("{core}::iter::Iterator"), "R::next".to_owned()),
        };
        Some(format!(
            "fn step<{generics}R: {bound}>(_: unsafe {abi} fn({inputs}) -> R) -> *const () \
             {{ {work} as *const () }}"
        ))
    }

    /// A function with the item's parameters, which it does not drop.
    fn function(&self, returns: &str, statements: &str, result: &str) -> String {
        let asyncness = if self.family.is_boxed() {
            Async::Kept
        } else {
            Async::Dropped
        };
        let signature = self.signature.forwarder(asyncness, returns);
        let arguments = self
            .signature
            .arguments()
            .into_iter()
            .map(|it| it + ", ")
            .join("");
        let core = self.core;
        let forget = format!("let _ = {core}::mem::ManuallyDrop::new(({arguments}));");
        format!("{signature} {{ {statements} {forget} {result} }}")
    }

    /// A call that never happens.
    fn mention(&self, number: usize, arguments: &[String]) -> String {
        let callee = self.family.path(number) + &self.signature.turbofish();
        let arguments = arguments.join(", ");
        format!("if {NEVER} {{ let _result = {callee}({arguments}); loop {{}} }} ")
    }
}

impl<'a> Index<'a> {
    pub fn of(files: &'a [ObjectFile<'a>]) -> Self {
        let mut locators = BTreeMap::<_, BTreeMap<_, _>>::new();
        for file in files {
            for function in file
                .functions()
                .filter(|it| siblings::NAMES.is_match(it.name))
            {
                let path = machine::without_generics(function.name);
                let name = path.rsplit("::").next().unwrap_or_default();
                let instance = function.name.replacen(name, "\0", 1);
                let instances = locators.entry(name.to_owned()).or_default();
                instances.entry(instance).or_insert((file, function));
            }
        }
        Self(locators)
    }
}

/// The trait in `-> impl Trait` that does work when it is used, and how many arguments it takes.
fn returned_trait(function: &ast::Fn) -> Option<(String, usize)> {
    let ast::Type::ImplTraitType(opaque) = function.ret_type()?.ty()? else {
        return None;
    };
    opaque.type_bound_list()?.bounds().find_map(|bound| {
        let path = bound.syntax().descendants().find_map(ast::Path::cast)?;
        let segment = path.segment()?;
        let name = segment.name_ref()?.to_string();
        let arguments = segment.parenthesized_arg_list();
        let does_work = name.ends_with("Iterator") || name == "Future" || arguments.is_some();
        does_work.then(|| (name, arguments.map_or(0, |list| list.type_args().count())))
    })
}
