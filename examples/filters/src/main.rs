//! Filters a picture and a sound with chuchu kernels.
//!
//! Usage: `filters [PICTURE.png SOUND.wav [FOLDER]]`. With no arguments it first writes samples to work on.

mod files;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

chuchu_runtime::include_module!(picture);
chuchu_runtime::include_module!(sound);

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const DEFAULT_FOLDER: &str = "filtered";

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let outcome = match &arguments[..] {
        [] => filter_samples(Path::new(DEFAULT_FOLDER)),
        [picture, sound] => filter(picture, sound, Path::new(DEFAULT_FOLDER)),
        [picture, sound, folder] => filter(picture, sound, folder),
        _ => Err("usage: filters [PICTURE.png SOUND.wav [FOLDER]]".into()),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn filter_samples(folder: &Path) -> Result {
    const RATE: u32 = 44100;
    let (picture, sound) = (folder.join("sample.png"), folder.join("sample.wav"));
    files::write_png(&picture, &picture::sample(640, 480)?)?;
    files::write_wav(&sound, &files::Sound { rate: RATE, channels: 1, samples: sound::sample(RATE.into())? })?;
    filter(&picture, &sound, folder)
}

fn filter(picture: &Path, sound: &Path, folder: &Path) -> Result {
    let (picture, sound) = (files::read_png(picture)?, files::read_wav(sound)?);
    files::write_png(&folder.join("sharpened.png"), &filter_picture(&picture)?)?;
    files::write_wav(&folder.join("smoothed.wav"), &filter_sound(sound)?)
}

fn filter_picture(original: &picture::Picture) -> Result<picture::Picture> {
    let mut sharp = picture::sharpen(original)?;
    picture::brighten(&mut sharp.bytes, 40)?;
    let (before, after) = (picture::brightness(&original.bytes)?, picture::brightness(&sharp.bytes)?);
    println!(
        "sharpened {} by {} pixels, and raised their brightness from {before} to {after}",
        sharp.width, sharp.height
    );

    // A mistake in a kernel's input is an `Err` that names the kernel's line.
    if let Err(error) = picture::pixel(&sharp, 0, sharp.height) {
        println!("a pixel below the picture is refused: {error}");
    }
    Ok(sharp)
}

fn filter_sound(original: files::Sound) -> Result<files::Sound> {
    let mut samples = sound::smooth(&original.samples, original.channels.into())?;
    println!("smoothed {} samples", samples.len());

    // So is an overflow, and the program can take another way.
    match sound::amplify(&samples, 8) {
        Ok(louder) => samples = louder,
        Err(error) => {
            println!("8 times as loud is refused: {error}\nnormalising instead");
            sound::normalize(&mut samples)?;
        }
    }
    Ok(files::Sound { samples, ..original })
}

#[cfg(test)]
mod tests {
    use chuchu_runtime::FailureKind;

    use super::*;

    #[test]
    fn a_failure_names_its_line_and_the_kernel_still_works() {
        let error = sound::amplify(&[1, 20_000], 2).unwrap_err();
        assert_eq!((error.kind(), error.file()), (FailureKind::IntegerOverflow, "kernels/sound.chuchu"));
        let line = include_str!("../kernels/sound.chuchu").lines().nth(error.line() as usize - 1);
        assert_eq!(line, Some("    return samples * gain"));
        assert_eq!(sound::amplify(&[1, 10_000], 2), Ok(vec![2, 20_000]));
    }

    #[test]
    fn sharpen_agrees_with_plain_rust() {
        let original = picture::sample(37, 5).unwrap();
        let (old, new) = (&original.bytes, picture::sharpen(&original).unwrap().bytes);
        let down = 37 * 3;
        for at in 2 * down + 3..3 * down - 3 {
            let around: i32 = [at - 3, at + 3, at - down, at + down].iter().map(|&at| i32::from(old[at])).sum();
            assert_eq!(i32::from(new[at]), (5 * i32::from(old[at]) - around).clamp(0, 255));
        }
    }
}
