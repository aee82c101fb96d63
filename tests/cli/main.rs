//! Tests that drive the real binary, cargo and rustc on small crates.

#[cfg(target_os = "linux")]
mod agreement;
mod binary;
mod blank;
mod build;
mod bypassed;
mod check;
mod compile;
mod disputes;
mod drivers;
mod fixture;
mod histories;
#[cfg(target_os = "linux")]
mod inputs;
mod items;
mod lab;
mod layers;
mod layout;
mod models;
mod output;
#[cfg(target_os = "linux")]
mod own_bodies;
#[cfg(target_os = "linux")]
mod plan;
mod privacy;
mod quorum;
#[cfg(target_os = "linux")]
mod randomness;
mod released;
mod removal;
mod report;
mod rules;
mod run;
#[cfg(target_os = "linux")]
mod runtime;
mod sandbox;
#[cfg(target_os = "linux")]
mod shipped;
mod soak;
mod static_gates;
mod sync;
mod writing;
