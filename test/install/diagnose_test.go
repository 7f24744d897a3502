package install

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/test/cluster"
)

func TestLeaderAnnouncesAStuckCluster(t *testing.T) {
	leader := install(t).start(1, "--diagnose-interval=1s")[0]
	ns := mgmt.Namespace(t)
	ns.MustApply("apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: shop}\nspec: {paused: true}",
		"--as=system:serviceaccount:capi-system:capi-manager", "--as-group=system:masters")
	await := func(want float64) {
		cluster.Eventually(t, "the Event and the metric", func() error {
			events := ns.MustKubectl("get", "events", "--field-selector=reason=ClusterStuck").Stdout
			n, err := leader.Metric("capz_guard_stuck_clusters", `cluster_namespace="`+ns.Name+`"`, `cause="paused"`)
			if err != nil || n != want || float64(strings.Count(events, "[paused]")) != want {
				return errors.Join(fmt.Errorf("the metric is %v, and the Events are %q", n, events), err)
			}
			return nil
		})
	}
	await(1)
	ns.MustKubectl("delete", "cluster/shop")
	await(0)
}
