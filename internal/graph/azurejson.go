package graph

import (
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/schema"
)

// CAPZ writes a Secret for each description of VMs, under its name and this suffix. A bootstrap that reads the Secret
// depends on that object without using it, so the tie is no entry of Refs.
const azureJSONSuffix = "-azure-json"

// azureJSONSource returns the object whose Secret a group's bootstrap reads in place of the group's own. It is one of
// the cluster's members, or a template that no cluster uses any more.
func (g *Graph) azureJSONSource(group Group, c Context) *Object {
	if group.Bootstrap == nil {
		return nil
	}
	for _, secret := range group.Bootstrap.Refs {
		name, generated := strings.CutSuffix(secret.Name, azureJSONSuffix)
		if secret.Kind != schema.Secret || !generated || name == group.Owner.infrastructure.Name {
			continue
		}
		for _, kind := range []*schema.Kind{schema.Named("AzureMachineTemplate"), schema.Named("AzureMachinePool"), schema.AzureMachine} {
			source := g.Get(Key{kind, secret.Namespace, name})
			if source == nil {
				continue
			}
			if c.holds(source.Key) || kind.Template() && !slices.ContainsFunc(g.Referrers(source.Key, referrerLimit), ownsGroup) {
				return source
			}
		}
	}
	return nil
}

// azureJSONReaders returns the bootstraps in use that read a template's Secret, with the owners of their groups.
func (g *Graph) azureJSONReaders(o *Object) []*Object {
	if o.Kind.ID != "AzureMachineTemplate" {
		return nil
	}
	var readers []*Object
	for _, bootstrap := range g.Referrers(Key{schema.Secret, o.Namespace, o.Name + azureJSONSuffix}, referrerLimit) {
		for _, owner := range append(g.Referrers(bootstrap.Key, referrerLimit), bootstrap) {
			if ownsGroup(owner) && *owner.infrastructure != o.Key {
				readers = append(readers, bootstrap, owner)
			}
		}
	}
	return readers
}

func ownsGroup(o *Object) bool { return o.infrastructure != nil && !o.FromTemplate }
