//! A PBFT key-value replica and its client, over TCP on loopback.

mod bench;
mod client;
mod cluster;
mod frame;
mod server;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use cluster::Cluster;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
usage: pbft-replica init DIR            write keys and free ports for four replicas and a client
       pbft-replica serve DIR ID [--until-stdin-closes]
       pbft-replica client DIR get KEY | put KEY VALUE | delete KEY | add KEY AMOUNT
       pbft-replica status DIR ID       print a replica's variant, view, progress and state digest
       pbft-replica forge DIR SEQUENCE  send an unsigned, empty proposal, which must be refused
       pbft-replica bench               take a cluster in memory through some requests
       pbft-replica variant             print what this binary was built as";

/// What this binary was built as. The `reference` feature overrides every variant.
const VARIANT: &str = if cfg!(feature = "reference") {
    "reference"
} else if cfg!(feature = "variant_a") {
    "variant_a"
} else if cfg!(feature = "variant_b") {
    "variant_b"
} else if cfg!(feature = "variant_c") {
    "variant_c"
} else {
    "reference"
};

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let words: Option<Vec<&str>> = arguments.iter().map(|it| it.to_str()).collect();
    let output = match *words.ok_or("an argument is not UTF-8")? {
        ["init", folder] => return Cluster::create(Path::new(folder)),
        ["serve", folder, id] => return server::serve(&load(folder)?, parse_id(id)?),
        ["serve", folder, id, "--until-stdin-closes"] => {
            exit_when_stdin_closes();
            return server::serve(&load(folder)?, parse_id(id)?);
        }
        ["client", folder, ref words @ ..] => {
            let operation = pbft::Operation::parse(words)
                .map_err(|_| format!("that is not an operation\n{USAGE}"))?;
            client::submit(&load(folder)?, operation)?
        }
        ["status", folder, id] => client::status(&load(folder)?, parse_id(id)?)?,
        ["forge", folder, sequence] => return client::forge(&load(folder)?, sequence.parse()?),
        ["bench"] => return bench::run(),
        ["variant"] => VARIANT.to_owned(),
        ["--help" | "-h"] => USAGE.to_owned(),
        _ => return Err(format!("unknown command\n{USAGE}").into()),
    };
    Ok(writeln!(std::io::stdout(), "{output}")?)
}

fn load(folder: &str) -> Result<Cluster> {
    Cluster::load(Path::new(folder))
}

fn parse_id(text: &str) -> Result<pbft::NodeId> {
    Ok(text.parse().map_err(|_| format!("`{text}` is not an id"))?)
}

/// A parent that holds the other end of stdin takes this process with it, however it dies.
fn exit_when_stdin_closes() {
    std::thread::spawn(|| {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        std::process::exit(0);
    });
}
