//! Clarigate beside nginx, and beside other gateways, on loopback against one fixed upstream.
//! Linux only. docs/performance.md has the method.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod agent;
mod bare;
mod load;
mod memory;
mod proxy;
mod shapes;
mod shop;
mod upstream;
mod work;

use std::time::Duration;

use clap::{Parser, ValueEnum};
use load::{Target, median};
use proxy::{Kind, Proxy};
use work::Work;

const CONNECTIONS: usize = 16;

#[derive(Parser)]
struct Args {
    /// What to measure; all but the soak by default
    parts: Vec<Part>,
    /// Also run LiteLLM and Portkey, as installed by benches/compare/install-peers
    #[arg(long)]
    peers: bool,
    /// Only the works whose name holds this
    #[arg(long, default_value = "")]
    only: String,
    /// The length of one round
    #[arg(long, default_value = "2s", value_parser = humantime::parse_duration)]
    round: Duration,
    /// Rounds for each proxy and work, taken in turn; the median is shown
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// How many random shapes are tried
    #[arg(long, default_value_t = 40)]
    shapes: u64,
    /// The length of the soak
    #[arg(long, default_value = "10m", value_parser = humantime::parse_duration)]
    soak: Duration,
    /// Be the bare proxy, from one port to another
    #[arg(long, hide = true, num_args = 2)]
    bare: Vec<u16>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Cost,
    Scaling,
    Shapes,
    Streams,
    Soak,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut args = Args::parse();
    if let [port, upstream] = args.bare[..] {
        return bare::serve(port, upstream).await;
    }
    if args.parts.is_empty() {
        args.parts = vec![Part::Cost, Part::Scaling, Part::Shapes, Part::Streams];
    }
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let upstream = upstream::start().await;
    for part in &args.parts {
        match part {
            Part::Cost => cost(&args, upstream).await,
            Part::Scaling => scaling(&args, upstream).await,
            Part::Shapes => shapes::compare(upstream, args.shapes).await,
            Part::Streams => memory::open_streams(upstream).await,
            Part::Soak => memory::soak(upstream, args.soak).await,
        }
    }
}

async fn cost(args: &Args, upstream: u16) {
    let kinds = [
        Kind::Nginx,
        Kind::Bare,
        Kind::Clarigate,
        Kind::Portkey,
        Kind::LiteLlm,
    ];
    let mut proxies = Vec::new();
    println!("\n| proxy | start-up, ms | idle, MB |\n|---|--:|--:|");
    for kind in kinds.into_iter().take(if args.peers { 5 } else { 3 }) {
        let proxy = Proxy::start(kind, upstream).await;
        let (start_up, idle) = (proxy.start_up.as_millis(), proxy.megabytes("VmRSS"));
        println!("| {kind:?} | {start_up} | {idle:.1} |");
        proxies.push(proxy);
    }
    println!(
        "\n| work | proxy | CPU µs | × nginx | added p50 µs | added p99 µs | requests/s | MB |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    for (name, work) in Work::compared()
        .into_iter()
        .filter(|(name, _)| name.contains(&args.only))
    {
        let mut rounds = vec![(Vec::new(), Vec::new()); proxies.len()];
        for proxy in &proxies {
            proxy.cost(&work, CONNECTIONS, args.round / 2).await;
        }
        for _ in 0..args.rounds {
            for (proxy, (cpu, rate)) in proxies.iter().zip(&mut rounds) {
                let cost = proxy.cost(&work, CONNECTIONS, args.round).await;
                cpu.push(cost.cpu_micros);
                rate.push(cost.per_second);
            }
        }
        let floor = median(&rounds[0].0);
        let direct = Target::direct(upstream).latencies(&work, args.round).await;
        for (proxy, (cpu, rate)) in proxies.iter().zip(&rounds) {
            let through = proxy.target.latencies(&work, args.round).await;
            let (p50, p99) = (through.0 - direct.0, through.1 - direct.1);
            let (kind, cpu, rate) = (proxy.kind, median(cpu), median(rate));
            let (ratio, memory) = (cpu / floor, proxy.megabytes("VmRSS"));
            println!(
                "| {name} | {kind:?} | {cpu:.0} | {ratio:.1} | {p50:.0} | {p99:.0} | {rate:.0} | {memory:.0} |"
            );
        }
    }
}

/// Each size gets a process of its own, so that its peak memory is its own.
async fn scaling(args: &Args, upstream: u16) {
    println!("\n| ten times the | CPU µs | then | ratio | peak MB | then | ratio |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (name, sized) in Work::scaled()
        .into_iter()
        .filter(|(name, _)| name.contains(&args.only))
    {
        let mut figures = Vec::new();
        for work in [sized(1), sized(10)] {
            let proxy = Proxy::start(Kind::Clarigate, upstream).await;
            let mut cpu = Vec::new();
            for _ in 0..args.rounds {
                cpu.push(proxy.cost(&work, 2, args.round).await.cpu_micros);
            }
            figures.push((median(&cpu), proxy.megabytes("VmHWM")));
        }
        let [(cpu, memory), (more_cpu, more_memory)] = figures[..] else {
            unreachable!("there are two sizes");
        };
        let (time, space) = (more_cpu / cpu, more_memory / memory);
        println!(
            "| {name} | {cpu:.0} | {more_cpu:.0} | {time:.1} | {memory:.0} | {more_memory:.0} | {space:.1} |"
        );
    }
}
