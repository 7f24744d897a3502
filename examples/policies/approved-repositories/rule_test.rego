package rules.custom["approved-repositories_test"]

import data.rules.custom["approved-repositories"] as rule

review(url) := {"object": {"spec": {"repoURL": url}}, "params": {"repositories": ["https://charts.example.com"]}}

test_approved if count(rule.findings) == 0 with input as review("https://charts.example.com/")

test_lookalike if count(rule.findings) == 1 with input as review("https://charts.example.com.example.net")
