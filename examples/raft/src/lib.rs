//! A small Raft core: leader election, log replication and the commit rule.
//!
//! A [`Node`] does no I/O and reads no clock. Its owner feeds it ticks, messages and commands.
//! After each call the owner saves [`Node::durable`], and only then sends
//! [`Node::take_messages`] and applies [`Node::take_committed`].
//!
//! ```
//! use raft_example::{Durable, Node, NodeId};
//!
//! let mut node = Node::new(NodeId(1), &[NodeId(1)], Durable::default(), 7);
//! while !node.is_leader() {
//!     node.tick();
//! }
//! let index = node.propose(b"x = 1".to_vec()).unwrap();
//! assert_eq!(node.take_committed(), [(index, b"x = 1".to_vec())]);
//! ```

mod election;
mod follower;
mod leader;
mod log;
mod message;
mod node;
mod progress;
mod timer;

pub use log::{Conflict, Entry, Index, Log, Position, Term};
pub use message::{Body, Message, NodeId};
pub use node::{Durable, Node, NotLeader};
