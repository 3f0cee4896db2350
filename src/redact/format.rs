//! What secrets look like.

use super::MARK;

#[derive(Debug, PartialEq, Eq)]
pub struct Format {
    /// As it reads in a sentence: `GitHub token`.
    pub name: &'static str,
    pub sort: Sort,
    /// Parted by spaces, in any case. The pattern is tried only on a text that holds one of them.
    pub(super) keywords: &'static str,
    /// Over bytes, with ASCII classes. The secret is its first group, or else the whole match, and
    /// never holds a double quote, a backslash or a newline: so a mask keeps JSON and lines intact.
    pub(super) pattern: &'static str,
}

/// Ordered by how much a match tells, most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    PrivateKey,
    /// In the format of one vendor.
    Token,
    UrlPassword,
    /// Masked to be safe, but no proof of a leak.
    Guess(Clue),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    /// A token that may as well be public, expired or made up.
    Shape,
    /// A weak password in the URL of a local or made-up host.
    LocalUrl,
    /// A literal under a password-like name.
    Name,
    /// What stands unquoted after a password-like name, and so might be code.
    NameInCode,
    Entropy,
}

impl Format {
    pub fn is_guess(&self) -> bool {
        matches!(self.sort, Sort::Guess(_))
    }

    pub fn mask(&self) -> String {
        format!("{MARK} {}]", self.name.to_ascii_lowercase().replace(' ', "-"))
    }
}

type Str = &'static str;

const fn token(name: Str, keywords: Str, pattern: Str) -> Format {
    Format { name, sort: Sort::Token, keywords, pattern }
}

const fn guess(clue: Clue, name: Str, keywords: Str, pattern: Str) -> Format {
    Format { name, sort: Sort::Guess(clue), keywords, pattern }
}

/// A pattern for a value that is assigned to a name, in code, settings or escaped JSON.
macro_rules! assigned {
    ($name:expr, $($value:expr),+) => {
        concat!(
            "(?i:", $name, r#")(?:\\*["']\]?|: ?&?(?:'static )?\w{1,12})?[ \t]*(?::=|=>|=|:)[ \t]*"#,
            $($value),+
        )
    };
}

macro_rules! password_like {
    () => {
        r"(?:pass(?:word|wd|phrase)|(?:\b|_)pass|pwd|secret|token|credentials?|(?:api|access|secret|private|auth|signing|encryption)[_-]?key)"
    };
}

const PASSWORD_WORDS: Str = "pass pwd secret token credential key";
const URL: Str = r#"://[\w.%+~$@{}-]*:([^\s"`\\/<>]+)@(\[[0-9a-f:]+\]|[\w.${-]+)"#;

#[rustfmt::skip]
pub static ALL: &[Format] = &[
    Format { name: "private key", sort: Sort::PrivateKey, keywords: "-----BEGIN", pattern: r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----" },
    Format { name: "URL password", sort: Sort::UrlPassword, keywords: "://", pattern: URL },

    // Forges and registries
    token("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"ghs_\d+_[\w-]{8,}(?:\.[\w-]+){0,2}|gh[pousr]_[[:alnum:]]{36,}|github_pat_\w{50,}"),
    token("GitLab token", "glpat- gldt- glrt- glptt- glcbt- gloas-", r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?"),
    token("Atlassian token", "ATATT3 ATCTT3", r"AT[AC]TT3[\w=-]{60,}"),
    token("npm token", "npm_", r"npm_[[:alnum:]]{36,}"),
    token("PyPI token", "pypi-AgE", r"pypi-AgE[\w-]{50,}"),
    token("crates.io token", "cio", r"cio[[:alnum:]]{32}"),
    token("RubyGems key", "rubygems_", r"rubygems_[0-9a-f]{48}"),
    token("NuGet key", "oy2", r"oy2[a-z0-9]{43}"),
    token("Docker Hub token", "dckr_", r"dckr_[po]at_[\w-]{27,}"),
    token("JFrog key", "AKCp", r"AKCp[[:alnum:]]{69}"),

    // Clouds and hosting
    token("AWS access key id", "AKIA ASIA", r"A[KS]IA[A-Z0-9]{16}"),
    token("AWS secret key", "secret", assigned!(r"aws_?secret(?:_?key)?|secret[_-]?access[_-]?key", r#"\\*["']?([[:alnum:]+/]{40})"#)),
    token("Google API key", "AIza", r"AIza[\w-]{35,}"),
    token("Google OAuth secret", "GOCSPX- ya29.", r"GOCSPX-[\w-]{28,}|ya29\.(?:c\.)?[\w-]{50,}"),
    token("Azure storage key", "AccountKey=", r"AccountKey=([[:alnum:]+/]{86}==)"),
    token("Alibaba Cloud key id", "LTAI", r"LTAI[[:alnum:]]{16,20}"),
    token("DigitalOcean token", "_v1_", r"do[opr]_v1_[0-9a-f]{64}"),
    token("Heroku key", "HRKU-", r"HRKU-[\w-]{36,}"),
    token("Netlify token", "nfp_", r"nfp_[[:alnum:]]{36,}"),
    token("Fly.io token", "fo1_", r"fo1_[\w-]{43}"),
    token("Supabase key", "sbp_ sb_secret_", r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{30,}"),
    token("PlanetScale secret", "pscale_", r"pscale_(?:tkn|pw|oauth)_[\w-]{32,}"),
    token("Databricks token", "dapi", r"dapi[0-9a-f]{32}"),
    token("Pulumi token", "pul-", r"pul-[0-9a-f]{40}"),
    token("Terraform Cloud token", ".atlasv1.", r"[[:alnum:]]{14}\.atlasv1\.[\w-]{60,}"),
    token("Vault token", "hvs. hvb.", r"hv[sb]\.(?:CA|AA)[\w-]{80,}"),
    token("Doppler token", "dp.pt. dp.st. dp.sa.", r"dp\.(?:pt|st|sa)\.(?:[\w-]+\.)?[[:alnum:]]{40,}"),
    token("Tailscale key", "tskey-", r"tskey-[a-z]+-[[:alnum:]]+-[[:alnum:]]{20,}"),
    token("age secret key", "AGE-SECRET-KEY-1", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),

    // Model providers
    token("Anthropic key", "sk-ant-", r"sk-ant-[\w-]{32,}"),
    token("OpenRouter key", "sk-or-v1-", r"sk-or-v1-[[:alnum:]]{48,}"),
    token("OpenAI key", "sk-", r"sk-(?:proj|svcacct|admin)-[\w-]{40,}|sk-[[:alnum:]]{48,}"),
    token("DeepSeek or DashScope key", "sk-", r"sk-[0-9a-f]{32}"),
    token("Hugging Face token", "hf_", r"hf_[[:alnum:]]{34,}"),
    token("Groq key", "gsk_", r"gsk_[[:alnum:]]{48,}"),
    token("xAI key", "xai-", r"xai-[[:alnum:]]{70,}"),
    token("Perplexity key", "pplx-", r"pplx-[[:alnum:]]{48,}"),
    token("Replicate token", "r8_", r"r8_[[:alnum:]]{37}"),
    token("NVIDIA key", "nvapi-", r"nvapi-[\w-]{60,}"),
    token("LangSmith key", "lsv2_", r"lsv2_(?:pt|sk)_[0-9a-f]{32}_[0-9a-f]{10}"),

    // Payments
    token("Stripe key", "k_live_ k_test_ whsec_", r"[sr]k_(?:live|test)_[[:alnum:]]{24,}|whsec_[[:alnum:]]{32,}"),
    token("Square token", "sq0", r"sq0(?:atp|csp)-[\w-]{22,}"),
    token("Shopify token", "shpat_ shpca_ shppa_ shpss_", r"shp(?:at|ca|pa|ss)_[[:xdigit:]]{32}"),

    // Messages
    token("Slack token", "xox xapp-", r"(?:xox[abeprs]|xapp)-\d+-[[:alnum:]-]{20,}"),
    token("Slack webhook", "hooks.slack.com", r"hooks\.slack\.com/(?:services|workflows|triggers)/(?:[A-Z0-9]+/){2,3}([[:alnum:]]{18,})"),
    token("Discord webhook", "/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{60,})"),
    token("Telegram bot token", ":AA", r"\d{8,10}:(AA[\w-]{32,33})"),
    token("Twilio key", "SK", r"SK[0-9a-f]{32}"),
    token("Twilio auth token", "twilio", assigned!(r"twilio_?auth_?token", r#"\\*["']?([0-9a-f]{32})"#)),
    token("SendGrid key", "SG.", r"SG\.[\w-]{22}\.[\w-]{43}"),
    token("Mailchimp key", "-us", r"[0-9a-f]{32}-us\d\d?"),
    token("Brevo key", "xkeysib-", r"xkeysib-[0-9a-f]{64}-[[:alnum:]]{16}"),

    // Tools
    token("Sentry token", "sntry", r"sntryu_[0-9a-f]{64}|sntrys_eyJ[\w+/=]{60,}"),
    token("Grafana token", "glsa_ glc_eyJ", r"glsa_[[:alnum:]]{32}_[[:xdigit:]]{8}|glc_eyJ[[:alnum:]+/]{32,}"),
    token("New Relic key", "NRAK-", r"NRAK-[A-Z0-9]{27}"),
    token("SonarQube token", "squ_ sqp_ sqa_", r"sq[upa]_[0-9a-f]{40}"),
    token("Postman key", "PMAK-", r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}"),
    token("Linear key", "lin_api_", r"lin_api_[[:alnum:]]{40}"),
    token("Notion token", "ntn_", r"ntn_[[:alnum:]]{46}"),
    token("Figma token", "figd_", r"figd_[\w-]{40,}"),

    guess(Clue::Shape, "JWT", "eyJ", r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}"),
    guess(Clue::Shape, "authorization value", "bearer basic", r"(?:Bearer|Basic) ([\w+/=~-]{20,})"),
    guess(Clue::LocalUrl, "possible URL password", "://", URL),
    // What follows a JSON string's closing quote never starts a value.
    guess(Clue::Name, "possible secret", PASSWORD_WORDS, assigned!(password_like!(), r#"[br]?\\*["'`]([^\s"'`\\,:\]}][^\s"'`\\]{5,})\\*["'`]"#)),
    guess(Clue::Name, "possible secret", PASSWORD_WORDS, r#"(?:PASS(?:WORD|WD|PHRASE)?|_PWD|SECRET|TOKEN|_KEY|APIKEY)=([^\s"'`\\,;]{6,})"#),
    guess(Clue::NameInCode, "possible secret", PASSWORD_WORDS, concat!("(?i:", password_like!(), r#")(?: ?= ?|: )([^\s"'`\\,;&]{10,})"#)),
    guess(Clue::Entropy, "random value", "\" '", r#"["']([\w+/-]{32,}={0,2})\\*["']"#),
];
