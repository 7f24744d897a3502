package agree

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drone/envsubst/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/test/cluster"
)

// flavour is a set of objects that upstream accepts. Its name is that of its namespace.
type flavour struct {
	name    string
	objects []*cluster.Object
}

// emptyNamespace never holds an object.
const emptyNamespace = "empty"

func loadFlavours(t *testing.T) (flavours []*flavour) {
	module, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api-provider-azure").Output()
	must(t, err)
	capz := func(name string) string {
		return filepath.Join(strings.TrimSpace(string(module)), "templates", "cluster-template"+name+".yaml")
	}
	environment, err := os.ReadFile("../../internal/check/testdata/template-values.env")
	must(t, err)
	values := map[string]string{}
	for line := range strings.Lines(string(environment)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[name] = value
	}
	// The first is the name.
	for _, files := range [][]string{
		{"kubeadm-full", "testdata/kubeadm.yaml"}, {"aks-full", "testdata/aks.yaml"}, {"class-full", "testdata/class.yaml"},
		{"kubeadm", capz("")}, {"pool", capz("-machinepool")}, {"private", capz("-private")}, {"dual-stack", capz("-dual-stack")},
		{"aks", capz("-aks")}, {"aso", capz("-aks-aso")},
		{"class", capz("-clusterclass"), capz("-topology")}, {"aks-class", capz("-aks-clusterclass"), capz("-aks-topology")},
	} {
		f := &flavour{name: files[0]}
		for _, file := range files[1:] {
			template, err := os.ReadFile(file)
			must(t, err)
			text, err := envsubst.Eval(string(template), func(name string) string { return values[name] })
			must(t, err)
			objects, err := cluster.Decode(text)
			must(t, err)
			f.objects = append(f.objects, objects...)
		}
		for _, o := range f.objects {
			o.SetNamespace(f.name)
		}
		flavours = append(flavours, f)
	}
	return flavours
}

func hasTopology(o *cluster.Object) bool { return fieldpath.Map(o.Object, "spec", "topology") != nil }

// topology returns the flavour's Cluster if that has a class, else nil.
func (f *flavour) topology() *cluster.Object {
	if i := slices.IndexFunc(f.objects, hasTopology); i >= 0 {
		return f.objects[i]
	}
	return nil
}

func createNamespace(ctx context.Context, c client.Client, name string) error {
	return c.Create(ctx, &cluster.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}})
}

// store applies the objects, and pauses the Cluster so that they stay as they are: at once, or when its class has made its parts.
func (f *flavour) store(ctx context.Context, c client.Client) error {
	if err := createNamespace(ctx, c, f.name); err != nil {
		return err
	}
	for _, o := range f.objects {
		// A webhook may not see yet what was applied just before.
		err := cluster.Poll(func() error {
			return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(o.DeepCopy()), client.FieldOwner(user), client.ForceOwnership)
		})
		if err == nil && hasTopology(o) {
			err = cluster.Poll(func() error { return hasParts(ctx, c, o.DeepCopy()) })
		}
		if err == nil && o.GetKind() == "Cluster" {
			err = c.Patch(ctx, o.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(`{"spec": {"paused": true}}`)))
		}
		if err != nil {
			return fmt.Errorf("storing %s/%s of %s: %w", o.GetKind(), o.GetName(), f.name, err)
		}
	}
	return nil
}

func hasParts(ctx context.Context, c client.Client, o *cluster.Object) error {
	o.SetAPIVersion("cluster.x-k8s.io/v1beta2")
	if err := c.Get(ctx, client.ObjectKeyFromObject(o), o); err != nil {
		return err
	}
	conditions := fieldpath.List(o.Object, "status", "conditions")
	if !slices.ContainsFunc(conditions, func(c any) bool {
		return fieldpath.Text(c, "type") == "TopologyReconciled" && fieldpath.Text(c, "status") == "True"
	}) {
		return fmt.Errorf("the topology is not reconciled: %v", conditions)
	}
	return nil
}
