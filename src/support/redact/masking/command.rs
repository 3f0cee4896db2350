//! Finds passwords that only their position gives away: in addresses, commands and calls.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::Regex;

use super::value::{is_blank, is_reference};
use crate::support::redact::origin::is_in;
use crate::support::redact::text::compile;

/// Each of the places below holds one of these.
pub const CUES: &str = "mysql maria mongo redis login curl wget http sqlcmd ldap zip 7z smbclient \
    mosquitto sqlplus openssl rabbitmqctl oracle @tcp( @unix( identified bearer connect PDO hmac jwt \
    ftp snmp com2sec ://";

/// An argument of a shell, with or without quotes.
macro_rules! argument {
    () => {
        r#"(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`;|<>-][^\s"'`]*))"#
    };
}

/// The rest of a command, up to a flag.
macro_rules! flag {
    ($commands:expr, $flag:expr, $value:expr) => {
        concat!(r"\b(?:", $commands, r")(?: (?:[^\n|;]|\\\n)*?)? (?:", $flag, ")", $value)
    };
}

/// The password is the last group that matches.
const PLACES: [(&str, &str); 21] = [
    ("://", r#"://[^\s"'`\\/:@]*:([^\s"`\\/<>]+)@[\w\[$({]"#),
    ("@tcp( @unix(", r#"\w:([^\s"'`\\:/][^\s"'`\\]*)@(?:tcp|unix)\("#),
    ("oracle sqlplus", r#"(?:oracle:\w+:|sqlplus (?:-\w+ )*)\w+/([^\s"'`\\@]+)"#),
    ("mysql maria", flag!(r"mysql\w*|mariadb[\w-]*", "-p", argument!())),
    ("mongo sshpass login", flag!(r"mongo\w*|sshpass|\w+ login", "-p[ =]?", argument!())),
    ("7z", flag!("7z[ar]?", "-p", argument!())),
    ("redis", flag!("redis-cli", "-a ", argument!())),
    ("ldap", flag!(r"ldap\w+", "-w ", argument!())),
    ("sqlcmd zip mosquitto", flag!(r"sqlcmd|zip|unzip|mosquitto_\w+", "-P ?", argument!())),
    ("openssl", flag!("openssl", "-k ", argument!())),
    (
        "curl http ftp smbclient",
        flag!(
            "curl|http|lftp|smbclient",
            "-[uUa] ?|--(?:proxy-)?user[ =]|--auth[ =]",
            r#"(?:"[^"\n:]*:([^"\n]+)"|'[^'\n:]*:([^'\n]+)'|[^\s"':,%]*[:,%]([^\s"'`]+))"#
        ),
    ),
    (
        "htpasswd",
        concat!(
            r"\bhtpasswd (?:-\w+ )*-\w*b\w* (?:-\w+ )*(?:\S*[./]\S* )?[\w$.{}-]+ ",
            argument!()
        ),
    ),
    ("rabbitmqctl", concat!(r"\brabbitmqctl (?:add_user|change_password) \S+ ", argument!())),
    (
        "stdin passwd",
        concat!(r"\b(?:echo|printf) (?:-n )?", argument!(), r" *\|[^\n|]*(?:-stdin|chpasswd)"),
    ),
    ("identified", r#"(?i:identified (?:with \S+ )?(?:by|as) )(?:'([^'\n]+)'|"([^"\n]+)"|(\w+);)"#),
    ("bearer", r"\bBearer ([\w.~+/=-]*\d[\w.~+/=-]{6,})"),
    // In a router's settings, a digit says how the password is encoded.
    (
        "password secret -server key-string",
        r#"(?:\bpassword|\bsecret|-server key|\bkey-string) (?:[06] ([^\s"'`\\]{4,})|[589] (\$[^\s"'`\\]+)|7 ([[:xdigit:]]{6,})\b)"#,
    ),
    (
        "enable username",
        r#"(?mR)^(?:[+-]| *)(?:enable|username \S+(?: privilege \d+)?) (?:password|secret) ([^\s"'`\\]+)$"#,
    ),
    (
        "snmp rocommunity rwcommunity",
        concat!(
            r"\b(?:snmp(?:-server|-agent)? community(?: read| write)?|r[ow]community6?) +",
            argument!()
        ),
    ),
    (
        "com2sec snmp-server",
        r#"\b(?:com2sec6? +\S+ +\S+|snmp-server host \S+ (?:traps |informs )?version (?:1|2c)) +([^\s"'`\\]+)"#,
    ),
    ("snmp", flag!("snmp(?:bulk)?(?:get|getnext|walk|set|trap|table)", "-[cAX] ?", argument!())),
];

/// The passwords in the lines at `region`, each after where its command or address starts.
pub fn passwords(text: &str, region: Range<usize>) -> Vec<(usize, Range<usize>)> {
    static PATTERNS: [OnceLock<Regex>; PLACES.len()] = [const { OnceLock::new() }; PLACES.len()];
    let lines = &text[region.clone()];
    let lower = lines.to_ascii_lowercase();
    let is_hinted = |hints: &str| hints.split_ascii_whitespace().any(|it| lower.contains(it));
    let places = PLACES.iter().zip(PATTERNS.iter()).filter(|((hints, _), _)| is_hinted(hints));
    let patterns = places.map(|((_, pattern), slot)| slot.get_or_init(|| compile(pattern)));
    let matches = patterns.flat_map(|pattern| pattern.captures_iter(lines.as_bytes()));
    let values = matches.filter_map(|groups| {
        Some((groups.get(0)?.start(), groups.iter().flatten().last()?.range()))
    });
    let is_password = |(_, range): &(usize, Range<usize>)| {
        let value = lines.get(range.clone()).unwrap_or_default();
        let is_port = value
            .split(['?', '#', ','])
            .next()
            .is_some_and(|it| it.parse::<u16>().is_ok_and(|port| port >= 80));
        let is_tag = lines.as_bytes()[range.end..].starts_with(b"@sha256:");
        let is_stand_in =
            is_in("password pass pwd token x-oauth-basic", &value.to_ascii_lowercase());
        !is_blank(value) && !is_reference(value) && !is_port && !is_tag && !is_stand_in
    };
    values
        .filter(is_password)
        .map(|(start, it)| (region.start + start, region.start + it.start..region.start + it.end))
        .collect()
}

/// Which argument of a call is a password, counted from 0, by the last words of the callee's name.
pub fn password_argument(callee: &[String], arguments: usize) -> Option<usize> {
    let ends = |list: &str| list.split_ascii_whitespace().any(|end| callee.concat().ends_with(end));
    let second = "login signin authenticate auth credential credentials authentication \
        authenticationtoken userpassword createhmac jwtsign jwtverify jwtencode jwtdecode";
    match arguments {
        3.. if ends("getconnection mysqli connect pdo plainauth") => Some(2),
        2.. if ends(second) => Some(1),
        1 if ends("redisauth clientauth") => Some(0),
        _ => None,
    }
}
