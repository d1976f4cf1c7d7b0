# `vinculum kb follow`, which kustomization.yaml leaves out unless you ask for it. It shares the workers' patches.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vinculum-follow
  labels: { reads-snapshot: "true" }
spec:
  selector:
    matchLabels: { app: vinculum, stage: follow }
  template:
    metadata:
      labels: { app: vinculum, stage: follow }
    spec:
      containers:
        - name: worker
          args: [kb, follow, --metrics-host=0.0.0.0, --metrics-port=9100]
