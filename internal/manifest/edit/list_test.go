package edit

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capz-guard/capz-guard/internal/manifest"
)

func listOf(n int, head, item, tail string) string { return head + strings.Repeat(item, n) + tail }

func editAll(t testing.TB, text string) string {
	documents, errs := manifest.Parse("f", []byte(text), manifest.Options{})
	if len(errs) > 0 {
		t.Fatal(errs[0])
	}
	editor := New(documents[0].Source)
	for _, d := range documents {
		if err := errors.Join(editor.InsertBefore(d, "{apiVersion: v1, kind: New}\n"), editor.Apply(d, setOp("/a", "new"), removeOp("/b"))); err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
	}
	return string(editor.Bytes())
}

func TestEveryItemOfAListIsEditedInOneGo(t *testing.T) {
	for name, c := range map[string]struct{ head, before, after, tail string }{
		"block": {"kind: List\nitems:\n", "# c\n- apiVersion: v1\n  kind: K\n  a: old # d\n  b: 1\n",
			"# c\n- apiVersion: v1\n  kind: New\n- apiVersion: v1\n  kind: K\n  a: new # d\n", "apiVersion: v1\n"},
		"with an anchor": {"x: &x 1\nkind: List\nitems:\n", "- {apiVersion: v1, kind: K, a: old, b: *x}\n",
			"- apiVersion: v1\n  kind: New\n- {apiVersion: v1, kind: K, a: new}\n", ""},
		"flow": {"kind: List\nitems: [\n", "  {apiVersion: v1, kind: K, a: old, b: 1},\n",
			"  {apiVersion: v1, kind: New},\n  {apiVersion: v1, kind: K, a: new},\n", "]\n"},
	} {
		if diff := cmp.Diff(listOf(3, c.head, c.after, c.tail), editAll(t, listOf(3, c.head, c.before, c.tail))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

// Allocations stand for work, and do not depend on the machine.
func TestTenTimesTheItemsCostAtMostTwelveTimes(t *testing.T) {
	cost := func(n int) float64 {
		text := listOf(n, "kind: List\nitems:\n", "- apiVersion: v1\n  kind: K\n  a: old\n  b: 1\n", "")
		return testing.AllocsPerRun(1, func() { editAll(t, text) })
	}
	if ratio := cost(200) / cost(20); ratio > 12 {
		t.Errorf("200 items cost %.1f times as much as 20", ratio)
	}
}
