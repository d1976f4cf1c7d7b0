# Follows linked into PostgreSQL, and sends the alerts. To run it, list this file in kustomization.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vinculum-archiver
  # A snapshot's own entities are on the watchlist.
  labels: { role: archiver, reads-snapshot: "true" }
spec:
  # A second would repeat alerts.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: vinculum, role: archiver }
  template:
    metadata:
      labels: { app: vinculum, role: archiver }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        # snapshot.patch.yaml finds it by this name.
        - name: worker
          image: vinculum
          args: [archive]
          envFrom:
            - configMapRef: { name: vinculum }
            - secretRef: { name: vinculum, optional: true }
            # VINCULUM_NOTIFY, and VINCULUM_WEBHOOK_SECRET if one of its addresses is a webhook.
            - secretRef: { name: vinculum-archiver }
          env:
            # Named here so that the pod cannot start without it, and keep the archive in a file that dies with it.
            - name: VINCULUM_DB
              valueFrom:
                secretKeyRef: { name: vinculum-archiver, key: VINCULUM_DB }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp
          emptyDir: { sizeLimit: 16Mi }
