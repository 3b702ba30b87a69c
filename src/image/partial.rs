//! Fields that hold only the start of an image. A mirror changes just that start, so it needs no more.

use super::Rules;
use super::search::{ANY_NAME, Extent, ImageField};
use crate::diagnostic::{Diagnostic, Locate, Severity};
use crate::model::ImagePrefix;
use crate::object::Reference;

impl Rules {
    pub(super) fn decide_partial(
        &self,
        field: &ImageField,
        object: &str,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<ImagePrefix> {
        let (written, mut own_faults) = (field.reference()?, Vec::new());
        let mut image = written.clone();
        if !field.is_never_pulled {
            image = self
                .mirror(&written, &mut Vec::new(), &mut own_faults)
                .unwrap_or(image);
            let (_, fault) = self.policy.check(&image, self.mirrors.hold(&image));
            own_faults.extend(fault.map(|mut fault| {
                // What the software makes of it may be allowed, although not all under it is.
                if !self.policy.is_disconnected() {
                    fault.severity = Severity::Warning;
                }
                fault.at(&field.located)
            }));
        }
        faults.extend(own_faults.into_iter().map(|fault| Diagnostic {
            message: fault.message.replace(ANY_NAME, "/..."),
            ..fault
        }));
        Some(ImagePrefix {
            object: object.into(),
            path: field.path.to_string(),
            variable: field.variable.as_ref().map(ToString::to_string),
            from: field.text().into(),
            to: written_form(&image, field.extent).into(),
            at: field.located.location(),
        })
    }
}

fn written_form(image: &Reference, extent: Extent) -> &str {
    let prefix = image.as_str().strip_suffix(ANY_NAME);
    match prefix {
        Some(prefix) if extent == Extent::Prefix => prefix,
        _ => image.as_str(),
    }
}
