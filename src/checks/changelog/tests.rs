use testkit::Repo;

use super::CHECK;
use crate::checks::testing::Case;

pub const CODE: (&str, &str) = ("app.py", "limit = 99\n");

/// Ten changes to the source, of which the first `logged` add a news fragment, and then `after`.
pub fn history(logged: usize, after: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    repo.commit("Start", &[("CHANGELOG.md", "# Changes\n- Started\n")]);
    for n in 0..10 {
        let (code, fragment) = (format!("limit = {n}\n"), format!("changelog.d/{n}.md"));
        let files = [("app.py", code.as_str()), (&fragment, "Raised the limit\n")];
        repo.commit("Raise the limit", &files[..1 + usize::from(n < logged)]);
    }
    repo.git(&["checkout", "--quiet", "-b", "topic"]);
    repo.commit("Fix the limit", after);
    repo
}

#[test]
fn it_needs_source_and_a_changelog() {
    assert_eq!(Case::new(&[], &[CODE]).checked(&CHECK), "skipped: there is no changelog");
    let case = Case::new(&[("NEWS", "1.0\n")], &[("README.md", "Hi\n")]);
    assert_eq!(case.checked(&CHECK), "skipped: no product code changed");
}
