//! `cargo diversify`: distinct replicas of a consensus protocol from one source tree.

mod blank;
mod cli;
mod domain;
mod gates;
mod items;
mod lab;
mod layout;
mod machine;
mod pipeline;
mod probe;
mod report;
mod rules;
mod share;
mod sources;
mod store;
mod syntax;

mod workspace;

fn main() -> std::process::ExitCode {
    lab::run_as_wrapper().unwrap_or_else(|| syntax::strict::on_deep_stack(cli::main))
}
