# Workloads that were written with no thought of clrprobe, but for the label.
# This one has a uid of its own, nowhere to write, and none of the lists that the component adds to.
apiVersion: apps/v1
kind: Deployment
metadata: {name: bare, labels: {clrprobe: enabled}}
spec:
  selector: {matchLabels: {app: bare}}
  template:
    metadata: {labels: {app: bare}}
    spec:
      containers:
        - name: shop
          image: clrprobe-shop
          imagePullPolicy: IfNotPresent
          resources: {limits: {memory: 512Mi}}
          securityContext:
            runAsUser: 2000
            runAsGroup: 2000
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: furnished, labels: {clrprobe: enabled}}
spec:
  selector: {matchLabels: {app: furnished}}
  template:
    metadata: {labels: {app: furnished}}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      initContainers:
        - name: migrate
          image: migrate
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      containers:
        - name: web
          image: clrprobe-shop
          env: [{name: TZ, value: UTC}]
          volumeMounts: [{name: scratch, mountPath: /tmp}]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        - name: proxy
          image: proxy
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumes: [{name: scratch, emptyDir: {}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unlabelled}
spec:
  selector: {matchLabels: {app: unlabelled}}
  template:
    metadata: {labels: {app: unlabelled}}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: shop
          image: clrprobe-shop
          imagePullPolicy: IfNotPresent
          resources: {limits: {memory: 512Mi}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: stateful, labels: {clrprobe: enabled}}
spec:
  serviceName: stateful
  selector: {matchLabels: {app: stateful}}
  template:
    metadata: {labels: {app: stateful}}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: shop
          image: clrprobe-shop
          imagePullPolicy: IfNotPresent
          resources: {limits: {memory: 512Mi}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: batch, labels: {clrprobe: enabled}}
spec:
  template:
    metadata: {labels: {app: batch}}
    spec:
      restartPolicy: Never
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: shop
          image: clrprobe-shop
          imagePullPolicy: IfNotPresent
          resources: {limits: {memory: 512Mi}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
