//! What everything else stands on: settings, stored state, masking, processes, the network and the platform.

pub mod feature;
#[cfg(feature = "full")]
pub mod jwt;
pub mod net;
pub mod pattern;
pub mod platform;
pub mod pool;
pub mod problem;
pub mod redact;
pub mod settings;
pub mod shell;
pub mod state;
