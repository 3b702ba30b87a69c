//! The stable names of diagnostics.

macro_rules! codes {
    ($($(#[$doc:meta])+ $variant:ident = $name:literal,)+) => {
        /// What a diagnostic is about. A name, once released, keeps its meaning.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
        pub enum Code {
            $($(#[$doc])+ #[serde(rename = $name)] $variant,)+
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Code::$variant,)+];

            /// The kebab-case name.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Code::$variant => $name,)+
                }
            }
        }
    };
}

codes! {
    // Reading.
    /// The input holds no object, or a file is blank.
    InputEmpty = "input-empty",
    /// A file is neither UTF-8 nor UTF-16 with a byte order mark.
    FileEncoding = "file-encoding",
    /// Input is past a limit on size, nesting or alias expansion.
    LimitExceeded = "limit-exceeded",
    /// Text is not YAML or JSON that kubectl would read whole.
    YamlSyntax = "yaml-syntax",
    /// A value or key is one that Kubernetes cannot hold.
    YamlValue = "yaml-value",
    /// A mapping has one key twice.
    YamlDuplicateKey = "yaml-duplicate-key",
    /// An unquoted key reaches the cluster as other text.
    YamlKeyChanged = "yaml-key-changed",
    /// A `<<` overrides a key written before it.
    YamlLateMerge = "yaml-late-merge",
    /// A document is not a Kubernetes object.
    ObjectInvalid = "object-invalid",
    /// Two objects have one id.
    ObjectDuplicate = "object-duplicate",
    /// A file or object has no effect where it was given.
    ContextIgnored = "context-ignored",
    /// A later object in the context replaces an earlier one.
    ContextReplaced = "context-replaced",
    /// The host could not read an object that the plan depends on.
    ObjectUnreadable = "object-unreadable",
    /// With `--cluster`, the user may not list all that the result should cover.
    ClusterPartlyRead = "cluster-partly-read",
    /// The request or an option is malformed.
    RequestInvalid = "request-invalid",

    // Blueprints and Operands.
    /// A field is not known.
    FieldUnknown = "field-unknown",
    /// A field has the wrong type.
    FieldType = "field-type",
    /// A required field is not set.
    FieldMissing = "field-missing",
    /// A field has a value that it cannot take.
    FieldInvalid = "field-invalid",
    /// A Blueprint's `accepts` does not read some of a resource's fields.
    FieldUnread = "field-unread",
    /// A Blueprint names a file that was not supplied.
    FileMissing = "file-missing",
    /// An Operand names a Blueprint that was not supplied.
    BlueprintMissing = "blueprint-missing",
    /// No Operand has the name asked for.
    OperandMissing = "operand-missing",
    /// Two Operands render one object.
    OperandConflict = "operand-conflict",
    /// The Blueprint may not be installed in this namespace.
    NamespaceNotAllowed = "namespace-not-allowed",
    /// A Blueprint with `scope: Namespace` renders an object outside the Operand's namespace.
    ScopeExceeded = "scope-exceeded",
    /// The Blueprint declares no such parameter.
    ParameterUnknown = "parameter-unknown",
    /// A parameter's value breaks its schema.
    ParameterInvalid = "parameter-invalid",
    /// A required parameter has no value.
    ParameterMissing = "parameter-missing",
    /// One of the Blueprint's `validations` is false for the Operand.
    ValidationFailed = "validation-failed",
    /// Components wait for each other.
    DependencyCycle = "dependency-cycle",
    /// An expression asks about the cluster, and the answer was not given.
    ClusterFactUnknown = "cluster-fact-unknown",
    /// A Blueprint has one of Helm's hooks for a moment at which it runs none.
    HookLeftOut = "hook-left-out",
    /// A Secret with generated values is left out of the output.
    SecretNotGenerated = "secret-not-generated",
    /// Two Blueprints reconcile one kind.
    KindContested = "kind-contested",
    /// The controller may not watch a kind that a Blueprint reconciles.
    KindForbidden = "kind-forbidden",
    /// The cluster does not have a kind that a Blueprint reconciles.
    KindUnserved = "kind-unserved",
    /// A placeholder is unknown, has no value, or cannot be written where it stands.
    PlaceholderInvalid = "placeholder-invalid",
    /// A placeholder gives a number or a boolean where Kubernetes takes only text.
    PlaceholderNotText = "placeholder-not-text",
    /// An Operand's author would choose a kind, an image, an account, a role, a subject, a marker or a system object.
    PlaceholderForbidden = "placeholder-forbidden",
    /// `fitout rbac` cannot limit the account to the rights that a role or a binding grants.
    RoleUnbounded = "role-unbounded",
    /// A placeholder that stands as an item of a list gives a list, which would be nested in it.
    PlaceholderNestsList = "placeholder-nests-list",
    /// An expression is not CEL, or has a name that is not known.
    ExpressionInvalid = "expression-invalid",
    /// An expression cannot be worked out for one Operand.
    ExpressionFailed = "expression-failed",
    /// None of a `oneOf` group's components is selected, or more than one is.
    ComponentNotOne = "component-not-one",
    /// Several components hold variants of one object, and none of them is selected.
    VariantUnselected = "variant-unselected",
    /// The ConfigMap that `fitout.dev/restart-on` names does not exist.
    RestartSourceMissing = "restart-source-missing",
    /// Components depend on the platform, and it is not known or not one of theirs.
    PlatformUnknown = "platform-unknown",
    /// The version cannot be determined. It is an error where the version is used, and otherwise a note.
    VersionUnknown = "version-unknown",
    /// A kept object needs one that was left out.
    ReferenceExcluded = "reference-excluded",

    // Configuration.
    /// The configuration has a key that Fitout does not read.
    ConfigKeyUnknown = "config-key-unknown",
    /// What seems to be the configuration has another name, namespace or kind, so it is not read.
    ConfigMisplaced = "config-misplaced",
    /// The configuration sets a flag that the Blueprint does not use.
    FeatureFlagUnknown = "feature-flag-unknown",
    /// A `fitout.dev/data-from` marker or its source cannot be used.
    DataFromInvalid = "data-from-invalid",
    /// An Operand's author has a say in the name in `fitout.dev/data-from`, so the system namespace is not read.
    DataFromLocal = "data-from-local",
    /// An output is named like one of its own sources.
    SourceOverwritten = "source-overwritten",

    // Capabilities.
    /// A capability or baseline is not known.
    CapabilityUnknown = "capability-unknown",
    /// A capability is both enabled and disabled.
    CapabilityConflict = "capability-conflict",
    /// This capability may not be switched.
    CapabilityFixed = "capability-fixed",
    /// An enabled capability needs one that is disabled.
    CapabilityRequires = "capability-requires",
    /// Disabling a capability needs a feature flag that is off.
    CapabilityGated = "capability-gated",
    /// Capabilities would change after installation.
    CapabilityImmutable = "capability-immutable",
    /// A capability is enabled although it was not asked for.
    CapabilityImplicit = "capability-implicit",
    /// A release annotation is malformed.
    PayloadAnnotation = "payload-annotation",
    /// No object is part of the cluster profile.
    ProfileUnmatched = "profile-unmatched",

    // Namespaces.
    /// A name or namespace is not one that Kubernetes accepts.
    NameInvalid = "name-invalid",
    /// It is not clear which namespace to move from.
    NamespaceAmbiguous = "namespace-ambiguous",
    /// The move gives two objects one id.
    NamespaceCollision = "namespace-collision",
    /// An object is outside the home namespace, and stays there.
    NamespaceKept = "namespace-kept",
    /// A string still mentions the old namespace.
    NamespaceMention = "namespace-mention",
    /// A grant follows the move, although the manifests do not have its account.
    NamespaceSubjectAssumed = "namespace-subject-assumed",
    /// A namespace path or a mapping of namespaces matches nothing.
    NamespaceRuleUnused = "namespace-rule-unused",
    /// A kind is not known, so its scope was assumed.
    ScopeGuessed = "scope-guessed",

    // Images.
    /// Text is not an image reference.
    ImageInvalid = "image-invalid",
    /// A container has no image.
    ImageMissing = "image-missing",
    /// A file is not a catalogue, or its entries disagree.
    ImageCatalogueInvalid = "image-catalogue-invalid",
    /// The catalogue has no such name.
    ImageNameUnknown = "image-name-unknown",
    /// A binding or choice names a container that does not exist.
    ImageBindingUnused = "image-binding-unused",
    /// Several catalogue entries fit one image, or one entry several tags.
    ImageBindingAmbiguous = "image-binding-ambiguous",
    /// The Blueprint does not offer this choice or pin.
    ImageChoiceRefused = "image-choice-refused",
    /// An override is malformed.
    ImageOverrideInvalid = "image-override-invalid",
    /// An override names nothing.
    ImageOverrideUnused = "image-override-unused",
    /// Two overrides of equal rank disagree.
    ImageOverrideConflict = "image-override-conflict",
    /// An override without a tag matches several different tags.
    ImageOverrideAmbiguous = "image-override-ambiguous",
    /// An override is for an earlier version.
    ImageOverrideLapsed = "image-override-lapsed",
    /// An override is for a later version.
    ImageOverridePending = "image-override-pending",
    /// A pin hides an override.
    ImageOverrideHidden = "image-override-hidden",
    /// A default with no tag replaces a tag or digest.
    ImageDefaultUntagged = "image-default-untagged",
    /// A tag replaces an image that was fixed by digest.
    ImageDigestDropped = "image-digest-dropped",
    /// A short name was matched by assuming `docker.io`.
    ImageRegistryAssumed = "image-registry-assumed",
    /// A replaced image is still written somewhere else.
    ImageSurvives = "image-survives",
    /// A string may be an image, and is left as it is.
    ImageSuspect = "image-suspect",
    /// A repository is written with no tag, and no image of it is known.
    ImageTagUnknown = "image-tag-unknown",
    /// A setting holds a registry or a prefix, and no image is known that the software makes of it.
    ImagePrefixEmpty = "image-prefix-empty",
    /// A resource leads to pods whose images no manifest names.
    ImageUnnamed = "image-unnamed",
    /// An extra image is pulled under its own name, so the nodes must redirect it to the mirror.
    ImageNotRewritten = "image-not-rewritten",
    /// A list of images may be incomplete: something may lead to more images, or an image has no mirror to be copied to.
    ImageListIncomplete = "image-list-incomplete",
    /// `--where` found nothing that runs the image.
    ImageNotInUse = "image-not-in-use",
    /// `--where` cannot tell whether something runs the image.
    ImageUseUncertain = "image-use-uncertain",
    /// A declared image path, or an entry of the list to ignore, is malformed.
    ImagePathInvalid = "image-path-invalid",
    /// A declared image path matches nothing.
    ImagePathUnused = "image-path-unused",
    /// The place where an image is written cannot hold the new one, as when its parts have no field for a digest.
    ImageUnwritable = "image-unwritable",
    /// One of OpenShift's image triggers will undo a change.
    ImageTriggered = "image-triggered",
    /// A mirror rule matches no image, and nearly matches one.
    ImageMirrorUnused = "image-mirror-unused",
    /// A mirror rule is malformed, or disagrees with another.
    ImageMirrorInvalid = "image-mirror-invalid",
    /// On a disconnected cluster, a chart would be fetched from a web server that may be outside.
    ChartNotMirrored = "chart-not-mirrored",
    /// An image is outside `allowedRegistries`.
    ImageRegistryRefused = "image-registry-refused",

    // Locks and registries.
    /// A lock is not a mapping of tags to digests.
    ImageLockInvalid = "image-lock-invalid",
    /// The lock has no digest for a tag.
    ImageNotLocked = "image-not-locked",
    /// An image is written in parts that have no field for the lock's digest.
    ImageNotLockable = "image-not-lockable",
    /// A registry does not have an image.
    RegistryImageMissing = "registry-image-missing",
    /// A registry refuses access to an image.
    RegistryRefused = "registry-refused",
    /// A registry cannot be reached, or gives no usable answer.
    RegistryUnreachable = "registry-unreachable",
    /// A registry has another digest for a tag than the lock.
    RegistryDigestDiffers = "registry-digest-differs",
    /// A registry has an image's manifest, and lacks something that the manifest names.
    RegistryImageIncomplete = "registry-image-incomplete",
    /// An image is not built for a platform that `--arch` names.
    ImagePlatformMissing = "image-platform-missing",
    /// `--arch` has given an image another digest, or could not leave out its other platforms.
    ImagePlatformsLeftOut = "image-platforms-left-out",
    /// Nodes fetch one of an image's layers from an address of its own, which no mirror serves.
    ImageLayerForeign = "image-layer-foreign",
    /// A transfer has ended with images missing.
    TransferIncomplete = "transfer-incomplete",
    /// An archive is damaged, or lacks an image that its manifests need.
    ArchiveInvalid = "archive-invalid",
    /// The input in an archive includes Secrets.
    ArchiveHoldsSecrets = "archive-holds-secrets",

    // Trust.
    /// A required CA source does not exist.
    CaSourceMissing = "ca-source-missing",
    /// A required CA source holds nothing.
    CaSourceEmpty = "ca-source-empty",
    /// A CA source is in a namespace that the Operand may not read.
    CaSourceForbidden = "ca-source-forbidden",
    /// A CA source lacks a key that was asked for.
    CaKeyMissing = "ca-key-missing",
    /// Part of a CA source is damaged, or is not a certificate.
    CaBlockInvalid = "ca-block-invalid",
    /// A CA source is in a format that must be converted first.
    CaFormatUnsupported = "ca-format-unsupported",
    /// A CA source holds a private key.
    CaPrivateKey = "ca-private-key",
    /// A block is commented out, and so not trusted.
    CaCommentedOut = "ca-commented-out",
    /// A certificate was written in a way that some clients pass over.
    CaRepaired = "ca-repaired",
    /// A certificate's own trust settings rule out TLS servers.
    CaDistrusted = "ca-distrusted",
    /// A certificate has expired.
    CaExpired = "ca-expired",
    /// A certificate expires within 30 days.
    CaExpiring = "ca-expiring",
    /// A certificate is not valid yet.
    CaNotYetValid = "ca-not-yet-valid",
    /// A certificate in the bundle cannot sign others.
    CaNotACa = "ca-not-a-ca",
    /// A certificate has a key that current clients refuse.
    CaWeakKey = "ca-weak-key",
    /// A certificate has a negative serial number, which Go refuses.
    CaNegativeSerial = "ca-negative-serial",
    /// The CA sources leave no certificate.
    CaBundleEmpty = "ca-bundle-empty",
    /// The CA bundle is near or past what client-side apply or a Helm release can take.
    CaBundleLarge = "ca-bundle-large",
    /// The CA bundle does not fit in a ConfigMap.
    CaBundleTooLarge = "ca-bundle-too-large",
    /// The CA bundle has more than 1,000 certificates.
    CaTooManyCertificates = "ca-too-many-certificates",
    /// The host has not loaded the public roots that the CA bundle needs.
    CaNoPublicRoots = "ca-no-public-roots",
    /// A pod may call the API server, and the cluster's CA is not known, so Python's requests does not get the bundle.
    CaClusterUnknown = "ca-cluster-unknown",
    /// A trust client's name is not known.
    CaClientUnknown = "ca-client-unknown",
    /// Another object has the name that the CA bundle or the proxy needs.
    CaConfigMapTaken = "ca-config-map-taken",
    /// A mount or volume is in the way of the CA bundle's.
    CaMountConflict = "ca-mount-conflict",
    /// A container sets a CA variable itself.
    CaVariableConflict = "ca-variable-conflict",
    /// The CA bundle does not reach pods that it was meant for.
    CaNotMounted = "ca-not-mounted",
    /// A ReadWriteOnce volume may stall the roll to a new CA bundle.
    CaRollStalls = "ca-roll-stalls",
    /// The CA bundle does not trust the server that was checked.
    CaServerUntrusted = "ca-server-untrusted",

    // Proxies and opting out.
    /// A proxy's address or settings are malformed, or OpenShift's Proxy object is missing.
    ProxyInvalid = "proxy-invalid",
    /// A container sets a proxy variable itself.
    ProxyVariableConflict = "proxy-variable-conflict",
    /// The proxy's variables do not reach pods that they were meant for.
    ProxyNotSet = "proxy-not-set",
    /// A `fitout.dev/` annotation of a workload is misspelt, or has a value that it cannot take.
    AnnotationInvalid = "annotation-invalid",
    /// `--trust-skip` names no workload.
    TrustSkipUnused = "trust-skip-unused",
    /// A pull secret does not reach pods that run a mirrored image, or there are no such pods.
    PullSecretNotAdded = "pull-secret-not-added",

    // Changes, mirror sets and GitOps.
    /// A change touches a field that the API server does not let change.
    ChangeImmutable = "change-immutable",
    /// The API server accepts a change, and keeps the old value.
    ChangeIgnored = "change-ignored",
    /// A node has nowhere to pull an image from.
    ImageNotMirrored = "image-not-mirrored",
    /// A packed Blueprint is near or past what client-side apply can take.
    PackLarge = "pack-large",
    /// A packed Blueprint is more than the API server stores.
    PackTooLarge = "pack-too-large",
    /// A packed Blueprint holds a Secret's values.
    PackSecret = "pack-secret",

    // The controller.
    /// The Blueprint's service account does not exist.
    AccountMissing = "account-missing",
    /// The API server failed in a way that may pass, so the controller tries again.
    ApiUnavailable = "api-unavailable",
    /// The Blueprint's service account may not read, write or delete an object.
    ApplyForbidden = "apply-forbidden",
    /// The API server refuses an object as it is rendered.
    ApplyRejected = "apply-rejected",
    /// A change touches a field that cannot be changed.
    FieldImmutable = "field-immutable",
    /// A Job's manifest has changed, and the Job that exists is left as it is.
    JobNotUpdated = "job-not-updated",
    /// A hook has failed, so the change goes no further.
    HookFailed = "hook-failed",
    /// A Secret with generated values has been deleted.
    SecretLost = "secret-lost",
    /// An Operand's status cannot be read, so the controller does not know what it applied.
    StatusUnreadable = "status-unreadable",
    /// The cluster does not know an object's kind.
    KindNotServed = "kind-not-served",
    /// Two Operands render an object that neither owns yet.
    ObjectContested = "object-contested",
    /// An object exists, and does not belong to this Operand.
    ObjectForeign = "object-foreign",
    /// Someone else has set a workload's `replicas`, so the manifest's value is not applied.
    ReplicasLeftAlone = "replicas-left-alone",
    /// Something keeps changing a field that the controller applies. For a pod template, the controller gives way.
    FieldContested = "field-contested",
    /// A pod cannot pull its image, cannot start, keeps crashing or cannot be scheduled.
    PodFailing = "pod-failing",
    /// A StatefulSet does not replace a pod that is not ready, so a correction cannot reach it.
    PodStuck = "pod-stuck",
    /// A shared change waits for proof that nothing is about to give, as there are no pods or a CronJob is not due.
    ChangeUnproven = "change-unproven",
    /// A ConfigMap that no watch covers is read only at each resync.
    SourceNotWatched = "source-not-watched",
    /// A PodPolicy has no configuration and no CA bundle, or the ConfigMap that it names does not exist.
    PolicyEmpty = "policy-empty",
    /// Two PodPolicies set the same thing for one pod. The first by name applies.
    PolicyOverlap = "policy-overlap",
    /// The dump lacks what a PodPolicy selects by, or holds no pod that it selects.
    PolicySelectsNothing = "policy-selects-nothing",
    /// The leader of `fitout-admission` cannot finish a pass. Pods keep getting the revision that they get.
    LeaderStalled = "leader-stalled",
    /// A trial pod has not come back from the webhook, so the API server may be admitting pods unfitted.
    WebhookUnreachable = "webhook-unreachable",
    /// An operator keeps replacing the pods whose images a PodPolicy has changed, so their images are left as they are.
    ImagesKept = "images-kept",
    /// A pod is admitted unchanged, as the API server would refuse it for its size once it is fitted.
    PodTooLarge = "pod-too-large",
    /// A pull secret or a published bundle is not kept in a namespace, which refuses it or has its own of that name.
    CopyNotMade = "copy-not-made",
}

impl std::fmt::Display for Code {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.as_str())
    }
}
