package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Git is a work tree. It is read with the git program, and neither it nor the index is changed.
type Git struct{ top string }

// FindGit returns the work tree that holds a path, which need not exist.
func FindGit(ctx context.Context, path string) (Git, error) {
	folder, _ := filepath.Abs(path) // Without a working folder, git fails too.
	for info, err := os.Stat(folder); (err != nil || !info.IsDir()) && folder != filepath.Dir(folder); info, err = os.Stat(folder) {
		folder = filepath.Dir(folder)
	}
	top, err := Git{folder}.run(ctx, "rev-parse", "--show-toplevel")
	return Git{top}, err
}

func (g Git) run(ctx context.Context, arguments ...string) (string, error) {
	out, err := exec.CommandContext(ctx, "git", append([]string{"-C", g.top}, arguments...)...).Output() //nolint:gosec // no shell reads them
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New("git: " + strings.TrimSpace(strings.TrimPrefix(string(exit.Stderr), "fatal: ")))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// Holds reports whether an absolute path, with its links followed, lies in the work tree.
func (g Git) Holds(path string) bool { return Within(path, g.top) }

// Commit returns the commit that a revision names. One that ends in "..." stands for its merge base with HEAD.
func (g Git) Commit(ctx context.Context, name string) (string, error) {
	name, merged := strings.CutSuffix(strings.Replace(name, "...HEAD", "...", 1), "...")
	commit, err := g.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("the repository has no revision %q: %s", name, g.howToGet(ctx, name))
	}
	if !merged {
		return commit, nil
	}
	if commit, err = g.run(ctx, "merge-base", commit, "HEAD"); err != nil && g.shallow(ctx) {
		return "", fmt.Errorf("the clone is too shallow to hold the merge base of %s and HEAD: run `git fetch --unshallow`", name)
	} else if err != nil {
		return "", fmt.Errorf("%s and HEAD have no common ancestor: give --base %[1]s, without the dots", name)
	}
	return commit, nil
}

func (g Git) shallow(ctx context.Context) bool {
	answer, _ := g.run(ctx, "rev-parse", "--is-shallow-repository")
	return answer == "true"
}

// howToGet names the command that brings a revision.
func (g Git) howToGet(ctx context.Context, name string) string {
	listed, _ := g.run(ctx, "remote")
	remotes := strings.Fields(listed)
	start := name[:strings.IndexAny(name+"~", "~^")]
	remote, branch, _ := strings.Cut(start, "/")
	_, missing := g.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", start)
	switch {
	case missing == nil && start != name && g.shallow(ctx):
		return "the clone is shallow, so run `git fetch --unshallow`"
	case len(remotes) == 0 || missing == nil && start != name:
		return "`git log --oneline --all` lists those that it has"
	case slices.Contains(remotes, remote):
		return fmt.Sprintf("run `git fetch %s %s:refs/remotes/%[1]s/%[2]s`", remote, branch)
	case strings.Trim(start, "0123456789abcdef") != "":
		return fmt.Sprintf("run `git fetch %s %s:%[2]s`", remotes[0], start)
	case g.shallow(ctx):
		return "the clone is shallow, so run `git fetch --unshallow`"
	}
	return fmt.Sprintf("run `git fetch %s %s`", remotes[0], start)
}

// At returns the disk as it would be with a commit checked out. Its files can be read until ctx ends.
func (g Git) At(ctx context.Context, commit string) (*Tree, error) {
	r := &revision{top: g.top, nodes: map[string]*node{}}
	r.add(g.top, fs.ModeDir, readFolder)
	if err := g.list(ctx, commit, r); err != nil {
		return nil, err
	}
	for _, n := range r.nodes {
		slices.SortFunc(n.children, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	}
	return &Tree{files: r, dir: Disk().dir, resolve: r.resolve}, nil
}

// list adds the files of a commit, and those of its submodules that are checked out.
func (g Git) list(ctx context.Context, commit string, r *revision) error {
	listing, err := g.run(ctx, "ls-tree", "-r", "-t", "-z", commit)
	if err != nil {
		return err
	}
	read := g.blobs(ctx)
	for line := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		about, name, found := strings.Cut(line, "\t")
		if !found {
			continue
		}
		path, id := filepath.Join(g.top, name), about[strings.LastIndexByte(about, ' ')+1:]
		switch about[:2] {
		case "10":
			r.add(path, 0, func() ([]byte, error) { return read(id) })
		case "12":
			r.add(path, fs.ModeSymlink, sync.OnceValues(func() ([]byte, error) { return read(id) }))
		default:
			r.add(path, fs.ModeDir, readFolder)
		}
		if _, absent := os.Stat(filepath.Join(path, ".git")); about[:2] == "16" && absent == nil {
			if err := (Git{path}).list(ctx, id, r); err != nil {
				return fmt.Errorf("the submodule %s lacks its commit %.12s: run `git -C %[1]s fetch origin %[2]s`", path, id)
			}
		}
	}
	return nil
}

// blobs returns a reader of blobs by id. One git process, started at the first read, serves them all.
func (g Git) blobs(ctx context.Context) func(id string) ([]byte, error) {
	var mu sync.Mutex
	var requests io.Writer
	start := sync.OnceValues(func() (*bufio.Reader, error) {
		command := exec.CommandContext(ctx, "git", "-C", g.top, "cat-file", "--batch") //nolint:gosec // no shell reads them
		in, errIn := command.StdinPipe()
		out, errOut := command.StdoutPipe()
		if err := errors.Join(errIn, errOut, command.Start()); err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = command.Wait() }) // It has been killed.
		requests = in
		return bufio.NewReader(out), nil
	})
	return func(id string) ([]byte, error) {
		mu.Lock()
		defer mu.Unlock()
		answers, err := start()
		if err != nil {
			return nil, err
		}
		_, _ = fmt.Fprintln(requests, id) // If that fails, so does the read.
		header, _ := answers.ReadString('\n')
		var size int64
		if _, err := fmt.Sscanf(header, id+" blob %d", &size); err != nil {
			return nil, fmt.Errorf("git lacks its content, %.12s: run `git fetch --refetch`", id)
		}
		var data bytes.Buffer
		_, err = io.CopyN(&data, answers, min(size, MaxFileSize+1))
		_, skipErr := answers.Discard(int(size) - data.Len() + 1)
		return data.Bytes(), cmp.Or(err, skipErr)
	}
}
