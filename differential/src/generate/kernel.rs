//! A program around one loop: the function that holds it, and the test that calls that.

use super::stream::{Layout, Stream};
use super::{Access, Generator, Signature, Variable};
use crate::program::{Block, Spelling, Statement, write};
use crate::types::{INT, Scalar};

/// What is known within the function that holds the loop. It can use the parameters `n` and `k`.
#[derive(Clone, Default)]
pub(super) struct Kernel {
    pub streams: Vec<Stream>,
    /// Expressions that are in `0..n` in each iteration. The first is the usual one.
    pub positions: Vec<String>,
    /// The counter of an inner loop, which is below a stream's margin.
    pub tap: Option<String>,
}

impl Generator {
    pub(super) fn kernel_program(&mut self) {
        self.kernel = Some(Kernel::default());
        if self.chance(20) {
            self.small_function();
        }
        let outputs = self.pick(&[0, 1, 1, 1, 1, 2]);
        let mut streams: Vec<_> = (0..outputs).map(|_| self.stream(Access::Inout)).collect();
        for _ in 0..self.pick(&[1, 1, 2, 2, 3]) {
            let access = if self.chance(8) { Access::Owned } else { Access::ReadOnly };
            streams.push(self.stream(access));
        }
        let mut parameters: Vec<_> = streams.iter().map(|stream| stream.variable.clone()).collect();
        parameters.extend(["n", "k"].map(|name| Variable { name: name.into(), ty: INT, access: Access::ReadOnly }));
        for _ in 0..self.below(3) {
            let access = if self.chance(12) { Access::Inout } else { Access::ReadOnly };
            parameters.push(Variable { name: self.name("s"), ty: self.number_type().into(), access });
        }
        let returns = (outputs == 0 || self.chance(35)).then(|| self.accumulator_type().into());
        let mut signature =
            Signature { name: self.item_name("kernel"), recurses: false, parameters, returns, calls: 1 };
        let table = self.chance(10).then(|| self.constant_table());
        self.kernel = Some(Kernel { streams: streams.iter().cloned().chain(table).collect(), ..Kernel::default() });
        self.define(signature.clone(), |this| {
            let body = this.kernel_body();
            // Making an input that is never read costs as much to compile as the loop does.
            let text = write(&body, Spelling::Nested);
            let is_used = |name: &str| text.split(|c: char| !c.is_alphanumeric()).any(|word| word == name);
            streams.retain(|stream| is_used(&stream.variable.name));
            signature.parameters.retain(|parameter| is_used(&parameter.name));
            this.function = Some(signature.clone());
            Statement::new("#", []).with(body)
        });
        let body = self.kernel_test(&signature, &streams);
        self.test(body);
    }

    fn small_function(&mut self) {
        let parameters = (0..=self.below(2))
            .map(|_| Variable { name: self.name("p"), ty: self.number_type().into(), access: Access::Owned })
            .collect();
        let returns = Some(self.number_type().into());
        let signature = Signature { name: self.item_name("f"), recurses: false, parameters, returns, calls: 1 };
        self.define(signature, |this| {
            let early = |this: &mut Self| {
                Statement::new("if $ {\n#\n}", [this.condition(0)]).with(vec![this.return_statement(1)])
            };
            let mut body: Block = (0..this.below(3)).map(|_| early(this)).collect();
            body.push(this.return_statement(2));
            Statement::new("#", []).with(body)
        });
    }

    /// Mostly wider than the elements, as people write sums.
    pub(super) fn accumulator_type(&mut self) -> Scalar {
        let ty = self.number_type();
        if ty.is_float() || self.chance(35) {
            ty
        } else {
            self.pick(&[Scalar::Int, Scalar::Int, Scalar::I32, Scalar::U32])
        }
    }

    fn kernel_test(&mut self, signature: &Signature, streams: &[Stream]) -> Block {
        let line = |text: String| Statement::new(text, []);
        let (mut body, mut arguments, mut shown) = (Vec::new(), Vec::new(), Vec::new());
        for (position, Variable { name, ty, access }) in signature.parameters.iter().enumerate() {
            let mut argument = name.clone();
            if let Some(stream) = streams.get(position) {
                let twin = streams[..position].iter().find(|earlier| earlier.variable.ty == *ty && ty.is_list());
                match twin.filter(|twin| twin.layout == stream.layout && self.chance(25)) {
                    // One array as both input and output, or two that share a buffer.
                    Some(twin) if *access != Access::Inout => argument.clone_from(&twin.variable.name),
                    Some(twin) => body.push(line(format!("assign {name} as {}", twin.variable.name))),
                    None => body.push(line(stream.creation())),
                }
                if matches!(stream.layout, Layout::Padded(_)) && self.chance(15) {
                    argument += "[1..]";
                }
            } else if ["n", "k"].contains(&name.as_str()) {
                argument = format!("from.{name}");
            } else {
                body.push(line(format!("assign {name} as one_{ty}(inout from)")));
            }
            if *access != Access::ReadOnly && argument.starts_with(name.as_str()) {
                shown.push(line(format!("show {name}")));
            }
            arguments.push(if *access == Access::Inout { format!("inout {argument}") } else { argument });
        }
        let show = signature.returns.as_ref().map_or("", |_| "show ");
        body.push(line(format!("{show}{}({})", signature.name, arguments.join(", "))));
        [body, shown].concat()
    }
}
