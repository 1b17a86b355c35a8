//! `clarigate check`: loads config and contract files as the server would, and prints every fault.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::Exit;
use crate::config::check_file;
use crate::contract::{Contract, Fault, LoadError};
use crate::files::{files_in, is_contract_file, load_all};
use crate::gate::Policy;
use crate::wire::Tool;

#[derive(clap::Args)]
pub struct Args {
    /// Config files, contract files, or folders of either
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The real tools, or a log that holds them, to check the contracts against
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
}

pub fn run(args: &Args) -> Exit {
    let tools = args.tools.as_deref().map(super::tools::read).transpose()?;
    let tools = tools
        .map(|tools| Tool::list(&serde_json::json!(tools).to_string()))
        .transpose()?;
    let mut faults = Vec::new();
    for path in &args.paths {
        for fault in check(path, tools.as_deref()) {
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

fn check(path: &Path, tools: Option<&[Tool]>) -> Vec<Fault> {
    let files = match files_in(path) {
        Ok(files) if files.is_empty() => {
            return vec![Fault::of(path.display(), "holds no .json or .toml file")];
        }
        Ok(files) => files,
        Err(fault) => return vec![fault],
    };
    // A folder may also hold what its config file names, and the files for editors.
    let is_beside = |file: &PathBuf| {
        path.is_dir()
            && file.file_name().is_some_and(|name| {
                name == "messages.toml"
                    || name == "openapi.json"
                    || name.to_string_lossy().ends_with(".schema.json")
            })
    };
    let (contracts, configs): (Vec<_>, Vec<_>) = files
        .into_iter()
        .filter(|file| !is_beside(file))
        .partition(|f| is_contract_file(f));
    let contracts = load_all(&contracts).and_then(|all| {
        let policy = Policy::new(all);
        audit(&policy, tools)?;
        policy.contracts.values().for_each(describe);
        Ok(())
    });
    let results = configs
        .iter()
        .map(|file| check_config(file, tools))
        .chain([contracts]);
    results
        .filter_map(Result::err)
        .flat_map(|error| error.0)
        .collect()
}

fn check_config(file: &Path, tools: Option<&[Tool]>) -> Result<(), LoadError> {
    if file.metadata().is_ok_and(|about| about.len() == 0) {
        return Err(Fault::of(file.display(), "is empty").into());
    }
    let (config, unset) = check_file(file)?;
    let policy = config.policy()?;
    audit(&policy, tools)?;
    let contracts = policy.contracts.len();
    let noun = if contracts == 1 {
        "contract"
    } else {
        "contracts"
    };
    println!("ok: {}, with {contracts} {noun}", file.display());
    for line in unset.to_string().lines() {
        println!("note: {line}");
    }
    Ok(())
}

fn audit(policy: &Policy, tools: Option<&[Tool]>) -> Result<(), LoadError> {
    let mut faults = Vec::new();
    for (contract, all) in policy
        .contracts
        .values()
        .filter_map(|contract| Some((contract, tools?)))
    {
        let governed: Vec<_> = all
            .iter()
            .filter(|tool| {
                policy
                    .contract_of(&tool.full_name())
                    .is_some_and(|own| own.task == contract.task)
            })
            .collect();
        faults.extend(contract.faults_against(&governed, all));
    }
    faults.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    if faults.is_empty() {
        Ok(())
    } else {
        Err(LoadError(faults))
    }
}

fn describe(contract: &Contract) {
    if contract.exempt {
        return println!("ok: {} is exempt", contract.task());
    }
    let blockers: Vec<_> = contract
        .blockers
        .iter()
        .map(|b| contract.in_words(b))
        .collect();
    let stops = match (blockers.is_empty(), contract.extends_inferred) {
        (true, true) => "what is inferred".to_owned(),
        (true, false) => "no field".to_owned(),
        (false, true) => blockers.join(", ") + ", and for what is inferred",
        (false, false) => blockers.join(", "),
    };
    println!("ok: {} stops for {stops}", contract.task());
}
