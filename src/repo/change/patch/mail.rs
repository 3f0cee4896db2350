//! Undoes what mail does to a patch: encoded headers, transfer encodings and attachments.

use std::sync::LazyLock;

use itertools::Itertools;
use mailparse::{MailHeaderMap, ParsedMail};
use regex::bytes::Regex;

/// The patch, or the mailbox of them, with each mail as `git format-patch` writes a plain one.
pub fn decoded(bytes: &[u8]) -> Vec<u8> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m-u)^From \S+ +\w{3} \w{3} +\d.*\n").expect("the pattern is valid")
    });
    let without_bom =
        encoding_rs::Encoding::for_bom(bytes).map(|(encoding, length)| {
            match encoding == encoding_rs::UTF_8 {
                true => bytes[length..].to_vec(),
                false => encoding.decode(bytes).0.as_bytes().to_vec(),
            }
        });
    let bytes = without_bom.as_deref().unwrap_or(bytes);
    let edges = START.find_iter(bytes).flat_map(|line| [line.start(), line.end()]);
    let pieces = [0].into_iter().chain(edges).chain([bytes.len()]).tuple_windows();
    let pieces = pieces.map(|(start, end)| &bytes[start..end]);
    pieces.flat_map(|piece| plain(piece).unwrap_or_else(|| piece.to_vec())).collect()
}

/// `None` if `piece` is no mail, or has nothing to decode.
fn plain(piece: &[u8]) -> Option<Vec<u8>> {
    let mail = mailparse::parse_mail(piece).ok()?;
    let is_name = |key: &[u8]| key.iter().all(|byte| byte.is_ascii_graphic());
    let is_mail = mail.headers.get_first_header("Subject").is_some()
        && mail.headers.iter().all(|header| is_name(header.get_key_raw()));
    if !is_mail || !is_encoded(&mail) {
        return None;
    }
    let mut plain = Vec::new();
    for header in &mail.headers {
        // An encoded line break must not start a line of the patch.
        let value = header.get_value().replace(char::is_control, " ");
        plain.extend(format!("{}: {value}\n", header.get_key()).bytes());
    }
    let parts = mail.parts().filter(|part| part.subparts.is_empty());
    for part in parts.filter(|part| part.ctype.mimetype != "text/html") {
        plain.push(b'\n');
        plain.extend(part.get_body_raw().ok()?);
    }
    plain.push(b'\n');
    Some(plain)
}

fn is_encoded(mail: &ParsedMail) -> bool {
    let transfer = mail.headers.get_first_value("Content-Transfer-Encoding").unwrap_or_default();
    !mail.subparts.is_empty()
        || ["base64", "quoted-printable"].contains(&transfer.to_lowercase().as_str())
        || mail.headers.iter().any(|header| header.get_value_raw().windows(2).contains(&&b"=?"[..]))
}
