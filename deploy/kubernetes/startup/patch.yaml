# Start-up mode: an init container copies the profiler to a volume, and the app loads it from there.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  template:
    spec:
      initContainers:
        - name: clrprobe-prepare
          image: clrprobe
          imagePullPolicy: IfNotPresent
          args: [prepare, /profiler]
          volumeMounts:
            - {name: clrprobe-profiler, mountPath: /profiler}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: 500m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: shop
          env:
            - {name: CORECLR_ENABLE_PROFILING, value: "1"}
            - {name: CORECLR_PROFILER, value: "{8F2C6B1E-5D47-4A93-B0C8-7E1A94D3F265}"}
            - {name: CORECLR_PROFILER_PATH, value: /profiler/libclrprobe.so}
            # Since .NET 11 these names win over the three above.
            - {name: DOTNET_ENABLE_PROFILING, value: "1"}
            - {name: DOTNET_PROFILER, value: "{8F2C6B1E-5D47-4A93-B0C8-7E1A94D3F265}"}
            - {name: DOTNET_PROFILER_PATH, value: /profiler/libclrprobe.so}
          volumeMounts:
            - {name: clrprobe-profiler, mountPath: /profiler, readOnly: true}
      volumes:
        - {name: clrprobe-profiler, emptyDir: {}}
