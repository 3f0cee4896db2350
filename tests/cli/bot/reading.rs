//! How the comment reads.

use super::*;

#[test]
fn it_opens_with_what_the_change_does_and_folds_its_guide_and_minor_findings() {
    let bot = Bot::new();
    let files = ["tax/rates.py", "tax/zones.py", "tests/test_tax.py", "README.md"];
    bot.push(&files.map(|path| (path, "rate = 1\n")));
    let minor = json!({ "class": "optional", "severity": "low", "title": "The rate has no unit", "body": "Say that it is in percent." });
    let part = |summary, paths: &[&str]| json!({ "summary": summary, "paths": paths });
    bot.model_says(json!({
        "findings": [bug(json!({})), finding("tax/rates.py", "rate = 1", minor)],
        "overview": "Totals now count the tax. Each zone has a rate.",
        "parts": [part("The rates.", &["tax/"]), part("Gone.", &["gone.py"]), part("Their use.", &["sum.py"])],
    }));
    bot.writes("");
    let (head, summary) = (bot.pr.head(), bot.summary().replace(&bot.github.url(), ""));
    insta::assert_snapshot!(summary.replace(&head, "HEAD").replace(&head[..9], "HEAD"));
    let asked =
        bot.model.calls().iter().filter(|it| own_part(it).contains("# For the reviewer")).count();
    assert_eq!(asked, 1);

    // A reader who is shown only the last push need not say it again.
    bot.model_finds(&[]).push(&[("tax/zones.py", "rate = 2\n")]);
    Ran::of(bot.panel("").env("HOME", bot.repo.scratch("elsewhere"))).exits(0);
    assert!(
        bot.summary().contains("Totals now count the tax.") && bot.summary().contains("The rates.")
    );
    drop(bot.github.take_writes());
}
