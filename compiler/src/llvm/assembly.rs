//! LLVM writes assembly for its own assembler. This makes it fit GNU's too.

use super::{Machine, Variant};

pub(super) fn for_gnu(text: &str, machine: &Machine) -> String {
    let names_a_cpu = text.lines().any(|line| line.starts_with("\t.cpu\t"));
    let (mut lines, mut last) = (Vec::new(), None);
    for line in text.lines() {
        match line.strip_prefix('\t').and_then(|line| line.split_once('\t')) {
            Some((".file", operands)) => lines.push(format!("\t.file\t{}", with_one_path(operands))),
            // GNU's assembler takes no instructions from this attribute.
            Some((".eabi_attribute", operands)) if !names_a_cpu => {
                lines.push(line.into());
                lines.extend(arm_architecture(operands).map(|name| format!("\t.arch\t{name}")));
            }
            // The baseline's unit comes again at the end, as the last one is what the object says that it needs.
            Some((".fpu", unit)) if machine.variants.contains(&Variant::Neon) && !unit.contains("neon") => {
                let is_v8 = unit.contains("armv8");
                let neon = if is_v8 {
                    "neon-fp-armv8"
                } else if unit.contains("v4") {
                    "neon-vfpv4"
                } else {
                    "neon-fp16"
                };
                lines.push(format!("\t.fpu\t{neon}"));
                last = Some(line.to_owned());
            }
            _ => lines.push(line.into()),
        }
    }
    lines.into_iter().chain(last).map(|line| line + "\n").collect()
}

/// From `1 "folder" "name"`, which GNU's assembler takes only for DWARF 5, to `1 "folder/name"`.
fn with_one_path(operands: &str) -> String {
    let unescaped = operands.replace(r"\\", "__").replace(r#"\""#, "__");
    let quotes: Vec<_> = unescaped.match_indices('"').map(|(at, _)| at).collect();
    match quotes[..] {
        [open, _, second, _] if operands[second + 1..].starts_with('/') => {
            [&operands[..open], &operands[second..]].concat()
        }
        [_, close, second, _] => format!("{}/{}", &operands[..close], &operands[second + 1..]),
        _ => operands.into(),
    }
}

/// The name for a `Tag_CPU_arch` and its value.
fn arm_architecture(operands: &str) -> Option<&'static str> {
    match operands.strip_prefix("6, ")?.split_whitespace().next()? {
        "6" => Some("armv6"),
        "7" => Some("armv6kz"),
        "8" => Some("armv6t2"),
        "9" => Some("armv6k"),
        "10" => Some("armv7-a"),
        "14" => Some("armv8-a"),
        _ => None,
    }
}
