package graph

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/utils/ptr"

	"github.com/capz-guard/capz-guard/internal/regovalue"
)

// ChangedFields returns the annotations, and the other fields right under metadata, spec and status, that differ from
// an earlier version. It reports false where more has changed: the object's ties to others, or what it renders.
func (o *Object) ChangedFields(old *Object) (fields []string, local bool) {
	if o.Topology || old.Topology || o.addon != nil || o.APIVersion != old.APIVersion || !o.SameLinks(old) {
		return nil, false
	}
	for _, part := range []string{"metadata", "spec", "status"} {
		a, b := regovalue.At(o.Term(), part), regovalue.At(old.Term(), part)
		if (a == nil) != (b == nil) {
			return nil, false
		}
		fields = append(fields, differingKeys(a, b)...)
	}
	if i := slices.Index(fields, "annotations"); i >= 0 { // tools add their own all the time
		annotations := func(o *Object) *ast.Term { return regovalue.At(o.Term(), "metadata", "annotations") }
		fields = slices.Replace(fields, i, i+1, differingKeys(annotations(o), annotations(old))...)
	}
	return fields, true
}

// SameLinks reports whether an earlier version, which may be nil, has the same ties to other objects.
func (o *Object) SameLinks(old *Object) bool {
	return old != nil && o.FromTemplate == old.FromTemplate && o.provider == old.provider &&
		o.clusterName == old.clusterName && o.clusterLabel == old.clusterLabel &&
		slices.Equal(o.Refs, old.Refs) && slices.Equal(o.embedded, old.embedded) &&
		ptr.Equal(o.infrastructure, old.infrastructure) && ptr.Equal(o.bootstrap, old.bootstrap)
}

// SameSpec reports whether an earlier version, which may be nil, has the same spec.
func (o *Object) SameSpec(old *Object) bool {
	return old != nil && regovalue.Equal(regovalue.At(o.Term(), "spec"), regovalue.At(old.Term(), "spec"))
}

func differingKeys(a, b *ast.Term) (keys []string) {
	for _, pair := range [2][2]*ast.Term{{a, b}, {b, a}} {
		if pair[0] == nil {
			continue
		}
		if record, ok := pair[0].Value.(*regovalue.Record); ok {
			for name, value := range record.All() {
				if !regovalue.Equal(value, regovalue.At(pair[1], name)) {
					keys = append(keys, name)
				}
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
