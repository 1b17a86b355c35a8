//! Sums this process's metrics into the totals and latency percentiles that the console's Overview
//! shows.

use std::collections::BTreeMap;
use std::time::Duration;

use prometheus::proto::MetricFamily;
use serde_json::{Value, json};

use super::metrics::Metrics;

pub fn of(metrics: &Metrics, uptime: Duration) -> Value {
    let errors = metrics.errors.read();
    json!({
        "uptime_seconds": uptime.as_secs(),
        "in_flight": metrics.in_flight.get(),
        "requests": total(&metrics.requests.read()),
        "errors": total(&errors),
        "errors_by_code": by_label(&errors),
        "limited": total(&metrics.limited.read()),
        "fallbacks": total(&metrics.fallbacks.read()),
        "turns": by_label(&metrics.turns.read()),
        "latency_seconds": quantiles(&metrics.duration.read()),
        "first_token_seconds": quantiles(&metrics.first_token.read()),
        "overhead_seconds": quantiles(&metrics.overhead.read()),
    })
}

fn total(family: &MetricFamily) -> u64 {
    let series = family.get_metric().iter();
    series.map(|one| one.get_counter().get_value()).sum::<f64>() as u64
}

fn by_label(family: &MetricFamily) -> BTreeMap<&str, u64> {
    let series = family.get_metric().iter();
    series
        .filter_map(|one| {
            let value = one.get_label().first()?.value();
            Some((value, one.get_counter().get_value() as u64))
        })
        .collect()
}

fn quantiles(family: &MetricFamily) -> Value {
    let mut count = 0;
    let mut buckets: Vec<(f64, u64)> = Vec::new();
    for series in family.get_metric() {
        let histogram = series.get_histogram();
        count += histogram.get_sample_count();
        buckets.resize(histogram.get_bucket().len(), (0.0, 0));
        for ((bound, below), bucket) in buckets.iter_mut().zip(histogram.get_bucket()) {
            *bound = bucket.upper_bound();
            *below += bucket.cumulative_count();
        }
    }
    let at = |share: f64| (count > 0).then(|| value_at_rank(&buckets, share * count as f64));
    json!({"count": count, "p50": at(0.5), "p95": at(0.95), "p99": at(0.99)})
}

/// Interpolates within a bucket as Prometheus does, so that the console and Grafana agree.
fn value_at_rank(buckets: &[(f64, u64)], rank: f64) -> f64 {
    let (mut lower, mut before) = (0.0, 0.0);
    for &(upper, below) in buckets {
        let below = below as f64;
        if below >= rank {
            return lower + (upper - lower) * (rank - before) / (below - before);
        }
        (lower, before) = (upper, below);
    }
    lower
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rank_falls_inside_its_bucket_or_on_the_last_bound() {
        let buckets = [(1.0, 0), (2.0, 4), (4.0, 8)];
        let values = [2.0, 6.0, 9.0].map(|rank| value_at_rank(&buckets, rank));
        assert_eq!(values, [1.5, 3.0, 4.0]);
    }
}
