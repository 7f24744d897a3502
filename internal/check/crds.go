package check

import (
	"context"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/source"
)

// ReadCRDs takes the CustomResourceDefinitions among some files, such as a provider's components.
func ReadCRDs(files []source.File) (*schema.CRDs, error) {
	crds, found := &schema.CRDs{}, false
	for _, f := range files {
		if f.Err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, f.Err)
		}
		documents, errs := manifest.Parse(f.Name, f.Text, manifest.Options{})
		for _, err := range errs {
			if !err.NotObject {
				return nil, err
			}
		}
		for _, d := range documents {
			if d.Object["kind"] != "CustomResourceDefinition" {
				continue
			}
			known, err := crds.Add(d.Object)
			if err != nil {
				line, _ := d.Position(nil)
				return nil, fmt.Errorf("%s:%d: the CRD cannot be used: %w", f.Name, line, err)
			}
			found = found || known
		}
	}
	if !found {
		return nil, errors.New("--crds holds no CRD of Cluster API or CAPZ")
	}
	return crds, nil
}

// fetchCRD returns a function that reads a kind's CRD. Where the user may not, the built-in schema stands.
func fetchCRD(ctx context.Context, client dynamic.Interface) func(*schema.Kind) map[string]any {
	definitions := client.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	return func(kind *schema.Kind) map[string]any {
		stored, err := definitions.Get(ctx, kind.Resource+"."+kind.Group, metav1.GetOptions{})
		if err != nil {
			return nil
		}
		return stored.Object
	}
}
