//go:build unix

package fix

import (
	"fmt"
	"io/fs"
	"syscall"

	"github.com/google/renameio/v2"
)

// replace puts a new file in the place of one, with its mode, owner and group.
func replace(path string, data []byte, old fs.FileInfo) error {
	file, err := renameio.NewPendingFile(path, renameio.WithStaticPermissions(old.Mode().Perm()))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // It does nothing once the file is in place.
	if _, err := file.Write(data); err != nil {
		return err
	}
	created, err := file.Stat()
	if err != nil {
		return err
	}
	if was, is := old.Sys().(*syscall.Stat_t), created.Sys().(*syscall.Stat_t); was.Uid != is.Uid || was.Gid != is.Gid {
		if err := file.Chown(int(was.Uid), int(was.Gid)); err != nil {
			return fmt.Errorf("it would not keep its owner and group: %w", err)
		}
	}
	return file.CloseAtomicallyReplace()
}
