//! A stand-in's state, which its server and the test both hold.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub struct Shared<World>(Arc<Mutex<World>>);

impl<World> Shared<World> {
    pub fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

// Deriving it would ask for a `World` that can be cloned.
impl<World> Clone for Shared<World> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
