//! Signs in as a GitHub App. Its key stays here, and what leaves is a token for an hour that can do
//! no more than its job needs.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use ureq::http::Method;

use super::rest::{PAGE_SIZE, read_pages};
use super::transport::{HttpRequest, RetryPolicy, decode};
use super::{Error, Login, Repository, Site, Token};
use crate::repo::change::ForgeKind;
use crate::support::jwt::SigningKey;
use crate::support::pool::lock;

/// Leaves each review half an hour at least.
const REUSE_TOKEN_FOR: Duration = Duration::from_secs(30 * 60);

pub struct App {
    site: Site,
    id: String,
    key: SigningKey,
    /// The way to the forge. Its token is never used.
    way: Login,
    /// By repository, with when each was made.
    logins: Mutex<HashMap<String, (SystemTime, Login)>>,
}

#[derive(Deserialize)]
pub struct Installation {
    id: u64,
    account: Value,
    permissions: Map<String, Value>,
}

impl Installation {
    /// `None` for an enterprise.
    pub fn owner(&self) -> Option<&str> {
        self.account["login"].as_str()
    }
}

impl App {
    /// `None` unless `pem` holds an RSA private key.
    pub fn new(site: &Site, id: &str, pem: &[u8], way: Login) -> Option<Self> {
        let key = SigningKey::from_pem(pem)?;
        let (site, id) = (site.clone(), id.to_owned());
        Some(Self { site, id, key, way, logins: Mutex::default() })
    }

    /// May read this one repository, and comment on its pull requests.
    pub fn login(&self, repository: &Repository) -> Result<Login, Error> {
        if let Some((_, login)) = self.logins().get(&repository.key()) {
            return Ok(login.clone());
        }
        let (made, subject) =
            (SystemTime::now(), format!("the App's installation on {repository}"));
        let path = format!("/repos/{repository}/installation");
        let installation: Installation = self.as_itself(&path, None, &subject)?;
        let mut permissions = json!({ "contents": "read", "pull_requests": "write" });
        // Linked issues are only context, and to ask for more than was granted is refused.
        if installation.permissions.contains_key("issues") {
            permissions["issues"] = "read".into();
        }
        let wish = json!({ "repositories": [repository.name], "permissions": permissions });
        let login = self.mint(&installation, wish)?;
        self.logins().insert(repository.key(), (made, login.clone()));
        Ok(login)
    }

    pub fn forget(&self, repository: &Repository) {
        self.logins().remove(&repository.key());
    }

    pub fn installations(&self) -> Result<Vec<Installation>, Error> {
        pages(|query| self.as_itself(&format!("/app/installations?{query}"), None, "the App"))
    }

    /// Those that may have an open pull request, each with a login that can only read those.
    pub fn busy_repositories(
        &self,
        installation: &Installation,
    ) -> Result<Vec<(Repository, Login)>, Error> {
        #[derive(Deserialize)]
        struct Page {
            repositories: Vec<Listed>,
        }
        #[derive(Deserialize)]
        struct Listed {
            full_name: String,
            archived: bool,
            /// It counts pull requests too.
            open_issues_count: u64,
        }

        let login =
            self.mint(installation, json!({ "permissions": { "pull_requests": "read" } }))?;
        let listed = pages(|query| {
            let path = format!("/installation/repositories?{query}");
            Ok(self.send::<Page>(&login, &path, None, "the installation")?.repositories)
        })?;
        let busy = listed.iter().filter(|it| !it.archived && it.open_issues_count > 0);
        let busy = busy.filter_map(|it| Repository::named(&self.site, &it.full_name));
        Ok(busy.map(|repository| (repository, login.clone())).collect())
    }

    /// Only those that are still young.
    fn logins(&self) -> MutexGuard<'_, HashMap<String, (SystemTime, Login)>> {
        let mut logins = lock(&self.logins);
        logins.retain(|_, (made, _)| made.elapsed().is_ok_and(|age| age < REUSE_TOKEN_FOR));
        logins
    }

    fn mint(&self, installation: &Installation, wish: Value) -> Result<Login, Error> {
        #[derive(Deserialize)]
        struct InstallationToken {
            token: String,
        }

        let path = format!("/app/installations/{}/access_tokens", installation.id);
        let InstallationToken { token } =
            self.as_itself(&path, Some(wish), "the App's installation")?;
        Ok(self.way.with_token(Token::new(token)))
    }

    fn as_itself<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Option<Value>,
        subject: &str,
    ) -> Result<T, Error> {
        let refused = "the App's sign-in is refused; check PEERAGE_APP_ID, PEERAGE_APP_KEY and this machine's clock";
        match self.send(&self.way.with_token(self.jwt()?), path, body, subject) {
            Err(Error::BadToken(_)) => Err(Error::Other(refused.into())),
            reply => reply,
        }
    }

    /// Even a POST is tried again like a read, since a spare token does no harm.
    fn send<T: DeserializeOwned>(
        &self,
        login: &Login,
        path: &str,
        body: Option<Value>,
        subject: &str,
    ) -> Result<T, Error> {
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let request =
            HttpRequest { method, url: &format!("{}{path}", self.site.api), body, subject };
        decode(login.transport(ForgeKind::GitHub, RetryPolicy::Full).read(&request)?)
    }

    fn jwt(&self) -> Result<Token, Error> {
        let token = self.key.sign(json!({ "iss": self.id })).map(Token::new);
        token.ok_or_else(|| Error::Other("nothing, since the App's key cannot sign".into()))
    }
}

/// `page` is given a query.
fn pages<T>(page: impl Fn(&str) -> Result<Vec<T>, Error>) -> Result<Vec<T>, Error> {
    read_pages(|number| {
        let more = page(&format!("per_page={PAGE_SIZE}&page={number}"))?;
        let is_last = more.len() < PAGE_SIZE;
        Ok((more, is_last))
    })
}
