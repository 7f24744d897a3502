package check

import "testing"

func TestArgoValues(t *testing.T) {
	const (
		sound    = "subscription: " + subscription
		wrong    = "subscription: none " + here
		ignoring = "ignoreMissingValueFiles: true, "
		override = "helm:\n  parameters:\n  - name: subscription\n    value: "
	)
	app := func(helm string) string { return application("Application", argoChart+"      "+helm+" "+here) }
	lent := func(url, options string) string {
		return application("Application", "  sources:\n  - {repoURL: 'https://git.invalid/"+url+"', ref: v}\n"+
			"  - {repoURL: 'https://git.invalid/a/fleet', path: chart, helm: {"+options+"}} "+here)
	}
	strict := `{"properties": {"subscription": {"maxLength": 1}}}`
	checkRepositories(t, shopChart(t), map[string]repository{
		"a pattern": {files{argoFile: app("valueFiles: [../v/*.yaml]"), "v/a.yaml": sound, "v/b.yaml": wrong, "v/c/d.yaml": sound}, []string{argoWrong}, 1, ""},
		"subfolders come last": {
			files{argoFile: app("valueFiles: [/v/**/*.yaml]"), "v/z.yaml": "subscription: none\nazure: null", "v/a/b.yaml": sound + "\nazure: {location: westeurope}"}, nil, 1, ""},
		"a pattern of any depth":       {files{argoFile: lent("a/fleet", "valueFiles: [$v/v/**/*.yaml]"), "v/a.yaml": sound}, nil, 1, ""},
		"a named file keeps its place": {files{argoFile: app("valueFiles: [../v/b.yaml, ../v/*.yaml]"), "v/a.yaml": sound, "v/b.yaml": wrong}, nil, 1, ""},
		"a pattern that fits nothing":  {files{argoFile: app("valueFiles: [v/*.yaml]")}, []string{"@error: no values file matches v/*.yaml"}, 0, ""},

		"a slip in this repository": {
			files{argoFile: lent("a/fleet.git", "valueFiles: [$v/v/prdo.yaml]"), "v/prod.yaml": sound},
			[]string{`@error: the values file $v/v/prdo.yaml does not exist: did you mean "prod.yaml"?`}, 0, "",
		},
		"an optional file of this repository": {files{argoFile: lent("a/fleet", ignoring+"valueFiles: [$v/a.yaml]")}, []string{argoBlank}, 1, ""},
		"an optional file of another":         {files{argoFile: lent("b/fleet", ignoring+"valueFiles: [$v/a.yaml]")}, []string{argoDoubted}, 1, ""},

		"a schema":                 {files{argoFile: app("values: '" + sound + "'"), "chart/values.schema.json": strict}, []string{"error: the chart does not render"}, 0, ""},
		"a schema that is skipped": {files{argoFile: app("{skipSchemaValidation: true, values: '" + sound + "'}"), "chart/values.schema.json": strict}, nil, 1, ""},

		"an override": {files{argoFile: app("values: '" + sound + "'"), "chart/.argocd-source.yaml": override + "none " + here}, []string{argoWrong + "shop (chart/.argocd"}, 1, ""},
		"an override for one Application": {files{
			argoFile: app(""), "chart/.argocd-source.yaml": override + "none", "chart/.argocd-source-shop.yaml": override + subscription, "chart/.argocd-source-z.yaml": override + "none",
		}, nil, 1, ""},
		"a broken override": {files{argoFile: app("values: '" + sound + "'"), "chart/.argocd-source.yaml": "a: b: c " + here}, []string{"@error: invalid YAML"}, 1, ""},
	})
}

func TestArgoFolders(t *testing.T) {
	const shop = "fleet/a/shop.yaml"
	with := func(id string) string { return shopWith(t, ": "+subscription, ": "+id+" "+here) }
	plain, plugin := application("Application", "  source: {path: fleet/a}"), application("Application", "  source: {path: fleet/a, plugin: {name: a}}")
	guessed := goSet(anyClusters, "  source: {path: 'fleet/{{ .name }}'}", "")
	mend := "resources: [../a]\npatches: [{target: {kind: AzureCluster}, patch: '- {op: add, path: /spec/subscriptionID, value: " + subscription + "}'}]"
	checkRepositories(t, files{argoFile: plugin}, map[string]repository{
		"a path in a vault":           {files{shop: with("<path:a/b#c>")}, nil, 1, "is not run"},
		"a plugin that is not named":  {files{shop: with("<path:a/b#c>"), argoFile: plain}, nil, 1, ""},
		"a key in a vault":            {files{"fleet/a/b/shop.yaml": with("<id>")}, nil, 1, ""},
		"a variable":                  {files{shop: with("${ARGOCD_ENV_ID}"), "fleet/a/kustomization.yaml": "resources: [shop.yaml]"}, nil, 1, ""},
		"a variable without braces":   {files{shop: with("$ARGOCD_ENV_ID")}, nil, 1, ""},
		"a variable with no plugin":   {files{shop: with("$ARGOCD_ENV_ID"), argoFile: plain}, []string{argoWrong}, 1, ""},
		"what a plugin may rewrite":   {files{shop: with("''")}, []string{argoDoubted}, 1, ""},
		"a file that a plugin writes": {files{shop: with("''"), "fleet/a/kustomization.yaml": "resources: [shop.yaml, made.yaml]"}, nil, 0, "made.yaml does not exist"},

		"a file that is marked to be skipped": {files{argoFile: plain, shop: shopWith(t), "fleet/a/z.yaml": "# +argocd:skip-file-rendering\n" + with("none")}, nil, 1, ""},

		"a guessed path that fits a base": {
			files{argoFile: guessed, shop: with("none"), "fleet/a/kustomization.yaml": "resources: [shop.yaml]", "fleet/b/kustomization.yaml": mend}, nil, 1, ""},
		"a guessed path that fits two": {files{argoFile: guessed, shop: with("none"), "fleet/b/shop.yaml": shopWith(t)}, []string{argoWrong}, 2, ""},
	})
}
