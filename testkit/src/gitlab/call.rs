//! An API request's parameters, its pages, and the ways to refuse it.

use serde_json::{Value, json};
use url::form_urlencoded;

use crate::http::{Request, Response};

pub type Answer<T = Response> = Result<T, Response>;

pub struct Call {
    pub method: String,
    /// Without its query.
    address: String,
    query: Vec<(String, String)>,
    /// Those of the query and the body together.
    pub params: Value,
    pub viewer: Option<String>,
}

impl Call {
    pub fn new(url: &str, request: &Request, viewer: Option<String>) -> Answer<Self> {
        let (path, query) = request.target();
        let query: Vec<_> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let mut params = json!({});
        query.iter().for_each(|(name, value)| nest(&mut params, name, value));
        let kind = request.header("content-type").unwrap_or_default();
        if kind.starts_with("application/json") && !request.body.is_empty() {
            let body: Value = serde_json::from_slice(&request.body)
                .map_err(|_| invalid("message body does not match declared format"))?;
            for (name, value) in body.as_object().into_iter().flatten() {
                params[name] = value.clone();
            }
        } else {
            form_urlencoded::parse(&request.body)
                .for_each(|(name, value)| nest(&mut params, &name, &value));
        }
        let (method, address) = (request.method.clone(), format!("{url}{path}"));
        Ok(Self { method, address, query, params, viewer })
    }

    pub fn login(&self) -> Answer<&str> {
        self.viewer.as_deref().ok_or_else(unauthorized)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.params[name].as_str()
    }

    pub fn required(&self, name: &str) -> Answer<&str> {
        self.text(name).ok_or_else(|| invalid(&format!("{name} is missing")))
    }

    pub fn number(&self, name: &str) -> Answer<Option<u64>> {
        number(&self.params[name], name)
    }

    pub fn flag(&self, name: &str) -> Answer<Option<bool>> {
        match self.params[name].to_string().trim_matches('"').to_lowercase().as_str() {
            "null" => Ok(None),
            "true" | "1" => Ok(Some(true)),
            "false" | "0" => Ok(Some(false)),
            _ => Err(invalid(&format!("{name} is invalid"))),
        }
    }

    /// The first value is the default.
    pub fn choice<'a>(&self, name: &str, values: &[&'a str]) -> Answer<&'a str> {
        let given = self.text(name).unwrap_or(values[0]);
        let known = values.iter().copied().find(|value| *value == given);
        known.ok_or_else(|| invalid(&format!("{name} does not have a valid value")))
    }

    /// A page in the order asked for, which by default is the newest first.
    pub fn sorted_page(&self, mut all: Vec<Value>, keys: &[&str]) -> Answer {
        let key = self.choice("order_by", keys)?;
        all.sort_by_key(|item| (item[key].as_u64(), item[key].as_str().map(str::to_owned)));
        if self.choice("sort", &["desc", "asc"])? == "desc" {
            all.reverse();
        }
        self.page(all)
    }

    pub fn page(&self, all: impl IntoIterator<Item = Value>) -> Answer {
        let all: Vec<_> = all.into_iter().collect();
        let size = self.number("per_page")?.unwrap_or(20).clamp(1, 100) as usize;
        let page = self.number("page")?.unwrap_or(1).max(1) as usize;
        let last = all.len().div_ceil(size).max(1);
        let previous = (page > 1 && page <= last).then(|| page - 1);
        let next = (page < last).then(|| page + 1);
        let link = |(page, relation): (Option<usize>, &str)| {
            let mut query = form_urlencoded::Serializer::new(String::new());
            query.extend_pairs(self.query.iter().filter(|(name, _)| !name.ends_with("page")));
            query.extend_pairs([("page", page?.to_string()), ("per_page", size.to_string())]);
            Some(format!("<{}?{}>; rel=\"{relation}\"", self.address, query.finish()))
        };
        let links = [(previous, "prev"), (next, "next"), (Some(1), "first"), (Some(last), "last")];
        let links: Vec<_> = links.into_iter().filter_map(link).collect();
        let counts = [
            ("x-page", Some(page)),
            ("x-per-page", Some(size)),
            ("x-prev-page", previous),
            ("x-next-page", next),
            ("x-total", Some(all.len())),
            ("x-total-pages", Some(last)),
        ];
        let shown = all.into_iter().skip((page - 1) * size).take(size).collect();
        let response = Response::json(200, &shown).header("link", &links.join(", "));
        Ok(counts.into_iter().fold(response, |response, (name, count)| {
            response.header(name, &count.map(|it| it.to_string()).unwrap_or_default())
        }))
    }
}

/// Sets a parameter such as `position[line_range][start][type]` or `user_ids[]`.
fn nest(params: &mut Value, name: &str, value: &str) {
    let keys = name.split('[').map(|key| key.trim_end_matches(']'));
    let place = keys.filter(|key| !key.is_empty()).fold(params, |place, key| &mut place[key]);
    match place {
        Value::Array(list) => list.push(value.into()),
        _ if name.ends_with("[]") => *place = json!([value]),
        _ => *place = value.into(),
    }
}

/// A form has numbers only as text.
pub fn number(value: &Value, name: &str) -> Answer<Option<u64>> {
    if value.is_null() || value == "" {
        return Ok(None);
    }
    let number = value.as_u64().or_else(|| value.as_str()?.parse().ok());
    number.map(Some).ok_or_else(|| invalid(&format!("{name} is invalid")))
}

pub fn ok(body: Value) -> Answer {
    Ok(Response::json(200, &body))
}

pub fn created(body: Value) -> Answer {
    Ok(Response::json(201, &body))
}

pub fn refusal(status: u16, message: &str) -> Response {
    Response::json(status, &json!({"message": message}))
}

/// A parameter that fails its declaration is told of under another key than other refusals.
pub fn invalid(error: &str) -> Response {
    Response::json(400, &json!({"error": error}))
}

pub fn bad_request(reason: &str) -> Response {
    refusal(400, &format!("400 Bad request - {reason}"))
}

pub fn unauthorized() -> Response {
    refusal(401, "401 Unauthorized")
}

pub fn forbidden() -> Response {
    refusal(403, "403 Forbidden")
}

pub fn not_found(what: &str) -> Response {
    refusal(404, &format!("404 {what} Not Found"))
}

pub fn no_route() -> Response {
    Response::json(404, &json!({"error": "404 Not Found"}))
}

/// For a record that is looked up without a name of its own.
pub fn no_record() -> Response {
    refusal(404, "404 Not found")
}
