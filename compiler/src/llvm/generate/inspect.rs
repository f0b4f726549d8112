//! Printing and comparing values of any type.

use inkwell::{FloatPredicate, IntPredicate};

use super::Unit;
use super::emit::{Opcode, Val};
use super::flow::returned;
use super::helper::Helper;
use super::layout::{Buffer, element_of};
use crate::model::{Scalar, Type};

/// A value in the form that its type is handled in.
#[derive(Clone, Copy)]
pub(super) enum Held<'c> {
    Scalar(Scalar, Val<'c>),
    /// Any array, or a string.
    Elements(Buffer<'c>),
    Address(Val<'c>),
}

impl<'c> Unit<'c, '_> {
    pub(super) fn hold(&self, ty: &Type, address: Val<'c>) -> Held<'c> {
        match ty {
            Type::Scalar(scalar) => Held::Scalar(*scalar, self.load_scalar(*scalar, address)),
            Type::String | Type::Array(..) => Held::Elements(self.elements(ty, address)),
            Type::Nothing | Type::Record(_) | Type::Result(_) => Held::Address(address),
        }
    }

    /// Adds a value to the context's text. `exact` says whether floats get all the digits that tell them apart.
    pub(super) fn put(&self, cx: Val<'c>, ty: &Type, value: Held<'c>, exact: Val<'c>) {
        match value {
            Held::Scalar(Scalar::Bool, value) => {
                let ([yes, four], [no, five]) = (self.text("true"), self.text("false"));
                self.runtime(cx, "put_text", &[cx, self.select(value, yes, no), self.select(value, four, five)], None)
            }
            Held::Scalar(ty, value) if ty.is_float() => {
                let (all, usual) = if ty == Scalar::F32 { (9, 7) } else { (17, 15) };
                let value =
                    if ty == Scalar::F32 { self.cast(Opcode::FPExt, value, self.scalar(Scalar::F64)) } else { value };
                self.runtime(cx, "put_float", &[cx, value, self.select(exact, self.i32(all), self.i32(usual))], None)
            }
            Held::Scalar(ty, value) => {
                let entry = if ty.is_signed() { "put_signed" } else { "put_unsigned" };
                self.runtime(cx, entry, &[cx, self.resize(value, ty, 64)], None)
            }
            Held::Elements(text) if *ty == Type::String => {
                self.runtime(cx, "put_text", &[cx, text.data, text.length], None)
            }
            Held::Elements(array) => {
                self.help(Helper::PutElements, element_of(ty), &[cx, array.data, array.length, exact], None)
            }
            Held::Address(record) => self.help(Helper::PutRecord, ty, &[cx, record, exact], None),
        };
    }

    pub(super) fn put_text(&self, cx: Val<'c>, text: &str) {
        let [data, length] = self.text(text);
        self.runtime(cx, "put_text", &[cx, data, length], None);
    }

    fn put_part(&self, cx: Val<'c>, ty: &Type, address: Val<'c>, exact: Val<'c>) {
        match self.hold(ty, address) {
            Held::Elements(text) if *ty == Type::String => {
                _ = self.runtime(cx, "put_quoted", &[cx, text.data, text.length], None)
            }
            part @ (Held::Scalar(..) | Held::Elements(_) | Held::Address(_)) => self.put(cx, ty, part, exact),
        }
    }

    pub(super) fn write_put_elements(
        &self,
        cx: Val<'c>,
        element: &Type,
        data: Val<'c>,
        length: Val<'c>,
        exact: Val<'c>,
    ) {
        self.put_text(cx, "[");
        self.repeat(length, |index| {
            self.when(self.test(IntPredicate::NE, index, 0), || self.put_text(cx, ", "));
            self.put_part(cx, element, self.nth(element, data, index), exact);
        });
        self.put_text(cx, "]");
        self.give(&[]);
    }

    pub(super) fn write_put_record(&self, cx: Val<'c>, ty: &Type, address: Val<'c>, exact: Val<'c>) {
        let Type::Record(id) = ty else { unreachable!("the checker lets no {ty:?} be shown") };
        let record = &self.program.records[id.0 as usize];
        let put = |variant| {
            let (fields, end) = record.spelling(variant);
            for (before, field) in fields {
                self.put_text(cx, &before);
                self.put_part(cx, &record.fields[field].ty, self.field(self.layout(ty), address, field), exact);
            }
            self.put_text(cx, &end);
        };
        match record.fields[0].ty.scalar().filter(|_| record.is_enum()).map(|tag| self.load_scalar(tag, address)) {
            Some(tag) => (0..record.variants.len())
                .for_each(|it| self.when(self.test(IntPredicate::EQ, tag, it as i128), || put(it))),
            None => put(0),
        }
        self.give(&[]);
    }

    /// Orders two strings by their bytes, as a number below, at or above zero.
    pub(super) fn order(&self, cx: Val<'c>, a: Buffer<'c>, b: Buffer<'c>) -> Val<'c> {
        returned(self.runtime(cx, "compare_text", &[a.data, a.length, b.data, b.length], Some(self.integer(32))))
    }

    pub(super) fn equal(&self, cx: Val<'c>, ty: &Type, a: Held<'c>, b: Held<'c>) -> Val<'c> {
        let flag = Some(self.integer(1));
        match (a, b) {
            (Held::Scalar(ty, a), Held::Scalar(_, b)) if ty.is_float() => {
                self.compare_floats(FloatPredicate::OEQ, a, b)
            }
            (Held::Scalar(_, a), Held::Scalar(_, b)) => self.compare(IntPredicate::EQ, a, b),
            (Held::Address(a), Held::Address(b)) => returned(self.help(Helper::EqualRecords, ty, &[cx, a, b], flag)),
            (Held::Elements(a), Held::Elements(b)) => {
                let equal = self.variable(self.compare(IntPredicate::EQ, a.length, b.length));
                self.when(self.get(equal), || {
                    let element = element_of(ty);
                    let same = if *element == Type::Scalar(Scalar::U8) {
                        self.test(IntPredicate::EQ, self.order(cx, a, b), 0)
                    } else {
                        returned(self.help(Helper::EqualElements, element, &[cx, a.data, b.data, a.length], flag))
                    };
                    self.set(equal, same);
                });
                self.get(equal)
            }
            _ => unreachable!("both sides have one type"),
        }
    }

    fn give_false_unless_equal(&self, cx: Val<'c>, ty: &Type, [a, b]: [Val<'c>; 2]) {
        let equal = self.equal(cx, ty, self.hold(ty, a), self.hold(ty, b));
        self.when(self.not(equal), || self.give(&[equal]));
    }

    pub(super) fn write_equal_elements(&self, cx: Val<'c>, element: &Type, arrays: [Val<'c>; 2], length: Val<'c>) {
        self.repeat(length, |index| {
            self.give_false_unless_equal(cx, element, arrays.map(|data| self.nth(element, data, index)))
        });
        self.give(&[self.int(self.integer(1), 1)]);
    }

    pub(super) fn write_equal_records(&self, cx: Val<'c>, ty: &Type, records: [Val<'c>; 2]) {
        let Type::Record(id) = ty else { unreachable!("the checker lets no {ty:?} be compared") };
        for (index, field) in self.fields(*id).enumerate() {
            self.give_false_unless_equal(cx, field, records.map(|record| self.field(self.layout(ty), record, index)));
        }
        self.give(&[self.int(self.integer(1), 1)]);
    }
}
