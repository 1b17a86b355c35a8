//! Reads the config file into checked settings.
//!
//! Each section has a file here with two types: the section as it is written, and the settings that
//! it comes to. Every fault is collected with its line, so that one run shows them all.

pub mod access;
pub mod budget;
mod file;
pub mod ledger;
mod limits;
mod section;
pub mod telemetry;
mod tls;
pub mod upstream;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

pub use file::{check_file, load, load_ledger};
pub use limits::Limits;
pub use section::{Checker, Problem, duration, optional_duration};
pub use tls::{crypto, install_crypto};

use crate::contract::{LoadError, OnGap, SecondLook};
use crate::files::{load_contracts, load_messages};
use crate::gate::{Harness, Harnesses, Mode, Phrasing, Policy};

#[derive(Clone)]
pub struct Config {
    pub listen: SocketAddr,
    pub admin_listen: SocketAddr,
    pub data_dir: PathBuf,
    pub mode: Mode,
    pub contracts: Option<PathBuf>,
    pub infer: bool,
    pub phrasing: Phrasing,
    pub repairs: usize,
    pub second_look: Option<SecondLook>,
    /// Unset, the client's model takes the second look.
    pub second_look_model: Option<String>,
    pub second_look_timeout: Duration,
    pub on_gap: OnGap,
    /// The operator's own wording of the gate's sentences.
    pub messages: Option<PathBuf>,
    /// More routes that pass ungoverned, each as a path without "/v1".
    pub pass_through: Vec<String>,
    pub harnesses: Vec<Harness>,
    pub limits: Limits,
    pub upstream: upstream::Settings,
    pub access: access::Settings,
    pub ledger: ledger::Settings,
    pub telemetry: telemetry::Settings,
}

impl Default for Config {
    fn default() -> Self {
        let policy = Policy::default();
        Self {
            listen: ([127, 0, 0, 1], 8787).into(),
            admin_listen: ([127, 0, 0, 1], 8788).into(),
            data_dir: "clarigate-data".into(),
            mode: Mode::default(),
            contracts: None,
            infer: policy.infer,
            phrasing: policy.phrasing,
            repairs: policy.repairs,
            second_look: None,
            second_look_model: None,
            second_look_timeout: Duration::from_secs(15),
            on_gap: policy.on_gap,
            messages: None,
            pass_through: Vec::new(),
            harnesses: Vec::new(),
            limits: Limits::default(),
            upstream: upstream::Settings::default(),
            access: access::Settings::default(),
            ledger: ledger::Settings::default(),
            telemetry: telemetry::Settings::default(),
        }
    }
}

impl Config {
    /// Reads the contracts and the messages.
    pub fn policy(&self) -> Result<Policy, LoadError> {
        let contracts = self.contracts.as_deref().map(load_contracts).transpose()?;
        let mut policy = Policy::new(contracts.unwrap_or_default());
        policy.infer = self.infer;
        policy.phrasing = self.phrasing;
        policy.repairs = self.repairs;
        policy.second_look = self.second_look;
        policy.on_gap = self.on_gap;
        policy.harnesses = Harnesses::with(&self.harnesses);
        policy.catalogue = self
            .messages
            .as_deref()
            .map(load_messages)
            .transpose()?
            .unwrap_or_default();
        Ok(policy)
    }
}
