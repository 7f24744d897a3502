# Stripped binaries link faster. Without the tag, kustomize's support for Go plugins keeps 30 MB of dead code in a cgo build.
LINK := -ldflags='-s -w' -tags kustomize_disable_go_plugin_support
# make lint runs all of vet.
TEST := go test $(LINK) -vet=off -timeout 30m
UNIT = $(shell go list ./... | grep -v /test/)

.PHONY: build quick test agree race corpus lint demo bench generate image

build:
	go build $(LINK) -o bin/capz-guard .

# The tests that need no API server and no tool but Go.
quick:
	$(TEST) -short $(UNIT)

# Every test. The first run fetches the Kubernetes binaries and builds upstream's managers.
# The API server suites run one after the other, since each wants the whole machine.
test: build
	hack/tools.sh kubernetes
	hack/tools.sh manifests
	hack/tools.sh upstream
	$(TEST) $(UNIT)
	CAPZ_GUARD_BIN=bin/capz-guard $(TEST) -count=1 -p 1 ./test/...

# Holds check against upstream's real managers over every edit; make test runs a sample. docs/upstream.md has the method.
agree:
	$(TEST) -count=1 -v ./test/agree -run TestCheckAgreesWithUpstream -edits 0 $(AGREE)

# Rego is ten times slower under the race detector, so the packages that mostly run rules get their short samples,
# less two property tests that make one request at a time.
race:
	$(TEST) -race ./certs ./internal/audit ./internal/azure ./internal/graph ./internal/live ./internal/reload ./webhooks
	$(TEST) -race -short -skip 'TestSkippingRulesChangesNoVerdict|TestAForbiddenMachineIsDeniedInAnyOrder' ./internal/check ./internal/diagnose ./internal/engine ./internal/topology

# Reads each folder under CORPUS, which holds other people's manifests. Findings pass; exit status 2 does not.
corpus: build
	@for folder in $(or $(wildcard $(CORPUS:%=%/*/)),$(error set CORPUS to a folder of folders of manifests)); do \
		echo "$$folder"; \
		report=$$(bin/capz-guard check --template --output json "$$folder") || [ $$? = 1 ] || { echo "$$report"; exit 1; }; \
		echo "$$report" | grep -q '"objects": [1-9]' || { echo "no object was read"; exit 1; }; \
	done

lint:
	golangci-lint run ./...
	regal lint policies causes examples

# KEEP=1 leaves the API server running, and prints its kubeconfig.
demo:
	go run $(LINK) ./test/demo $(if $(KEEP),-keep)

bench:
	go run $(LINK) ./test/bench $(BENCH)

generate:
	go generate ./...
	go run ./hack/manifests
	go run ./hack/rules
	go run ./hack/docs

# IMAGE=registry/name:tag pushes it too.
image:
	go run ./hack/image $(if $(IMAGE),-push $(IMAGE))
