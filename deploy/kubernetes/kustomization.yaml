# kubectl apply -k deploy/kubernetes
# Set the image, the brokers and the snapshot here. Scaling on lag needs KEDA.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - topics.yaml
  - stages.yaml
  - scaling.yaml
  # For the archive and alerts. It needs the Secret vinculum-archiver.
  # - archiver.yaml
  # To follow Wikipedia. It needs VINCULUM_CONTACT below.
  # - follow.yaml
images:
  - name: vinculum
    newName: registry.example.com/vinculum
    newTag: 0.2.0
configMapGenerator:
  - name: vinculum
    literals:
      - VINCULUM_BROKERS=kafka.kafka.svc:9092
      - VINCULUM_CONTACT=
  - name: vinculum-snapshot
    literals:
      # The address of the file that `vinculum kb pack` wrote, and the SHA-256 that it printed. Empty accepts any.
      - VINCULUM_KB_URL=https://files.example.com/kb-1.tar
      - VINCULUM_KB_SHA256=
patches:
  - path: worker.patch.yaml
    target:
      kind: Deployment
      labelSelector: role!=archiver
  - path: snapshot.patch.yaml
    target:
      labelSelector: reads-snapshot=true
  # Only one follower may run, so the old one goes first.
  - patch: |
      - { op: replace, path: /spec/strategy, value: { type: Recreate } }
    target:
      name: vinculum-follow
replacements:
  - source:
      kind: ConfigMap
      name: vinculum
      fieldPath: data.VINCULUM_BROKERS
    targets:
      - select:
          kind: ScaledObject
        fieldPaths: [spec.triggers.0.metadata.bootstrapServers]
