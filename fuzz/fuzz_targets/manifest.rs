//! Reading and resolving `chuchu.yaml`.
#![no_main]

use std::path::Path;

use chuchu::diagnostic::Style;
use chuchu::target::Manifest;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match Manifest::parse(Path::new(Manifest::FILE_NAME), bytes) {
        Ok(manifest) => manifest.project_targets().into_iter().for_each(|target| drop(manifest.with_sdl(target))),
        Err(error) => {
            let (diagnostic, sources) = error.diagnostic();
            assert!(diagnostic.render(sources, Style::Plain).starts_with("error"));
        }
    }
});
