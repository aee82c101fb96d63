//! Applies rules to the text of a function, each in one pass from the inside out.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use syn::visit::{self, Visit};
use syn::{Block, Expr, ItemFn, Stmt};

use super::catalogue::{Form, Rule};
use super::knowledge::{Facts, Knowledge};
use super::recipe::{Recipe, Step};
use super::site::{Exit, Rest, Site, range};
use super::tidy::tidy;
use crate::items::{Inventory, Item};
use crate::syntax::nesting::{self, Limits};
use crate::syntax::strict;

pub struct Rewriter<'a> {
    pub inventory: &'a Inventory,
    pub item: &'a Item,
    facts: &'a Facts,
    /// Recipes share many steps, and parsing is what they cost.
    drafts: RefCell<HashMap<String, Option<Rc<Draft<'a>>>>>,
    tidied: RefCell<HashMap<String, Option<String>>>,
}

pub struct Rewrite {
    pub text: String,
    /// The rules that changed something.
    pub rules: Vec<&'static Rule>,
}

/// One text of the function, and what is known of it.
struct Draft<'a> {
    /// It is boxed, because the knowledge holds addresses in it.
    tree: Box<ItemFn>,
    knowledge: Knowledge<'a>,
    results: RefCell<HashMap<(&'static str, u64), Option<String>>>,
}

impl<'a> Rewriter<'a> {
    pub fn new(inventory: &'a Inventory, facts: &'a Facts, item: &'a Item) -> Self {
        Self {
            inventory,
            item,
            facts,
            drafts: RefCell::default(),
            tidied: RefCell::default(),
        }
    }

    pub fn follow(&self, recipe: &Recipe) -> Rewrite {
        let mut rewrite = Rewrite {
            text: self.item.function.text().into(),
            rules: Vec::new(),
        };
        for &step in &recipe.0 {
            if let Some(text) = self.apply(step, &rewrite.text) {
                rewrite.text = text;
                rewrite.rules.push(step.rule);
            }
        }
        rewrite
    }

    fn apply(&self, step: Step, text: &str) -> Option<String> {
        let draft = self.draft(text)?;
        if draft.tree.sig.constness.is_some() && !step.rule.is_const {
            return None;
        }
        let mut results = draft.results.borrow_mut();
        let result = results
            .entry((step.rule.name, step.sites))
            .or_insert_with(|| {
                let mut pass = Pass {
                    site: Site::new(text, &draft.knowledge, self.inventory),
                    step,
                };
                pass.block(&draft.tree.block, Some(Exit::Return));
                let edition = self.inventory.edition;
                let text = pass.site.finish()?;
                let mut tidied = self.tidied.borrow_mut();
                let tidied = tidied.entry(text).or_insert_with_key(|text| {
                    nesting::check(text, edition, Limits::FUNCTION).ok()?;
                    tidy(text, edition)
                });
                tidied.clone()
            });
        result.clone()
    }

    fn draft(&self, text: &str) -> Option<Rc<Draft<'a>>> {
        let edition = self.inventory.edition;
        let read = || {
            nesting::check(text, edition, Limits::FUNCTION).ok()?;
            let tree: Box<ItemFn> = strict::parse(text, edition).ok()?;
            Some(Rc::new(Draft {
                knowledge: Knowledge::of(self.facts, self.item, &tree, edition),
                tree,
                results: RefCell::default(),
            }))
        };
        self.drafts
            .borrow_mut()
            .entry(text.into())
            .or_insert_with(read)
            .clone()
    }
}

impl Rewrite {
    pub fn names(&self) -> BTreeSet<&'static str> {
        self.rules.iter().map(|rule| rule.name).collect()
    }

    /// The rules that the optimiser is unlikely to undo.
    pub fn lasting(&self) -> Vec<&'static str> {
        let lasting = self.rules.iter().filter(|rule| rule.is_lasting);
        lasting.map(|rule| rule.name).collect()
    }
}

struct Pass<'a> {
    site: Site<'a>,
    step: Step,
}

impl Pass<'_> {
    fn takes_this_site(&mut self) -> bool {
        self.step.sites = self.step.sites.rotate_right(1);
        self.step.sites >> 63 == 1
    }

    /// `exit` is the jump that has the same effect as reaching the block's end.
    fn block(&mut self, block: &Block, exit: Option<Exit>) {
        let in_condition = std::mem::take(&mut self.site.in_condition);
        // An import can give any name a new meaning.
        let imports = |statement: &Stmt| match statement {
            Stmt::Item(item) => !matches!(item, syn::Item::Fn(_) | syn::Item::Const(_)),
            _ => false,
        };
        if !block.stmts.iter().any(imports) {
            for (index, statement) in block.stmts.iter().enumerate().rev() {
                if index + 1 == block.stmts.len() {
                    self.statement(statement, exit, Place::Tail)
                } else {
                    self.statement(statement, None, Place::Statement)
                }
            }
            if let Form::Statements(rewrite) = self.step.rule.form {
                for index in (0..block.stmts.len()).rev() {
                    let rest = Rest::new(block, index, exit);
                    if let Some((range, text)) = rewrite(&self.site, rest)
                        && self.takes_this_site()
                    {
                        self.site.replace(range, text);
                    }
                }
            }
        }
        self.site.in_condition = in_condition;
    }

    fn statement(&mut self, statement: &Stmt, exit: Option<Exit>, place: Place) {
        match statement {
            Stmt::Item(_) | Stmt::Macro(_) => {}
            _ if self.site.starts_with_attribute(statement) => {}
            Stmt::Expr(expr, None) => self.expr(expr, exit, place),
            Stmt::Expr(expr, Some(_)) => self.expr(expr, None, Place::Operand),
            Stmt::Local(local) => local
                .init
                .iter()
                .for_each(|init| self.visit_local_init(init)),
        }
    }

    fn condition(&mut self, condition: &Expr) {
        let outer = std::mem::replace(&mut self.site.in_condition, true);
        self.visit_expr(condition);
        self.site.in_condition = outer;
    }

    fn expr(&mut self, expr: &Expr, exit: Option<Exit>, place: Place) {
        match expr {
            Expr::Const(_) | Expr::Repeat(_) | Expr::Unsafe(_) => return,
            Expr::Block(inner) => self.block(&inner.block, exit),
            Expr::If(branch) => {
                self.condition(&branch.cond);
                self.block(&branch.then_branch, exit);
                if let Some((_, otherwise)) = &branch.else_branch {
                    self.expr(otherwise, exit, Place::Else);
                }
            }
            Expr::Match(choice) => {
                self.condition(&choice.expr);
                for arm in choice.arms.iter().filter(|arm| arm.attrs.is_empty()) {
                    arm.guard
                        .iter()
                        .for_each(|(_, guard)| self.condition(guard));
                    self.expr(&arm.body, exit, Place::Statement);
                }
            }
            Expr::ForLoop(syn::ExprForLoop {
                expr: head, body, ..
            })
            | Expr::While(syn::ExprWhile {
                cond: head, body, ..
            }) => {
                self.condition(head);
                self.block(body, Some(Exit::Continue));
            }
            Expr::Loop(repeat) => self.block(&repeat.body, Some(Exit::Continue)),
            _ => visit::visit_expr(self, expr),
        }
        if let Form::Expression(rewrite) = self.step.rule.form
            && let Some(text) = rewrite(&self.site, expr)
            && self.takes_this_site()
        {
            let is_branching = matches!(expr, Expr::If(_) | Expr::Match(_));
            let stands_alone = text.starts_with("if ") || text.starts_with("match ");
            let text = match place {
                Place::Else if text.starts_with("if ") => text,
                Place::Statement | Place::Tail if is_branching && stands_alone => text,
                // A rule's own block declares only fresh names, and ends in one.
                Place::Tail if text.starts_with('{') => text[1..text.len() - 1].into(),
                Place::Else | Place::Statement if is_branching => format!("{{ {text} }}"),
                _ => format!("({text})"),
            };
            self.site.replace(range(expr), text);
        }
    }
}

/// Where an expression stands, which decides what may stand there instead.
#[derive(Clone, Copy)]
enum Place {
    Operand,
    /// It may have no semicolon or comma after it.
    Statement,
    Tail,
    Else,
}

impl Visit<'_> for Pass<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.expr(expr, None, Place::Operand);
    }

    fn visit_block(&mut self, block: &Block) {
        self.block(block, None);
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        if field.attrs.is_empty() && field.colon_token.is_some() {
            self.visit_expr(&field.expr);
        }
    }

    // Expressions in types and patterns are constants.
    fn visit_type(&mut self, _: &syn::Type) {}

    fn visit_pat(&mut self, _: &syn::Pat) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}
}
