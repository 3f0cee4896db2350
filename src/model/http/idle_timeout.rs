//! Times out on a server's silence, and not on a request's.
//!
//! A local server answers one request at a time, and says nothing to those in its queue. For as
//! long as it is talking to another request of ours, it is at work and they go on waiting.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport,
};
use ureq::{Agent, Error, Proxy};

use crate::support::net;
use crate::support::pool::lock;

/// A request that a busy server has lost must fail some time.
const MAX_QUEUE: Duration = Duration::from_secs(6 * 60 * 60);

/// When a server last sent anything.
#[derive(Clone, Debug, Default)]
pub struct LastActivity(Arc<Mutex<Option<Instant>>>);

/// Without `queue`, each request's own silence counts.
pub fn agent(proxy: Option<Proxy>, silence: Duration, queue: Option<LastActivity>) -> Agent {
    let limit = Some(silence.min(net::MAX_TIMEOUT));
    let config = net::agent_config(proxy).timeout_per_read(limit).timeout_per_write(limit).build();
    match queue {
        None => config.new_agent(),
        Some(queue) => Agent::with_parts(
            config,
            DefaultConnector::new().chain(queue),
            DefaultResolver::default(),
        ),
    }
}

#[derive(Debug)]
pub struct Queued<T> {
    connection: T,
    last_activity: LastActivity,
}

impl<T: Transport> Connector<T> for LastActivity {
    type Out = Queued<T>;

    fn connect(&self, _: &ConnectionDetails, made: Option<T>) -> Result<Option<Self::Out>, Error> {
        Ok(made.map(|connection| Queued { connection, last_activity: self.clone() }))
    }
}

impl<T: Transport> Transport for Queued<T> {
    fn await_input(&mut self, mut timeout: NextTimeout) -> Result<bool, Error> {
        let (began, allowed) = (Instant::now(), timeout.per_read.map(|allowed| *allowed));
        loop {
            let result = self.connection.await_input(timeout);
            let mut last_activity = lock(&self.last_activity.0);
            if result.is_ok() {
                *last_activity = Some(Instant::now());
            }
            let left = last_activity.and_then(|heard| allowed?.checked_sub(heard.elapsed()));
            match result {
                Err(Error::Timeout(_)) if left.is_some() && began.elapsed() < MAX_QUEUE => {
                    timeout.per_read = left.map(|left| left.max(Duration::from_millis(1)).into());
                }
                result => return result,
            }
        }
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.connection.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.connection.transmit_output(amount, timeout)
    }

    fn is_open(&mut self) -> bool {
        self.connection.is_open()
    }

    fn is_tls(&self) -> bool {
        self.connection.is_tls()
    }
}
