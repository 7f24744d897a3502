package plan

import (
	"cmp"
	"fmt"
	"strconv"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// bounds are the counts of machines between which an autoscaler chooses.
type bounds struct {
	least, most int64
	// inAzure is set where the count comes from Azure, whatever the files say.
	inAzure bool
}

// autoscaler returns nil for a group that has none.
func (g group) autoscaler() *bounds {
	if _, enabled := g.agentPool("enableAutoScaling"); enabled == true {
		_, least := g.agentPool("minCount")
		return &bounds{least: *cmp.Or(count(least), new(int64)), inAzure: true}
	}
	if least := count(g.infrastructure.get("spec", "scaling", "minSize")); least != nil {
		return &bounds{least: *least, inAzure: true}
	}
	if g.annotation(clusterv1.ReplicasManagedByAnnotation) != "" {
		return &bounds{inAzure: true}
	}
	least, errLeast := strconv.ParseInt(g.annotation(clusterv1.AutoscalerMinSizeAnnotation), 10, 32)
	most, errMost := strconv.ParseInt(g.annotation(clusterv1.AutoscalerMaxSizeAnnotation), 10, 32)
	if errLeast != nil || errMost != nil {
		return nil
	}
	return &bounds{least: least, most: most}
}

func (g group) annotation(key string) string {
	if g.owner.seen() || g.written.object == nil {
		return fieldpath.Text(g.owner.content, "metadata", "annotations", key)
	}
	declared, _ := g.written.object.Get(g.written.path...)
	return fieldpath.Text(declared, "metadata", "annotations", key)
}

// machines returns the count of the group's machines. Where it does not say, that is its autoscaler's least, or one.
func (g group) machines() int64 {
	if g.replicas != nil {
		return *g.replicas
	}
	if scaled := g.autoscaler(); scaled != nil {
		return scaled.least
	}
	return 1
}

func (g group) size() string {
	if g.replicas == nil && g.autoscaler() != nil {
		return fmt.Sprint(g.machines(), " or more, as its autoscaler has chosen,")
	}
	return fmt.Sprint(g.machines())
}

func (g group) replicasKnown() bool { return !g.written.object.Unknown(g.replicasPath) }

// replicasAfter returns the count that Cluster API's defaulting gives a group that has lost its own, and else that own.
func (g group) replicasAfter(old group) *int64 {
	if g.replicas != nil || old.replicas == nil || !g.replicasKnown() {
		return g.replicas
	}
	switch scaled := g.autoscaler(); {
	case scaled == nil:
		return new(int64(1))
	case scaled.inAzure:
		return old.replicas
	default:
		return new(min(max(*old.replicas, scaled.least), scaled.most))
	}
}
