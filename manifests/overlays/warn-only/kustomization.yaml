# For a first roll-out: says what would be refused, and refuses and changes nothing.
# `make push` writes a copy that names the image in your registry.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../components/warn-only
images:
  - {name: tfgate, newTag: dev}
