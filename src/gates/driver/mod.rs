//! Drivers: which of them may run, and the package as it is with those in it.

pub(super) mod seals;

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;
use ra_ap_syntax::ast::{self, AstNode, HasModuleItem};

use self::seals::Seals;
use super::witness::staging::{Observed, Stage, Test};
use super::witness::{admission, adoption, complaint};
use crate::domain::{Digest, Driver, ItemId};
use crate::items::{Inventory, Item, cfg};
use crate::lab::{DRIVING_VARIABLE, DriverModule, Subject};
use crate::probe;
use crate::syntax::{self, splice, text};
use crate::workspace::{Edition, Package};

/// The first could lift the seals. After the second, a state is one that a panic left half made.
const REFUSED_WORDS: [&str; 2] = ["deprecated", "catch_unwind"];

/// Drivers that have passed `vet`.
#[derive(Default)]
pub struct Drivers {
    pub all: Vec<Driver>,
    /// There is none without a driver.
    inventory: Option<Inventory>,
    modules: Vec<DriverModule>,
}

impl Drivers {
    pub fn new(package: &Package, inventory: &Inventory, drivers: Vec<Driver>) -> Self {
        let all = drivers.into_iter().unique_by(Driver::id);
        let all = all.sorted_by_key(Driver::id).collect_vec();
        let module = |driver: &Driver| DriverModule {
            id: driver.id(),
            file: driver.file.clone(),
            root: package.roots[inventory.files[&driver.file].root]
                .file
                .clone(),
        };
        let modules = all.iter().map(module).collect_vec();
        let ends = all.iter().zip(&modules).map(|(driver, module)| {
            let code = dormant(&driver.code, inventory.edition);
            let end = format!("\n{}\n", adoption::module(&module.name(), &code));
            (driver.file.as_path(), end)
        });
        Self {
            inventory: (!all.is_empty()).then(|| inventory.extended(ends)),
            all,
            modules,
        }
    }

    /// It stands for them in the key of a verdict.
    pub fn digest(&self) -> Digest {
        Digest::of((self.all.iter()).flat_map(|it| [it.file.as_str(), &it.code]))
    }

    /// The subject whose tests include these drivers.
    pub fn join<'a>(&'a self, subject: Subject<'a>) -> Subject<'a> {
        Subject {
            inventory: self.inventory.as_ref().unwrap_or(subject.inventory),
            drivers: &self.modules,
            ..subject
        }
    }
}

/// Says for each driver why it may not be used, if so. The first line of a reason can stand alone.
pub fn vet(subject: Subject, drivers: &[&Driver]) -> Result<Vec<Result<(), String>>> {
    let seals = Seals::of(subject);
    let constructors = seals.constructors();
    let admit = |(number, driver): (usize, &&'_ Driver)| {
        admit(subject.inventory, &constructors, driver).map(|item| (number, item))
    };
    let admitted = drivers.iter().enumerate().map(admit).collect_vec();
    let tests = admitted.iter().flatten().map(|&(number, item)| Test {
        number,
        item,
        code: &drivers[number].code,
    });
    let mut observed = Stage::sealed(subject, seals)?.observe(&tests.collect_vec(), None)?;
    let conclude = |it: Result<(usize, &Item), String>| match observed.remove(&it?.0) {
        Some(Observed::Passed) => Ok(()),
        other => Err(complaint(other, "the reference")),
    };
    Ok(admitted.into_iter().map(conclude).collect())
}

/// Says which of `items` each of the drivers calls. They have passed `vet`.
pub fn trace(
    subject: Subject,
    drivers: &[&Driver],
    items: &[&Item],
) -> Result<Vec<BTreeSet<ItemId>>> {
    let owned = drivers.iter().copied().cloned().collect();
    let alone = Drivers::new(subject.package, subject.inventory, owned);
    let reached = probe::reached_by_drivers(alone.join(subject), items)?;
    let of = |driver: &&Driver| reached.get(&driver.id()).cloned();
    Ok(drivers
        .iter()
        .map(of)
        .map(Option::unwrap_or_default)
        .collect())
}

/// Returns an item of the driver's file.
fn admit<'a>(
    inventory: &'a Inventory,
    constructors: &BTreeSet<String>,
    driver: &Driver,
) -> Result<&'a Item, String> {
    let Driver { file, code } = driver;
    let item = (inventory.items_in(file).first())
        .ok_or_else(|| format!("its file, {file}, holds no function of the package"))?;
    admission::check(inventory, item, code)?;
    let tokens = text::tokens(code);
    let mut words = tokens.iter().filter_map(|it| it.word());
    if let Some(word) = words.find(|it| REFUSED_WORDS.contains(it)) {
        return Err(format!("the test is refused: it uses `{word}`"));
    }
    match seals::find_constructor(code, inventory.edition, constructors) {
        Some(name) => Err(format!(
            "the test is refused: it could make a `{name}` from private fields"
        )),
        None => Ok(item),
    }
}

/// Makes the test return at once unless its own suite runs it. `#[ignore]` would not do, as the
/// user's arguments may include such tests.
fn dormant(code: &str, edition: Edition) -> String {
    let start = syntax::parse(code, edition).ok().and_then(|file| {
        let mut functions = file
            .items()
            .filter_map(|it| ast::Fn::cast(it.syntax().clone()));
        let body = functions
            .find(|it| cfg::is_test_code(it.syntax()))?
            .body()?;
        Some(syntax::bytes(body.stmt_list()?.l_curly_token()?.text_range()).end)
    });
    let check =
        format!(" if self::__std::env::var_os({DRIVING_VARIABLE:?}).is_none() {{ return; }}");
    let edits = Vec::from_iter(start.map(|at| (at..at, check)));
    splice(code, edits) + "\nextern crate std as __std;"
}
