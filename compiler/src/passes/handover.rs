//! Makes the copies that calls need. A record or a `T[N]` is passed by address, so a parameter that holds its own value
//! must be given one that the caller is done with.

use crate::ir::*;
use crate::model::Type;

fn takes_over(parameter: &Local) -> bool {
    parameter.role == Role::Value && parameter.ty.scalar().is_none() && !parameter.ty.is_buffer()
}

pub(super) fn run(program: &mut Program) {
    for position in 0..program.starts.len() {
        let start = program.starts[position];
        let function = program.function(start);
        if function.locals[..function.parameter_count].iter().any(takes_over) {
            program.starts[position] = FunctionId(program.functions.len() as u32);
            program.functions.push(borrowing_twin(program.function(start), start));
        }
    }
    for index in 0..program.functions.len() {
        let Some(mut body) = program.functions[index].body.take() else { continue };
        walk_mut(&mut body, &mut |statement| {
            let Statement::Call { function: callee, arguments, site, .. } = statement else { return };
            let mut copies = Vec::new();
            for (position, argument) in arguments.iter_mut().enumerate() {
                let parameter = program.function(*callee).locals[position].clone();
                if let Argument::Value(Input::Source(source)) = argument
                    && takes_over(&parameter)
                    && !(source.last_use && source.part.place.path.is_empty())
                {
                    let copy = program.functions[index].add_local(parameter.ty, Role::Value);
                    let from = std::mem::replace(source, Source { part: copy.into(), last_use: true });
                    copies.extend([Statement::Own(copy), Statement::Copy { to: copy.into(), from, site: *site }]);
                }
            }
            if !copies.is_empty() {
                copies.push(statement.clone());
                *statement = Statement::Scope(copies);
            }
        });
        program.functions[index].body = Some(body);
    }
}

/// A function that calls `function` with arguments that are only lent to it, as the host's are.
fn borrowing_twin(function: &Function, id: FunctionId) -> Function {
    let mut twin =
        Function { locals: function.locals[..function.parameter_count].to_vec(), body: None, ..function.clone() };
    twin.locals.iter_mut().filter(|parameter| takes_over(parameter)).for_each(|parameter| parameter.role = Role::View);
    let input = |twin: &Function, local: LocalId| match twin.local(local).ty.scalar() {
        Some(_) => Input::Scalar(local.into()),
        None => Input::Source(Source { part: local.into(), last_use: twin.local(local).role == Role::Value }),
    };
    let argument = |local| match twin.local(local).role {
        Role::Inout => Argument::Inout(local.into()),
        Role::Value | Role::View => Argument::Value(input(&twin, local)),
    };
    let (arguments, site) = (twin.parameters().map(argument).collect(), function.span);
    let to = (function.returns != Type::Nothing).then(|| twin.add_local(function.returns.clone(), Role::Value));
    let own = to.filter(|_| function.returns.scalar().is_none()).map(Statement::Own);
    let call = Statement::Call { to, function: id, arguments, site };
    twin.body =
        Some(own.into_iter().chain([call, Statement::Return { value: to.map(|to| input(&twin, to)), site }]).collect());
    twin
}
