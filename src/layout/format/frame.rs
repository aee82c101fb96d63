//! What stands around a function in a variant file.

use crate::domain::Digest;
use crate::syntax::text;

#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// The attributes and the header of its `impl`.
    pub block: Option<String>,
    pub macro_name: Option<String>,
    pub attributes: Vec<String>,
    pub visibility: String,
}

impl Frame {
    pub fn is_like(&self, other: &Self) -> bool {
        self.key() == other.key()
    }

    pub fn block_key(&self) -> Option<String> {
        self.block.as_deref().map(text::canonical)
    }

    /// The header of its `impl`, without the attributes and the keyword.
    pub fn header_key(&self) -> Option<String> {
        let key = self.block_key()?;
        let header = key.rsplit("] impl ").next().unwrap_or_default();
        Some(header.trim_start_matches("impl ").to_owned())
    }

    /// The digest of the attributes on the function and on its `impl`, if it has any.
    pub fn attribute_digest(&self) -> Option<Digest> {
        let block = self.block_key().unwrap_or_default();
        let on_block = block.rfind("] impl ").map_or("", |end| &block[..=end]);
        let all = text::canonical(&format!("{on_block}{}", self.attributes.concat()));
        (!all.is_empty()).then(|| Digest::of([all]))
    }

    fn key(&self) -> (Option<String>, &Option<String>, String) {
        let prefix = text::canonical(&(self.attributes.concat() + &self.visibility));
        (self.block_key(), &self.macro_name, prefix)
    }
}
