# The default, with a certificate from cert-manager.
# `make push` writes a copy that names the image in your registry.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../components/cert-manager
images:
  - {name: tfgate, newTag: dev}
