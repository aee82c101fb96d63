//! The names through which code has a capability, each with the words that complete "it …".

use super::mentions::last;

pub const UNSAFE: &str = "uses `unsafe`";
pub const FOREIGN: &str = "links to foreign code";
const ASSEMBLY: &str = "uses assembly";
const PROCESSES: &str = "controls processes";
const FILES: &str = "uses files";
const PATHS: &str = "uses file paths";
const NETWORK: &str = "uses the network";
const ENVIRONMENT: &str = "uses the environment";
pub const CLOCK: &str = "reads a clock";
const CHANCE: &str = "draws on randomness";
pub const SLEEP: &str = "sleeps";
pub const THREADS: &str = "uses threads";
pub const STATICS: &str = "declares a static";
pub const TERMINAL: &str = "uses the standard streams";
pub const OPAQUE: &str = "hides a value from the optimiser";
pub const PANICS: &str = "intercepts panics";
const LOCATION: &str = "looks at where it was compiled";
pub const NAMES: &str = "defines a macro that can put names together";

/// Crates whose modules are named like those of `std`.
const RUNTIMES: &[&str] = &["std", "core", "alloc", "tokio", "async_std", "smol"];

/// Modules of a runtime, each with the members that a glob import of it brings in.
#[rustfmt::skip]
const MODULES: &[(&str, &str, &[&str])] = &[
    ("process", PROCESSES, &["Command", "Child", "abort", "exit", "id"]),
    ("fs", FILES, &["File", "OpenOptions", "DirBuilder", "canonicalize", "copy", "create_dir",
        "create_dir_all", "exists", "hard_link", "metadata", "read", "read_dir", "read_link",
        "read_to_string", "remove_dir", "remove_dir_all", "remove_file", "rename",
        "set_permissions", "soft_link", "symlink_metadata", "write"]),
    ("path", PATHS, &["Path", "PathBuf", "absolute"]),
    ("os", FILES, &["fd", "linux", "unix", "windows"]),
    ("net", NETWORK, &["TcpListener", "TcpStream", "UdpSocket", "UnixDatagram", "UnixListener",
        "UnixStream"]),
    ("env", ENVIRONMENT, &["args", "args_os", "consts", "current_dir", "current_exe", "home_dir",
        "remove_var", "set_current_dir", "set_var", "temp_dir", "var", "var_os", "vars",
        "vars_os"]),
    ("signal", PROCESSES, &["ctrl_c", "unix"]),
    ("thread", THREADS, &["Builder", "available_parallelism", "current", "panicking", "park",
        "park_timeout", "scope", "sleep", "sleep_ms", "spawn", "yield_now"]),
    ("task", THREADS, &["spawn", "spawn_blocking", "spawn_local"]),
    ("arch", ASSEMBLY, &["aarch64", "x86", "x86_64"]),
    ("backtrace", LOCATION, &["Backtrace"]),
];

/// Modules that are harmless but for these members.
#[rustfmt::skip]
const MEMBERS: &[(&str, &str, &[&str])] = &[
    ("any", LOCATION, &["type_name", "type_name_of_val"]),
    ("hint", OPAQUE, &["black_box"]),
    ("io", TERMINAL, &["stdin", "stdout", "stderr"]),
    ("panic", PANICS, &["catch_unwind", "set_hook", "take_hook"]),
    ("panic", LOCATION, &["Location"]),
    ("time", SLEEP, &["interval", "interval_at", "sleep", "sleep_until", "timeout", "timeout_at"]),
];

/// Members of [`MODULES`] that are plain data.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "AddrParseError", "IpAddr", "Ipv4Addr", "Ipv6Addr", "SocketAddr", "SocketAddrV4",
    "SocketAddrV6", "Context", "Poll", "Waker", "ready", "Result",
];

/// Functions that are known by their name alone, wherever they come from.
#[rustfmt::skip]
const FUNCTIONS: &[(&str, &[&str])] = &[
    (CLOCK, &["now", "now_utc", "now_local", "elapsed"]),
    (CHANCE, &["thread_rng", "from_entropy", "from_os_rng", "getrandom"]),
    (SLEEP, &["sleep", "sleep_ms", "sleep_until", "park", "park_timeout", "recv_timeout",
        "wait_timeout"]),
    (THREADS, &["spawn", "spawn_blocking", "par_iter", "into_par_iter"]),
    (NETWORK, &["to_socket_addrs"]),
    (FILES, &["read_dir", "read_link", "try_exists", "symlink_metadata", "is_dir", "is_file",
        "is_symlink"]),
    (TERMINAL, &["stdin", "stdout", "stderr"]),
    (OPAQUE, &["black_box"]),
    (PANICS, &["catch_unwind", "set_hook", "take_hook"]),
    (LOCATION, &["type_name", "type_name_of_val"]),
];

#[rustfmt::skip]
const MACROS: &[(&str, &[&str])] = &[
    (ASSEMBLY, &["asm", "global_asm", "naked_asm", "is_x86_feature_detected",
        "is_aarch64_feature_detected"]),
    (STATICS, &["thread_local", "lazy_static"]),
    (TERMINAL, &["print", "println", "eprint", "eprintln", "dbg"]),
    (LOCATION, &["file", "line", "column", "module_path"]),
    (NAMES, &["paste", "concat_idents"]),
];

#[rustfmt::skip]
const CRATES: &[(&str, &[&str])] = &[
    (FOREIGN, &["libc", "nix", "rustix", "winapi", "windows_sys", "libloading"]),
    (NETWORK, &["reqwest", "ureq", "hyper", "mio", "socket2"]),
    (FILES, &["tempfile", "fs_err"]),
    (THREADS, &["rayon"]),
    (CHANCE, &["fastrand", "getrandom"]),
];

/// A generator that the function is handed is no capability, but these seed themselves.
const GENERATORS: &[&str] = &["OsRng", "RandomState", "ThreadRng"];

/// The capability of a path whose aliases are resolved.
pub fn of_path(path: &[String]) -> Option<&'static str> {
    let segments: Vec<&str> = path.iter().map(String::as_str).collect();
    let by_name = of_function(last(path));
    match segments[..] {
        _ if segments.iter().any(|it| GENERATORS.contains(it)) => Some(CHANCE),
        ["rand", name] if name == "rng" || name.starts_with("random") => Some(CHANCE),
        [.., "Location", "caller"] => Some(LOCATION),
        [root, _, member, ..] if RUNTIMES.contains(&root) && HARMLESS.contains(&member) => None,
        [root, module, ref rest @ ..] if RUNTIMES.contains(&root) => {
            let has_member = |names: &[&str]| rest.first().is_some_and(|it| names.contains(it));
            let mut members = MEMBERS.iter();
            let member = members.find(|row| row.0 == module && has_member(row.2));
            let whole = MODULES.iter().find(|row| row.0 == module);
            by_name.or(member.or(whole).map(|row| row.1))
        }
        [root, _, ..] => look_up(CRATES, root).or(by_name),
        // A variable, a closure or a function of the package can have any name but this one.
        _ => (last(path) == "black_box").then_some(OPAQUE),
    }
}

/// The same for a path in code. That may be the head of `use std::net::{…}`, whose branches are
/// judged as imports.
pub fn of_mention(path: &[String]) -> Option<&'static str> {
    match path {
        [root, name] if RUNTIMES.contains(&&**root) && !GENERATORS.contains(&&**name) => {
            of_function(name)
        }
        _ => of_path(path),
    }
}

pub fn of_function(name: &str) -> Option<&'static str> {
    look_up(FUNCTIONS, name)
}

pub fn of_macro(name: &str) -> Option<&'static str> {
    look_up(MACROS, name)
}

/// Whether `use module::*` can bring in a `name` that matters here.
pub fn may_export(module: &str, name: &str) -> bool {
    MODULES.iter().chain(MEMBERS).any(|&(known, _, members)| {
        (known == module && members.contains(&name))
            || (known == name && RUNTIMES.contains(&module))
    })
}

fn look_up(table: &[(&'static str, &[&str])], name: &str) -> Option<&'static str> {
    let row = table.iter().find(|(_, names)| names.contains(&name));
    row.map(|(kind, _)| *kind)
}
