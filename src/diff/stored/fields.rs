//! What the API server makes of each field's value. This follows from the field's type in Go.
//!
//! A pattern gives the last keys of a path, which starts with the kind. `|` separates choices.

use crate::yaml::Node;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FieldType {
    /// The server sets it, or keeps what it has.
    Ignored,
    /// It is stored as it is written, as far as Fitout knows.
    Opaque,
    /// A mapping that is the same whether it is absent or `{}`. Others, such as `affinity`, are not.
    AlwaysPresent,
    /// A value of a mapping whose keys the user chooses, such as a label's.
    Entry,
    Base64,
    Quantity,
    /// A quantity in a list of resources, which is rounded up to thousandths.
    Resource,
    Other,
}

const IGNORED: &str = "metadata.creationTimestamp|generation|managedFields|resourceVersion|selfLink|uid \
    volumeClaimTemplates.apiVersion|kind|status Namespace|CertificateSigningRequest.spec";
const OPAQUE: &str = "schema.openAPIV3Schema ControllerRevision.data opaque.parameters";
const STRING_MAPS: &str = "labels|annotations|matchLabels|nodeSelector|volumeAttributes flexVolume.options \
    Service|ReplicationController.spec.selector ConfigMap.data StorageClass|VolumeAttributesClass.parameters";
const BASE64_MAPS: &str = "Secret.data ConfigMap.binaryData";
const RESOURCE_LISTS: &str = "resources.limits|requests spec.hard|capacity|overhead overhead.podFixed \
    limits.default|defaultRequest|max|min|maxLimitRequestRatio";
const QUANTITIES: &str = "sizeLimit|divisor|tolerance target.value|averageValue CSIStorageCapacity.capacity|maximumVolumeSize";
const STRUCTS: &str = "metadata|spec|strategy|updateStrategy|jobTemplate|template|clientConfig|preference \
    containers|initContainers|ephemeralContainers.resources NetworkPolicy.spec.podSelector \
    PersistentVolumeClaim|volumeClaimTemplates|volumeClaimTemplate.spec.resources";

/// The fields for which `false` or `0` is the same as nothing.
const ZERO_IS_UNSET: &str = "hostIPC|hostNetwork|hostPID|paused|publishNotReadyAddresses|readOnly|stdin|stdinOnce|tty\
    |globalDefault|clusterScope|chapAuthDiscovery|chapAuthSession|sslEnabled|preserveUnknownFields|deprecated\
    |insecureSkipTLSVerify|failureThreshold|successThreshold|initialDelaySeconds|periodSeconds|minReadySeconds\
    |hostPort|nodePort|healthCheckNodePort|targetPort|handSize|queues|queueLengthLimit|matchingPrecedence|count|number|start \
    livenessProbe|readinessProbe|startupProbe.timeoutSeconds gcePersistentDisk|awsElasticBlockStore.partition \
    additionalPrinterColumns.priority PriorityClass.value";
/// The exceptions to that, and the strings for which `""` is not the same as nothing.
const ZERO_IS_A_VALUE: &str = "volumes.csi.readOnly|fsType local.fsType dnsConfig.options.value runtimeClassName \
    volumeAttributesClassName PersistentVolumeClaim|volumeClaimTemplates|volumeClaimTemplate.spec.storageClassName \
    dataSource|dataSourceRef|resource.apiGroup service.path";

/// Whether `path` matches one of the `patterns`, which are separated by spaces.
pub(super) fn matches(path: &[&str], patterns: &str) -> bool {
    // Most fields are in no pattern, and this is the quickest way to see that.
    if path.last().is_none_or(|key| !patterns.contains(key)) {
        return false;
    }
    patterns.split(' ').any(|pattern| {
        let mut keys = path.iter().rev();
        pattern.rsplit('.').all(|choices| {
            keys.next()
                .is_some_and(|key| choices.split('|').any(|choice| choice == *key))
        })
    })
}

pub(super) fn type_of(path: &[&str], is_built_in: bool) -> FieldType {
    // Every kind has the same metadata, and OpenShift's own workload has the usual pod template.
    let is_shared = matches!(
        path,
        [_, "metadata", ..]
            | ["DeploymentConfig", "spec"]
            | ["DeploymentConfig", "spec", "template", ..]
    );
    if !is_built_in && !is_shared {
        return FieldType::Opaque;
    }
    let parent = path
        .split_last()
        .map(|(_, parent)| parent)
        .unwrap_or_default();
    if matches(parent, STRING_MAPS) {
        FieldType::Entry
    } else if matches(parent, BASE64_MAPS) || matches(path, "caBundle") {
        FieldType::Base64
    } else if matches(parent, RESOURCE_LISTS) {
        FieldType::Resource
    } else if matches!(path, [_, "status"]) || matches(path, IGNORED) {
        FieldType::Ignored
    } else if matches(path, OPAQUE) {
        FieldType::Opaque
    } else if matches(path, QUANTITIES) {
        FieldType::Quantity
    } else if [STRUCTS, STRING_MAPS, BASE64_MAPS, RESOURCE_LISTS]
        .iter()
        .any(|patterns| matches(path, patterns))
    {
        FieldType::AlwaysPresent
    } else {
        FieldType::Other
    }
}

/// Whether writing `value` is the same as leaving the field out.
pub(super) fn is_unset(path: &[&str], field_type: FieldType, value: &Node) -> bool {
    match field_type {
        FieldType::Opaque | FieldType::Entry | FieldType::Resource => false,
        FieldType::Base64 if path.last() != Some(&"caBundle") => false,
        FieldType::AlwaysPresent if value.is_map() => value.entries().is_empty(),
        _ if value.is_null() || value.is_list() => value.items().is_empty(),
        _ if value.as_str() == Some("") => !matches(path, ZERO_IS_A_VALUE),
        _ if value.as_bool() == Some(false) || value.as_i64() == Some(0) => {
            matches(path, ZERO_IS_UNSET) && !matches(path, ZERO_IS_A_VALUE)
        }
        _ => false,
    }
}
