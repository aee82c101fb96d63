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
    cli::main()
}
