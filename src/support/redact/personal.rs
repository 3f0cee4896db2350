//! Masks personal data that has a form to be known by. Names and street addresses have none.

use std::collections::HashMap;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::format::MARK;
use crate::support::pattern::pattern;

/// Each group is named for its kind of data. What matches outside a group is passed over.
static PERSONAL: LazyLock<Regex> = pattern!(
    r"(?x-u)
      // (?u:[\w.+%-]+) @
    | (?<email> (?u:[\w+%-][\w.+%-]*) @ ([A-Za-z0-9-]+\.)+ [A-Za-z]{2,} \b )
    | \B (/home/ | /Users/) (?<user> [\w.-]+ ) /
    | \b (HOME|PWD) [\ =:\x22']+ (/home/ | /Users/) (?<home_user> [\w.-]* \w )
    | \b[A-Z]:\\Users\\ (?<windows_user> [\w.-]+ )
    | (?<phone> \B\+[1-9] ([\ .-]? \(? \d \)?){10,14} \b | (\B\(\d{3}\)\ ? | \b\d{3}-) \d{3}-\d{4} \b
        | \b[2-9]\d{2} [\ .] [2-9]\d{2} [\ .] \d{4} \b )
    | (?<national_id> \b \d{3}-\d{2}-\d{4} \b )
    | (?<card> \b [3-6]\d{3} ( \d{11,12} | ([\ -]\d{4}){3} | [\ -]\d{6}[\ -]\d{5} ) \b )
    | (?<iban> \b [A-Z]{2}\d{2} (\ ?[A-Z0-9]{4}){3,7} (\ ?[A-Z0-9]{1,3})? \b )
    | [Vv]ersion:?\ [\d.]+
    | (^|[\s(\[=`\x22',]|://) (?<ip> \d{1,3} (\.\d{1,3}){3} ) \b
    | \b (?<ipv6> [23][[:xdigit:]]{3} (::?[[:xdigit:]]{1,4}){2,7} ) \b
    "
);

/// Whether a match is such data, and does not only look like it.
type Test = fn(&str) -> bool;

const KINDS: [(&str, &str, Test); 10] = [
    ("email", "email", is_a_persons_address),
    ("user", "user name", is_a_persons_account),
    ("home_user", "user name", is_a_persons_account),
    ("windows_user", "user name", is_a_persons_account),
    ("phone", "phone number", |_| true),
    ("national_id", "national id", |_| true),
    ("card", "card number", passes_luhn),
    ("iban", "bank account", passes_iban_check),
    ("ip", "IP address", is_public),
    ("ipv6", "IP address", |it| it.parse::<Ipv6Addr>().is_ok() && !it.starts_with("2001:db8")),
];

/// A second value of one kind is numbered, so that a failed comparison of two still makes sense.
pub fn without_personal_data(text: &str) -> String {
    let mut seen: HashMap<&str, HashMap<String, usize>> = HashMap::new();
    let masked = |found: &Captures| {
        let whole = found.get_match();
        let mask = KINDS.iter().find_map(|(group, kind, is_personal)| {
            let part = found.name(group).filter(|part| is_personal(part.as_str()))?;
            let (before, after) =
                (&text[whole.start()..part.start()], &text[part.end()..whole.end()]);
            let of_kind = seen.entry(kind).or_default();
            let next = of_kind.len() + 1;
            Some(match *of_kind.entry(part.as_str().to_owned()).or_insert(next) {
                1 => format!("{before}{MARK} {kind}]{after}"),
                number => format!("{before}{MARK} {kind} {number}]{after}"),
            })
        });
        mask.unwrap_or_else(|| whole.as_str().to_owned())
    };
    PERSONAL.replace_all(text, masked).into_owned()
}

fn is_a_persons_address(address: &str) -> bool {
    /// Reserved names, and the extensions in `icon@2x.png`.
    const NOT_DOMAINS: &str =
        "example test invalid localhost png jpg jpeg gif svg webp js ts json patch";
    let address = address.to_lowercase();
    let Some((name, host)) = address.split_once('@') else { return false };
    let mut labels = host.rsplit('.');
    let is_real = labels.next().is_some_and(|last| NOT_DOMAINS.split(' ').all(|it| it != last));
    is_real
        && labels.next().is_some_and(|it| !["example", "self"].contains(&it))
        && !["git", "noreply", "no-reply"].contains(&name)
}

fn is_a_persons_account(name: &str) -> bool {
    let shared = ["runner", "runneradmin", "user", "ubuntu", "node", "circleci", "Shared"];
    !shared.contains(&name) && name.contains(char::is_alphabetic)
}

fn passes_luhn(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10));
    let weighted = digits.zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight);
    weighted.map(|it| it / 10 + it % 10).sum::<u32>() % 10 == 0
}

fn passes_iban_check(iban: &str) -> bool {
    let values = iban.chars().filter_map(|c| c.to_digit(36));
    let rotated = values.clone().skip(4).chain(values.take(4));
    rotated.fold(0, |rest, value| (rest * if value < 10 { 10 } else { 100 } + value) % 97) == 1
}

/// A version such as `1.2.3.4` has only small parts.
fn is_public(address: &str) -> bool {
    address.parse().is_ok_and(|it: Ipv4Addr| {
        let is_reserved =
            it.is_private() || it.is_loopback() || it.is_link_local() || it.is_documentation();
        !is_reserved
            && (1..224).contains(&it.octets()[0])
            && it.octets().iter().any(|&part| part > 31)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn personal_data_is_masked_where_it_stands() {
        let card = ["4111", "1111", "1111", "1111"].join(" ");
        for (text, masked) in [
            ("Ask <ada.l+x@widgets.co.uk>.", "Ask <[REDACTED email]>."),
            ("File \"/home/ada/a.py\"", "File \"/home/[REDACTED user name]/a.py\""),
            ("HOME=/Users/ada", "HOME=/Users/[REDACTED user name]"),
            (r"at C:\Users\ada\a.js", r"at C:\Users\[REDACTED user name]\a.js"),
            (
                "+44 20 7946 0958, (212) 555-0142",
                "[REDACTED phone number], [REDACTED phone number 2]",
            ),
            ("josé@acme.com or 212 555 0142", "[REDACTED email] or [REDACTED phone number]"),
            (
                "ip=93.184.216.34, [2606:4700::11]",
                "ip=[REDACTED IP address], [[REDACTED IP address 2]]",
            ),
            ("SSN 078-05-1120", "SSN [REDACTED national id]"),
            (&format!("with {card}."), "with [REDACTED card number]."),
            ("to GB82 WEST 1234 5698 7654 32", "to [REDACTED bank account]"),
            ("from 93.184.216.34:80", "from [REDACTED IP address]:80"),
        ] {
            assert_eq!(without_personal_data(text), masked);
            assert_eq!(without_personal_data(masked), masked);
        }
    }

    #[test]
    fn what_only_looks_like_it_stays_legible() {
        for text in [
            "a@example.com, b@mail.example.org, git@github.com:a/b, icon@2x.png, left-pad@1.3.0",
            "/home/runner/work/a and https://a.example/home/index/, then redirect to /home/dashboard",
            "127.0.0.1, 10.0.0.200, 255.255.255.0, version 1.2.3.4, Chrome/120.0.6099.71",
            "//a.com%5C@acme.com/, x@self.weight, /Users/42/posts, git version 2.45.1.1\n+1700000000",
            "2027-01-01T10:00:00+01:00, 4111111111111112, +12|added, x+1234567890, é",
        ] {
            assert_eq!(without_personal_data(text), text);
        }
    }
}
