package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/internal/azure"
	"github.com/capz-guard/capz-guard/internal/azure/azuretest"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/test/cluster"
	"github.com/capz-guard/capz-guard/test/examples"
	"github.com/capz-guard/capz-guard/webhooks"
)

// The subscription is that of the example cluster.
const imageGroup = "/subscriptions/9e1f47c3-08ad-4b65-a2d9-5c7e30b8f146/resourceGroups/images/providers/Microsoft.Compute/"

func fakeAzure() *azuretest.Azure {
	both := "HyperVGenerations=V1,V2"
	fake := azuretest.New(
		azuretest.Size("Standard_D2s_v5", "westeurope", both), azuretest.Size("Standard_D4s_v5", "westeurope", both),
		azuretest.Size("Standard_D2_v3", "westeurope", "HyperVGenerations=V1"),
	)
	here := map[string][]string{"1.0.0": {"West Europe"}}
	fake.Publish("capi-ubun2-2404", azuretest.Image{Versions: map[string][]string{"1.34.3": {"West Europe"}}})
	fake.Publish("windows", azuretest.Image{Windows: true, Versions: here})
	fake.Publish("windows-copy", azuretest.Image{Windows: true, Specialized: true, Versions: here})
	fake.Publish("ubuntu", azuretest.Image{Gen2: true, Versions: map[string][]string{"1.0.0": {"West Europe"}, "1.1.0": {"East US"}}})
	fake.Publish("popular", azuretest.Image{Versions: here})
	return fake
}

// serveWithAzure runs the webhook in this process, so that the SDK's clients can be given fake servers.
func serveWithAzure(t *testing.T, facts *azure.Client) {
	t.Helper()
	e := value(engine.New(&settings.Settings{}, engine.Options{Azure: func(ctx context.Context, _ settings.Azure) engine.AzureLookup {
		return facts.Begin(ctx, azure.Limits{Timeout: 2 * time.Second})
	}}, value(examples.Builtin())))
	cache := startCache(t, false)
	serveInProcess(t, routes(webhooks.Options{Engine: func() *engine.Engine { return e }, Graph: cache.Graph(), Reader: cache}))
}

func imageTemplate(size, osType, image string) *cluster.Object {
	return value(cluster.Decode(fmt.Sprintf(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: new, labels: {cluster.x-k8s.io/cluster-name: shop}}
spec: {template: {spec: {sshPublicKey: %s, vmSize: %s, osDisk: {osType: %s, diskSizeGB: 128}, image: {id: %s}}}}
`, sshKey, size, osType, imageGroup+image)))[0]
}

func refusedBy(rule string, err error) error {
	if err == nil || strings.Count(err.Error(), "[") != 1 || !strings.Contains(err.Error(), "["+rule+"]") {
		return errors.Join(fmt.Errorf("want a denial by %s alone", rule), err)
	}
	return nil
}

func TestAzureLookupsAtAdmission(t *testing.T) {
	fake := fakeAzure()
	var unknown sync.Map
	serveWithAzure(t, azure.New(azure.Options{Credential: &azfake.TokenCredential{}, Transport: fake, Observe: func(l azure.Lookup) {
		unknown.Store(l.Question, l.Unknown)
	}}))
	ns := mgmt.Namespace(t)
	ns.MustApply(correct(t).String())
	create := func(o *cluster.Object) error {
		warnings, err := ns.Create(o, client.DryRunAll)
		if len(warnings) > 0 {
			return errors.Join(err, fmt.Errorf("warnings: %q", warnings))
		}
		return err
	}
	const size, gallery = "Standard_D4s_v5", "galleries/golden/images/"
	ubuntu := imageTemplate(size, "Linux", gallery+"ubuntu/versions/1.0.0")
	cluster.Eventually(t, "the webhook is called and sees the cluster", func() error {
		return refusedBy("image-not-found", create(imageTemplate(size, "Linux", "images/none")))
	})

	for name, c := range map[string]struct {
		rule      string
		bad, twin *cluster.Object
	}{
		"specialized Windows image": {"image-specialized", imageTemplate(size, "Windows", gallery+"windows-copy/versions/1.0.0"), imageTemplate(size, "Windows", gallery+"windows/versions/1.0.0")},
		"missing version":           {"image-not-found", imageTemplate(size, "Linux", gallery+"ubuntu/versions/2.0.0"), ubuntu},
		"version in another region": {"image-not-found", imageTemplate(size, "Linux", gallery+"ubuntu/versions/1.1.0"), ubuntu},
		"generation mismatch":       {"vm-size-capability", imageTemplate("Standard_D2_v3", "Linux", gallery+"ubuntu/versions/1.0.0"), ubuntu},
	} {
		t.Run(name, func(t *testing.T) {
			if err := errors.Join(refusedBy(c.rule, create(c.bad)), create(c.twin)); err != nil {
				t.Error(err)
			}
		})
	}

	t.Run("upgrade to a version with no default image", func(t *testing.T) {
		result := ns.Kubectl("patch", "kubeadmcontrolplane/shop", "--type=merge", "--patch", `{"spec": {"version": "v1.34.99"}}`)
		if result.Err == nil || !strings.Contains(result.Stderr, "[image-not-found]") {
			t.Errorf("not refused: %s", result.Stderr)
		}
	})

	t.Run("200 reviews make one call", func(t *testing.T) {
		var reviews sync.WaitGroup
		for range 200 {
			reviews.Go(func() {
				if err := create(imageTemplate(size, "Linux", "images/popular")); err != nil {
					t.Error(err)
				}
			})
		}
		reviews.Wait()
		if calls := fake.Calls("/popular"); len(calls) != 1 {
			t.Errorf("calls: %q", calls)
		}
	})

	// A lookup may hang for longer than the API server waits for the webhook, so admission shows that the budget held.
	for _, c := range []struct {
		name, reason string
		fault        func(*http.Request) (*http.Response, error)
	}{
		{"hanging", "no answer in time", azuretest.Hang},
		{"refusing", "403", azuretest.Refuse(http.StatusForbidden, "AuthorizationFailed", "")},
		{"throttling", "429", azuretest.Refuse(http.StatusTooManyRequests, "TooManyRequests", "600")},
	} {
		t.Run(c.name, func(t *testing.T) {
			fake.Publish(c.name, azuretest.Image{Versions: map[string][]string{"1.0.0": {"West Europe"}}})
			fake.Fail(c.fault)
			err := create(imageTemplate(size, "Linux", "images/"+c.name))
			reason, _ := unknown.Load("image " + imageGroup + "images/" + c.name + " in westeurope")
			if err != nil || !strings.Contains(fmt.Sprint(reason), c.reason) {
				t.Errorf("error %v, and the image is unknown for %q", err, reason)
			}
		})
	}
}
