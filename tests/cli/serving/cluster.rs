//! Three processes on a real PostgreSQL, through kills and a restart. `.ci/postgres` runs these.

use std::thread;
use std::time::{Duration, Instant};

use super::*;

/// Each is delivered twice.
const HEADS: usize = 5;
const KILLS: usize = 6;

/// `CLUSTER_PULLS=100` is the full form, with 1,000 deliveries.
#[test]
#[ignore = "needs PostgreSQL, and restarts it"]
fn each_pull_request_ends_with_one_comment_for_its_newest_head() {
    let count = env::var("CLUSTER_PULLS").map_or(12, |count| count.parse().unwrap());
    let (scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(1));
    let pulls: Vec<_> = (0..count)
        .map(|at| {
            scene.repo.git(&["checkout", "--quiet", "-b", &format!("topic-{at}"), "topic"]);
            scene.github.open_pull_from_fork(&scene.repo, "stranger", "Add totals", "They lack.")
        })
        .collect();
    let mut machines = [(); 3].map(|()| scene.serve());
    let started = Instant::now();

    let mut pushes: Vec<_> = (0..count * HEADS).map(|at| at % count).collect();
    random.shuffle(&mut pushes);
    let (mut unsent, mut acknowledged, mut refused) = (Vec::new(), 0, 0);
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
            if machines[random.usize(..3)].deliver(&delivery) == 202 {
                acknowledged += 1;
            } else {
                refused += 1;
                unsent.push(delivery);
            }
        }
        thread::sleep(Duration::from_millis(100));

        if step == pushes.len() / 2 {
            let line = env::var("TEST_POSTGRES_RESTART").unwrap();
            restart =
                Some(thread::spawn(move || Ran::of(Command::new("bash").args(["-c", &line]))));
        } else if restart.as_ref().is_none_or(|it| it.is_finished())
            && kills < (step + 1) * KILLS / pushes.len()
        {
            machines[kills % 3].signal("KILL");
            machines[kills % 3] = scene.serve();
            kills += 1;
        }
    }
    restart.unwrap().join().unwrap().exits(0);
    machines[0].settle();

    assert_eq!(scene.jobs("").exits(0).stdout, "Every job is done.\n");
    assert!(acknowledged == count * HEADS * 2 && kills > 1);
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

#[test]
#[ignore = "is timed"]
fn a_killed_workers_job_is_running_again_within_half_a_minute() {
    let scene = Scene::new();
    let first = scene.serve();
    scene.begin_review(&first);
    let _second = scene.serve();
    drop(first);
    let killed = Instant::now();
    eventually("it is asked again", || scene.mood.asked.load(SeqCst) == 2);
    let waited = killed.elapsed();
    #[allow(clippy::print_stdout)]
    {
        println!("taken up again after {waited:.1?}");
    }
    assert!(waited < Duration::from_secs(30));
}
