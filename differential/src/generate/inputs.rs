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
"
    )
}
