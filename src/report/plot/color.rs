//! Colours that colour-blind readers can tell apart: Okabe and Ito's set, and viridis.

pub use plotters::style::RGBColor as Color;
use plotters::style::colors::colormaps::ViridisRGB;

use crate::model::Bottleneck;

pub const BLUE: Color = Color(0x00, 0x72, 0xb2);
pub const ORANGE: Color = Color(0xe6, 0x9f, 0x00);
pub const GREEN: Color = Color(0x00, 0x9e, 0x73);
pub const VERMILION: Color = Color(0xd5, 0x5e, 0x00);
pub const SKY: Color = Color(0x56, 0xb4, 0xe9);
pub const PURPLE: Color = Color(0xcc, 0x79, 0xa7);
pub const YELLOW: Color = Color(0xf0, 0xe4, 0x42);
pub const GREY: Color = Color(0x99, 0x99, 0x99);
pub const INK: Color = Color(0x1c, 0x21, 0x28);
pub const MUTED: Color = Color(0x57, 0x60, 0x6a);
pub const RULE: Color = Color(0xe1, 0xe5, 0xea);
pub const PALE: Color = Color(0xf4, 0xf6, 0xf8);
pub const WHITE: Color = Color(0xff, 0xff, 0xff);

/// The colour of a plot's series by its position. Yellow is last, as it is faint on white.
pub fn series(index: usize) -> Color {
    const CYCLE: [Color; 8] = [BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, MUTED, YELLOW];
    CYCLE[index % CYCLE.len()]
}

/// The same in every plot. They are more than the set has, so related ones share a hue.
pub fn bottleneck(bottleneck: Bottleneck) -> Color {
    match bottleneck {
        Bottleneck::Link => GREEN,
        Bottleneck::Pcie => tint(GREEN, 0.35),
        Bottleneck::Sender => GREY,
        Bottleneck::OfferedLoad => tint(GREY, 0.4),
        Bottleneck::TcpWindow => YELLOW,
        Bottleneck::RxRing => ORANGE,
        Bottleneck::Memory => VERMILION,
        Bottleneck::CompletionQueue => tint(VERMILION, 0.35),
        Bottleneck::SoftirqCpu => SKY,
        Bottleneck::AppCpu => BLUE,
        Bottleneck::SharedCpu => PURPLE,
        Bottleneck::Stall => INK,
        Bottleneck::MemoryBandwidth => tint(PURPLE, 0.4),
        Bottleneck::Iommu => tint(ORANGE, 0.4),
        Bottleneck::WireLoss => tint(YELLOW, 0.4),
        Bottleneck::PortBuffer => tint(BLUE, 0.25),
        Bottleneck::Clients => MUTED,
        Bottleneck::SocketLink => tint(SKY, 0.4),
    }
}

/// The colour at `share`, from 0 to 1, of the way along viridis.
pub(super) fn viridis(share: f64) -> Color {
    ViridisRGB::get_color(if share > 0.0 { share.min(1.0) } else { 0.0 })
}

/// `color` mixed with white, of which `strength` from 0 to 1 remains.
pub fn tint(Color(red, green, blue): Color, strength: f64) -> Color {
    let mix = |channel: u8| (255.0 - (255.0 - f64::from(channel)) * strength) as u8;
    Color(mix(red), mix(green), mix(blue))
}

/// The text colour that reads best on this background.
pub fn text_on(Color(red, green, blue): Color) -> Color {
    let brightness = 0.299 * f64::from(red) + 0.587 * f64::from(green) + 0.114 * f64::from(blue);
    if brightness > 135.0 { INK } else { WHITE }
}
