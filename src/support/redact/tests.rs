use proptest::prelude::*;
use serde_json::{Value, json};

use super::testing::{ALNUM, github_token, private_key, random};
use super::*;

/// One for each vendor's format. `<a9>` stands for 9 letters and digits, and `h`, `u`, `l` and `d`
/// for hexadecimal, upper case, lower case and decimal.
const TOKENS: &str = "ghp_<a36> glpat-<a20> ATATT3<a180> npm_<a36> pypi-AgE<a90> cio<a32> \
    rubygems_<h48> oy2<l43> dckr_pat_<a27> AKCp<a69> CLOJARS_<l60> sgp_<h40> AKIA<u16> aws_secret_access_key=<a40> \
    AIza<a35> GOCSPX-<a28> AccountKey=<a86>== <a33>+ASb<a6>= SharedAccessKey=<a43>= <a3>8Q~<a34> \
    v1.0-<h24>-<h146> vcp_<a56> sha256~<a43> tk-us-<a48> LTAI<a20> dop_v1_<h64> HRKU-<a60> nfp_<a36> \
    fo1_<a43> sbp_<h40> pscale_pw_<a43> dapi<h32> pul-<h40> <a14>.atlasv1.<a67> hvs.CA<a90> \
    dp.pt.<a43> tskey-auth-<a12>-<a32> AGE-SECRET-KEY-1<u58> ops_eyJ<a250> A3-<u6>-<u11>-<u5>-<u5>-<u5> \
    sk-ant-api03-<a95> sk-or-v1-<h64> \
    sk-proj-<a120> sk-<h32> AQ.Ab8<a47> ABSK<a128> hf_<a34> gsk_<a52> xai-<a80> pplx-<a48> r8_<a37> nvapi-<a64> \
    lsv2_pt_<h32>_<h10> sk_live_<a24> sq0atp-<a22> shpat_<h32> FLWSECK-<h32>-X EZAK<a54> shippo_live_<h40> \
    duffel_live_<a43> xoxb-<d12>-<d13>-<a24> \
    https://hooks.slack.com/services/T<u8>/B<u8>/<a24> \
    https://a.webhook.office.com/webhookb2/<h8>@<h8>/IncomingWebhook/<h32> https://discord.com/api/webhooks/<d18>/<a68> \
    bot<d10>:AA<a33> SK<h32> TWILIO_AUTH_TOKEN=<h32> SG.<a22>.<a43> <h32>-us12 xkeysib-<h64>-<a16> \
    sntryu_<h64> glsa_<a32>_<h8> NRAK-<u27> squ_<h40> PMAK-<h24>-<h34> lin_api_<a40> ntn_<a46> \
    figd_<a43> p8e-<a32> airtable=pat<a14>.<h64> dt0c01.<u24>.<u64> fio-u-<a64> \
    harness=pat.<a22>.<h24>.<a20> ico-<a32> <a6>_<a29>_mmk pnu_<a36> rdme_<l70>";

fn fill(template: &str, seed: u64) -> String {
    static SLOT: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new("<([ahuld])([0-9]+)>").unwrap());
    let filled = SLOT.replace_all(template, |slot: &regex::Captures| {
        let alphabet = match &slot[1] {
            "h" => "0123456789abcdef",
            "u" => &ALNUM[26..],
            "l" => "abcdefghijklmnopqrstuvwxyz234567",
            "d" => &ALNUM[52..],
            _ => ALNUM,
        };
        random(alphabet, slot[2].parse().unwrap(), seed)
    });
    filled.into_owned()
}

fn names(text: &str) -> Vec<&'static str> {
    redact(text).1.iter().map(|hit| hit.format.name).collect()
}

#[test]
fn no_random_token_of_any_vendor_is_waved_through() {
    let vendors = format::ALL.iter().filter(|format| format.kind == SecretKind::Token);
    let expected: Vec<_> = vendors.map(|format| format.name).collect();
    for seed in 0..50 {
        assert_eq!(names(&fill(TOKENS, seed).replace(' ', "\n")), expected, "seed {seed}");
    }
}

#[test]
fn a_mask_takes_the_secret_and_nothing_else() {
    for (template, expected) in [
        ("é github_pat_<a22>_<a59> é", "é [REDACTED github-token] é"),
        ("Use ghs_<d6>_eyJ<a30>.eyJ<a90>.<a40>-<a9>.", "Use [REDACTED github-token]."),
        ("ghp_testxxxx<a28>", "[REDACTED github-token]"),
        (r#"token = "a\nghp_<a36>\n""#, r#"token = "a\n[REDACTED github-token]\n""#),
        ("https://ci:ghp_<a36>@a.io", "https://ci:[REDACTED github-token]@a.io"),
        ("redis://:<a9>@<a3>@db.io:1/0", "redis://:[REDACTED url-password]@db.io:1/0"),
        ("pg://app:<a16>@localhost", "pg://app:[REDACTED url-password]@localhost"),
        ("pg://app:<l5>@localhost", "pg://app:[REDACTED possible-secret]@localhost"),
        ("c['password'] = 'kite<d2>'", "c['password'] = '[REDACTED possible-secret]'"),
        (r#"API_KEY: &str = "<h32>";"#, r#"API_KEY: &str = "[REDACTED possible-secret]";"#),
        ("DB_PASSWORD=kite<d2>\r\n", "DB_PASSWORD=[REDACTED possible-secret]\r\n"),
        ("  secret: <a24>", "  secret: [REDACTED possible-secret]"),
        ("sign('<a44>')", "sign('[REDACTED possible-secret]')"),
        ("Bearer eyJ<a20>.eyJ<a40>.<a43>", "Bearer [REDACTED jwt]"),
    ] {
        assert_eq!(Redacted::from(fill(template, 1)).as_str(), expected);
    }
}

#[test]
fn placeholders_are_not_reported_and_digests_and_code_are_left_alone() {
    let made_up = [
        format!("ghp_{}", "x".repeat(36)),
        format!("ghp_{}", &ALNUM[..36]),
        format!("AKIA{}EXAMPLE", "IOSFODNN7"),
        format!("sk-ant-api03-{}", "put-your-own-anthropic-key-here"),
        format!("https://hooks.slack.com/services/T000/B000/{}", "X".repeat(24)),
    ];
    let lines = r#"
        pg://user:password@db.io pg://a:${PASS}@db.io pg://a:$PASS@db.io pg://a:%s@db.io
        pg://a:<token>@db.io pg://a:{pw}@db.io http://a.io:80?to=a@b.io
        password = request.form["password"]
        login(password=args.password2, token=read_token(v2))
        docker://node:22.1-alpine@sha256:<h64> bypass = 'localhost,127.0.0.1'
        token: Uint8Array
        secret: Ed25519PrivateKey = load()
        token = "X-Auth-Token"
        'password' => 'required|min:8', secret = "${SECRET_1}"
        SECRET_KEY=os.environ.get("KEY_1") API_TOKEN=$TOKEN_2
        rev = "<h40>" checksum = "<h64>" "integrity": "sha512-<a86>==" h1:<a43>=
        "TestReadsUtf8AndBase64FromTheS3Bucket""#;
    for text in made_up.into_iter().chain(lines.lines().map(|line| fill(line, 1))) {
        assert_eq!(redact(&text).1, [], "{text}");
    }
    for text in lines.lines().map(|line| fill(line, 1)) {
        assert_eq!(Redacted::from(text.as_str()).as_str(), text);
    }
}

#[test]
fn most_masks_are_neither_a_finding_nor_a_lead() {
    let masked = "pg://postgres:postgres@db PASSWORD=changeme task-<a48> data:<a99>AKIA<u16><a99> \
        setPassword('<a20>') SECRET_KEY_BASE=<h128>";
    for text in masked.split(' ').map(|it| fill(it, 1)) {
        let (redacted, hits) = redact(&text);
        assert!(redacted.has_mask() && hits.is_empty(), "{redacted}");
    }
}

#[test]
fn a_vendors_other_prefixes_are_known() {
    let gitlab = "glft-<a20> glffct-<a20> glimt-<a25> glagent-<a50> glsoat-<a20> GR1348941<a20>";
    for (name, tokens) in [
        ("GitLab token", gitlab),
        ("Slack token", "xoxc-<d12>-<d12>-<d13>-<h64> xoxd-<a90>"),
        ("Fly.io token", "fm2_<a200>== fm1r_<a120>"),
        ("Bedrock key", "bedrock-api-key-<a300>"),
    ] {
        tokens.split(' ').for_each(|token| assert_eq!(names(&fill(token, 1)), [name], "{token}"));
    }
}

#[test]
fn a_value_has_one_kind_and_is_masked_where_it_recurs() {
    let file = "url = 'pg://a:kite42owl@db.io'\npassword = 'kite42owl'\nf('kite42owl', kite42owls)\n\
        pwd = 'admin'\nuser = 'admin'";
    let (text, _) = redact_file(file, Origin::of("a.py"), true);
    let expected = file.replace("kite42owl'", "*'").replace("kite42owl@", "*@");
    let expected = expected.replacen("admin", "[REDACTED possible-secret]", 1);
    assert_eq!(text.as_str(), expected.replace('*', "[REDACTED url-password]"));
    assert_eq!(text.marks().iter().map(|mark| mark.fingerprint).dedup().count(), 2);
}

#[test]
fn a_urls_password_is_no_proof_where_it_may_be_made_up() {
    for (path, password, is_proof) in [
        ("api/decide_test.go", "tok-secret", false),
        ("tests/url.py", "kite<d2>", false),
        ("src/url.rs", "tok-secret", false),
        ("api/decide_test.go", "<a20>", true),
        (".gitlab-ci.yml", "kite<d2>", true),
        ("src/url.rs", "kite<d2>", true),
    ] {
        let line = fill(&format!("url = 'https://user:{password}@shop.io/docs'"), 1);
        let (text, hits) = redact_file(&line, Origin::of(path), true);
        assert!(text.has_mask(), "{line}");
        assert_eq!(hits.iter().any(|hit| !hit.format.is_guess()), is_proof, "{path}: {line}");
    }
}

#[test]
fn our_own_ids_and_paths_stay_whole() {
    for seed in 0..200 {
        let text = fill(
            r#"{"id": "<h10>", "write": "<h12>", "digest": "<h16>", "tree": "<h40>", "all": ["<h64>"],
            "thread": "PRRT_kwDO<a12>", "job": "01<u24>", "rule": "secret-token", "path": "a.py"}
            The GitHub token in the message of commit <h40>; see /tmp/.tmp<a6>/answers/<h64>.json
            --approve <h16> peerage/turn-v22-22-into-v22-<h8> assets/index-<a16>.js"#,
            seed,
        );
        assert_eq!(Redacted::from(text.as_str()).as_str(), text);
    }
}

#[test]
fn a_hunk_is_masked_as_its_file_is() {
    let hunk = redact_hunk("@@ -1 +1 @@\n-HOST=one\n+HOST=two", ".env");
    assert_eq!(hunk.replace(&format::plain_mask(), "*"), "@@ -1 +1 @@\n-HOST=*\n+HOST=*");
}

#[test]
fn a_private_key_is_masked_however_it_is_written() {
    for label in ["PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"]
    {
        let key = private_key(label, 1);
        let mut fingerprints = Vec::new();
        for glue in ["\n", "\r\n", "\\n", "\\\\n", " ", "\\n\" +\n  \"", "\n# "] {
            for lines in [&key[..], &key[..5]] {
                let (text, hits) = redact(&format!("\n{}\nnext()", lines.join(glue)));
                let mut expected = lines.to_vec();
                expected[1..5].fill("[REDACTED private-key]".into());
                assert_eq!(text.as_str(), format!("\n{}\nnext()", expected.join(glue)));
                assert_eq!(hits.iter().map(|hit| hit.line).collect_vec(), [2]);
                fingerprints.push(hits[0].fingerprint);
            }
        }
        assert!(fingerprints.iter().all_equal());
    }
}

#[test]
fn a_header_needs_key_material_after_it() {
    let key = private_key("RSA PRIVATE KEY", 1);
    for body in
        ["", "MIIE...", &"X".repeat(64), "\") { return parseTheEncodedPrivateKeyFromText() }"]
    {
        assert!(names(&format!("{}\n{body}\n{}", key[0], key[5])).is_empty(), "{body}");
    }
    let headers = fill("Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,<u32>\n", 1);
    assert_eq!(names(&format!("{}\n{headers}\n{}", key[0], key[1])), ["private key"]);
}

#[test]
fn long_repetitive_text_is_scanned_to_its_end() {
    let header = private_key("PRIVATE KEY", 1).remove(0);
    for unit in [
        &header,
        "://a:",
        "password=",
        "\\",
        "'a",
        "sk-",
        "eyJ",
        "password:(",
        "pwd=<<A\n",
        "key \"",
        "mysql ",
        "<pwd>",
        "secrets={",
        "type(pwd,",
    ] {
        let text = format!("{}\n{}", unit.repeat(10_000 / unit.len()), github_token(1));
        assert_eq!(names(&text).last(), Some(&"GitHub token"), "{unit}");
    }
}

/// Secrets, their surroundings and whatever might confuse the two, in any order.
fn jumble() -> impl Strategy<Value = String> {
    let glue = "\"|'|\\|\n|\n| |\t|/|=|:|,|@|é|\u{1}|password|TOKEN=|token: |secret='|pg://a:|@db.io|\
        Bearer |<a12>|<a40>|pm_<a36>|8_<a37>|-----END|\
        .type(|secrets|return |password 0 |snmp community |<password>|</a>|mysql -p|curl -u |(|)|{|}|`|kite|name: |value: |--pass |${|<h32>| is |\"\"\"";
    let key = private_key("PRIVATE KEY", 1);
    let piece = prop_oneof![
        6 => prop::sample::select(glue.split('|').map(String::from).collect_vec()),
        1 => prop::sample::select(TOKENS.split(' ').map(String::from).collect_vec()),
        1 => prop::sample::select(key),
    ];
    (prop::collection::vec(piece, 0..16), any::<u64>())
        .prop_map(|(pieces, seed)| fill(&pieces.concat(), seed))
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn redacting_keeps_lines_and_is_idempotent(text in jumble()) {
        let once = Redacted::from(text.as_str());
        prop_assert_eq!(once.split('\n').count(), text.split('\n').count());
        prop_assert_eq!(redact(&once), (once, Vec::new()));
    }

    #[test]
    fn any_file_keeps_its_lines_and_its_marks_are_where_they_say(
        text in jumble(),
        path in prop::sample::select(vec![".env", "a.py", "a.yml", "a.ini", "a.md", "a.key", ".netrc"]),
    ) {
        let (once, _) = redact_file(&text, Origin::of(path), true);
        prop_assert_eq!(once.split('\n').count(), text.split('\n').count());
        prop_assert_eq!(once.marks().len(), Redacted::masks_in(&once));
        for mask in once.marks().iter().map(|mark| &once[mark.range.clone()]) {
            prop_assert!(mask.starts_with(MARK) && mask.ends_with(']'), "{mask}");
        }
    }

    #[test]
    fn numbered_marks_pass_a_second_scan(text in jumble()) {
        let once = Redacted::from(text);
        let mut numbered = once.to_string();
        once.marks().iter().rev().for_each(|mark| numbered.insert_str(mark.range.end - 1, " #12"));
        prop_assert_eq!(Redacted::from(numbered.as_str()).to_string(), numbered);
    }

    #[test]
    fn json_stays_valid(one in jumble(), two in jumble()) {
        let inner = json!([one, 12_345_678, null, {"password": 12_345_678, "token": two}]);
        for document in [inner.to_string(), format!("{inner:#}"), json!([inner.to_string()]).to_string()] {
            let redacted = Redacted::from(document);
            prop_assert!(serde_json::from_str::<Value>(&redacted).is_ok(), "{redacted}");
        }
    }
}
