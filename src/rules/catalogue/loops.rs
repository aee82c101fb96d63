//! Loops that stand as statements, to and from calls.

use syn::{Expr, Stmt};

use super::for_loop::ForLoop;
use super::loop_draft::LoopDraft;
use super::parts::{binds, call_statement, is_plain_place, jumps, lone_if, negated, require};
use crate::rules::knowledge::{
    Type, escapes, escapes_only_by_failing, hides_jumps, mentions, root,
};
use crate::rules::site::{Edit, Exit, Rest, Site, inside, range};

/// `list.extend(items);` adds the items one by one.
pub fn extend_to_loop(site: &Site, rest: Rest) -> Option<Edit> {
    let call = call_statement(site, rest.first)?;
    let ("extend", [items]) = call.parts() else {
        return None;
    };
    let (item, held) = (site.ty(items).item(), call.owner.item());
    // `extend` also copies out of references, and a package can teach it other items.
    require(!item.is_reference() && (held == item || held == Type::Unknown))?;
    let mut draft = LoopDraft::over(site, items)?;
    let step = draft.store(&site.operand(call.receiver), call.owner.std_name(), &item)?;
    require(is_plain_place(site, call.receiver) && !draft.shadows(call.receiver))?;
    Some((range(rest.first), draft.around(&step)))
}

/// `for x in source { list.push(f(x)); }` extends the list.
pub fn loop_to_extend(site: &Site, rest: Rest) -> Option<Edit> {
    let each = ForLoop::of(site, rest.first)?;
    let (last, before) = each.body.stmts.split_last()?;
    let call = call_statement(site, last)?;
    let item = match (call.owner.std_name(), call.parts()) {
        ("Vec", ("push", [item]))
        | ("VecDeque", ("push_back", [item]))
        | ("BTreeSet" | "HashSet", ("insert", [item])) => site.operand(item),
        ("BTreeMap" | "HashMap", ("insert", [key, value])) => {
            format!("({}, {})", site.operand(key), site.operand(value))
        }
        _ => return None,
    };
    // `extend` makes room first, so it hashes at other times.
    let kind = call.owner.std_name();
    require(!kind.starts_with("Hash") || site.facts.is_searchable(&call.owner.argument(0), kind))?;
    // The closure drops all but its result before the item is added, and the loop did so after.
    let is_inert = |statement: &Stmt| match statement {
        Stmt::Local(local) => local.init.iter().any(|init| {
            site.facts.is_inert(site.ty(&init.expr)) && site.keeps_inert_temporaries(local)
        }),
        _ => false,
    };
    require(before.iter().all(is_inert) && site.facts.is_inert(&each.item))?;
    require(
        call.arguments
            .iter()
            .all(|part| site.has_inert_temporaries(part)),
    )?;
    require(is_plain_place(site, call.receiver) && !escapes(site.facts, each.body))?;
    let root = root(call.receiver)?;
    let rebinds =
        |statement: &Stmt| matches!(statement, Stmt::Local(local) if mentions(&local.pat, &root));
    require(!mentions(each.pattern, &root) && !before.iter().any(rebinds))?;
    let (pattern, iterator) = (site.text(each.pattern), &each.iterator);
    let before = site.slice(inside(each.body).start..range(last).start);
    let items = match before.trim() {
        "" if item == format!("({pattern})") => iterator.trim_end_matches(".into_iter()").into(),
        "" => format!("{iterator}.map(|{pattern}| {item})"),
        _ => format!("{iterator}.map(|{pattern}| {{{before}{item}\n}})"),
    };
    Some((
        range(rest.first),
        format!("{}.extend({items});", site.operand(call.receiver)),
    ))
}

/// A `for` loop that nothing jumps out of lets the iterator drive.
pub fn loop_to_for_each(site: &Site, rest: Rest) -> Option<Edit> {
    let each = ForLoop::of(site, rest.first)?;
    require(!escapes(site.facts, each.body))?;
    let (pattern, body) = (site.text(each.pattern), site.text(each.body));
    Some((
        range(rest.first),
        format!("{}.for_each(|{pattern}| {body});", each.iterator),
    ))
}

/// A loop that can fail, and the `Ok(())` that ends the function, become `try_for_each`.
pub fn loop_to_try_for_each(site: &Site, rest: Rest) -> Option<Edit> {
    let each = ForLoop::of(site, rest.first)?;
    let ([Stmt::Expr(success, None)], Some(Exit::Return)) = (rest.others, rest.exit) else {
        return None;
    };
    require(site.text(success) == "Ok(())" && escapes_only_by_failing(site.facts, each.body))?;
    require(each.can_stop(site))?;
    require(match each.body.stmts.last()? {
        Stmt::Expr(Expr::If(_) | Expr::Match(_) | Expr::ForLoop(_), None) => {
            site.has_inert_tail(&each.body.stmts)
        }
        Stmt::Expr(_, semicolon) => semicolon.is_some(),
        Stmt::Macro(call) => call.semi_token.is_some(),
        _ => true,
    })?;
    let (pattern, body) = (site.text(each.pattern), site.slice(inside(each.body)));
    let text = format!(
        "{}.try_for_each(|{pattern}| {{{}\nOk(())\n}})",
        each.iterator,
        body.trim_end()
    );
    Some((range(rest.first).start..range(success).end, text))
}

/// `for x in source { if c { … return v; } }` asks `any` or `find`.
pub fn loop_to_search(site: &Site, rest: Rest) -> Option<Edit> {
    let each = ForLoop::of(site, rest.first)?;
    let [only] = &each.body.stmts[..] else {
        return None;
    };
    let branch = lone_if(only).filter(|branch| is_test(site, &branch.cond))?;
    let (test, found) = (&*branch.cond, &branch.then_branch);
    require(matches!(
        found.stmts.last()?,
        Stmt::Expr(Expr::Return(_), _)
    ))?;
    require(!mentions(found, "break") && !mentions(found, "continue"))?;
    require(
        each.can_stop(site) && site.facts.is_inert(&each.item) && !hides_jumps(site.facts, found),
    )?;
    let (iterator, condition) = (&each.iterator, site.operand(test));
    let search = match each.pattern_for(found)?.as_str() {
        "_" => format!("{iterator}.any(|{}| {condition})", each.pattern_for(test)?),
        used => {
            let lent = each.lent_to(site, test)?;
            format!("let Some({used}) = {iterator}.find(|{lent}| {condition})")
        }
    };
    Some((
        range(rest.first),
        format!("if {search} {}", site.text(found)),
    ))
}

/// A loop whose body is an `if`, or starts with `if c { continue; }`, filters its source.
pub fn condition_to_filter(site: &Site, rest: Rest) -> Option<Edit> {
    let each = ForLoop::of(site, rest.first)?;
    let (first, others) = each.body.stmts.split_first()?;
    let branch = lone_if(first).filter(|branch| is_test(site, &branch.cond))?;
    let then = &branch.then_branch;
    let (test, pattern, body) = match (&then.stmts[..], others) {
        // Clippy refuses a loop that always leaves.
        (_, []) if !jumps(then) => (
            site.operand(&branch.cond),
            each.pattern_for(then)?,
            site.text(then),
        ),
        ([Stmt::Expr(Expr::Continue(jump), _)], _) if jump.label.is_none() => (
            negated(site, &branch.cond)?,
            each.pattern_for(&quote::quote!(#(#others)*))?,
            format!(
                "{{{}}}",
                site.slice(range(first).end..inside(each.body).end)
            ),
        ),
        _ => return None,
    };
    // The test would no longer see an item that the body declares.
    require(
        !others
            .iter()
            .any(|statement| matches!(statement, Stmt::Item(_))),
    )?;
    let is_shared =
        |name: &String| mentions(then, name) || others.iter().any(|other| mentions(other, name));
    require(
        !site
            .captured_referents(&branch.cond, each.pattern)
            .iter()
            .any(is_shared),
    )?;
    let lent = each.lent_to(site, &branch.cond)?;
    let text = format!(
        "for {pattern} in {}.filter(|{lent}| {test}) {body}",
        each.iterator
    );
    Some((range(rest.first), text))
}

/// Whether a condition can be the body of a closure.
fn is_test(site: &Site, condition: &Expr) -> bool {
    !binds(condition) && !escapes(site.facts, condition)
}
