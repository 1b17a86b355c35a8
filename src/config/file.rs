//! Parses the config file, checks its top-level keys, and hands each section to its own module.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::{Checker, Config, Limits, Problem, access, ledger, telemetry, upstream};
use crate::contract::{LoadError, OnGap, SecondLook, SourceFile, nearest};
use crate::files::read_text;
use crate::gate::{Harness, Mode, Phrasing};

const MAX_REPAIRS: usize = 5;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    listen: Option<SocketAddr>,
    admin_listen: Option<SocketAddr>,
    data_dir: Option<PathBuf>,
    mode: Mode,
    contracts: Option<Spanned<PathBuf>>,
    infer: Option<bool>,
    phrasing: Phrasing,
    repairs: Option<Spanned<usize>>,
    second_look: Option<SecondLook>,
    second_look_model: Option<Spanned<String>>,
    #[serde(deserialize_with = "super::optional_duration")]
    second_look_timeout: Option<std::time::Duration>,
    on_gap: OnGap,
    messages: Option<PathBuf>,
    pass_through: Vec<Spanned<String>>,
    harness: Vec<Spanned<Harness>>,
    limits: Limits,
    provider: Vec<upstream::ProviderSection>,
    route: Vec<upstream::RouteSection>,
    price: Vec<upstream::PriceSection>,
    retry: upstream::RetrySection,
    key: Vec<access::KeySection>,
    access: access::AccessSection,
    ledger: ledger::LedgerSection,
    escalation: ledger::EscalationSection,
    telemetry: telemetry::TelemetrySection,
}

pub fn load(path: &Path) -> Result<Config, LoadError> {
    read(path, check).and_then(with_every_variable)
}

/// Checks a file and its contracts where its secrets need not be set. Returns the unset ones.
pub fn check_file(path: &Path) -> Result<(Config, LoadError), LoadError> {
    read(path, check)
}

/// Only what `clarigate report` needs, so that it needs no other secret.
pub fn load_ledger(path: &Path) -> Result<(ledger::Settings, Option<PathBuf>), LoadError> {
    let ledger_only = |file: File, checker: &mut Checker| {
        let settings = ledger::check(file.ledger, Default::default(), checker);
        (settings, file.data_dir.map(|folder| checker.path(folder)))
    };
    read(path, ledger_only).and_then(with_every_variable)
}

fn with_every_variable<T>((settings, unset): (T, LoadError)) -> Result<T, LoadError> {
    if unset.0.is_empty() {
        Ok(settings)
    } else {
        Err(unset)
    }
}

fn read<T>(
    path: &Path,
    check: impl FnOnce(File, &mut Checker) -> T,
) -> Result<(T, LoadError), LoadError> {
    let (name, text) = (path.display().to_string(), read_text(path)?);
    let source = SourceFile::new(&name, &text);
    let file = toml::from_str(source.text).map_err(|error| {
        let at = error.span().map_or(0, |span| span.start);
        source.fault_at(at, with_suggestion(error.message()))
    })?;
    let environment = |variable: &str| std::env::var(variable).ok();
    let mut checker = Checker::new(path.parent().unwrap_or(Path::new("")), &environment);
    let settings = check(file, &mut checker);
    let faults = |mut problems: Vec<Problem>| {
        problems.sort_by_key(|problem| problem.span.start);
        let faults = problems.into_iter();
        LoadError(
            faults
                .map(|p| source.fault_at(p.span.start, p.message))
                .collect(),
        )
    };
    if !checker.problems.is_empty() {
        return Err(faults(checker.problems));
    }
    Ok((settings, faults(checker.unset)))
}

/// Rewords serde's error for an unknown key or value, and suggests the nearest of the expected
/// words that it lists in backticks.
fn with_suggestion(message: &str) -> String {
    let message = message.replacen("unknown field", "unknown key", 1);
    let message = message.replacen("unknown variant", "unknown value", 1);
    let mut words = message.split('`').skip(1).step_by(2);
    let written = words.next().filter(|_| message.starts_with("unknown"));
    match (
        written.and_then(|w| nearest(w, words)),
        message.split_once(", expected"),
    ) {
        (Some(word), Some((fault, _))) => format!("{fault}; did you mean `{word}`?"),
        _ => message.clone(),
    }
}

fn check(file: File, checker: &mut Checker) -> Config {
    let defaults = Config::default();
    if let Some(repairs) = file.repairs.as_ref().filter(|n| *n.get_ref() > MAX_REPAIRS) {
        checker.problem(
            repairs.span(),
            format!("`repairs` can be at most {MAX_REPAIRS}"),
        );
    }
    let contracts = file.contracts.map(|written| {
        let folder = checker.path(written.get_ref());
        if !folder.exists() {
            checker.problem(
                written.span(),
                format!("there is no folder {}", folder.display()),
            );
        }
        folder
    });
    let upstream = upstream::check(file.provider, file.route, file.price, file.retry, checker);
    if let Some(model) = file
        .second_look_model
        .as_ref()
        .filter(|_| !upstream.is_empty())
        && !upstream
            .routes
            .iter()
            .any(|route| route.model.matches(model.get_ref()))
    {
        checker.problem(model.span(), "no route serves this model");
    }
    let keeps_month = access::check_budgets(
        &file.key,
        file.second_look_model.as_ref().map(Spanned::get_ref),
        &upstream,
        checker,
    );
    for harness in &file.harness {
        if let Some(fault) = harness.get_ref().fault() {
            checker.problem(harness.span(), fault);
        }
    }
    Config {
        harnesses: file.harness.into_iter().map(Spanned::into_inner).collect(),
        listen: file.listen.unwrap_or(defaults.listen),
        admin_listen: file.admin_listen.unwrap_or(defaults.admin_listen),
        data_dir: file
            .data_dir
            .map_or(defaults.data_dir, |folder| checker.path(folder)),
        mode: file.mode,
        contracts,
        infer: file.infer.unwrap_or(defaults.infer),
        phrasing: file.phrasing,
        repairs: file.repairs.map_or(defaults.repairs, Spanned::into_inner),
        pass_through: file
            .pass_through
            .iter()
            .map(|p| open_route(p, checker))
            .collect(),
        limits: file.limits,
        upstream,
        second_look: file.second_look,
        second_look_model: file.second_look_model.map(Spanned::into_inner),
        second_look_timeout: file
            .second_look_timeout
            .unwrap_or(defaults.second_look_timeout),
        on_gap: file.on_gap,
        messages: file.messages.map(|file| checker.path(file)),
        access: access::check(file.key, file.access, checker),
        ledger: ledger::Settings {
            keeps_month,
            ..ledger::check(file.ledger, file.escalation, checker)
        },
        telemetry: telemetry::check(file.telemetry, checker),
    }
}

fn open_route(written: &Spanned<String>, checker: &mut Checker) -> String {
    let path = written.get_ref().trim_end_matches('/');
    let path = path
        .strip_prefix("/v1")
        .filter(|rest| !rest.starts_with(char::is_alphanumeric))
        .unwrap_or(path);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/_-".contains(c);
    let first = path.split('/').nth(1).unwrap_or_default().to_lowercase();
    if !path.starts_with('/') || first.is_empty() || !path.chars().all(is_plain) {
        checker.problem(
            written.span(),
            "write a route's path, such as \"/v1/rerank\"",
        );
    } else if ["chat", "responses"].contains(&first.as_str()) {
        checker.problem(
            written.span(),
            "this route carries tool calls, so it is always governed",
        );
    }
    path.to_owned()
}
