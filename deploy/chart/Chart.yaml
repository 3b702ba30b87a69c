apiVersion: v2
name: fitout
description: Gives workloads their images, optional parts and CA bundles, and paces each change.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [air-gap, mirror, certificates, operator]
