//! The rules. Each is one function that returns new text, or `None` where it is not sure.
//!
//! To add one, write the function, list it below and in `docs/rules.md`, and give it cases in
//! `../tests/cases.rs.in`.

mod branches;
mod chains;
mod conditions;
mod for_loop;
mod guards;
mod lookups;
mod loop_draft;
mod loops;
mod numbers;
mod options;
mod parts;
mod updates;

use syn::Expr;

use super::site::{Edit, Rest, Site};

pub struct Rule {
    pub name: &'static str,
    pub form: Form,
    /// The optimiser seldom undoes it. The others mostly change how the function reads.
    pub is_lasting: bool,
    /// Its output can stand in a `const fn`.
    pub is_const: bool,
}

#[derive(Clone, Copy)]
pub enum Form {
    Expression(fn(&Site, &Expr) -> Option<String>),
    Statements(fn(&Site, Rest) -> Option<Edit>),
}

macro_rules! rule {
    ($form:ident $module:ident::$name:ident $(, $flag:ident)*) => {
        Rule { $($flag: true,)* ..Rule::new(stringify!($name), Form::$form($module::$name)) }
    };
}

/// The families are in the order in which they apply. A candidate takes at most one rule of each family.
pub const FAMILIES: &[&[Rule]] = &[
    &[
        rule!(Statements numbers::count_if_it_fits, is_lasting, is_const),
        rule!(Expression numbers::count_by_flag, is_lasting),
        rule!(Expression numbers::count_by_wrapping, is_lasting),
    ],
    &[
        rule!(Statements numbers::extremum_to_branch, is_lasting),
        rule!(Statements numbers::branch_to_extremum, is_lasting),
    ],
    &[
        rule!(Statements numbers::count_by_condition, is_lasting),
        rule!(Statements numbers::store_by_choice, is_lasting, is_const),
    ],
    &[rule!(Statements numbers::take_flag, is_lasting)],
    &[
        rule!(Statements loops::condition_to_filter, is_lasting),
        rule!(Statements loops::loop_to_search, is_lasting),
    ],
    &[
        rule!(Statements loops::extend_to_loop, is_lasting),
        rule!(Statements loops::loop_to_extend, is_lasting),
        rule!(Statements loops::loop_to_for_each, is_lasting),
    ],
    &[rule!(Statements loops::loop_to_try_for_each, is_lasting)],
    &[
        rule!(Expression chains::chain_to_loop, is_lasting),
        rule!(Expression chains::search_backwards, is_lasting),
    ],
    &[rule!(Statements chains::search_before_branch, is_lasting)],
    &[rule!(Statements guards::merge_guards, is_const)],
    &[rule!(Expression conditions::compare_as_tuples)],
    &[
        rule!(Expression conditions::reverse_operands, is_lasting, is_const),
        rule!(Expression conditions::evaluate_eagerly, is_lasting, is_const),
    ],
    &[rule!(Statements guards::split_guard, is_const)],
    &[
        rule!(Expression options::combinator_to_match),
        rule!(Expression options::match_to_combinator),
    ],
    &[rule!(Statements options::combinator_to_question_mark)],
    &[
        rule!(Statements guards::nest_guards, is_const),
        rule!(Statements guards::chain_guards, is_const),
        rule!(Statements guards::branch_to_guard, is_const),
    ],
    &[rule!(Expression branches::decision_table, is_lasting, is_const)],
    &[rule!(Expression branches::swap_branches, is_const)],
    &[rule!(Expression branches::comparison_to_cmp)],
    &[rule!(Expression branches::if_let_to_match, is_const)],
    &[rule!(Expression branches::reverse_arms, is_const)],
    &[rule!(Expression conditions::equality_to_pattern)],
    &[
        rule!(Expression lookups::look_up_from_above, is_lasting),
        rule!(Expression lookups::look_up_from_below, is_lasting),
    ],
    &[rule!(Expression lookups::end_by_iterator, is_lasting)],
    &[
        rule!(Expression lookups::empty_without_first, is_lasting),
        rule!(Expression lookups::empty_without_last, is_lasting),
    ],
    &[rule!(Expression lookups::relate_by_members, is_lasting)],
    &[rule!(Expression lookups::contains_backwards, is_lasting)],
    &[rule!(Expression updates::other_sort, is_lasting)],
    &[rule!(Statements updates::insert_by_replacing, is_lasting)],
    &[rule!(Statements updates::overwrite_in_place, is_lasting)],
    &[rule!(Statements updates::retain_by_rebuilding, is_lasting)],
];

impl Rule {
    const fn new(name: &'static str, form: Form) -> Self {
        Self {
            name,
            form,
            is_lasting: false,
            is_const: false,
        }
    }
}
