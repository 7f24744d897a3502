package render

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/source"
)

func metadataIn(f source.File) (metadata chart.Metadata) {
	_ = yaml.Unmarshal(f.Text, &metadata) // Helm reports it.
	return metadata
}

// readDependencies adds those that a chart names by a path, as `helm dependency build` would.
func (r *renderer) readDependencies(c *chartFolder, folder, prefix string, above []string) {
	own := r.repository.File(filepath.Join(folder, chartFile))
	for i, dependency := range metadataIn(own).Dependencies {
		if dependency == nil || c.holds(prefix+"charts/", dependency.Name) {
			continue
		}
		from, local := strings.CutPrefix(dependency.Repository, "file://")
		from = r.repository.Real(filepath.Join(folder, from))
		if !local || !r.repository.IsFile(filepath.Join(from, chartFile)) || slices.Contains(above, from) || len(above) >= maxDepth {
			c.missing = append(c.missing, dependency.Name)
			continue
		}
		version := metadataIn(r.repository.File(filepath.Join(from, chartFile))).Version
		if dependency.Version != "" && version != "" && !chartutil.IsCompatibleRange(dependency.Version, version) {
			at := placeOf(own)
			if layer := fileLayer(&Root{}, own); layer.place != nil {
				at = layer.place(fieldpath.Path{"dependencies", i, "version"})
			}
			c.faults = append(c.faults, at.Message(fmt.Sprintf("the chart does not build: it asks for version %s of %s, and %s has %s; ask for that",
				dependency.Version, dependency.Name, r.repository.Name(from), version)))
		}
		r.readChart(c, from, prefix+"charts/"+dependency.Name+"/", append(slices.Clip(above), folder))
	}
}

// archiveEnd matches what follows a chart's name in that of its archive.
var archiveEnd = regexp.MustCompile(`(-v?\d+\.\d[^/]*)?\.tgz$`)

// holds reports whether a folder of subcharts has the one of a name.
func (c *chartFolder) holds(folder, subchart string) bool {
	for i, name := range c.names {
		rest, inside := strings.CutPrefix(name, folder)
		isMetadata, _ := path.Match("*/"+chartFile, rest) // The pattern is valid.
		if inside && (archiveEnd.ReplaceAllString(rest, "") == subchart || isMetadata && (path.Dir(rest) == subchart || metadataIn(c.files[i]).Name == subchart)) {
			return true
		}
	}
	return false
}
