//! Made-up secrets for tests, assembled at run time so that no scanner takes them for real ones.

use sha2::{Digest, Sha256};

pub const ALNUM: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

pub fn random(alphabet: &str, length: usize, seed: u64) -> String {
    let bytes = (0..).flat_map(|block| Sha256::digest(format!("{seed} {block}")));
    let pick = |byte| char::from(alphabet.as_bytes()[usize::from(byte) % alphabet.len()]);
    bytes.take(length).map(pick).collect()
}

pub fn github_token(seed: u64) -> String {
    format!("ghp_{}", random(ALNUM, 36, seed))
}

/// A header, three full lines, a short one and the footer.
pub fn private_key(label: &str, seed: u64) -> Vec<String> {
    let line = |number, length| random(&format!("{ALNUM}+/"), length, seed.wrapping_add(number));
    let fence = |word| format!("-----{word} {label}-----");
    vec![fence("BEGIN"), line(0, 64), line(1, 64), line(2, 64), line(3, 10) + "==", fence("END")]
}
