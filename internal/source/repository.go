package source

import (
	"embed"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
)

// ErrOutside is the error of a file that rendering may not read.
var ErrOutside = errors.New("it lies outside the repository")

// Repository is what rendering may read: the repositories that some files were found in. Those files show as
// they are given, and not as they are stored, so that edits count before they are written. Its paths are absolute.
type Repository struct {
	tree  *Tree
	given map[string]File
	// entries holds, by folder, the names that lead to a given file.
	entries map[string]map[string]bool
	// tops holds, by the path that was named, the top folder of its repository.
	tops map[string]string
	// absolute is set where the user names files by absolute paths.
	absolute bool
}

// NewRepository takes files of one tree. Of two with one path, the later counts.
func NewRepository(files []File) *Repository {
	r := &Repository{tree: NewTree(embed.FS{}), given: map[string]File{}, entries: map[string]map[string]bool{}, tops: map[string]string{}}
	for _, f := range files {
		r.tree, r.given[f.Path], r.absolute = f.tree, f, filepath.IsAbs(f.Name)
		if _, known := r.tops[f.named]; !known && f.named != "" {
			r.tops[f.named] = f.tree.top(f.named)
		}
		for path := f.Path; path != filepath.Dir(path) && !r.entries[filepath.Dir(path)][filepath.Base(path)]; path = filepath.Dir(path) {
			if r.entries[filepath.Dir(path)] == nil {
				r.entries[filepath.Dir(path)] = map[string]bool{}
			}
			r.entries[filepath.Dir(path)][filepath.Base(path)] = true
		}
	}
	return r
}

// top returns the Git work tree that holds a path. Without one, it is the working folder if that holds the path,
// and else the path's own folder.
func (t *Tree) top(named string) string {
	if _, onDisk := t.files.(interface{ onDisk() }); !onDisk {
		return "/"
	}
	named = t.resolve(named)
	if info, err := fs.Stat(t.files, t.fsName(named)); err != nil || !info.IsDir() {
		named = filepath.Dir(named)
	}
	for folder := named; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := fs.Stat(t.files, t.fsName(filepath.Join(folder, ".git"))); err == nil {
			return folder
		}
	}
	if Within(named, t.dir) && t.dir != filepath.Dir(t.dir) {
		return t.dir
	}
	return named
}

// Real follows the links in a path.
func (r *Repository) Real(path string) string {
	if _, given := r.given[path]; given {
		return path
	}
	return r.tree.resolve(path)
}

// Holds reports whether the path, with its links followed, lies inside the repository. It need not exist.
func (r *Repository) Holds(path string) bool {
	path = r.Real(path)
	for _, top := range r.tops {
		if Within(path, top) {
			return true
		}
	}
	return false
}

// Starts lists the folders from which a path that a file gives "from the top of the repository" may start, the likeliest
// first. The top itself is one, but a repository may also hold examples that each stand for one of their own.
func (r *Repository) Starts(file string) []string {
	var starts, above []string
	for _, named := range slices.Sorted(maps.Keys(r.tops)) {
		top := r.tops[named]
		if !Within(file, top) {
			continue
		}
		if _, err := fs.Stat(r.tree.files, r.tree.fsName(filepath.Join(top, ".git"))); err == nil || top == "/" {
			starts = append(starts, top)
		}
		if named = r.Real(named); Within(file, named) && named != file {
			starts = append(starts, named)
		}
	}
	for folder := filepath.Dir(file); r.Holds(folder) && !slices.Contains(above, folder); folder = filepath.Dir(folder) {
		above = append(above, folder)
	}
	return append(starts, above...)
}

// Name returns a path as the user would write it.
func (r *Repository) Name(path string) string {
	if f, given := r.given[path]; given {
		return f.Name
	}
	if relative, err := filepath.Rel(r.tree.dir, path); err == nil && !r.absolute {
		return relative
	}
	return path
}

// File reads a file.
func (r *Repository) File(path string) File {
	path = r.Real(path)
	f, given := r.given[path]
	if !given {
		f = File{Name: r.Name(path), Path: path, InFolder: true, tree: r.tree}
	}
	switch {
	case !r.Holds(path):
		return File{Name: f.Name, Path: path, Err: ErrOutside, tree: r.tree}
	case given:
		return f
	}
	return f.read(func() (io.ReadCloser, error) {
		if info, err := fs.Stat(r.tree.files, r.tree.fsName(path)); err == nil && !info.Mode().IsRegular() {
			return nil, errors.New("it is not a regular file")
		}
		return r.tree.files.Open(r.tree.fsName(path))
	})
}

// Stat describes a stored file or folder. It returns nil for any other path.
func (r *Repository) Stat(path string) fs.FileInfo {
	if info, err := fs.Stat(r.tree.files, r.tree.fsName(path)); err == nil && r.Holds(path) {
		return info
	}
	return nil
}

// IsFolder reports whether the repository has such a folder.
func (r *Repository) IsFolder(path string) bool {
	if _, given := r.given[path]; given || r.entries[path] != nil {
		return !given && r.Holds(path)
	}
	info := r.Stat(path)
	return info != nil && info.IsDir()
}

// IsFile reports whether the repository has such a file.
func (r *Repository) IsFile(path string) bool {
	if _, given := r.given[path]; given {
		return r.Holds(path)
	}
	info := r.Stat(path)
	return info != nil && !info.IsDir()
}

// List returns the paths in a folder, in order.
func (r *Repository) List(folder string) []string {
	if !r.Holds(folder) {
		return nil
	}
	names := slices.Collect(maps.Keys(r.entries[folder]))
	entries, _ := fs.ReadDir(r.tree.files, r.tree.fsName(folder)) // Given files need not be stored.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for i, name := range names {
		names[i] = filepath.Join(folder, name)
	}
	return names
}

// Walk visits what a search of the folder for manifests would, each folder once. It enters one if visit returns true.
func (r *Repository) Walk(folder string, visit func(path string, isFolder bool) bool) {
	seen := map[string]bool{}
	var walk func(folder string)
	walk = func(folder string) {
		paths := r.List(folder)
		if seen[r.Real(folder)] || slices.Contains(paths, filepath.Join(folder, ruleFile)) {
			return
		}
		seen[r.Real(folder)] = true
		for _, path := range paths {
			isFolder := r.IsFolder(path)
			if !hidden(filepath.Base(path)) && (isFolder || isManifestName(path) && r.IsFile(path)) && visit(path, isFolder) && isFolder {
				walk(path)
			}
		}
	}
	walk(folder)
}

// Excluded reports whether the user has left out the path, or a folder above it.
func (r *Repository) Excluded(path string) bool {
	if _, given := r.given[path]; given || r.entries[path] != nil || len(r.tree.exclude) == 0 {
		return false
	}
	for named := range r.tops {
		if r.tree.excludes(path, named) || r.tree.excludes(filepath.Join(path, "*"), named) {
			return true
		}
	}
	return r.Excluded(filepath.Dir(path))
}
