//! The published cases, the corpus and the real kernel, as rows of measured and predicted figures.
//!
//! The model never sees a measured value.

mod allowances;
pub mod case;
mod claim;
pub mod corpus;
pub mod kernel;
pub mod live;
mod refit;
pub mod reproduce;
mod score;
pub mod servers;
mod widths;

pub use claim::{Finding, Found};
pub use refit::{Refit, Refitted};
pub use score::{Errors, Score};

use super::prediction::Prediction;
use super::record::raw_means;
use crate::model::{Bottleneck, Metric};

/// What a prediction had to do with its measurement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// The costs were tuned to it.
    Fitted,
    /// The costs were fitted again without its whole source.
    LeftOut,
    /// Nothing was tuned to it.
    #[default]
    Predicted,
    /// Set aside before it was run, and never looked at while the model was written.
    HeldOut,
    /// Nothing was tuned to it, but the model was corrected with it in view.
    Train,
}

impl Standing {
    pub fn name(self) -> &'static str {
        ["fitted", "left out", "predicted", "held-out", "train"][self as usize]
    }
}

/// One measured figure and its prediction.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The study that it comes from, if it is one of the corpus.
    pub study: String,
    /// The points of a study's series differ in one thing, and stand together.
    pub series: String,
    pub point: String,
    /// The figure's name, such as a metric's or a function's.
    pub what: String,
    pub metric: Option<Metric>,
    pub measured: Option<f64>,
    pub predicted: Option<f64>,
    pub ci95: Option<f64>,
    /// The likely range of the prediction.
    pub range: Option<(f64, f64)>,
    /// The error in percent that counts as a match.
    pub within: Option<f64>,
    pub standing: Standing,
    pub bottleneck: Option<Bottleneck>,
}

impl Row {
    fn new(point: &str, metric: Metric, measured: Option<f64>, standing: Standing) -> Self {
        let (point, what) = (point.to_owned(), metric.name().to_owned());
        Self { point, what, metric: Some(metric), measured, standing, ..Self::default() }
    }

    /// With its metric as `prediction` gives it.
    fn predicted_by(self, prediction: &Prediction) -> Self {
        let predicted = self.metric.map(|metric| raw_means(&prediction.estimate.records)[metric]);
        Self { predicted, bottleneck: Some(prediction.bottleneck()), ..self }
    }

    pub fn is(&self, metric: Metric) -> bool {
        self.metric == Some(metric)
    }

    /// The measured and the predicted figure.
    pub fn pair(&self) -> Option<(f64, f64)> {
        self.measured.zip(self.predicted)
    }

    /// `None` where a figure is missing, or 0 was measured.
    pub fn error_pct(&self) -> Option<f64> {
        let (measured, predicted) = self.pair().filter(|(measured, _)| *measured != 0.0)?;
        Some(100.0 * (predicted / measured - 1.0))
    }

    pub fn matches(&self) -> Option<bool> {
        Some(self.error_pct()?.abs() <= self.within?)
    }
}

/// Throughput with software GRO and with hardware GRO.
#[derive(Clone, Debug)]
pub struct Pair {
    pub name: String,
    pub rows: [Row; 2],
    /// The second over the first.
    pub measured: f64,
}

impl Pair {
    pub fn predicted(&self) -> f64 {
        self.rows[1].predicted.zip(self.rows[0].predicted).map_or(0.0, |(of, base)| of / base)
    }

    /// A ratio is fitted if either of its figures is.
    pub fn standing(&self) -> Standing {
        match self.rows[1].standing {
            Standing::Fitted => Standing::Fitted,
            _ => self.rows[0].standing,
        }
    }
}
