//! How much more a word looks like chance than like a name.

use itertools::Itertools;

/// The bits, in hex, that it takes to tell that the column's letter follows the row's in a name.
/// Counted over the identifiers of four projects in Go, Rust, TypeScript and JavaScript.
const LETTER_PAIRS: [&[u8; 26]; 26] = [
    b"8544a64b5c7353c5b442478778",
    b"3678399645927a38c4473aaa49",
    b"3b593ac35c449b24a4635bcc6c",
    b"3786198b3aa46747c65958896c",
    b"5843656a9aa55386623496656b",
    b"3a98349b2c54873a94565cbb6c",
    b"597919553bb67458c34748ac99",
    b"29a92ac84c786829b5746ccb79",
    b"5744554cbba45236a543b6c7c5",
    b"488918bb6b697b377b2b4b49bb",
    b"3a87177b3b978678b836588b9b",
    b"489529aa2c936a38a95456ac5c",
    b"26462abc3b975834cb695acc7c",
    b"4943343a4a677557c73265ab8b",
    b"6655975b79545255c35545588c",
    b"3a863a874c94ab35c3544ba96c",
    b"8c9799ccccc59cccc8981c9ccc",
    b"4956286c4c666638c544559c5c",
    b"5b4a28b54c67884499424a7b6c",
    b"396829942cc78937c4455b795c",
    b"6565476c5cc44384c333aacaca",
    b"2b8b187a2c9ba959ca8abcc9ac",
    b"2b9738952a66a33bc3479b89cc",
    b"584737c739c88982c972acc459",
    b"5767577a5a944362a623a87a76",
    b"398919c94cc79948c97c497c66",
];

/// The bits that `text` costs as names, less those that it costs as random characters. Names come
/// out below 10, and 99 in 100 random strings of 16 letters and digits above.
///
/// Hex counts for nothing: by its characters alone, a key cannot be told from a commit.
pub fn surprise(text: &str) -> i64 {
    let has = |test: fn(&u8) -> bool| text.as_bytes().iter().any(test);
    let tenths_by_chance = match has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase) {
        true => 57,
        false if has(u8::is_ascii_digit) => 51,
        false => 47,
    };
    let pairs = pieces(text).filter(|it| !is_hex(it)).flat_map(|it| it.bytes().tuple_windows());
    pairs.map(|(one, next)| bits(one, next) * 10 - tenths_by_chance).sum::<i64>() / 10
}

/// Whether it looks random with nothing else to go by.
pub fn is_by_chance(text: &str) -> bool {
    let has = |test: fn(&u8) -> bool| text.as_bytes().iter().any(test);
    let is_parted = text.contains(['_', '-', '/']);
    let needed =
        match (has(u8::is_ascii_lowercase), has(u8::is_ascii_uppercase), has(u8::is_ascii_digit)) {
            // The names of constants are full of abbreviations.
            (false, _, has_digit) if is_parted || !has_digit => 15 + text.len() as i64 / 2,
            (_, false, _) if is_parted => 18,
            (_, _, true) => 10,
            (_, _, false) => 15,
        };
    text.len() >= 12
        && pieces(text).any(|piece| piece.len() >= 8 && !is_hex(piece))
        && surprise(text) >= needed
}

/// Whether it is hex or a UUID that nobody typed.
pub fn is_random_hex(text: &str, min_digits: usize) -> bool {
    let digits = || text.trim_start_matches("0x").bytes().filter(|&byte| byte != b'-');
    let steps = digits().tuple_windows().filter(|(one, next)| next.wrapping_sub(*one) <= 1);
    digits().all(|byte| byte.is_ascii_hexdigit())
        && digits().count() >= min_digits
        && digits().any(|byte| byte.is_ascii_alphabetic())
        && steps.count() * 2 < digits().count()
}

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

fn is_hex(piece: &str) -> bool {
    piece.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn bits(one: u8, next: u8) -> i64 {
    let index = |letter: u8| usize::from(letter.to_ascii_lowercase() - b'a');
    match (one.is_ascii_digit(), next.is_ascii_digit()) {
        (true, true) => 4,
        (true, false) => 8,
        (false, true) => 9,
        _ if one.is_ascii_lowercase() && next.is_ascii_uppercase() => 8,
        // Alphabets and `xxxx`.
        _ if next.wrapping_sub(one) <= 1 => 3,
        _ => {
            let bits = char::from(LETTER_PAIRS[index(one)][index(next)]).to_digit(16);
            i64::from(bits.unwrap_or_default()) + i64::from(one.is_ascii_uppercase())
        }
    }
}
