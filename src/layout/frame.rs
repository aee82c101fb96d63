//! How each kind of item is replaced: what stands around its body in the variant file, and what
//! brings that body into the reference's module.

use camino::{Utf8Path, Utf8PathBuf};
use ra_ap_syntax::ast::{self, AstNode, HasGenericParams, HasName};

use super::addition::{self, Kind};
use super::rebase::{self, Rebase};
use super::{mirror, text};
use crate::digest::Digest;
use crate::items::{Function, Inventory, Item, Owner};
use crate::syntax::{self, bytes};
use crate::variant::Variant;
use crate::workspace::{Edition, Package};

/// On a body that nothing calls in its variant.
const UNCALLED: &str = "#[allow(dead_code)]";

/// What stands around a function in a variant file.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// The attributes and the header of its `impl`.
    pub block: Option<String>,
    pub macro_name: Option<String>,
    pub attributes: Vec<String>,
    pub visibility: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Imported with `use`.
    Free,
    /// A crate's entry point cannot be an import before Rust 1.79.
    Main,
    /// In an `impl` of its own.
    Method,
    /// A trait has one `impl` for a type, so its methods come in through a macro.
    Macro,
    /// `#[async_trait]` cannot see into a macro, so a method forwards to an inherent one.
    Forwarded,
}

/// One item, as one variant replaces it.
#[derive(Clone, Debug)]
pub struct Site<'t> {
    package: &'t Package,
    pub item: &'t Item,
    pub variant: Variant,
    pub form: Form,
    pub home: Utf8PathBuf,
    /// Of the macro or of the inherent method, and otherwise of the item.
    pub name: String,
    /// The text of the item's file.
    source: &'t str,
}

/// Why this format cannot hold a replacement for `item`.
pub fn obstacle(package: &Package, item: &Item) -> Option<&'static str> {
    if !mirror::is_inside(package, &item.file) {
        return Some("its file lies outside the package");
    }
    match &item.owner {
        Owner::TraitDefault(_) if is_under_async_trait(item) => {
            Some("a default method under `#[async_trait]` has no type to forward to")
        }
        _ => None,
    }
}

impl<'t> Site<'t> {
    pub fn new(
        package: &'t Package,
        inventory: &'t Inventory,
        item: &'t Item,
        variant: Variant,
    ) -> Self {
        let starts_binary = || {
            let mut roots = package.roots.iter();
            item.inline_modules.is_empty() && roots.any(|it| it.is_binary && it.file == item.file)
        };
        let form = match item.owner {
            Owner::Free if item.ident == "main" && starts_binary() => Form::Main,
            Owner::Free => Form::Free,
            Owner::Inherent(_) => Form::Method,
            _ if is_under_async_trait(item) => Form::Forwarded,
            _ => Form::Macro,
        };
        let name = match form {
            Form::Free | Form::Main | Form::Method => item.ident.clone(),
            Form::Macro if package.edition != Edition::Edition2015 => helper_name(inventory, item),
            Form::Macro | Form::Forwarded => format!("{variant}_{}", helper_name(inventory, item)),
        };
        Self {
            package,
            item,
            variant,
            form,
            home: mirror::home(package, inventory, item, variant),
            name,
            source: &inventory.files[&item.file].reference.text,
        }
    }

    pub fn slot(&self) -> super::Slot {
        super::Slot {
            item: self.item.id.clone(),
            variant: self.variant,
        }
    }

    pub fn has_helper(&self) -> bool {
        matches!(self.form, Form::Macro | Form::Forwarded)
    }

    pub fn frame(&self, is_uncalled: bool) -> Frame {
        let (item, rebase) = (self.item, Rebase::new(self.package, &self.home));
        let carried = item.attributes.iter().filter_map(|it| carry(it));
        let mut attributes: Vec<_> = match self.form {
            Form::Macro => carried.collect(),
            // The others, such as `#[instrument]`, are on the forwarder.
            Form::Forwarded => carried.filter(|it| is_for_compiler(it)).collect(),
            _ => carried.map(|it| rebase.to_variant(&it)).collect(),
        };
        if matches!(item.owner, Owner::TraitDefault(_)) {
            // It has no docs, and `missing_docs` does not look at the module that it came from.
            attributes.push("#[doc(hidden)]".to_owned());
        }
        attributes.extend(is_uncalled.then(|| UNCALLED.to_owned()));
        let block = item
            .owner
            .block()
            .filter(|_| self.form != Form::Macro)
            .map(|block| {
                let carried = block.attributes.iter().filter_map(|it| carry(it));
                let lines = carried.filter(|it| is_for_compiler(it));
                let header = self
                    .implementation()
                    .map_or(block.header.clone(), |it| inherent_header(&it));
                rebase.to_variant(&lines.chain([header]).collect::<Vec<_>>().join("\n"))
            });
        Frame {
            block,
            macro_name: (self.form == Form::Macro).then(|| self.name.clone()),
            attributes,
            visibility: match self.form {
                Form::Macro => String::new(),
                _ => rebase::visibility(&item.visibility),
            },
        }
    }

    /// `function` as the variant file spells it. A macro expands in the reference's own module.
    pub fn write(&self, function: &Function) -> String {
        let rebase = Rebase::new(self.package, &self.home);
        match self.form {
            Form::Macro => function.text().to_owned(),
            Form::Forwarded => {
                let mut code = renamed(function.text(), &self.name);
                for (short, qualified) in self.associated_items() {
                    code = text::replace_tokens(&code, &short, &qualified);
                }
                rebase.to_variant(&code)
            }
            _ => rebase.to_variant(function.text()),
        }
    }

    /// Undoes `write`, for a function found in `file`.
    pub fn read(&self, written: &Function, frame: &Frame, file: &Utf8Path) -> String {
        if frame.macro_name.is_some() {
            return written.text().to_owned();
        }
        let mut code = Rebase::new(self.package, file).to_reference(written.text());
        if self.form == Form::Forwarded {
            code = renamed(&code, &self.item.ident);
            for (short, qualified) in self.associated_items() {
                code = text::replace_tokens(&code, &qualified, &short);
            }
        }
        code
    }

    /// What stands beside the reference function to bring the body in.
    pub fn link(&self) -> Option<(Kind, String)> {
        let Self {
            item,
            variant,
            name,
            ..
        } = self;
        let carried = item.attributes.iter().filter_map(|it| carry(it));
        let mut lines = vec![addition::gate(*variant)];
        let visibility = format!("{} ", item.visibility);
        let visibility = visibility.trim_start();
        let kind = match self.form {
            Form::Method => return None,
            Form::Free => {
                lines.extend(carried.filter(|it| is_condition(it)));
                // Its only callers may be in the variant's module, which does not need the import.
                let deprecated = item.attributes.iter().any(|it| it.contains("deprecated"));
                let also = if deprecated { ", deprecated" } else { "" };
                lines.push(format!("#[allow(unused_imports{also})]"));
                lines.push(format!("{visibility}use self::{variant}::{name};"));
                Kind::Import
            }
            Form::Macro => {
                lines.push(match self.package.edition {
                    Edition::Edition2015 => format!("{name}!();"),
                    _ => format!("self::{variant}::{name}!();"),
                });
                Kind::MacroCall
            }
            Form::Main => {
                lines.extend(carried.filter(|it| is_condition(it)));
                let output = item.function.syntax(self.package.edition).ret_type();
                let output = output.map(|it| format!(" {it}")).unwrap_or_default();
                lines.push(format!(
                    "{visibility}fn main(){output} {{\n    self::{variant}::main()\n}}"
                ));
                Kind::Forwarder
            }
            Form::Forwarded => {
                lines.extend(carried);
                lines.push(self.forwarder());
                Kind::Forwarder
            }
        };
        Some((kind, lines.join("\n")))
    }

    fn forwarder(&self) -> String {
        let function = self.item.function.syntax(self.package.edition);
        let (mut edits, mut arguments) = (Vec::new(), Vec::new());
        let parameters = function.param_list();
        if let Some(receiver) = parameters.as_ref().and_then(|list| list.self_param()) {
            let binding = receiver
                .mut_token()
                .filter(|_| receiver.amp_token().is_none());
            if let (Some(binding), Some(name)) = (binding, receiver.name()) {
                let range =
                    bytes(binding.text_range()).start..bytes(name.syntax().text_range()).start;
                edits.push((range, String::new()));
            }
            arguments.push("self".to_owned());
        }
        let patterns = parameters
            .iter()
            .flat_map(|list| list.params())
            .filter_map(|it| it.pat());
        for (index, pattern) in patterns.enumerate() {
            let name = match &pattern {
                ast::Pat::IdentPat(binding) => binding.name().map(|name| name.to_string()),
                _ => None,
            };
            let name = name.unwrap_or_else(|| format!("argument_{index}"));
            edits.push((bytes(pattern.syntax().text_range()), name.clone()));
            arguments.push(name);
        }
        let generics = function
            .generic_param_list()
            .into_iter()
            .flat_map(|it| it.type_or_const_params());
        let generics: Vec<_> = generics
            .filter_map(|it| Some(it.name()?.to_string()))
            .collect();
        let generics = match generics.is_empty() {
            true => String::new(),
            false => format!("::<{}>", generics.join(", ")),
        };
        let mut call = format!(
            "Self::{}{generics}({}).await",
            self.name,
            arguments.join(", ")
        );
        if function.unsafe_token().is_some() {
            call = format!("unsafe {{ {call} }}");
        }
        let signature = text::splice(self.item.function.signature(), edits);
        format!("{signature} {{\n    {call}\n}}")
    }

    /// The trait `impl` of a forwarded method, without its members.
    fn implementation(&self) -> Option<ast::Impl> {
        let block = self
            .item
            .owner
            .block()
            .filter(|_| self.form == Form::Forwarded)?;
        let file = syntax::parse(&format!("{}\n{{}}", block.header), self.package.edition).ok()?;
        file.syntax().children().find_map(ast::Impl::cast)
    }

    /// `Self::Key` is ambiguous in an inherent method. Gives the long spelling of each such type.
    fn associated_items(&self) -> Vec<(String, String)> {
        let Some(implemented) = self.implementation().and_then(|it| it.trait_()) else {
            return Vec::new();
        };
        let block = self
            .item
            .owner
            .block()
            .map_or("", |block| &self.source[block.range.clone()]);
        let tokens = text::tokens(block);
        let definitions = tokens.windows(2).filter(|pair| pair[0].text == "type");
        let names: std::collections::BTreeSet<_> = definitions.map(|pair| pair[1].text).collect();
        names
            .into_iter()
            .map(|name| {
                (
                    format!("Self::{name}"),
                    format!("<Self as {implemented}>::{name}"),
                )
            })
            .collect()
    }
}

impl Frame {
    pub fn is_like(&self, other: &Self) -> bool {
        self.key() == other.key()
    }

    pub fn block_key(&self) -> Option<String> {
        self.block.as_deref().map(text::canonical)
    }

    /// Of the attributes on the function and on its `impl`, if it has any.
    pub fn attribute_digest(&self) -> Option<Digest> {
        let block = self.block_key().unwrap_or_default();
        let on_block = block.rfind("] impl ").map_or("", |end| &block[..=end]);
        let all = text::canonical(&format!("{on_block}{}", self.attributes.concat()));
        (!all.is_empty()).then(|| Digest::of([all]))
    }

    fn key(&self) -> (Option<String>, &Option<String>, String) {
        let prefix = text::canonical(&(self.attributes.concat() + &self.visibility));
        (self.block_key(), &self.macro_name, prefix)
    }
}

pub fn is_condition(attribute: &str) -> bool {
    text::canonical(attribute).contains("cfg (")
}

/// Gives the function in `code` another name.
pub fn renamed(code: &str, name: &str) -> String {
    let tokens = text::tokens(code);
    let own = tokens.iter().skip_while(|token| token.text != "fn").nth(1);
    text::splice(
        code,
        Vec::from_iter(own.map(|own| (own.range(), name.to_owned()))),
    )
}

/// Docs stay with the reference. A candidate need not draw the lint that the reference expects.
fn carry(attribute: &str) -> Option<String> {
    let tokens = text::tokens(attribute);
    let expectations = tokens.windows(3).filter(|it| {
        matches!(
            (it[0].text, it[1].text, it[2].text),
            ("[" | ",", "expect", "(")
        )
    });
    let edits = expectations.map(|it| (it[1].range(), "allow".to_owned()));
    let is_doc = tokens.get(2).is_some_and(|name| name.text == "doc");
    (!is_doc).then(|| text::splice(attribute, edits.collect()))
}

/// A condition or a lint level, as opposed to a macro that rewrites what it is on.
fn is_for_compiler(attribute: &str) -> bool {
    let words = text::canonical(attribute);
    let mut kinds = [
        "cfg (",
        "allow (",
        "warn (",
        "deny (",
        "forbid (",
        "[ deprecated",
    ]
    .into_iter();
    kinds.any(|kind| words.contains(kind)) && !words.contains("async_trait")
}

fn is_under_async_trait(item: &Item) -> bool {
    let mut attributes = item
        .owner
        .block()
        .into_iter()
        .flat_map(|block| &block.attributes);
    attributes.any(|attribute| attribute.contains("async_trait"))
        && text::tokens(item.function.signature())
            .iter()
            .take_while(|it| it.text != "fn")
            .any(|it| it.text == "async")
}

fn inherent_header(implementation: &ast::Impl) -> String {
    let generics = implementation.generic_param_list().map(|it| it.to_string());
    let own = implementation.self_ty().map(|it| it.to_string());
    let bounds = implementation.where_clause().map(|it| format!(" {it}"));
    format!(
        "impl{} {}{}",
        generics.unwrap_or_default(),
        own.unwrap_or_default(),
        bounds.unwrap_or_default()
    )
}

/// `term_add` for `<Term as Add>::add`, with a suffix if the file has another use for that name.
fn helper_name(inventory: &Inventory, item: &Item) -> String {
    let name = plain_helper_name(item);
    let mut neighbours = inventory.items.iter().filter(|other| {
        other.file == item.file && other.id != item.id && other.owner.block().is_some()
    });
    let source = &inventory.files[&item.file].reference.text;
    let is_taken = neighbours.any(|other| {
        name.ends_with(syntax::unraw(&other.ident)) && plain_helper_name(other) == name
    }) || source.contains(&name)
        && text::tokens(source).iter().any(|token| token.text == name);
    match is_taken {
        true => format!("{name}_{}", &Digest::of([&item.id.0]).as_str()[..6]),
        false => name,
    }
}

fn plain_helper_name(item: &Item) -> String {
    let path = super::rename::Path::of(&item.id);
    let mut name = String::new();
    for letter in path.types.first().map_or("of", |own| own).chars() {
        if letter.is_uppercase() && name.ends_with(|last: char| last != '_') {
            name.push('_');
        }
        name.extend(letter.to_lowercase());
    }
    format!(
        "{}_{}",
        name.trim_matches('_'),
        syntax::unraw(&item.ident).trim_start_matches('_')
    )
}
