rules:
  idiomatic:
    directory-package-mismatch:
      level: ignore # a rule's folder is <category>/<id>; its package starts with `rules`
    no-defined-entrypoint:
      level: ignore # the engine asks every rule for `findings`
  imports:
    unresolved-import:
      except-imports: [data.facts]
    unresolved-reference:
      except-paths: ["data.facts.*", "data.facts.*.*", "data.facts.*.*.*", "data.facts.*.*.*.*"]
  performance:
    with-outside-test-context:
      ignore:
        files: ["*_test.rego"] # a test's helper is test context too
  style:
    function-arg-return:
      except-functions: [print, guard.input, guard.template_input, guard.upstream_input, guard.diagnosis_input] # `policy test` provides guard.*
    external-reference:
      level: ignore # helpers read the input and the tables of facts
    line-length:
      max-line-length: 140
      non-breakable-word-threshold: 80
