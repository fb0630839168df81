//! Styles. A named colour stands for a role, and the palette says how it shows.

use ratatui::style::{Color, Modifier, Style};
use reeve_engine::admin::Theme;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const DIM: Style = Style::new().fg(Color::DarkGray);
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const BAD: Style = Style::new().fg(Color::Red);
/// Warnings, and all that asks for authority.
pub const NOTABLE: Style = Style::new().fg(Color::Yellow);
/// The model's own questions.
pub const ASKING: Style = Style::new().fg(Color::Magenta);
pub const LINK: Style = Style::new().fg(Color::Blue);

#[derive(Clone, Copy, PartialEq)]
pub enum Palette {
    NoColour,
    /// The terminal's own sixteen, until it says what its background is.
    Terminal,
    Dark,
    Light,
}

impl Palette {
    pub fn of(theme: Theme, is_light: Option<bool>) -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let declared =
            || variable("COLORFGBG").rsplit(';').next()?.parse().ok().map(|colour: u8| colour == 7 || colour > 8);
        match (theme, is_light.or_else(declared)) {
            _ if !variable("NO_COLOR").is_empty() => Self::NoColour,
            (Theme::Light, _) | (Theme::Auto, Some(true)) => Self::Light,
            (Theme::Dark, _) | (Theme::Auto, Some(false)) => Self::Dark,
            (Theme::Auto, None) => Self::Terminal,
        }
    }

    pub fn paint(self, style: Style) -> Style {
        let [dark, light] = match style.fg {
            Some(Color::DarkGray) => [245, 242],
            Some(Color::Cyan) => [80, 24],
            Some(Color::Green) => [114, 28],
            Some(Color::Red) => [203, 160],
            Some(Color::Yellow) => [221, 130],
            Some(Color::Magenta) => [176, 90],
            Some(Color::Blue) => [111, 26],
            _ => return style,
        };
        let uncoloured = Style { fg: None, ..style };
        match self {
            Self::Dark => style.fg(Color::Indexed(dark)),
            Self::Light => style.fg(Color::Indexed(light)),
            // Bright black is the background itself in some schemes.
            _ if style.fg == DIM.fg => uncoloured.add_modifier(Modifier::DIM),
            Self::NoColour => uncoloured,
            Self::Terminal => style,
        }
    }
}
