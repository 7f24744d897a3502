package source

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/capz-guard/capz-guard/internal/manifest"
)

const shop = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: shop}\n"

func TestEachEncodingReadsAlikeAndIsKept(t *testing.T) {
	const text, edited = "a: é\n", "a: 😀\n"
	for _, encoding := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		data, _ := encoding.NewEncoder().Bytes([]byte(text))
		want, _ := encoding.NewEncoder().Bytes([]byte(edited))
		f := NewFile("f", data)
		if got := f.WithText([]byte(edited)).Data; f.Err != nil || string(f.Text) != text || !bytes.Equal(got, want) {
			t.Errorf("%v: read as %q, %v, and stored as %q", encoding, f.Text, f.Err, got)
		}
	}
}

func TestWhatIsNotTextIsAnError(t *testing.T) {
	unmarked, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte("kind: Deployment\n"))
	for _, data := range [][]byte{unmarked, []byte("kind: Deployment\nb: \x00")} {
		files := NewTree(fstest.MapFS{"a.yaml": {Data: data}}).Read([]string{"."}, nil)
		if c := Classify(files[0], manifest.Options{}); len(c.Errors) != 1 || !strings.Contains(c.Errors[0].Message, "NUL bytes") {
			t.Errorf("%q: %+v", data, c)
		}
	}
}

func TestEmptyStandardInputIsAnError(t *testing.T) {
	for text, empty := range map[string]bool{"": true, "\ufeff \n": true, "# nothing to apply\n": false} {
		if f := Disk().Read([]string{"-"}, strings.NewReader(text))[0]; (f.Err != nil) != empty {
			t.Errorf("%q: %v", text, f.Err)
		}
	}
}

func TestExcluding(t *testing.T) {
	files := fstest.MapFS{"a.yaml": {}, "old/a.yaml": {}, "b/old/c.yaml": {}, "b/d.test.yaml": {}}
	for glob, want := range map[string]string{
		"old":          "a.yaml b/d.test.yaml",
		"old/":         "a.yaml b/d.test.yaml",
		"old/**":       "a.yaml b/d.test.yaml b/old/c.yaml",
		"./b/*.yaml":   "a.yaml b/old/c.yaml old/a.yaml",
		"**/a.yaml":    "b/d.test.yaml b/old/c.yaml",
		"b/**/*.yaml":  "a.yaml old/a.yaml",
		"*.test.y*ml":  "a.yaml b/old/c.yaml old/a.yaml",
		"{old,b}/*.*l": "a.yaml b/old/c.yaml",
	} {
		tree, err := NewTree(files).Excluding([]string{glob})
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, f := range tree.Read([]string{"."}, nil) {
			names = append(names, f.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s leaves %s, want %s", glob, got, want)
		}
	}
	if _, err := NewTree(files).Excluding([]string{"[a"}); err == nil {
		t.Error("a broken glob gave no error")
	}
}

func TestLinkLoopEndsAndAnyNameIsRead(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Mkdir("a", 0o750), os.WriteFile("a/caf\xe9.yaml", []byte(shop), 0o600), os.Symlink("..", "a/up")); err != nil {
		t.Fatal(err)
	}
	if files := Disk().Read([]string{"."}, nil); len(files) != 1 || string(files[0].Text) != shop {
		t.Errorf("read %+v", files)
	}
}
