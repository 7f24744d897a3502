package azure

import (
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// needs is what there is to ask about one object.
type needs struct {
	place
	size   string
	images []string
	// defaulted is set when the images are CAPZ's choice.
	defaulted bool
}

// readNeeds takes the value of the library's lookups.needs. What could not be part of a call's path is left out.
func readNeeds(value map[string]any) needs {
	n := needs{place: place{cloud: fieldpath.Text(value, "cloud")}, size: fieldpath.Text(value, "size"), defaulted: value["defaulted"] == true}
	if id := strings.ToLower(fieldpath.Text(value, "subscription")); subscriptionForm(id) != nil {
		n.subscription = id
	}
	if location := strings.ToLower(fieldpath.Text(value, "location")); locationForm(location) != nil {
		n.location = location
	}
	for _, id := range fieldpath.List(value, "images") {
		n.images = append(n.images, fieldpath.Text(id))
	}
	return n
}
