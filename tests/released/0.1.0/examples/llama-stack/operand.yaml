# What a team asks for.
apiVersion: fitout.dev/v1alpha1
kind: Operand
metadata:
  name: chat
  namespace: team-a
spec:
  blueprint: llama-stack
  parameters:
    replicas: 2
    env:
      - name: OLLAMA_URL
        value: http://ollama.models.svc:11434
  trust:
    # The company's private CA. A source can also be a ConfigMap: `- configMap: corp-ca`.
    sources:
      - inline: |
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
