//! Other ways to make the same change to a standard collection.

use syn::{Expr, Pat};

use super::parts::{Call, call_statement, inlinable, is_plain_place, require};
use crate::rules::knowledge::is_variable;
use crate::rules::site::{Edit, Rest, Site, range};
use crate::syntax::strict::variable;

/// Where equal elements are the same, a stable and an unstable sort agree.
pub fn other_sort(site: &Site, expr: &Expr) -> Option<String> {
    let call = Call::of(site, expr)?;
    let method = match call.method.as_str() {
        "sort" => "sort_unstable",
        // The stable sort allocates.
        "sort_unstable" if !site.is_no_std() => "sort",
        _ => return None,
    };
    let element = call.owner.argument(0);
    require(
        call.owner.is_slice() && site.facts.is_ordered(&element) && site.facts.is_plain(&element),
    )?;
    Some(format!("{}.{method}()", site.operand(call.receiver)))
}

/// Where equal members are the same, `set.insert(x);` may as well replace the old one.
pub fn insert_by_replacing(site: &Site, rest: Rest) -> Option<Edit> {
    let call = call_statement(site, rest.first)?;
    let (kind @ ("BTreeSet" | "HashSet"), ("insert", [member])) =
        (call.owner.std_name(), call.parts())
    else {
        return None;
    };
    require(site.facts.is_plain_key(&call.owner.argument(0), kind))?;
    let (set, member) = (site.operand(call.receiver), site.operand(member));
    Some((range(rest.first), format!("{set}.replace({member});")))
}

/// `map.insert(k, v);` writes over the old value if there is one, and inserts only otherwise.
pub fn overwrite_in_place(site: &Site, rest: Rest) -> Option<Edit> {
    let call = call_statement(site, rest.first)?;
    let (kind @ ("BTreeMap" | "HashMap"), ("insert", [key, value])) =
        (call.owner.std_name(), call.parts())
    else {
        return None;
    };
    require(
        is_plain_place(site, call.receiver)
            && site.facts.is_plain_key(&call.owner.argument(0), kind),
    )?;
    require(site.has_inert_temporaries(key) && site.has_inert_temporaries(value))?;
    let mut lines = String::new();
    // A variable is named twice as it is, unless computing the value could change it.
    let mut once = |argument: &Expr, base: &str, is_stable: bool| {
        if is_stable && variable(argument).is_some() && is_plain_place(site, argument) {
            return site.text(argument);
        }
        let name = site.fresh(base);
        lines += &format!("let {name} = {};\n", site.operand(argument));
        name
    };
    let (key, value) = (
        once(key, "key", site.is_pure(value)),
        once(value, "value", true),
    );
    let (map, held) = (site.operand(call.receiver), site.fresh("held"));
    let insert = format!("{{\n{map}.insert({key}, {value});\n}}");
    let choice = format!(
        "match {map}.get_mut(&{key}) {{\nSome({held}) => *{held} = {value},\nNone => {insert}\n}}"
    );
    Some((range(rest.first), lines + &choice))
}

/// `retain` with a pure test collects what stays into a new collection.
pub fn retain_by_rebuilding(site: &Site, rest: Rest) -> Option<Edit> {
    let call = call_statement(site, rest.first)?;
    let ("retain", [test]) = call.parts() else {
        return None;
    };
    let (test, kind) = (inlinable(site, test)?, call.owner.std_name());
    let is_list = matches!(kind, "Vec" | "VecDeque");
    require(is_list || site.facts.is_plain_key(&call.owner.argument(0), kind))?;
    require(
        call.owner.is_collection() && site.facts.is_inert(&call.owner) && site.is_pure(&test.body),
    )?;
    require(is_plain_place(site, call.receiver) && *site.ty(call.receiver) == call.owner)?;
    let is_whole = |input: &Pat| is_variable(input) || matches!(input, Pat::Wild(_));
    let pattern = match Vec::from_iter(&test.inputs)[..] {
        [member] => site.text(member),
        [Pat::Reference(key), Pat::Wild(_)] => format!("&({}, _)", site.text(&key.pat)),
        [key, value] if [key, value].into_iter().all(is_whole) => {
            format!("({}, {})", site.text(key), site.text(value))
        }
        _ => return None,
    };
    let (collection, test) = (site.operand(call.receiver), site.text(&test.body));
    let old = format!("{}::mem::take(&mut {collection})", site.core());
    let text = format!("{collection} = {old}.into_iter().filter(|{pattern}| {test}).collect();");
    Some((range(rest.first), text))
}
