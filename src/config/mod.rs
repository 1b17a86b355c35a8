//! Files to checked settings.

pub mod access;
mod contracts;
mod file;
pub mod ledger;
mod limits;
mod section;
pub mod telemetry;
mod text;
mod tls;
pub mod upstream;

use std::net::SocketAddr;
use std::path::PathBuf;

pub use contracts::{files_in, is_contract_file, load_all, load_contracts};
pub use file::{check_file, load, load_ledger};
pub use limits::Limits;
pub use section::{Checker, Problem, duration, optional_duration};
pub use text::read as read_text;
pub use tls::{crypto, install_crypto};

use crate::contract::LoadError;
use crate::gate::{Mode, Phrasing, Policy};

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
    /// More routes that pass ungoverned, each as a path without "/v1".
    pub pass_through: Vec<String>,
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
            pass_through: Vec::new(),
            limits: Limits::default(),
            upstream: upstream::Settings::default(),
            access: access::Settings::default(),
            ledger: ledger::Settings::default(),
            telemetry: telemetry::Settings::default(),
        }
    }
}

impl Config {
    /// Reads the contracts.
    pub fn policy(&self) -> Result<Policy, LoadError> {
        let contracts = self.contracts.as_deref().map(load_contracts).transpose()?;
        let mut policy = Policy::new(contracts.unwrap_or_default());
        policy.infer = self.infer;
        policy.phrasing = self.phrasing;
        policy.repairs = self.repairs;
        Ok(policy)
    }
}
