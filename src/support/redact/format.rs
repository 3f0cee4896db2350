//! The secrets that are reported, and the guesses that become leads.

/// What every mask starts with.
pub(super) const MARK: &str = "[REDACTED";

#[derive(Debug, PartialEq, Eq)]
pub struct Format {
    /// As it reads in a sentence: `GitHub token`.
    pub name: &'static str,
    pub kind: SecretKind,
    /// Parted by spaces, in any case. The pattern is tried only on a text that holds one of them.
    pub(super) keywords: &'static str,
    /// Over bytes, with ASCII classes. The secret is its first group, or else the whole match, and
    /// never holds a double quote, a backslash or a newline: so a mask keeps JSON and lines intact.
    pub(super) pattern: &'static str,
}

/// Ordered by how much a match tells, most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SecretKind {
    PrivateKey,
    /// In the format of one vendor.
    Token,
    UrlPassword,
    /// A random value under a telling name, in a file that exists to hold secrets.
    Stored,
    /// No proof of a leak.
    Guess(SecretEvidence),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SecretEvidence {
    /// A token that may as well be public, expired or made up.
    Shape,
    /// A password in a URL that is weak and for a local host, or that may be made up.
    LocalUrl,
    /// A literal under a password-like name.
    Name,
    /// What stands unquoted after a password-like name, and so might be code.
    NameInCode,
    Entropy,
}

impl Format {
    pub fn is_guess(&self) -> bool {
        matches!(self.kind, SecretKind::Guess(_))
    }

    /// Whether a match is masked for being one. Other guesses count only where something is masked.
    pub(super) fn masks(&self) -> bool {
        self.kind <= SecretKind::Guess(SecretEvidence::LocalUrl)
    }

    pub fn mask(&self) -> String {
        match self.kind {
            SecretKind::PrivateKey
            | SecretKind::Token
            | SecretKind::UrlPassword
            | SecretKind::Guess(SecretEvidence::Shape) => {
                format!("{MARK} {}]", self.name.to_ascii_lowercase().replace(' ', "-"))
            }
            SecretKind::Stored | SecretKind::Guess(_) => plain_mask(),
        }
    }
}

/// For all that has no format of its own, so that a value reads the same wherever it was found.
pub(super) fn plain_mask() -> String {
    format!("{MARK} possible-secret]")
}

pub(super) static PRIVATE_KEY: &Format = &ALL[0];
pub(super) static STORED: Format =
    Format { name: "credential", kind: SecretKind::Stored, keywords: "", pattern: "" };

type Str = &'static str;

const fn token(name: Str, keywords: Str, pattern: Str) -> Format {
    Format { name, kind: SecretKind::Token, keywords, pattern }
}

const fn guess(clue: SecretEvidence, name: Str, keywords: Str, pattern: Str) -> Format {
    Format { name, kind: SecretKind::Guess(clue), keywords, pattern }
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
    Format { name: "private key", kind: SecretKind::PrivateKey, keywords: "-----BEGIN", pattern: r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----" },
    Format { name: "URL password", kind: SecretKind::UrlPassword, keywords: "://", pattern: URL },

    // Forges and registries
    token("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"ghs_\d+_[\w-]{8,}(?:\.[\w-]+){0,2}|gh[pousr]_[[:alnum:]]{36,}|github_pat_\w{50,}"),
    token("GitLab token", "glpat- gldt- glrt- glrtr- glptt- glcbt- gloas- glft- glffct- glimt- glagent- glsoat- glwt- GR1348941", r"(?:gl(?:pat|dt|rtr?|ptt|cbt|oas|ft|ffct|imt|agent|soat|wt)-|GR1348941)[\w-]{20,}(?:(?:\.[0-9a-z]{2})?\.[0-9a-z]{9})?"),
    token("Atlassian token", "ATATT3 ATCTT3", r"AT[AC]TT3[\w=-]{60,}"),
    token("npm token", "npm_", r"npm_[[:alnum:]]{36,}"),
    token("PyPI token", "pypi-AgE", r"pypi-AgE[\w-]{50,}"),
    token("crates.io token", "cio", r"cio[[:alnum:]]{32}"),
    token("RubyGems key", "rubygems_", r"rubygems_[0-9a-f]{48}"),
    token("NuGet key", "oy2", r"oy2[a-z0-9]{43}"),
    token("Docker Hub token", "dckr_", r"dckr_[po]at_[\w-]{27,}"),
    token("JFrog key", "AKCp cmVmdGtu", r"AKCp[[:alnum:]]{69}|cmVmdGtu[[:alnum:]]{56}"),
    token("Clojars token", "CLOJARS_", r"CLOJARS_[0-9a-z]{60}"),
    token("Sourcegraph token", "sgp_", r"sgp_(?:\w{5,16}_)?[[:xdigit:]]{40}"),

    // Clouds and hosting
    token("AWS access key id", "AKIA ASIA ABIA ACCA", r"A[KS]IA[A-Z0-9]{16}|A(?:BI|CC)A[A-Z2-7]{16}"),
    token("AWS secret key", "secret", assigned!(r"aws_?secret(?:_?key)?|secret[_-]?access[_-]?key", r#"\\*["']?([[:alnum:]+/]{40})"#)),
    token("Google API key", "AIza", r"AIza[\w-]{35,}"),
    token("Google OAuth secret", "GOCSPX- ya29.", r"GOCSPX-[\w-]{28,}|ya29\.(?:c\.)?[\w-]{50,}"),
    token("Azure storage key", "AccountKey=", r"AccountKey=([[:alnum:]+/]{86}==)"),
    token("Azure Service Bus key", "+ASb +AEh +ARm AIoT", r"[[:alnum:]+/]{33}(?:\+A(?:Sb|Eh|Rm)|AIoT)[[:alnum:]+/]{6}="),
    token("Azure shared access key", "SharedAccessKey=", r"SharedAccessKey=([[:alnum:]+/]{43}=)"),
    token("Entra client secret", "Q~", r"[\w.~-]{3}\dQ~[\w.~-]{31,34}"),
    token("Cloudflare origin key", "v1.0-", r"v1\.0-[0-9a-f]{24}-[0-9a-f]{146}"),
    token("Vercel token", "vcp_ vci_ vca_ vcr_ vck_", r"vc[aikpr]_[[:alnum:]]{24,}"),
    token("OpenShift token", "sha256~", r"sha256~[\w-]{43}"),
    token("Scalingo token", "tk-us-", r"tk-us-[\w-]{48}"),
    token("Alibaba Cloud key id", "LTAI", r"LTAI[[:alnum:]]{16,20}"),
    token("DigitalOcean token", "_v1_", r"do[opr]_v1_[0-9a-f]{64}"),
    token("Heroku key", "HRKU-", r"HRKU-[\w-]{36,}"),
    token("Netlify token", "nfp_", r"nfp_[[:alnum:]]{36,}"),
    token("Fly.io token", "fo1_ fm1a_ fm1r_ fm2_", r"fo1_[\w-]{43}|fm(?:2|1a|1r)_[[:alnum:]+/]{100,}={0,2}"),
    token("Supabase key", "sbp_ sb_secret_", r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{30,}"),
    token("PlanetScale secret", "pscale_", r"pscale_(?:tkn|pw|oauth)_[\w-]{32,}"),
    token("Databricks token", "dapi", r"dapi[0-9a-f]{32}"),
    token("Pulumi token", "pul-", r"pul-[0-9a-f]{40}"),
    token("Terraform Cloud token", ".atlasv1.", r"[[:alnum:]]{14}\.atlasv1\.[\w-]{60,}"),
    token("Vault token", "hvs. hvb.", r"hv[sb]\.(?:CA|AA)[\w-]{80,}"),
    token("Doppler token", "dp.pt. dp.st. dp.sa.", r"dp\.(?:pt|st|sa)\.(?:[\w-]+\.)?[[:alnum:]]{40,}"),
    token("Tailscale key", "tskey-", r"tskey-[a-z]+-[[:alnum:]]+-[[:alnum:]]{20,}"),
    token("age secret key", "AGE-SECRET-KEY-1", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    token("1Password token", "ops_eyJ", r"ops_eyJ[\w+/-]{100,}={0,2}"),
    token("1Password secret key", "A3-", r"A3-[A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3}"),

    // Model providers
    token("Anthropic key", "sk-ant-", r"sk-ant-[\w-]{32,}"),
    token("OpenRouter key", "sk-or-v1-", r"sk-or-v1-[[:alnum:]]{48,}"),
    token("OpenAI key", "sk-", r"sk-(?:proj|svcacct|admin)-[\w-]{40,}|sk-[[:alnum:]]{48,}"),
    token("DeepSeek or DashScope key", "sk-", r"sk-[0-9a-f]{32}"),
    token("Gemini key", "AQ.A", r"AQ\.A[\w-]{45,}"),
    token("Bedrock key", "ABSK bedrock-api-key-", r"(?:ABSK|bedrock-api-key-)[[:alnum:]+/]{100,}={0,2}"),
    token("Hugging Face token", "hf_ api_org_", r"(?:hf|api_org)_[[:alnum:]]{34,}"),
    token("Groq key", "gsk_", r"gsk_[[:alnum:]]{48,}"),
    token("xAI key", "xai-", r"xai-[[:alnum:]]{70,}"),
    token("Perplexity key", "pplx-", r"pplx-[[:alnum:]]{48,}"),
    token("Replicate token", "r8_", r"r8_[[:alnum:]]{37}"),
    token("NVIDIA key", "nvapi-", r"nvapi-[\w-]{60,}"),
    token("LangSmith key", "lsv2_", r"lsv2_(?:pt|sk)_[0-9a-f]{32}_[0-9a-f]{10}"),

    // Payments
    token("Stripe key", "k_live_ k_test_ k_prod_ whsec_", r"[sr]k_(?:live|test|prod)_[[:alnum:]]{24,}|whsec_[[:alnum:]]{32,}"),
    token("Square token", "sq0", r"sq0(?:atp|csp)-[\w-]{22,}"),
    token("Shopify token", "shpat_ shpca_ shppa_ shpss_", r"shp(?:at|ca|pa|ss)_[[:xdigit:]]{32}"),
    token("Flutterwave key", "FLWSECK", r"FLWSECK(?:_TEST)?-[[:alnum:]]{32}-X"),
    token("EasyPost key", "EZAK EZTK", r"EZ[AT]K[[:alnum:]]{54}"),
    token("Shippo token", "shippo_", r"shippo_(?:live|test)_[[:xdigit:]]{40}"),
    token("Duffel token", "duffel_", r"duffel_(?:live|test)_[\w-]{43}"),

    // Messages
    token("Slack token", "xox xapp-", r"(?:xox[abceoprs]|xapp)-\d+-[[:alnum:]-]{20,}|xoxd-[[:alnum:]%+/]{60,}"),
    token("Slack webhook", "hooks.slack.com", r"hooks\.slack\.com/(?:services|workflows|triggers)/(?:[A-Z0-9]+/){2,3}([[:alnum:]]{18,})"),
    token("Teams webhook", "webhook.office.com", r"webhook\.office\.com/webhookb2/[\w@-]+/IncomingWebhook/([0-9a-f]{32})"),
    token("Discord webhook", "/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{60,})"),
    token("Telegram bot token", ":AA", r"\d{8,10}:(AA[\w-]{32,33})"),
    token("Twilio key", "SK", r"SK[0-9a-f]{32}"),
    token("Twilio auth token", "twilio", assigned!(r"twilio_?auth_?token", r#"\\*["']?([0-9a-f]{32})"#)),
    token("SendGrid key", "SG.", r"SG\.[\w-]{22}\.[\w-]{43}"),
    token("Mailchimp key", "-us", r"[0-9a-f]{32}-us\d\d?"),
    token("Brevo key", "xkeysib-", r"xkeysib-[0-9a-f]{64}-[[:alnum:]]{16}"),

    // Tools
    token("Sentry token", "sntry", r"sntryu_[0-9a-f]{64}|sntrys_eyJ[\w+/=]{60,}"),
    token("Grafana token", "glsa_ glc_eyJ eyJrIjoi", r"glsa_[[:alnum:]]{32}_[[:xdigit:]]{8}|(?:glc_eyJ|eyJrIjoi)[[:alnum:]+/]{32,}"),
    token("New Relic key", "NRAK-", r"NRAK-[A-Z0-9]{27}"),
    token("SonarQube token", "squ_ sqp_ sqa_", r"sq[upa]_[0-9a-f]{40}"),
    token("Postman key", "PMAK-", r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}"),
    token("Linear key", "lin_api_", r"lin_api_[[:alnum:]]{40}"),
    token("Notion token", "ntn_", r"ntn_[[:alnum:]]{46}"),
    token("Figma token", "figd_", r"figd_[\w-]{40,}"),
    token("Adobe client secret", "p8e-", r"p8e-[\w-]{32}"),
    token("Airtable token", "airtable", r"pat[[:alnum:]]{14}\.[0-9a-f]{64}"),
    token("Dynatrace token", "dt0c01.", r"dt0c01\.[[:alnum:]]{24}\.[[:alnum:]]{64}"),
    token("Frame.io token", "fio-u-", r"fio-u-[\w-]{64}"),
    token("Harness key", "harness", r"[ps]at\.[\w-]{22}\.[[:alnum:]]{24}\.[[:alnum:]]{20}"),
    token("Infracost key", "ico-", r"ico-[[:alnum:]]{32}"),
    token("MaxMind key", "_mmk", r"[[:alnum:]]{6}_[[:alnum:]]{29}_mmk"),
    token("Prefect key", "pnu_", r"pnu_[[:alnum:]]{36}"),
    token("ReadMe key", "rdme_", r"rdme_[0-9a-z]{70}"),

    guess(SecretEvidence::Shape, "JWT", "eyJ", r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}"),
    guess(SecretEvidence::Shape, "possible secret", "bearer basic", r"(?:Bearer|Basic) ([\w+/=~-]{20,})"),
    guess(SecretEvidence::LocalUrl, "possible secret", "://", URL),
    // What follows a JSON string's closing quote never starts a value.
    guess(SecretEvidence::Name, "possible secret", PASSWORD_WORDS, assigned!(password_like!(), r#"[br]?\\*["'`]([^\s"'`\\,:\]}][^\s"'`\\]{5,})\\*["'`]"#)),
    guess(SecretEvidence::Name, "possible secret", PASSWORD_WORDS, r#"(?:PASS(?:WORD|WD|PHRASE)?|_PWD|SECRET|TOKEN|_KEY|APIKEY)=([^\s"'`\\,;]{6,})"#),
    guess(SecretEvidence::NameInCode, "possible secret", PASSWORD_WORDS, concat!("(?i:", password_like!(), r#")(?: ?= ?|: )([^\s"'`\\,;&]{10,})"#)),
    guess(SecretEvidence::Entropy, "possible secret", "\" '", r#"["']([\w+/-]{32,}={0,2})\\*["']"#),
];
