//! The prompt's templates: ours, or the user's in their place.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};

use crate::domain::{Digest, Exit, Problem};
use crate::sources::model::ModelOptions;

pub const RULES: &str = "rules.md";
pub const CONTEXT: &str = "context.md";
pub const TASK: &str = "task.md";
const STRATEGIES: &str = "strategies.txt";

const BUILT_IN: [(&str, &str); 10] = {
    macro_rules! with_text {
        ($($name:literal),*) => {
            [$(($name, include_str!(concat!("../../../../templates/prompts/", $name)))),*]
        };
    }
    with_text!(
        "rules.md",
        "context.md",
        "task.md",
        "strategies.txt",
        "arbiter-rules.md",
        "arbiter-task.md",
        "proof-rules.md",
        "proof-task.md",
        "driver-rules.md",
        "driver-task.md"
    )
};

pub struct Templates {
    /// It has no loader, so a template can include no file.
    engine: Environment<'static>,
    /// There is always at least one.
    strategies: Vec<String>,
    /// It covers the user's templates alone, as a new release of ours is no reason to pay again.
    pub digest: Digest,
    /// This is the same for the templates of rulings, proofs and drivers, which `digest` leaves out.
    pub dispute_digest: Digest,
}

impl Templates {
    pub fn load(options: &ModelOptions, workspace_root: &Utf8Path) -> Result<Self> {
        let replacements = match &options.prompts {
            Some(dir) if options.prompts_typed => read(dir)?,
            Some(dir) => read(&within(workspace_root, dir)?)?,
            None => Vec::new(),
        };
        let mut engine = Environment::new();
        engine.set_syntax(SyntaxConfig::builder().trim_blocks(true).build()?);
        engine.set_auto_escape_callback(|_| AutoEscape::None);
        engine.set_undefined_behavior(UndefinedBehavior::Strict);
        let mut strategies = Vec::new();
        for (name, built_in) in BUILT_IN {
            let replacement = replacements.iter().find(|(other, _)| *other == name);
            let text = replacement
                .map_or(built_in, |(_, text)| text)
                .replace("\r\n", "\n");
            if name == STRATEGIES {
                let paragraphs = text.split("\n\n").map(|it| it.trim().to_owned());
                strategies.extend(paragraphs.filter(|it| !it.is_empty()));
            } else {
                engine.add_template_owned(name, text).map_err(faulty)?;
            }
        }
        let is_authors = |name| [RULES, CONTEXT, TASK, STRATEGIES].contains(name);
        let (authors, others) = replacements.iter().partition(|(name, _)| is_authors(name));
        let digest = |files: Vec<&(&str, String)>| {
            Digest::of(files.iter().flat_map(|(name, text)| [*name, text]))
        };
        Ok(Self {
            engine,
            strategies,
            digest: digest(authors),
            dispute_digest: digest(others),
        })
    }

    pub fn render(&self, name: &str, variables: &Value) -> Result<String, Problem> {
        let template = self.engine.get_template(name).map_err(faulty)?;
        let text = template.render(variables).map_err(faulty)?;
        Ok(text.trim().to_owned())
    }

    /// Differs between the variants of one attempt and between the attempts of one variant, as
    /// long as there are strategies enough.
    pub fn strategy(&self, start: usize, variant: usize, attempt: usize) -> &str {
        let count = self.strategies.len();
        let visits_all = |stride: &usize| !count.is_multiple_of(*stride);
        let stride = [3, 5, 7].into_iter().find(visits_all).unwrap_or(1);
        &self.strategies[(start + variant + attempt * stride) % count]
    }
}

/// A key comes from the repository, which must not be able to name the user's other files.
fn within(root: &Utf8Path, dir: &Utf8Path) -> Result<Utf8PathBuf> {
    let real_root = root.canonicalize_utf8()?;
    let real = root.join(dir).canonicalize_utf8().ok();
    real.filter(|real| real.starts_with(real_root))
        .ok_or_else(|| {
            Problem::new(format!(
                "the key `prompts` names `{dir}`, which is no folder of the workspace"
            ))
            .note("the key is relative to the workspace's root")
            .help("pass `--prompts` to use templates from elsewhere")
            .into()
        })
}

fn read(dir: &Utf8Path) -> Result<Vec<(&'static str, String)>> {
    let mut found = Vec::new();
    for (name, _) in BUILT_IN {
        let path = dir.join(name);
        let Ok(metadata) = path.symlink_metadata() else {
            continue;
        };
        if !metadata.is_file() {
            let problem = Problem::new("a prompt template must be a plain file")
                .in_file(path)
                .note("a link could send any file on this machine to the model");
            return Err(problem.help("copy the file into the folder").into());
        }
        let text = fs_err::read_to_string(&path)?;
        if text.trim().is_empty() {
            let problem = Problem::new("a prompt template is empty").in_file(path);
            return Err(problem.help("delete it to use the built-in one").into());
        }
        found.push((name, text));
    }
    if found.is_empty() {
        let names = BUILT_IN.map(|(name, _)| name).join(", ");
        let problem = Problem::new(format!("`{dir}` holds no prompt template"));
        let help = format!("add any of {names}");
        return Err(problem.help(help).exit(Exit::Usage).into());
    }
    Ok(found)
}

fn faulty(error: minijinja::Error) -> Problem {
    Problem::new(format!("a prompt template is faulty: {error}"))
        .help("docs/prompts.md lists the templates' variables")
}
