//! The macros that the parser does not know, and `or` and `orValue`, whose argument must wait. The parser takes no new
//! macros, so they come from it as calls, and are rewritten here once their names have been checked.

use super::library;
use cel::IdedExpr;
use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedEntryExpr, ListExpr, LiteralValue,
    MapEntryExpr, MapExpr, operators,
};

/// The name, how many variables it has, and whether a condition may come before its last argument.
const MACROS: [(&str, usize, bool); 12] = [
    ("all", 2, false),
    ("exists", 2, false),
    ("existsOne", 2, false),
    ("exists_one", 2, false),
    ("optFlatMap", 1, false),
    ("optMap", 1, false),
    ("or", 0, false),
    ("orValue", 0, false),
    ("sortBy", 1, false),
    ("transformList", 2, true),
    ("transformMap", 2, true),
    ("transformMapEntry", 2, true),
];
// No expression can spell these names.
const RESULT: &str = "@result";
const TARGET: &str = "#target";
const ENTRY: &str = "#entry";

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    MACROS.into_iter().map(|(name, ..)| name)
}

/// How the macro is written.
pub(super) fn form(name: &str) -> Option<String> {
    let (_, count, _) = MACROS.into_iter().find(|it| it.0 == name)?;
    let variables = ["", "item, ", "key, value, "].get(count)?;
    Some(format!("`<target>.{name}({variables}expression)`"))
}

/// The variables that a call binds for its other arguments, if it is a well-formed macro.
pub(super) fn variables(call: &CallExpr) -> Option<Vec<&str>> {
    let (_, count, may_filter) = MACROS.into_iter().find(|it| it.0 == call.func_name)?;
    let (variables, rest) = call.args.split_at_checked(count)?;
    let mut names = Vec::new();
    for variable in variables {
        match &variable.expr {
            Expr::Ident(name) if !names.contains(&name.as_str()) => names.push(name.as_str()),
            _ => return None,
        }
    }
    let is_complete = rest.len() == 1 || (may_filter && rest.len() == 2);
    (call.target.is_some() && is_complete).then_some(names)
}

/// Expands every macro, and links every call of a library's function.
pub(super) fn expand(node: &mut IdedExpr) {
    match &mut node.expr {
        Expr::Call(call) => {
            call.target.iter_mut().for_each(|target| expand(target));
            call.args.iter_mut().for_each(expand);
            match expansion(call) {
                Some(expanded) => *node = expanded,
                None => library::link(call),
            }
        }
        Expr::Select(select) => expand(&mut select.operand),
        Expr::List(list) => list.elements.iter_mut().for_each(expand),
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    expand(&mut entry.key);
                    expand(&mut entry.value);
                }
            }
        }
        Expr::Comprehension(each) => {
            expand(&mut each.iter_range);
            expand(&mut each.loop_step);
        }
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => {}
    }
}

/// Each argument is used once, so nested macros do not multiply.
fn expansion(written: &mut CallExpr) -> Option<IdedExpr> {
    let variables: Vec<String> = variables(written)?.into_iter().map(String::from).collect();
    let (target, body) = (*written.target.take()?, written.args.pop()?);
    let macro_name = written.func_name.as_str();
    let of_target = |function| call(function, vec![name(TARGET)]);
    let result = match (macro_name, variables.as_slice()) {
        (_, [key, value]) => {
            let condition = written.args.drain(2..).next();
            return Some(over_entries(
                macro_name,
                target,
                [key, value],
                condition,
                body,
            ));
        }
        ("or", _) => choice(of_target("@or"), body, name(TARGET)),
        ("orValue", _) => choice(of_target("@orValue"), body, of_target("@content")),
        ("sortBy", [item]) => {
            let keys = collect(name(TARGET), item, None, body);
            call("@sortBy", vec![name(TARGET), keys])
        }
        (_, [item]) => {
            let mut mapped = bind(item, method(name(TARGET), "value"), body);
            if macro_name == "optMap" {
                mapped = call("optional.of", vec![mapped]);
            }
            choice(method(name(TARGET), "hasValue"), mapped, name(TARGET))
        }
        _ => return None,
    };
    Some(bind(TARGET, target, result))
}

/// The crate's loop has one variable, so it runs over pairs.
fn over_entries(
    macro_name: &str,
    target: IdedExpr,
    [key, value]: [&String; 2],
    condition: Option<IdedExpr>,
    mut body: IdedExpr,
) -> IdedExpr {
    let part = |at| call(operators::INDEX, vec![name(ENTRY), int(at)]);
    let with_variables = |inner| bind(key, part(0), bind(value, part(1), inner));
    if macro_name == "transformMap" {
        body = map_of(name(key), body);
    }
    let (entries, body) = (call("@entries", vec![target]), with_variables(body));
    match macro_name {
        "all" => decide(entries, true, body),
        "exists" => decide(entries, false, body),
        "existsOne" | "exists_one" => {
            let found = collect(entries, ENTRY, Some(body), int(0));
            call(operators::EQUALS, vec![method(found, "size"), int(1)])
        }
        "transformList" => collect(entries, ENTRY, condition.map(with_variables), body),
        _ => {
            let maps = collect(entries, ENTRY, condition.map(with_variables), body);
            call("@transformMapEntry", vec![maps])
        }
    }
}

/// `all` or `exists`, in the shape for which the crate lets a deciding item outweigh an error.
fn decide(entries: IdedExpr, is_all: bool, test: IdedExpr) -> IdedExpr {
    let (operator, is_open) = if is_all {
        (operators::LOGICAL_AND, name(RESULT))
    } else {
        (
            operators::LOGICAL_OR,
            call(operators::LOGICAL_NOT, vec![name(RESULT)]),
        )
    };
    comprehension(ComprehensionExpr {
        iter_range: entries,
        iter_var: ENTRY.into(),
        accu_var: RESULT.into(),
        accu_init: boolean(is_all),
        loop_cond: call(operators::NOT_STRICTLY_FALSE, vec![is_open]),
        loop_step: call(operator, vec![name(RESULT), test]),
        result: name(RESULT),
        iter_var2: None,
    })
}

/// `range.map(variable, condition, item)`, in the shape for which the crate appends in place.
fn collect(
    range: IdedExpr,
    variable: &str,
    condition: Option<IdedExpr>,
    item: IdedExpr,
) -> IdedExpr {
    let append = call(operators::ADD, vec![name(RESULT), list(vec![item])]);
    comprehension(ComprehensionExpr {
        iter_range: range,
        iter_var: variable.into(),
        accu_var: RESULT.into(),
        accu_init: list(Vec::new()),
        loop_cond: boolean(true),
        loop_step: match condition {
            Some(condition) => choice(condition, append, name(RESULT)),
            None => append,
        },
        result: name(RESULT),
        iter_var2: None,
    })
}

/// A loop over nothing, whose accumulator gives a value a name.
fn bind(variable: &str, value: IdedExpr, result: IdedExpr) -> IdedExpr {
    comprehension(ComprehensionExpr {
        iter_range: list(Vec::new()),
        accu_var: variable.into(),
        accu_init: value,
        loop_cond: boolean(false),
        loop_step: boolean(false),
        result,
        ..ComprehensionExpr::default()
    })
}

fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

fn comprehension(parts: ComprehensionExpr) -> IdedExpr {
    node(Expr::Comprehension(Box::new(parts)))
}

fn name(name: &str) -> IdedExpr {
    node(Expr::Ident(name.into()))
}

fn boolean(value: bool) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Boolean(value.into())))
}

fn int(value: i64) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Int(value.into())))
}

fn list(items: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::List(ListExpr::new(items)))
}

fn map_of(key: IdedExpr, value: IdedExpr) -> IdedExpr {
    let expr = EntryExpr::MapEntry(MapEntryExpr {
        key,
        value,
        optional: false,
    });
    let entries = vec![IdedEntryExpr { id: 0, expr }];
    node(Expr::Map(MapExpr { entries }))
}

fn call(function: &str, args: Vec<IdedExpr>) -> IdedExpr {
    let mut call = CallExpr {
        func_name: function.into(),
        target: None,
        args,
    };
    library::link(&mut call);
    node(Expr::Call(call))
}

fn method(target: IdedExpr, function: &str) -> IdedExpr {
    node(Expr::Call(CallExpr {
        func_name: function.into(),
        target: Some(Box::new(target)),
        args: Vec::new(),
    }))
}

fn choice(condition: IdedExpr, then: IdedExpr, otherwise: IdedExpr) -> IdedExpr {
    call(operators::CONDITIONAL, vec![condition, then, otherwise])
}
