// Package source finds the manifests among folders, files and standard input.
package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"
)

// Stdin is the name of the file that the path "-" stands for.
const Stdin = "<stdin>"

// Tree is a file system with a working folder. Nothing about a file is ever read from outside its tree.
type Tree struct {
	files fs.FS
	dir   string
	// resolve follows the links in an absolute path.
	resolve func(path string) string
	exclude []*glob.Pattern
}

// NewTree returns the tree whose root, and working folder, is that of files.
func NewTree(files fs.FS) *Tree {
	return &Tree{files: files, dir: "/", resolve: func(path string) string { return path }}
}

// In returns the tree with another working folder.
func (t *Tree) In(folder string) *Tree {
	moved := *t
	moved.dir = t.absolute(folder)
	return &moved
}

// Disk returns this machine's files, as the process sees them.
func Disk() *Tree {
	resolve := func(path string) string {
		resolved, _ := filepath.EvalSymlinks(path) // What cannot be resolved fails when it is opened.
		return cmp.Or(resolved, path)
	}
	dir, _ := os.Getwd() // The same holds without a working folder.
	return &Tree{files: disk{}, dir: resolve(dir), resolve: resolve}
}

// disk is os.DirFS("/"), but for opening names that are not UTF-8 as well.
type disk struct{}

func (disk) onDisk() {}

func (disk) Open(name string) (fs.File, error)     { return os.Open("/" + name) }
func (disk) Stat(name string) (fs.FileInfo, error) { return os.Stat("/" + name) }

func (t *Tree) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(t.dir, path)
}

// Path returns what File.Path would be for a path.
func (t *Tree) Path(path string) string { return t.resolve(t.absolute(path)) }

// Has reports whether the tree has a file or a folder at the path.
func (t *Tree) Has(path string) bool {
	_, err := fs.Stat(t.files, t.fsName(path))
	return err == nil
}

// fsName returns the name that a path has in files.
func (t *Tree) fsName(path string) string {
	return cmp.Or(strings.TrimPrefix(t.absolute(path), "/"), ".")
}

// Read reads files, the YAML and JSON files under folders, and standard input for "-".
// A file is read once, however many paths lead to it.
func (t *Tree) Read(paths []string, stdin io.Reader) []File {
	r := reader{Tree: t, seen: map[string]int{}}
	for _, path := range paths {
		if path == "-" {
			r.named = r.dir
			r.add(Stdin, false, func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil })
		} else {
			r.named = r.absolute(path)
			r.visit(filepath.Clean(path), false)
		}
	}
	return r.found
}

type reader struct {
	*Tree
	found []File
	named string         // the path that is being read
	seen  map[string]int // by real path, the place in found; -1 for a folder
}

func (r *reader) visit(path string, inFolder bool) {
	if info, err := fs.Stat(r.files, r.fsName(path)); err == nil && info.IsDir() {
		r.visitFolder(path)
	} else if !inFolder || isManifestName(path) && (err != nil || info.Mode().IsRegular()) {
		r.add(path, inFolder, func() (io.ReadCloser, error) { return r.files.Open(r.fsName(path)) })
	}
}

func (r *reader) visitFolder(path string) {
	resolved := r.resolve(r.absolute(path))
	if _, seen := r.seen[resolved]; seen {
		return
	}
	r.seen[resolved] = -1
	entries, err := fs.ReadDir(r.files, r.fsName(path))
	if err != nil {
		r.found = append(r.found, File{Name: path, Path: r.absolute(path), Err: cause(err), tree: r.Tree})
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == ruleFile }) {
		return
	}
	for _, entry := range entries {
		if name := entry.Name(); !hidden(name) && !r.excludes(r.absolute(filepath.Join(path, name)), r.named) {
			r.visit(filepath.Join(path, name), true)
		}
	}
}

func (r *reader) add(name string, inFolder bool, open func() (io.ReadCloser, error)) {
	f := File{Name: name, Path: r.Path(name), InFolder: inFolder, tree: r.Tree, named: r.named}
	if i, seen := r.seen[f.Path]; seen {
		r.found[i].InFolder = r.found[i].InFolder && inFolder
		return
	}
	r.seen[f.Path] = len(r.found)
	if f = f.read(open); name == Stdin && f.Err == nil && len(bytes.TrimSpace(f.Text)) == 0 {
		f.Err = errors.New("standard input is empty; did the command before the pipe fail?")
	}
	r.found = append(r.found, f)
}

func (f File) read(open func() (io.ReadCloser, error)) File {
	var data []byte
	stream, err := open()
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(stream, MaxFileSize+1)) // One byte more tells that it is too large.
		_ = stream.Close()                                            // It was only read.
	}
	if f.Err = cause(err); err == nil {
		f = f.withData(data)
	}
	return f
}

// ruleFile marks the folder of a custom rule, whose examples are wrong on purpose.
const ruleFile = "rule.rego"

func hidden(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }

func isManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) || IsKustomization(path)
}

// cause drops the path from an error, which the report puts in front anyway.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot be read: %w", pathErr.Err)
	}
	return err
}
