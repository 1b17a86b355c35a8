//! Finds and reads contract files on disk. `contract` parses their text, and does no I/O itself.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::text;
use crate::contract::{Contract, Fault, LoadError, SourceFile};

/// Deep enough for any real layout; a link to a parent folder ends here.
const MAX_FOLDER_DEPTH: usize = 6;

impl Contract {
    /// Reads a `.json` or `.toml` contract file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let path = path.as_ref();
        let (file, text) = (path.display().to_string(), text::read(path)?);
        match extension(path).as_str() {
            "json" => Self::read_json(SourceFile::new(&file, &text)),
            "toml" => Self::read_toml(SourceFile::new(&file, &text)),
            _ => Err(Fault::of(file, "a contract is a .json or a .toml file").into()),
        }
    }
}

/// Every contract in and below a folder, or the one in a file.
pub fn load_contracts(path: &Path) -> Result<Vec<Contract>, LoadError> {
    load_all(&files_in(path)?)
}

pub fn load_all(files: &[PathBuf]) -> Result<Vec<Contract>, LoadError> {
    let (mut contracts, mut faults, mut seen) = (Vec::new(), Vec::new(), HashMap::new());
    for file in files {
        match Contract::load(file) {
            Ok(contract) => match seen.insert(contract.task.clone(), file) {
                None => contracts.push(contract),
                Some(other) => {
                    let (task, other) = (contract.task, other.display());
                    let cause = format!("the task `{task}` already has a contract, in {other}");
                    faults.push(Fault::of(file.display(), cause));
                }
            },
            Err(error) => faults.extend(error.0),
        }
    }
    if faults.is_empty() {
        Ok(contracts)
    } else {
        Err(LoadError(faults))
    }
}

/// The JSON and TOML files in and below a folder, in order; a file stands for itself.
/// YAML files are listed too, so that a contract in that format is an error and not ignored.
pub fn files_in(path: &Path) -> Result<Vec<PathBuf>, Fault> {
    if path.is_file() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    walk(path, 0, &mut files)?;
    files.sort();
    Ok(files)
}

fn walk(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<(), Fault> {
    let unreadable = |error| Fault::of(folder.display(), format!("cannot be read: {error}"));
    if depth > MAX_FOLDER_DEPTH {
        return Err(Fault::of(folder.display(), "lies too many folders deep"));
    }
    for entry in folder.read_dir().map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let path = entry.path();
        // Editors' and Kubernetes' own entries start with a dot.
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if path.is_dir() {
            walk(&path, depth + 1, files)?;
        } else if ["json", "toml", "yaml", "yml"].contains(&extension(&path).as_str()) {
            files.push(path);
        }
    }
    Ok(())
}

/// Tells a contract from a config file by its keys, so that even a faulty one is read as meant.
pub fn is_contract_file(path: &Path) -> bool {
    const OPENINGS: [&str; 7] = [
        "task",
        "required",
        "approved_by",
        "any_of",
        "constraints",
        "[[field",
        "[[rule",
    ];
    let opens_contract = |line: &str| {
        let line = line.trim_start_matches(['\u{feff}', ' ', '\t']);
        OPENINGS.iter().any(|opening| line.starts_with(opening))
    };
    extension(path) != "toml" || text::read(path).is_ok_and(|text| text.lines().any(opens_contract))
}

fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}
