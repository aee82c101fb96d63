//! Writes a disagreement as a test that makes the call, and expects the candidate's outcome at the
//! places where the two differ. Everything here returns `None` for what Rust cannot say from the
//! item's module.

mod expectation;
mod expression;

use itertools::Itertools;
use ra_ap_syntax::ast::{self, HasGenericParams};

use self::expectation::Expectations;
use self::expression::Scope;
use crate::domain::protocol::{Data, DataField, Form, Values};
use crate::items::{Item, Owner};
use crate::lab::Subject;
use crate::syntax;

/// The name of the variable that holds `self`.
const RECEIVER: &str = "receiver";

pub fn write(subject: Subject, item: &Item, values: &Values) -> Option<String> {
    let syntax = item.function.syntax(subject.inventory.edition);
    let is_generic = syntax.generic_param_list().is_some()
        || item.function.signature().contains("impl ")
        || item
            .owner
            .block()
            .is_some_and(|it| it.header.starts_with("impl<"));
    let scope = Scope::new(subject, item, is_generic);
    if syntax.unsafe_token().is_some() {
        return None;
    }
    let (mut lines, call) = call(&scope, item, &syntax, fields(&values.input)?)?;
    let result = syntax.ret_type().map_or(String::new(), |it| it.to_string());
    match &values.candidate {
        None => lines.extend([
            format!("let call = std::panic::AssertUnwindSafe(move || {{ let _ = {call}; }});"),
            "assert!(std::panic::catch_unwind(call).is_err(), \"it must panic\");".to_owned(),
        ]),
        Some(candidate) => {
            let mut expectations = Expectations::new(&scope, &result);
            match &values.reference {
                Some(reference) => {
                    expectations.of_outcomes(fields(reference)?, fields(candidate)?)?
                }
                // It is enough that the call returns.
                None => _ = expectations.of_result(&fields(candidate)?.first()?.data),
            }
            let binding = if expectations.reads_result {
                "let result = "
            } else if result.is_empty() {
                ""
            } else {
                "let _ = "
            };
            lines.push(format!("{binding}{call};"));
            lines.extend(expectations.lines);
        }
    }
    let name = syntax::unraw(&item.ident);
    let body = lines.iter().map(|line| format!("    {line}\n")).join("");
    Some(format!(
        "#[test]\nfn {name}_has_the_expected_outcome() {{\n{body}}}\n"
    ))
}

/// A `let` for each argument, and the call that passes them.
fn call(
    scope: &Scope,
    item: &Item,
    syntax: &ast::Fn,
    arguments: &[DataField],
) -> Option<(Vec<String>, String)> {
    let list = syntax.param_list()?;
    let receiver = list.self_param().map(|it| match it.kind() {
        _ if it.ty().is_some() => None,
        ast::SelfParamKind::MutRef => Some("&mut "),
        ast::SelfParamKind::Owned | ast::SelfParamKind::Ref => Some(""),
    });
    let borrows = receiver
        .into_iter()
        .chain(list.params().map(|it| borrow(&it.ty()?)));
    let (mut lines, mut passed) = (Vec::new(), Vec::new());
    for (argument, borrow) in arguments.iter().zip(borrows) {
        let (name, borrow) = (variable(&argument.name), borrow?);
        let mutable = borrow.strip_prefix('&').unwrap_or_default();
        lines.push(format!(
            "let {mutable}{name} = {};",
            scope.expression(&argument.data)?
        ));
        passed.push(format!("{borrow}{name}"));
    }
    let callee = match &item.owner {
        _ if receiver.is_some() => {
            passed.remove(0);
            format!("{RECEIVER}.")
        }
        Owner::Free => "super::".to_owned(),
        Owner::Inherent(block) | Owner::TraitImpl(block) => format!("{}::", block.name.as_ref()?),
        Owner::TraitDefault(_) => return None,
    };
    Some((
        lines,
        format!("{callee}{}({})", item.ident, passed.join(", ")),
    ))
}

/// What goes before a variable to pass it as this type.
fn borrow(written: &ast::Type) -> Option<&'static str> {
    let (borrow, target) = match written {
        ast::Type::RefType(it) if it.mut_token().is_some() => ("&mut ", it.ty()?),
        ast::Type::RefType(it) => ("&", it.ty()?),
        _ => ("", written.clone()),
    };
    (!expression::hides_a_wrapper(&target.to_string())).then_some(borrow)
}

fn variable(argument: &str) -> &str {
    match argument {
        "self" => RECEIVER,
        "result" => "result_so_far",
        _ => argument.trim_start_matches("__"),
    }
}

fn fields(data: &Data) -> Option<&[DataField]> {
    match &data.form {
        Form::Composite(.., fields) => Some(fields),
        _ => None,
    }
}
