//! `--namespace-map` and `--namespace-path`.

use super::destination::Rename;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::Options;
use crate::object::{KindPath, check_namespace};

pub(super) struct PathRule<'a> {
    pub written: &'a str,
    pub fields: KindPath,
}

pub(crate) struct NamespaceRules<'a> {
    pub(super) map: Vec<Rename>,
    pub(super) paths: Vec<PathRule<'a>>,
}

impl<'a> NamespaceRules<'a> {
    /// The rules that are valid. The others are reported.
    pub fn read(options: &'a Options, faults: &mut Vec<Diagnostic>) -> Self {
        let mut rules = Self {
            map: Vec::new(),
            paths: Vec::new(),
        };
        for written in &options.namespace_map {
            faults.extend(rules.add_mapping(written));
        }
        for written in &options.namespace_path {
            match written.parse() {
                Ok(fields) => rules.paths.push(PathRule { written, fields }),
                Err(problem) => faults.push(
                    Diagnostic::error(Code::RequestInvalid, format!("`{written}` is not a namespace path: {problem}"))
                        .help("write `KIND:PATH` or `KIND/NAME:PATH`, such as `ConfigMap/settings:data.url`"),
                ),
            }
        }
        rules
    }

    fn add_mapping(&mut self, written: &str) -> Option<Diagnostic> {
        let Some((from, to)) = written.split_once('=') else {
            let fault = Diagnostic::error(
                Code::RequestInvalid,
                format!("`{written}` is not a mapping of namespaces"),
            );
            return Some(fault.help("write `OLD=NEW`"));
        };
        if let Some(fault) = check_namespace(from).or_else(|| check_namespace(to)) {
            return Some(fault);
        }
        match self.map.iter().find(|earlier| earlier.from == from) {
            Some(earlier) if earlier.to != to => {
                let message = format!("`{from}` is mapped to both `{}` and `{to}`", earlier.to);
                return Some(
                    Diagnostic::error(Code::RequestInvalid, message)
                        .help("remove one of the mappings"),
                );
            }
            Some(_) => {}
            None => self.map.push(Rename {
                from: from.into(),
                to: to.into(),
            }),
        }
        None
    }
}
