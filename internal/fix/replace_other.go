//go:build !unix

package fix

import (
	"io/fs"
	"os"
)

// replace overwrites a file, since Windows cannot replace one in a single step.
func replace(path string, data []byte, old fs.FileInfo) error {
	return os.WriteFile(path, data, old.Mode().Perm())
}
