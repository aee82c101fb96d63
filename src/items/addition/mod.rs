//! What we insert into the user's sources, and how each addition is spelled.

mod search;

use std::ops::Range;

pub use self::search::{allowed_lints, find, strip, without};
use crate::domain::Variant;

const OVERRIDDEN: &str = r#"any(doc, feature = "reference")"#;

/// One of our attributes, or one of our items with its attributes, in a file on disk.
#[derive(Clone, Debug)]
pub struct Addition {
    pub kind: Kind,
    pub variant: Variant,
    pub range: Range<usize>,
    /// `range` and the space that was inserted with it.
    pub extent: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// The cfg line that turns a reference function off.
    Switch,
    Allow,
    Import,
    MacroCall,
    Forwarder,
    Module,
    Guard,
}

impl Kind {
    pub fn is_attribute(self) -> bool {
        matches!(self, Self::Switch | Self::Allow)
    }

    /// A blank line comes before it, which also keeps rustfmt from sorting it among the user's.
    pub fn stands_apart(self) -> bool {
        matches!(self, Self::Module | Self::Guard)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Switch => "cfg line",
            Self::Allow => "`allow` line",
            Self::Import => "`use` line",
            Self::MacroCall => "macro call",
            Self::Forwarder => "forwarding function",
            Self::Module => "`mod` line",
            Self::Guard => "`compile_error!` guard",
        }
    }
}

pub fn switch(variant: Variant) -> String {
    format!(r#"#[cfg_attr(not({OVERRIDDEN}), cfg(not(feature = "{variant}")))]"#)
}

/// The attribute on each of our items.
pub fn gate(variant: Variant) -> String {
    format!(r#"#[cfg(all(feature = "{variant}", not({OVERRIDDEN})))]"#)
}

/// Whether an attribute applies to what follows it or to what is around it.
#[derive(Clone, Copy, PartialEq)]
pub enum AttrStyle {
    Outer,
    Inner,
}

pub fn allow(variant: Variant, lint: &str, style: AttrStyle) -> String {
    let bang = if style == AttrStyle::Inner { "!" } else { "" };
    format!(r#"#{bang}[cfg_attr(all(feature = "{variant}", not({OVERRIDDEN})), allow({lint}))]"#)
}

/// Refuses to build `variant` together with one that comes before it.
pub fn guard(variant: Variant, all: impl IntoIterator<Item = Variant>) -> Option<String> {
    let earlier = all.into_iter().filter(|other| *other < variant);
    let earlier: Vec<_> = earlier.map(|it| format!(r#"feature = "{it}""#)).collect();
    let earlier = match earlier.as_slice() {
        [] => return None,
        [one] => one.clone(),
        several => format!("any({})", several.join(", ")),
    };
    Some(format!(
        "#[cfg(all(feature = \"{variant}\", {earlier}, not({OVERRIDDEN})))]\n\
         compile_error!(\"`{variant}` and another variant are both enabled: choose one\");"
    ))
}
