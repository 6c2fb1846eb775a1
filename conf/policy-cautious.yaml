# Read and edit inside the workspace, and ask for the rest. What you approve still runs contained,
# unless it needs your keys.
#
# Use it with `extends: cautious` in ~/.config/signalbox/policy.yaml. Rules are tried in order, and
# the first match wins.

# The rules below decide every command and all input. The default's decide the other tools.
extends: default

rules:
  # MCP servers from your own config, before the rules on commands see how they are started.
  - match: {tool: server_start, arguments: {origin: '^user$', files: '.'}}
    action: confirm
    reason: it runs a file that commands can change
  - match: {tool: server_start, arguments: {origin: '^user$'}}
    action: allow

  # All that the default denies or asks about a command.
  - restrictions: default

  # After a yes to this one, the line runs sandboxed.
  - match: {command: '^git remote (add|set-url|rename|remove|rm)( |$)'}
    action: confirm
    sandboxed: true
    reason: it changes where git sends your work
    examples: ['git remote add origin git@example.com:me/api.git']

  # After a yes to any other, it still runs contained.
  - match: {outside: true, contained: true}
    action: confirm
    reason: '{path} lies outside the workspace, or is not known until the command runs'
    examples: ['cat /etc/hosts', 'cd /tmp && ls', 'cat "$file"']

  # The usual text tools, find, rg, sed, awk, jq and git, as long as no option or script of theirs
  # writes or runs something. The manual's page on the policy lists them.
  - match: {read_only: true, contained: true}
    action: allow
    reason: it only reads
    examples: ['git log --oneline -n 20', 'rg -n TODO src | head', "sed -n '1,40p' main.c"]

  # The same where they cannot run contained.
  - match: {read_only: true}
    action: allow
    sandboxed: true
    reason: it only reads

  # Not for the tools that run the project's own code or settings even then.
  - match:
      command: >-
        (?x) ^(?!(yarn|pnpm|corepack|mvn|gradle|sbt|bazel(isk)?|rake|bundle|composer|pytest|tox)\ )
        ( [\w.+-]+\ --version | (node|npm|ruby|php|gcc)\ -v | (python3?|cargo|rustc)\ -V
        | go\ version | javac?\ -version )$
      contained: true
    action: allow
    reason: it only prints a version
    examples: ['python3 --version']

  - match: {tool: 'agent_execute_command|terminal_exec|agent_run_skill', contained: true}
    action: confirm
    reason: '{program} may change files or run code'
    examples: ['npm install', 'rm -rf build', 'sort -o a.txt a.txt', 'echo done >> log.txt']

  - match: {tool: agent_(write|edit)_file, path: '(?i)(^|/)\.claude/'}
    action: confirm
    reason: '{path} can make a program run later'
    examples: [.claude/worktrees/topic/main.c]

  # Stopping a program, leaving a pager and answering no.
  - match: {tool: terminal_input, arguments: {key: '^ctrl-[cd]$'}}
    action: allow
  - match: {tool: terminal_input, arguments: {text: '^([qn]\n?|\x03|\x04)$'}}
    action: allow
    examples: [{tool: terminal_input, arguments: {text: q}}]

  - match: {tool: terminal_input}
    action: confirm
    reason: the program may take the text for a command
