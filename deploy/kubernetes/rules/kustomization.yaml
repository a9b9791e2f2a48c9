# Gives the sidecars their rules. List it after the component `sidecar`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - configmap.yaml

patches:
  - target: {kind: Deployment|StatefulSet|Job, labelSelector: clrprobe=enabled}
    # The mount has no subPath, with which Kubernetes would never update the file.
    patch: |
      - {op: test, path: /spec/template/spec/initContainers/0/name, value: clrprobe}
      - {op: add, path: /spec/template/spec/initContainers/0/env/-, value: {name: CLRPROBE_RULES, value: /rules/rules.json}}
      - {op: add, path: /spec/template/spec/initContainers/0/volumeMounts/-, value: {name: clrprobe-rules, mountPath: /rules, readOnly: true}}
      - {op: add, path: /spec/template/spec/volumes/-, value: {name: clrprobe-rules, configMap: {name: clrprobe-rules}}}
