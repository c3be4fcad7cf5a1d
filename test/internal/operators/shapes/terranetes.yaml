# For the Configuration "vm" of the namespace TENANT, whose UID is OWNER.
apiVersion: v1
kind: Pod
metadata:
  generateName: vm-apply-
  labels:
    terraform.appvia.io/configuration: vm
    terraform.appvia.io/configuration-uid: OWNER
    terraform.appvia.io/namespace: TENANT
    terraform.appvia.io/stage: apply
spec:
  restartPolicy: Never
  securityContext: {runAsNonRoot: true, runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534}
  initContainers:
    - name: setup
      image: test.local/terranetes:1
      command: [/bin/step]
      args: [--command=/bin/mkdir -p /run/bin, --command=/bin/cp /bin/step /run/bin/step, --command=/bin/cp /module/main.tf /data]
      volumeMounts: &both [{name: run, mountPath: /run}, {name: source, mountPath: /data}]
    - name: init
      image: test.local/terranetes:1
      workingDir: /data
      command: [/usr/local/bin/tofu]
      args: [init]
      volumeMounts: [{name: source, mountPath: /data}]
  containers:
    - name: terraform
      image: test.local/terranetes:1
      workingDir: /data
      command: [/run/bin/step]
      args:
        - --comment=Executing Terraform
        - --command=/usr/local/bin/tofu apply  -lock=false -no-color -input=false -auto-approve
        - --command=/usr/local/bin/tofu state pull > /run/tfstate
        - --command=/bin/grep -c '^{"version"' /run/tfstate
        - --namespace=$(KUBE_NAMESPACE)
      env: [{name: HOME, value: /data}, {name: KUBE_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]
      volumeMounts: *both
  volumes: [{name: source, emptyDir: {}}, {name: run, emptyDir: {}}]
