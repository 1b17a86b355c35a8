//! Tests of the provider, route, price and retry sections, from their TOML text.

use std::path::Path;

use serde::Deserialize;

use super::*;
use crate::wire::Usage;

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    provider: Vec<ProviderSection>,
    route: Vec<RouteSection>,
    price: Vec<PriceSection>,
    retry: RetrySection,
}

const MAIN: &str = "[[provider]]\nname = 'main'\nurl = 'http://127.0.0.1:1/v1'\n";

/// The settings, and each problem as "text at fault: message".
fn load(text: &str) -> (Settings, Vec<String>) {
    let file: File = toml::from_str(text).unwrap();
    let environment = |name: &str| (name == "KEY").then(|| "hunter2".to_owned());
    let mut checker = Checker::new(Path::new(env!("CARGO_MANIFEST_DIR")), &environment);
    let settings = check(
        file.provider,
        file.route,
        file.price,
        file.retry,
        &mut checker,
    );
    let describe = |p: &crate::config::Problem| format!("{}: {}", &text[p.span.clone()], p.message);
    let problems = checker.problems.iter().chain(&checker.unset);
    (settings, problems.map(describe).collect())
}

#[test]
fn each_fault_is_named_at_its_place() {
    let route =
        |model, providers| format!("[[route]]\nmodel = '{model}'\nproviders = {providers}\n");
    let price = "[[price]]\nmodel = '*'\noutput_per_million = 1\ninput_per_million";
    for (more, expected) in [
        (MAIN, "'main': two providers are named `main`"),
        (
            "api_key_env = 'UNSET'",
            "'UNSET': the environment variable UNSET",
        ),
        (
            "api_key_header = 'api-key'",
            "'api-key': `api_key_header` needs",
        ),
        (
            "headers = { 'a b' = 'c' }",
            "'a b': this is not a header's name",
        ),
        (
            "headers = { via = 'c' }",
            "via: Clarigate sets `via` itself",
        ),
        ("idle_timeout = '0s'", "'0s': a timeout of zero"),
        ("ca_file = 'absent.pem'", "'absent.pem': cannot use"),
        ("ca_file = 'Cargo.toml'", "holds no PEM certificate"),
        ("drop_params = ['tools']", "'tools': the gate reads `tools`"),
        ("default_params = { n = 2 }", "n: the gate reads `n`"),
        (
            &route("*", "['mian']"),
            "'mian': no provider is named `mian`; did you mean `main`?",
        ),
        (&route("*", "[]"), "[]: a route needs at least one provider"),
        (
            &(route("*", "['main']") + &route("a", "['main']")),
            "'a': this route is never used",
        ),
        (&format!("{price} = -1"), "-1: a price is a number"),
        (&format!("{price} = nan"), "nan: a price is a number"),
        ("[retry]\ntries = 0", "0: write a number from 1 to 10"),
    ] {
        let (_, problems) = load(&format!("{MAIN}{more}"));
        assert!(
            matches!(&problems[..], [one] if one.contains(expected)),
            "{more}: {problems:?}"
        );
    }
}

#[test]
fn a_misspelt_key_in_a_route_is_named() {
    let text = "[[route]]\nmodel = '*'\nproviders = [{ name = 'main', modle = 'm' }]";
    let error = toml::from_str::<File>(text).err().unwrap();
    assert!(error.message().contains("unknown field `modle`"), "{error}");
}

#[test]
fn a_bad_url_is_explained_and_not_repeated() {
    for (url, cause) in [
        ("localhost:8080/hunter2", "must start with http://"),
        ("127.0.0.1/hunter2", "no URL"),
        ("https://me:hunter2@a.example/v1", "holds credentials"),
        (
            "http://a.example/v1/chat/completions",
            "leave out /chat/completions",
        ),
    ] {
        let message = Settings::default().use_only(url).unwrap_err();
        assert!(
            message.contains(cause) && !message.contains("hunter2"),
            "{message}"
        );
    }
}

#[test]
fn a_key_is_held_however_it_was_given_and_never_shown() {
    assert!(
        !load(&format!("{MAIN}headers = {{ x-title = 'Shop' }}"))
            .0
            .holds_keys()
    );
    for key in [
        "api_key_env = 'KEY'",
        "headers_env = { x-token = 'KEY' }",
        "headers = { Authorization = 'Bearer hunter2' }",
    ] {
        let (mut settings, _) = load(&format!("{MAIN}{key}"));
        assert!(
            settings.holds_keys() && !format!("{settings:?}").contains("hunter2"),
            "{key}"
        );
        settings.use_only("http://127.0.0.1:2/v1").unwrap();
        assert!(!settings.holds_keys());
    }
}

#[test]
fn a_lone_provider_is_retried_only_on_request() {
    let tries = |more| [1, 2].map(|n| load(&format!("{MAIN}{more}")).0.retry.tries_each(n));
    assert_eq!(tries(""), [1, 2]);
    assert_eq!(tries("[retry]\nbackoff = '1s'"), [2, 2]);
    assert_eq!(tries("[retry]\ntries = 1"), [1, 1]);
}

#[test]
fn cached_input_has_its_own_price() {
    let price = "[[price]]\nmodel = 'a*'\nprovider = 'main'\ninput_per_million = 2\n\
                 cached_input_per_million = 0.5\noutput_per_million = 10";
    let price = &load(&format!("{MAIN}{price}")).0.prices[0];
    let usage = Usage {
        input: 3_000_000,
        cached_input: 1_000_000,
        output: 100_000,
        ..Usage::default()
    };
    assert_eq!(price.of(usage), 5.5);
    assert!(price.covers("main", "ab") && !price.covers("backup", "ab"));
}
