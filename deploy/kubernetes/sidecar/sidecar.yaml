# The component applies this to StatefulSets and Jobs too.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      initContainers:
        - name: clrprobe
          image: clrprobe
          imagePullPolicy: IfNotPresent
          restartPolicy: Always # A native sidecar: it starts before the app, and stops after it.
          env:
            - {name: CLRPROBE_DIAGNOSTIC_PORT, value: /run/clrprobe/port}
            - {name: CLRPROBE_TOKEN_FILE, value: /secrets/tokens/token}
            - {name: CLRPROBE_METRICS_TOKEN_FILE, value: /secrets/tokens/metrics-token}
            - {name: CLRPROBE_TLS_CERT, value: /secrets/tls/tls.crt}
            - {name: CLRPROBE_TLS_KEY, value: /secrets/tls/tls.key}
          ports:
            - {name: clrprobe, containerPort: 52380}
          volumeMounts:
            - {name: clrprobe-port, mountPath: /run/clrprobe}
            - {name: clrprobe-data, mountPath: /data}
            - {name: clrprobe-tokens, mountPath: /secrets/tokens, readOnly: true}
            - {name: clrprobe-tls, mountPath: /secrets/tls, readOnly: true}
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
            runAsUser: 1654 # The pod's may be root. Any other will do; on OpenShift, remove this.
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: clrprobe-port, emptyDir: {}}
        # No sizeLimit, which evicts the whole pod when it is passed. --max-store bounds this one.
        - {name: clrprobe-data, emptyDir: {}}
        - {name: clrprobe-tokens, secret: {secretName: clrprobe-tokens}}
        - {name: clrprobe-tls, secret: {secretName: clrprobe-tls}}
