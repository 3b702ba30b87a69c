# Adds the plugin to Argo CD's repo server. The sidecar runs Argo CD's own image, which has Helm and kustomize.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      initContainers:
        - name: copy-fitout
          image: localhost/fitout:0.1.0
          command: [cp, /usr/local/bin/fitout, /opt/fitout/fitout]
          securityContext: &restricted
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: fitout-program, mountPath: /opt/fitout}
      containers:
        # Naming it keeps it first, where `kubectl logs` and other patches expect it.
        - name: argocd-repo-server
        - name: fitout
          image: quay.io/argoproj/argocd:v3.5.3
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            - {name: PATH, value: "/opt/fitout:/usr/local/bin:/usr/bin:/bin"}
            - {name: FITOUT_SETTINGS, value: /etc/fitout}
          securityContext: *restricted
          volumeMounts:
            - {name: var-files, mountPath: /var/run/argocd}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            - {name: fitout-plugin, mountPath: /home/argocd/cmp-server/config}
            - {name: fitout-program, mountPath: /opt/fitout, readOnly: true}
            - {name: fitout-settings, mountPath: /etc/fitout}
            # Not the repo server's own, which holds every repository.
            - {name: fitout-tmp, mountPath: /tmp}
      volumes:
        - {name: fitout-plugin, configMap: {name: fitout-plugin}}
        - {name: fitout-settings, configMap: {name: fitout-settings, optional: true}}
        - {name: fitout-program, emptyDir: {}}
        - {name: fitout-tmp, emptyDir: {}}
