//! A metric family: one metric's series, with a cap on their number.
//!
//! Clients choose some label values, and the `prometheus` crate's own vectors would grow without
//! bound. `label_values` caps each label, and this caps their combinations.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use prometheus::core::Metric;
use prometheus::proto::{MetricFamily, MetricType};
use prometheus::{Counter, Gauge, Histogram, HistogramOpts, Opts};

use super::label_values::OTHER;

#[derive(Clone, Copy)]
pub enum Label {
    /// Its values come from the code or the config.
    Fixed(&'static str),
    /// Its values come from outside, and become `other` once the family is full.
    Capped(&'static str),
}

pub trait Series: Metric + Sized {
    const TYPE: MetricType;
    fn create(options: HistogramOpts) -> prometheus::Result<Self>;
}

impl Series for Counter {
    const TYPE: MetricType = MetricType::COUNTER;
    fn create(options: HistogramOpts) -> prometheus::Result<Self> {
        Self::with_opts(options.common_opts)
    }
}

impl Series for Gauge {
    const TYPE: MetricType = MetricType::GAUGE;
    fn create(options: HistogramOpts) -> prometheus::Result<Self> {
        Self::with_opts(options.common_opts)
    }
}

impl Series for Histogram {
    const TYPE: MetricType = MetricType::HISTOGRAM;
    fn create(options: HistogramOpts) -> prometheus::Result<Self> {
        Self::with_opts(options)
    }
}

pub struct Family<S, const N: usize> {
    name: &'static str,
    help: &'static str,
    labels: [Label; N],
    buckets: &'static [f64],
    max_series: usize,
    table: Mutex<Table<S>>,
}

struct Table<S> {
    series: HashMap<Box<[u8]>, S>,
    /// Reused, so that counting allocates nothing.
    key: Vec<u8>,
}

impl<S> Table<S> {
    fn find(&mut self, values: &[&str]) -> Option<&S> {
        self.key.clear();
        for value in values {
            self.key.extend_from_slice(value.as_bytes());
            // No UTF-8 text holds this byte.
            self.key.push(0xff);
        }
        self.series.get(self.key.as_slice())
    }
}

impl<S: Series, const N: usize> Family<S, N> {
    pub fn new(name: &'static str, help: &'static str, labels: [Label; N]) -> Self {
        Self {
            name,
            help,
            labels,
            buckets: &[],
            max_series: usize::MAX,
            table: Mutex::new(Table {
                series: HashMap::new(),
                key: Vec::new(),
            }),
        }
    }

    pub fn at_most(mut self, series: usize) -> Self {
        self.max_series = series;
        self
    }

    pub fn buckets(mut self, buckets: &'static [f64]) -> Self {
        self.buckets = buckets;
        self
    }

    fn table(&self) -> MutexGuard<'_, Table<S>> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn update(&self, mut values: [&str; N], change: impl FnOnce(&S)) {
        let mut table = self.table();
        if let Some(series) = table.find(&values) {
            return change(series);
        }
        if table.series.len() >= self.max_series {
            for (value, label) in values.iter_mut().zip(self.labels) {
                if matches!(label, Label::Capped(_)) && !value.is_empty() {
                    *value = OTHER;
                }
            }
            if let Some(series) = table.find(&values) {
                return change(series);
            }
        }
        let mut options = Opts::new(self.name, self.help);
        for (value, Label::Fixed(name) | Label::Capped(name)) in values.into_iter().zip(self.labels)
        {
            options = options.const_label(name, value);
        }
        match S::create(HistogramOpts::from(options).buckets(self.buckets.to_vec())) {
            Ok(series) => {
                change(&series);
                let key = table.key.as_slice().into();
                table.series.insert(key, series);
            }
            Err(error) => tracing::error!(metric = self.name, %error, "a metric is misdeclared"),
        }
    }

    /// The series as they stand, in the order of their labels.
    pub fn read(&self) -> MetricFamily {
        // Copying the handles first keeps a scrape from holding up requests.
        let handles = self.table().series.clone();
        let mut handles: Vec<_> = handles.into_iter().collect();
        handles.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
        let mut family = MetricFamily::default();
        family.set_name(self.name.to_owned());
        family.set_help(self.help.to_owned());
        family.set_field_type(S::TYPE);
        family.set_metric(handles.iter().map(|(_, series)| series.metric()).collect());
        family
    }
}

impl<const N: usize> Family<Counter, N> {
    pub fn count(&self, values: [&str; N]) {
        self.add(values, 1.0);
    }

    pub fn add(&self, values: [&str; N], amount: f64) {
        // One NaN would stay in the sum for good.
        if amount.is_finite() && amount >= 0.0 {
            self.update(values, |counter| counter.inc_by(amount));
        }
    }
}

impl<const N: usize> Family<Gauge, N> {
    pub fn add(&self, values: [&str; N], amount: f64) {
        self.update(values, |gauge| gauge.add(amount));
    }
}

impl<const N: usize> Family<Histogram, N> {
    pub fn observe(&self, values: [&str; N], value: f64) {
        self.update(values, |histogram| histogram.observe(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(family: &Family<Counter, 2>) -> Vec<f64> {
        let read = family.read();
        let series = read.get_metric().iter();
        series.map(|one| one.get_counter().get_value()).collect()
    }

    #[test]
    fn a_full_family_loses_names_and_no_counts() {
        let labels = [Label::Capped("task"), Label::Fixed("kind")];
        let family = Family::<Counter, 2>::new("faults_total", "Faults.", labels).at_most(2);
        for task in ["a", "b", "c", "d", "e", "a"] {
            family.count([task, "missing"]);
        }
        family.add(["a", "missing"], f64::NAN);
        assert_eq!(counts(&family), [2.0, 1.0, 3.0]);
    }

    #[test]
    fn values_that_join_to_the_same_text_stay_apart() {
        let labels = [Label::Capped("task"), Label::Capped("field")];
        let family = Family::<Counter, 2>::new("faults_total", "Faults.", labels);
        family.count(["ab", "c"]);
        family.count(["a", "bc"]);
        assert_eq!(counts(&family), [1.0, 1.0]);
    }
}
