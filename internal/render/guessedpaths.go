package render

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/capz-guard/capz-guard/internal/source"
)

var unknownPart = regexp.MustCompile(`\$\{(\w*)\}`)

// withKnownPaths resolves the paths of which only a part is known. One that fits a single folder becomes that.
// Where the only source fits several, there is an Application for each.
func (a applicationSet) withKnownPaths(app argoApplication) []argoApplication {
	sources := argoSources(app)
	for _, s := range sources {
		switch names := a.foldersLike(s.text("path")); {
		case len(names) == 1:
			s.field.Child("path").Set(app.Content, names[0])
		case len(names) > 1 && len(sources) == 1:
			all := make([]argoApplication, len(names))
			for i, name := range names {
				all[i] = argoApplication{deployer{app.with(copyOf(app.Content)), app.root}, app.partial}
				s.field.Child("path").Set(all[i].Content, name)
			}
			return all
		}
	}
	return []argoApplication{app}
}

// foldersLike lists the folders that fit a path with unknown parts. Each stands for a name, and a leading one for any folders.
// One that another of them includes is only a base.
func (a applicationSet) foldersLike(path string) (names []string) {
	parts := unknownPart.Split(strings.TrimSuffix(strings.TrimPrefix(path, "./"), "/"), -1)
	if len(parts) == 1 || strings.Trim(strings.Join(parts, ""), "/") == "" {
		return nil
	}
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	if parts[0] == "" {
		parts[0] = "(.*/)?"
	}
	pattern := regexp.MustCompile("^" + strings.Join(parts, "[^/]*") + "$")
	for _, start := range a.repository.Starts(a.file) {
		var folders []string
		for _, found := range a.pathsUnder(start) {
			name := filepath.ToSlash(strings.TrimPrefix(found.path[len(start):], string(filepath.Separator)))
			if found.isFolder && pattern.MatchString(name) && !source.Within(a.file, found.path) {
				names, folders = append(names, name), append(folders, found.path)
			}
		}
		if len(names) > 0 {
			bases := a.includedBy(folders)
			return keep(names, func(i int, _ string) bool { return !bases[a.repository.Real(folders[i])] })
		}
	}
	return nil
}

// includedBy returns the other folders from which the kustomizations of some take files.
func (r *renderer) includedBy(folders []string) map[string]bool {
	included := map[string]bool{}
	for _, folder := range folders {
		k := r.kustomizationAt(folder)
		if k == nil {
			continue
		}
		for _, file := range k.paths() {
			for above := filepath.Dir(file); !source.Within(k.folder, above) && !included[above] && above != filepath.Dir(above); above = filepath.Dir(above) {
				included[above] = true
			}
		}
	}
	return included
}
