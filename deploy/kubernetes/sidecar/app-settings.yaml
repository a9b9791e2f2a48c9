# What the app's container gets. Only kustomize reads this; it is not sent to the cluster.
apiVersion: v1
kind: ConfigMap
metadata:
  name: clrprobe-app-settings
  annotations: {config.kubernetes.io/local-config: "true"}
data:
  mountPath: /run/clrprobe
  DOTNET_DiagnosticPorts: /run/clrprobe/port,nosuspend # The runtime never waits for the agent.
