//! Each proxy as one process, and what the kernel says that it used.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::load::{KEY, Target};
use crate::work::Work;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// /proc counts CPU time in hundredths of a second.
const TICK_MICROS: f64 = 10_000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Nginx,
    Bare,
    Clarigate,
    Portkey,
    LiteLlm,
}

pub struct Proxy {
    pub kind: Kind,
    pub target: Target,
    /// Until it first answered.
    pub start_up: Duration,
    child: Child,
    _folder: TempDir,
}

pub struct Cost {
    pub cpu_micros: f64,
    pub per_second: f64,
}

impl Proxy {
    pub async fn start(kind: Kind, upstream: u16) -> Self {
        let folder = TempDir::new().unwrap();
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let base_url = format!("http://127.0.0.1:{upstream}/v1");
        let mut target = Target::direct(port);
        target.is_gate = kind == Kind::Clarigate;
        let mut command = match kind {
            Kind::Nginx => nginx(folder.path(), port, upstream),
            Kind::Bare => bare(port, upstream),
            Kind::Clarigate => clarigate(port, &base_url),
            Kind::LiteLlm => litellm(folder.path(), port, &base_url),
            Kind::Portkey => {
                target.headers.push(("x-portkey-provider", "openai".into()));
                target.headers.push(("x-portkey-custom-host", base_url));
                portkey(port)
            }
        };
        let log = folder.path().join("log");
        let output = File::create(&log).unwrap();
        command
            .current_dir(&folder)
            .stdout(output.try_clone().unwrap())
            .stderr(output);
        let started = Instant::now();
        let child = command
            .spawn()
            .unwrap_or_else(|error| panic!("{kind:?} is not installed: {error}"));
        let mut proxy = Self {
            kind,
            target,
            start_up: Duration::ZERO,
            child,
            _folder: folder,
        };
        while proxy.target.post("{}").send().await.is_err() {
            let is_starting =
                proxy.child.try_wait().unwrap().is_none() && started.elapsed().as_secs() < 180;
            assert!(
                is_starting,
                "{kind:?} did not start: {}",
                fs::read_to_string(&log).unwrap()
            );
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        proxy.start_up = started.elapsed();
        proxy
    }

    pub async fn cost(&self, work: &Work, connections: usize, span: Duration) -> Cost {
        let (before, started) = (self.cpu_micros(), Instant::now());
        let requests = self.target.run(work, connections, span).await.len() as f64;
        let per_second = requests / started.elapsed().as_secs_f64();
        // Work put off until after the reply, such as a ledger's batch, counts too.
        tokio::time::sleep(Duration::from_millis(300)).await;
        let cpu_micros = (self.cpu_micros() - before) / requests;
        Cost {
            cpu_micros,
            per_second,
        }
    }

    /// User and system time, over all threads.
    pub fn cpu_micros(&self) -> f64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap();
        let after_name = stat.rsplit_once(')').unwrap().1.split_whitespace();
        after_name
            .skip(11)
            .take(2)
            .map(|ticks| ticks.parse::<f64>().unwrap() * TICK_MICROS)
            .sum()
    }

    /// "VmRSS" is the resident memory, and "VmHWM" its peak.
    pub fn megabytes(&self, measure: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = status
            .lines()
            .find(|line| line.starts_with(measure))
            .unwrap();
        line.split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<f64>()
            .unwrap()
            * 1024.0
            / 1e6
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// As shipped: metrics, a log line for each request and the SQLite ledger are all on.
fn clarigate(port: u16, base_url: &str) -> Command {
    let other_build = std::env::var_os("CLARIGATE_BIN");
    let mut command = Command::new(other_build.unwrap_or(env!("CARGO_BIN_EXE_clarigate").into()));
    command.args([
        "serve",
        "--upstream",
        base_url,
        "--admin-listen",
        "127.0.0.1:0",
    ]);
    command.args(["--listen", &format!("127.0.0.1:{port}")]);
    command.args(["--contracts", &format!("{ROOT}/config/contracts")]);
    command
}

fn bare(port: u16, upstream: u16) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--bare", &port.to_string(), &upstream.to_string()]);
    command
}

/// The floor: no log, no temporary files, and every connection kept alive.
fn nginx(folder: &Path, port: u16, upstream: u16) -> Command {
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    let temporary = temporary
        .map(|name| format!("{name}_temp_path {name};"))
        .concat();
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
          access_log off; {temporary} keepalive_requests 10000000;
          client_max_body_size 0; client_body_buffer_size 1m;
          upstream model {{ server 127.0.0.1:{upstream}; keepalive 64; keepalive_requests 10000000; }}
          server {{
            listen 127.0.0.1:{port};
            location / {{
              proxy_pass http://model; proxy_http_version 1.1;
              proxy_set_header Connection \"\"; proxy_buffering off;
            }}
          }}
        }}"
    );
    fs::write(folder.join("nginx.conf"), config).unwrap();
    let mut command = Command::new("nginx");
    command
        .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
        .arg(folder);
    command
}

fn litellm(folder: &Path, port: u16, base_url: &str) -> Command {
    let model =
        serde_json::json!({"model": "openai/gpt-4o-mini", "api_base": base_url, "api_key": KEY});
    let config = serde_json::json!({
        "model_list": [{"model_name": "gpt-4o-mini", "litellm_params": model}],
        "litellm_settings": {"set_verbose": false, "json_logs": true, "telemetry": false},
    });
    fs::write(folder.join("litellm.yaml"), config.to_string()).unwrap();
    let mut command = Command::new(format!("{ROOT}/target/tools/peers/litellm/bin/litellm"));
    command.args([
        "--config",
        "litellm.yaml",
        "--host",
        "127.0.0.1",
        "--num_workers",
        "1",
    ]);
    command.args(["--port", &port.to_string()]).envs([
        ("LITELLM_MODE", "PRODUCTION"),
        ("LITELLM_LOG", "ERROR"),
        ("LITELLM_MASTER_KEY", KEY),
        ("LITELLM_LOCAL_MODEL_COST_MAP", "True"),
    ]);
    command
}

fn portkey(port: u16) -> Command {
    let server =
        "target/tools/peers/portkey/node_modules/@portkey-ai/gateway/build/start-server.js";
    let mut command = Command::new("node");
    command.args([
        format!("{ROOT}/{server}"),
        format!("--port={port}"),
        "--headless".into(),
    ]);
    command.env("NODE_ENV", "production");
    command
}
