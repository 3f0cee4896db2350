//! One repository's REST API, as far as GitHub's and Gitea's agree.

use std::sync::OnceLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use ureq::http::Method;

use super::transport::{HttpRequest, Transport, decode};
use super::{Commenter, Error, RawBody, Reader, Repository, account};
use crate::repo::change::{Account, ForgeKind};
use crate::repo::git::Oid;
use crate::support::redact::Redacted;

/// The most entries that GitHub gives on one page.
pub const PAGE_SIZE: usize = 100;
/// The most pages that one reading may take.
const MAX_PAGES: usize = 100;

pub struct RestClient {
    pub repository: Repository,
    pub transport: Transport,
    /// Who the forge first said that we are, kept in case a later reply does not say.
    identity: OnceLock<Option<Account>>,
    assumed: Option<Account>,
}

/// How many more pages a reading may take.
pub struct PageBudget(usize);

impl PageBudget {
    pub fn full() -> Self {
        Self(MAX_PAGES)
    }

    pub fn take(&mut self) -> Result<(), Error> {
        let too_many = || Error::Other(format!("a list of more than {MAX_PAGES} pages").into());
        self.0 = self.0.checked_sub(1).ok_or_else(too_many)?;
        Ok(())
    }
}

/// Joins the pages from 1 on. `page` returns one's entries, and whether it is the last.
pub fn read_pages<T>(
    mut page: impl FnMut(usize) -> Result<(Vec<T>, bool), Error>,
) -> Result<Vec<T>, Error> {
    let (mut all, mut pages) = (Vec::new(), PageBudget::full());
    for number in 1.. {
        pages.take()?;
        let (more, is_last) = page(number)?;
        all.extend(more);
        if is_last {
            break;
        }
    }
    Ok(all)
}

impl RestClient {
    pub fn new(repository: Repository, transport: Transport, assumed: Option<Account>) -> Self {
        Self { repository, transport, identity: OnceLock::new(), assumed }
    }

    pub fn url(&self, path: &str) -> String {
        let (api, name) = (&self.repository.site.api, self.repository.to_string());
        match self.repository.site.kind {
            ForgeKind::GitHub | ForgeKind::Gitea => format!("{api}/repos/{name}{path}"),
            ForgeKind::GitLab => format!("{api}/projects/{}{path}", segment(&name)),
        }
    }

    /// What a 404 about a pull request calls it.
    pub fn subject(&self, number: u64) -> String {
        format!("the pull request {}#{number}", self.repository)
    }

    /// Unlike `Transport::get_cached`, it keeps nothing: the reply may hold a secret.
    pub fn fetch<T: DeserializeOwned>(&self, path: &str, subject: &str) -> Result<T, Error> {
        self.fetch_url(&self.url(path), subject)
    }

    /// Like [`Self::fetch`], for what may not exist or may be hidden from the token.
    pub fn fetch_or_default<T: DeserializeOwned + Default>(
        &self,
        path: &str,
        subject: &str,
    ) -> Result<T, Error> {
        or_default(self.fetch(path, subject))
    }

    pub fn fetch_url<T: DeserializeOwned>(&self, url: &str, subject: &str) -> Result<T, Error> {
        decode(self.transport.read(&HttpRequest::get(url, subject))?)
    }

    pub fn list<T: DeserializeOwned>(&self, path: &str, subject: &str) -> Result<Vec<T>, Error> {
        self.list_with(path, subject, 0, Option::unwrap_or_default)
    }

    /// Only an empty page ends a list, since a server may give fewer than were asked for. Where it
    /// leaves out `hidden` entries after it has cut the pages, those may make up whole pages too.
    pub fn list_with<P: DeserializeOwned, T>(
        &self,
        path: &str,
        subject: &str,
        hidden: usize,
        items: impl Fn(P) -> Vec<T>,
    ) -> Result<Vec<T>, Error> {
        let (parameter, size) = match self.repository.site.kind {
            ForgeKind::GitHub | ForgeKind::GitLab => ("per_page", PAGE_SIZE),
            ForgeKind::Gitea => ("limit", 50),
        };
        let separator = if path.contains('?') { '&' } else { '?' };
        let mut blanks = 0..hidden / size;
        read_pages(|page| {
            let path = format!("{path}{separator}{parameter}={size}&page={page}");
            let more = items(self.fetch(&path, subject)?);
            let is_last = more.is_empty() && blanks.next().is_none();
            Ok((more, is_last))
        })
    }

    pub fn write(&self, method: Method, path: &str, body: Option<Value>) -> Result<Value, Error> {
        let (url, subject) = (self.url(path), format!("{}{path}", self.repository));
        self.transport.write(&HttpRequest { method, url: &url, body, subject: &subject })
    }

    /// Returns the address of what was written.
    pub fn write_for_url(&self, method: Method, path: &str, body: Value) -> Result<String, Error> {
        let url = self.write(method, path, Some(body))?["html_url"].as_str().map(str::to_owned);
        url.ok_or_else(|| Error::Uncertain("its reply names no address".into()))
    }

    /// The account that we act as. `given` is what the reading at hand has said of it.
    pub fn viewer(&self, given: Option<Account>) -> Option<Account> {
        let asked = || {
            let url = format!("{}/user", self.repository.site.api);
            let user: Value = self.fetch_url(&url, "the token's account").ok()?;
            Some(account(
                self.repository.site.kind,
                user["login"].as_str().or(user["username"].as_str())?,
            ))
        };
        let first = self.identity.get_or_init(|| given.clone().or_else(asked));
        given.or_else(|| first.clone()).or_else(|| self.assumed.clone())
    }

    pub fn parent(&self) -> Result<Option<Repository>, Error> {
        #[derive(Serialize, Deserialize)]
        struct Fork {
            parent: Option<Parent>,
        }
        #[derive(Serialize, Deserialize)]
        struct Parent {
            full_name: String,
        }

        let Fork { parent } =
            self.transport.get_cached(&self.url(""), &self.repository.to_string())?;
        Ok(parent.and_then(|parent| Repository::named(&self.repository.site, &parent.full_name)))
    }

    pub fn can_write(&self, login: &str) -> Result<bool, Error> {
        let path = format!("/collaborators/{}/permission", segment(login));
        let reply: Value = match self.fetch(&path, login) {
            Err(Error::NotFound(_)) => return Ok(false),
            reply => reply?,
        };
        // Maintainers and custom roles are given as the plain level that they build on.
        Ok(matches!(reply["permission"].as_str(), Some("owner" | "admin" | "write")))
    }

    pub fn body(&self, pull: u64) -> Result<RawBody, Error> {
        #[derive(Deserialize)]
        struct Pull {
            // Without this, a reply that lacks the field would read as an empty body.
            #[serde(deserialize_with = "Option::deserialize")]
            body: Option<String>,
        }

        let Pull { body } = self.fetch(&format!("/pulls/{pull}"), &self.subject(pull))?;
        Ok(RawBody(body.unwrap_or_default()))
    }

    pub fn edit_body(&self, pull: u64, RawBody(body): &RawBody) -> Result<(), Error> {
        self.write(Method::PATCH, &format!("/pulls/{pull}"), Some(json!({ "body": body })))
            .map(drop)
    }
}

/// A forge that takes GitHub's requests for comments, and so is a [`Commenter`].
pub trait RestForge: Reader {
    fn rest(&self) -> &RestClient;
}

impl<T: RestForge> Commenter for T {
    fn create_comment(&self, pull: u64, body: &Redacted) -> Result<String, Error> {
        let path = format!("/issues/{pull}/comments");
        self.rest().write_for_url(Method::POST, &path, json!({ "body": body }))
    }

    fn edit_comment(&self, _: u64, comment: u64, body: &Redacted) -> Result<String, Error> {
        let path = format!("/issues/comments/{comment}");
        self.rest().write_for_url(Method::PATCH, &path, json!({ "body": body }))
    }

    fn delete_comment(&self, _: u64, comment: u64) -> Result<(), Error> {
        self.rest().write(Method::DELETE, &format!("/issues/comments/{comment}"), None).map(drop)
    }
}

pub fn oid<'de, D: Deserializer<'de>>(source: D) -> Result<Oid, D::Error> {
    Oid::parse(&String::deserialize(source)?).ok_or_else(|| D::Error::custom("not a commit's id"))
}

/// `name` as one part of an address's path.
pub fn segment(name: &str) -> PercentEncode<'_> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(name, ESCAPED)
}

/// The default value for what does not exist, or what the token may not see.
pub fn or_default<T: Default>(reply: Result<T, Error>) -> Result<T, Error> {
    match reply {
        Err(Error::Forbidden(_) | Error::NotFound(_)) => Ok(T::default()),
        other => other,
    }
}
