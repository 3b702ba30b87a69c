# Custom resources: a whole image, a container, and two images in parts.
apiVersion: ledger.example.com/v1
kind: Ledger
metadata:
  name: accounts
  namespace: ledger
spec:
  imageName: quay.io/example/ledger:3.9.0
  sidecars:
  - name: proxy
    image: ghcr.io/example/ledger-proxy:1.1.0
  exporter:
    image:
      registry: docker.io
      repository: example/ledger-exporter
      tag: "0.7"
  driver:
    repository: quay.io/example
    image: ledger-driver
    version: 5.2.1
---
apiVersion: ledger.example.com/v1
kind: LedgerPolicy
metadata:
  name: trusted-builds
  namespace: ledger
spec:
  # This only matches images, so it stays as it is.
  deny:
    images: [quay.io/example/ledger:2.0.0]
