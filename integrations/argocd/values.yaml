# Values for Argo CD's Helm chart: the same as repo-server.yaml and health.yaml. They need this ConfigMap:
# kubectl -n argocd create configmap fitout-plugin --from-file=plugin.yaml
repoServer:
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
  extraContainers:
    - name: fitout
      image: '{{ default .Values.global.image.repository .Values.repoServer.image.repository }}:{{ default (include "argo-cd.defaultTag" .) .Values.repoServer.image.tag }}'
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
configs:
  cm:
    resource.customizations.health.fitout.dev_Operand: &fitout-health |
      local status = obj.status or {}
      local state
      for _, condition in ipairs(status.conditions or {}) do
        if condition.status == "True" then state = condition end
      end
      if state == nil or status.observedGeneration ~= obj.metadata.generation then
        return {status = "Progressing", message = "Fitout has not yet reported on this generation"}
      end

      local health = {status = "Progressing", message = state.reason .. ": " .. state.message}
      local isHeldBack = {Paused = true, Pending = true, Unproven = true, Waiting = true}
      if state.type == "Stalled" then
        health.status = "Degraded"
      elseif state.type == "Ready" then
        health.status = "Healthy"
      elseif isHeldBack[state.reason] then
        health.status = "Suspended"
      end

      -- An Operand's own fault leaves its Blueprint healthy, or a later sync wave could never bring the fix.
      local rollout = status.rollout
      if obj.kind == "Blueprint" and state.type == "Ready" and rollout ~= nil then
        local byState = {Complete = "Healthy", Stalled = "Healthy", Stopped = "Degraded", Waiting = "Suspended"}
        health.status = byState[rollout.state] or "Progressing"
        health.message = rollout.state .. ": " .. rollout.ready .. " of " .. rollout.operands .. " Operands are ready"
      end
      return health
    resource.customizations.health.fitout.dev_Blueprint: *fitout-health
    resource.customizations.health.fitout.dev_PodPolicy: *fitout-health
