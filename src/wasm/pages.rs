//! The exports that only the preview and the console plugin call.

use super::{answer, answer_with_yaml};
use crate::diff::Baseline;
use crate::model::{File, Request};
use crate::pages::preview::{self, CopyList, Edits, Preview};
use crate::pages::{reword_for_cluster, switches};
use crate::{Diff, Plan};
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

fn preview_with(request: Vec<u8>, finish: fn(&mut Preview)) -> String {
    let reject = |diagnostics| Preview {
        masked: None,
        plan: Plan {
            ok: false,
            diagnostics,
            operands: Vec::new(),
            recheck_at: None,
        },
        yaml: String::new(),
    };
    let run = |request: &_| {
        let mut preview = preview::preview(request);
        finish(&mut preview);
        preview
    };
    answer_with_yaml(request, run, reject, |it| std::mem::take(&mut it.yaml))
}

#[wasm_bindgen(unchecked_return_type = "Encoded<Preview>")]
pub fn preview(request: Vec<u8>) -> String {
    preview_with(request, |_| {})
}

#[wasm_bindgen(js_name = previewInCluster, unchecked_return_type = "Encoded<Preview>")]
pub fn preview_in_cluster(request: Vec<u8>) -> String {
    preview_with(request, |preview| {
        reword_for_cluster(&mut preview.plan.diagnostics)
    })
}

thread_local! {
    /// With the page's name for it.
    static BASELINE: RefCell<Option<(String, Baseline)>> = const { RefCell::new(None) };
}

/// Takes the baseline's name, the baseline, and the edited request. The baseline may be left out; if it is not the
/// one that is kept, there is no answer.
#[wasm_bindgen(unchecked_return_type = "Encoded<Diff | null>")]
pub fn impact(request: Vec<u8>) -> String {
    let run = |(name, old, new): &(String, Option<Request>, Request)| {
        BASELINE.with_borrow_mut(|kept| {
            if let Some(old) = old {
                *kept = Some((name.clone(), Baseline::new(old)));
            }
            kept.as_ref()
                .filter(|(kept, _)| kept == name)
                .map(|(_, baseline)| preview::impact(baseline, new))
        })
    };
    answer(request, run, |diagnostics| {
        Some(Diff {
            diagnostics,
            ..Diff::default()
        })
    })
}

/// Takes the baseline and the edited request.
#[wasm_bindgen(js_name = policiesAfter, unchecked_return_type = "Encoded<OperandPlan[]>")]
pub fn policies_after(request: Vec<u8>) -> String {
    answer(
        request,
        |(old, new): &(Request, Request)| preview::policies_after(old, new).operands,
        |_| Vec::new(),
    )
}

#[wasm_bindgen(unchecked_return_type = "Encoded<Edits>")]
pub fn edits(request: Vec<u8>) -> String {
    answer(request, preview::edits, |_| Edits::default())
}

#[wasm_bindgen(js_name = copyList, unchecked_return_type = "Encoded<CopyList>")]
pub fn copy_list(request: Vec<u8>) -> String {
    answer(request, preview::copy_list, |diagnostics| CopyList {
        text: None,
        diagnostics,
    })
}

/// Takes a request, and the position of an installation in its plan.
#[wasm_bindgen(js_name = switchEffects, unchecked_return_type = "Encoded<SwitchEffect[]>")]
pub fn switch_effects(request: Vec<u8>) -> String {
    answer(
        request,
        |(request, index): &(Request, usize)| switches::switch_effects(request, *index),
        |_| Vec::new(),
    )
}

/// Takes a list of files, and the request of those that are open.
#[wasm_bindgen(js_name = openFiles, unchecked_return_type = "Encoded<OpenedFile[]>")]
pub fn open_files(request: Vec<u8>) -> String {
    answer(
        request,
        |(files, open): &(Vec<File>, Request)| preview::open_files(files, open),
        |_| Vec::new(),
    )
}

/// Takes two texts, and gives the hunks that turn the first into the second.
#[wasm_bindgen(js_name = diffTexts, unchecked_return_type = "Encoded<string>")]
pub fn diff_texts(request: Vec<u8>) -> String {
    answer(
        request,
        |(old, new): &(String, String)| crate::diff::unified(old, new),
        |_| String::new(),
    )
}
