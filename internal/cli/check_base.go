package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/source"
)

// states are the inputs of the two sides of a change.
type states struct {
	head check.Input
	// base waits until the earlier state has been read.
	base func() (check.Input, error)
	// relocate turns a path of the base into the same place of head. It is nil where they have the same paths.
	relocate func(string) string
}

// states reads the paths as they are, and as they were in --base: a revision, or else a file or a folder.
// Files of a revision can be read until ctx ends.
func (c *checkCommand) states(ctx context.Context, cmd *cobra.Command, paths []string) (states, error) {
	if len(paths) == 0 {
		_, err := c.input.input(cmd, paths, &c.rules)
		return states{}, err
	}
	git, notGit := source.FindGit(ctx, paths[0])
	commit, unknown := "", notGit
	if notGit == nil {
		commit, unknown = git.Commit(ctx, c.base)
	}
	switch _, missing := os.Stat(c.base); {
	case missing == nil && unknown == nil:
		return states{}, fmt.Errorf("--base %s is both a path and a revision: write ./%[1]s or %[1]s~0", c.base)
	case missing == nil || c.base == "-":
		return c.statesFromPath(cmd, paths)
	case notGit != nil:
		return states{}, fmt.Errorf("--base %s is no file or folder, and cannot be a revision: %w", c.base, notGit)
	case unknown != nil:
		return states{}, fmt.Errorf("--base is no file or folder, and %w", unknown)
	}
	old, err := git.At(ctx, commit)
	if err != nil {
		return states{}, err
	}
	return c.statesFromRevision(cmd, paths, git, old)
}

func (c *checkCommand) statesFromRevision(cmd *cobra.Command, paths []string, git source.Git, old *source.Tree) (s states, err error) {
	now := source.Disk()
	for _, path := range paths {
		if path == "-" || !git.Holds(now.Path(path)) && !old.Has(path) || !git.Holds(old.Path(path)) {
			return s, fmt.Errorf("%s has no earlier version, as it is not in the repository of %s: give --base a file or a folder", path, paths[0])
		}
	}
	// A path that only one state has is new, or deleted.
	in := func(tree, other *source.Tree, paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == "-" || !tree.Has(path) && (tree == old || other.Has(path)) })
	}
	if s.head, err = c.input.read(now, cmd, in(now, old, paths), &c.rules); err != nil {
		return s, err
	}
	earlier := c.input
	earlier.with, earlier.values, earlier.crds = in(old, now, earlier.with), in(old, now, earlier.values), nil
	head := s.head
	s.base = meanwhile(func() (check.Input, error) {
		base, err := earlier.read(old, cmd, in(old, now, paths), &c.rules)
		base.CRDs = head.CRDs
		base.With = append(base.With, slices.DeleteFunc(slices.Clone(head.With), func(f source.File) bool { return f.Name != source.Stdin })...)
		return base, err
	})
	return s, nil
}

func (c *checkCommand) statesFromPath(cmd *cobra.Command, paths []string) (s states, err error) {
	if c.base == "-" && slices.Contains(slices.Concat(paths, c.input.with), "-") {
		return s, errors.New("standard input cannot be both --base and another input")
	}
	disk := source.Disk()
	if s.head, err = c.input.read(disk, cmd, paths, &c.rules); err != nil {
		return s, err
	}
	earlier := c.input
	earlier.with, earlier.values, earlier.crds = nil, nil, nil
	base, err := earlier.read(disk, cmd, []string{c.base}, &c.rules)
	if err != nil {
		return s, err
	}
	base.With, base.Values, base.CRDs = s.head.With, s.head.Values, s.head.CRDs

	// Where one state lies inside the other, its files are its own.
	from, to := disk.Path(c.base), disk.Path(paths[0])
	if from != to {
		s.head.Files = slices.DeleteFunc(s.head.Files, func(f source.File) bool { return source.Within(f.Path, from) && source.Within(from, to) })
		base.Files = slices.DeleteFunc(base.Files, func(f source.File) bool { return source.Within(f.Path, to) && source.Within(to, from) })
	}
	s.base = func() (check.Input, error) { return base, nil }
	s.relocate = func(path string) string {
		if !source.Within(path, from) {
			return path
		}
		return filepath.Join(to, path[len(from):])
	}
	return s, nil
}
