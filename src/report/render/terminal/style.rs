//! The colours of the terminal's text.

use anstyle::{AnsiColor, Style};

use crate::finding::Class;
use crate::report::render::{one_line, phrases};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = PLAIN.bold();
pub const FAINT: Style = PLAIN.dimmed();
pub const ALARM: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const LINK: Style = AnsiColor::Cyan.on_default();
pub const ADDED: Style = AnsiColor::Green.on_default();

/// Any text as one printable line in a style.
pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", one_line(text))
}

pub fn badge(class: Class) -> String {
    paint(class_style(class), &format!("{}:", phrases::class(class)))
}

pub fn class_style(class: Class) -> Style {
    match class {
        Class::Must => ALARM,
        Class::Optional => CAUTION,
        Class::Question => AnsiColor::Blue.on_default().bold(),
    }
}
