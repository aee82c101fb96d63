// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

macro_rules! u64_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let last = self.checked_ilog2().unwrap_or(0) / 7;
            out.extend((0..=last).map(|group| {
                let bits = (self >> (7 * group)) as u8 & 0x7f;
                bits | (u8::from(group < last) << 7)
            }));
        }
    };
}
pub(super) use u64_encode;

macro_rules! u64_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            // A tenth byte is the last whatever its top bit says.
            let continued = input.iter().take(9).take_while(|&&it| it >= 0x80).count();
            let (digits, rest) = input
                .split_at_checked(continued + 1)
                .ok_or(Error::Truncated)?;
            let least = u8::from(continued > 0);
            let most = if continued == 9 { 1 } else { 0x7f };
            if !(least..=most).contains(&digits[continued]) {
                return Err(Error::Malformed);
            }
            let number = digits
                .iter()
                .rfold(0, |high: u64, digit| (high << 7) | u64::from(digit & 0x7f));
            Ok((number, rest))
        }
    };
}
pub(super) use u64_decode;

macro_rules! u8_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            out.reserve(N);
            self.iter().for_each(|&byte| out.push(byte));
        }
    };
}
pub(super) use u8_encode;

macro_rules! u8_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let mut array = [0; N];
            let mut unread = input.iter();
            for place in &mut array {
                *place = *unread.next().ok_or(Error::Truncated)?;
            }
            Ok((array, unread.as_slice()))
        }
    };
}
pub(super) use u8_decode;

macro_rules! string_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let start = out.len();
            out.extend(self.as_bytes());
            let size = out.len() - start;
            (size as u64).encode(out);
            // The length was written last, and belongs in front.
            out[start..].rotate_left(size);
        }
    };
}
pub(super) use string_encode;

macro_rules! string_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            u64::decode(input)
                .and_then(|(size, body)| {
                    usize::try_from(size)
                        .ok()
                        .and_then(|size| body.split_at_checked(size))
                        .ok_or(Error::Truncated)
                })
                .and_then(|(utf8, unread)| {
                    Self::from_utf8(utf8.to_vec())
                        .map(|string| (string, unread))
                        .or(Err(Error::Malformed))
                })
        }
    };
}
pub(super) use string_decode;

macro_rules! option_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            out.extend([u8::from(self.is_some())]);
            self.iter().for_each(|inner| inner.encode(out));
        }
    };
}
pub(super) use option_encode;

macro_rules! option_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (&flag, mut unread) = input.split_first().ok_or(Error::Truncated)?;
            let present = (flag <= 1).then_some(flag == 1).ok_or(Error::Malformed)?;
            let mut option = None;
            if present {
                let (inner, after) = T::decode(unread)?;
                (option, unread) = (Some(inner), after);
            }
            Ok((option, unread))
        }
    };
}
pub(super) use option_decode;

macro_rules! vec_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let mut body = Vec::new();
            let count = self.iter().fold(0_u64, |written, element| {
                element.encode(&mut body);
                written + 1
            });
            count.encode(out);
            out.append(&mut body);
        }
    };
}
pub(super) use vec_encode;

macro_rules! vec_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (wanted, body) = u64::decode(input)?;
            let mut progress = (Self::new(), body);
            loop {
                let (list, unread) = &mut progress;
                match wanted.abs_diff(list.len() as u64) {
                    0 => return Ok(progress),
                    _ => {
                        let decoded = T::decode(unread)?;
                        *unread = decoded.1;
                        list.extend([decoded.0]);
                    }
                }
            }
        }
    };
}
pub(super) use vec_decode;

macro_rules! b_tree_map_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let entries = Vec::from_iter(self);
            u64::encode(&(entries.len() as u64), out);
            entries.into_iter().for_each(|entry| {
                K::encode(entry.0, out);
                V::encode(entry.1, out);
            });
        }
    };
}
pub(super) use b_tree_map_encode;

macro_rules! b_tree_map_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (mut remaining, mut unread) = u64::decode(input)?;
            let mut entries: Vec<(K, V)> = Vec::new();
            while remaining > 0 {
                let (key, after_key) = K::decode(unread)?;
                let (value, after_value) = V::decode(after_key)?;
                match entries.as_slice() {
                    [.., (previous, _)] if *previous >= key => return Err(Error::Malformed),
                    _ => entries.push((key, value)),
                }
                (remaining, unread) = (remaining - 1, after_value);
            }
            Ok((Self::from_iter(entries), unread))
        }
    };
}
pub(super) use b_tree_map_decode;
