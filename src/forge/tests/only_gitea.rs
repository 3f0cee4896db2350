//! What only Gitea has to get right.

use serde_json::json;

use super::*;

#[test]
fn a_newer_gitea_is_asked_to_reply_and_to_resolve() {
    use testkit::http::{Response, Server};

    for (version, is_newer) in [("1.27.0", true), ("1.26.2", false), ("27.0.1+gitea-1.22.0", false)]
    {
        let server = Server::start(move |request| match (&*request.method, &*request.path) {
            ("GET", "/api/v1/version") => Response::json(200, &json!({ "version": version })),
            ("POST", "/api/v1/repos/a/b/pulls/1/comments/7/replies") => {
                Response::json(201, &json!({ "html_url": "there" }))
            }
            ("POST", "/api/v1/repos/a/b/pulls/comments/7/resolve") => Response::empty(204),
            _ => Response::empty(404),
        });
        let (site, folder) = (Site::gitea(&server.url()).unwrap(), testkit::Repo::new());
        let cache = std::sync::Arc::new(crate::support::state::FileStore::new(
            &folder.scratch("cache"),
            "",
        ));
        let login =
            Login::new(&site, Token::new("any".into()), &Default::default(), cache).unwrap();
        let forge = login.open(&Repository::named(&site, "a/b").unwrap(), RetryPolicy::Once);
        let refusal = |it| (!is_newer).then_some(Error::Unsupported(ForgeKind::Gitea, it));
        assert_eq!(forge.reply(1, 7, &"Yes.".into()).err(), refusal(Capability::Reply));
        assert_eq!(forge.resolve("1/7").err(), refusal(Capability::Resolve));
    }
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn a_gitea_team_that_only_reads_never_passes_for_writers() {
    let (world, gitea) = (World::gitea(), testkit::gitea::Gitea::connect());
    let [owner, bot, writer, reader] =
        ["owner", "bot", "writer", "reader"].map(|it| gitea.user(it));
    let name = format!("org-{}", owner.login);
    owner.api("POST", "/orgs", json!({ "username": name }));
    owner.api("POST", &format!("/orgs/{name}/repos"), json!({ "name": "shop" }));
    let add_team = |access: &str, members: &[&str]| {
        let units = json!({ "repo.code": access, "repo.issues": access, "repo.pulls": access });
        let team = json!({
            "name": access, "permission": access, "units_map": units, "includes_all_repositories": true,
        });
        let id = &owner.api("POST", &format!("/orgs/{name}/teams"), team)["id"];
        for login in members {
            owner.api("PUT", &format!("/teams/{id}/members/{login}"), json!(null));
        }
    };
    let repository = Repository::named(&world.repository.site, &format!("{name}/shop")).unwrap();
    let can_write = |login: &str| world.open(&repository, &bot.token).can_write(login);

    add_team("write", &[&bot.login, &writer.login]);
    assert_eq!([can_write(&writer.login), can_write(&reader.login)], [Ok(true), Ok(false)]);
    add_team("read", &[&reader.login]);
    assert_ne!(can_write(&reader.login), Ok(true));
}
