//! `cargo diversify`: distinct replicas of a consensus protocol from one source tree.

mod blank;
mod cli;
mod commands;
mod digest;
mod gates;
mod items;
mod lab;
mod layout;
mod machine;
mod pipeline;
mod problem;
mod report;
mod settings;
mod sources;
mod syntax;
mod ui;
mod variant;
mod workspace;

fn main() -> std::process::ExitCode {
    lab::run_as_wrapper().unwrap_or_else(|| gates::syntax::on_deep_stack(cli::main))
}
