//! The definitions and functions that a function refers to. One pass in the order of the text gives
//! each value a rough type. A mistake costs a prompt some context, and decides nothing.

use std::collections::HashMap;

use ra_ap_syntax::ast::{self, AstNode, Expr, HasArgList, HasLoopBody, HasName};
use ra_ap_syntax::{SyntaxNode, WalkEvent};

use super::resolver::{Resolver, Target};
use super::table::{Definition, Entry};
use super::types::{Type, Typing};
use super::written::{self, Written, field_key, segments};
use super::{Module, Place};
use crate::items::index::{Kind, Path};
use crate::syntax::{self, unraw};

/// Each level of macro calls is parsed again.
const DEEPEST_MACRO: usize = 4;

/// The lists are in the order of the text, and may repeat.
#[derive(Default)]
pub struct Uses<'o> {
    /// The type or the trait whose block holds the function.
    pub owner: Option<&'o Definition>,
    pub implemented: Option<&'o Definition>,
    /// Those that it names, and those whose fields or methods it uses.
    pub definitions: Vec<&'o Definition>,
    /// The types of the fields that it reads and of the results that it gets.
    pub handled: Vec<&'o Definition>,
    pub functions: Vec<&'o Entry>,
}

struct Reader<'o, 'p> {
    typing: Typing<'o>,
    module: &'p Module,
    /// The latest binding of a name counts, whatever its scope.
    locals: HashMap<String, Type<'o>>,
    types: HashMap<SyntaxNode, Type<'o>>,
    uses: Uses<'o>,
}

impl<'o> Uses<'o> {
    /// Reads `function` as if it stood at `place`. Code that does not parse uses nothing.
    pub fn of(resolver: Resolver<'o>, place: &Place, function: &str) -> Self {
        let edition = resolver.outline.inventory.edition;
        let Ok(file) = syntax::parse(&place.around(function), edition) else {
            return Self::default();
        };
        let (tree, module) = (file.syntax(), &place.module);
        let resolve = |path: &Path| resolver.definition(module, path);
        let bounds = written::bounds(tree).into_iter();
        let bounds = bounds.map(|(name, paths)| (name, paths.iter().filter_map(resolve).collect()));
        let mut uses = Self::default();
        if let Some(block) = tree.children().find_map(ast::Impl::cast) {
            let named = |written| resolve(&Written::of(written).head?);
            (uses.owner, uses.implemented) = (named(block.self_ty()), named(block.trait_()));
        } else if let Some(block) = tree.children().find_map(ast::Trait::cast) {
            uses.owner = block.name().and_then(|it| resolve(&vec![it.to_string()]));
        }
        let mut reader = Reader {
            typing: Typing {
                resolver,
                bounds: bounds.collect(),
            },
            module,
            locals: HashMap::from_iter(uses.owner.map(|it| ("self".to_owned(), Type::of(it)))),
            types: HashMap::new(),
            uses,
        };
        reader.read(tree, 0);
        reader.uses
    }
}

impl<'o> Reader<'o, '_> {
    fn read(&mut self, tree: &SyntaxNode, depth: usize) {
        for event in tree.preorder() {
            match event {
                WalkEvent::Enter(node) => _ = self.enter(&node),
                WalkEvent::Leave(node) => _ = self.leave(&node, depth),
            }
        }
    }

    /// Binds the names of a pattern that comes before the code in which they are used.
    fn enter(&mut self, node: &SyntaxNode) -> Option<()> {
        let parent = node.parent()?;
        if let Some(parameter) = ast::Param::cast(node.clone()) {
            let call = node.ancestors().nth(4).and_then(ast::MethodCallExpr::cast);
            let given = self.type_of(call.and_then(|it| it.receiver())).opened();
            let written = parameter.ty().map(|it| self.written(it));
            self.bind(parameter.pat()?, &written.unwrap_or(given));
        } else if let Some(arm) = ast::MatchArm::cast(node.clone()) {
            let matched = ast::MatchExpr::cast(parent.parent()?)?.expr();
            self.bind(arm.pat()?, &self.type_of(matched));
        } else if let Some(each) = ast::ForExpr::cast(parent)
            && each.loop_body()?.syntax() == node
        {
            self.bind(each.pat()?, &self.type_of(each.iterable()).opened());
        }
        Some(())
    }

    fn leave(&mut self, node: &SyntaxNode, depth: usize) -> Option<()> {
        if let Some(path) = ast::Path::cast(node.clone()) {
            if path.parent_path().is_none() {
                let named = self.named(&segments(&path));
                self.types.insert(node.parent()?, named);
            }
        } else if let Some(statement) = ast::LetStmt::cast(node.clone()) {
            let written = statement.ty().map(|it| self.written(it));
            let value = written.unwrap_or_else(|| self.type_of(statement.initializer()));
            self.bind(statement.pat()?, &value);
        } else if let Some(call) = ast::MacroCall::cast(node.clone()) {
            self.read_arguments(&call.token_tree()?.to_string(), depth);
        } else if let Some(expression) = Expr::cast(node.clone()) {
            let value = self.evaluate(expression)?;
            self.types.insert(node.clone(), value);
        }
        Some(())
    }

    /// Most macros take expressions. Of any other, only the names are followed.
    fn read_arguments(&mut self, arguments: &str, depth: usize) {
        let inside = arguments.get(1..arguments.len().saturating_sub(1));
        let code = format!("fn f() {{ [{}\n] }}", inside.unwrap_or_default());
        match syntax::parse(&code, self.typing.resolver.outline.inventory.edition) {
            Ok(file) if depth < DEEPEST_MACRO => self.read(file.syntax(), depth + 1),
            _ => {
                let tokens = syntax::text::tokens(arguments);
                for word in tokens.iter().filter_map(|token| token.word()) {
                    self.named(&[word.to_owned()]);
                }
            }
        }
    }

    /// Paths and record literals have their types already.
    fn evaluate(&mut self, expression: Expr) -> Option<Type<'o>> {
        let parts = expression.syntax().children().filter_map(Expr::cast);
        let mut parts = parts.map(|part| self.type_of(Some(part)));
        Some(match &expression {
            Expr::PathExpr(_) | Expr::RecordExpr(_) => return None,
            Expr::FieldExpr(access) => {
                let (value, name) = (parts.next()?, access.name_ref()?.to_string());
                let resolver = self.typing.resolver;
                let behind = value.own.iter().flat_map(|it| resolver.lenders(it));
                let mut owners = value.own.iter().copied().chain(behind);
                let field = owners.find_map(|it| self.field(it, &name));
                drop(owners);
                field.unwrap_or_else(|| value.opened())
            }
            Expr::MethodCallExpr(call) => self.method(call)?,
            Expr::CallExpr(call) => {
                let (callee, first) = (parts.next()?, call.arg_list()?.args().next());
                match call.expr()?.syntax().last_token()?.text() {
                    _ if callee.is_known => callee,
                    "Some" | "Ok" => Type::holding([self.type_of(first)]),
                    "new" | "take" | "replace" | "min" | "max" => self.type_of(first),
                    _ => return None,
                }
            }
            Expr::LetExpr(test) => {
                let value = parts.next()?;
                self.bind(test.pat()?, &value);
                return None;
            }
            Expr::TryExpr(_) | Expr::IndexExpr(_) => parts.next()?.opened(),
            Expr::TupleExpr(_) | Expr::ArrayExpr(_) => Type::holding(parts),
            Expr::BlockExpr(block) => self.type_of(block.tail_expr()),
            Expr::IfExpr(_) => parts.nth(1)?,
            Expr::MatchExpr(choice) => (choice.match_arm_list()?.arms())
                .map(|arm| self.type_of(arm.expr()))
                .find(|value| value.is_known)?,
            _ => parts.next()?,
        })
    }

    fn method(&mut self, call: &ast::MethodCallExpr) -> Option<Type<'o>> {
        let (receiver, name) = (self.type_of(call.receiver()), call.name_ref()?.to_string());
        let (resolver, name) = (self.typing.resolver, unraw(&name));
        let mut owners = receiver.own.iter();
        if let Some((owner, method)) = owners.find_map(|it| Some((*it, resolver.method(it, name)?)))
        {
            self.uses.definitions.push(owner);
            let mut result = self.call(method);
            result.held.extend(receiver.held.iter().take(2));
            return Some(result);
        }
        // A name of several words that the package declares once is hardly a standard one.
        let table = resolver.outline.table(0);
        if let Some(&[only]) = table.methods_named.get(name).map(Vec::as_slice)
            && !receiver.is_known
            && name.contains('_')
        {
            return Some(self.call(&table.functions[only]));
        }
        let mapped = call.arg_list()?.args().last();
        Some(receiver.after(name, mapped.map(|it| self.type_of(Some(it)))))
    }

    /// Notes what `path` refers to, and returns its type, or that of its result.
    fn named(&mut self, path: &[String]) -> Type<'o> {
        if let [name] = path
            && let Some(local) = self.locals.get(name)
        {
            return local.clone();
        }
        match self.target(path) {
            Some(Target::Function(function)) => self.call(function),
            Some(Target::Definition(definition, member)) => {
                self.uses.definitions.push(definition);
                let (written, module) = (&definition.written, &definition.module);
                match member.and_then(|it| self.typing.resolver.method(definition, &it)) {
                    Some(function) => self.call(function),
                    None if definition.kind == Kind::Type => Type::of(definition),
                    None => self.typing.written(written, module, None),
                }
            }
            _ => Type::default(),
        }
    }

    fn target(&self, path: &[String]) -> Option<Target<'o>> {
        let (first, member) = (path.first()?, path.get(1).cloned());
        match self.typing.bounds.get(first) {
            _ if first == "Self" => Some(Target::Definition(self.uses.owner?, member)),
            Some(traits) => Some(Target::Definition(traits.first()?, member)),
            None => self.typing.resolver.resolve(self.module, path),
        }
    }

    fn bind(&mut self, pattern: ast::Pat, value: &Type<'o>) {
        let names = pattern.syntax().descendants();
        for binding in names.filter_map(ast::IdentPat::cast) {
            let (node, whole) = (binding.syntax(), pattern.syntax());
            let mut around = node.ancestors().take_while(|it| it != whole);
            let bound = match around.find_map(|part| self.matched_field(&part)) {
                Some(field) => field,
                None if node == whole => value.clone(),
                None => value.clone().opened(),
            };
            let name = binding.name().map(|it| it.to_string());
            self.locals.extend(name.map(|name| (name, bound)));
        }
    }

    /// The type of the field that this part of a pattern stands for.
    fn matched_field(&mut self, part: &SyntaxNode) -> Option<Type<'o>> {
        let (path, name) = if let Some(field) = ast::RecordPatField::cast(part.clone()) {
            let record = ast::RecordPat::cast(part.parent()?.parent()?)?;
            (record.path()?, field.field_name()?.to_string())
        } else {
            let tuple = ast::TupleStructPat::cast(part.parent()?)?;
            let position = tuple.fields().position(|it| it.syntax() == part)?;
            (tuple.path()?, position.to_string())
        };
        let Target::Definition(owner, variant) = self.target(&segments(&path))? else {
            return None;
        };
        self.field(owner, &field_key(variant.as_deref(), &name))
    }

    fn field(&mut self, owner: &'o Definition, key: &str) -> Option<Type<'o>> {
        let field = self.typing.field(owner, key)?;
        self.uses.definitions.push(owner);
        Some(self.handle(field))
    }

    fn call(&mut self, function: &'o Entry) -> Type<'o> {
        self.uses.functions.push(function);
        self.handle(self.typing.result(function))
    }

    fn handle(&mut self, value: Type<'o>) -> Type<'o> {
        self.uses
            .handled
            .extend(value.own.iter().chain(&value.held));
        value
    }

    fn written(&self, written: ast::Type) -> Type<'o> {
        (self.typing).written(&Written::of(Some(written)), self.module, self.uses.owner)
    }

    fn type_of(&self, expression: Option<Expr>) -> Type<'o> {
        let known = expression.and_then(|it| self.types.get(it.syntax()));
        known.cloned().unwrap_or_default()
    }
}
