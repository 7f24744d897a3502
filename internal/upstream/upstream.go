// Package upstream gathers what the rules of the category upstream need in order to say whether Cluster API or CAPZ
// would refuse an object. Cluster API's webhooks run in this process. CAPZ's cannot be imported, so its objects are
// only brought into the form in which those see them.
package upstream

import (
	"context"
	"strings"

	"github.com/capz-guard/capz-guard/internal/graph"
)

// Review is one request to upstream.
type Review struct {
	// Graph holds what Cluster API's webhooks look up.
	Graph *graph.Graph
	// Old is nil for a creation. It comes from an API server if it has a UID, and else from a file.
	Object, Old *graph.Object
}

// Input returns input.upstream, which docs/upstream.md describes.
func (r Review) Input(ctx context.Context) map[string]any {
	input := map[string]any{}
	if r.Object.Kind.Azure {
		input = r.azureInput()
	}
	var refusals []any
	for _, refusal := range r.Refusals(ctx) {
		refusals = append(refusals, map[string]any{
			"by": refusal.By, "path": []any(refusal.Path), "field": refusal.Path.String(), "type": refusal.Type, "reason": refusal.Reason,
		})
	}
	input["refusals"] = refusals
	return input
}

func versionOf(apiVersion string) string { return apiVersion[strings.LastIndex(apiVersion, "/")+1:] }
