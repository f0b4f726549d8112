use chuchu_build::{Backend, Build};

fn main() {
    // At this level in every profile, so that the test compares the code that is timed.
    Build::new().dir("chuchu").opt_level(3).debug(false).compile();

    let mut through_rust = Build::new();
    for entry in std::fs::read_dir("chuchu").expect("the kernels' folder is there") {
        let file = entry.expect("the folder can be read").path();
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        if file.is_file() && name != "tuned" {
            through_rust.file_as(&file, &format!("rust_{name}"));
        }
    }
    through_rust.backend(Backend::Rust).opt_level(3).debug(false).compile();
}
