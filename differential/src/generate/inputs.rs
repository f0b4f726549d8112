//! The functions that give every program its inputs.

use std::sync::LazyLock;

use crate::types::Scalar;

/// What every module starts with.
pub(crate) static INPUTS: LazyLock<String> = LazyLock::new(|| {
    let types = Scalar::INTEGERS.into_iter().chain([Scalar::F32, Scalar::Float, Scalar::Bool]);
    types.fold(include_str!("inputs.chuchu").into(), |text, ty| text + &functions(ty))
});

fn functions(ty: Scalar) -> String {
    let values = match ty {
        Scalar::Bool => "flags(inout from, count)".into(),
        Scalar::F32 | Scalar::Float => format!("{ty}(reals(inout from, count))"),
        _ => format!("{ty}.wrap(numbers(inout from, count, {}, {}))", ty.bits(), ty.is_signed()),
    };
    let planted = if ty == Scalar::Bool { String::new() } else { planted(ty) };
    // The calls of themselves are never made. They keep LLVM from inlining, which would double the cost of a program.
    format!(
        "
function list_{ty}(inout from: Inputs, count: int) be {ty}[] {{
    return if count < 0 {{ list_{ty}(inout from, count)[1..] }} else {{ {values} }}
}}

function stream_{ty}(inout from: Inputs, stride: int, margin: int) be {ty}[] {{
    if stride < 0 {{ return stream_{ty}(inout from, stride, margin)[1..] }}
    return list_{ty}(inout from, room(inout from, from.n * stride + margin))
}}

function one_{ty}(inout from: Inputs) be {ty} {{
    return if from.n < 0 {{ [one_{ty}(inout from)][from.k] }} else {{ list_{ty}(inout from, 4)[1] }}
}}
{planted}"
    )
}

/// The input of an enumerated loop. It is calm enough for vector code to get going, with a few other values, some at
/// the type's edges, and perhaps a 7.
fn planted(ty: Scalar) -> String {
    format!(
        "
const EDGES_{ty}: {ty}[7] as [{}]

function planted_{ty}(inout from: Inputs) be {ty}[] {{
    if from.n < 0 {{ return planted_{ty}(inout from)[1..] }}
    assign a: {ty}[] as [{ty}(from.mood % 2); 170 + below(inout from, 64)]
    for plant in 0..6 {{
        assign value as if from.mood < 3 || plant > 1 {{ {ty}(below(inout from, 6)) }} else {{ EDGES_{ty}[below(inout from, 7)] }}
        reassign a[below(inout from, length(a))] as value
    }}
    if below(inout from, 3) > 0 {{ reassign a[60 + below(inout from, length(a) - 120)] as 7 }}
    return a
}}
",
        crate::enumerate::boundaries(ty).join(", "),
    )
}
