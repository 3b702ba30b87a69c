//! Certificates and keys, made afresh by OpenSSL.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use std::path::PathBuf;
use std::process::{Command, Output};

pub const P256: &str = "ec -pkeyopt ec_paramgen_curve:P-256";
pub const P384: &str = "ec -pkeyopt ec_paramgen_curve:P-384";
pub const RSA: &str = "rsa:2048";
pub const CA: &str = "basicConstraints=critical,CA:TRUE\nkeyUsage=critical,keyCertSign,cRLSign";
pub const SERVER: &str = "basicConstraints=CA:FALSE\nextendedKeyUsage=serverAuth\nsubjectAltName=DNS:app.example,IP:127.0.0.1";

/// What to put in a certificate. Dates are `YYYYMMDD`.
#[derive(Clone, Copy)]
pub struct Spec<'a> {
    /// Default: the file's name.
    pub common_name: Option<&'a str>,
    /// The name of another certificate. Default: itself.
    pub issuer: Option<&'a str>,
    pub key: &'a str,
    pub extensions: &'a str,
    pub from: &'a str,
    pub until: &'a str,
    /// More arguments for `openssl ca`.
    pub signing: &'a str,
}

pub const ROOT: Spec = Spec {
    common_name: None,
    issuer: None,
    key: P256,
    extensions: CA,
    from: "20200101",
    until: "20900101",
    signing: "",
};

pub struct Pki(tempfile::TempDir);

impl Pki {
    pub fn new() -> Self {
        let pki = Self(tempfile::tempdir().unwrap());
        pki.write("index", "");
        pki.write(
            "ca.cnf",
            "[ca]\ndefault_ca=own\n[own]\ndatabase=index\nnew_certs_dir=.\nrand_serial=yes\nunique_subject=no\n\
             default_md=sha256\npolicy=any\n[any]\ncommonName=supplied\n",
        );
        pki
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// A command that runs in the folder. Its words are split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let program = words.next().unwrap();
        let mut command = Command::new(if program == "fitout" {
            env!("CARGO_BIN_EXE_fitout")
        } else {
            program
        });
        command.args(words).current_dir(self.0.path());
        command
    }

    pub fn try_run(&self, line: &str) -> Output {
        self.command(line)
            .output()
            .unwrap_or_else(|error| panic!("{line}: {error}"))
    }

    pub fn run(&self, line: &str) -> Vec<u8> {
        let output = self.try_run(line);
        assert!(
            output.status.success(),
            "{line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }

    pub fn text(&self, line: &str) -> String {
        String::from_utf8(self.run(line)).unwrap()
    }

    pub fn root(&self, name: &str) -> String {
        self.issue(name, ROOT)
    }

    /// Writes `NAME.pem` and `NAME.key`, and returns the certificate.
    pub fn issue(&self, name: &str, spec: Spec) -> String {
        let Spec {
            key,
            from,
            until,
            signing,
            ..
        } = spec;
        let mut request = self.command(&format!(
            "openssl req -new -utf8 -nodes -newkey {key} -keyout {name}.key -out csr"
        ));
        let made = request
            .args([
                "-subj",
                &format!("/CN={}", spec.common_name.unwrap_or(name)),
            ])
            .output()
            .unwrap();
        assert!(
            made.status.success(),
            "{}",
            String::from_utf8_lossy(&made.stderr)
        );
        self.write("extensions", spec.extensions);
        let signer = match spec.issuer {
            Some(issuer) => format!("-cert {issuer}.pem -keyfile {issuer}.key"),
            None => format!("-selfsign -keyfile {name}.key"),
        };
        self.run(&format!(
            "openssl ca -batch -notext -config ca.cnf -extfile extensions -in csr -out {name}.pem \
             -startdate {from}000000Z -enddate {until}000000Z {signer} {signing}"
        ));
        self.read(&format!("{name}.pem"))
    }
}

pub fn armour(label: &str, der: &[u8]) -> String {
    let lines: String = der
        .chunks(48)
        .map(|line| STANDARD.encode(line) + "\n")
        .collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}

pub fn body(pem: &str) -> impl Iterator<Item = &str> {
    pem.lines().filter(|line| !line.starts_with("-----"))
}

pub fn der(pem: &str) -> Vec<u8> {
    STANDARD.decode(body(pem).collect::<String>()).unwrap()
}

/// Certificates that differ only in the end of their signature, which nothing checks in a root.
pub fn copies(pem: &str, count: u16) -> String {
    let der = der(pem);
    (0..count)
        .map(|serial| {
            armour(
                "CERTIFICATE",
                &[&der[..der.len() - 2], &serial.to_be_bytes()].concat(),
            )
        })
        .collect()
}

pub fn prefixed(text: &str, prefix: &str) -> String {
    text.lines()
        .map(|line| format!("{prefix}{line}\n"))
        .collect()
}

pub fn system_roots() -> String {
    let known = [
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/cert.pem",
    ];
    known
        .iter()
        .find_map(|path| std::fs::read_to_string(path).ok())
        .expect("the system has public roots")
}
