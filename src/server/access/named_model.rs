//! Reads the model's name from the JSON or form body of a pass-through request.
//!
//! A key's `models` rests on this, so a body that a provider might read differently names none.

use http::HeaderMap;
use http::header::CONTENT_TYPE;
use memchr::memmem;
use serde::Deserialize;

const LONGEST_PART_HEAD: usize = 8 << 10;
const LONGEST_NAME: usize = 512;

pub fn named_model(headers: &HeaderMap, body: &[u8]) -> Option<String> {
    /// A repeated member is an error.
    #[derive(Deserialize)]
    struct Named {
        model: String,
    }
    let content_type = headers.get(CONTENT_TYPE).and_then(|v| v.to_str().ok());
    match content_type.filter(|given| given.to_ascii_lowercase().starts_with("multipart/")) {
        Some(content_type) => in_form(only(parameters(content_type, "boundary"))?, body),
        None => Some(serde_json::from_slice::<Named>(body).ok()?.model),
    }
}

fn in_form(boundary: &str, body: &[u8]) -> Option<String> {
    let delimiter = format!("--{boundary}");
    let starts = || memmem::find_iter(body, &delimiter);
    let parts = starts().zip(starts().skip(1));
    let mut model = None;
    for part in parts.map(|(start, end)| &body[start + delimiter.len()..end]) {
        let head_end = memmem::find(&part[..part.len().min(LONGEST_PART_HEAD)], b"\r\n\r\n")?;
        let (head, value) = (
            String::from_utf8_lossy(&part[..head_end]),
            &part[head_end + 4..],
        );
        let name = only(head.lines().flat_map(|line| parameters(line, "name")))?;
        if name.contains(['\\', '%']) || parameters(&head, "name*").next().is_some() {
            return None;
        }
        if name.eq_ignore_ascii_case("model") && model.replace(value).is_some() {
            return None;
        }
    }
    let last = starts().last()? + delimiter.len();
    let model = model?.strip_suffix(b"\r\n")?;
    (body[last..].trim_ascii_end() == b"--" && model.len() <= LONGEST_NAME)
        .then(|| String::from_utf8_lossy(model).into_owned())
}

/// The values of each `; name=value` in a header.
fn parameters<'a>(header: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    (header.split(';').filter_map(|pair| pair.split_once('=')))
        .filter(move |(key, _)| key.trim().eq_ignore_ascii_case(name))
        .map(|(_, value)| value.trim().trim_matches('"'))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(content_type: &str, body: &str) -> Option<String> {
        let headers = HeaderMap::from_iter([(CONTENT_TYPE, content_type.parse().unwrap())]);
        named_model(&headers, body.as_bytes())
    }

    #[test]
    fn a_form_names_a_model_only_beyond_doubt() {
        let part = |name: &str, value: &str| {
            format!("--b\r\nContent-Disposition: form-data; {name}\r\n\r\n{value}\r\n")
        };
        let small = part(r#"name="model""#, "small");
        let decoy = part(
            r#"name="file"; filename="a.wav""#,
            "; name=\"model\"\r\n\r\nsmall\r\n",
        );
        for (parts, expected) in [
            (decoy.clone() + &small, Some("small")),
            (decoy.clone() + &part("NAME=model", "big"), Some("big")),
            (decoy, None),
            (small.clone() + &part("name=model", "big"), None),
            (small.clone() + &part("name=a; name=model", "big"), None),
            (
                small.clone() + &part("name=a; name*=utf-8''model", "big"),
                None,
            ),
            (small.clone() + &part(r#"name="mo\del""#, "big"), None),
        ] {
            let model = named(
                "multipart/form-data; boundary=\"b\"",
                &format!("{parts}--b--\r\n"),
            );
            assert_eq!(model.as_deref(), expected, "{parts}");
        }
        let unclosed = small + &part("name=model", "big");
        assert_eq!(named("multipart/form-data; boundary=b", &unclosed), None);
    }

    #[test]
    fn json_names_a_model_once() {
        let model = |body| named("application/json", body);
        assert_eq!(model(r#"{"input":[1],"model":"a"}"#).as_deref(), Some("a"));
        assert_eq!(model(r#"{"model":"a","mod\u0065l":"b"}"#), None);
    }
}
