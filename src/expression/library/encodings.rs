//! Base64, JSON, YAML and SHA-256. Kubernetes has none of them.

use super::function::{
    ANY, BYTES, Function, Operands, Outcome, STRING, charge, charge_text, global, string,
};
use crate::expression::{convert, meter};
use crate::yaml::{Source, read_value};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cel::common::types::CelBytes;
use sha2::{Digest, Sha256};

/// A control character takes six bytes in JSON.
const LONGEST_ESCAPE: u64 = 6;

pub(super) const FUNCTIONS: &[Function] = &[
    global("base64.encode", &[BYTES], encode_base64),
    global("base64.encode", &[STRING], encode_base64),
    global("base64.decode", &[STRING], decode_base64),
    global("json.encode", &[ANY], |it| {
        charge(LONGEST_ESCAPE * meter::size(it.any(0)?))?;
        string(convert::to_json(it.any(0)?)?.to_string())
    }),
    global("json.decode", &[STRING], |it| {
        // Two bytes can hold an item. The parser itself refuses more than 128 levels.
        charge(it.text(0).len() as u64 / 2)?;
        let json = serde_json::from_str(it.text(0)).map_err(|error| error.to_string())?;
        Ok(convert::to_cel(&json))
    }),
    global("yaml.decode", &[STRING], decode_yaml),
    global("hash.sha256", &[BYTES], sha256),
    global("hash.sha256", &[STRING], sha256),
];

fn encode_base64<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    charge_text(2, it.bytes(0).len())?;
    string(STANDARD.encode(it.bytes(0)))
}

/// Line breaks are skipped, and the padding may be left out.
fn decode_base64<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let mut text = it.bytes(0).to_vec();
    text.retain(|byte| !b"\r\n".contains(byte));
    if !text.ends_with(b"=") {
        text.resize(text.len().next_multiple_of(4), b'=');
    }
    let bytes = STANDARD.decode(text).or(Err("the text is not base64"))?;
    Ok(Box::new(CelBytes::from(bytes)))
}

fn decode_yaml<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    charge(it.text(0).len() as u64 / 2)?;
    let mut faults = Vec::new();
    let value = read_value(&Source::new("", it.text(0)), &mut faults);
    if let Some(fault) = faults.into_iter().find(|it| it.is_error()) {
        return Err(format!("the text is not YAML: {}", fault.message));
    }
    // Aliases can make it much larger than its text.
    let value = convert::to_cel(&value.node.to_json());
    charge(meter::size(&*value))?;
    Ok(value)
}

fn sha256<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    string(base16ct::lower::encode_string(&Sha256::digest(it.bytes(0))))
}
