//! The real binary, on ports of its own choosing, in a folder of its own.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use super::{Provider, Reply};

pub fn clarigate() -> Command {
    let other_build = std::env::var_os("CLARIGATE_BIN");
    let mut command = Command::new(other_build.unwrap_or(env!("CARGO_BIN_EXE_clarigate").into()));
    command.env_clear();
    command
}

pub fn http() -> reqwest::Client {
    #[expect(deprecated, reason = "the gateway itself is built on ring")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    client.timeout(Duration::from_secs(60)).build().unwrap()
}

pub fn signal(process: &Child, name: &str) {
    let kill = format!("kill -{name} {}", process.id());
    let status = Command::new("sh").args(["-c", &kill]).status();
    assert!(status.unwrap().success());
}

/// Polls until there is a value, and fails the test after half a minute.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        if let Some(value) = check().await {
            return value;
        }
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// A clone shares the folder, and so the ledger: starting it again is a restart.
#[derive(Clone)]
pub struct Setup {
    folder: Arc<TempDir>,
    args: Vec<String>,
    env: Vec<(String, String)>,
}

impl Setup {
    /// With the shipped contracts, and no provider yet.
    pub fn new() -> Self {
        let setup = Self {
            folder: Arc::new(TempDir::new().unwrap()),
            args: Vec::new(),
            env: Vec::new(),
        };
        fs::create_dir(setup.path("contracts")).unwrap();
        for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/config/contracts")).unwrap()
        {
            let entry = entry.unwrap();
            fs::copy(
                entry.path(),
                setup.path("contracts").join(entry.file_name()),
            )
            .unwrap();
        }
        setup
    }

    pub fn upstream(provider: &Provider) -> Self {
        Self::new().args(&["--upstream", &provider.url])
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.args.extend(args.iter().map(|arg| (*arg).to_owned()));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Writes "clarigate.toml".
    pub fn config(self, text: &str) -> Self {
        self.write("clarigate.toml", text);
        self.args(&["--config", "clarigate.toml"])
    }

    /// Adds a contract, or replaces a shipped one of that file name.
    pub fn contract(self, file: &str, text: &str) -> Self {
        self.write(&format!("contracts/{file}"), text);
        self
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::write(self.path(file), text).unwrap();
    }

    /// The ledger is under "clarigate-data".
    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    /// `clarigate`, in this folder and with these variables.
    pub fn command(&self) -> Command {
        let mut command = clarigate();
        command
            .current_dir(self.folder.path())
            .envs(self.env.clone());
        command
    }

    pub async fn start(&self) -> Gateway {
        self.try_start()
            .await
            .unwrap_or_else(|log| panic!("the gateway did not start: {log}"))
    }

    /// The error is what a gateway that refused to start said.
    pub async fn try_start(&self) -> Result<Gateway, String> {
        let log = self.path(&format!("{}.log", fastrand::u64(..)));
        let mut command = self.command();
        command
            .args(["serve", "--contracts", "contracts"])
            .args(&self.args);
        for variable in ["CLARIGATE_LISTEN", "CLARIGATE_ADMIN_LISTEN"] {
            command.env(variable, "127.0.0.1:0");
        }
        let mut gateway = Gateway {
            child: command.stderr(File::create(&log).unwrap()).spawn().unwrap(),
            setup: self.clone(),
            url: String::new(),
            admin: String::new(),
            http: http(),
            log,
        };
        let addresses = eventually("the gateway to listen", async || {
            let has_ended = gateway.child.try_wait().unwrap().is_some();
            let log = gateway.log();
            let line = log
                .split_inclusive('\n')
                .find(|l| l.contains("base_url") && l.ends_with('\n'));
            let address = |rest: &str| {
                let port = rest
                    .split(':')
                    .nth(1)
                    .unwrap()
                    .split(|c: char| !c.is_ascii_digit());
                format!("http://127.0.0.1:{}", port.take(1).collect::<String>())
            };
            let addresses =
                line.map(|l| l.split("http://").skip(1).map(address).collect::<Vec<_>>());
            addresses.map(Ok).or(has_ended.then_some(Err(log)))
        });
        [gateway.url, gateway.admin] = addresses.await?.try_into().unwrap();
        Ok(gateway)
    }
}

/// Dropping it is a `kill -9`.
pub struct Gateway {
    /// Such as "http://127.0.0.1:40000", without "/v1".
    pub url: String,
    pub admin: String,
    pub http: reqwest::Client,
    pub setup: Setup,
    child: Child,
    log: PathBuf,
}

impl Gateway {
    pub async fn start(provider: &Provider) -> Self {
        Setup::upstream(provider).start().await
    }

    /// A request to the chat route, for a test to finish.
    pub fn post(&self) -> reqwest::RequestBuilder {
        self.http.post(format!("{}/v1/chat/completions", self.url))
    }

    pub async fn chat(&self, request: &Value) -> Reply {
        self.chat_with(request, &[]).await
    }

    /// `path` is below "/v1/".
    pub async fn send(&self, path: &str, request: &Value) -> Reply {
        let post = self.http.post(format!("{}/v1/{path}", self.url));
        Reply::read(post.json(request).send().await.unwrap()).await
    }

    pub async fn chat_with(&self, request: &Value, headers: &[(&str, &str)]) -> Reply {
        let post = headers
            .iter()
            .fold(self.post(), |post, (k, v)| post.header(*k, *v));
        Reply::read(post.json(request).send().await.unwrap()).await
    }

    pub async fn admin_text(&self, path: &str) -> String {
        let response = self.http.get(format!("{}{path}", self.admin)).send().await;
        response.unwrap().text().await.unwrap()
    }

    /// `path` is below "/api/".
    pub async fn admin_json(&self, path: &str) -> Value {
        self.admin_text(&format!("/api/{path}"))
            .await
            .parse()
            .unwrap()
    }

    pub async fn admin_post(&self, path: &str, body: Value) -> (u16, Value) {
        let response = self
            .http
            .post(format!("{}/api/{path}", self.admin))
            .json(&body)
            .send()
            .await
            .unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    }

    /// The value of the series that is written just so, such as `name{label="value"}`.
    pub async fn metric(&self, series: &str) -> Option<f64> {
        let metrics = self.admin_text("/metrics").await;
        let value = |line: &str| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok();
        metrics.lines().find_map(value)
    }

    /// The most memory that the process has held so far.
    pub fn peak_bytes(&self) -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let peak = status
            .split("VmHWM:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next();
        peak.unwrap().parse::<usize>().unwrap() * 1024
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// Waits for a log line that holds this text.
    pub async fn logged(&self, text: &str) -> String {
        eventually(text, async || {
            self.log()
                .lines()
                .find(|l| l.contains(text))
                .map(str::to_owned)
        })
        .await
    }

    /// Sends "HUP" or "TERM".
    pub fn signal(&self, name: &str) {
        signal(&self.child, name);
    }

    pub async fn exit_status(&mut self) -> ExitStatus {
        eventually("the gateway to end", async || {
            self.child.try_wait().unwrap()
        })
        .await
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
