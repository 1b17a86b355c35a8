//! The shipped scrape config, alerts and dashboard, against a real Prometheus.

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{NO_DATE, eager_model, from_step};
use crate::support::{
    Gateway, Provider, Script, Setup, assistant, eventually, request, tool, user,
};
use crate::verdict::calling;

const SCRAPE_CONFIG: &str = include_str!("../../../deploy/prometheus/prometheus.yml");
const ALERTS: &str = include_str!("../../../deploy/prometheus/alerts.yml");
const DASHBOARD: &str = include_str!("../../../deploy/grafana/dashboard.json");
const MANUAL: &str = include_str!("../../../docs/metrics.md");
const ADMIN_TOKEN: &str = "admin-secret";

const KEYS_AND_PRICES: &str = "
key = [
  { name = 'shop', secret_env = 'SHOP_KEY', budget = { cost = 50, per = 'month' } },
  { name = 'trial', secret_env = 'TRIAL_KEY', mode = 'observe', requests_per_minute = 2 },
]
price = [{ model = '*', input_per_million = 2.5, output_per_million = 10 }]
route = [{ model = '*', providers = ['broken', 'main'] }]
";

const DENIAL: &str = "\n[[rule]]\ncheck = '!has(context.closed)'\non_fail = 'deny'";

struct Prometheus {
    child: Child,
    url: String,
    http: reqwest::Client,
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Prometheus {
    async fn scraping(gateway: &Gateway) -> Self {
        let folder = &gateway.setup;
        let config = SCRAPE_CONFIG
            .replace("15s", "1s")
            .replace("/run/secrets/", "")
            .replace("clarigate:8788", &gateway.admin["http://".len()..]);
        folder.write("prometheus.yml", &config);
        folder.write("alerts.yml", ALERTS);
        folder.write("admin_token", ADMIN_TOKEN);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        drop(listener);
        let child = Command::new(from_step("PROMETHEUS"))
            .current_dir(folder.path(""))
            .args(["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"])
            .args([
                "--log.level=warn",
                &format!("--web.listen-address={address}"),
            ])
            .spawn()
            .unwrap();
        let (url, http) = (format!("http://{address}"), gateway.http.clone());
        let started = Self { child, url, http };
        eventually("Prometheus to start", async || {
            let ready = started.http.get(format!("{}/-/ready", started.url));
            ready.send().await.ok()?.error_for_status().ok()
        })
        .await;
        started
    }

    /// A division of nothing by nothing gives a series too, but draws nothing.
    async fn has_data(&self, query: &str) -> bool {
        let route = format!("{}/api/v1/query", self.url);
        let url = url::Url::parse_with_params(&route, [("query", query)]).unwrap();
        let reply = self.http.get(url).send().await.unwrap();
        let reply: Value = reply.json().await.unwrap();
        assert_eq!(reply["status"], "success", "{query}: {reply}");
        let mut series = reply["data"]["result"].as_array().unwrap().iter();
        let value = |one: &Value| one["value"][1].as_str().unwrap().parse::<f64>().unwrap();
        series.any(|one| value(one).is_finite() && value(one) > 0.0)
    }
}

fn panel_queries() -> Vec<String> {
    let dashboard: Value = DASHBOARD.parse().unwrap();
    let panels = dashboard["panels"].as_array().unwrap().iter();
    let targets = panels
        .filter(|panel| panel["type"] != "row")
        .flat_map(|panel| panel["targets"].as_array().unwrap());
    let filled_in = |target: &Value| {
        (target["expr"].as_str().unwrap())
            .replace("$job", "clarigate")
            .replace("$__rate_interval", "30s")
            .replace("$__range", "5m")
    };
    targets.map(filled_in).collect()
}

/// One person answers, one cannot, one falls silent, and one names another date, which brings a
/// second look. One is denied, and one call carries code. A trial key runs into its limit, and the
/// operator reviews a stop.
async fn traffic(gateway: &Gateway, round: usize) {
    let key = ("authorization", "Bearer shop-secret");
    let people: [&[&str]; 4] = [
        &[NO_DATE, "2027-01-05"],
        &[NO_DATE, "Hm.", "No idea."],
        &[NO_DATE],
        &["Please move order A-7731, which I placed on 2020-03-02."],
    ];
    for (person, lines) in people.into_iter().enumerate() {
        let session = format!("{round}-{person}");
        let mut messages = Vec::new();
        for line in lines {
            messages.push(user(line));
            let mut body = request(&messages, person == 0);
            body["user"] = format!("person-{person}").into();
            let headers = [key, ("x-clarigate-session", &session)];
            let reply = gateway.chat_with(&body, &headers).await;
            assert_eq!(reply.status, 200, "{}", reply.raw);
            messages.push(assistant(&reply.text));
            let route = format!("{}/v1/clarigate/feedback", gateway.url);
            let thumb = json!({"id": reply.clarigate["id"], "rating": "up"});
            let rating = gateway.http.post(route).header(key.0, key.1).json(&thumb);
            rating.send().await.unwrap().error_for_status().unwrap();
        }
    }
    let closed = request(&[user("Please move order A-7731 to 2027-01-05.")], false);
    let context = ("x-clarigate-context", r#"{"closed": true}"#);
    assert_eq!(
        gateway.chat_with(&closed, &[key, context]).await.outcome(),
        "deny"
    );
    let code = json!([tool("execute", json!({"code": {"type": "string"}}), &[])]);
    let messages = [
        user("Tidy up."),
        calling("execute", json!({"code": "tidy()"})),
    ];
    let check = gateway
        .http
        .post(format!("{}/v1/clarigate/check", gateway.url));
    let check = check
        .header(key.0, key.1)
        .json(&json!({"messages": messages, "tools": code}));
    check.send().await.unwrap().error_for_status().unwrap();

    let trial = [("authorization", "Bearer trial-secret")];
    let body = request(&[user(NO_DATE)], false);
    gateway.chat_with(&body, &trial).await;

    let stops = gateway.http.get(format!("{}/api/stops", gateway.admin));
    let stops = stops.bearer_auth(ADMIN_TOKEN).send().await.unwrap();
    let stops: Value = stops.json().await.unwrap();
    let id = stops["data"][0]["id"].as_str().unwrap();
    let route = format!("{}/api/stops/{id}/review", gateway.admin);
    let review = gateway.http.post(route).bearer_auth(ADMIN_TOKEN);
    let reviewed = review.json(&json!({"verdict": "right"})).send().await;
    reviewed.unwrap().error_for_status().unwrap();
}

fn metric_names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '_');
    words.filter(|word| word.starts_with("clarigate_"))
}

#[tokio::test]
#[ignore = "needs Prometheus: .ci/steps/prometheus runs it"]
async fn every_panel_has_data_and_the_alerts_see_real_trouble() {
    let main = eager_model().await;
    let broken = Provider::always(Script::error(500, "Out of order.")).await;
    let config = format!(
        "{KEYS_AND_PRICES}provider = [{{ name = 'broken', url = '{}' }}, \
         {{ name = 'main', url = '{}' }}]\nretry = {{ breaker_cooldown = '1s' }}",
        broken.url, main.url
    );
    let contract = include_str!("../../../config/contracts/rebook_order.toml");
    let gateway = Setup::new()
        .config(&config)
        .contract(
            "rebook_order.toml",
            &(contract.replace("15m", "1s") + DENIAL),
        )
        .env("SHOP_KEY", "shop-secret")
        .env("TRIAL_KEY", "trial-secret")
        .env("CLARIGATE_ADMIN_TOKEN", ADMIN_TOKEN)
        .start()
        .await;
    let prometheus = Prometheus::scraping(&gateway).await;

    let mut empty = panel_queries();
    println!("{} panel queries", empty.len());
    empty.extend([
        r#"ALERTS{alertname="ClarigateProceedAfterSilence", alertstate="firing"}"#.to_owned(),
        r#"ALERTS{alertname="ClarigateProviderDown", provider="broken"}"#.to_owned(),
    ]);
    let deadline = Instant::now() + Duration::from_secs(75);
    for round in 0.. {
        traffic(&gateway, round).await;
        tokio::time::sleep(Duration::from_millis(500)).await;
        for query in std::mem::take(&mut empty) {
            if !prometheus.has_data(&query).await {
                empty.push(query);
            }
        }
        if empty.is_empty() {
            break;
        }
        assert!(Instant::now() < deadline, "no data for {empty:#?}");
    }

    let scrape = gateway.http.get(format!("{}/metrics", gateway.admin));
    let page = scrape.bearer_auth(ADMIN_TOKEN).send().await.unwrap();
    let page = page.text().await.unwrap();
    let types = page.lines().filter_map(|line| line.strip_prefix("# TYPE "));
    let served: Vec<_> = types.filter_map(|rest| rest.split(' ').next()).collect();
    for name in &served {
        assert!(MANUAL.contains(&format!("`{name}")), "undocumented: {name}");
    }
    // This gateway has no Valkey; the test of replicas reads that gauge.
    for name in metric_names(ALERTS).filter(|name| *name != "clarigate_shared_limits_up") {
        let is_served = served.iter().any(|one| one.starts_with(name));
        assert!(is_served, "an alert reads {name}, which is not served");
    }
    let saved = gateway.setup.path("page.txt");
    fs::write(&saved, &page).unwrap();
    let mut lint = Command::new(from_step("PROMTOOL"));
    lint.args(["check", "metrics"]);
    let linted = lint.stdin(File::open(saved).unwrap()).status().unwrap();
    assert!(linted.success());
}
