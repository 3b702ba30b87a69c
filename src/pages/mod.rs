//! What the preview and the console plugin ask of the core, beyond a plan and a diff.

pub mod preview;
pub mod review;
pub mod switches;

use crate::diagnostic::Diagnostic;

/// The console has no flags to offer.
pub fn reword_for_cluster(diagnostics: &mut [Diagnostic]) {
    for diagnostic in diagnostics {
        diagnostic.help = diagnostic.help_in_cluster();
    }
}
