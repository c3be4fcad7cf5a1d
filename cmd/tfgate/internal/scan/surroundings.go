package scan

import (
	"context"
	"time"

	"github.com/tfgate/tfgate/cmd/tfgate/internal/api"
	"github.com/tfgate/tfgate/inject"
)

// Surroundings are what a pod's injection depends on in a live cluster.
func Surroundings(ctx context.Context, client *api.Client, namespace string) inject.Surroundings {
	a := newAuditor(ctx, client, nil)
	return inject.Surroundings{Namespace: namespace, Now: time.Now(), NamespaceLabels: a.namespaceLabels, Resources: a.resources}
}
