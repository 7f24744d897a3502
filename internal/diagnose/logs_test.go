package diagnose

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const expired = "error execution phase preflight: could not find a JWS signature in the cluster-info ConfigMap\n"

func failedVMs() dump {
	return load("healthy.yaml").noNode("workers-a", 30).patch(worker, "status: {vmState: Failed}")
}

func TestLogs(t *testing.T) {
	const (
		header   = `E0302 11:40:00.000000       1 controller.go:474] "Reconciler error" `
		names    = ` controller="azuremachine" controllerKind="AzureMachine" AzureMachine="default/workers-a" namespace="default" name="workers-a"` + "\n"
		spread   = header + "err=<\n\tfailed\n\tERROR CODE: AllocationFailed\n >" + names
		found    = "stuck; allocation-failed on " + worker
		notFound = "stuck; vm-failed on " + worker
		token    = "stuck; join-token-expired on " + worker
	)
	for name, c := range map[string]struct{ log, want string }{
		"one line":          {header + `err="failed\nERROR CODE: AllocationFailed"` + names, found},
		"spread over lines": {spread, found},
		"with a prefix":     {"[pod/capz/manager] " + strings.ReplaceAll(spread, "\n", "\n[pod/capz/manager] "), found},
		"UTF-16 with CRLF":  {must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(spread, "\n", "\r\n"))), found},
		"after a long line": {strings.Repeat("x", 5*recordLimit) + "\n" + spread, found},
		"cut short":         {header + strings.TrimSpace(names) + " err=<\n\tERROR CODE: AllocationFailed\n", found},
		"older keys":        {`E0302 11:40:00.000000 1 c.go:1] "error"="ERROR CODE: AllocationFailed" "name"="workers-a" "namespace"="default" "reconciler kind"="AzureMachine"`, found},
		"JSON": {
			`{"ts":1772451600000.1,"controllerKind":"AzureMachine","AzureMachine":{"name":"workers-a","namespace":"default"},"err":"ERROR CODE: AllocationFailed"}`, found,
		},
		"another namespace":    {strings.ReplaceAll(spread, "default", "other"), notFound},
		"an earlier namesake":  {strings.ReplaceAll(spread, "11:40", "10:40"), notFound},
		"a boot log":           {"Set hostname to workers-a\n" + expired, token},
		"the name comes later": {expired + "workers-a login:\n", token},
		"among other errors":   {"workers-a\n" + expired + strings.Repeat("[ 12.5] retry 7 failed\n", 2*bootLines), token},
		"a shell's trace":      {"workers-a\n[ 9.1] cloud-init[7]: ++ grep " + expired, notFound},
		"another VM's":         {"Set hostname to elsewhere\njoining workers-a\n" + expired, notFound},
		"two in one file":      {"Set hostname to plane-a\n" + expired + "Set hostname to workers-a\nall is well\n", notFound},
	} {
		s := read(t, failedVMs().String())
		must(0, s.AddLog("a.log", strings.NewReader(c.log), noon))
		if got := summary(run(t, s).Clusters[0]); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// A log of any length leaves a bounded number of lines.
func TestLogsAreNotKept(t *testing.T) {
	s := read(t, failedVMs().String())
	r, w := io.Pipe()
	go func() {
		for i := range 3000 {
			word := strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(i))
			fmt.Fprintf(w, "workers-a failed %s\n"+`err=%[1]q controllerKind="AzureMachine" namespace="default" name="plane-a"`+"\n", word)
		}
		_ = w.Close()
	}()
	must(0, s.AddLog("a.log", r, noon))
	if len(s.events) != bootLines+controllerLines {
		t.Errorf("%d lines are kept", len(s.events))
	}
}
