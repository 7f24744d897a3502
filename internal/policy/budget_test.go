package policy_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/policy"
)

// doubled nests a function n times around a value.
func doubled(function, value string, n int) string {
	return strings.Repeat(function+"(", n) + value + strings.Repeat(")", n)
}

func TestGreedyRuleFailsByNameAndSmall(t *testing.T) {
	const helpers = "twice(s) := concat(\"\", [s, s])\npair(x) := [x, x]\nformatted(s) := $\"{s}{s}\"\n"
	megabyte := doubled("twice", `"a"`, 20)
	cases := [][2]string{
		{`net.cidr_expand("10.0.0.0/8")`, "r.rego:8: net.cidr_expand would take the rule past the 16 MiB"},
		{`net.cidr_expand("::/0")`, "net.cidr_expand"},
		{`[net.cidr_expand(sprintf("10.%d.0.0/18", [i])) | some i in numbers.range(0, 255)]`, "net.cidr_expand"},
		{doubled("twice", `"a"`, 40), "r.rego:5: concat"},
		{doubled("formatted", `"a"`, 40), "template_string"},
		{"numbers.range(0, 1000000000)", "numbers.range"},
		{"bits.lsh(1, 10000000000)", "bits.lsh"},
		{fmt.Sprintf(`replace(%[1]s, "a", %[1]s)`, megabyte), "replace"},
		{fmt.Sprintf(`regex.replace(%s, ".", %s)`, doubled("twice", `"a"`, 14), megabyte), "regex.replace"},
		{fmt.Sprintf(`concat(%[1]s, split(substring(%[1]s, 0, 9999), ""))`, megabyte), "concat"},
		{fmt.Sprintf(`split(%s, "")`, megabyte), "split"},
		{fmt.Sprintf(`sprintf(%s, [1])`, doubled("twice", `"%999999[1]d"`, 12)), "sprintf"},
		{fmt.Sprintf(`json.marshal(%s)`, doubled("pair", megabyte, 12)), "json.marshal"},
		{doubled("pair", megabyte, 12), "its answer is over 16 MiB"},
		{`count(net.cidr_expand("10.0.0.0/16")) + count(` + megabyte + ")", ""},
		{`[x | x := concat("", ["a"]) with concat as "mocked"][0] == "mocked"`, ""},
	}
	for _, c := range cases {
		set, err := policy.Compile(customRule("kinds: [Cluster]", helpers+`findings contains {"message": m} if { m := `+c[0]+`; m != false }`))
		if err != nil && c[1] != "" {
			t.Fatal(err)
		}
		if err != nil {
			t.Errorf("%.80s: %v", c[0], err)
			continue
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		value, err := set.Rules[0].Findings(t.Context(), policy.Query{Input: ast.ObjectTerm(), Unknowns: true})
		runtime.ReadMemStats(&after)
		if c[1] == "" && (err != nil || value.(ast.Set).Len() != 1) || c[1] != "" && (err == nil || !strings.Contains(err.Error(), c[1])) {
			t.Errorf("%.80s: error %v, want %q", c[0], err, c[1])
		}
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 100 {
			t.Errorf("%.80s: it allocated %d MiB", c[0], allocated)
		}
	}
}
