# Two replicas that issue their own certificate, and the cluster cache.
# `make push` writes a copy that names the image in your registry.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
images:
  - {name: tfgate, newTag: dev}
