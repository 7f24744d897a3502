package policy

import "github.com/capz-guard/capz-guard/internal/schema"

// Parts is a set of parts of the input. The engine builds only those that some rule reads.
type Parts struct {
	Fields Field
	// Kinds are those under input.cluster.
	Kinds schema.KindSet
}

// Field is a set of the input's top-level fields.
type Field uint16

// The fields that are left out when no rule reads them.
const (
	Groups Field = 1 << iota
	Addons
	Azure
	NearMisses
	Request
	Namespace
	Upstream
	SchemaErrors
	ResourceErrors
	StrayAddons
	Fleet
)

var inputFields = map[string]Field{
	"groups": Groups, "addons": Addons, "azure": Azure, "nearMisses": NearMisses, "request": Request, "namespace": Namespace,
	"upstream": Upstream, "schemaErrors": SchemaErrors, "resourceErrors": ResourceErrors, "strayAddons": StrayAddons, "fleet": Fleet,
}

// AllParts returns the whole input.
func AllParts() Parts { return Parts{^Field(0), schema.AllKinds()} }

// Has reports whether the set holds any of the fields.
func (p Parts) Has(f Field) bool { return p.Fields&f != 0 }

// Without returns the set less some fields.
func (p Parts) Without(f Field) Parts { return Parts{p.Fields &^ f, p.Kinds} }

// Union returns the parts that are in either set.
func (p Parts) Union(other Parts) Parts {
	return Parts{p.Fields | other.Fields, p.Kinds.Union(other.Kinds)}
}

// Intersection returns the parts that are in both sets.
func (p Parts) Intersection(other Parts) Parts {
	return Parts{p.Fields & other.Fields, p.Kinds.Intersection(other.Kinds)}
}

// Overlaps reports whether some part is in both sets.
func (p Parts) Overlaps(other Parts) bool { return p.Intersection(other) != Parts{} }

// CrossObject reports whether the set holds a part that other objects can change.
func (p Parts) CrossObject() bool {
	return p.Without(Request|Namespace|Upstream|SchemaErrors|ResourceErrors) != Parts{}
}
