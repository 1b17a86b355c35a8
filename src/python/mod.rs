//! The wheel's extension module, `clarigate._native`. It takes and returns JSON text, and the
//! Python package beside this file turns that into objects.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::SystemTime;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::value::RawValue;

use crate::files::load_contracts;
use crate::{Case, Contract};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::create_exception!(
    clarigate,
    CheckError,
    PyValueError,
    "The messages, tools or context cannot be read, or there is no call to check."
);
pyo3::create_exception!(
    clarigate,
    ContractError,
    PyValueError,
    "A contract or the wording cannot be loaded."
);

impl From<crate::CheckError> for PyErr {
    fn from(error: crate::CheckError) -> Self {
        CheckError::new_err(error.message)
    }
}

impl From<crate::LoadError> for PyErr {
    fn from(error: crate::LoadError) -> Self {
        ContractError::new_err(error.to_string())
    }
}

#[pyclass(frozen, module = "clarigate._native")]
struct Gate(crate::Gate);

#[pymethods]
impl Gate {
    #[new]
    fn new(paths: Vec<PathBuf>, texts: Vec<String>, wording: Option<PathBuf>) -> PyResult<Self> {
        let mut contracts = Vec::new();
        for path in paths {
            contracts.extend(load_contracts(&path)?);
        }
        for text in texts {
            contracts.push(match text.trim_start().starts_with('{') {
                true => Contract::from_json(&text)?,
                false => Contract::from_toml(&text)?,
            });
        }
        let mut tasks = HashSet::new();
        if let Some(second) = contracts.iter().find(|each| !tasks.insert(&each.task)) {
            let message = format!("the task `{}` has two contracts", second.task);
            return Err(ContractError::new_err(message));
        }
        let gate = crate::Gate::new(contracts);
        Ok(Self(match wording {
            Some(path) => gate.wording(path)?,
            None => gate,
        }))
    }

    /// Returns the verdict, and the requests of a second look that is due.
    fn check(
        &self,
        py: Python,
        input: [String; 3],
        now: SystemTime,
        model: Option<String>,
        look_reply: Option<String>,
    ) -> PyResult<(String, Vec<String>)> {
        py.detach(|| {
            let [messages, tools, context] = input.map(|json| {
                RawValue::from_string(json).map_err(|error| CheckError::new_err(error.to_string()))
            });
            let mut case = Case::new(messages?, tools?)?.context(context?)?.at(now)?;
            if let Some(model) = model {
                case = case.model(model);
            }
            if let Some(reply) = look_reply {
                case = case.look_reply(reply);
            }
            let verdict = self.0.check_case(&case)?;
            let json = serde_json::to_string(&verdict).unwrap_or_default();
            Ok((json, verdict.look_requests))
        })
    }
}

/// Runs the `clarigate` command, and returns its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    let status = py.detach(|| crate::cli::run(arguments));
    let mut numbers = 0..=u8::MAX;
    numbers.find(|n| ExitCode::from(*n) == status).unwrap_or(1)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{CheckError, ContractError, Gate, main};
}
