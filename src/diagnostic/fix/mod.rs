//! How to fix a fault, as data. A command line takes a flag where a cluster takes a key, so each words it itself.

mod cluster;
mod command_line;

/// What to set or do, with the values that it takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fix {
    /// It names no flag, and so reads the same everywhere.
    Advice(String),
    /// A flag that has no counterpart in a cluster, after any advice that holds everywhere.
    Flag {
        advice: Option<String>,
        text: String,
    },
    /// What is near to that which was written, such as "the kind `Pod`".
    DidYouMean(String),

    SetVersion,
    GivePackage,
    AwaitUpgrade,
    SetPlatform {
        known: String,
    },
    RenameObject,
    CreateObject,

    AddToCatalogue,
    BindContainer,
    AllowUnusedOverride,
    RemoveOverride,
    /// For an override that no pod of a PodPolicy runs.
    MatchPodImage {
        near: Option<String>,
    },
    AddDigestField,
    IgnoreImage {
        image: String,
    },
    DeclareImage {
        path: String,
        /// Such as "a whole image".
        what: &'static str,
    },
    SetRegistryByHand {
        path: String,
    },
    /// What to say of all the things that may lead to more images.
    CompleteList {
        /// Such as `quay.io/team/db:TAG`.
        examples: Vec<String>,
        /// Those of the suspects that may be images.
        declarable: Vec<String>,
        ignorable: Vec<String>,
    },
    /// As `CompleteList`, for one thing that is no suspect.
    ListExtraImage {
        example: String,
        path: String,
    },
    NameImage {
        path: String,
    },
    MoveChart {
        path: String,
    },
    RedirectOnNodes,
    AddMirror,
    NamePullSecret,
    GiveAccount,

    UseAllowedNamespace {
        patterns: Vec<String>,
    },
    ChooseHomeNamespace {
        other: String,
    },
    ConfirmHomeNamespace {
        home: String,
        target: String,
    },
    MoveNamespace {
        from: String,
        to: String,
    },
    MoveAccount {
        from: String,
        to: String,
    },
    MoveMentions {
        paths: Vec<String>,
        to: String,
        has_placeholder: bool,
    },
    ReissueCertificate {
        namespace: String,
    },

    CreateCaSource,
    AllowExpiredCa,
    AllowExpiredPublicRoots,
    GiveClusterCa,
    RenameBundle,

    SetProxy,
    GiveClusterProxy,
    AllowUnusedProxy,
    SetProxyInResource,
}

impl From<&str> for Fix {
    fn from(advice: &str) -> Self {
        Self::Advice(advice.into())
    }
}
