//! `clarigate init`: drafts contracts for a person to review, from the tools' schemas or from a
//! written policy.

mod folder;
mod policy;
mod schema;

use std::path::PathBuf;
use std::time::Duration;

use super::Exit;
use super::model::Model;
use folder::Folder;

const UNAPPROVED: &str = "approved_by = \"nobody yet\"";

#[derive(clap::Args)]
pub struct Args {
    /// A JSON array of tool definitions, an MCP listing, or any log that `eval` reads
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The folder to write to. A contract that exists is kept as it is
    #[arg(long, value_name = "DIR", default_value = "contracts")]
    contracts: PathBuf,
    /// A policy as text or Markdown, from which a model drafts rules. The model is sent the policy, the tools, and samples of their results from the logs
    #[arg(long, value_name = "FILE", requires_all = ["upstream", "model"])]
    policy: Option<PathBuf>,
    /// The base URL of that model's provider
    #[arg(long, value_name = "URL", requires = "policy")]
    upstream: Option<String>,
    /// The model that drafts the rules
    #[arg(long, value_name = "NAME", requires = "policy")]
    model: Option<String>,
    /// The variable that holds the provider's key, such as OPENAI_API_KEY
    #[arg(long, value_name = "VARIABLE", requires = "policy")]
    api_key_env: Option<String>,
    /// How long the model may take over one request
    #[arg(long, default_value = "10m", value_parser = humantime::parse_duration, requires = "policy")]
    timeout: Duration,
}

pub fn run(args: Args) -> Exit {
    let folder = Folder::open(args.contracts)?;
    let (Some(policy), Some(url), Some(name)) = (args.policy, args.upstream, args.model) else {
        return schema::run(&args.files, folder);
    };
    let key = args.api_key_env.as_deref().map(super::key_from);
    let model = Model::new(&url, &name, key.transpose()?, args.timeout)?;
    policy::run(&policy, &args.files, &model, folder)
}

/// As a TOML string.
fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
