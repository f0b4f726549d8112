//! The values of number, character, string and byte literals.

use super::ast::ExprKind;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

type Outcome<T> = Result<T, Box<Diagnostic>>;

pub(super) fn number(text: &str, span: Span) -> Outcome<ExprKind> {
    let (radix, body) = match text.as_bytes() {
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', b'b', ..] => (2, &text[2..]),
        _ => (10, text),
    };
    let digits = body.replace('_', "");
    if !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix)) {
        return u64::from_str_radix(&digits, radix).map(|value| ExprKind::Integer(value.into())).map_err(|_| {
            let error = Diagnostic::error(span, "this integer is too large for any integer type");
            error.note(format!("the largest is `u64.max`, which is {}", u64::MAX)).into()
        });
    }
    if let (10, Ok(double), Ok(single)) = (radix, digits.parse::<f64>(), digits.parse()) {
        if double.is_infinite() {
            let error = Diagnostic::error(span, "this number is too large for `float`");
            return Err(error.help("for infinity, use `inf` from `std.math`").into());
        }
        return Ok(ExprKind::Float(double, single));
    }
    let error = Diagnostic::error(span, format!("`{text}` is not a number"));
    let suffixes = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"];
    Err(Box::new(match suffixes.iter().find_map(|suffix| Some((text.strip_suffix(suffix)?, suffix))) {
        Some((value, ty)) => error
            .help("a literal has no suffix: it takes the type that is wanted, or is converted")
            .edit(span, format!("{ty}({})", value.trim_end_matches('_'))),
        None => error.help("numbers look like `42`, `1_000`, `0xFF`, `0b1010`, `6.25` and `6e2`"),
    }))
}

pub(super) fn character(text: &str, span: Span) -> Outcome<ExprKind> {
    let value = unescape(text, span)?;
    let mut characters = value.chars();
    if let (Some(only), None) = (characters.next(), characters.next()) {
        return Ok(ExprKind::Integer(u32::from(only).into()));
    }
    let error = Diagnostic::error(span, "single quotes hold exactly one character").help("a string has double quotes");
    Err(error.edit(span, format!("\"{}\"", text[1..text.len() - 1].replace('"', "\\\""))).into())
}

pub(super) fn string(text: &str, span: Span) -> Outcome<String> {
    let value = unescape(text, span)?;
    if value.contains('\0') {
        return Err(Diagnostic::error(span, "a string cannot hold a NUL").help("keep such data in a `u8[]`").into());
    }
    Ok(value)
}

pub(super) fn bytes(text: &str, span: Span) -> Outcome<ExprKind> {
    unescape_bytes(text, span).map(ExprKind::Bytes)
}

fn unescape(text: &str, span: Span) -> Outcome<String> {
    Ok(String::from_utf8(unescape_bytes(text, span)?).expect("only `b\"...\"` has escapes for single bytes"))
}

/// What stands between the quotes of `text`, in UTF-8.
fn unescape_bytes(text: &str, span: Span) -> Outcome<Vec<u8>> {
    let (mut value, has_bytes) = (Vec::new(), text.starts_with('b'));
    let mut rest = &text[1 + usize::from(has_bytes)..text.len() - 1];
    while let Some((plain, escape)) = rest.split_once('\\') {
        value.extend(plain.bytes());
        let letter = escape.chars().next().expect("the lexer lets no backslash stand before the closing quote");
        let mut length = letter.len_utf8();
        let start = span.end - 2 - escape.len() as u32;
        let error = |length: usize, message: String| {
            Diagnostic::error(Span { start, end: start + 1 + length as u32, ..span }, message)
        };
        let character = match letter {
            '0' if has_bytes => '\0',
            'x' if has_bytes => {
                let digits = escape.get(1..3).filter(|digits| !digits.starts_with('+'));
                let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
                value.push(byte.ok_or_else(|| error(1, "`\\x` takes two hex digits, as in `\\x7F`".into()))?);
                rest = &escape[3..];
                continue;
            }
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            '"' | '\'' | '\\' => letter,
            'u' => {
                let digits = escape.strip_prefix("u{").and_then(|after| Some(after.split_once('}')?.0));
                length = digits.map_or(1, |digits| digits.len() + 3);
                let digits = digits.filter(|digits| digits.len() <= 6 && !digits.starts_with('+'));
                digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?)).ok_or_else(|| {
                    error(length, "this escape is not a Unicode character".into())
                        .help("write up to six hex digits, as in `\\u{1F30D}`: at most 10FFFF, and not D800 to DFFF")
                })?
            }
            _ => {
                let error = error(length, format!("unknown escape `\\{letter}`"));
                let error = error.help(r#"the escapes are `\n`, `\r`, `\t`, `\"`, `\'`, `\\` and `\u{...}`"#);
                let is_for_bytes = has_bytes || matches!(letter, 'x' | '0');
                return Err(Box::new(if is_for_bytes {
                    error.note(r#"`b"..."` also has `\0` and `\x7F`"#)
                } else {
                    error
                }));
            }
        };
        value.extend(character.encode_utf8(&mut [0; 4]).bytes());
        rest = &escape[length..];
    }
    value.extend(rest.bytes());
    Ok(value)
}
