package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/test/cluster"
)

const (
	subscription     = "0b8d2c67-f3a1-4e59-97c4-6a1e5d20b3f8"
	fillSubscription = "{subscription-id-missing: {params: {default: " + subscription + "}}}"
	filledAnnotation = "capz-guard.dev/filled"
)

// sshKey is a made-up public key. For an object without one CAPZ generates a pair, which costs more than all else in a request.
const sshKey = "c3NoLXJzYSBBQUFBQjNOemFDMXljMkVBQUFBREFRQUJBQUFCQVFDdndEZDZGeDV4NEsvVnVwb3c5VmExbExUL2hEWEVabVo0bVlTcFVDNjEycmpSNlYxS1Bjd01NT0p3VW93QUlSbk11WHVPSllJOGhiM0lIS3cwdktNTVowc3VZcU55ZUg5V291cjB5K1JwTVpHQjl3aHlpUlB1QzlVRnNqa0ppOFZQSlMraHlkamZkOU1KeHVvV21yWnhxUnV3OGkwMVZOaWVudmYvOUorU2wwbURnaXlsVlpvdFJBTS9GMEROR09ITzAzTUd3UU5pUERjamtGb2JRSWFqd1BuWEs0dkdoNDdIQVZnREJDVlY5NGU1Snc5eU1yUWxQUFQydlBWUWpiQlA3Sm92VEdKQ295dHhCZ2ZqT0FNV1R0U2s0cHZGbXg5Ri9nQWhmQ0lDNUNtR3k1S3owZDBKNTM3RmtwandyRlViaW4zWHNzUm1RMnNrMVB5bHpEcWw="

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// objects is a manifest. Its methods take objects as Kind or Kind/name, and return changed copies.
type objects []*cluster.Object

func decode(t *testing.T, manifest string) objects {
	t.Helper()
	decoded, err := cluster.Decode(manifest)
	must(t, err)
	return decoded
}

func load(t *testing.T, files ...string) (all objects) {
	t.Helper()
	for _, file := range files {
		data, err := os.ReadFile(file)
		must(t, err)
		all = append(all, decode(t, string(data))...)
	}
	return all
}

// correct returns the example cluster, shop, and what it shares with others.
func correct(t *testing.T) objects { return load(t, "../../examples/clusters/correct.yaml") }

// withPool returns the example cluster with a machine pool as well.
func withPool(t *testing.T) objects { return append(correct(t), load(t, "testdata/pool.yaml")...) }

// shared returns the identity and the add-ons of the example cluster.
func shared(t *testing.T) objects { return correct(t).only("AzureClusterIdentity", "HelmChartProxy") }

func ref(o *cluster.Object) string { return o.GetKind() + "/" + o.GetName() }

func named(o *cluster.Object, refs ...string) bool {
	return slices.Contains(refs, o.GetKind()) || slices.Contains(refs, ref(o))
}

func (m objects) only(refs ...string) objects {
	return slices.DeleteFunc(slices.Clone(m), func(o *cluster.Object) bool { return !named(o, refs...) })
}

func (m objects) without(refs ...string) objects {
	return slices.DeleteFunc(slices.Clone(m), func(o *cluster.Object) bool { return named(o, refs...) })
}

// patch merges YAML into the named objects. It panics on a mistake in the test itself.
func (m objects) patch(name, patch string) objects {
	if len(m.only(name)) == 0 {
		panic("the manifest has no " + name)
	}
	patched := slices.Clone(m)
	for i, o := range m {
		if named(o, name) {
			patched[i] = &cluster.Object{}
			merged := value(jsonpatch.MergePatch(value(o.MarshalJSON()), []byte(toJSON(patch))))
			if err := patched[i].UnmarshalJSON(merged); err != nil {
				panic(err)
			}
		}
	}
	return patched
}

func (m objects) String() string {
	var text strings.Builder
	for _, o := range m {
		fmt.Fprintf(&text, "---\n%s", value(yaml.Marshal(o.Object)))
	}
	return text.String()
}

func toJSON(text string) string { return string(value(yaml.YAMLToJSON([]byte(text)))) }

func value[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// withSSHKeys is for a manifest that is sent many times.
func (m objects) withSSHKeys() objects {
	for kind, patch := range map[string]string{
		"AzureMachineTemplate": "spec: {template: {spec: {sshPublicKey: %s}}}", "AzureMachinePool": "spec: {template: {sshPublicKey: %s}}",
	} {
		if len(m.only(kind)) > 0 {
			m = m.patch(kind, fmt.Sprintf(patch, sshKey))
		}
	}
	return m
}

// Mistakes that a lone object proves.
func (m objects) noSubscription() objects {
	return m.patch("AzureCluster", `spec: {subscriptionID: ""}`)
}
func (m objects) noCNI() objects { return m.patch("Cluster", `metadata: {labels: {cni: null}}`) }
func (m objects) workerImage(id string) objects {
	return m.patch("AzureMachineTemplate/shop-workers", fmt.Sprintf(`spec: {template: {spec: {image: {id: %q}}}}`, id))
}

// applyUnjudged stores a manifest as a controller would, so that capz-guard has no say.
func applyUnjudged(ns *cluster.Namespace, m objects) {
	ns.MustApply(m.String(), "--as=system:serviceaccount:capi-system:capi-manager", "--as-group=system:masters")
}

// mergePatch runs kubectl patch with a merge patch that is written in YAML.
func mergePatch(ns *cluster.Namespace, object, patch string, flags ...string) cluster.Result {
	return ns.Kubectl(append([]string{"patch", object, "--type=merge", "--patch", toJSON(patch)}, flags...)...)
}

// field returns a JSONPath expression's value for a stored object.
func field(ns *cluster.Namespace, object, path string) string {
	return ns.MustKubectl("get", object, "--output", "jsonpath={"+path+"}").Stdout
}

// stored returns the objects of some comma-separated resources.
func stored(t *testing.T, ns *cluster.Namespace, resources string) objects {
	t.Helper()
	var list struct{ Items objects }
	must(t, json.Unmarshal([]byte(ns.MustKubectl("get", resources, "--output=json").Stdout), &list))
	return list.Items
}

// findings returns the warnings that are capz-guard's, which name a rule, and not upstream's.
func findings(warnings []string) []string {
	rule := regexp.MustCompile(`\[[a-z][a-z0-9]*(-[a-z0-9]+)+\]|capz-guard`)
	return slices.DeleteFunc(slices.Clone(warnings), func(w string) bool { return !rule.MatchString(w) })
}

// verdict returns what capz-guard did about a rule in one request: deny, warn, or nothing.
func verdict(rule string, warnings []string, err error) string {
	switch tag := "[" + rule + "]"; {
	case refusedByGuard(err) && strings.Contains(err.Error(), tag):
		return "deny"
	case strings.Contains(strings.Join(warnings, "\n"), tag):
		return "warn"
	}
	return ""
}

func refusedByGuard(err error) bool {
	return err != nil && strings.Contains(err.Error(), `capz-guard.dev" denied the request`)
}

func wantDenied(t *testing.T, result cluster.Result, rule string) {
	t.Helper()
	if verdict(rule, nil, result.Err) != "deny" {
		t.Fatalf("want a denial with [%s], got:\n%s%s", rule, result.Stdout, result.Stderr)
	}
}

func wantWarned(t *testing.T, result cluster.Result, rule string) {
	t.Helper()
	if result.Err != nil || verdict(rule, result.Warnings, nil) != "warn" {
		t.Fatalf("want success and a warning with [%s], got:\n%s%s", rule, result.Stdout, result.Stderr)
	}
}

func wantSilence(t *testing.T, result cluster.Result) {
	t.Helper()
	must(t, result.Err)
	if found := findings(result.Warnings); len(found) > 0 {
		t.Fatalf("want no warning from capz-guard, got:\n%s", strings.Join(found, "\n"))
	}
}

// expect returns an error unless a request had that verdict for the rule.
func expect(want, rule string, warnings []string, err error) error {
	if got := verdict(rule, warnings, err); got != want || err != nil && want != "deny" {
		return errors.Join(fmt.Errorf("the verdict for %s is %q, want %q; warnings: %q", rule, got, want, warnings), err)
	}
	return nil
}
