# Health checks, as a patch of the ConfigMap argocd-cm. Argo CD gives them no string library.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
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
