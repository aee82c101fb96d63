//! How long a service asks us to wait before we try again.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::Regex;
use ureq::http::HeaderMap;

/// Reads `retry-after-ms`, else `retry-after` as seconds or a date.
pub fn in_headers(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |name| Duration::try_from_secs_f64(header(name)?.parse().ok()?).ok();
    let until_date = || {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        Some(date.duration_since(now).unwrap_or_default())
    };
    (seconds("retry-after-ms").map(|wait| wait / 1000))
        .or_else(|| seconds("retry-after"))
        .or_else(until_date)
}

/// Reads the longest wait that an error in lower case names. Gemini names two, one rounded down.
pub fn in_text(error: &str) -> Option<Duration> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let part = "([0-9]+(?:[.][0-9]+)?) ?(ms|milli|h|m|s)[a-z]* ?";
        let wait =
            format!(r#"(?:(?:retry|try again) (?:in|after) |retrydelay[\\": ]+)(?:{part})+"#);
        [&wait, part].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [wait, part] = &*PATTERNS;
    let seconds = |part: regex::Captures| {
        let unit = match &part[2] {
            "h" => 3600.0,
            "m" => 60.0,
            "s" => 1.0,
            _ => 0.001,
        };
        part[1].parse::<f64>().unwrap_or_default() * unit
    };
    let total = |wait: regex::Match| part.captures_iter(wait.as_str()).map(seconds).sum();
    (wait.find_iter(error).map(total))
        .filter_map(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_read_from_a_header_in_every_spelling() {
        let now = httpdate::parse_http_date("Mon, 01 Jan 2024 00:00:00 GMT").unwrap();
        let check = |headers: &[(&str, &str)], milliseconds: Option<u64>| {
            let parse =
                |(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
            let wait = in_headers(&headers.iter().map(parse).collect(), now);
            assert_eq!(wait, milliseconds.map(Duration::from_millis), "{headers:?}");
        };
        check(&[("retry-after", "2")], Some(2000));
        check(&[("retry-after", "0.25")], Some(250));
        check(&[("retry-after", "9"), ("retry-after-ms", "40")], Some(40));
        let soon = "Mon, 01 Jan 2024 00:00:07 GMT";
        check(&[("retry-after", soon)], Some(7000));
        check(&[("retry-after", "Sun, 31 Dec 2023 00:00:00 GMT")], Some(0));
        for junk in ["-1", "NaN", "inf", "soon"] {
            check(&[("retry-after", junk)], None);
        }
    }

    #[test]
    fn a_wait_is_read_from_each_services_words() {
        for (text, milliseconds) in [
            (r#"please retry in 55.5s. "retrydelay":"55s""#, Some(55_500)),
            (r#"{\"retrydelay\": \"17s\"}"#, Some(17_000)),
            ("please try again in 250ms. visit", Some(250)),
            ("please try again in 1h7m12.5s. need more?", Some(4_032_500)),
            ("please retry after 20 seconds.", Some(20_000)),
            ("try again in 2 minutes", Some(120_000)),
            ("limit 30 s, try again in a while", None),
        ] {
            let expected = milliseconds.map(Duration::from_millis);
            assert_eq!(in_text(text), expected, "{text}");
        }
    }
}
