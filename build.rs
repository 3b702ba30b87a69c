//! Writes Mozilla's public roots to one file. The command line includes it, and the npm package ships it beside the .wasm.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let roots = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter();
    let lines: String = roots.map(|der| STANDARD.encode(der) + "\n").collect();
    let file = Path::new(&std::env::var("OUT_DIR")?).join("public-roots.txt");
    Ok(std::fs::write(file, lines)?)
}
