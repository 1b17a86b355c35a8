//! `clarigate demo`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> super::Outcome {
    Err("this command is not built yet".into())
}
