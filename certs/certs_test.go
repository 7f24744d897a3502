package certs

import (
	"crypto/x509"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capz-guard/capz-guard/test/cluster"
)

// The replicas here share a real API server, and a clock that the test moves.
func TestNewCAIsTrustedBeforeAndOldCAAfter(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	mgmt := cluster.ForTest(t, cluster.Options{NoCRDs: true})
	ns := mgmt.Namespace(t)
	guard, err := mgmt.NewGuard(cluster.GuardOptions{OwnCertificate: true})
	must(err)
	must(guard.Register())
	replica := func() *Rotator {
		r, err := New(mgmt.Config, Options{Namespace: ns.Name, CertValidity: 300 * day, CAValidity: 300 * day})
		must(err)
		return r
	}
	a, b, now := replica(), replica(), time.Now()
	// step has the replicas make a pass in turn, and checks how many CAs are trusted and which of them a serves from.
	step := func(after time.Duration, trusted, serving int, replicas ...*Rotator) {
		t.Helper()
		now = now.Add(after)
		for _, r := range replicas {
			must(r.sync(t.Context(), now))
		}
		configurations, err := a.configurations(t.Context())
		must(err)
		for _, c := range configurations {
			for _, w := range c.Webhooks {
				cas := parseBundle(w.ClientConfig.CABundle)
				got := slices.IndexFunc(cas, func(ca *x509.Certificate) bool { return a.serving.Load().Leaf.CheckSignatureFrom(ca) == nil })
				if len(cas) != trusted || got != serving {
					t.Fatalf("%s trusts %d CAs and number %d is served, want %d and %d", w.Name, len(cas), got, trusted, serving)
				}
			}
		}
	}
	step(0, 1, 0, a, b)
	stale, err := a.configurations(t.Context())
	must(err)

	step(201*day, 2, 1, b, a)
	if err := stale[0].publish(t.Context(), []byte("an older bundle")); !apierrors.IsConflict(err) {
		t.Fatalf("a slow replica's write gave %v, want a conflict", err)
	}
	step(29*time.Second, 2, 1, a, b)
	step(time.Second, 2, 0, a, b)
	step(59*time.Minute, 2, 0, a, b)
	step(time.Minute, 1, 0, a, b)

	// A replica that has just started knows the old CA only from the caBundle.
	ns.MustKubectl("delete", "secret", secretName)
	step(time.Second, 2, 1, replica(), a)
	step(30*time.Second, 2, 0, a)
}
