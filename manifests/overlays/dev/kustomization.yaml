# For a cluster whose nodes already hold the image that `make image` builds.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
images:
  - {name: tfgate, newTag: dev}
