terraform {
  required_providers {
    custom = { source = "tfgate.local/tfgate/custom" }
  }
  backend "kubernetes" {
    secret_suffix     = "hpa"
    in_cluster_config = true
  }
}

variable "namespace" { type = string }

resource "custom_resource" "hpa" {
  handler = ["sh", "${path.module}/kubernetes.sh"]
  type    = "kubernetes"
  properties = {
    apiVersion = "autoscaling/v2"
    kind       = "HorizontalPodAutoscaler"
    metadata   = { name = "web", namespace = var.namespace }
    spec = {
      scaleTargetRef = { apiVersion = "apps/v1", kind = "Deployment", name = "web" }
      minReplicas    = 2
      maxReplicas    = 5
      metrics = [{
        type     = "Resource"
        resource = { name = "cpu", target = { type = "Utilization", averageUtilization = 70 } }
      }]
    }
  }
  replace_on_change = ["properties.kind", "properties.metadata.name", "properties.metadata.namespace"]
}
