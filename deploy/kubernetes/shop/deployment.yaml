# The demo shop with clrprobe beside it. It passes Pod Security `restricted`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      securityContext:
        runAsUser: 1654 # For both containers: only the app's user may open its diagnostics socket.
        runAsGroup: 1654
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: clrprobe
          image: clrprobe
          imagePullPolicy: IfNotPresent
          restartPolicy: Always # A native sidecar: it starts before the app, and stops after it.
          ports:
            - {name: clrprobe, containerPort: 52380}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: clrprobe-data, mountPath: /data}
          # No readiness probe, which could take the app out of service.
          startupProbe:
            httpGet: {scheme: HTTPS, port: 52380, path: /healthz}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {scheme: HTTPS, port: 52380, path: /healthz}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: 500m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: shop
          image: clrprobe-shop
          imagePullPolicy: IfNotPresent
          ports:
            - {name: http, containerPort: 8080}
          volumeMounts:
            - {name: tmp, mountPath: /tmp} # All that an app needs.
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - {name: tmp, emptyDir: {}}
        # No sizeLimit, which evicts the whole pod when it is passed. --max-store bounds this one.
        - {name: clrprobe-data, emptyDir: {}}
