//! A square image in shades of grey, as a PNG inside the page.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{Markup, Render, html};

use super::typeset;

pub struct Picture {
    pub title: String,
    /// Row after row, from the top.
    pub values: Vec<f64>,
    /// The values that are shown as black and as white. Those beyond them are clipped.
    pub range: (f64, f64),
    pub unit: &'static str,
}

impl Picture {
    fn png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let ((black, white), side) = (self.range, self.values.len().isqrt() as u32);
        let grey = |value: &f64| (255.0 * (value - black) / (white - black)).round() as u8;
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, side, side);
        encoder.set_color(png::ColorType::Grayscale);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.values.iter().map(grey).collect::<Vec<_>>())?;
        writer.finish()?;
        Ok(bytes)
    }
}

impl Render for Picture {
    fn render(&self) -> Markup {
        let data = STANDARD.encode(self.png().expect("the values fill a square"));
        let (black, white) = self.range;
        let scale = format!("Black is {black:.1e} and white is {white:.1e} {}.", self.unit);
        html! {
            figure.picture {
                figcaption { (self.title) }
                img src={ "data:image/png;base64," (data) } alt=(self.title);
                p.note { (typeset(&scale)) }
            }
        }
    }
}
