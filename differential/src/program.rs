//! A generated program, as a tree of templates that can be shrunk, and written in two ways that must agree.
//!
//! In a template, each `$` stands for the next operand and each `#` for the next block.

use crate::types::Type;

/// Its items, of which one is a `test` block.
#[derive(Clone, Debug)]
pub struct Program {
    pub seed: u64,
    pub family: Family,
    pub(crate) items: Block,
}

/// What a program aims at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    /// One loop in a function of its own, for the vectoriser.
    Loop,
    /// Records, strings and nested arrays, for views, copies and releases.
    FreeForm,
    /// One of the small loops, all of which can be tried in turn.
    Enumerated,
    /// Likewise, with the simplest loop around each term.
    Terms,
    /// One loop of a kind that has a plan of its own, such as a lookup or a filter.
    Idioms,
}

pub(crate) type Block = Vec<Statement>;

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub template: String,
    /// They are evaluated once, in order, before the statement does anything else; unless they are [`Form::Fixed`].
    pub operands: Vec<Expression>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub ty: Type,
    pub form: Form,
    pub template: String,
    pub operands: Vec<Expression>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Evaluates its operands in order.
    Strict,
    /// As `Strict`, but it has its type only in a context that wants that type.
    Literal,
    /// A condition, the value for true and the value for false.
    Choice,
    /// `&&` and `||`, with the value of the left side that decides it.
    ShortCircuit(bool),
    /// A place that is written or passed as `inout`. Its operands are its indices.
    Place,
    /// Stays where it is in both spellings, as the condition of a `while` must. Only its operands are shrunk.
    Fixed,
}

/// How a program is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    Nested,
    /// With every subexpression in a variable of its own. That leaves no view, fused array expression or tail call, so
    /// it tests the lowering that the interpreter shares with native code.
    Flat,
}

impl Expression {
    pub(crate) fn new(ty: impl Into<Type>, template: impl Into<String>, operands: impl Into<Vec<Self>>) -> Self {
        Self { ty: ty.into(), form: Form::Strict, template: template.into(), operands: operands.into() }
    }

    pub(crate) fn leaf(ty: impl Into<Type>, text: impl Into<String>) -> Self {
        Self::new(ty, text, [])
    }

    pub(crate) fn with_form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    /// Keeps it from being evaluated ahead of its statement.
    pub(crate) fn in_place(self) -> Self {
        Self::new(self.ty.clone(), "$", [self]).with_form(Form::Fixed)
    }

    pub(crate) fn text(&self) -> String {
        fill(&self.template, self.operands.iter().map(Self::text).collect())
    }
}

impl Statement {
    pub(crate) fn new(template: impl Into<String>, operands: impl Into<Vec<Expression>>) -> Self {
        Self { template: template.into(), operands: operands.into(), blocks: Vec::new() }
    }

    pub(crate) fn with(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }
}

impl Program {
    pub(crate) fn text(&self, spelling: Spelling) -> String {
        write(&self.items, spelling)
    }

    /// The test, and the other items as the module `library` that it imports.
    pub(crate) fn split(&self) -> [String; 2] {
        let (test, items): (Block, Block) =
            self.items.iter().cloned().partition(|item| item.template.starts_with("test "));
        let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let names: Vec<_> = items.iter().filter_map(|item| item.template.split(is_separator).nth(1)).collect();
        let qualify = |word: &str| {
            format!("{}{word}", if names.contains(&word.trim_end_matches(is_separator)) { "library." } else { "" })
        };
        let library = items.iter().map(|item| format!("export {}", write(&vec![item.clone()], Spelling::Nested)));
        [write(&test, Spelling::Nested).split_inclusive(is_separator).map(qualify).collect(), library.collect()]
    }
}

pub(crate) fn write(block: &Block, spelling: Spelling) -> String {
    let mut writer = Writer { spelling, text: String::new(), depth: 0, held: 0 };
    writer.block(block);
    writer.text
}

fn fill(template: &str, operands: Vec<String>) -> String {
    template.split('$').zip(operands.iter().map(String::as_str).chain([""])).flat_map(<[_; 2]>::from).collect()
}

struct Writer {
    spelling: Spelling,
    text: String,
    depth: usize,
    /// How many variables the flat spelling has added.
    held: usize,
}

impl Writer {
    fn block(&mut self, block: &Block) {
        for statement in block {
            let operands = statement.operands.iter().map(|operand| self.operand(operand)).collect();
            let mut blocks = statement.blocks.iter();
            for line in fill(&statement.template, operands).lines() {
                if line == "#" { self.block(blocks.next().expect("each # has a block")) } else { self.line(line) }
            }
        }
    }

    fn line(&mut self, line: &str) {
        self.depth -= usize::from(line.starts_with('}'));
        self.text.extend([&"    ".repeat(self.depth), line, "\n"]);
        self.depth += usize::from(line.ends_with('{'));
    }

    fn operand(&mut self, expression: &Expression) -> String {
        let Expression { ty, form, template, operands } = expression;
        if self.spelling == Spelling::Nested || *form == Form::Fixed {
            return expression.text();
        }
        self.held += 1;
        let name = format!("held{}", self.held);
        match form {
            Form::Choice => {
                let condition = self.operand(&operands[0]);
                self.line(&format!("declare {name}: {ty}"));
                self.branch(&format!("if {condition} {{"), &name, &operands[1]);
                self.branch("} else {", &name, &operands[2]);
                self.line("}");
            }
            Form::ShortCircuit(deciding) => {
                let left = self.operand(&operands[0]);
                self.line(&format!("assign {name} as {left}"));
                self.branch(&format!("if {name} != {deciding} {{"), &name, &operands[1]);
                self.line("}");
            }
            Form::Strict | Form::Literal | Form::Place | Form::Fixed => {
                let text = fill(template, operands.iter().map(|operand| self.operand(operand)).collect());
                if *form == Form::Place {
                    return text;
                }
                self.line(&format!("assign {name}: {ty} as {text}"));
            }
        }
        name
    }

    fn branch(&mut self, opening: &str, name: &str, value: &Expression) {
        self.line(opening);
        let value = self.operand(value);
        self.line(&format!("reassign {name} as {value}"));
    }
}
