//! Plots. Describe one with plain data, and give it to a page.
//!
//! A value that is not finite counts as missing. Any text may come from a user.

mod areas;
mod axis;
mod bars;
mod canvas;
pub mod color;
mod frame;
mod legend;
mod lines;
mod map;
mod panels;
mod render;
mod scatter;
#[cfg(test)]
mod tests;
mod text;
mod timeline;

pub use areas::{Areas, Layer};
pub use axis::Axis;
pub use bars::{BarSeries, Bars};
pub use canvas::{Align, Area, Figure, Plot};
pub use lines::{Guide, Lines, Point, Series};
pub use map::{BottleneckMap, HeatMap, Labels};
pub use panels::{Gauge, Panel, Panels};
pub use scatter::{Dot, DotSeries, Scatter};
pub use text::Font;
pub use timeline::Timeline;
