//! How a message becomes one line of fields, each of which ends with a tab.

/// It begins each line, so that the stump of one line and the whole of the next never pass for one.
const START: char = '\u{1e}';

pub trait Message: Sized {
    fn put(&self, line: &mut String);
    fn take(fields: &mut dyn Iterator<Item = &str>) -> Option<Self>;

    fn encode(&self) -> String {
        let mut line = String::from(START);
        self.put(&mut line);
        line + "\n"
    }

    /// Refuses a line that is unknown, cut short or too long.
    fn decode(line: &str) -> Option<Self> {
        let line = line.strip_prefix(START)?.strip_suffix("\t\n")?;
        let mut fields = line.split('\t');
        Self::take(&mut fields).filter(|_| fields.next().is_none() && !line.contains(START))
    }
}

macro_rules! scalars {
    ($($type:ty)*) => {$(
        impl Message for $type {
            fn put(&self, line: &mut String) {
                *line += &self.to_string().replace(['\t', START], " ").replace('\n', "\u{1f}");
                line.push('\t');
            }

            fn take(fields: &mut dyn Iterator<Item = &str>) -> Option<Self> {
                fields.next()?.replace('\u{1f}', "\n").parse().ok()
            }
        }
    )*};
}

scalars!(bool u8 u32 u64 u128 i128 usize String);

impl<T: Message> Message for Vec<T> {
    fn put(&self, line: &mut String) {
        self.len().put(line);
        self.iter().for_each(|element| element.put(line));
    }

    fn take(fields: &mut dyn Iterator<Item = &str>) -> Option<Self> {
        (0..usize::take(fields)?).map(|_| T::take(fields)).collect()
    }
}

impl<T: Message> Message for Option<T> {
    fn put(&self, line: &mut String) {
        self.is_some().put(line);
        self.iter().for_each(|content| content.put(line));
    }

    fn take(fields: &mut dyn Iterator<Item = &str>) -> Option<Self> {
        if bool::take(fields)? {
            T::take(fields).map(Some)
        } else {
            Some(None)
        }
    }
}

/// Declares each type together with its encoding, so that the two cannot drift apart.
macro_rules! messages {
    () => {};
    ($(#[$meta:meta])* struct $name:ident {
        $($(#[$doc:meta])* $field:ident: $type:ty,)*
    } $($rest:tt)*) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name { $($(#[$doc])* pub $field: $type,)* }

        impl Message for $name {
            fn put(&self, line: &mut String) {
                $(self.$field.put(line);)*
            }

            fn take(fields: &mut dyn Iterator<Item = &str>) -> Option<Self> {
                Some(Self { $($field: Message::take(fields)?,)* })
            }
        }
        messages!($($rest)*);
    };
    ($(#[$meta:meta])* enum $name:ident {
        $($(#[$doc:meta])* $variant:ident $(($($field:ident: $type:ty),*))?,)*
    } $($rest:tt)*) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
        // A message lives only from its line to its reader, so its size does not matter.
        #[allow(clippy::large_enum_variant)]
        pub enum $name { $($(#[$doc])* $variant $(($($type),*))?,)* }

        impl Message for $name {
            fn put(&self, line: &mut String) {
                match self {$(Self::$variant $(($($field),*))? => {
                    *line += concat!(stringify!($variant), "\t");
                    $($($field.put(line);)*)?
                })*}
            }

            fn take(fields: &mut dyn Iterator<Item = &str>) -> Option<Self> {
                Some(match fields.next()? {
                    $(stringify!($variant) => Self::$variant $(($(<$type>::take(fields)?),*))?,)*
                    _ => return None,
                })
            }
        }
        messages!($($rest)*);
    };
}
