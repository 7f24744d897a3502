package fix

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/redact"
)

func TestDiffHidesSecrets(t *testing.T) {
	const (
		object = "{apiVersion: v1, kind: K, a: old}\n"
		secret = "{apiVersion: v1, kind: Secret,\n  stringData: {k: hunter2}}\n"
	)
	for name, c := range map[string]struct {
		text    string
		visible bool
	}{
		"above and below":   {secret + "---\n" + object + "---\n" + secret, true},
		"in a list":         {"kind: List\nitems:\n- " + object + "- " + secret, true},
		"through an anchor": {"kind: List\nx: &x hunter2\nitems:\n- " + object + "- {apiVersion: v1, kind: Secret, data: {k: *x}}\n", true},
		"on the same line":  {`{"kind":"List","items":[{"apiVersion":"v1","kind":"Secret","data":{"k":"hunter2"}},{"apiVersion":"v1","kind":"K","a":"old"}]}`, false},
		"in a ConfigMap":    {object + "---\n{apiVersion: v1, kind: ConfigMap, data: {m: \"kind: Secret\\nstringData: {k: hunter2}\"}}\n", true},
		"unreadable":        {object + "---\npassword: [hunter2\n", true},
		"bootstrap token":   {"apiVersion: v1\nkind: K\ntoken: abcdef.hunter2hunter2hu\na: old\n", true},
	} {
		for _, encoding := range []encoding.Encoding{unicode.UTF8, unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
			after := strings.Replace(c.text, "old", "new,\n  b: 1", 1)
			if !strings.Contains(c.text, "a: old}") {
				after = strings.Replace(c.text, "old", "new", 1)
			}
			diff := must(Change{File: "f", Before: must(encoding.NewEncoder().Bytes([]byte(c.text))), After: must(encoding.NewEncoder().Bytes([]byte(after)))}.Diff(manifest.Options{}))
			if strings.Contains(diff, "hunter2") || strings.Contains(diff, redact.Mark) == c.visible || strings.Contains(diff, "new") != c.visible {
				t.Errorf("%s:\n%s", name, diff)
			}
		}
	}
}

func TestWrite(t *testing.T) {
	folder := t.TempDir()
	file, link := filepath.Join(folder, "file"), filepath.Join(folder, "link")
	must(0, os.WriteFile(file, []byte("old"), 0o600))
	must(0, os.Chmod(file, 0o766))
	must(0, os.Symlink("file", link))
	change := Change{File: link, Before: []byte("old"), After: []byte("new")}
	must(0, change.Write())
	if string(must(os.ReadFile(file))) != "new" || must(os.Stat(file)).Mode() != 0o766 || must(os.Readlink(link)) != "file" || len(must(os.ReadDir(folder))) != 2 {
		t.Error("the text, the mode or the link is wrong, or a temporary file is left")
	}
	if err := change.Write(); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("over a changed file: %v", err)
	}
	must(0, os.Chmod(file, 0o444))
	if err := (Change{File: file, Before: []byte("new")}).Write(); err == nil || string(must(os.ReadFile(file))) != "new" {
		t.Errorf("over a read-only file: %v", err)
	}
}
