//! `clarigate check`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::Exit;
use crate::config::{check_file, files_in, is_contract_file, load_all};
use crate::contract::{Contract, Fault, LoadError};

#[derive(clap::Args)]
pub struct Args {
    /// Config files, contract files, or folders of either
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(args: &Args) -> Exit {
    let mut faults = Vec::new();
    for path in &args.paths {
        for fault in check(path) {
            // A contract is met again through each config file that names its folder.
            if !faults.contains(&fault) {
                faults.push(fault);
            }
        }
    }
    if faults.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    eprintln!("{}", LoadError(faults));
    Ok(ExitCode::FAILURE)
}

fn check(path: &Path) -> Vec<Fault> {
    let files = match files_in(path) {
        Ok(files) if files.is_empty() => {
            return vec![Fault::of(path.display(), "holds no .json or .toml file")];
        }
        Ok(files) => files,
        Err(fault) => return vec![fault],
    };
    let (contracts, configs): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|f| is_contract_file(f));
    let contracts = load_all(&contracts).map(|all| all.iter().for_each(describe));
    let results = configs
        .iter()
        .map(|file| check_config(file))
        .chain([contracts]);
    results
        .filter_map(Result::err)
        .flat_map(|error| error.0)
        .collect()
}

fn check_config(file: &Path) -> Result<(), LoadError> {
    if file.metadata().is_ok_and(|about| about.len() == 0) {
        return Err(Fault::of(file.display(), "is empty").into());
    }
    let (config, unset) = check_file(file)?;
    let contracts = config.policy()?.contracts.len();
    println!("ok: {}, with {contracts} contracts", file.display());
    for line in unset.to_string().lines() {
        println!("note: {line}");
    }
    Ok(())
}

fn describe(contract: &Contract) {
    let blockers: Vec<_> = contract
        .blockers
        .iter()
        .map(|b| contract.in_words(b))
        .collect();
    let stops = if blockers.is_empty() {
        "no field".to_owned()
    } else {
        blockers.join(", ")
    };
    println!("ok: {} stops for {stops}", contract.task());
}
