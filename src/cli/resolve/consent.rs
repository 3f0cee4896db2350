//! Says what `resolve` will run and write, before the user is asked to allow it.

use itertools::Itertools;

use crate::commands::resolve::RunPlan;
use crate::repo::change::{Capability, PullState};
use crate::report::render;

pub fn describe_plan(plan: &RunPlan) -> String {
    let RunPlan { pull, setup, gates, agent, screenshot, wants_review, policy, .. } = plan;
    let (id, branch) = (&pull.id, &pull.head_branch);
    let reviewer = pull.built_in_reviewer.as_ref().filter(|_| *wants_review);
    let asking =
        reviewer.map_or(String::new(), |it| format!(", and ask {} to review each push", it.name));
    let threads = match pull.can(Capability::Reply) {
        true => "reply in threads and resolve them",
        false => "and answer in the pull request's body, as it cannot reply in threads here",
    };
    let commands =
        (setup.iter().map(|step| format!("  {} (set-up, from {})", step.command, step.origin)))
            .chain(gates.iter().map(|gate| format!("  {} ({})", gate.command, gate.origin)))
            .chain(screenshot.map(|command| format!("  {command} (screenshots)")))
            .chain(agent.map(|agent| format!("  {agent} (--agent)")))
            .collect_vec();
    let commands = match commands.as_slice() {
        [] => "No gates were found, so nothing is run before a push; name them with --gate."
            .to_owned(),
        all => format!(
            "These run on the pull request's code, as you, and are not sandboxed:\n{}",
            all.join("\n")
        ),
    };
    if pull.state == PullState::Merged {
        let clean_up = format!(
            "{id} is merged. peerage will remove its worktree, and your branch {branch} if it holds nothing more."
        );
        return match plan.has_deferred_work {
            true => format!(
                "{clean_up} First it will fix the deferred findings, on local branches.\n{commands}"
            ),
            false => clean_up,
        };
    }
    let opening = format!(
        "For {id}, peerage will commit and rebase in a worktree of its own, force-push to {branch} with a lease, {threads}{asking}."
    );
    [Some(opening), Some(commands), policy.as_deref().map(render::policy)]
        .into_iter()
        .flatten()
        .join("\n")
}
