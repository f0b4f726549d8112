//! The sources to compile, at any size.

const KERNELS: &str = concat!(
    include_str!("../../kernels/chuchu/integer.chuchu"),
    include_str!("../../kernels/chuchu/float.chuchu"),
    include_str!("../../kernels/chuchu/scalar.chuchu"),
);

/// The same kernels in Rust, as the root of a crate.
pub fn twins() -> String {
    let modules = [
        ("integer", include_str!("../../kernels/twins/kernels/integer.rs")),
        ("float", include_str!("../../kernels/twins/kernels/float.rs")),
        ("scalar", include_str!("../../kernels/twins/kernels/scalar.rs")),
    ];
    modules.map(|(name, source)| format!("pub mod {name} {{\n{source}}}\n")).concat()
}

/// The kernels in one file, `copies` times over, with a number after the name of each function and record.
pub fn kernels(copies: usize) -> String {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let defined_by = |keyword| -> Vec<&str> {
        let definitions = KERNELS.lines().filter_map(|line| line.trim_start_matches("export ").strip_prefix(keyword));
        definitions.filter_map(|rest: &str| rest.split(|letter| !is_in_name(letter)).next()).collect()
    };
    let (functions, records) = (defined_by("function "), defined_by("record "));
    let mut source = String::new();
    for copy in 0..copies {
        for piece in KERNELS.split_inclusive(|letter| !is_in_name(letter)) {
            let (name, after) = piece.split_at(piece.trim_end_matches(|letter| !is_in_name(letter)).len());
            let is_ours =
                records.contains(&name) || functions.contains(&name) && after == "(" && !source.ends_with('.');
            source += &if is_ours { format!("{name}_{copy}{after}") } else { piece.to_owned() };
        }
    }
    source
}

/// One function of many loops, which finds the analyses that are quadratic in a function's size.
pub fn long_function(loops: usize) -> String {
    let stage = |n| {
        format!(
            "    for i in 1..length(values) {{
        reassign out[i] as values[i] * {n} + values[i - 1]
        if out[i] > limit {{ reassign total += out[i] }}
    }}
"
        )
    };
    let stages: String = (2..loops + 2).map(stage).collect();
    format!(
        "export function stages(inout out: int[], values: int[], limit: int) be int {{
    assign total as 0
{stages}    return total
}}
"
    )
}

#[test]
fn the_copies_do_not_clash() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, kernels(2) + &long_function(2)).unwrap();
    let checked = chuchu::check::check(file.path(), "".as_ref(), &mut chuchu::source::DiskLoader::default());
    assert!(checked.diagnostics.is_empty(), "{:?}", checked.diagnostics);
}
