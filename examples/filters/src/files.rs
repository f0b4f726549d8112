//! Reading and writing PNG and WAV files, through the `png` and `hound` crates.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use hound::{SampleFormat, WavReader, WavSpec, WavWriter};

use crate::Result;
use crate::picture::Picture;

pub struct Sound {
    pub rate: u32,
    pub channels: u16,
    pub samples: Vec<i16>,
}

/// Any PNG, as 8-bit grey or colour without transparency.
pub fn read_png(path: &Path) -> Result<Picture> {
    read(path, |file| {
        let mut decoder = png::Decoder::new(file);
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info()?;
        let mut bytes = vec![0; reader.output_buffer_size().ok_or("the picture is too large")?];
        let frame = reader.next_frame(&mut bytes)?;
        let stored = frame.color_type.samples();
        let channels = if stored < 3 { 1 } else { 3 };
        let bytes = bytes[..frame.buffer_size()].chunks(stored).flat_map(|pixel| &pixel[..channels]).copied().collect();
        Ok(Picture { width: frame.width.into(), height: frame.height.into(), channels: channels as i64, bytes })
    })
}

pub fn write_png(path: &Path, picture: &Picture) -> Result {
    write(path, |file| {
        let mut encoder = png::Encoder::new(file, picture.width.try_into()?, picture.height.try_into()?);
        encoder.set_color(if picture.channels == 1 { png::ColorType::Grayscale } else { png::ColorType::Rgb });
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&picture.bytes)?;
        Ok(writer.finish()?)
    })
}

/// Any WAV of integers or floats, as 16-bit samples.
pub fn read_wav(path: &Path) -> Result<Sound> {
    read(path, |file| {
        let reader = WavReader::new(file)?;
        let WavSpec { channels, sample_rate, bits_per_sample, sample_format } = reader.spec();
        let samples: hound::Result<_> = match sample_format {
            SampleFormat::Float => {
                reader.into_samples().map(|sample| sample.map(|x: f32| (x * 32768.0) as i16)).collect()
            }
            SampleFormat::Int => {
                let narrow = |sample: i32| ((i64::from(sample) << 16) >> bits_per_sample) as i16;
                reader.into_samples().map(|sample| sample.map(narrow)).collect()
            }
        };
        Ok(Sound { rate: sample_rate, channels, samples: samples? })
    })
}

pub fn write_wav(path: &Path, &Sound { rate, channels, ref samples }: &Sound) -> Result {
    write(path, |file| {
        let spec = WavSpec { channels, sample_rate: rate, bits_per_sample: 16, sample_format: SampleFormat::Int };
        let mut writer = WavWriter::new(file, spec)?;
        samples.iter().try_for_each(|&sample| writer.write_sample(sample))?;
        Ok(writer.finalize()?)
    })
}

fn read<T>(path: &Path, decode: impl FnOnce(Cursor<Vec<u8>>) -> Result<T>) -> Result<T> {
    let attempt = || decode(Cursor::new(fs::read(path)?));
    attempt().map_err(|error| format!("cannot read {}: {error}", path.display()).into())
}

fn write(path: &Path, encode: impl FnOnce(&mut Cursor<Vec<u8>>) -> Result) -> Result {
    let attempt = || -> Result {
        let mut file = Cursor::default();
        encode(&mut file)?;
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Ok(fs::write(path, file.into_inner())?)
    };
    attempt().map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    println!("wrote {}", path.display());
    Ok(())
}
