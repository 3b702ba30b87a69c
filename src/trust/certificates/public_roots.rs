//! Mozilla's public roots, and how to tell such a set from private CAs.

use super::certificate::Certificate;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use std::cell::{Cell, OnceCell};
use std::collections::HashSet;
use std::rc::Rc;

/// Every set of public roots holds most of these.
const WELL_KNOWN: &[&str] = &[
    "8ecde6884f3d87b1125ba31ac3fcb13d7016de7f57cc904fe1cb97c6ae98196e", // Amazon Root CA 1
    "cb3ccbb76031e5e0138f8dd39a23f9de47ffc35e43c1144cea27d46a5ab1cb5f", // DigiCert Global Root G2
    "31ad6648f8104138c738f39ea4320133393e3a18cc02296ef97c2ac9ef6731d0", // DigiCert Global Root G3
    "cbb522d7b7f127ad6a0113865bdf1cd4102e7d0759af635a7cf4720dc963c53b", // GlobalSign Root CA - R3
    "2cabeafe37d06ca22aba7391c0033d25982952c453647349763a3ab5ad6ccf69", // GlobalSign Root CA - R6
    "45140b3247eb9cc8c5b4f0d7b53091f73292089e6e5a63e2749dd3aca9198eda", // Go Daddy Root Certificate Authority - G2
    "d947432abde7b7fa90fc2e6b59101b1280e0e1c7e4e40fa3c6887fff57a7f4cf", // GTS Root R1
    "349dfa4058c5e263123b398ae795573c4e1313c83fe68f93556cd5e8031b3c7d", // GTS Root R4
    "96bcec06264976f37460779acf28c5a7cfe8a3c0aae11a8ffcee05c0bddf08c6", // ISRG Root X1
    "69729b8e15a86efc177a57afb7171dfc64add28c2fca8cf1507e34453ccb1470", // ISRG Root X2
    "c741f70f4b2a8d88bf2e71c14122ef53ef10eba0cfa5e64cfa20f418853073e0", // Microsoft RSA Root Certificate Authority 2017
    "4ff460d54b9c86dabfbcfc5712e0400d2bed3fbc4d4fbdaa86e06adcd2a9ad7a", // USERTrust ECC Certification Authority
    "e793c9b02fd8aa13e21c31228accb08119643b749c898964b1746d46c3d4cbd2", // USERTrust RSA Certification Authority
];

/// The organizations whose roots Mozilla has dropped, and which older sets still hold.
#[rustfmt::skip]
const RETIRED: &[&str] = &[
    "AC Camerfirma S.A.", "AffirmTrust", "Agencia Catalana de Certificacio (NIF Q-0801176-I)", "Baltimore",
    "Buypass AS-983163327", "Chunghwa Telecom Co., Ltd.", "Comodo CA Limited", "CommScope", "Cybertrust, Inc",
    "Dhimyotis", "Digital Signature Trust Co.", "E-Tugra EBG A.S.",
    "E-Tuğra EBG Bilişim Teknolojileri ve Hizmetleri A.Ş.", "Entrust, Inc.", "Entrust.net", "Firmaprofesional SA",
    "GeoTrust Inc.", "Japan Certification Services, Inc.", "Network Solutions L.L.C.", "SECOM Trust.net",
    "SecureTrust Corporation", "Sonera", "Staat der Nederlanden", "TeliaSonera", "The Go Daddy Group, Inc.",
    "TrustCor Systems S. de R.L.", "Trustis Limited", "Trustwave Holdings, Inc.", "VeriSign, Inc.",
    "XRamp Security Services Inc", "certSIGN", "e-commerce monitoring GmbH", "eMudhra Inc",
];

thread_local! {
    static MOZILLA: OnceCell<Rc<[Rc<Certificate>]>> = const { OnceCell::new() };
    static WAS_MISSED: Cell<bool> = const { Cell::new(false) };
}

/// `None` in the .wasm, until its host has supplied them.
pub(in crate::trust) fn mozilla() -> Option<Rc<[Rc<Certificate>]>> {
    #[cfg(not(feature = "wasm"))]
    supply_public_roots(include_str!(concat!(env!("OUT_DIR"), "/public-roots.txt")));
    let roots = MOZILLA.with(|roots| roots.get().cloned());
    WAS_MISSED.set(roots.is_none());
    roots
}

/// Takes the file that the build has written. They are the same for every request, so results stay reproducible.
pub(crate) fn supply_public_roots(text: &str) {
    MOZILLA.with(|roots| _ = roots.get_or_init(|| decode(text).into()));
}

/// Whether the last call has needed them in vain, and so must be made again.
#[cfg(feature = "wasm")]
pub(crate) fn lacked_public_roots() -> bool {
    WAS_MISSED.take()
}

/// Each line is one certificate, in base64.
pub(in crate::trust) fn decode(text: &str) -> Vec<Rc<Certificate>> {
    let parse = |line| Certificate::parse(&STANDARD.decode(line).ok()?);
    text.lines().filter_map(parse).map(Rc::new).collect()
}

pub(in crate::trust) fn encode(roots: &[Rc<Certificate>]) -> String {
    roots
        .iter()
        .map(|it| STANDARD.encode(&it.der) + "\n")
        .collect()
}

pub(super) fn is_well_known(sha256: &str) -> bool {
    WELL_KNOWN.contains(&sha256)
}

/// A few public roots that someone has picked are not a set.
pub(in crate::trust) fn has_public_set(certificates: &[Rc<Certificate>]) -> bool {
    certificates
        .iter()
        .filter(|it| is_well_known(&it.sha256))
        .count()
        > WELL_KNOWN.len() / 2
}

/// The public roots, and then the rest. Private CAs are often appended to a set, so each is judged by its organization.
pub(super) fn partition(
    certificates: &[Rc<Certificate>],
) -> (Vec<&Certificate>, Vec<&Certificate>) {
    let mozilla = has_public_set(certificates).then(mozilla).flatten();
    let known: HashSet<&str> = (mozilla.iter().flat_map(|roots| roots.iter()))
        .flat_map(|it| [&*it.sha256, &it.organization])
        .filter(|it| !it.is_empty())
        .collect();
    certificates.iter().map(Rc::as_ref).partition(|it| {
        let is_of_public_ca =
            known.contains(&*it.organization) || RETIRED.contains(&&*it.organization);
        mozilla.is_some() && (known.contains(&*it.sha256) || it.is_self_issued() && is_of_public_ca)
    })
}
