package source

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gobwas/glob"
)

// Excluding returns the tree without the files and folders that the globs match. As in .gitignore, a glob
// with no "/" in it, but at its end, matches a name at any depth.
func (t *Tree) Excluding(globs []string) (*Tree, error) {
	narrowed := *t
	narrowed.exclude = nil
	for _, text := range globs {
		pattern := strings.TrimSuffix(filepath.ToSlash(text), "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		// Paths are matched with a leading "/", so that "**/" may stand for no folder at all.
		pattern = "/" + strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
		compiled, err := glob.Compile(strings.ReplaceAll(pattern, "/**/", "{/,/**/}"), '/')
		if err != nil {
			return nil, fmt.Errorf("%q is no glob to exclude by: %w", text, err)
		}
		narrowed.exclude = append(narrowed.exclude, compiled)
	}
	return &narrowed, nil
}

// excludes matches an absolute path as it reads from the working folder, from the path that was named, and from the root.
func (t *Tree) excludes(path, named string) bool {
	for _, pattern := range t.exclude {
		for _, from := range []string{t.dir, named, "/"} {
			if Within(path, from) && pattern.Match(filepath.ToSlash(filepath.Join("/", path[len(from):]))) {
				return true
			}
		}
	}
	return false
}

// Within reports whether a path is a folder, or lies under it.
func Within(path, folder string) bool {
	rest, found := strings.CutPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator)))
	return found && (rest == "" || rest[0] == filepath.Separator)
}
