# METADATA
# title: The chart repository is not approved
# description: A HelmChartProxy installs its chart in every cluster that it selects, with full rights there.
# custom:
#   kinds: [HelmChartProxy]
#   fix: use a repository from the platform team's list
#   link: https://wiki.example.com/platform/charts
#   params:
#     repositories:
#       description: The approved repositories, without a slash at the end.
#       type: array
#       required: true
package rules.custom["approved-repositories"]

findings contains {"path": ["spec", "repoURL"], "message": sprintf("%s is not an approved repository", [url])} if {
	url := input.object.spec.repoURL
	not trim_right(url, "/") in input.params.repositories
}
