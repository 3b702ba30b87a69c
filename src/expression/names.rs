//! The names in an expression. The library has no type checker, so a typo would show only when it is reached.

use super::{library, macros};
use crate::diagnostic::nearest;
use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::parser::pratt_parser::{Lexer, Token, TokenKind};
use std::collections::BTreeSet;

const TYPES: [&str; 12] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "optional",
    "optional_type",
    "string",
    "type",
    "uint",
];
/// CEL reserves the word `namespace`. Its stand-in is as long, so that positions stay true.
const NAMESPACE: &str = "namespac_";
/// A long chain of operators is deep too, although the parser does not count it.
const DEEPEST: usize = 100;

/// What an expression may refer to.
pub(crate) struct Names<'a> {
    pub variables: &'a [&'a str],
    pub parameters: Vec<&'a str>,
    pub values: Vec<&'a str>,
}

/// What an expression does refer to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Uses {
    pub parameters: BTreeSet<String>,
    pub values: BTreeSet<String>,
    /// Those that it looks for with `in`.
    pub feature_flags: BTreeSet<String>,
    pub variables: BTreeSet<String>,
    pub cluster: ClusterUses,
}

/// What it asks about the cluster.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClusterUses {
    /// Those that it looks for with `in`.
    pub apis: BTreeSet<String>,
    /// It uses the list in some other way.
    pub all_apis: bool,
    pub version: bool,
}

impl Uses {
    /// Each is named as in a placeholder, such as `parameters.replicas`.
    pub fn parameters_and_values(&self) -> impl Iterator<Item = String> {
        let parameters = self
            .parameters
            .iter()
            .map(|name| format!("parameters.{name}"));
        parameters.chain(self.values.iter().map(|name| format!("values.{name}")))
    }
}

pub(super) struct UnknownName {
    pub name: String,
    pub message: String,
    pub help: String,
}

fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> UnknownName {
    let known: Vec<&str> = known.into_iter().collect();
    let help = match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "declare it first".to_owned(),
        None if what == "function" => "the manual lists the functions that Fitout has".to_owned(),
        None => format!("it may use {}", known.join(", ")),
    };
    UnknownName {
        name: name.to_owned(),
        message: format!("has the unknown {what} `{name}`"),
        help,
    }
}

fn words(text: &str) -> impl Iterator<Item = (Token, bool)> {
    let (mut lexer, mut is_field) = (Lexer::new(text), false);
    std::iter::from_fn(move || {
        let token = lexer.lex();
        let found = (token, is_field);
        is_field = matches!(token.kind, TokenKind::TokDot)
            || (is_field && matches!(token.kind, TokenKind::TokQuestion));
        (!matches!(token.kind, TokenKind::TokEnd | TokenKind::TokError)).then_some(found)
    })
}

pub(super) fn unreserve(text: &str) -> String {
    let mut plain = text.to_owned();
    for (token, _) in words(text).filter(|(token, is_field)| {
        !is_field && text.get(token.start..token.end) == Some("namespace")
    }) {
        plain.replace_range(token.start..token.end, NAMESPACE);
    }
    plain
}

pub(super) fn find_word(text: &str, word: &str) -> usize {
    words(text)
        .find(|(token, _)| text.get(token.start..token.end) == Some(word))
        .map_or(0, |(token, _)| token.start)
}

impl Names<'_> {
    pub(super) fn check(&self, program: &IdedExpr) -> Result<Uses, UnknownName> {
        let mut walk = Walk {
            names: self,
            uses: Uses::default(),
            bound: Vec::new(),
        };
        walk.visit(program, 0)?;
        Ok(walk.uses)
    }
}

struct Walk<'a> {
    names: &'a Names<'a>,
    uses: Uses,
    /// The variables of the macros around the current node.
    bound: Vec<&'a str>,
}

fn literal_text(node: &IdedExpr) -> Option<&str> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

fn refused(name: &str, message: &str, help: &str) -> UnknownName {
    UnknownName {
        name: name.into(),
        message: message.into(),
        help: help.into(),
    }
}

/// Whether the node is a name such as `net.IP`.
fn spells(node: &IdedExpr, name: &str) -> bool {
    match (&node.expr, name.rsplit_once('.')) {
        (Expr::Select(select), Some((before, last))) => {
            !select.test && select.field == last && spells(&select.operand, before)
        }
        (Expr::Ident(own), None) => own == name,
        _ => false,
    }
}

fn call_of<'a>(node: &'a IdedExpr, function: &str) -> Option<&'a CallExpr> {
    match &node.expr {
        Expr::Call(call) if call.func_name == function => Some(call),
        _ => None,
    }
}

/// The call of `validate` of which this call asks only whether it has found a fault.
fn tested_validation(call: &CallExpr) -> Option<&CallExpr> {
    let is_none = |node| {
        call_of(node, "none")
            .is_some_and(|it| it.args.is_empty() && library::callee(it).0 == "optional.none")
    };
    let tested = match (call.func_name.as_str(), call.args.as_slice()) {
        ("hasValue", []) => call.target.as_deref()?,
        (operators::EQUALS | operators::NOT_EQUALS, [tested, other] | [other, tested])
            if is_none(other) =>
        {
            tested
        }
        _ => return None,
    };
    call_of(tested, "validate")
}

impl<'a> Walk<'a> {
    fn visit(&mut self, node: &'a IdedExpr, depth: usize) -> Result<(), UnknownName> {
        if depth > DEEPEST {
            return Err(refused(
                "",
                "is nested too deeply",
                "split it into several values",
            ));
        }
        if self.cluster_fact(node)? {
            return Ok(());
        }
        let children: Vec<&IdedExpr> = match &node.expr {
            Expr::Ident(name) => return self.name(name),
            Expr::Select(select)
                if self.member(&select.operand, &select.field, !select.test)? =>
            {
                Vec::new()
            }
            Expr::Select(_) if self.is_type(node) => Vec::new(),
            Expr::Select(select) => vec![&select.operand],
            Expr::Call(call) => match (call.func_name.as_str(), call.args.as_slice()) {
                (operators::OPT_SELECT | operators::OPT_INDEX | operators::INDEX, [of, key])
                    if literal_text(key)
                        .map_or(Ok(false), |key| self.member(of, key, false))? =>
                {
                    Vec::new()
                }
                (operators::IN, [flag, list])
                    if list.expr == Expr::Ident("featureFlags".into()) =>
                {
                    self.uses
                        .feature_flags
                        .extend(literal_text(flag).map(str::to_owned));
                    vec![flag, list]
                }
                _ => return self.call(call, depth + 1),
            },
            Expr::List(list) => list.elements.iter().collect(),
            Expr::Map(map) => (map.entries.iter())
                .flat_map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
                    EntryExpr::StructField(field) => vec![&field.value],
                })
                .collect(),
            Expr::Comprehension(each) => {
                self.visit(&each.iter_range, depth + 1)?;
                let parts = [&each.accu_init, &each.loop_step, &each.result];
                return self.visit_with(&[&each.iter_var, &each.accu_var], &parts, depth + 1);
            }
            Expr::Literal(_) => Vec::new(),
            Expr::Struct(message) => {
                return Err(refused(
                    &message.type_name,
                    "builds a message",
                    "write a map, as in `{'key': 1}`",
                ));
            }
            Expr::Unspecified => return Err(refused("", "is incomplete", "finish it")),
        };
        children
            .into_iter()
            .try_for_each(|child| self.visit(child, depth + 1))
    }

    /// Returns whether the node asks about the cluster, and has nothing else in it.
    fn cluster_fact(&mut self, node: &IdedExpr) -> Result<bool, UnknownName> {
        if !self.names.variables.contains(&"cluster") || self.bound.contains(&"cluster") {
            return Ok(false);
        }
        let is_cluster = |node: &IdedExpr| node.expr == Expr::Ident("cluster".into());
        let is_apis = |node: &IdedExpr| matches!(&node.expr, Expr::Select(it) if is_cluster(&it.operand) && it.field == "apis");
        let uses = &mut self.uses.cluster;
        match &node.expr {
            Expr::Call(call) => match (call.func_name.as_str(), call.args.as_slice()) {
                (operators::IN, [api, list]) if is_apis(list) && literal_text(api).is_some() => {
                    uses.apis.extend(literal_text(api).map(str::to_owned));
                }
                _ => return Ok(false),
            },
            Expr::Select(select) if is_cluster(&select.operand) => match select.field.as_str() {
                "apis" => uses.all_apis = true,
                "version" => uses.version = true,
                other => return Err(unknown("fact", other, ["apis", "version"])),
            },
            _ if is_cluster(node) => (uses.all_apis, uses.version) = (true, true),
            _ => return Ok(false),
        }
        self.uses.variables.insert("cluster".into());
        Ok(true)
    }

    /// A value that is called `net` hides the type `net.IP`.
    fn is_type(&self, node: &IdedExpr) -> bool {
        let is_hidden = |name: &str| {
            name.split('.')
                .next()
                .is_some_and(|root| self.names.values.contains(&root))
        };
        library::TYPES
            .iter()
            .any(|name| spells(node, name) && !is_hidden(name))
    }

    /// Visits the parts of a macro that see its variables.
    fn visit_with(
        &mut self,
        variables: &[&'a str],
        parts: &[&'a IdedExpr],
        depth: usize,
    ) -> Result<(), UnknownName> {
        let mut needed = ["parameters", "values", "optional"].into_iter();
        if let Some(hidden) = needed.find(|name| variables.contains(name)) {
            return Err(refused(
                hidden,
                "hides a name that expressions need",
                "give the macro's variable another name",
            ));
        }
        let outer = self.bound.len();
        self.bound.extend(variables);
        parts.iter().try_for_each(|part| self.visit(part, depth))?;
        self.bound.truncate(outer);
        Ok(())
    }

    fn call(&mut self, written: &'a CallExpr, depth: usize) -> Result<(), UnknownName> {
        let tested = tested_validation(written);
        let call = tested.unwrap_or(written);
        let (name, target) = library::callee(call);
        let functions = || library::names().chain(macros::names());
        if let Some(target) = target
            && let Err(fault) = self.visit(target, depth)
        {
            // In `hash.md5(...)` it is the function that is missing, and not a variable `hash`.
            let is_prefix =
                |known: &str| known.split_once('.').is_some_and(|it| it.0 == fault.name);
            return Err(match library::qualified_name(call) {
                Some(whole) if functions().any(is_prefix) => UnknownName {
                    name,
                    ..unknown("function", &whole, functions())
                },
                _ => fault,
            });
        }
        if name.starts_with(char::is_alphabetic) && !functions().any(|known| known == name) {
            return Err(unknown("function", &name, functions()));
        }
        if name == "validate" && tested.is_none() {
            return Err(refused(
                &name,
                "reads the messages of `validate`, which only the API server has",
                "ask whether there are any, with `.validate(...).hasValue()`",
            ));
        }
        let variables = macros::variables(call);
        let forms = match variables {
            Some(_) => None,
            None => macros::form(&name).or_else(|| library::expected_forms(call)),
        };
        if let Some(forms) = forms {
            return Err(refused(
                &call.func_name,
                &format!("calls `{name}` in a form that it does not have"),
                &format!("write {forms}"),
            ));
        }
        // Each variable puts two more levels around a macro's arguments when it is expanded.
        let variables = variables.unwrap_or_default();
        let depth = depth + 2 * variables.len();
        let parts: Vec<_> = call.args.iter().skip(variables.len()).collect();
        self.visit_with(&variables, &parts, depth)
    }

    /// Returns whether this is one parameter or one value.
    fn member(&mut self, of: &IdedExpr, key: &str, is_plain: bool) -> Result<bool, UnknownName> {
        let (what, known, used) = match &of.expr {
            Expr::Ident(name) if name == "parameters" => (
                "parameter",
                &self.names.parameters,
                &mut self.uses.parameters,
            ),
            Expr::Ident(name) if name == "values" && is_plain => {
                ("value", &self.names.values, &mut self.uses.values)
            }
            _ => return Ok(false),
        };
        if !known.contains(&key) {
            return Err(unknown(what, key, known.iter().copied()));
        }
        used.insert(key.to_owned());
        Ok(true)
    }

    fn name(&mut self, written: &str) -> Result<(), UnknownName> {
        let Names {
            variables,
            parameters,
            values,
        } = self.names;
        match if written == NAMESPACE {
            "namespace"
        } else {
            written
        } {
            _ if self.bound.contains(&written) => {}
            "parameters" => self
                .uses
                .parameters
                .extend(parameters.iter().map(ToString::to_string)),
            "values" => {
                let (message, help) = (
                    "uses `values` as a whole".into(),
                    "write `values.NAME`, and compare it with null".into(),
                );
                return Err(UnknownName {
                    name: "values".into(),
                    message,
                    help,
                });
            }
            name if variables.contains(&name) => drop(self.uses.variables.insert(name.to_owned())),
            name if values.contains(&name) => drop(self.uses.values.insert(name.to_owned())),
            name if TYPES.contains(&name) => {}
            "authorizer" => {
                return Err(refused(
                    written,
                    "uses `authorizer`, which only the API server has",
                    "check permissions in a ValidatingAdmissionPolicy",
                ));
            }
            name => {
                return Err(unknown(
                    "name",
                    name,
                    ["parameters"]
                        .iter()
                        .chain(*variables)
                        .chain(values)
                        .copied(),
                ));
            }
        }
        Ok(())
    }
}
