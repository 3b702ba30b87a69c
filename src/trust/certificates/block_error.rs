//! Why a block gives no certificate. An error never holds the block's bytes, as they may be a private key.

use super::limits::{MAX_CERTIFICATES, MAX_SOURCE_BYTES};
use crate::diagnostic::Code;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(in crate::trust) enum BlockError {
    #[error("a private key")]
    PrivateKey,
    #[error("a commented-out block")]
    CommentedOut,
    #[error("a block that is cut off before its END line")]
    CutOff,
    #[error("base64 whose BEGIN line is missing or damaged")]
    NoBeginLine,
    #[error("a block with other text before BEGIN on the same line")]
    TextBefore,
    #[error("a block with `\\n` in place of line breaks")]
    EscapedNewlines,
    #[error("a block with header lines or other text inside it")]
    Headers,
    #[error("a block whose base64 is damaged")]
    Base64,
    #[error("a block that is not an X.509 certificate")]
    NotX509,
    #[error("a `{0}` block, which is not a certificate")]
    Label(String),
    #[error("binary data that is not a certificate")]
    Binary,
    #[error("a block that was appended to UTF-16 text in another encoding")]
    MixedEncodings,
    #[error("a `binaryData` value that is not base64")]
    BinaryDataNotBase64,
    #[error("text with no certificate in it")]
    NoCertificate,
    #[error("PKCS#7 data with no certificate in it")]
    EmptyPkcs7,
    #[error("{name}, which Fitout does not read")]
    Format {
        name: &'static str,
        convert: &'static str,
    },
    #[error("{0} bytes, and the limit for one source is {limit}", limit = MAX_SOURCE_BYTES)]
    TooLong(usize),
    #[error("{0} blocks, and a bundle may hold {limit} certificates", limit = MAX_CERTIFICATES)]
    TooManyBlocks(usize),
}

impl BlockError {
    pub fn code(&self) -> Code {
        match self {
            Self::PrivateKey => Code::CaPrivateKey,
            Self::CommentedOut => Code::CaCommentedOut,
            Self::Format { .. } => Code::CaFormatUnsupported,
            Self::TooLong(_) => Code::CaBundleTooLarge,
            Self::TooManyBlocks(_) => Code::CaTooManyCertificates,
            _ => Code::CaBlockInvalid,
        }
    }

    pub fn help(&self) -> String {
        match self {
            Self::PrivateKey => "remove the key, and replace it if others could read this source",
            Self::CommentedOut => "it is not trusted; delete it, or remove the `#` signs to trust it",
            Self::TextBefore => "start `-----BEGIN` on a line of its own; in YAML, write the value as a `|` block",
            Self::EscapedNewlines => "write real line breaks: printf '%b' \"$(cat FILE)\"",
            Self::BinaryDataNotBase64 => "put PEM text under `data`",
            Self::Headers => "leave only base64 between the BEGIN and END lines",
            Self::Label(_) | Self::EmptyPkcs7 => "remove it, and give the certificate of the CA itself",
            Self::MixedEncodings => "save each file as UTF-8 before you join them",
            Self::Binary => {
                "give certificates as PEM in UTF-8, DER or PKCS#7, one format in a file; UTF-16 needs a byte order mark"
            }
            Self::NoCertificate => {
                "give certificates as PEM (-----BEGIN CERTIFICATE-----), DER or PKCS#7, one format in a file"
            }
            Self::Format { convert, .. } => return format!("convert it with: {convert}"),
            Self::TooLong(_) | Self::TooManyBlocks(_) => "give only the CAs that these workloads need",
            Self::CutOff | Self::NoBeginLine | Self::Base64 | Self::NotX509 => {
                "copy the certificate again, from -----BEGIN CERTIFICATE----- to -----END CERTIFICATE-----"
            }
        }
        .to_owned()
    }
}
