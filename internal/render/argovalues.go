package render

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

// otherSource matches the start of a path in another source of the Application, such as "$values/".
var otherSource = regexp.MustCompile(`^\$(\w[\w-]*|\{\w+\})/`)

// addValueFiles gives a release the valueFiles of its source. Each counts once: where it is named, else where a pattern first fits it.
func (r *renderer) addValueFiles(root *Root, s argoSource, rel *release) {
	names := decode[[]string](fieldpath.At(s.value, "helm", "valueFiles"))
	files, named, added := make([][]string, len(names)), map[string]bool{}, map[string]bool{}
	for i, name := range names {
		if files[i] = r.valueFiles(s, rel.folder, name); len(files[i]) > 0 && !isPattern(name) {
			named[files[i][0]] = true
		}
	}
	for i, name := range names {
		for _, file := range files[i] {
			if !added[file] && (!named[file] || !isPattern(name)) {
				added[file], rel.layers = true, append(rel.layers, fileLayer(root, r.repository.File(file)))
			}
		}
		switch {
		case len(files[i]) > 0:
		case !s.wouldBeHere(name):
			root.Draft, rel.doubted = true, len(rel.layers)
			root.gap(Unrendered, s.at("helm", "valueFiles", i), "%s is not in the repository, so a finding that its values could mend only warns", shown(name))
		case fieldpath.At(s.value, "helm", "ignoreMissingValueFiles") == true:
		case isPattern(name):
			root.fail(s.at("helm", "valueFiles", i).Message("no values file matches " + name + "; correct it, or set ignoreMissingValueFiles"))
		default:
			siblings := r.valueFiles(s, rel.folder, strings.TrimSuffix(name, path.Base(name))+"*")
			for j, file := range siblings {
				siblings[j] = filepath.Base(file)
			}
			root.fail(s.at("helm", "valueFiles", i).Message("the values file " + name + " does not exist" + suggest.Hint(path.Base(name), siblings)))
		}
	}
}

// wouldBeHere reports whether a values file is certain to be read, by that name, from the repository of the source's chart.
func (s argoSource) wouldBeHere(name string) bool {
	ref := otherSource.FindString(name)
	if strings.Contains(name[len(ref):], "$") || address.MatchString(name) || s.partial || s.root.Draft {
		return false
	}
	url := func(s argoSource) string {
		return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(s.text("repoURL")), "/"), ".git")
	}
	return ref == "" || slices.ContainsFunc(argoSources(s.argoApplication), func(other argoSource) bool {
		return "$"+other.text("ref")+"/" == ref && url(other) == url(s)
	})
}

func isPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

// valueFiles returns the paths of the files that an entry of valueFiles stands for.
func (r *renderer) valueFiles(s argoSource, folder, name string) []string {
	starts := []string{folder}
	if ref := otherSource.FindString(name); ref != "" || path.IsAbs(name) {
		starts, name = r.repository.Starts(s.file), name[len(ref):]
	}
	for _, start := range starts {
		if file := filepath.Join(start, name); r.repository.IsFile(file) {
			return []string{file}
		} else if files := r.filesLike(start, name); len(files) > 0 {
			return files
		}
	}
	return nil
}

// filesLike lists the files that fit a pattern, those of a folder before those of its subfolders.
func (r *renderer) filesLike(start, pattern string) (files []string) {
	if !isPattern(pattern) {
		return nil
	}
	fixed, _ := path.Split(pattern[:strings.IndexAny(pattern, "*?[{")])
	compiled, err := glob.Compile(strings.NewReplacer("**/", "{,**/}", "[^", "[!").Replace(pattern[len(fixed):]), '/')
	if err != nil {
		return nil
	}
	start = filepath.Join(start, fixed)
	for _, found := range r.pathsUnder(start) {
		if name, _ := filepath.Rel(start, found.path); !found.isFolder && compiled.Match(filepath.ToSlash(name)) {
			files = append(files, found.path)
		}
	}
	folders := func(file string) []string { return strings.Split(filepath.Dir(file), string(filepath.Separator)) }
	slices.SortFunc(files, func(a, b string) int { return cmp.Or(slices.Compare(folders(a), folders(b)), cmp.Compare(a, b)) })
	return files
}
