//! Paths into a call's arguments, such as `address.zip` and `items[].sku`.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment<'a> {
    Member(&'a str),
    /// `[]`: every item of a list.
    Items,
}

pub fn segments(path: &str) -> Vec<Segment<'_>> {
    let mut segments = Vec::new();
    for part in path.split('.') {
        let name = part.trim_end_matches("[]");
        segments.push(Segment::Member(name));
        segments.extend(std::iter::repeat_n(
            Segment::Items,
            (part.len() - name.len()) / 2,
        ));
    }
    segments
}

/// Takes the value at a path out of its object, with one level of list for each `[]`.
/// What is absent is null.
pub fn take(from: &mut Value, path: &[Segment]) -> Value {
    match (path, from) {
        ([], value) => value.take(),
        ([Segment::Member(name)], Value::Object(members)) => {
            members.shift_remove(*name).unwrap_or_default()
        }
        ([Segment::Member(name), rest @ ..], Value::Object(members)) => members
            .get_mut(*name)
            .map_or(Value::Null, |member| take(member, rest)),
        ([Segment::Items], list @ Value::Array(_)) => list.take(),
        ([Segment::Items, rest @ ..], Value::Array(items)) => {
            items.iter_mut().map(|item| take(item, rest)).collect()
        }
        _ => Value::Null,
    }
}

/// `items[1].sku` as `items[].sku`.
pub fn without_indexes(path: &str) -> String {
    let parts = path.split('[').enumerate();
    let parts = parts.map(|(at, part)| {
        if at == 0 {
            part
        } else {
            part.trim_start_matches(|c: char| c.is_ascii_digit())
        }
    });
    parts.collect::<Vec<_>>().join("[")
}

/// The path of a leaf of what [`take`] returned, as it is in the call: `items[].sku[1]` is `items[1].sku`.
pub fn in_call(field: &str, leaf: &str) -> String {
    let (mut path, mut rest) = (
        field.to_owned(),
        leaf.strip_prefix(field).unwrap_or_default(),
    );
    while path.contains("[]")
        && rest.starts_with('[')
        && let Some(end) = rest.find(']')
    {
        path = path.replacen("[]", &rest[..=end], 1);
        rest = &rest[end + 1..];
    }
    path + rest
}

/// Whether `path` is `outer` or lies inside it. Neither has indexes.
pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_through_lists_takes_every_item_and_leads_back_to_each() {
        let mut call = json!({"items": [{"sku": "a", "qty": 1}, {"qty": 2}]});
        assert_eq!(
            take(&mut call, &segments("items[].sku")),
            json!(["a", null])
        );
        assert_eq!(call, json!({"items": [{"qty": 1}, {"qty": 2}]}));
        assert_eq!(in_call("a[].b[].c", "a[].b[].c[1][0].d"), "a[1].b[0].c.d");
        assert_eq!(without_indexes("a[1].b[10].c"), "a[].b[].c");
    }
}
