package webhooks

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
)

func TestWouldDenyCountsOnlyWhatEnforcingWouldRefuse(t *testing.T) {
	s := newServer("mode: warn\n" + fillSettings)
	s.judge(t, create(azureCluster, noSubscription, says("certain", "a fault"), says("likely", "a doubt"))).want("warned")
	if got := testutil.ToFloat64(s.metrics.wouldDeny.WithLabelValues("echo", "AzureCluster")); got != 1 || testutil.CollectAndCount(s.metrics.wouldDeny) != 1 {
		t.Errorf("it counts %v of the fault, or else what would be filled in", got)
	}
}
