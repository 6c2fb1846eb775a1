# The cautious policy, and also builds, tests and linters. These run the project's own code, and the
# model may edit that code, so in effect it can run anything that containment permits.
#
# Use it with `extends: trusting` in ~/.config/signalbox/policy.yaml. Rules are tried in order, and
# the first match wins.

extends: cautious

# Variables that may be set without asking, besides those of the default.
assignments: ['(NODE_ENV|RUST_BACKTRACE|RUST_LOG|CGO_ENABLED|DEBUG|VERBOSE)=[\w:=,*]*', 'PYTHONPATH=(\.|\w+)']

rules:
  # MCP servers from your own config, before the rules on commands see how they are started.
  - match: {tool: server_start, arguments: {origin: '^user$', files: '.'}}
    action: confirm
    reason: it runs a file that commands can change
  - match: {tool: server_start, arguments: {origin: '^user$'}}
    action: allow

  # A build that names a secret or a path outside the workspace still asks.
  - restrictions: cautious

  - match: {command: '^(make|ninja|cmake|(\./)?(mvnw?|gradlew?)) (.* )?(--)?((un)?install|deploy|publish|release)'}
    action: confirm
    sandboxed: true
    reason: '{program} installs or publishes the project'
    examples: ['make -j4 install', 'make deploy']

  - match:
      command: >-
        (?x) ^( make | ninja | ctest | cmake\ (--build|-S|-B) | meson\ (compile|test)
        | (npm|pnpm|yarn|bun)\ (run\ )?(build|test|lint|check|typecheck|format)(:[\w:-]+)?
        | node\ --test | cargo\ (build|check|test|clippy|fmt) | go\ (build|test|vet|fmt)
        | dotnet\ (build|test) | (\./)?(mvnw?|gradlew?)\ (-q\ )?(build|compile|test|check|verify) )(\ |$)
      contained: true
    action: allow
    reason: it builds or tests the project
    examples: ['make -j4 check', 'npm run lint 2>&1 | grep problems', 'RUST_BACKTRACE=1 cargo test']

  - match:
      command: >-
        (?x) ^( (npx\ |\.?/?node_modules/\.bin/)?(tsc|eslint|prettier|jest|vitest|mocha)
        | (uv\ run\ )?(python3?\ -m\ )?(pytest|unittest|mypy|ruff|black) | shellcheck )(\ |$)
      contained: true
    action: allow
    reason: it tests or checks the project
    examples: ['python3 -m pytest -q tests', 'npx tsc --noEmit']
