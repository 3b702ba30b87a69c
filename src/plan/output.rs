//! The objects that a run prints.

use super::run::{Run, apply_strictness};
use crate::diagnostic::{Code, Diagnostic, shell_quoted};
use crate::input::Inputs;
use crate::model::{Options, Request};
use crate::object::{Context, Lookup, Object};

impl Run {
    pub fn for_output(inputs: &Inputs, request: &Request) -> Self {
        let mut run = Self::new(inputs, request);
        run.leave_out_generated(&inputs.context, &request.options);
        run
    }

    /// Only the controller can generate a Secret's values, and applying the Secret without them could remove them.
    pub fn leave_out_generated(&mut self, context: &Context, options: &Options) {
        let mut warnings = Vec::new();
        for fitted in &mut self.operands {
            let is_generated = |object: &mut Object| !object.generated_keys().is_empty();
            for secret in fitted.objects.extract_if(.., is_generated) {
                if !matches!(context.get_near(&secret.id()), Lookup::Found(_)) {
                    warnings.push(how_to_create(&secret));
                }
            }
        }
        self.diagnostics.extend(apply_strictness(warnings, options));
    }
}

/// The values of its other keys may be secret too, so they are not shown.
fn how_to_create(secret: &Object) -> Diagnostic {
    let mut command = format!(
        "kubectl create secret generic {}",
        shell_quoted(secret.name())
    );
    for (flag, value) in [
        ("-n", secret.namespace()),
        ("--type", secret.root.str_at(&["type"]).unwrap_or_default()),
    ] {
        if !value.is_empty() {
            command += &format!(" {flag} {}", shell_quoted(value));
        }
    }
    for key in secret.generated_keys() {
        command += &format!(" --from-literal={key}=\"$(openssl rand -hex 16)\"");
    }
    let others = ["data", "stringData"].map(|field| secret.root.entries_at(&[field]));
    let mut remark = "";
    for entry in others.into_iter().flatten() {
        command += &format!(" --from-literal={}=VALUE", shell_quoted(&entry.key));
        remark = ", with the manifest's value for each VALUE";
    }
    let message = format!(
        "{} is left out, as only the controller can generate its values",
        secret.id().label()
    );
    Diagnostic::warning(Code::SecretNotGenerated, message)
        .help(format!("create it once{remark}: `{command}`"))
        .at(&secret.located())
}
