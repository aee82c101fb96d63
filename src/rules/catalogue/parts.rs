//! Shapes of code that several rules look for or write.

use quote::ToTokens;
use syn::{BinOp, Block, Expr, ExprClosure, ExprIf, Pat, Stmt, UnOp};

use crate::rules::knowledge::{Type, escapes, is_place};
use crate::rules::site::Site;
use crate::syntax::strict::name;

/// A method call that no trait of the package can intercept.
pub struct Call<'a> {
    pub receiver: &'a Expr,
    pub method: String,
    pub arguments: Vec<&'a Expr>,
    /// What the receiver is, under any references.
    pub owner: Type,
    /// The type after `collect` or `sum`, as written.
    pub result: Option<String>,
}

impl<'a> Call<'a> {
    pub fn of(site: &Site, expr: &'a Expr) -> Option<Self> {
        let Expr::MethodCall(call) = expr else {
            return None;
        };
        let method = name(&call.method);
        let keeps_types = call.turbofish.is_none() || method == "collect" || method == "sum";
        (keeps_types && !site.facts.may_shadow(&method)).then(|| Self {
            receiver: &call.receiver,
            method,
            arguments: call.args.iter().collect(),
            owner: site.ty(&call.receiver).peeled().clone(),
            result: call.turbofish.as_ref().map(|list| site.text(&list.args)),
        })
    }

    pub fn parts(&self) -> (&str, &[&'a Expr]) {
        (&self.method, &self.arguments)
    }
}

pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// A closure whose body can take its place.
pub fn inlinable<'a>(site: &Site, expr: &'a Expr) -> Option<&'a ExprClosure> {
    let Expr::Closure(closure) = expr else {
        return None;
    };
    let is_plain = closure.capture.is_none()
        && closure.asyncness.is_none()
        && closure.output == syn::ReturnType::Default
        && !closure
            .inputs
            .iter()
            .any(|input| matches!(input, Pat::Type(_)));
    (is_plain && !escapes(site.facts, &closure.body)).then_some(closure)
}

pub fn same(one: &impl ToTokens, other: &impl ToTokens) -> bool {
    one.to_token_stream().to_string() == other.to_token_stream().to_string()
}

/// The `x` of `&x`.
pub fn borrowed(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Reference(inner) if inner.mutability.is_none() => Some(&inner.expr),
        _ => None,
    }
}

/// The `x` of `{ x }`, or the expression itself.
pub fn unbraced(expr: &Expr) -> &Expr {
    match expr {
        Expr::Block(inner) if inner.label.is_none() => value(&inner.block).map_or(expr, unbraced),
        _ => expr,
    }
}

pub fn value(block: &Block) -> Option<&Expr> {
    match &block.stmts[..] {
        [Stmt::Expr(only, None)] => Some(only),
        _ => None,
    }
}

/// An `if` statement without `else`.
pub fn lone_if(statement: &Stmt) -> Option<&ExprIf> {
    match statement {
        Stmt::Expr(Expr::If(branch), _) if branch.else_branch.is_none() => Some(branch),
        _ => None,
    }
}

/// Whether it ends in a jump.
pub fn jumps(block: &Block) -> bool {
    matches!(
        block.stmts.last(),
        Some(Stmt::Expr(
            Expr::Return(_) | Expr::Continue(_) | Expr::Break(_),
            _
        ))
    )
}

pub fn else_of(branch: &ExprIf) -> Option<&Expr> {
    branch.else_branch.as_ref().map(|(_, rest)| &**rest)
}

/// The method call that is a whole statement, so that its result is dropped.
pub fn call_statement<'a>(site: &Site, statement: &'a Stmt) -> Option<Call<'a>> {
    match statement {
        Stmt::Expr(expr, Some(_)) => Call::of(site, expr),
        _ => None,
    }
}

/// Whether naming it runs no code, so that it can be named again.
pub fn is_plain_place(site: &Site, expr: &Expr) -> bool {
    is_place(expr) && site.is_pure(expr)
}

/// Whether a condition binds variables.
pub fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(both) => binds(&both.left) || binds(&both.right),
        _ => false,
    }
}

/// The operands of `a && b && c`, where `op` is `&&`.
pub fn operands(expr: &Expr, op: BinOp) -> Vec<&Expr> {
    match expr {
        Expr::Binary(both) if both.op == op => {
            [operands(&both.left, op), vec![&*both.right]].concat()
        }
        _ => vec![expr],
    }
}

/// The opposite condition, as a person would write it.
pub fn negated(site: &Site, condition: &Expr) -> Option<String> {
    match condition {
        Expr::Let(_) => None,
        Expr::Paren(inner) => negated(site, &inner.expr),
        Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) => Some(site.operand(&not.expr)),
        Expr::Binary(both) => {
            let (left, right) = (&*both.left, &*both.right);
            // `!(a < b)` is `a >= b` only in a total order.
            let is_total = || site.facts.is_ordered(&site.compared(left, right));
            let op = match both.op {
                BinOp::And(_) => {
                    return Some(format!(
                        "({} || {})",
                        negated(site, left)?,
                        negated(site, right)?
                    ));
                }
                BinOp::Or(_) => {
                    return Some(format!(
                        "({} && {})",
                        negated(site, left)?,
                        negated(site, right)?
                    ));
                }
                BinOp::Eq(_) | BinOp::Ne(_) if site.facts.defines_function("ne") => return None,
                BinOp::Eq(_) => "!=",
                BinOp::Ne(_) => "==",
                BinOp::Lt(_) => is_total().then_some(">=")?,
                BinOp::Le(_) => is_total().then_some(">")?,
                BinOp::Gt(_) => is_total().then_some("<=")?,
                BinOp::Ge(_) => is_total().then_some("<")?,
                _ => return Some(format!("(!{})", site.operand(condition))),
            };
            Some(format!(
                "({} {op} {})",
                site.operand(left),
                site.operand(right)
            ))
        }
        _ => {
            let call = Call::of(site, condition);
            let opposite = call.as_ref().and_then(|call| match call.method.as_str() {
                "is_some" => Some((call, "Option", "is_none")),
                "is_none" => Some((call, "Option", "is_some")),
                "is_ok" => Some((call, "Result", "is_err")),
                "is_err" => Some((call, "Result", "is_ok")),
                _ => None,
            });
            let Some((call, owner, method)) = opposite else {
                return Some(format!("(!{})", site.operand(condition)));
            };
            // Clippy accepts no other negation of these, so an unknown type has none.
            require(call.owner.std_name() == owner)?;
            Some(format!("{}.{method}()", site.operand(call.receiver)))
        }
    }
}
