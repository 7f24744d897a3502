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
		if c := Classify(files, manifest.Options{})[0]; len(c.Errors) != 1 || !strings.Contains(c.Errors[0].Message, "NUL bytes") {
			t.Errorf("%q: %+v", data, c)
		}
	}
}

func TestNeighboursComeFromTheSameTree(t *testing.T) {
	template, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(shop + "spec: {a: '{{ $x }}'}\n"))
	tree := NewTree(fstest.MapFS{
		"c/Chart.yaml": {}, "c/templates/a.yaml": {Data: template},
		"k/kustomization.yaml": {Data: []byte("patches: [{path: p.yaml}]")}, "k/p.yaml": {Data: []byte(shop)}, "k/q.yaml": {Data: []byte(shop)},
	})
	all := Classify(tree.Read([]string{"c/templates", "k/p.yaml", "k/q.yaml"}, nil), manifest.Options{})
	if len(all[0].Notes) != 1 || len(all[0].Documents) > 0 || !all[1].Patch || len(all[2].Documents) != 1 {
		t.Errorf("%+v", all)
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
