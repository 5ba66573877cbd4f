# The rules that every project has. docs/guide/ci.md describes the format.
# A line of a log, or a file, goes to the first rule that matches it, so the narrower rules come first.
rules:
  - name: drizzle-chained-where
    log: "Property 'where' does not exist on type 'Omit<\\w*(?:Select|Update|Delete)|\\.where\\(.*\\)\\.where is not a function"
    contains: where
    type: mistake
    category: schema
    tags: [drizzle]
    title: Chained .where() on a Drizzle query in {file|this project}
    content: >-
      A Drizzle query builder takes only one `.where()`, and {file|the code} chained a second.
      Combine the conditions in one call with `and(...)`, or call `.$dynamic()` first if the query is built in steps.

  - name: inngest-jsonify
    log: "(?:TS\\d+|Type error): .*\\bJsonify(?:Object)?<.*?(?:to (?:parameter of )?type '(?P<type>[^']{1,60})'.*)?$"
    contains: Jsonify
    type: gotcha
    category: inngest
    tags: [inngest]
    title: "Inngest step results are serialised: {type|a result} in {file|a step} loses its type"
    content: >-
      What `step.run()` returns has been through JSON, so its type is `Jsonify<T>`: dates become strings, and methods are lost.
      It cannot be used as {type|the original type} in {file|later code}. Return plain data from the step, and rebuild dates and classes after it.

  - name: typescript-missing-property
    log: "(?:TS2339|Type error): Property '(?P<property>[^']+)' does not exist on type '(?P<type>.+?)'(?:\\.|$)"
    contains: does not exist on type
    type: mistake
    tags: [typescript]
    title: Property '{property}' does not exist on type '{type}'
    content: >-
      The type `{type}` has no property `{property}`, and using it in {file|the code} failed the type check (TS2339).
      Read the type's definition for the right name, or add the property there first.

  - name: nextjs-dynamic-server
    log: "(?:DynamicServerError|Dynamic server usage)(?:.*?Route (?P<route>/\\S*))?(?:.*?because it used `?(?P<api>[\\w.]*\\w))?"
    contains: Dynamic
    type: gotcha
    category: ui
    tags: [nextjs]
    title: "{route|A page} uses {api|request data}, so it must be force-dynamic"
    content: >-
      Next.js could not render {route|a page} at build time (DynamicServerError), because it reads {api|request data}.
      Add `export const dynamic = 'force-dynamic'` to that page or route.

  - name: module-not-found
    log: "(?:Cannot find (?:module|package)|Module not found: (?:Error: )?Can't resolve|Failed to resolve import|Error: No module named|cannot load such file --|no required module provides package|cannot find package) ['\"]?(?P<module>[^\\s'\";]+)"
    contains: [annot find, "Can't resolve", to resolve import, No module named, cannot load such, provides package]
    type: mistake
    tags: [imports]
    title: Module '{module}' cannot be found
    content: >-
      The import of `{module}` in {file|this project} failed in CI: its path is wrong, or its package is missing from the declared dependencies.
      Check the path and its letter case, or add the package.

  - name: router-location
    file_added: "^(?P<folder>(?:.*/)?routers?)/(?:.*/)?[^/.]+(?:\\.router)?\\.(?:[cm]?[jt]s|py|go|rb|rs|php)$|^(?P<folder>.+)/[^/.]+\\.router\\.[cm]?[jt]s$"
    unless: &not-an-example "(?:^|/)(?:tests?|__tests__|testdata|fixtures|node_modules|vendor)/|/(?:__init__|test_[^/]*|[^/]*_test)\\.\\w+$"
    type: convention
    category: api
    title: Routers go in {folder}/
    content: New routers go in `{folder}/`, as `{file}` does.

  - name: schema-location
    file_added: "^(?P<folder>(?:.*/)?schemas?)/(?:.*/)?[^/.]+(?:\\.schema)?\\.(?:[cm]?[jt]s|py|go|rb|rs|php|sql|prisma|graphql)$|^(?P<folder>.+)/(?:[^/.]+\\.)?schema\\.(?:[cm]?[jt]s|prisma)$"
    unless: *not-an-example
    type: convention
    category: schema
    title: Schema files go in {folder}/
    content: New schema files go in `{folder}/`, as `{file}` does.

  - name: inngest-function-location
    file_added: "^(?P<folder>(?:.*/)?inngest/functions)/(?:.*/)?[^/.]+\\.(?:[cm]?[jt]s|py|go)$"
    unless: *not-an-example
    type: convention
    category: inngest
    tags: [inngest]
    title: Inngest functions go in {folder}/
    content: New Inngest functions go in `{folder}/`, as `{file}` does.

  - name: merged-pull-request
    merged_pr: "."
    unless: "(?i)^(?:bump |(?:chore|build|fix)\\(deps|update dependency |release v?\\d|version packages)"
    type: success
    title: "{title}"
    content: |-
      Pull request #{number} was merged with CI passing: {title}

      {body|}
