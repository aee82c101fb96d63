//! How each kind of item is replaced: what stands around its body in the variant file, and what
//! brings that body into the reference's module.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::attribute::{self, is_condition, is_for_compiler};
use super::frame::Frame;
use super::naming::Naming;
use super::rebase::{self, Rebase};
use super::{async_trait, mirror};
use crate::domain::{Slot, Variant};
use crate::items::addition::{self, Kind};
use crate::items::{Block, Function, Inventory, Item, Owner};
use crate::layout::Idle;
use crate::syntax::text;
use crate::workspace::{Edition, Package};

/// The attribute on a body that nothing calls in its variant.
const UNCALLED: &str = "#[allow(dead_code)]";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A free function is imported with `use`.
    Free,
    /// A crate's entry point cannot be an import before Rust 1.79.
    Main,
    /// An inherent method stands in an `impl` of its own.
    Method,
    /// A trait has one `impl` for a type, so its methods come in through a macro.
    Macro,
    /// Under `#[async_trait]`, a method forwards to an inherent one.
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
    /// The name of the macro or of the inherent method, and otherwise of the item.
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
        Owner::TraitDefault(_) if async_trait::rewrites(item) => {
            Some("a default method under `#[async_trait]` has no type to forward to")
        }
        _ => None,
    }
}

impl<'t> Site<'t> {
    pub fn new(
        package: &'t Package,
        inventory: &'t Inventory,
        naming: &Naming,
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
            _ if async_trait::rewrites(item) => Form::Forwarded,
            _ => Form::Macro,
        };
        let name = match form {
            Form::Free | Form::Main | Form::Method => item.ident.clone(),
            Form::Macro if package.edition != Edition::Edition2015 => {
                naming.helper(item).to_owned()
            }
            Form::Macro | Form::Forwarded => format!("{variant}_{}", naming.helper(item)),
        };
        Self {
            package,
            item,
            variant,
            form,
            home: mirror::home(package, &item.file, naming.extension(item), variant),
            name,
            source: &inventory.files[&item.file].reference.text,
        }
    }

    pub fn slot(&self) -> Slot {
        Slot::new(&self.item.id, self.variant)
    }

    /// Whether its body goes by another name than the item.
    pub fn has_helper(&self) -> bool {
        matches!(self.form, Form::Macro | Form::Forwarded)
    }

    /// The frames of a body that is called, and of one that is not.
    pub fn possible_frames(&self) -> impl Iterator<Item = Frame> {
        [None, Some(Idle::Uncalled)]
            .into_iter()
            .map(|idle| self.frame(idle))
    }

    pub fn frame(&self, idle: Option<Idle>) -> Frame {
        let (item, rebase) = (self.item, Rebase::new(self.package, &self.home));
        let carried = attribute::carried(&item.attributes);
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
        attributes.extend((idle == Some(Idle::Uncalled)).then(|| UNCALLED.to_owned()));
        let block = item.owner.block().filter(|_| self.form != Form::Macro);
        let block = block.map(|block| {
            let lines = attribute::carried(&block.attributes).filter(|it| is_for_compiler(it));
            let header = self
                .forwarding_block()
                .and_then(|block| async_trait::inherent_header(block, self.package.edition))
                .unwrap_or(block.header.clone());
            rebase.to_variant(&lines.chain([header]).join("\n"))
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
                let mut code = text::rename_function(function.text(), &self.name);
                for (short, qualified) in self.associated_types(&code) {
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
            code = text::rename_function(&code, &self.item.ident);
            for (short, qualified) in self.associated_types(&code) {
                code = text::replace_tokens(&code, &qualified, &short);
            }
        }
        code
    }

    /// What stands beside the reference function to bring the body in.
    pub fn link(&self) -> Option<(Kind, String)> {
        let (item, variant, name) = (self.item, self.variant, &self.name);
        let carried = attribute::carried(&item.attributes);
        let mut lines = vec![addition::gate(variant)];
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
                lines.push(async_trait::forwarder(item, name, self.package.edition));
                Kind::Forwarder
            }
        };
        Some((kind, lines.join("\n")))
    }

    /// The trait's `impl`, if the item is forwarded from one.
    fn forwarding_block(&self) -> Option<&'t Block> {
        let block = self.item.owner.block();
        block.filter(|_| self.form == Form::Forwarded)
    }

    /// Finding them takes a pass over the whole `impl`, which code without `Self` is spared.
    fn associated_types(&self, code: &str) -> Vec<(String, String)> {
        let types = |block| async_trait::associated_types(block, self.source, self.package.edition);
        self.forwarding_block()
            .filter(|_| code.contains("Self"))
            .map(types)
            .unwrap_or_default()
    }
}
