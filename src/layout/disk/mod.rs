//! What a package held when it was read, in the detail that keeping its bytes takes.

pub mod footprint;

use std::collections::BTreeMap;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use self::footprint::Footprint;
use crate::domain::{Digest, Problem, Variant};
use crate::items::addition::{self, Kind};
use crate::items::{Function, Inventory};
use crate::layout::format::lock::Lock;
use crate::layout::format::site::{Form, Site};
use crate::layout::format::variant_file::{FiledFn, VariantFile};
use crate::layout::format::{comment, manifest, mirror};
use crate::syntax::{Invalid, Lines, text};
use crate::workspace::{Package, Workspace};

#[derive(Debug)]
pub struct Disk {
    pub footprint: Footprint,
    /// It is empty when the package has none.
    pub lock: Lock,
    pub manifest: String,
    pub variant_files: BTreeMap<Utf8PathBuf, VariantFile>,
    pub unparsed: BTreeMap<Utf8PathBuf, Invalid>,
    additions: BTreeMap<Utf8PathBuf, Vec<Inserted>>,
}

/// A function of a variant file: the file, and its index there.
pub type Position = (Utf8PathBuf, usize);

/// An addition, placed in the reference.
#[derive(Debug)]
pub struct Inserted {
    pub kind: Kind,
    pub variant: Variant,
    pub offset: usize,
    /// It includes the space that came with the addition.
    pub text: String,
    /// Its canonical text.
    pub key: String,
    pub line: usize,
}

/// A body of the plan, as it is on disk.
#[derive(Debug)]
pub struct StoredBody {
    pub place: Position,
    /// The function in the reference's scope, before any rename is followed.
    pub function: Function,
    /// The fingerprint that the lock has for it.
    pub judged: Digest,
    /// The digest that the lock has for the comments that it came with.
    pub comments: Option<Digest>,
    /// The name of its macro, or of the method that is forwarded to.
    pub helper: Option<(Form, String)>,
}

impl Disk {
    pub fn read(workspace: &Workspace, package: &Package, inventory: &Inventory) -> Result<Self> {
        let mut footprint = Footprint::find(workspace, package)?;
        for (file, source) in &inventory.files {
            let on_disk = footprint::read(workspace, file)?.unwrap_or_default();
            if on_disk != source.reference.text {
                if addition::strip(&on_disk).text != source.reference.text {
                    return Err(changed_meanwhile(file).into());
                }
                // Additions in a file that another package owns are that package's.
                if mirror::is_inside(package, file) {
                    footprint.note_source(file.clone(), on_disk);
                }
            }
        }
        let (mut variant_files, mut unparsed) = (BTreeMap::new(), BTreeMap::new());
        for (path, text) in footprint
            .files_of_bodies()
            .map(|(path, _, text)| (path, text))
        {
            match VariantFile::parse(text.to_owned(), package.edition) {
                Ok(file) => drop(variant_files.insert(path.clone(), file)),
                Err(invalid) => drop(unparsed.insert(path.clone(), invalid)),
            }
        }
        let mut lock = footprint.lock(package)?.unwrap_or_default();
        lock.choose(|slot, record| {
            let file = variant_files.get(&package.dir.join(&record.file));
            let is_filed = file
                .is_some_and(|file| file.entries.iter().any(|it| it.fingerprint == record.body));
            let is_current = inventory
                .item(&slot.item)
                .is_some_and(|it| it.fingerprint == record.reference);
            (is_filed, is_current)
        });
        let sources = footprint.sources.iter();
        let additions = sources.map(|(file, text)| (file.clone(), inserted(text)));
        Ok(Self {
            additions: additions.collect(),
            lock,
            manifest: footprint::read(workspace, &package.manifest())?.unwrap_or_default(),
            footprint,
            variant_files,
            unparsed,
        })
    }

    pub fn additions(&self, file: &Utf8Path) -> &[Inserted] {
        self.additions.get(file).map_or(&[], Vec::as_slice)
    }

    pub fn variant_of(&self, variant_file: &Utf8Path) -> Variant {
        self.footprint.variant_files[variant_file].0
    }

    /// `function`, below the comments that stand around the function at `place`.
    pub fn with_comments(&self, (file, index): &Position, function: &str) -> String {
        let comments = self.variant_files[file].comments_around(*index).into_iter();
        let mut lines = comments
            .map(comment::above_function)
            .chain([text::dedent(function)]);
        text::with_newline(&(lines.join("\n") + "\n"), "\n")
    }

    /// Points `problem` at a function of a variant file.
    pub fn at(&self, place: &Position, problem: Problem) -> Problem {
        problem.at(&place.0, self.line(place))
    }

    pub fn entry(&self, (file, index): &Position) -> &FiledFn {
        &self.variant_files[file].entries[*index]
    }

    pub fn line(&self, place: &Position) -> usize {
        self.variant_files[&place.0].line(self.entry(place).function_range.start)
    }

    /// Whether the user changed the manifest. A run on another member may change our features in it.
    pub fn manifest_differs(&self, now: &str) -> bool {
        let without = |text: String, name: String| manifest::set(&text, &name, None).ok();
        let bare = |text: &str| manifest::our_names().try_fold(text.to_owned(), without);
        now != self.manifest && bare(now) != bare(&self.manifest)
    }
}

impl StoredBody {
    pub fn helper_name(&self, site: &Site) -> Option<String> {
        let (form, name) = self.helper.as_ref()?;
        (*form == site.form).then(|| name.clone())
    }

    /// Whether its text means in `site` what it meant where it is.
    pub fn is_in_place(&self, site: &Site) -> bool {
        let form = self.helper.as_ref().map(|(form, _)| *form);
        self.place.0 == site.home && form == site.has_helper().then_some(site.form)
    }
}

pub fn changed_meanwhile(file: &Utf8Path) -> Problem {
    Problem::new(format!("`{file}` changed while this command ran"))
        .in_file(file)
        .help("run the command again: it keeps your edit, and reuses what it has judged")
}

impl Inserted {
    pub fn is_outer_attribute(&self) -> bool {
        self.kind.is_attribute() && !self.key.starts_with("# !")
    }
}

fn inserted(text: &str) -> Vec<Inserted> {
    let lines = Lines::of(text);
    let mut removed = 0;
    let additions = addition::find(text).into_iter().map(|addition| {
        let offset = addition.extent.start - removed;
        removed += addition.extent.len();
        Inserted {
            kind: addition.kind,
            variant: addition.variant,
            offset,
            line: lines.number(addition.range.start),
            key: text::canonical(&text[addition.range]),
            text: text[addition.extent].to_owned(),
        }
    });
    additions.collect()
}
