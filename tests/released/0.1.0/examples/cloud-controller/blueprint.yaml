# One catalogue and three clouds. Each cloud has its own variant of the same Deployment.
apiVersion: fitout.dev/v1alpha1
kind: Blueprint
metadata:
  name: cloud-controller
spec:
  version: "4.19.0"
  imagesFrom: [images.json]
  components:
    - name: common
      manifests: [common]
      when: {platforms: [AWS, Azure, OpenStack]}
    - name: aws
      manifests: [providers/aws]
      when: {platforms: [AWS]}
      containers:
        cloud-controller-manager: {name: cloudControllerManagerAWS}
    - name: azure
      manifests: [providers/azure]
      when: {platforms: [Azure]}
      containers:
        cloud-controller-manager: {name: cloudControllerManagerAzure}
        cloud-node-manager: {name: cloudNodeManagerAzure}
    - name: openstack
      manifests: [providers/openstack]
      when: {platforms: [OpenStack]}
      containers:
        cloud-controller-manager: {name: cloudControllerManagerOpenStack}
  allowedNamespaces: ["openshift-cloud-controller-manager", "cloud-*"]
