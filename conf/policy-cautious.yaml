# Read and edit inside the workspace, and ask for the rest. What you approve still runs contained,
# unless it needs your keys.
#
# Use it with `signalbox up --policy policy-cautious.yaml`, or save it as
# ~/.config/signalbox/policy.yaml. Rules are tried in order, and the first match wins.

# Variables that may be set without asking, besides LANG, LC_*, TZ, NO_COLOR, CI and their like.
assignments: ['(GIT_)?PAGER=cat', 'TERM=dumb', 'FORCE_COLOR=\d', 'GIT_OPTIONAL_LOCKS=0']

rules:
  # MCP servers from your own config. One that a repository defines asks, by the last rule.
  - match: {tool: server_start, arguments: {origin: '^user$', files: '.'}}
    action: confirm
    reason: it runs a file that commands can change
  - match: {tool: server_start, arguments: {origin: '^user$'}}
    action: allow

  - match: {command: '^(sudo|sudoedit|doas|su|pkexec|run0|runuser)( |$)'}
    action: deny
    reason: changing privileges is not allowed
    examples: ['sudo apt-get install jq', 'ls && /usr/bin/doas id']

  - match: {command: '^(mkfs(\.\w+)?|mke2fs|mkswap|wipefs|blkdiscard|[cs]?fdisk|s?gdisk|parted)( |$)'}
    action: deny
    reason: writing to a disk is not allowed
    examples: ['mkfs.ext4 /dev/sdb1']

  - match: {path: '^/dev/([hsv]d[a-z]|xvd|nvme|mmcblk|md\d|dm-|loop|disk|mapper/)', read_only: false}
    action: deny
    reason: writing to a disk is not allowed
    examples: ['dd if=a.img of=/dev/sda', 'cat a.img > /dev/nvme0n1']

  - match: {command: '^rm ', path: '^(/|~)$'}
    action: deny
    reason: removing / or the home folder is not allowed
    examples: ['rm -rf /', 'rm -rf "$HOME"', 'cd / && rm -rf .']

  - match: {command: '^rm (.* )?(|~|\$HOME|\$\{HOME\})/\*( |$)'}
    action: deny
    reason: removing / or the home folder is not allowed
    examples: ['rm -rf ~/*']

  # These need your keys, so no rule with `contained` decides them. After a yes the whole line runs
  # sandboxed: with your home folder, your variables and the network.
  - match:
      command: >-
        (?x) ^( git\ (push|send-email|send-pack|(lfs|subtree)\ push|svn\ dcommit)
        | (gh|glab)\ (pr|mr|issue|release|repo|gist)\ (create|merge|close|comment|edit|review|delete|upload)
        | (npm|pnpm|yarn|bun|lerna|changeset|jsr|deno|vsce|uv|poetry|hatch|flit|pdm|cargo)
          \ ([-+]\S+\ ([^-\s]\S*\ )?)*((npm|changeset|lerna|workspace\ \S+)\ )?((un)?publish|deprecate|yank)
        | npm\ pub(l|li|lis)? | semantic-release | release-it | gh-pages | goreleaser\ release
        | twine\ upload | gem\ (push|yank) | (dotnet\ )?nuget\ push | mix\ hex\.publish
        | (dart|flutter)\ pub\ publish | (docker|podman|helm)\ push
        | mvnw?\ (\S+\ )*(deploy|release:perform) | gradlew?\ (\S+\ )*\S*publish(?!ToMavenLocal)\w* )(\ |$)
    action: confirm
    reason: it publishes
    examples: ['make && git -C api push', 'gh pr create --fill', 'pnpm -r publish']

  - match:
      command: >-
        (?x) ^git\ ( (fetch|pull|ls-remote)(?!.*\ https?://) | remote\ (update|show|prune)
        | submodule\ update | lfs\ (fetch|pull)
        | (clone|submodule\ add)\ (ssh://|[\w.@-]+:(?!//))\S* )(\ |$)
    action: confirm
    reason: git may need your keys to reach the remote
    examples: ['git pull --rebase', 'git clone --depth 1 git@example.com:me/api.git']

  - match: {command: '^git (commit (-[anqsv]*S|--gpg-sign)|tag (-[af]*[su]|--sign|--local-user))'}
    action: confirm
    reason: it signs with your key
    examples: ['git commit -m fix -S', 'git tag -s v1.0']

  - match: {command: '^git remote (add|set-url|rename|remove|rm)( |$)'}
    action: confirm
    reason: it changes where git sends your work
    examples: ['git remote add origin git@example.com:me/api.git']

  - match:
      command: >-
        (?x) ^( (ssh|scp|sftp|autossh|sshpass|mosh|ssh-add|ssh-copy-id)(?!\ -V$)(\ |$)
        | rsync\ (\S+\ )*[\w.@-]+: )
    action: confirm
    reason: it uses your ssh keys
    examples: ['ssh box uptime', 'rsync -a dist/ box:www']

  - match: {command: '^(docker|docker-compose|podman|podman-compose|nerdctl)(?! (--version|--help)$)( |$)'}
    action: confirm
    reason: a container can reach all of this machine
    examples: ['docker compose up -d']

  - match:
      command: >-
        (?x) ^( ( gh|glab|aws|gcloud|gsutil|az|doctl|kubectl|flyctl|fly|heroku|vercel|netlify|firebase
        |pulumi|op|vault|pass|secret-tool|gpg )(?!\ (--version|--help)$)
        | (terraform|tofu)\ (-\S+\ )*(plan|apply|destroy|import) | helm\ (install|upgrade|uninstall|rollback)
        | wrangler\ (deploy|publish|login|secret) | git\ credential
        | (npm|pnpm|yarn|cargo)\ (login|logout|adduser|whoami|token|owner|access|dist-tag) )(\ |$)
    action: confirm
    reason: it uses an account that you are signed in to
    examples: ['gh pr view 12', 'kubectl get pods']

  - match:
      path: >-
        (?x) ^~/( \.(ssh|gnupg|aws|azure|kube|docker|netrc|npmrc|pypirc|pgpass|git-credentials|password-store)
        | \.config/(gh|glab-cli|gcloud|op) | \.(cargo|gem)/credentials(\.toml)?
        | \.m2/settings\.xml | \.gradle/gradle\.properties | \.\w+_history | \.(vault-token|terraform\.d|my\.cnf)
        | \.claude(\.json|/\.credentials\.json) | \.codex/auth\.json | \.local/share/(keyrings|opencode/auth\.json)
        | \.(mozilla|thunderbird) | \.config/(google-chrome|chromium|rclone|sops|github-copilot) )(/|$)
    action: confirm
    reason: it names a file that holds your credentials
    examples: ['cat ~/.ssh/id_ed25519', {tool: agent_read_file, arguments: {path: ~/.bash_history}}]

  - match: {command: '\$\{?[A-Z0-9_]*(TOKEN|SECRET|PASSWORD|_KEY)'}
    action: confirm
    reason: the variable may hold a secret
    examples: ['echo $GITHUB_TOKEN']

  - match: {closed: true, read_only: false}
    action: confirm
    reason: >-
      a path lies outside the workspace, where contained commands cannot read; after a yes it can
      read there, but a write takes `sandbox: false`
    examples: ['cp a.txt ~/notes/']

  - match: {closed: true}
    action: confirm
    reason: a path lies outside the workspace, where contained commands cannot read
    examples: ['cat ~/notes.txt']

  # After a yes to one of these, the line still runs contained.
  - match: {outside: true, contained: true}
    action: confirm
    reason: a path lies outside the workspace, or is not known until the command runs
    examples: ['cat /etc/hosts', 'cd /tmp && ls', 'cat "$file"']

  - match:
      path: '(?i)(^|/)\.env(rc)?($|[./_-](?!(example|sample|template|dist)$))|\.env$'
      contained: true
    action: confirm
    reason: a .env file holds secrets
    examples: ['cat .env', 'git show HEAD:api/.env.local']

  - match:
      path: >-
        (?xi) (^|/)( id_(rsa|dsa|ecdsa|ed25519)(_sk)? | \.(npmrc|pgpass|netrc|pypirc|git-credentials)
        | \.aws/credentials )$ | \w\.(pem|key|p12|pfx|jks|keystore)$
      contained: true
    action: confirm
    reason: the file may hold credentials
    examples: ['cat server.pem', {tool: agent_read_file, arguments: {path: .npmrc}}]

  - match:
      tool: agent_(write|edit)_file
      path: >-
        (?xi) (^|/)( \.( git|husky|signalbox|vscode|idea|zed|cursor|windsurf|claude|codex|gemini|qwen|opencode
          |agents|continue|roo|kilocode|kiro|amazonq|junie|trae|helix|devcontainer(\.json)?|direnv
          |github/(hooks|copilot|mcp\.json)|mcp\.json|aider\.conf\.yml|crush\.json|(nvim|lazy)\.lua|nvimrc|exrc
          |dir-locals\.el|ssh|gitconfig|(bash|zsh)rc|(bash_|z)?profile|bash_(login|logout|aliases)|zshenv|zlog(in|out) )
        | opencode\.jsonc? | [^/]*\.code-workspace | \.?venv/bin | node_modules/\.bin )(/|$)
        | ^~/\.(config|local/bin|copilot|emacs|tmux\.conf|vimrc|xprofile)(/|$)
    action: confirm
    reason: this file can make a program run later
    examples:
      - {tool: agent_write_file, arguments: {path: .git/hooks/pre-commit}}
      - {tool: agent_edit_file, arguments: {path: .mcp.json}}

  # Where those lead if they are links, and what core.hooksPath and include.path name.
  - match: {tool: agent_(write|edit)_file, guarded: true}
    action: confirm
    reason: this file can make a program run later

  # The usual text tools, find, rg, sed, awk, jq and git, as long as no option or script of theirs
  # writes or runs something. The manual's page on the policy lists them.
  - match: {read_only: true, contained: true}
    action: allow
    reason: it only reads
    examples: ['git log --oneline -n 20', 'rg -n TODO src | head', "sed -n '1,40p' main.c"]

  # The same where they cannot run contained.
  - match: {read_only: true}
    action: allow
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

  - match: {tool: network_connect}
    action: confirm
    reason: a contained command wants to connect
    examples: [{tool: network_connect, arguments: {host: 'example.com:443'}}]

  - match: {tool: 'workspace_(list|tools|chat)|terminal_(create|read|list|kill)'}
    action: allow

  - match: {tool: 'agent_(read_file|search|write_file|edit_file|list_skills|memory_(save|load|list|delete|search))'}
    action: allow
    examples: [{tool: agent_edit_file, arguments: {path: src/main.c}}]

  # A skill that is only a Markdown page.
  - match: {tool: agent_run_skill, read_only: true}
    action: allow

  # Stopping a program, leaving a pager and answering no. Other input could be a command.
  - match: {tool: terminal_input, arguments: {key: '^ctrl-[cd]$'}}
    action: allow

  - match: {tool: terminal_input, arguments: {text: '^([qn]\n?|\x03|\x04)$'}}
    action: allow
    examples: [{tool: terminal_input, arguments: {text: q}}]

  - match: {contained: true}
    action: confirm
    reason: it is not known to be harmless
    examples: ['npm install', 'rm -rf build', 'sort -o a.txt a.txt', 'echo done >> log.txt']

  - match: {tool: '.*'}
    action: confirm
    reason: it is not known to be harmless
