//! Stands in for `http` in a build without the `full` feature. No `Address` can be made.

use std::convert::Infallible;
use std::time::Duration;

use super::answer::AnswerText;
use super::call::ModelCall;
use super::meter::UsageMeter;
use super::{ConfigError, Options, Unanswered};
use crate::support::feature::NotBuilt;
use crate::support::settings::Price;

#[derive(Default)]
pub struct LastActivity(());

#[derive(Clone)]
pub struct Address(Infallible);

impl Address {
    pub fn new(
        name: &str,
        _: Option<Price>,
        _: &LastActivity,
        _: &Options,
    ) -> Result<Self, ConfigError> {
        Err(NotBuilt(format!("the model `{name}`")).into())
    }

    pub fn require_key(&self) -> Result<(), ConfigError> {
        match self.0 {}
    }

    pub fn sign_in(&self) -> Result<(), ConfigError> {
        match self.0 {}
    }

    pub fn identity(&self) -> String {
        match self.0 {}
    }
}

pub fn preload_catalog() {}

pub struct Endpoint(Infallible);

impl Endpoint {
    pub fn new(address: Address, _: Duration) -> Self {
        Self(address.0)
    }

    pub fn ask(&self, _: ModelCall, _: &UsageMeter) -> Result<AnswerText, Unanswered> {
        match self.0 {}
    }

    pub fn warning(&self) -> Option<String> {
        match self.0 {}
    }
}
