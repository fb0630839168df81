//! Images, made fit for any model.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::imageops::FilterType;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Limits, Rgba, RgbaImage};
use reeve_types::{Digest, Image, Profile, ToolOutput};

pub const UNSEEN_NOTE: &str = "[The image is left out, as this model cannot see images.]";
pub const OLDER_NOTE: &str =
    "[An image is left out here, as a request can hold only so many. Read it again if you need it.]";

/// Anthropic's limit for a request with many images. Every API scales a larger one down itself.
const MAX_SIDE: u32 = 2000;
/// Within 4 MiB as Base64, which is the least that any API takes.
const MAX_BYTES: usize = 3 << 20;
/// Within Gemini's 20 MB for a whole request, as Base64 and with room for text.
pub const MAX_REQUEST_BYTES: u64 = 12 << 20;
/// A small file can claim a huge size.
const MAX_DECODED_BYTES: u64 = 256 << 20;
const JPEG_QUALITY: u8 = 85;

#[derive(Clone, Debug)]
pub struct Picture {
    pub image: Image,
    pub bytes: Vec<u8>,
    /// Its width and height before it was scaled.
    original: (u32, u32),
}

impl Picture {
    /// Gives a PNG or a JPEG, as not every API takes the others. Even one that could be sent as it
    /// is gets decoded, since a server would refuse every later request over a damaged one.
    pub fn new(file: Vec<u8>) -> Result<Self, String> {
        let is_known = |format: &ImageFormat| {
            matches!(format, ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::Gif | ImageFormat::WebP)
        };
        let format = image::guess_format(&file)
            .ok()
            .filter(|format| is_known(format) && file.contains(&0))
            .ok_or("it is not a PNG, JPEG, GIF or WebP image")?;
        Self::convert(file, format).map_err(|error| match error {
            image::ImageError::Limits(_) => "it has too many pixels; scale it down".into(),
            error => format!("it is damaged ({})", error.to_string().trim()),
        })
    }

    fn convert(file: Vec<u8>, mut format: ImageFormat) -> ImageResult<Self> {
        let (mut pixels, orientation) = decode(&file, format)?;
        pixels.apply_orientation(orientation);
        let original = (pixels.width(), pixels.height());
        let is_too_wide = original.0.max(original.1) > MAX_SIDE;
        let is_fit = matches!(format, ImageFormat::Png | ImageFormat::Jpeg) && orientation == Orientation::NoTransforms;
        let mut bytes = file;
        if is_too_wide {
            pixels = pixels.resize(MAX_SIDE, MAX_SIDE, FilterType::Triangle);
        }
        if is_too_wide || !is_fit {
            format = if format == ImageFormat::Jpeg { format } else { ImageFormat::Png };
            bytes = encode(&pixels, format)?;
        }
        while bytes.len() > MAX_BYTES {
            if std::mem::replace(&mut format, ImageFormat::Jpeg) == ImageFormat::Jpeg {
                pixels = pixels.resize(pixels.width() * 3 / 4 + 1, pixels.height() * 3 / 4 + 1, FilterType::Triangle);
            }
            bytes = encode(&pixels, format)?;
        }
        let (media_type, size) = (format.to_mime_type().into(), bytes.len() as u64);
        let image =
            Image { digest: Digest::of(&bytes), media_type, size, width: pixels.width(), height: pixels.height() };
        Ok(Self { image, bytes, original })
    }

    /// For the model, which may have to name a place in the original.
    pub fn note(&self) -> String {
        match (self.original, (self.image.width, self.image.height)) {
            ((width, height), shown) if shown == self.original => format!("[{width}x{height} pixels.]"),
            ((width, height), (across, down)) => format!("[{width}x{height} pixels, shown at {across}x{down}.]"),
        }
    }
}

fn decode(file: &[u8], format: ImageFormat) -> ImageResult<(DynamicImage, Orientation)> {
    let (mut reader, mut limits) = (ImageReader::with_format(Cursor::new(file), format), Limits::default());
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    reader.limits(limits.clone());
    let mut decoder = reader.into_decoder()?;
    limits.reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok((DynamicImage::from_decoder(decoder)?, orientation))
}

fn encode(pixels: &DynamicImage, format: ImageFormat) -> ImageResult<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    if format == ImageFormat::Jpeg {
        // What is transparent often has black behind it, which would hide dark text.
        let mut paper = RgbaImage::from_pixel(pixels.width(), pixels.height(), Rgba([255; 4]));
        image::imageops::overlay(&mut paper, &pixels.to_rgba8(), 0, 0);
        DynamicImage::from(paper)
            .to_rgb8()
            .write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))?;
    } else {
        pixels.write_to(&mut bytes, format)?;
    }
    Ok(bytes.into_inner())
}

/// Takes a tool's images, and adds to its text a note on each.
pub async fn take_from(mut output: ToolOutput, can_see: bool) -> (ToolOutput, Vec<Picture>) {
    let mut pictures = Vec::new();
    for file in std::mem::take(&mut output.images) {
        let made = if can_see { Some(tokio::task::spawn_blocking(|| Picture::new(file)).await) } else { None };
        let note = match made.map(|made| made.unwrap_or(Err("it is damaged".into()))) {
            None => UNSEEN_NOTE.into(),
            Some(Ok(picture)) => pictures.push_mut(picture).note(),
            Some(Err(problem)) => format!("[The image cannot be shown: {problem}.]"),
        };
        output.text.extend(["\n", &note]);
    }
    (output, pictures)
}

/// Whether one request can hold them all.
pub fn fit<'a>(images: impl ExactSizeIterator<Item = &'a Image>, model: &Profile) -> bool {
    images.len() <= model.max_images && images.map(|image| image.size).sum::<u64>() <= MAX_REQUEST_BYTES
}

/// How many of the first images a request leaves out. Each comes with the number of the request
/// that first had it. Leaving one out changes the cached prefix, so half go at once.
pub fn left_out(images: &[(usize, Image)], model: &Profile) -> usize {
    if !model.vision {
        return images.len();
    }
    let (mut first, mut end) = (0, 0);
    for newest in images.chunk_by(|one, next| one.0 == next.0) {
        let start = end;
        end += newest.len();
        let fits = |first: usize| fit(images[first..end].iter().map(|(_, image)| image), model);
        if !fits(first) {
            first += (start - first).div_ceil(2);
            first = (first..end).find(|first| fits(*first)).unwrap_or(end);
        }
    }
    first
}
