# Edit this while the pods run: each agent follows the change, and keeps its old rules after a mistake.
apiVersion: v1
kind: ConfigMap
metadata:
  name: clrprobe-rules
data:
  rules.json: |
    [
      // What each new process throws, up to a crash.
      {
        "name": "start-up",
        "on": "start",
        "captures": [{"kind": "exceptions", "duration": "2m"}]
      },
      {
        "name": "hot",
        "on": {"counter": "cpu", "above": 0.8, "for": "10s"},
        "captures": [{"kind": "cpu", "duration": "20s"}, {"kind": "stacks"}]
      },
      {
        "name": "starved",
        "on": {"counter": "threadpool_queue", "above": 50, "for": "5s"},
        "captures": [{"kind": "stacks"}]
      },
      {
        "name": "memory",
        "on": {"counter": "memory", "above": 0.85},
        "captures": [{"kind": "allocations", "duration": "30s"}, {"kind": "gc", "duration": "30s"}],
        "cooldown": "30m"
      }
    ]
