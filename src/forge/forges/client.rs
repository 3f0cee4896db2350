//! The logins that the forges' own command-line clients keep.

use std::process::{Command, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use super::variables::ALL_TOKENS;
use crate::forge::Site;
use crate::repo::change::ForgeKind;

const TIMEOUT: Duration = Duration::from_secs(5);

pub fn name(kind: ForgeKind) -> Option<&'static str> {
    match kind {
        ForgeKind::GitHub => Some("gh"),
        ForgeKind::GitLab => Some("glab"),
        ForgeKind::Gitea => None,
    }
}

pub fn token(site: &Site) -> Option<String> {
    let client = name(site.kind)?;
    if site.kind == ForgeKind::GitHub {
        return ask(client, &["auth", "token", "--hostname", site.host()]);
    }
    // For a host that it does not know, `glab` gives the token that it has for no host in particular.
    let of_host = ask(client, &["config", "get", "token", "--host", site.host()])?;
    (ask(client, &["config", "get", "token"]).as_ref() != Some(&of_host)).then_some(of_host)
}

fn ask(program: &str, args: &[&str]) -> Option<String> {
    let mut client = Command::new(program);
    // It would hand these back, whichever host they are for.
    for variable in ALL_TOKENS.concat() {
        client.env_remove(variable);
    }
    client.args(args).envs([("GLAB_CHECK_UPDATE", "false"), ("GLAB_SEND_TELEMETRY", "false")]);
    let mut child =
        client.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let Ok(Some(status)) = child.wait_timeout(TIMEOUT) else {
        let _ = child.kill().and_then(|()| child.wait());
        return None;
    };
    let printed = std::io::read_to_string(child.stdout?).ok()?;
    Some(printed.trim().to_owned()).filter(|token| status.success() && !token.is_empty())
}
