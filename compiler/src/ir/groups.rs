//! Patterns for groups of statements. No `match` has a catch-all arm, so a new one must be named there or put in a group.

/// The statements that have no blocks, and go on to the next unless they fail.
macro_rules! straight_statement {
    () => {
        Statement::Line(_)
            | Statement::Set { .. }
            | Statement::Compute { .. }
            | Statement::Require { .. }
            | Statement::Load { .. }
            | Statement::Store { .. }
            | Statement::Length { .. }
            | Statement::Own(_)
            | Statement::Release(_)
            | Statement::Borrow { .. }
            | Statement::Constant { .. }
            | Statement::Copy { .. }
            | Statement::CopyElements { .. }
            | Statement::Unshare { .. }
            | Statement::Allocate { .. }
            | Statement::Grow { .. }
            | Statement::Trim { .. }
            | Statement::Swap { .. }
            | Statement::Sort(_)
            | Statement::Compare { .. }
            | Statement::CodePoints { .. }
            | Statement::Show { .. }
            | Statement::ToString { .. }
            | Statement::Ok { .. }
            | Statement::Err { .. }
            | Statement::ErrorCode { .. }
            | Statement::Call { .. }
            | Statement::Detach { .. }
    };
}

/// The statements that have blocks.
macro_rules! nesting_statement {
    () => {
        Statement::Scope(_)
            | Statement::If { .. }
            | Statement::Loop { .. }
            | Statement::For(_)
            | Statement::Attempt { .. }
            | Statement::Elementwise(_)
    };
}

/// The statements from which control never passes to the next.
macro_rules! jump_statement {
    () => {
        Statement::TailCall { .. }
            | Statement::Return { .. }
            | Statement::Fail { .. }
            | Statement::Break(_)
            | Statement::Continue(_)
    };
}

/// The statements that give a scalar local a value, and change nothing else.
macro_rules! scalar_statement {
    () => {
        Statement::Set { .. }
            | Statement::Compute { .. }
            | Statement::Load { .. }
            | Statement::Length { .. }
            | Statement::Compare { .. }
            | Statement::CodePoints { .. }
            | Statement::ErrorCode { .. }
    };
}

/// The statements that change a place where it is, and define no local.
macro_rules! editing_statement {
    () => {
        Statement::Store { .. }
            | Statement::CopyElements { .. }
            | Statement::Grow { .. }
            | Statement::Trim { .. }
            | Statement::Swap { .. }
            | Statement::Sort(_)
    };
}

pub(crate) use {editing_statement, jump_statement, nesting_statement, scalar_statement, straight_statement};
