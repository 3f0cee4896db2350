//! What `/metrics` shows. No label names a repository, since the page needs no login.

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use super::queue::STATES;

type By<M> = Family<[(&'static str, &'static str); 1], M>;

pub struct Metrics {
    registry: Registry,
    deliveries: By<Counter>,
    attempts: By<Counter>,
    jobs: By<Gauge>,
    pub database_up: Gauge,
    pub delivery_seconds: Histogram,
    pub review_seconds: Histogram,
    pub tokens: Counter,
    pub swept: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
            registry.register(name, help, metric.clone());
            metric
        }

        let mut registry = Registry::with_prefix("peerage");
        let to = &mut registry;
        let seconds = |least| Histogram::new(exponential_buckets(least, 2.0, 12));
        Self {
            deliveries: add(to, "deliveries", "Webhook deliveries", By::default()),
            attempts: add(to, "attempts", "Attempts at a job", By::default()),
            jobs: add(to, "jobs", "Jobs that are not done, on all machines", By::default()),
            database_up: add(to, "database_up", "Whether the database answers", Gauge::default()),
            delivery_seconds: add(to, "delivery_seconds", "Time to acknowledge", seconds(0.001)),
            review_seconds: add(to, "review_seconds", "Time to review and post", seconds(0.5)),
            tokens: add(to, "tokens", "Tokens to and from the model", Counter::default()),
            swept: add(to, "swept", "Lost deliveries that a sweep found", Counter::default()),
            registry,
        }
    }

    pub fn count_delivery(&self, outcome: &'static str) {
        self.deliveries.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub fn count_attempt(&self, outcome: &'static str) {
        self.attempts.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub fn set_jobs(&self, counts: &[(String, i64)]) {
        for state in STATES {
            let count = counts.iter().find(|(it, _)| it == state).map_or(0, |(_, count)| *count);
            self.jobs.get_or_create(&[("state", state)]).set(count);
        }
    }

    pub fn page(&self) -> String {
        let mut page = String::new();
        // Writing to a string cannot fail.
        let _ = encode(&mut page, &self.registry);
        page
    }
}
