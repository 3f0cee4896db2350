//! What a file's path says about the secrets in it.

/// Where a text comes from. The default is a message, which has no path.
///
/// Whatever is masked in a message is masked in every file too. So a line of a file reads the same
/// once it is quoted in a prompt, an answer or a report, all of which are scanned again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub(super) syntax: Syntax,
    pub(super) layout: SecretsLayout,
    /// A template or a fixture, whose values may well be made up.
    pub(super) is_sample: bool,
    /// A sample that only tests read.
    pub(super) is_test: bool,
    /// A lockfile or the like, where unexplained hex is a digest or a commit.
    pub(super) lists_digests: bool,
}

/// How much of what stands without quotes is a literal, least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Syntax {
    /// Prose, code or JSON of our own: nothing is known.
    #[default]
    Message,
    /// Nothing is, outside strings and comments.
    Code,
    /// Documents, comments and the inside of strings: `password=this` is.
    Prose,
    /// Shell and YAML: `password: all of this` is too.
    Script,
    /// Properties and the like: `password=all of this` and `password this` are too.
    Settings,
}

/// Whether a file exists to hold secrets, and how it lays them out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SecretsLayout {
    #[default]
    Nothing,
    /// A `.netrc`, whose passwords follow a keyword anywhere.
    Logins,
    /// Names, each with a value.
    Values,
    /// On each line, a secret after this many colons.
    AfterColons(usize),
    /// Nothing but the secret.
    Key,
}

const CODE: &str = "rs py pyi js jsx mjs cjs ts tsx mts cts go java kt kts scala groovy gradle php c h \
    cc cpp cxx hh hpp ino cs fs vb rb rake swift m mm dart ex exs erl hs ml clj lua pl pm r jl zig nim \
    sol vue svelte astro css scss less proto graphql tf hcl nix bicep jsonnet sql ps1 psm1 ipynb json \
    jsonc json5 toml";
const PROSE: &str = "md mdx markdown rst adoc html htm xml plist config csproj erb";
const SETTINGS: &str = "properties ini cfg conf cnf npmrc pypirc yarnrc s3cfg";
const SAMPLE: &str = "example examples sample samples template tmpl tpl dist defaults schema";
const TEST: &str = "test tests testing testdata fixture fixtures spec e2e mock mocks";

impl Origin {
    pub fn of(path: &str) -> Self {
        let path = path.to_ascii_lowercase();
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let has = |text: &str, list| text.split(['/', '.', '-', '_']).any(|word| is_in(list, word));
        let syntax = match extension {
            _ if is_in(CODE, extension) || is_in("gemfile rakefile jenkinsfile", name) => {
                Syntax::Code
            }
            _ if is_in(PROSE, extension) => Syntax::Prose,
            _ if name.split('.').skip(1).any(|part| is_in(SETTINGS, part)) => Syntax::Settings,
            _ => Syntax::Script,
        };
        // A template is there to be read: its secrets are masked as in any other file.
        let is_template = has(name, SAMPLE);
        let is_data = syntax >= Syntax::Script || is_in("json toml", extension);
        let layout = match is_data && !is_template {
            true => layout(folder, name, extension),
            false => SecretsLayout::Nothing,
        };
        Self {
            syntax,
            layout,
            is_sample: has(&path, SAMPLE) || has(&path, TEST) || has(&path, "ci demo"),
            is_test: has(&path, TEST),
            lists_digests: has(name, "lock lockfile sum sums sha256sums checksums shrinkwrap revs")
                || is_in("resolved mod", extension),
        }
    }

    /// For a file that is, or was, also at `path`.
    pub fn or(self, path: &str) -> Self {
        Self { layout: self.layout.max(Self::of(path).layout), ..self }
    }
}

fn layout(folder: &str, name: &str, extension: &str) -> SecretsLayout {
    let name = name.trim_start_matches(['.', '_']);
    let parts = || name.split('.');
    let stem = parts().next().unwrap_or_default();
    let last_word = stem.rsplit(['-', '_']).next().unwrap_or_default();
    let has_names = is_in("json toml yml yaml ini properties cfg conf", extension);
    let is_plain = is_in("txt", extension) || extension.is_empty() || extension == name;
    let is_env = parts().any(|part| is_in("env envrc flaskenv tfvars", part))
        || name.starts_with("env-")
        || name.starts_with("env_")
        || name == "dev.vars";
    // Workflows and translations are named after what they are about.
    let is_about = folder.split('/').any(|it| is_in("workflows locales locale lang i18n bin", it));
    let is_named = parts().any(|part| is_in("secrets credentials creds", part))
        || is_in("secrets credentials", last_word)
        || stem.starts_with("client_secret");
    match name {
        "netrc" | "authinfo" => SecretsLayout::Logins,
        "pgpass" | "pgpass.conf" => SecretsLayout::AfterColons(4),
        _ if extension == "htpasswd" || is_in("htpasswd htdigest shadow", name) => {
            SecretsLayout::AfterColons(1)
        }
        _ if is_in("sh bash zsh fish bat cmd", extension) && stem != "secrets" => {
            SecretsLayout::Nothing
        }
        _ if is_env => SecretsLayout::Values,
        _ if is_in("key pem p8 ppk secret token password pass", extension)
            || is_in("id_rsa id_dsa id_ecdsa id_ed25519", name) =>
        {
            SecretsLayout::Key
        }
        _ if is_about => SecretsLayout::Nothing,
        _ if is_named && (has_names || is_plain || extension == "sh") => SecretsLayout::Values,
        _ if is_plain && is_in("password passwd pass secret token key apikey", last_word) => {
            SecretsLayout::Key
        }
        _ if is_plain && !is_in("readme dockerfile makefile gitignore", stem) => {
            match folder.rsplit('/').next().unwrap_or_default() {
                "secrets" | ".secrets" => SecretsLayout::Key,
                _ => SecretsLayout::Nothing,
            }
        }
        _ => SecretsLayout::Nothing,
    }
}

/// Whether `word` is one of a list that is parted by spaces.
pub(super) fn is_in(list: &str, word: &str) -> bool {
    !word.is_empty() && list.split_ascii_whitespace().any(|entry| entry == word)
}
