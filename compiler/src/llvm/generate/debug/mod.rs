//! DWARF for the user's functions: their lines, scopes and variables. Without `debug_root`, all of this does nothing.
//!
//! Standard modules and helpers get none, so a debugger steps over them as over any builtin.

mod types;

use std::cell::RefCell;
use std::collections::HashMap;

use inkwell::debug_info::{
    AsDIScope, DIFile, DIFlags, DIFlagsConstants, DILocalVariable, DILocation, DIScope, DIType, DWARFEmissionKind,
    DWARFSourceLanguage, DebugInfoBuilder,
};
use inkwell::module::Module;
use inkwell::values::AsValueRef;

use super::Unit;
use super::frame::{Frame, Home};
use crate::check::tree::Origin;
use crate::ir::{Entry, Function, LocalId};
use crate::llvm::{OptLevel, Options};
use crate::model::Type;
use crate::source::{FileId, Sources, Span};

const DW_OP_DEREF: i64 = 0x06;

/// The module's debug information. Dropping it finishes it, which must come before LLVM's passes.
pub(super) struct Debug<'c> {
    builder: DebugInfoBuilder<'c>,
    root: String,
    types: RefCell<HashMap<Type, DIType<'c>>>,
}

impl<'c> Debug<'c> {
    pub(super) fn new(module: &Module<'c>, sources: &Sources, options: &Options) -> Option<Self> {
        let root = options.debug_root.as_ref()?.to_string_lossy().into_owned();
        let entry = sources.path(sources.files().next()?);
        // gdb trusts the line table for where a prologue ends only if it sees `clang` here. rustc does the same.
        let producer = concat!("clang LLVM (chuchu ", env!("CARGO_PKG_VERSION"), ")");
        // Of the languages that debuggers know, Rust's values look most like ours, and it has strings and slices.
        let (language, kind) = (DWARFSourceLanguage::Rust, DWARFEmissionKind::Full);
        let is_optimized = options.level != OptLevel::O0;
        let (builder, _) = module.create_debug_info_builder(
            true,
            language,
            entry,
            &root,
            producer,
            is_optimized,
            "",
            0,
            "",
            kind,
            0,
            false,
            false,
            "",
            "",
        );
        Some(Self { builder, root, types: RefCell::default() })
    }

    fn file(&self, sources: &Sources, file: FileId) -> DIFile<'c> {
        self.builder.create_file(sources.path(file), &self.root)
    }
}

/// Where in its function a frame is, as a debugger sees it.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'c> {
    scope: DIScope<'c>,
    span: Span,
    /// Whether what the statement at `span` declares has yet to come into scope. It does with the next statement,
    /// which for a loop's variable is the first of the body.
    is_declaring: bool,
}

/// A frame's part of the debug information.
pub(super) struct Lines<'c> {
    cursor: Cursor<'c>,
    /// The variables that are not parameters, by where they are declared.
    variables: Vec<(u32, LocalId)>,
}

impl<'c> Unit<'c, '_> {
    /// Describes the function that has just begun as part of `function`, and puts what follows on its first line.
    fn describe_function(&self, function: &Function, name: &str, start: Option<Span>) -> Option<DIScope<'c>> {
        let debug = self.debug.as_ref().filter(|_| function.origin == Origin::User)?;
        let (file, line) = (debug.file(self.sources, function.span.file), start.map_or(0, |span| self.line_of(span)));
        // With the status beside it, the returned value is not where a debugger would look, so none is declared.
        let signature = debug.builder.create_subroutine_type(file, None, &[], DIFlags::ZERO);
        let is_optimized = self.options.level != OptLevel::O0;
        let (scope, is_local, is_definition) = (file.as_debug_info_scope(), true, true);
        let subprogram = debug.builder.create_function(
            scope,
            name,
            None,
            file,
            line,
            signature,
            is_local,
            is_definition,
            line,
            DIFlags::ZERO,
            is_optimized,
        );
        self.function().set_subprogram(subprogram);
        self.locate(subprogram.as_debug_info_scope(), start);
        Some(subprogram.as_debug_info_scope())
    }

    /// For a function that only leads to `function`. Without this, inlining into it would lose every line.
    pub(super) fn describe_way_into(&self, function: &Function, name: &str) {
        // An export's needs a line, or a step from Rust would pass over it. A main's would be its first statement's.
        self.describe_function(function, name, Some(function.span).filter(|_| self.program.entry != Entry::Main));
    }

    fn line_of(&self, span: Span) -> u32 {
        self.sources.line_column(span.file, span.start).0
    }

    /// Sets the place of the instructions that follow. With no span they belong to no line, and no step stops there.
    fn locate(&self, scope: DIScope<'c>, span: Option<Span>) -> Option<DILocation<'c>> {
        let (line, column) = span.map_or((0, 0), |span| self.sources.line_column(span.file, span.start));
        let location = self.debug.as_ref()?.builder.create_debug_location(self.context, line, column, scope, None);
        self.builder.set_current_debug_location(location);
        Some(location)
    }
}

impl<'c> Frame<'_, 'c, '_> {
    /// Comes once the parameters are in their homes, so that a breakpoint on the function can read them.
    pub(super) fn describe(&mut self) {
        let (unit, function) = (self.unit, self.function);
        let Some(scope) = unit.describe_function(function, &function.name, Some(function.span)) else { return };
        let named = function.locals.iter().enumerate().skip(function.parameter_count).filter_map(|(index, local)| {
            let (_, span) =
                local.name.as_ref().filter(|(name, span)| span.file == function.span.file && !name.is_empty())?;
            Some((span.start, LocalId(index as u32)))
        });
        let mut variables: Vec<_> = named.collect();
        variables.sort();
        self.lines = Some(Lines { cursor: Cursor { scope, span: function.span, is_declaring: false }, variables });
        function.parameters().for_each(|parameter| self.describe_local(parameter, scope));
        unit.locate(scope, None);
    }

    /// Starts a statement or, with an empty span, a later part of one.
    pub(super) fn move_to(&mut self, span: Span) {
        let (unit, file) = (self.unit, self.function.span.file);
        let Some((debug, lines)) = unit.debug.as_ref().zip(self.lines.as_ref()).filter(|_| span.file == file) else {
            return;
        };
        let mut cursor = lines.cursor;
        if !span.range().is_empty() {
            let from = lines.variables.partition_point(|&(start, _)| start < cursor.span.start);
            let end = if cursor.is_declaring { span.start.min(cursor.span.end) } else { 0 };
            let declared: Vec<_> = lines.variables[from..].iter().take_while(|it| it.0 < end).map(|it| it.1).collect();
            // A scope for each variable shows it only once it has a value, and lets it hide an outer one.
            for local in declared {
                let file = debug.file(unit.sources, file);
                let block = debug.builder.create_lexical_block(cursor.scope, file, unit.line_of(span), 0);
                cursor.scope = block.as_debug_info_scope();
                self.describe_local(local, cursor.scope);
            }
            self.set_cursor(Cursor { span, is_declaring: true, ..cursor });
        }
        unit.locate(cursor.scope, Some(span));
    }

    /// Puts what follows on the line of the statement that the block is part of, until it has a line of its own.
    /// The result is for [`Self::leave_scope`].
    pub(super) fn resume_statement(&self) -> Option<Cursor<'c>> {
        let cursor = self.lines.as_ref()?.cursor;
        self.unit.locate(cursor.scope, Some(cursor.span));
        Some(cursor)
    }

    /// Ends a block, and with it the variables of its statements.
    pub(super) fn leave_scope(&mut self, outer: Option<Cursor<'c>>) {
        let Some((outer, lines)) = outer.zip(self.lines.as_ref()) else { return };
        let had_statements = lines.cursor.span != outer.span;
        if had_statements {
            self.unit.locate(outer.scope, None);
        }
        self.set_cursor(Cursor { is_declaring: lines.cursor.is_declaring && !had_statements, ..outer });
    }

    /// Runs `write` for code that several lines share, and that therefore belongs to none.
    pub(super) fn on_no_line<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let Some(lines) = &self.lines else { return write(self) };
        let before = self.unit.builder.get_current_debug_location();
        self.unit.locate(lines.cursor.scope, None);
        let written = write(self);
        before.inspect(|&location| self.unit.builder.set_current_debug_location(location));
        written
    }

    fn set_cursor(&mut self, cursor: Cursor<'c>) {
        if let Some(lines) = &mut self.lines {
            lines.cursor = cursor;
        }
    }

    fn describe_local(&mut self, id: LocalId, scope: DIScope<'c>) {
        let (unit, local) = (self.unit, self.function.local(id));
        let Some((debug, (name, span))) = unit.debug.as_ref().zip(local.name.as_ref().filter(|it| !it.0.is_empty()))
        else {
            return;
        };
        let (file, line) = (debug.file(unit.sources, span.file), unit.line_of(*span));
        let ty = debug.describe_type(unit, &local.ty);
        let variable: DILocalVariable = if self.function.is_parameter(id) {
            debug.builder.create_parameter_variable(scope, name, id.0 + 1, file, line, ty, true, DIFlags::ZERO)
        } else {
            debug.builder.create_auto_variable(scope, name, file, line, ty, true, DIFlags::ZERO, 0)
        };
        let (slot, operations) = match self.home(id) {
            Home::Direct(slot) => (slot, vec![]),
            Home::Indirect(slot) => (slot, vec![DW_OP_DEREF]),
        };
        let Some(location) = unit.locate(scope, Some(*span)) else { return };
        // inkwell's own method takes the record that this gives for an instruction, and panics.
        // SAFETY: all of these belong to this module, and the location has the variable's scope.
        unsafe {
            llvm_sys::debuginfo::LLVMDIBuilderInsertDeclareRecordAtEnd(
                debug.builder.as_mut_ptr(),
                slot.as_value_ref(),
                variable.as_mut_ptr(),
                debug.builder.create_expression(operations).as_mut_ptr(),
                location.as_mut_ptr(),
                unit.current().as_mut_ptr(),
            );
        }
    }
}
