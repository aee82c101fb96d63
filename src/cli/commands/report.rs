//! `cargo diversify report`.

use anyhow::{Result, bail};
use camino::Utf8PathBuf;

use super::Context;
use crate::cli::ui;
use crate::domain::{Exit, Problem, wording};
use crate::report::survey::Survey;
use crate::report::{html, markdown};

#[derive(Debug, clap::Args)]
pub struct ReportArgs {
    /// By default, what the extension of `--output` says, else text
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write to this file instead of stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<Utf8PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Html,
    Json,
}

pub fn run(context: &Context, args: &ReportArgs) -> Result<Exit> {
    context.refuse_item_filter("report")?;
    let format = args.format(context.json)?;
    let mut trees = context.trees()?;
    if trees
        .iter()
        .all(|installed| installed.plan.variants.is_empty())
    {
        trees = Some(context.diversified_trees()?)
            .filter(|it| !it.is_empty())
            .unwrap_or(trees);
    }
    let mut surveyed = Vec::new();
    for installed in trees {
        let cluster = context.cluster(installed.package)?;
        surveyed.push((installed, cluster));
    }
    let survey = Survey::of(&surveyed)?;
    let text = match format {
        Format::Text => wording::printable(&survey),
        Format::Markdown => markdown::render(&survey),
        Format::Html => html::render(&survey)? + "\n",
        Format::Json => format!("{:#}\n", survey.json()),
    };
    let Some(file) = &args.output else {
        ui::print(text)?;
        return Ok(Exit::Done);
    };
    file.parent().map_or(Ok(()), fs_err::create_dir_all)?;
    fs_err::write(file, text)?;
    ui::status("Wrote", file);
    if context.json {
        ui::print(format_args!("{:#}\n", survey.json()))?;
    }
    Ok(Exit::Done)
}

impl ReportArgs {
    fn format(&self, json: bool) -> Result<Format> {
        let extension = self.output.as_ref().and_then(|file| file.extension());
        let format = self.format.unwrap_or(match extension {
            Some("md") => Format::Markdown,
            Some("html" | "htm") => Format::Html,
            Some("json") => Format::Json,
            _ if json => Format::Json,
            _ => Format::Text,
        });
        if json && format != Format::Json && self.output.is_none() {
            bail!(
                Problem::new("`--json` and `--format` both want stdout")
                    .help("leave one out, or add `--output FILE`")
                    .exit(Exit::Usage)
            );
        }
        Ok(format)
    }
}
