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
