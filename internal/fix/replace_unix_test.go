//go:build unix

package fix

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestWriteKeepsTheOwner(t *testing.T) {
	const owner, group = 1234, 5678
	file := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(file, []byte("old"), 0o600))
	if err := os.Chown(file, owner, group); err != nil {
		t.Skip("only root can give a file away")
	}
	must(0, Change{File: file, Before: []byte("old"), After: []byte("new")}.Write())
	if stat := must(os.Stat(file)).Sys().(*syscall.Stat_t); stat.Uid != owner || stat.Gid != group || string(must(os.ReadFile(file))) != "new" {
		t.Errorf("it belongs to %d:%d", stat.Uid, stat.Gid)
	}
}
