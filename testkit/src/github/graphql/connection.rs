//! Paging through a list.

use base64::prelude::*;
use serde_json::{Value, json};

use super::Error;

/// A page needs a size unless nothing of it `is_listed`, as when only `totalCount` is asked for.
pub fn page(
    name: &str,
    items: &[Value],
    arguments: &Value,
    is_listed: bool,
) -> Result<Value, Error> {
    let (first, last) = (size(name, &arguments["first"])?, size(name, &arguments["last"])?);
    if is_listed && first.is_some() == last.is_some() {
        let message = format!("You must provide one of `first` and `last` to paginate `{name}`.");
        return Err(Error { kind: "MISSING_PAGINATION_BOUNDARIES", message });
    }
    let mut end = position(&arguments["before"])?.unwrap_or(usize::MAX).min(items.len());
    let mut start = position(&arguments["after"])?.map_or(0, |index| index + 1).min(end);
    end = first.map_or(end, |first| end.min(start + first));
    start = last.map_or(start, |last| start.max(end.saturating_sub(last)));
    let edge = |index: usize| json!({ "cursor": cursor(index), "node": items[index] });
    Ok(json!({
        "totalCount": items.len(),
        "nodes": items[start..end],
        "edges": (start..end).map(edge).collect::<Value>(),
        "pageInfo": {
            "hasPreviousPage": start > 0,
            "hasNextPage": end < items.len(),
            "startCursor": (start..end).next().map(cursor),
            "endCursor": (start..end).next_back().map(cursor),
        },
    }))
}

fn size(name: &str, size: &Value) -> Result<Option<usize>, Error> {
    match size.as_u64() {
        None if size.is_null() => Ok(None),
        Some(size @ 1..=100) => Ok(Some(size as usize)),
        _ => {
            let message = format!("Requesting {size} records on `{name}` is outside 1 to 100.");
            Err(Error { kind: "EXCESSIVE_PAGINATION", message })
        }
    }
}

fn cursor(index: usize) -> String {
    BASE64_STANDARD.encode(format!("cursor:{index}"))
}

fn position(cursor: &Value) -> Result<Option<usize>, Error> {
    let decode = |text| {
        let plain = String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()?;
        plain.strip_prefix("cursor:")?.parse().ok()
    };
    let message = format!("{cursor} does not appear to be a valid cursor.");
    let invalid = Error { kind: "INVALID_CURSOR_ARGUMENTS", message };
    cursor.as_str().map(|text| decode(text).ok_or(invalid)).transpose()
}
