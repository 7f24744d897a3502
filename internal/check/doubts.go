package check

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/render"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// weighDoubts takes what could not be rendered for unknown. A finding that rests on a missing object goes, if its own
// root lacks a part. A denial that a part or a value which we lack could take away becomes a warning.
func (r *Result) weighDoubts(o Options) {
	suppliers, installers := r.Set.suppliers(), sync.OnceValue(r.Set.installers)
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		return f.restsOnAbsence() && slices.ContainsFunc(f.Entry.Root.Gaps, func(gap render.Gap) bool { return gap.Supplies() && gap.Reason != render.Failed })
	})
	parallel(len(r.Findings), func(i int) {
		f := &r.Findings[i]
		if f.Action != settings.Deny {
			return
		}
		if why := cmp.Or(f.doubt(suppliers), f.installedOtherwise(o, installers)); why != "" {
			f.Action, f.Message = settings.Warn, strings.TrimSuffix(f.Message, ".")+". "+why
		}
	})
}

func (f Finding) restsOnAbsence() bool { return f.Basis == policy.Absent || f.Awaits }

// supplier is something that is applied by itself, that we cannot see into, and that may hold what a cluster lacks.
type supplier struct {
	file string
	// namespace is where its objects go. With anywhere, they may go to any.
	namespace string
	anywhere  bool
}

// Every repository deploys bases and charts that have nothing to do with its clusters, and those excuse only the
// clusters of their own namespace. One with no namespace excuses all if its address speaks of what clusters need.
// A single file that is named for a CNI is that CNI itself, and no add-on that installs it.
var (
	forClusters = regexp.MustCompile(`(?i)\b(add-?ons?|helm-?chart-?prox\w*|cluster-?class\w*|identit(y|ies))\b`)
	networking  = regexp.MustCompile(`(?i)\b(cni|calico|cilium|cloud-provider)\b`)
)

func servesClusters(address string) bool {
	return forClusters.MatchString(address) || networking.MatchString(address) && !slices.Contains([]string{".yaml", ".yml"}, path.Ext(address))
}

func (s *Set) suppliers() (all []supplier) {
	for _, root := range s.Roots {
		for _, gap := range root.Gaps {
			switch gap.Reason {
			case render.Remote, render.Plugin:
				all = append(all, supplier{gap.File, gap.Namespace, gap.Namespace == "" && servesClusters(gap.Address)})
			case render.Defaults: // Someone installs it by hand, if all that it holds is for other clusters.
				if len(gap.Clusters) == 0 && !slices.ContainsFunc(root.Entries, func(e *Entry) bool { return e.Object.Kind == schema.Cluster }) {
					all = append(all, supplier{file: gap.File, anywhere: true})
				}
			default:
			}
		}
	}
	return all
}

// doubt says why a denial may be wrong, or returns "".
func (f Finding) doubt(suppliers []supplier) string {
	root := f.Entry.Root
	if i := slices.IndexFunc(suppliers, func(s supplier) bool { return s.anywhere || s.namespace == f.Object.Namespace }); i >= 0 && f.restsOnAbsence() {
		return "What " + suppliers[i].file + " deploys could not be seen, and may supply it."
	}
	if slices.ContainsFunc(root.Gaps, func(gap render.Gap) bool { return gap.Alters }) {
		return "A patch or a plugin that could not be applied may mend it."
	}
	if root.Name == "" {
		return ""
	}
	i := slices.IndexFunc(f.Object.SchemaErrors, func(e schema.Error) bool { return slices.Equal(e.Path, f.Path) })
	ofSchema := i >= 0 && (f.Rule == "schema-invalid" || f.Rule == "api-version-unserved")
	switch doubt := f.Place().Doubt; {
	case doubt == render.None && (!root.Draft || f.Basis == policy.Certain && !f.restsOnAbsence()):
	case doubt == render.FixedLine && ofSchema:
	case doubt == render.FixedKey && ofSchema && f.Object.SchemaErrors[i].Type == schema.UnknownField:
	default:
		return "Values that are not in the files may mend it."
	}
	return ""
}
