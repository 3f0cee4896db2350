//! Three processes on a real PostgreSQL, through kills and a restart.

use std::thread;
use std::time::{Duration, Instant};

use testkit::github::On;

use super::*;

/// Each is delivered twice.
const HEADS: usize = 5;
const KILLS: usize = 6;

/// `CLUSTER_PULLS=100` is the full form, with 1,000 deliveries.
#[test]
#[ignore = "needs a server to itself: run it alone under .ci/postgres"]
fn each_pull_request_ends_with_one_comment_for_its_newest_head() {
    let count = env::var("CLUSTER_PULLS").map_or(12, |count| count.parse().unwrap());
    let (scene, mut random) = (ForgeFixture::new(), fastrand::Rng::with_seed(1));
    let pulls: Vec<_> = (0..count)
        .map(|at| {
            scene.repo.git(&["checkout", "--quiet", "-b", &format!("topic-{at}"), "topic"]);
            scene.github.open_pull_from_fork(&scene.repo, "stranger", "Add totals", "They lack.")
        })
        .collect();
    // A token of its own tells which machine a write is from.
    let tokens = [(); 3].map(|()| scene.github.user("peerage-bot"));
    let start = |at: usize| Service::start(scene.command().env("GH_TOKEN", &tokens[at]));
    let mut machines = [0, 1, 2].map(start);
    let started = Instant::now();

    let mut pushes: Vec<_> = (0..count * HEADS).map(|at| at % count).collect();
    random.shuffle(&mut pushes);
    let (mut unsent, mut acknowledged, mut sent) = (Vec::new(), 0, 0);
    let (mut kills, mut restart) = (0, None);
    for (step, &at) in pushes.iter().enumerate() {
        scene.repo.git(&["checkout", "--quiet", &format!("topic-{at}")]);
        scene.repo.commit("Go on", &[("count.py", &format!("count = {step}\n"))]);
        pulls[at].push(&scene.repo);
        let delivery = pulls[at].event("synchronize");
        unsent.extend([delivery.clone(), delivery]);
        // Some stay behind, and so come late and out of order. What is refused is delivered again.
        while unsent.len() > if step + 1 < pushes.len() { 10 } else { 0 } {
            let delivery = unsent.swap_remove(random.usize(..unsent.len()));
            eventually("it is acknowledged", || {
                sent += 1;
                machines[random.usize(..3)].deliver(&delivery) == 202
            });
            acknowledged += 1;
        }
        thread::sleep(Duration::from_millis(100));

        if step == pushes.len() / 2 {
            let line = env::var("TEST_POSTGRES_RESTART").unwrap();
            restart =
                Some(thread::spawn(move || Ran::of(Command::new("bash").args(["-c", &line]))));
        } else if restart.as_ref().is_none_or(|it| it.is_finished())
            && kills < (step + 1) * KILLS / pushes.len()
        {
            // At the worst moment: its write is under way, and lands after its death.
            let held = scene.github.hold(On::write());
            held.await_arrival();
            let write =
                scene.github.requests().into_iter().rfind(|it| it.path.contains("/comments"));
            let sender = write.unwrap().header("authorization").unwrap().to_owned();
            let writer = tokens.iter().position(|token| sender.ends_with(token)).unwrap();
            machines[writer].signal("KILL");
            drop(held);
            machines[writer] = start(writer);
            kills += 1;
        }
    }
    restart.unwrap().join().unwrap().exits(0);
    machines[0].settle();

    assert_eq!(scene.jobs("").exits(0).stdout, "Every job is done.\n");
    let refused = sent - acknowledged;
    assert!(acknowledged == count * HEADS * 2 && kills > 1, "{kills} kills");
    for pull in &pulls {
        assert!(comment_on(pull).contains("The total is wrong"));
    }
    let writes = scene.github.take_writes();
    let created = writes.iter().filter(|it| matches!(it, Write::CommentCreated { .. })).count();
    let (writes, seconds) = (writes.len(), started.elapsed().as_secs());
    #[allow(clippy::print_stdout)]
    {
        println!(
            "{acknowledged} deliveries ({refused} refused first), {kills} kills: {created} comments in {writes} writes, {seconds} s"
        );
    }
}
