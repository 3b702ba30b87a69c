//! Signature checks for rustls-webpki, in pure Rust so that the Wasm builds with no C compiler.

use super::der::Value;
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rsa::BoxedUint;
use rustls_pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};
use sha2::{Digest, Sha256, Sha384, Sha512};

macro_rules! algorithms {
    ($($key:ident, $signature:ident, $check:expr;)+) => {
        &[$(&Algorithm { key: alg_id::$key, signature: alg_id::$signature, check: $check },)+]
    };
}

pub(super) static ALGORITHMS: &[&dyn SignatureVerificationAlgorithm] = algorithms! {
    RSA_ENCRYPTION, RSA_PKCS1_SHA256, |key, text, sig| rsa_key(key)?.pkcs1v15_verify::<Sha256>(text, sig).ok();
    RSA_ENCRYPTION, RSA_PKCS1_SHA384, |key, text, sig| rsa_key(key)?.pkcs1v15_verify::<Sha384>(text, sig).ok();
    RSA_ENCRYPTION, RSA_PKCS1_SHA512, |key, text, sig| rsa_key(key)?.pkcs1v15_verify::<Sha512>(text, sig).ok();
    RSA_ENCRYPTION, RSA_PSS_SHA256, |key, text, sig| rsa_key(key)?.pss_verify::<Sha256>(text, sig).ok();
    RSA_ENCRYPTION, RSA_PSS_SHA384, |key, text, sig| rsa_key(key)?.pss_verify::<Sha384>(text, sig).ok();
    RSA_ENCRYPTION, RSA_PSS_SHA512, |key, text, sig| rsa_key(key)?.pss_verify::<Sha512>(text, sig).ok();
    ECDSA_P256, ECDSA_SHA256, |key, text, sig| verify_p256(key, &Sha256::digest(text), sig);
    ECDSA_P256, ECDSA_SHA384, |key, text, sig| verify_p256(key, &Sha384::digest(text), sig);
    ECDSA_P256, ECDSA_SHA512, |key, text, sig| verify_p256(key, &Sha512::digest(text), sig);
    ECDSA_P384, ECDSA_SHA256, |key, text, sig| verify_p384(key, &Sha256::digest(text), sig);
    ECDSA_P384, ECDSA_SHA384, |key, text, sig| verify_p384(key, &Sha384::digest(text), sig);
    ECDSA_P384, ECDSA_SHA512, |key, text, sig| verify_p384(key, &Sha512::digest(text), sig);
};

/// Takes the public key, the signed text and the signature.
type Check = fn(&[u8], &[u8], &[u8]) -> Option<()>;

#[derive(Debug)]
struct Algorithm {
    key: AlgorithmIdentifier,
    signature: AlgorithmIdentifier,
    check: Check,
}

impl SignatureVerificationAlgorithm for Algorithm {
    fn verify_signature(
        &self,
        key: &[u8],
        text: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        (self.check)(key, text, signature).ok_or(InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.key
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.signature
    }
}

fn rsa_key(der: &[u8]) -> Option<rsa::PublicKey> {
    let mut numbers = Value::read(der)?.0.children().map(|number| {
        BoxedUint::from_be_slice_vartime(
            number.content.strip_prefix(&[0]).unwrap_or(number.content),
        )
    });
    rsa::PublicKey::new(numbers.next()?, numbers.next()?).ok()
}

fn verify_p256(key: &[u8], digest: &[u8], signature: &[u8]) -> Option<()> {
    use p256::ecdsa::{Signature, VerifyingKey};
    VerifyingKey::from_sec1_bytes(key)
        .ok()?
        .verify_prehash(digest, &Signature::from_der(signature).ok()?)
        .ok()
}

fn verify_p384(key: &[u8], digest: &[u8], signature: &[u8]) -> Option<()> {
    use p384::ecdsa::{Signature, VerifyingKey};
    VerifyingKey::from_sec1_bytes(key)
        .ok()?
        .verify_prehash(digest, &Signature::from_der(signature).ok()?)
        .ok()
}
