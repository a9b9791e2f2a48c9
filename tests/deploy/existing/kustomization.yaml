resources:
  - workloads.yaml
components:
  - ../../../deploy/kubernetes/sidecar
  - ../../../deploy/kubernetes/rules
