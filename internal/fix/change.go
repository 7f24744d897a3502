package fix

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
)

// Change is one file, before and after.
type Change struct {
	File          string
	Before, After []byte
}

// Write replaces the file in one step. It keeps the mode and the owner, and a symbolic link stays one.
func (c Change) Write() error {
	path, err := filepath.EvalSymlinks(c.File)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New(`it is not a regular file; pass "-" to mend a stream`)
	case info.Mode().Perm()&0o200 == 0:
		return errors.New("it is read-only")
	}
	if current, err := os.ReadFile(path); err != nil || !bytes.Equal(current, c.Before) {
		return errors.Join(err, errors.New("it has changed since it was read"))
	}
	return replace(path, c.After, info)
}
