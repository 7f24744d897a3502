package azure

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/azure/azuretest"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
)

const (
	own     = "5f3c2a9e-7b41-4d6a-9c08-1e2d3b4a5c6f"
	foreign = "0d6f1c52-93ab-4e07-8f15-6c2b7a9e4d30"
	group   = "/subscriptions/" + own + "/resourceGroups/rg/providers/Microsoft.Compute"
	golden  = group + "/galleries/g/images/golden/versions/1.0.0"
	cluster = "{kind: AzureCluster, spec: {location: westeurope, subscriptionID: " + own + "}}"
	budget  = time.Second

	referenceGallery = "ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019"
)

// world is a Client on a fake Azure. Tests run it in a synctest bubble, where waiting takes no time.
type world struct {
	*Client
	azure  *azuretest.Azure
	limits Limits

	mu    sync.Mutex
	heard []Lookup
}

func inWorld(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		zoned := azuretest.Size("Standard_D4s_v3", "westeurope", "vCPUs=4")
		zoned.Restrictions = []*armcompute.ResourceSKURestrictions{{
			Type: new(armcompute.ResourceSKURestrictionsTypeZone), RestrictionInfo: &armcompute.ResourceSKURestrictionInfo{Zones: []*string{new("2")}},
		}}
		zoned.LocationInfo[0].ZoneDetails = []*armcompute.ResourceSKUZoneDetails{{
			Name: []*string{new("3")}, Capabilities: []*armcompute.ResourceSKUCapabilities{{Name: new("UltraSSDAvailable"), Value: new("True")}},
		}}
		closed := azuretest.Size("Standard_M8ms", "westeurope")
		closed.Restrictions = []*armcompute.ResourceSKURestrictions{{
			Type: new(armcompute.ResourceSKURestrictionsTypeLocation), ReasonCode: new(armcompute.ResourceSKURestrictionsReasonCodeNotAvailableForSubscription),
		}}
		w := &world{azure: azuretest.New(closed, zoned), limits: Limits{Timeout: budget}}
		w.azure.Publish("golden", azuretest.Image{Gen2: true, Plan: "paid", Versions: map[string][]string{"1.0.0": {"West Europe"}}})
		w.azure.Publish("far", azuretest.Image{Windows: true, Specialized: true, Versions: map[string][]string{"1.0.0": {"East US"}}})
		w.azure.Publish("empty", azuretest.Image{})
		w.Client = New(Options{Credential: &azfake.TokenCredential{}, Transport: w.azure, Observe: func(l Lookup) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.heard = append(w.heard, l)
		}})
		test(t, w)
		time.Sleep(callTimeout) // for the lookups in the background
		synctest.Wait()
	})
}

func decode(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Error(err)
	}
	return object
}

func machine(spec string) string {
	return "{kind: AzureMachineTemplate, metadata: {name: m}, spec: {template: {spec: {" + spec + "}}}}"
}

func withImage(id string) string { return machine(fmt.Sprintf("image: {id: %q}", id)) }

var library = sync.OnceValues(policy.Builtin)

// needsOf asks the library what to look up. Each related object with a version is a group that uses the object.
func needsOf(t *testing.T, object string, related ...string) (needs, bool) {
	t.Helper()
	cluster, groups := map[string]any{}, []any{}
	for _, text := range related {
		other := decode(t, text)
		kind := fieldpath.Text(other, "kind")
		cluster[kind] = append(fieldpath.List(cluster, kind), other)
		if strings.Contains(text, "name: m}") {
			groups = append(groups, map[string]any{"owner": other})
		}
	}
	set, err := library()
	if err != nil {
		t.Error(err)
	}
	input := regovalue.ToTerm(map[string]any{"object": decode(t, object), "cluster": cluster, "groups": groups})
	value, err := set.Library(t.Context(), policy.Query{Input: input, Unknowns: true}, "lookups", "needs")
	if err != nil {
		t.Error(err)
	}
	return readNeeds(fieldpath.Map(regovalue.ToGo(value))), value != nil
}

func (w *world) ask(t *testing.T, object string, related ...string) map[string]any {
	t.Helper()
	if n, isVM := needsOf(t, object, related...); isVM {
		return w.review(w.limits).input(t.Context(), n)
	}
	return nil
}

func TestImages(t *testing.T) {
	const (
		linux     = "osType: Linux, generation: V2, "
		paid      = "architecture: x64, plan: {publisher: vendor, product: offer, name: paid}, "
		windows   = "osType: Windows, osState: Specialized, generation: V1, "
		bare      = "osType: Linux, osState: Generalized, generation: V1, architecture: x64, "
		private   = "subscriptionID: " + own + ", resourceGroup: rg, gallery: g, "
		community = "computeGallery: {gallery: " + referenceGallery + ", "
		market    = "marketplace: {publisher: p, offer: o, "
	)
	for image, want := range map[string]string{
		"computeGallery: {" + private + "name: golden, version: 1.0.0}": linux + paid + "osState: Generalized, regions: [westeurope]",
		"sharedGallery: {" + private + "name: golden, version: latest}": linux + paid + "osState: Generalized, regions: [westeurope]",
		"computeGallery: {" + private + "name: golden, version: 2.0.0}": linux + paid + "osState: Generalized, missing: version",
		"computeGallery: {" + private + "name: far, version: 1.0.0}":    windows + "architecture: x64, regions: [eastus], missing: region",
		"computeGallery: {" + private + "name: none, version: 1.0.0}":   "missing: image",
		"id: " + group + "/galleries/g/images/empty":                    bare + "missing: version",
		"id: " + group + "/images/golden":                               linux + "osState: Generalized, regions: [westeurope]",
		"id: " + group + "/images/far":                                  windows + "regions: [eastus], missing: region",
		"id: " + group + "/images/none":                                 "missing: image",
		community + "name: golden, version: 1.0.0}":                     linux + paid + "osState: Generalized",
		community + "name: golden, version: latest}":                    linux + paid + "osState: Generalized",
		community + "name: empty, version: latest}":                     bare + "missing: version",
		community + "name: far, version: 1.0.0}":                        windows + "architecture: x64, missing: version",
		market + "sku: golden, version: latest}":                        linux + paid,
		market + "sku: golden, version: 9.9.9}":                         "missing: version",
	} {
		inWorld(t, func(t *testing.T, w *world) {
			got := fieldpath.Map(fieldpath.List(w.ask(t, machine("image: {"+image+"}"), cluster), "images")[0])
			delete(got, "id")
			if diff := cmp.Diff(decode(t, "{cloud: AzurePublicCloud, location: westeurope, "+want+"}"), got); diff != "" {
				t.Errorf("%s, %v:\n%s", image, w.heard, diff)
			}
		})
	}
	if compareVersions("24.04.10", "24.04.9") <= 0 {
		t.Error("Marketplace versions are not ordered as numbers")
	}
}

func TestLatestLeavesOutWhatIsExcluded(t *testing.T) {
	const (
		private   = group + "/galleries/g/images/staged/versions/"
		community = "/CommunityGalleries/" + referenceGallery + "/Images/staged/Versions/"
	)
	for _, c := range []struct {
		id         string
		excluded   bool
		excludedIn map[string]*bool
		missing    string
	}{
		{private + "latest", false, map[string]*bool{"West Europe": new(true)}, "version"},
		{private + "latest", false, map[string]*bool{"East US": new(true)}, ""},
		{private + "latest", true, nil, "version"},
		{private + "latest", true, map[string]*bool{"West Europe": new(false)}, ""},
		{private + "latest", true, map[string]*bool{"East US": new(false)}, "version"},
		{private + "1.0.0", true, map[string]*bool{"West Europe": new(true)}, ""},
		{community + "latest", true, nil, "version"},
		{community + "1.0.0", true, nil, ""},
	} {
		inWorld(t, func(t *testing.T, w *world) {
			w.azure.Publish("staged", azuretest.Image{
				Versions: map[string][]string{"1.0.0": {"West Europe", "East US"}}, Excluded: c.excluded, ExcludedIn: c.excludedIn,
			})
			got := fieldpath.List(w.ask(t, withImage(c.id), cluster), "images")[0]
			if missing := fieldpath.Text(got, "missing"); missing != c.missing {
				t.Errorf("%+v: %q is missing", c, missing)
			}
		})
	}
}

func TestUnlistedMarketplaceImageIsUnknown(t *testing.T) {
	for _, image := range []string{"sku: none, version: latest", "sku: none, version: 1.0.0", "sku: far, version: latest"} {
		inWorld(t, func(t *testing.T, w *world) {
			got := w.ask(t, machine("image: {marketplace: {publisher: p, offer: o, "+image+"}}"), cluster)
			if got != nil || w.heard[0].Unknown != errUnlisted.Error() {
				t.Errorf("%s: got %v, heard %v", image, got, w.heard)
			}
		})
	}
}

func TestSizes(t *testing.T) {
	const here = "cloud: AzurePublicCloud, location: westeurope, subscription: " + own
	inWorld(t, func(t *testing.T, w *world) {
		for name, want := range map[string]string{
			"standard_d4s_v3": `name: Standard_D4s_v3, offered: true, zones: ["1", "3"], ultraSSDZones: ["3"], capabilities: {vCPUs: "4"}`,
			"Standard_M8ms":   `name: Standard_M8ms, offered: true, zones: ["1", "2", "3"], restriction: NotAvailableForSubscription`,
			"Standard_Z9":     "name: Standard_Z9, offered: false",
		} {
			vm := w.ask(t, machine("vmSize: "+name), cluster)
			aks := w.ask(t, "{kind: AzureManagedMachinePool, spec: {sku: "+name+"}}", strings.Replace(cluster, "AzureCluster", "AzureManagedControlPlane", 1))
			if diff := cmp.Diff(decode(t, "{"+here+", "+want+"}"), fieldpath.Map(vm, "size")) + cmp.Diff(vm, aks); diff != "" {
				t.Errorf("%s:\n%s", name, diff)
			}
		}
		if pages := w.azure.Calls("/skus"); len(pages) != 3 {
			t.Errorf("want one listing of three pages, got %q", pages)
		}
		if got := w.ask(t, machine("vmSize: Standard_Z9"), strings.Replace(cluster, "westeurope", "nowhere", 1)); got != nil {
			t.Errorf("a region without any size says nothing of one, got %v", got)
		}
	})
}

func TestDefaultImages(t *testing.T) {
	deployment := func(version, template string) string {
		return "{kind: MachineDeployment, spec: {template: {spec: {version: " + version + ", infrastructureRef: {kind: AzureMachineTemplate, name: " + template + "}}}}}"
	}
	const ref = "infrastructureRef: {kind: AzureMachineTemplate, name: m}"
	linux := machine("osDisk: {osType: Linux}")
	for name, c := range map[string]struct {
		object  string
		related []string
		want    string
	}{
		"each user's version": {linux, []string{deployment("v1.33.1", "m"), deployment("v1.33.1", "m"), deployment("v1.31.0", "other"),
			"{kind: KubeadmControlPlane, spec: {version: v1.34.0, machineTemplate: {spec: {" + ref + "}}}}",
			"{kind: KubeadmControlPlane, spec: {version: '1.35', machineTemplate: {" + ref + "}}}",
		}, "capi-ubun2-2404/Versions/1.33.1 capi-ubun2-2404/Versions/1.34.0 capi-ubun2-2404/Versions/1.35.0 "},
		"Windows": {machine("osDisk: {osType: Windows}"), []string{deployment("v1.33.1", "m")}, "capi-win-2022-containerd/Versions/1.33.1 "},
		"Windows edition": {strings.Replace(machine("osDisk: {osType: Windows}"), "template: {", "template: {metadata: {annotations: {windowsServerVersion: windows-2019}}, ", 1),
			[]string{deployment("v1.33.1", "m")}, "capi-win-2019-containerd/Versions/1.33.1 "},
		"edition of the group": {machine("osDisk: {osType: Windows}"),
			[]string{strings.Replace(deployment("v1.33.1", "m"), "template: {", "template: {metadata: {annotations: {windowsServerVersion: windows-2025}}, ", 1)},
			"capi-win-2025-containerd/Versions/1.33.1 "},
		"retired, suffixed or unknown version": {linux, []string{deployment("v1.30.3", "m"), deployment("v1.33.1+k3s1", "m"), deployment("null", "m")}, ""},
		"unknown image":                        {machine("image: null, osDisk: {osType: Linux}"), []string{deployment("v1.33.1", "m")}, ""},
	} {
		inWorld(t, func(t *testing.T, w *world) {
			images, _ := w.ask(t, c.object, append(c.related, cluster)...)["images"].([]any)
			got := ""
			for _, image := range images {
				if fieldpath.At(image, "default") == true {
					got += strings.TrimPrefix(fieldpath.Text(image, "id"), "/CommunityGalleries/"+referenceGallery+"/Images/") + " "
				}
			}
			if got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		})
	}
}

func TestLimits(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		elsewhere := withImage(strings.Replace(golden, own, foreign, 1))
		w.ask(t, elsewhere, cluster)
		w.ask(t, withImage(golden)) // The cluster is not known.
		for _, id := range []string{"https://example.invalid" + golden, golden + "/../x", golden + "?a=b", group + "/images/..", group + "/images/" + strings.Repeat("a", 512), "p:o:s/../x:1", ""} {
			w.ask(t, withImage(id), cluster)
		}
		both := machine("vmSize: Standard_D4s_v3, image: {marketplace: {publisher: p, offer: o, sku: golden, version: latest}}")
		for _, spec := range []string{`location: "x' or 'a", subscriptionID: ` + own, "location: westeurope, subscriptionID: a/b",
			"location: westeurope, azureEnvironment: example.invalid, subscriptionID: " + own, "location: westeurope, azureEnvironment: null, subscriptionID: " + own} {
			w.ask(t, both, "{kind: AzureCluster, spec: {"+spec+"}}")
		}
		w.ask(t, both, cluster, strings.Replace(cluster, "westeurope", "eastus", 1))
		if calls := w.azure.Calls(""); calls != nil {
			t.Errorf("want no call, got %q", calls)
		}

		w.limits.Subscriptions = []string{strings.ToUpper(foreign)}
		if w.ask(t, elsewhere, cluster) == nil || w.ask(t, elsewhere) == nil {
			t.Errorf("a listed subscription was not read: %v", w.heard)
		}
		w.limits.Subscriptions = nil
		if got := w.ask(t, elsewhere, cluster); got != nil {
			t.Errorf("the cache got round the limits: %v", got)
		}
	})
}

func TestSovereignClouds(t *testing.T) {
	for name, host := range map[string]string{"AzureChinaCloud": "management.chinacloudapi.cn", "AzureUSGovernmentCloud": "management.usgovcloudapi.net"} {
		inWorld(t, func(t *testing.T, w *world) {
			w.ask(t, withImage(golden), strings.Replace(cluster, "spec: {", "spec: {azureEnvironment: "+name+", ", 1))
			if calls := w.azure.Calls(""); len(calls) != 2 || len(w.azure.Calls("GET https://"+host+"/")) != 2 {
				t.Errorf("%s: %q", name, calls)
			}
		})
	}
}

func TestFailuresAreUnknown(t *testing.T) {
	for name, c := range map[string]struct {
		fault  func(*http.Request) (*http.Response, error)
		result string
	}{
		"hang":            {azuretest.Hang, "timeout"},
		"401":             {azuretest.Refuse(401, "InvalidAuthenticationToken", ""), "refused"},
		"403":             {azuretest.Refuse(403, "AuthorizationFailed", ""), "refused"},
		"429":             {azuretest.Refuse(429, "TooManyRequests", "60"), "throttled"},
		"503":             {azuretest.Refuse(503, "ServiceUnavailable", "60"), "error"},
		"500, retried":    {azuretest.Refuse(500, "InternalError", ""), "timeout"},
		"no subscription": {azuretest.Refuse(404, "SubscriptionNotFound", ""), "error"},
	} {
		inWorld(t, func(t *testing.T, w *world) {
			w.azure.Fail(c.fault)
			start, review := time.Now(), w.review(w.limits)
			for _, id := range []string{golden, group + "/images/a", group + "/images/b"} {
				n, _ := needsOf(t, withImage(id), cluster)
				if got := review.input(t.Context(), n); got != nil {
					t.Errorf("%s: got %v", name, got)
				}
			}
			w.ask(t, withImage(golden), cluster) // A later request does not wait for the same call again.
			if waited := time.Since(start); waited > budget {
				t.Errorf("%s: waited %s", name, waited)
			}
			if testutil.ToFloat64(w.lookups.WithLabelValues("image", c.result)) == 0 || w.heard[0].Unknown == "" {
				t.Errorf("%s: not counted as %s: %v", name, c.result, w.heard)
			}
		})
	}
}

func TestRetryAfter(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.azure.Fail(azuretest.Refuse(429, "TooManyRequests", "90"))
		w.ask(t, withImage(golden), cluster)
		w.azure.Fail(nil)
		time.Sleep(59 * time.Second)
		if w.ask(t, machine("vmSize: Standard_D4s_v3, image: {id: "+golden+"}"), cluster) != nil || len(w.azure.Calls("")) != 1 {
			t.Errorf("called before the time that Azure gave: %q", w.azure.Calls(""))
		}
		time.Sleep(32 * time.Second)
		if w.ask(t, withImage(golden), cluster) == nil {
			t.Errorf("still unknown afterwards: %v", w.heard)
		}
	})
}

func TestNextPageStaysOnTheHost(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.azure.Fail(func(request *http.Request) (*http.Response, error) {
			body := io.NopCloser(strings.NewReader(`{"value": [], "nextLink": "https://example.invalid/next"}`))
			return &http.Response{StatusCode: http.StatusOK, Body: body, Request: request}, nil
		})
		if got := w.ask(t, machine("vmSize: Standard_D4s_v3"), cluster); got != nil || len(w.azure.Calls("")) != 1 {
			t.Errorf("got %v after %q", got, w.azure.Calls(""))
		}
	})
}

func TestConcurrentAskersShareOneCall(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.azure.Fail(func(*http.Request) (*http.Response, error) {
			time.Sleep(budget / 2)
			return nil, nil
		})
		var reviews sync.WaitGroup
		for range 200 {
			reviews.Go(func() {
				if w.ask(t, withImage(group+"/images/golden"), cluster) == nil {
					t.Error("no answer")
				}
			})
		}
		reviews.Wait()
		if calls := w.azure.Calls(""); len(calls) != 1 {
			t.Errorf("200 reviews made %d calls", len(calls))
		}
	})
}

func TestAging(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		osType := func(after time.Duration) string {
			time.Sleep(after)
			image, _ := fieldpath.Path{"images", 0}.Get(w.ask(t, withImage(group+"/images/new"), cluster))
			synctest.Wait()
			return fieldpath.Text(image, "osType") + fieldpath.Text(image, "missing")
		}
		got := []string{osType(0)}
		w.azure.Publish("new", azuretest.Image{})
		got = append(got, osType(briefly))
		w.azure.Publish("new", azuretest.Image{Windows: true})
		got = append(got, osType(freshFor/2), osType(freshFor), osType(0))
		w.azure.Fail(azuretest.Refuse(403, "AuthorizationFailed", ""))
		got = append(got, osType(freshFor), osType(0), osType(usableFor))
		want := []string{"image", "Linux", "Linux", "Linux", "Windows", "Windows", "Windows", ""}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestLookupsUnderWayAreBounded(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.azure.Fail(azuretest.Hang)
		for i := range 2 * maxFlights {
			w.ask(t, withImage(fmt.Sprint(group, "/images/i", i)), cluster)
		}
		if calls := len(w.azure.Calls("")); calls != maxFlights {
			t.Errorf("%d calls hang", calls)
		}
	})
}

func TestSavedFactsGiveTheSameInput(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		object := machine("vmSize: Standard_D4s_v3, image: {id: " + golden + "}")
		live := w.ask(t, object, cluster)
		w.ask(t, object, cluster)
		var facts Facts
		for _, lookup := range w.heard {
			facts.Add(lookup)
		}
		data, err := facts.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		saved, err := Load("facts.yaml", data)
		if err != nil || len(saved.Images) != 1 || len(saved.Sizes) != 1 {
			t.Fatalf("%v:\n%s", err, data)
		}
		w.Client = New(Options{Saved: saved, Transport: w.azure})
		if diff := cmp.Diff(live, w.ask(t, object, cluster)); diff != "" {
			t.Error(diff)
		}
		if got := w.ask(t, object, strings.Replace(cluster, "westeurope", "eastus", 1)); got != nil {
			t.Errorf("facts of another region were used: %v", got)
		}
	})
	const head = "apiVersion: capz-guard.dev/v1\nkind: AzureFacts\n"
	for _, text := range []string{"", head + "image: []", head + "images: [{id: x, missing: all}]", head + "sizes: [{name: x}]", "["} {
		if _, err := Load("facts.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), "facts.yaml") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
