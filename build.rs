//! Lets tests that need the corpus show as ignored without it, rather than pass.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(fitout_corpus)");
    println!("cargo::rerun-if-env-changed=FITOUT_CORPUS");
    if std::env::var_os("FITOUT_CORPUS").is_some_and(|path| !path.is_empty()) {
        println!("cargo::rustc-cfg=fitout_corpus");
    }
}
