package main

import (
	"testing"

	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/policies"
)

func TestTheCompiledRulesAreFresh(t *testing.T) {
	text, err := policy.Precompile(policies.FS(), plan)
	if err != nil {
		t.Fatal(err)
	}
	if text != policies.Compiled() {
		t.Error("policies/compiled.txt is stale: run make generate")
	}
}
