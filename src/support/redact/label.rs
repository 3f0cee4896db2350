//! What a name says about the value that it is given.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::origin::is_in;

/// Every label holds one of these, so only the lines around them have to be read closely.
const CUES: &str = "pass pw psw psk secret token key credential creds auth salt pepper pin cookie \
    mnemonic seed session community signature sig= kennwort senha contrase 密码 パスワード";

#[rustfmt::skip]
const PASSWORDS: &[&str] = &[
    "password", "passwd", "passphrase", "passcode", "pwd", "pswd", "passwort", "kennwort",
    "senha", "contrasena", "contraseña", "密码", "パスワード",
];
#[rustfmt::skip]
const SECRETS: &[&str] = &[
    "secret", "apikey", "secretkey", "accesskey", "privatekey", "privkey", "authkey",
    "masterkey", "licensekey", "apitoken", "authtoken", "accesstoken", "requirepass",
    "masterauth", "storepass", "keypass", "dbpass", "rootpw", "bindpw", "rocommunity",
    "rwcommunity",
];
/// What makes a `key` a secret one.
const KEY_KINDS: &str = "api access secret private priv auth signing sign encryption encrypt \
    decryption master license licence client app application account shared hmac jwt ssh deploy \
    service subscription consumer aes crypto cipher webhook admin server write stripe openai";
/// What makes a `pass` a round of work, and a `token` a piece of text.
const OTHER_PASSES: &str = "first second last next render shadow single multi one two low high band \
    by that to which test tests all must should will did compiler boarding expect expected";
const OTHER_TOKENS: &str = "max min num design next prev previous last first page continuation eos \
    bos pad unk sep cls mask start end stop open close cancel cancellation current color colour theme \
    special image per syntax keyword operator unexpected expected injection";
/// Words that make a name one of something about a secret.
const ABOUT: &str = "file files filename path dir folder url uri endpoint host name names id ids ref \
    field label type kind length len size min max count limit policy prompt hint error err message msg \
    header param parameter env var variable regex pattern reset required enabled expiry expires \
    expiration ttl timeout placeholder title description input button icon arn provider mode format \
    prefix suffix column attribute property selector class route page form method algorithm version \
    source location store manager encoder strength rules usage status event command cmd stdin help \
    user username email region namespace scope scopes issuer audience chars characters \
    rs py js ts tsx jsx go java rb php md txt json yml yaml toml html sh";
const ASKS: &str = "forgot forgotten show hide invalid wrong incorrect has is use enter missing err \
    error require requires need needs allow enable disable no without existing change reset toggle \
    public pub publishable get read load fetch find ask prompt option placeholder generate label";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// `key`, `token`, `password_file`: the value has to look the part.
    Weak,
    /// A token or a secret key, which is never a mere number.
    Key,
    Password,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub strength: Strength,
    /// Whether more words follow the telling one, as in `SECRET_KEY_BASE` or `passwordTooShort`.
    pub has_suffix: bool,
    pub words: Vec<String>,
}

/// Where the words that a label may hold start, in order.
pub fn cues(text: &str) -> Vec<usize> {
    static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| finder(CUES));
    FINDER.find_iter(text).map(|cue| cue.start()).collect()
}

/// For the words of a list, in any case.
pub fn finder(list: &'static str) -> AhoCorasick {
    let finder =
        AhoCorasick::builder().ascii_case_insensitive(true).build(list.split_ascii_whitespace());
    finder.expect("the words are valid")
}

impl Label {
    pub fn of(name: &str) -> Option<Self> {
        if name.len() > 120 {
            return None;
        }
        let words = words(name);
        let rated = (0..words.len()).filter_map(|at| Some((strength(&words, at)?, at)));
        let (strength, at) = rated.max()?;
        let suffix = &words[at + 1..];
        // In `user.reset.password` and `$errors->password`, only the last name asks.
        let own = self::words(name.rsplit('.').next().unwrap_or_default());
        let is_about = suffix.iter().any(|word| is_in(ABOUT, word))
            || own.first().is_some_and(|word| is_in(ASKS, word))
            || name == "PWD"
            || name == "OLDPWD";
        Some(Self {
            strength: if is_about { Strength::Weak } else { strength },
            has_suffix: suffix.iter().any(|word| word != "key"),
            words,
        })
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    /// Whether it is the name of several secrets.
    pub fn names_a_group(&self) -> bool {
        let name = self.words.concat();
        ["secrets", "passwords", "apikeys"].iter().any(|end| name.ends_with(end))
            && !self.words.first().is_some_and(|word| is_in(ASKS, word))
    }
}

/// Whether a selector, a caption or a name has a telling word anywhere, as `passwordInput` does.
pub fn mentions_a_secret(text: &str) -> bool {
    let words = if text.len() > 120 { Vec::new() } else { words(text) };
    (0..words.len()).any(|at| strength(&words, at) > Some(Strength::Weak))
}

/// Whether a key among secrets is for something about one, such as its `name` or its `path`.
pub fn is_about_a_secret(key: &str) -> bool {
    words(key).last().is_some_and(|word| is_in(ABOUT, word))
}

fn strength(words: &[String], at: usize) -> Option<Strength> {
    let word = words[at].as_str();
    let before = at.checked_sub(1).map_or("", |before| &words[before]);
    let is_last = at + 1 == words.len();
    let ends = |list: &[&str]| list.iter().any(|end| word.ends_with(end));
    Some(match word {
        _ if ends(PASSWORDS) => Strength::Password,
        "pass" | "pw"
            if !is_in(OTHER_PASSES, before) && (is_last || at > 0 && words.len() <= 4) =>
        {
            Strength::Password
        }
        _ if ends(SECRETS) => Strength::Password,
        "psk" | "mnemonic" | "pepper" | "authorization" | "passwords" if is_last => Strength::Key,
        "community"
            if is_in("snmp snmpv ro rw trap", before)
                || at >= 2 && words[at - 2] == "snmp"
                || words.get(at + 1).is_some_and(|next| next == "string") =>
        {
            Strength::Password
        }
        "phrase" if is_in("seed pass recovery", before) => Strength::Key,
        "key" if is_in(KEY_KINDS, before) => Strength::Key,
        "keys" if before == "api" && is_last => Strength::Key,
        "token" if at > 0 && !is_in(OTHER_TOKENS, before) => Strength::Key,
        _ if ends(&["key", "token", "keys", "tokens"])
            || is_in("pass pw auth credential credentials creds secrets salt pin cookie", word)
            || is_in("session sessionid signature sig seed", word) && is_last =>
        {
            Strength::Weak
        }
        _ => return None,
    })
}

/// The words of a name in small letters, whether capitals, digits or signs part them.
pub fn words(name: &str) -> Vec<String> {
    let (mut words, mut last) = (Vec::<String>::new(), ' ');
    let mut letters = name.chars().peekable();
    while let Some(letter) = letters.next() {
        let opens_word = last.is_lowercase() || letters.peek().is_some_and(|it| it.is_lowercase());
        let is_new = !last.is_alphabetic() || letter.is_uppercase() && opens_word;
        match words.last_mut() {
            _ if !letter.is_alphabetic() => {}
            Some(word) if !is_new => word.extend(letter.to_lowercase()),
            _ => words.push(letter.to_lowercase().collect()),
        }
        last = letter;
    }
    words
}
