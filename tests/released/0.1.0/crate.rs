// Written by record.js.
released! { use {
    BundleSummary, Capabilities, CapabilityChange, CapabilityState, Cause, CertificateChange, CertificateChanges,
    CertificateReport, Code, Diagnostic, Diff, DiffRequest, Distrust, Excluded, File, Hold, ImageChange, ImageDecision,
    ImagePlace, ImageRule, ImageStep, InspectRequest, Inspection, Location, NamespaceMove, ObjectDiff, OperandPlan,
    Options, Outcome, OverrideChange, OverrideTurn, PendingWorkload, Plan, PlannedObject, Rendered, Request, Restart,
    Server, SettingDecision, Severity, Suspect, Verdict, Verification, diff, inspect_certificates, pack, plan, render,
}}
released! { struct BundleSummary: Clone, Debug, PartialEq, Serialize {
    sha256: String, count: usize, bytes: usize, expired: usize, public_roots: bool, next_expiry: Option<String>,
    next_expiry_subject: Option<String>, config_map: Option<String>, workloads: Vec<String>, variables: Vec<String>,
}}
released! { struct Capabilities: Clone, Debug, Default, PartialEq, Serialize {
    enabled: Vec<String>, implicit: Vec<String>, known: Vec<CapabilityState>,
}}
released! { struct CapabilityChange: Clone, Debug, PartialEq, Serialize {
    name: String, enabled: bool, implicit: bool, reason: String, operands: Vec<String>,
}}
released! { struct CapabilityState: Clone, Debug, PartialEq, Serialize {
    name: String, enabled: bool, switchable: bool, requires: Vec<String>, reason: String, objects: Vec<String>,
}}
released! { enum Cause: Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize {
    Image, CaBundle, Settings, Template,
}}
released! { struct CertificateChange: Clone, Debug, PartialEq, Serialize {
    sha256: String, subject: String, not_after: String, operands: Vec<String>,
}}
released! { struct CertificateChanges: Clone, Debug, Default, PartialEq, Serialize {
    gained: Vec<CertificateChange>, lost: Vec<CertificateChange>,
}}
released! { struct CertificateReport: Clone, Debug, PartialEq, Serialize {
    verdict: Verdict, included: bool, reason: Option<String>, sha256: Option<Arc<str>>, subject: Option<Arc<str>>,
    issuer: Option<Arc<str>>, not_before: Option<Arc<str>>, not_after: Option<Arc<str>>, key_type: Option<Arc<str>>,
    source: Arc<str>, key: Option<Arc<str>>, value_line: Option<u32>, optional: bool, at: Location,
}}
released! { struct Diagnostic: Clone, Debug, PartialEq, Eq, Hash, Serialize {
    code: Code, severity: Severity, message: String, help: Option<String>, at: Location, operand: Option<String>,
    source_line: Option<String>,
}}
released! { struct Diff: Clone, Debug, Default, PartialEq, Serialize {
    ok: bool, diagnostics: Vec<Diagnostic>, added: Vec<String>, removed: Vec<String>, spared: Vec<String>,
    changed: Vec<ObjectDiff>, contents: Vec<ObjectDiff>, restarts: Vec<Restart>, pending: Vec<PendingWorkload>,
    blocked: Vec<String>, images: Vec<ImageChange>, overrides: Vec<OverrideChange>,
    capabilities: Vec<CapabilityChange>, certificates: CertificateChanges,
}}
released! { struct DiffRequest: Clone, Debug, Default, DeserializeOwned {
    old: Request, new: Request,
}}
released! { enum Distrust: Clone, Copy, Debug, PartialEq, Eq, Serialize {
    Expired, NotYetValid, WrongHost, UnknownRoot, MissingIssuer, BadSignature, Invalid, Unsupported,
}}
released! { struct Excluded: Clone, Debug, PartialEq, Serialize {
    id: String, reason: String, capabilities: Vec<String>, at: Location,
}}
released! { exhaustive struct File: Clone, Debug, Default, PartialEq, Eq, DeserializeOwned {
    path: String, content: Vec<u8>,
}}
released! { enum Hold: Clone, Copy, Debug, PartialEq, Eq, Serialize {
    Paused, OnDelete, Partition, NoTrigger, NextRun, Immutable, CreateOnly, SameTemplate, UnknownKind,
}}
released! { struct ImageChange: Clone, Debug, PartialEq, Serialize {
    object: String, container: String, variable: Option<String>, from: String, to: String, reason: String,
}}
released! { struct ImageDecision: Clone, Debug, PartialEq, Serialize {
    object: String, container: String, place: ImagePlace, variable: Option<String>, name: Option<String>, from: String,
    to: String, steps: Vec<ImageStep>, pull_order: Vec<String>,
}}
released! { enum ImagePlace: Clone, Copy, Debug, PartialEq, Eq, Serialize {
    Container, InitContainer, EphemeralContainer, Volume, Variable, RelatedImage,
}}
released! { enum ImageRule: Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize {
    Manifest, Default, Override, ScopedOverride, Pin, Mirror,
}}
released! { struct ImageStep: Clone, Debug, PartialEq, Serialize {
    rule: ImageRule, outcome: Outcome, image: String, reason: String, at: Location,
}}
released! { struct InspectRequest: Clone, Debug, Default, DeserializeOwned {
    files: Vec<File>, now: Option<String>, optional: bool, drop_expired: bool, strict: bool, allow: Vec<String>,
    verify: Option<Server>,
}}
released! { struct Inspection: Clone, Debug, Default, PartialEq, Serialize {
    ok: bool, diagnostics: Vec<Diagnostic>, certificates: Vec<CertificateReport>, pem: String,
    bundle: Option<BundleSummary>, verification: Option<Verification>, recheck_at: Option<String>,
}}
released! { struct Location: Clone, Debug, Default, PartialEq, Eq, Hash, Serialize {
    file: Option<String>, line: Option<u32>, column: Option<u32>,
}}
released! { struct NamespaceMove: Clone, Debug, PartialEq, Serialize {
    from: Vec<String>, to: String,
}}
released! { struct ObjectDiff: Clone, Debug, PartialEq, Serialize {
    id: String, diff: String,
}}
released! { struct OperandPlan: Clone, Debug, Default, PartialEq, Serialize {
    name: String, namespace: String, blueprint: String, blocked: bool, version: Option<String>,
    platform: Option<String>, moved: Option<NamespaceMove>, objects: Vec<PlannedObject>, deletions: Vec<PlannedObject>,
    excluded: Vec<Excluded>, images: Vec<ImageDecision>, suspects: Vec<Suspect>, capabilities: Capabilities,
    settings: Vec<SettingDecision>, certificates: Vec<CertificateReport>, bundle: Option<BundleSummary>,
}}
released! { struct Options: Clone, Debug, Default, DeserializeOwned {
    plain: bool, namespace: Option<String>, from_namespace: Vec<String>, name: Option<String>, operand: Option<String>,
    system_namespace: Option<String>, release: Option<String>, images: Option<File>, bind: Vec<String>,
    image_env: Vec<String>, overrides: Option<File>, mirror: Vec<String>, disconnected: bool, platform: Option<String>,
    baseline: Option<String>, enable: Vec<String>, disable: Vec<String>, profile: Option<String>,
    feature_set: Option<String>, feature_gate: Vec<String>, major_version: Option<u32>,
    exclude_identifier: Option<String>, ca_bundle: Vec<File>, optional_ca_bundle: Vec<File>,
    trust_clients: Vec<String>, private_only: bool, strict: bool, allow: Vec<String>,
}}
released! { enum Outcome: Clone, Copy, Debug, PartialEq, Eq, Serialize {
    Won, Lost, Lapsed, Pending, Applied,
}}
released! { struct OverrideChange: Clone, Debug, PartialEq, Serialize {
    change: OverrideTurn, image: String, reason: String, objects: Vec<String>, at: Location,
}}
released! { enum OverrideTurn: Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize {
    Lapses, Ends, Begins,
}}
released! { struct PendingWorkload: Clone, Debug, PartialEq, Serialize {
    id: String, causes: Vec<Cause>, fields: Vec<String>, hold: Hold, reason: String,
}}
released! { struct Plan: Clone, Debug, PartialEq, Serialize {
    ok: bool, diagnostics: Vec<Diagnostic>, operands: Vec<OperandPlan>, recheck_at: Option<String>,
}}
released! { struct PlannedObject: Clone, Debug, PartialEq, Serialize {
    id: String, api_version: String, create_only: bool, at: Location,
}}
released! { struct Rendered: Clone, Debug, PartialEq, Serialize {
    ok: bool, yaml: String, diagnostics: Vec<Diagnostic>,
}}
released! { struct Request: Clone, Debug, Default, DeserializeOwned {
    files: Vec<File>, context: Vec<File>, unreadable: Vec<String>, options: Options, now: Option<String>,
}}
released! { struct Restart: Clone, Debug, PartialEq, Serialize {
    id: String, causes: Vec<Cause>, fields: Vec<String>, caveat: Option<String>,
}}
released! { struct Server: Clone, Debug, DeserializeOwned {
    chain: File, host: String,
}}
released! { struct SettingDecision: Clone, Debug, PartialEq, Serialize {
    object: String, key: String, source: String, at: Location,
}}
released! { exhaustive enum Severity: Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize {
    Error, Warning, Note,
}}
released! { struct Suspect: Clone, Debug, PartialEq, Serialize {
    object: String, path: String, image: String, at: Location,
}}
released! { enum Verdict: Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize {
    Kept, Repaired, NotACa, WeakKey, NotYetValid, Expiring, Expired, Duplicate, Refused,
}}
released! { struct Verification: Clone, Debug, PartialEq, Serialize {
    trusted: bool, host: String, reason: Option<Distrust>, path: Vec<String>,
}}
released! { codes {
    InputEmpty = "input-empty", FileEncoding = "file-encoding", LimitExceeded = "limit-exceeded",
    YamlSyntax = "yaml-syntax", YamlValue = "yaml-value", YamlDuplicateKey = "yaml-duplicate-key",
    YamlKeyChanged = "yaml-key-changed", YamlLateMerge = "yaml-late-merge", ObjectInvalid = "object-invalid",
    ObjectDuplicate = "object-duplicate", ContextIgnored = "context-ignored", ContextReplaced = "context-replaced",
    ObjectUnreadable = "object-unreadable", RequestInvalid = "request-invalid", FieldUnknown = "field-unknown",
    FieldType = "field-type", FieldMissing = "field-missing", FieldInvalid = "field-invalid",
    FieldUnread = "field-unread", FileMissing = "file-missing", BlueprintMissing = "blueprint-missing",
    OperandMissing = "operand-missing", OperandConflict = "operand-conflict",
    NamespaceNotAllowed = "namespace-not-allowed", ScopeExceeded = "scope-exceeded",
    ParameterUnknown = "parameter-unknown", ParameterInvalid = "parameter-invalid",
    PlaceholderInvalid = "placeholder-invalid", PlaceholderNotText = "placeholder-not-text",
    PlaceholderForbidden = "placeholder-forbidden", PlatformUnknown = "platform-unknown",
    VersionUnknown = "version-unknown", ReferenceExcluded = "reference-excluded",
    ConfigKeyUnknown = "config-key-unknown", ConfigMisplaced = "config-misplaced",
    FeatureFlagUnknown = "feature-flag-unknown", DataFromInvalid = "data-from-invalid",
    SourceOverwritten = "source-overwritten", CapabilityUnknown = "capability-unknown",
    CapabilityConflict = "capability-conflict", CapabilityFixed = "capability-fixed",
    CapabilityRequires = "capability-requires", CapabilityGated = "capability-gated",
    CapabilityImmutable = "capability-immutable", CapabilityImplicit = "capability-implicit",
    PayloadAnnotation = "payload-annotation", ProfileUnmatched = "profile-unmatched", NameInvalid = "name-invalid",
    NamespaceAmbiguous = "namespace-ambiguous", NamespaceCollision = "namespace-collision",
    NamespaceKept = "namespace-kept", NamespaceMention = "namespace-mention",
    NamespaceSubjectAssumed = "namespace-subject-assumed", ScopeGuessed = "scope-guessed",
    ImageInvalid = "image-invalid", ImageMissing = "image-missing", ImageCatalogueInvalid = "image-catalogue-invalid",
    ImageNameUnknown = "image-name-unknown", ImageBindingUnused = "image-binding-unused",
    ImageBindingAmbiguous = "image-binding-ambiguous", ImageChoiceRefused = "image-choice-refused",
    ImageOverrideInvalid = "image-override-invalid", ImageOverrideUnused = "image-override-unused",
    ImageOverrideConflict = "image-override-conflict", ImageOverrideAmbiguous = "image-override-ambiguous",
    ImageOverrideLapsed = "image-override-lapsed", ImageOverridePending = "image-override-pending",
    ImageOverrideHidden = "image-override-hidden", ImageDefaultUntagged = "image-default-untagged",
    ImageDigestDropped = "image-digest-dropped", ImageRegistryAssumed = "image-registry-assumed",
    ImageSurvives = "image-survives", ImageSuspect = "image-suspect", ImageMirrorInvalid = "image-mirror-invalid",
    ImageRegistryRefused = "image-registry-refused", CaSourceMissing = "ca-source-missing",
    CaSourceEmpty = "ca-source-empty", CaSourceForbidden = "ca-source-forbidden", CaKeyMissing = "ca-key-missing",
    CaBlockInvalid = "ca-block-invalid", CaFormatUnsupported = "ca-format-unsupported",
    CaPrivateKey = "ca-private-key", CaCommentedOut = "ca-commented-out", CaRepaired = "ca-repaired",
    CaDistrusted = "ca-distrusted", CaExpired = "ca-expired", CaExpiring = "ca-expiring",
    CaNotYetValid = "ca-not-yet-valid", CaNotACa = "ca-not-a-ca", CaWeakKey = "ca-weak-key",
    CaNegativeSerial = "ca-negative-serial", CaBundleEmpty = "ca-bundle-empty", CaBundleLarge = "ca-bundle-large",
    CaBundleTooLarge = "ca-bundle-too-large", CaTooManyCertificates = "ca-too-many-certificates",
    CaNoPublicRoots = "ca-no-public-roots", CaClientUnknown = "ca-client-unknown",
    CaConfigMapTaken = "ca-config-map-taken", CaMountConflict = "ca-mount-conflict",
    CaVariableConflict = "ca-variable-conflict", CaNotMounted = "ca-not-mounted", CaRollStalls = "ca-roll-stalls",
    CaServerUntrusted = "ca-server-untrusted", ChangeImmutable = "change-immutable",
    ImageNotMirrored = "image-not-mirrored", PackLarge = "pack-large", PackTooLarge = "pack-too-large",
    PackSecret = "pack-secret", AccountMissing = "account-missing", ApiUnavailable = "api-unavailable",
    ApplyForbidden = "apply-forbidden", ApplyRejected = "apply-rejected", FieldImmutable = "field-immutable",
    JobNotUpdated = "job-not-updated", KindNotServed = "kind-not-served", ObjectContested = "object-contested",
    ObjectForeign = "object-foreign", ReplicasLeftAlone = "replicas-left-alone",
    SourceNotWatched = "source-not-watched",
}}
