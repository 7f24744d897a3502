package source

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// revision shows a commit in the place of its work tree, and the disk everywhere else.
type revision struct {
	disk
	top string
	// nodes holds each file and folder of the commit by its absolute path.
	nodes map[string]*node
	links int
}

// node is a file, a link or a folder of a commit.
type node struct {
	name     string
	mode     fs.FileMode
	children []fs.DirEntry
	read     func() ([]byte, error)
}

func (n *node) Name() string       { return n.name }
func (n *node) Mode() fs.FileMode  { return n.mode }
func (n *node) ModTime() time.Time { return time.Time{} }
func (n *node) IsDir() bool        { return n.mode.IsDir() }
func (n *node) Sys() any           { return nil }

func (n *node) Size() int64 {
	data, _ := n.read() // It fails again when it is opened.
	return int64(len(data))
}

func (r *revision) add(path string, mode fs.FileMode, read func() ([]byte, error)) {
	n := &node{name: filepath.Base(path), mode: mode, read: read}
	r.nodes[path] = n
	if parent := r.nodes[filepath.Dir(path)]; parent != nil && path != r.top {
		parent.children = append(parent.children, fs.FileInfoToDirEntry(n))
	}
	if mode == fs.ModeSymlink {
		r.links++
	}
}

func readFolder() ([]byte, error) { return nil, errors.New("is a directory") }

// find returns the node at a name, or nil where the disk has the say.
func (r *revision) find(name string) (*node, error) {
	path := r.resolve(filepath.Clean("/" + name))
	if !Within(path, r.top) || filepath.Base(path) == ".git" {
		return nil, nil
	}
	if n := r.nodes[path]; n != nil && n.mode != fs.ModeSymlink {
		return n, nil
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// resolve follows the links in an absolute path: the commit's inside the work tree, and the disk's outside.
func (r *revision) resolve(path string) string {
	if r.links == 0 && Within(path, r.top) {
		return path
	}
	const mostLinks = 40
	done, rest := "/", strings.Split(path, "/")
	for followed := 0; len(rest) > 0; {
		next := filepath.Join(done, rest[0])
		rest = rest[1:]
		target := r.target(next)
		if target == "" || followed == mostLinks {
			done = next
			continue
		}
		if followed++; filepath.IsAbs(target) {
			done = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return done
}

// target returns where a link leads, or "" for what is no link.
func (r *revision) target(path string) string {
	if !Within(path, r.top) {
		target, _ := os.Readlink(path)
		return target
	}
	if n := r.nodes[path]; n != nil && n.mode == fs.ModeSymlink {
		target, _ := n.read()
		return string(target)
	}
	return ""
}

func (r *revision) Stat(name string) (fs.FileInfo, error) {
	switch n, err := r.find(name); {
	case err != nil:
		return nil, err
	case n != nil:
		return n, nil
	}
	return r.disk.Stat(r.resolve("/" + name))
}

func (r *revision) ReadDir(name string) ([]fs.DirEntry, error) {
	switch n, err := r.find(name); {
	case err != nil:
		return nil, err
	case n != nil:
		return n.children, nil
	}
	return os.ReadDir(r.resolve("/" + name))
}

func (r *revision) Open(name string) (fs.File, error) {
	n, err := r.find(name)
	if err != nil {
		return nil, err
	}
	if n == nil {
		return r.disk.Open(r.resolve("/" + name))
	}
	data, err := n.read()
	return openNode{bytes.NewReader(data), n}, err
}

type openNode struct {
	io.Reader
	node *node
}

func (f openNode) Stat() (fs.FileInfo, error) { return f.node, nil }
func (f openNode) Close() error               { return nil }
