//! Text that a stranger writes, pasted into a workflow's script by `${{ … }}`.

use std::sync::LazyLock;

use regex::Regex;

use crate::checks::config_tree::Node;
use crate::checks::{Checked, Context, yaml};
use crate::finding::{Class, Finding, Rule};
use crate::repo::change::{Diff, FileChange, Role};
use crate::support::pattern::pattern;

pub static INJECTION: Rule = Rule::check(
    "workflow-injection",
    Class::Must,
    "Text from a pull request, an issue or a commit is pasted into a workflow's script.",
);

/// Operands whose value is free text. Numbers, ids and logins are safe.
static UNTRUSTED: LazyLock<Regex> = pattern!(
    r"(?xi-u) ^ (?: (?:toJSON|join|format) \( (?:'',\s*)? )?
        ( github\.head_ref | github\.event\.(?:
            (?:pull_request|issue|discussion)\.(?:title|body)
          | (?:comment|review|review_comment)\.body
          | pull_request\.head\.(?:ref|label|repo\.(?:default_branch|description|homepage))
          | workflow_run\.(?:head_branch|display_title|pull_requests[\[\]\d.*]+head\.ref)
          | (?:(?:workflow_run\.)?head_commit|commits[\[\]\d.*]*)
            \.(?:message|(?:author|committer)\.(?:name|email))
          | pages[\[\]\d.*]+page_name
        )) \s* (?:$|[,)])"
);

pub fn check(context: &Context) -> Checked {
    let workflows = context.change.diffs_of(Role::Ci).filter(|(file, _)| is_workflow(file));
    let mut checked = Checked::default();
    for (FileChange { path, .. }, diff) in workflows {
        if !diff.added().any(|(_, line)| line.contains("${{") && !pasted(line).is_empty()) {
            continue;
        }
        match diff.new.is_whole().then(|| yaml::load(diff.new.raw())) {
            Some(Ok(documents)) => {
                let scripts = documents.iter().flat_map(scripts);
                let lines = Vec::from_iter(diff.new.lines_ending_at_cr());
                checked.findings.extend(scripts.flat_map(|it| injections(path, diff, &lines, it)));
            }
            _ => checked.obstacles.push(
                format!("`{path}` is not a whole YAML file, so its scripts were not checked")
                    .into(),
            ),
        }
    }
    checked
}

fn is_workflow(file: &FileChange) -> bool {
    matches!(file.extension(), "yml" | "yaml")
        && (file.path.contains("/workflows/") || file.name().starts_with("action."))
}

/// The `run` and `with.script` of every step, in a workflow or a composite action.
fn scripts(root: &Node) -> impl Iterator<Item = &Node> {
    let jobs = root.get("jobs").iter().chain([root.get("runs")]);
    let steps = jobs.flat_map(|job| job.get("steps").iter());
    steps.filter_map(|step| step.any(&["run"]).or_else(|| step.get("with").any(&["script"])))
}

/// `lines` are as YAML counts them, each with the number that git gives it.
fn injections(path: &str, diff: &Diff, lines: &[(usize, &str)], script: &Node) -> Vec<Finding> {
    // A span's lines can also hold a YAML comment or the next key, which the value does not.
    let in_script = pasted(&script.text);
    let (end_line, end_column) = script.end;
    let findings = (script.line..=end_line).filter_map(|nth| {
        let &(number, line) = lines.get(nth.checked_sub(1)?).filter(|it| diff.is_added(it.0))?;
        let width = if nth == end_line { end_column } else { usize::MAX };
        let line: String = line.chars().take(width).collect();
        let field = pasted(&line).into_iter().find(|field| in_script.contains(field))?;
        Some(finding(field).at(path, number))
    });
    findings.collect()
}

/// The untrusted fields that expressions in `text` can yield. Testing one yields only a boolean.
fn pasted(text: &str) -> Vec<&str> {
    let expressions = text.split("${{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0));
    // `a && b` yields `a` only when that is empty.
    let results = expressions.flat_map(|e| e.split("||")).filter_map(|e| e.rsplit("&&").next());
    let results = results.filter(|result| !result.contains("==") && !result.contains("!="));
    let field = |result| Some(UNTRUSTED.captures(result)?.get(1)?.as_str());
    results.map(|result| result.trim().trim_start_matches('(')).filter_map(field).collect()
}

fn finding(field: &str) -> Finding {
    let body = "The runner pastes this text into the script before running it, so quotes around it \
                do not help: whoever writes the text can add commands.";
    INJECTION
        .finding(format!("`{field}` is pasted into a script"), body)
        .because("Those commands run with the job's token and secrets.")
        .fixed_by(format!(
            "Put `{field}` in a variable under the step's `env:`, and read it as `\"$NAME\"` in a \
             shell or `process.env.NAME` in JavaScript."
        ))
        .citing("CWE-78 OS command injection")
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;

    use crate::checks::security::CHECK;
    use crate::checks::testing::Case;

    const PATH: &str = ".github/workflows/ci.yml";
    const OLD: &str = "jobs:\n  a:\n    steps:\n      - run: echo ${{ github.head_ref }}\n";

    fn with_steps(steps: &str) -> String {
        Case::new(&[(PATH, OLD)], &[(PATH, &format!("{OLD}{steps}"))]).checked(&CHECK)
    }

    #[test]
    fn untrusted_text_in_a_new_script_is_reported() {
        let steps = r#"      - run: echo "é ${{ github.event.pull_request.title }}"
      - run: |
          make
          git push origin ${{ inputs.branch || github.head_ref }}
      - uses: actions/github-script@v7
        with:
          script: "log(${{ toJSON(github.event.commits[0].message) }})"
"#;
        assert_snapshot!(with_steps(steps), @r"
        Must workflow-injection .github/workflows/ci.yml:5: `github.event.pull_request.title` is pasted into a script
        Must workflow-injection .github/workflows/ci.yml:8: `github.head_ref` is pasted into a script
        Must workflow-injection .github/workflows/ci.yml:11: `github.event.commits[0].message` is pasted into a script
        ");
    }

    #[test]
    fn a_control_character_hides_nothing() {
        for control in ['\x07', '\x0c', '\x1b', '\x7f', '\u{80}'] {
            let script =
                format!("echo '{control}[31m'\n          echo ${{{{ github.head_ref }}}} b");
            let found = with_steps(&format!("      - run: | # {control}\n          {script}\n"));
            assert!(found.contains("workflow-injection .github/workflows/ci.yml:7"), "{found}");
        }
    }

    #[test]
    fn variables_tests_and_safe_fields_are_quiet() {
        let steps = r#"      - run: |
          echo "$TITLE" ${{ github.event.pull_request.number }}
          echo ${{ contains(github.event.issue.title, 'x') }} ${{ github.head_ref == 'a' }}
          echo ${{ github.head_ref && 'pull' || 'push' }}
        name: ${{ github.head_ref }}
        env:
          TITLE: ${{ github.event.pull_request.title }}
          run: ${{ github.head_ref }}
      - run: make # not ${{ github.head_ref }}
"#;
        assert_eq!(with_steps(steps), "");
    }

    #[test]
    fn a_lone_carriage_return_hides_nothing() {
        let found = with_steps("      - run: make\r      - run: echo ${{ github.head_ref }}\r");
        assert!(found.starts_with("Must workflow-injection .github/workflows/ci.yml:5"), "{found}");
    }

    #[test]
    fn a_workflow_that_does_not_parse_is_an_obstacle() {
        assert!(with_steps("  - [ ${{ github.head_ref }}\n").starts_with("obstacle: "));
    }
}
