# {"example":"llama-stack","options":{"trustClients":["openssl","go","python","node","curl","git","aws","java"]}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: chat-ca-bundle
  namespace: team-a
  annotations:
    fitout.dev/ca-bundle: af138326150f667154f87131a280e635b2c926290b4debf8a6ba5c206f4986c4
data:
  ca-bundle.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBszCCAVigAwIBAgIUW5/JIsL3gapPdVikuZwxwQCOBncwCgYIKoZIzj0EAwIw
    NjEVMBMGA1UECgwMRXhhbXBsZSBDb3JwMR0wGwYDVQQDDBRFeGFtcGxlIENvcnAg
    Um9vdCBDQTAgFw0yMDAxMDEwMDAwMDBaGA8yMDcwMDEwMTAwMDAwMFowNjEVMBMG
    A1UECgwMRXhhbXBsZSBDb3JwMR0wGwYDVQQDDBRFeGFtcGxlIENvcnAgUm9vdCBD
    QTBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABLBx2G9bZmZxiZGf2rek+b12KVM1
    wTVVSi+oa5nBhRNkN+B8BOy7oDFeo0gYE19mFNLACoHm7HgNUfhSBTbzpvCjQjBA
    MA8GA1UdEwEB/wQFMAMBAf8wDgYDVR0PAQH/BAQDAgEGMB0GA1UdDgQWBBSR0Vls
    BdM3VXh+oJ5Ud7n3GnreLjAKBggqhkjOPQQDAgNJADBGAiEA/CRzXYx4Ezpb0pny
    0Z9mfCKePYm848m0RXAGqO0HOMICIQCa6VAnPJNGORSvtzE3NFMDHlEiUM/l/qnt
    W/Y+vfbZXA==
    -----END CERTIFICATE-----
    -----BEGIN CERTIFICATE-----
    MIICGzCCAaGgAwIBAgIQQdKd0XLq7qeAwSxs6S+HUjAKBggqhkjOPQQDAzBPMQsw
    CQYDVQQGEwJVUzEpMCcGA1UEChMgSW50ZXJuZXQgU2VjdXJpdHkgUmVzZWFyY2gg
    R3JvdXAxFTATBgNVBAMTDElTUkcgUm9vdCBYMjAeFw0yMDA5MDQwMDAwMDBaFw00
    MDA5MTcxNjAwMDBaME8xCzAJBgNVBAYTAlVTMSkwJwYDVQQKEyBJbnRlcm5ldCBT
    ZWN1cml0eSBSZXNlYXJjaCBHcm91cDEVMBMGA1UEAxMMSVNSRyBSb290IFgyMHYw
    EAYHKoZIzj0CAQYFK4EEACIDYgAEzZvVn4CDCuwJSvMWSj5cz3es3mcFDR0HttwW
    +1qLFNvicWDEukWVEYmO6gbf9yoWHKS5xcUy4APgHoIYOIvXRdgKam7mAHf7AlF9
    ItgKbppbd9/w+kHsOdx1ymgHDB/qo0IwQDAOBgNVHQ8BAf8EBAMCAQYwDwYDVR0T
    AQH/BAUwAwEB/zAdBgNVHQ4EFgQUfEKWrt5LSDv6kviejM9ti6lyN5UwCgYIKoZI
    zj0EAwMDaAAwZQIwe3lORlCEwkSHRhtFcP9Ymd70/aTSVaYgLXTWNLxBo1BfASdW
    tL4ndQavEi51mI38AjEAi/V3bNTIZargCyzuFJ0nN6T5U6VR5CmD1/iQMVtCnwr1
    /q4AaOeMSQ+2b1tbFfLn
    -----END CERTIFICATE-----
binaryData:
  truststore.p12: MIIFxwIBAzCCBcAGCSqGSIb3DQEHAaCCBbEEggWtMIIFqTCCBaUGCSqGSIb3DQEHAaCCBZYEggWSMIIFjjCCAo8GCyqGSIb3DQEMCgEDoIIBzzCCAcsGCiqGSIb3DQEJFgGgggG7BIIBtzCCAbMwggFYoAMCAQICFFufySLC94GqT3VYpLmcMcEAjgZ3MAoGCCqGSM49BAMCMDYxFTATBgNVBAoMDEV4YW1wbGUgQ29ycDEdMBsGA1UEAwwURXhhbXBsZSBDb3JwIFJvb3QgQ0EwIBcNMjAwMTAxMDAwMDAwWhgPMjA3MDAxMDEwMDAwMDBaMDYxFTATBgNVBAoMDEV4YW1wbGUgQ29ycDEdMBsGA1UEAwwURXhhbXBsZSBDb3JwIFJvb3QgQ0EwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAASwcdhvW2ZmcYmRn9q3pPm9dilTNcE1VUovqGuZwYUTZDfgfATsu6AxXqNIGBNfZhTSwAqB5ux4DVH4UgU286bwo0IwQDAPBgNVHRMBAf8EBTADAQH/MA4GA1UdDwEB/wQEAwIBBjAdBgNVHQ4EFgQUkdFZbAXTN1V4fqCeVHe59xp63i4wCgYIKoZIzj0EAwIDSQAwRgIhAPwkc12MeBM6W9KZ8tGfZnwinj2JvOPJtEVwBqjtBzjCAiEAmulQJzyTRjkUr7cxNzRTAx5RIlDP5f6p7Vv2Pr322VwxgawwFgYMYIZIAYb5Zq3KewEBMQYGBFUdJQAwgZEGCSqGSIb3DQEJFDGBgx6BgAAwADQAOQAyAGIAZQBlADcAMAAyADgAMgA3AGMAMwBhADkAYgA0ADAAYgAxADMAOABlAGQAZABkADcAOABjADEAMAA2ADgAMQA4ADMAYwA3ADcAYwBkADMANwAzADMANgAxADgAMgAyADEAOAA5AGUAYwA5ADkAMgBjADkANAA4MIIC9wYLKoZIhvcNAQwKAQOgggI3MIICMwYKKoZIhvcNAQkWAaCCAiMEggIfMIICGzCCAaGgAwIBAgIQQdKd0XLq7qeAwSxs6S+HUjAKBggqhkjOPQQDAzBPMQswCQYDVQQGEwJVUzEpMCcGA1UEChMgSW50ZXJuZXQgU2VjdXJpdHkgUmVzZWFyY2ggR3JvdXAxFTATBgNVBAMTDElTUkcgUm9vdCBYMjAeFw0yMDA5MDQwMDAwMDBaFw00MDA5MTcxNjAwMDBaME8xCzAJBgNVBAYTAlVTMSkwJwYDVQQKEyBJbnRlcm5ldCBTZWN1cml0eSBSZXNlYXJjaCBHcm91cDEVMBMGA1UEAxMMSVNSRyBSb290IFgyMHYwEAYHKoZIzj0CAQYFK4EEACIDYgAEzZvVn4CDCuwJSvMWSj5cz3es3mcFDR0HttwW+1qLFNvicWDEukWVEYmO6gbf9yoWHKS5xcUy4APgHoIYOIvXRdgKam7mAHf7AlF9ItgKbppbd9/w+kHsOdx1ymgHDB/qo0IwQDAOBgNVHQ8BAf8EBAMCAQYwDwYDVR0TAQH/BAUwAwEB/zAdBgNVHQ4EFgQUfEKWrt5LSDv6kviejM9ti6lyN5UwCgYIKoZIzj0EAwMDaAAwZQIwe3lORlCEwkSHRhtFcP9Ymd70/aTSVaYgLXTWNLxBo1BfASdWtL4ndQavEi51mI38AjEAi/V3bNTIZargCyzuFJ0nN6T5U6VR5CmD1/iQMVtCnwr1/q4AaOeMSQ+2b1tbFfLnMYGsMBYGDGCGSAGG+WatynsBATEGBgRVHSUAMIGRBgkqhkiG9w0BCRQxgYMegYAANgA5ADcAMgA5AGIAOABlADEANQBhADgANgBlAGYAYwAxADcANwBhADUANwBhAGYAYgA3ADEANwAxAGQAZgBjADYANABhAGQAZAAyADgAYwAyAGYAYwBhADgAYwBmADEANQAwADcAZQAzADQANAA1ADMAYwBjAGIAMQA0ADcAMA==
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: chat
  namespace: team-a
  labels:
    app.kubernetes.io/name: llama-stack
    app.kubernetes.io/instance: chat
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: llama-stack
      app.kubernetes.io/instance: chat
  template:
    metadata:
      labels:
        app.kubernetes.io/name: llama-stack
        app.kubernetes.io/instance: chat
      annotations:
        fitout.dev/ca-bundle: af138326150f667154f87131a280e635b2c926290b4debf8a6ba5c206f4986c4
    spec:
      containers:
        - name: llama-stack
          image: quay.io/example/distribution-starter:0.2.22-fix1
          env:
          - name: OLLAMA_URL
            value: http://ollama.models.svc:11434
          - name: SSL_CERT_FILE
            value: /etc/ssl/certs/ca-bundle/ca-bundle.crt
          - name: REQUESTS_CA_BUNDLE
            value: /etc/ssl/certs/ca-bundle/ca-bundle.crt
          - name: NODE_EXTRA_CA_CERTS
            value: /etc/ssl/certs/ca-bundle/ca-bundle.crt
          - name: CURL_CA_BUNDLE
            value: /etc/ssl/certs/ca-bundle/ca-bundle.crt
          - name: GIT_SSL_CAINFO
            value: /etc/ssl/certs/ca-bundle/ca-bundle.crt
          - name: AWS_CA_BUNDLE
            value: /etc/ssl/certs/ca-bundle/ca-bundle.crt
          - name: JAVA_TOOL_OPTIONS
            value: -Djavax.net.ssl.trustStore=/etc/ssl/certs/ca-bundle/truststore.p12 -Djavax.net.ssl.trustStoreType=PKCS12
          ports:
            - name: http
              containerPort: 8321
          readinessProbe:
            httpGet: {path: /v1/health, port: http}
          volumeMounts:
          - name: fitout-ca-bundle
            mountPath: /etc/ssl/certs/ca-bundle
            readOnly: true
      volumes:
      - name: fitout-ca-bundle
        configMap:
          name: chat-ca-bundle
---
apiVersion: v1
kind: Service
metadata:
  name: chat
  namespace: team-a
spec:
  selector:
    app.kubernetes.io/name: llama-stack
    app.kubernetes.io/instance: chat
  ports:
    - name: http
      port: 8321
      targetPort: http
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: chat
  namespace: team-a
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: llama-stack
      app.kubernetes.io/instance: chat
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {} # this namespace only
      ports:
        - {protocol: TCP, port: 8321}
