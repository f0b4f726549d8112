//! Calling the runtime: values as text, and the entry points behind the standard modules.

use std::mem::{MaybeUninit, offset_of};
use std::sync::Arc;

use chuchu_runtime::abi::{Array, Outcome};
use chuchu_runtime::{Context, FailureKind, entry};

use super::memory::Seen;
use super::{Fallible, Machine};
use crate::check::tree::Origin;
use crate::ir::{Argument, Function, Input, LocalId, Reason};
use crate::model::{Number, Record, Scalar, Type, Value, integer_scalar};

/// The significant digits of an `f32` and a `float`.
#[derive(Clone, Copy)]
struct Digits(u32, u32);

const SHOWN: Digits = Digits(7, 15);
const EXACT: Digits = Digits(9, 17);

fn checked(status: u32) -> Fallible {
    if status == 0 { Ok(()) } else { Err(FailureKind::from_status(status)) }
}

impl Machine<'_> {
    pub(super) fn show(&mut self, value: &Input) -> Fallible {
        self.put(value, SHOWN);
        checked(entry::show_text(&mut self.context))
    }

    pub(super) fn stringify(&mut self, value: &Input) -> Fallible<Value> {
        if let Input::Source(source) = value {
            self.spend_on(&source.part)?;
        }
        self.put(value, EXACT);
        let mut out = MaybeUninit::uninit();
        checked(entry::take_text(&mut self.context, &mut out))?;
        // SAFETY: on success the runtime has written a string, which is now ours.
        Ok(unsafe { receive(out.as_ptr().cast(), &Type::String) })
    }

    /// Leaves a failure's details as the context's text.
    pub(super) fn explain(&mut self, reason: &Reason) -> FailureKind {
        match reason {
            Reason::Plain(kind) => *kind,
            Reason::Message(message) => {
                put_text(&mut self.context, self.memory.read_part(message).text());
                FailureKind::Failed
            }
            Reason::Unequal(a, b) => {
                self.put(a, SHOWN);
                put_text(&mut self.context, " != ");
                self.put(b, SHOWN);
                FailureKind::AssertionFailed
            }
        }
    }

    fn put(&mut self, value: &Input, digits: Digits) {
        let records = &self.program.records;
        match value {
            Input::Scalar(operand) => put_number(&mut self.context, self.memory.number(*operand), digits),
            Input::Source(source) => {
                let seen = self.memory.read_part(&source.part);
                match self.function.place_type(&source.part.place, records) {
                    Type::String => put_text(&mut self.context, seen.text()),
                    ty @ (Type::Nothing | Type::Scalar(_) | Type::Array(..) | Type::Record(_) | Type::Result(_)) => {
                        put_value(&mut self.context, &seen, ty, records, digits)
                    }
                }
            }
        }
    }

    pub(super) fn call_runtime(&mut self, to: Option<LocalId>, callee: &Function, arguments: &[Argument]) -> Fallible {
        let Some(entry) = entry::find(&callee.name).filter(|_| callee.origin == Origin::Standard) else {
            put_text(&mut self.context, &format!("the interpreter cannot call `{}`", callee.name));
            return Err(FailureKind::Failed);
        };
        let mut words = vec![(&raw mut self.context).expose_provenance() as u64];
        let (mut buffers, mut held);
        buffers = Vec::new();
        for (parameter, argument) in callee.locals.iter().zip(arguments) {
            let (part, inout) = match argument {
                Argument::Value(Input::Scalar(operand)) => {
                    words.push(self.memory.number(*operand).bits());
                    continue;
                }
                Argument::Value(Input::Source(source)) => (&source.part, false),
                Argument::Inout(part) => (part, true),
            };
            self.spend(self.memory.read_part(part).range().len())?;
            let seen = self.memory.read_part(part);
            // The one record that crosses holds a `u8[]`, which the entry point may take. No caller reads it afterwards.
            if let Type::Record(_) = parameter.ty {
                let elements = seen.children()[0].parts();
                let mut buffer = Buffer::pack(Scalar::U8, elements);
                held = Array {
                    data: buffer.words.as_mut_ptr().cast(),
                    length: elements.len(),
                    owner: std::ptr::null_mut(),
                };
                buffers.push((buffer, None));
                words.push((&raw mut held).expose_provenance() as u64);
                continue;
            }
            let address = match parameter.ty.element().and_then(Type::scalar) {
                Some(scalar) => {
                    let mut buffer = Buffer::pack(scalar, seen.children());
                    let address = buffer.words.as_mut_ptr().expose_provenance();
                    buffers.push((buffer, inout.then_some(part)));
                    address
                }
                None => seen.text().as_ptr().expose_provenance(),
            };
            words.extend([address as u64, seen.range().len() as u64]);
        }
        // The largest thing that an entry point returns.
        let mut out = MaybeUninit::<(Outcome<Array>, u64)>::uninit();
        if callee.returns != Type::Nothing {
            words.push(out.as_mut_ptr().expose_provenance() as u64);
        }
        // SAFETY: a standard module declares each entry point as it is, and the words follow that by the convention.
        checked(unsafe { (entry.call)(&words) } as u32)?;

        for (buffer, part) in &buffers {
            if let Some(part) = part {
                buffer.unpack(self.memory.write_elements(part));
            }
        }
        if callee.returns != Type::Nothing {
            // SAFETY: on success the entry point has written a value of this type, which is now ours.
            let value = unsafe { receive(out.as_ptr().cast(), &callee.returns) };
            if let Some(to) = to {
                self.memory.set(to, value);
            }
        }
        Ok(())
    }
}

fn put_text(context: &mut Context<'_>, text: &str) {
    // SAFETY: the address and length are a string's.
    unsafe { entry::put_text(context, text.as_ptr(), text.len()) }
}

fn put_number(context: &mut Context<'_>, number: Number, digits: Digits) {
    match number.ty() {
        Scalar::Bool => put_text(context, if number.is_true() { "true" } else { "false" }),
        Scalar::F32 => entry::put_float(context, number.as_float(), digits.0),
        Scalar::F64 => entry::put_float(context, number.as_float(), digits.1),
        ty if ty.is_signed() => entry::put_signed(context, number.bits() as i64),
        integer_scalar!() => entry::put_unsigned(context, number.bits()),
    }
}

fn put_value(context: &mut Context<'_>, seen: &Seen<'_>, ty: &Type, records: &[Record], digits: Digits) {
    match ty {
        Type::Scalar(_) => put_number(context, seen.container().number(), digits),
        // SAFETY: the address and length are a string's.
        Type::String => unsafe { entry::put_quoted(context, seen.text().as_ptr(), seen.text().len()) },
        Type::Array(element, _) => {
            put_text(context, "[");
            for (index, value) in seen.children().iter().enumerate() {
                put_text(context, if index == 0 { "" } else { ", " });
                put_value(context, &Seen::whole(value), element, records, digits);
            }
            put_text(context, "]");
        }
        Type::Record(record) => {
            let record = &records[record.0 as usize];
            let variant = if record.is_enum() { seen.children()[0].number().bits() as usize } else { 0 };
            let (fields, end) = record.spelling(variant);
            for (before, field) in fields {
                put_text(context, &before);
                put_value(context, &Seen::whole(&seen.children()[field]), &record.fields[field].ty, records, digits);
            }
            put_text(context, &end);
        }
        Type::Nothing | Type::Result(_) => unreachable!("a {ty:?} cannot be shown"),
    }
}

fn width(scalar: Scalar) -> usize {
    scalar.bits().div_ceil(8) as usize
}

/// Where a number's own bytes are among the eight of its 64 bits.
fn own_bytes(scalar: Scalar) -> std::ops::Range<usize> {
    if cfg!(target_endian = "little") { 0..width(scalar) } else { 8 - width(scalar)..8 }
}

fn number_of(scalar: Scalar, own: &[u8]) -> Value {
    let mut bytes = [0; 8];
    bytes[own_bytes(scalar)].copy_from_slice(own);
    Value::Number(Number::from_bits(scalar, u64::from_ne_bytes(bytes)))
}

/// Numbers as native code lays them out.
struct Buffer {
    scalar: Scalar,
    words: Vec<u64>,
}

impl Buffer {
    fn pack(scalar: Scalar, elements: &[Value]) -> Self {
        let pack = |chunk: &[Value]| {
            let mut bytes = [0; 8];
            for (to, element) in bytes.chunks_mut(width(scalar)).zip(chunk) {
                to.copy_from_slice(&element.number().bits().to_ne_bytes()[own_bytes(scalar)]);
            }
            u64::from_ne_bytes(bytes)
        };
        Self { scalar, words: elements.chunks(8 / width(scalar)).map(pack).collect() }
    }

    fn unpack(&self, elements: &mut [Value]) {
        for (index, element) in elements.iter_mut().enumerate() {
            let offset = index * width(self.scalar);
            *element =
                number_of(self.scalar, &self.words[offset / 8].to_ne_bytes()[offset % 8..][..width(self.scalar)]);
        }
    }
}

/// Reads what an entry point returned, and frees what it owns.
///
/// # Safety
/// `address` must hold a value of this type that nothing else shares.
unsafe fn receive(address: *const u8, ty: &Type) -> Value {
    // SAFETY: the caller's promise, and the layouts in `abi`.
    unsafe {
        match ty {
            Type::Scalar(scalar) => number_of(*scalar, std::slice::from_raw_parts(address, width(*scalar))),
            Type::Result(payload) => {
                let offset =
                    payload.scalar().map_or(offset_of!(Outcome<Array>, payload), |scalar| width(scalar).max(4));
                Value::Result(match address.cast::<u32>().read() {
                    0 => Ok(Arc::new(receive(address.add(offset), payload))),
                    code => Err(code),
                })
            }
            Type::String | Type::Array(_, None) => {
                let Array { data, length, owner } = address.cast::<Array>().read();
                let value = match ty.element() {
                    None => Value::String(Arc::new(
                        str::from_utf8_unchecked(std::slice::from_raw_parts(data, length)).into(),
                    )),
                    Some(element) => {
                        let size = element.scalar().map_or(size_of::<Array>(), width);
                        Value::Array(Arc::new(
                            (0..length).map(|index| receive(data.add(index * size), element)).collect(),
                        ))
                    }
                };
                if !owner.is_null() {
                    entry::deallocate(owner);
                }
                value
            }
            Type::Nothing | Type::Array(..) | Type::Record(_) => unreachable!("no entry point returns a {ty:?}"),
        }
    }
}
