//! Certificate files on their own, under the same `strict` and `allow` as a plan.

use crate::diagnostic::has_errors;
use crate::input::check_options;
use crate::model::{InspectRequest, Inspection, Options};
use crate::plan::apply_strictness;

/// Gives a verdict for every block of the files, and the bundle that they make.
///
/// ```
/// use fitout::{Code, File, InspectRequest, inspect_certificates};
///
/// let cut_off = File::new("ca.pem", "-----BEGIN CERTIFICATE-----\nMIIB\n");
/// let inspection = inspect_certificates(&InspectRequest::new(vec![cut_off]));
/// assert_eq!(inspection.diagnostics[0].code, Code::CaBlockInvalid);
/// ```
pub fn inspect_certificates(request: &InspectRequest) -> Inspection {
    let options = Options {
        strict: request.strict,
        allow: request.allow.clone(),
        ..Options::default()
    };
    let inspection = crate::trust::inspect(request);
    let diagnostics = apply_strictness(
        [check_options(&options), inspection.diagnostics].concat(),
        &options,
    );
    let ok = !has_errors(&diagnostics);
    Inspection {
        ok,
        diagnostics,
        pem: if ok { inspection.pem } else { String::new() },
        ..inspection
    }
}
