//! Tests through the public interface. They form one binary, which keeps rebuilds quick.

mod cluster;
mod fixtures;
mod proofs;
mod refusals;
mod scenarios;
mod service;
mod views;
mod wire;
