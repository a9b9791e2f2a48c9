# Adds clrprobe to each Deployment, StatefulSet and Job with the label `clrprobe: enabled`, whose
# first container is the app. The app connects to a diagnostic port, so its uid and its /tmp can be
# whatever they are.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - app-settings.yaml

patches:
  - path: sidecar.yaml
    target: {kind: Deployment|StatefulSet|Job, labelSelector: clrprobe=enabled}

# A patch would have to know the name of the app's container, or which of its lists exist.
replacements:
  - source: {name: clrprobe-app-settings, fieldPath: data.mountPath}
    targets:
      - &mount
        select: &deployments {kind: Deployment, labelSelector: clrprobe=enabled}
        fieldPaths: ["spec.template.spec.containers.0.volumeMounts.[name=clrprobe-port].mountPath"]
        options: {create: true}
      - {<<: *mount, select: &statefulSets {kind: StatefulSet, labelSelector: clrprobe=enabled}}
      - {<<: *mount, select: &jobs {kind: Job, labelSelector: clrprobe=enabled}}
  - source: {name: clrprobe-app-settings, fieldPath: data.DOTNET_DiagnosticPorts}
    targets:
      - &variable
        select: *deployments
        fieldPaths: ["spec.template.spec.containers.0.env.[name=DOTNET_DiagnosticPorts].value"]
        options: {create: true}
      - {<<: *variable, select: *statefulSets}
      - {<<: *variable, select: *jobs}
