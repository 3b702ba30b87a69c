# A post-renderer for Helm 4. It runs the `fitout` on PATH; each --post-renderer-args is one more argument.
apiVersion: v1
type: postrenderer/v1
name: fitout
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: sh
      args: ["${HELM_PLUGIN_DIR}/render.sh"]
    - os: windows
      command: fitout
      args: [render, "-"]
