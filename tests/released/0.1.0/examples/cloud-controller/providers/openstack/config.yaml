apiVersion: v1
kind: ConfigMap
metadata:
  name: openstack-config
  namespace: cloud-provider
data:
  cloud.conf: |
    [Global]
    use-clouds = true
