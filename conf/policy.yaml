# signalbox's default policy: commands run contained and unasked. It asks before what publishes,
# needs your keys, discards work or names a file of secrets, and before a connection.
#
# A shell line is taken apart, and each command in it is judged by itself. Rules are tried in order,
# and the first match wins. Each example must reach its rule, or the file does not load.
#
# To change it, write ~/.config/signalbox/policy.yaml (`signalbox policy init` starts one) and run
# `signalbox policy reload`. Your rules are tried first, and then these:
#
#   extends: default
#   rules:
#     - match: {command: '^make deploy'}
#       action: deny
#       reason: deploys go through CI

# Variables that may be set without asking, besides LANG, LC_*, TZ, NO_COLOR, CI and their like.
assignments: ['(GIT_)?PAGER=cat', 'TERM=dumb', 'FORCE_COLOR=\d', 'GIT_OPTIONAL_LOCKS=0']

rules:
  # MCP servers from your own config. One that a repository defines asks, by a rule near the end.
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

  - match: {path: '^/dev/([hsv]d[a-z]|xvd|nvme|mmcblk|md\d|dm-|loop|disk|mapper/)', outside: true, read_only: false}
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

  # Such as `gh pr view` and `git fetch`, to the repository's own host. They run with your keys.
  - match: {reads_service: true, outside: false, secret: false}
    action: allow
    reason: it only reads from a service that you are signed in to

  - match:
      command: >-
        (?x) ^( (gh|glab)\ ((help(\ [a-z-]+)*|version)|([a-z][a-z-]*\ ){1,3}(--help|-h))
        | (git|npm|pnpm|yarn|cargo|docker(\ compose)?|podman|kubectl|helm)\ [a-z-]+\ --help
        | git\ [a-z-]+\ -h | (npm|pnpm|cargo)\ publish\ --dry-run(\ --allow-dirty)? )$
      contained: true
    action: allow
    reason: it only shows help or what it would do
    examples: ['gh pr create --help', 'cargo publish --dry-run']

  # These need your keys, so no rule with `contained` decides them. After a yes the whole line runs
  # sandboxed: with your home folder, your variables and the network.
  - match: {command: '^git push (--force(-with-lease\S*)?|--mirror|--prune|--delete|-d|:\S+)( |$)'}
    action: confirm
    reason: it publishes to {destination}, and may overwrite or delete commits there
    examples: ['git push --force']

  - match:
      command: >-
        (?x) ^( git\ (push|send-email|send-pack|(lfs|subtree)\ push|svn\ dcommit)
        | (gh|glab)\ ((-R|--repo)[\ =]\S+\ )?(pr|mr|issue|release|repo|gist)(\ (-R|--repo)[\ =]\S+)?
          \ (create|merge|close|reopen|ready|comment|note|edit|update|review|approve|delete|upload|fork) )(\ |$)
    action: confirm
    reason: it publishes to {destination}
    examples: ['make && git -C api push', 'gh pr create --fill']

  - match:
      command: >-
        (?x) ^( (npm|pnpm|yarn|bun|lerna|changeset|jsr|deno|vsce|ovsx|uv|poetry|hatch|flit|pdm|rye|maturin|cargo)
          \ ([-+]\S+\ ([^-\s]\S*\ )?)*((npm|changeset|lerna|vsce|workspace\ \S+)\ )?((un)?publish|deprecate|yank)
        | npm\ pub(l|li|lis)? | ((yarn|pnpm)\ )?(semantic-release|release-it|gh-pages) | np
        | goreleaser\ release | mkdocs\ gh-deploy | cargo\ release\ (\S+\ )*(-x|--execute)
        | (twine|maturin|conan|hf|huggingface-cli)\ (-\S+\ )*upload
        | rake\ release | lein\ (deploy|release) | sbt\ (\S+\ )*\+?publish(Signed)?
        | gem\ (push|yank) | (dotnet\ )?nuget\ push | mix\ hex\.publish
        | (dart|flutter)\ pub\ publish | (docker|podman|helm)\ push
        | mvnw?\ (\S+\ )*(?<!-pl\ )(deploy(:deploy(-file)?)?|release:(prepare|perform))
        | gradlew?\ (\S+\ )*(?<!--tests\ )(\S*:)?(publish(?!ToMavenLocal)\w*|jib) )(\ |$)
        | (?<=^python\ setup\.py\ |^python3\ setup\.py\ )(\w+\ )*upload(\ |$)
    action: confirm
    reason: it publishes a package or a release with {program}
    examples: ['pnpm -r publish']

  - match:
      command: >-
        (?x) ^git\ ( (fetch|pull|ls-remote)(?!.*\ https?://) | remote\ (update|show|prune)
        | remote\ set-head\ (\S+\ )?(-a|--auto) | subtree\ pull(?!.*\ https?://)
        | submodule\ update | lfs\ (fetch|pull|locks?|unlock)
        | (clone|submodule\ add)\ (ssh://|[\w.@-]+:(?!//))\S* )(\ |$)
    action: confirm
    reason: git may need your keys to reach {destination}
    examples: ['git pull --rebase', 'git clone --depth 1 git@example.com:me/api.git']

  - match:
      command: >-
        (?x) ^( (ssh|scp|sftp|sshfs|autossh|sshpass|mosh|ssh-add|ssh-copy-id)(?!\ -V$)(\ |$)
        | rsync\ (\S+\ )*[\w.@-]+: )
    action: confirm
    reason: '{program} uses your ssh keys'
    examples: ['ssh box uptime', 'rsync -a dist/ box:www']

  # The match starts after `git`, so that `git commit -m "$text"` does not ask.
  - match: {command: '(?<=^git )(commit (-[anqsv]*S|--gpg-sign)|tag (-[af]*[su]|--sign|--local-user))'}
    action: confirm
    reason: it signs with your key
    examples: ['git commit -m fix -S', 'git tag -s v1.0']

  - match: {command: '^(docker|docker-compose|podman|podman-compose|nerdctl)(?! (--version|--help)$)( |$)'}
    action: confirm
    reason: a container can reach all of this machine
    examples: ['docker compose up -d']

  - match:
      command: >-
        (?x) ^( (gh|glab)\ auth | git\ credential | op | vault | pass | secret-tool | gpg
        | (npm|pnpm|yarn|cargo)\ (login|logout|adduser|token) )(?!\ (--version|--help)$)(\ |$)
    action: confirm
    reason: '{program} can show or change your keys and logins'
    examples: ['gh auth token']

  - match: {command: '^(gh|glab)(?! (--version|--help)$)( |$)'}
    action: confirm
    reason: '{program} acts in your name on {destination}'
    examples: ['gh workflow run ci.yml']

  - match:
      command: >-
        (?x) ^( ( aws|gcloud|gsutil|az|doctl|kubectl|flyctl|fly|heroku|vercel|netlify|firebase|pulumi )
          (?!\ (--version|--help)$)
        | (terraform|tofu)\ (-\S+\ )*(plan|apply|destroy|import) | helm\ (install|upgrade|uninstall|rollback|list|status)
        | wrangler\ ((pages\ )?deploy|publish|login|secret) | (cdk|sam|serverless|sls|kamal|cap\ \w+)\ deploy
        | (npm|pnpm|yarn|cargo)\ (whoami|owner|access|dist-tag) )(\ |$)
    action: confirm
    reason: '{program} acts in your name on the service that it is signed in to'
    examples: ['kubectl get pods']

  # Other programs that have a `push`. For those listed, the word is a file, a target or a test.
  # The match starts at the second letter, so that not every `PROGRAM $X` asks.
  - match:
      command: >-
        (?x) (?<=^(?!(?:git|make|just|task|mkdir|touch|rm|rmdir|cp|mv|man|node|python3?|jest|vitest|pytest)\ )\w)
        [\w-]+\ ((?!(run|test|bench|db|stash|help|add|install)\ )[a-z]+\ )?push(?!.*\ (--help|-h)$)(\ |$)
      read_only: false
    action: confirm
    reason: '{program} pushes your work to {destination}'
    examples: ['hg push', 'jj git push']

  # Your credentials in the home folder, secret variables, and other checkouts' files of secrets.
  - match: {secret: true, closed: true}
    action: confirm
    reason: '{path} holds credentials, which contained commands do not get'
    examples: ['cat ~/.ssh/id_ed25519', 'echo $GITHUB_TOKEN']

  - match: {closed: true, read_only: false}
    action: confirm
    reason: >-
      {path} lies outside the workspace, where contained commands cannot read; after a yes it can
      read there, but a write takes `sandbox: false`
    examples: ['cp a.txt ~/notes/']

  - match: {closed: true}
    action: confirm
    reason: '{path} lies outside the workspace, where contained commands cannot read'
    examples: ['cat ~/notes.txt']

  # These show nothing of what a file holds.
  - match:
      command: '^(ls|stat|test|\[\[?|realpath|git (check-ignore|ls-files))( |$)'
      read_only: true
      contained: true
    action: allow
    reason: it only lists or tests files
    examples: ['ls -l .env', 'test -f .env']

  # After a yes to one of these, the line still runs contained.
  - match: {secret: true, contained: true}
    action: confirm
    reason: '{path} may hold secrets'
    examples:
      - cat server.pem
      - git show HEAD:api/.env.local
      - {tool: agent_read_file, arguments: {path: ~/.bash_history}}

  - match:
      command: >-
        (?x) ^git\ ( reset\ --(h|ha|har|hard|merge)
        | clean(?!.*(?<!\ -e)\ (-[dfqxX]*n[dfqxX]*|--dry-run)(\ |$))
        | checkout\ (--|\.|-[lmqt]*f\w*|--force|--ours|--theirs|-p|--patch)
        | checkout(?!.*\ -[bB](\ |$))\ ([^-\s]\S*\ [^-\s]\S*|\S*(\*\S*|/|\.[a-z][a-z]\w*|\.[ch]))
        | restore(?!.*\ (--staged|-S)(\ |$)) | restore\ (--worktree|-S?WS?)
        | switch\ (-[dmqt]*f\w*|--force|--discard-changes) | stash\ (drop|clear)
        | rm(?!(\ -\w+)*\ --cached\ [^-])\ (-[qr]*f[qr]*|--force)
        | (worktree\ remove|submodule\ deinit)\ (\S+\ )*(-ff?|--force)
        | checkout-index\ (-a?fa?|--force) | read-tree\ --reset | reflog\ (expire|delete) | prune )(\ |$)
      contained: true
    action: confirm
    reason: it discards work that no commit holds
    examples: ['git reset --hard && npm test', 'git checkout -- .', "zsh -lc 'git clean -fd'"]

  # The match starts after `git`, so that `git branch -d $X` does not ask.
  - match:
      command: >-
        (?x) (?<=^git\ )( branch\ (-q?(D|df|fd)q?|(-d|--delete)\ (\S+\ )*(-f|--force)) | update-ref\ -d
        | gc\ --prune=(now|all) )(\ |$)
      contained: true
    action: confirm
    reason: it discards commits that may be on no other branch
    examples: ['git branch -D topic']

  - match: {command: '^git -c alias\.', contained: true}
    action: confirm
    reason: the alias may stand for any git command

  # To rules, `find START -name NAME -delete` has the path START/…/NAME.
  - match:
      command: >-
        (?x) ^(rm|unlink|shred|truncate)\ (\S+\ )*( -[a-zA-Z]*[rR] | --r | (\S*/)?\*(\ |$) | \S+\.(sqlite3?|db)(\ |$) )
        | (?<!-empty)\ -delete(\ |$) | \ (-not|!)\ -empty\ -delete(\ |$) | \ -exec(dir)?\ (\S*/)?rm\s | ^(rimraf|del-cli)\s
      path: >-
        (?x) ^(?! /(var/)?tmp/.
        | (?!src/)([^…]*/)?( build([_-]\w+|dir)? | dist | out | target | obj | vendor | coverage | te?mp )(/|$)
        | (.*/)?( node_modules | bower_components | __pycache__ | \.?venv | _build | _site | htmlcov | CMakeFiles
          | cmake-build-[\w-]+ | CMakeCache\.txt | autom4te\.cache | test-results | playwright-report | storybook-static
          | package-lock\.json | yarn\.lock | pnpm-lock\.yaml | \.DS_Store
          | [^/]+\.(egg-info|tsbuildinfo|pyc|o|a|so|dSYM|class|tmp|log|orig)
          | \.( next|nuxt|svelte-kit|turbo|vite|output|angular|astro|docusaurus|expo|gradle|tox|nox|eggs|hypothesis
            |deps|libs|tmp|coverage|nyc_output|dart_tool|(\w+[_-])?cache )
          )(/|$) )
      contained: true
    action: confirm
    reason: it deletes {path}, which may be work that no commit holds
    examples: ['rm -rf data', 'rm -r dist src', 'rm dev.sqlite', "find . -name '*.c' -delete"]

  # Some projects keep source under such a name.
  - match:
      command: '^rm (\S+ )*(-[a-zA-Z]*[rR]|--r)|^(rimraf|del-cli) | -delete( |$)'
      path: '(^|/)(build([_-]\w+|dir)?|dist|out|target|obj|vendor|coverage|te?mp)(/|$)'
      tracked: true
      contained: true
    action: confirm
    reason: it deletes {path}, where git tracks files, with any changes that no commit holds

  # Unless the last word, where it deletes, is temporary or build output.
  - match:
      command: >-
        (?x) ^rsync(?=.*\ --del(ete[\w-]*)?(\ |$))(?!.*\ (-[a-zA-Z]*n[a-zA-Z]*|--dry-run)\ )
        (?!.*\ (?!\S*\.\.)(/(var/)?tmp/\S+|(\./)?(build|dist|out|target)(/\S*)?)$)
      contained: true
    action: confirm
    reason: it deletes the files that its source lacks, which may be work that no commit holds
    examples: ['rsync -a --delete /tmp/new/ src/']

  - match: {command: '.*', contained: true}
    action: allow
    reason: it runs contained
    examples: ['npm install && npm test > log.txt', 'rm -rf node_modules dist', 'git commit -am wip']

  # The rest is for the other tools, and for commands that cannot run contained: on a system that
  # does not support it, or in a line of which another part needs your keys.
  - match:
      tool: agent_(write|edit)_file
      path: >-
        (?xi) (^|/)( \.( git|husky|signalbox|vscode|idea|zed|cursor|windsurf|codex|gemini|qwen|opencode
          |claude(?!/worktrees/[^/]+/)|claude\.json|agents|continue|roo|kilocode|kiro|amazonq|junie|trae|helix|devcontainer(\.json)?|direnv
          |github/(hooks|copilot|mcp\.json)|mcp\.json|aider\.conf\.yml|crush\.json|(nvim|lazy)\.lua|nvimrc|exrc
          |dir-locals\.el|ssh|gitconfig|(bash|zsh)rc|(bash_|z)?profile|bash_(login|logout|aliases)|zshenv|zlog(in|out) )
        | opencode\.jsonc? | [^/]*\.code-workspace | \.?venv/bin | node_modules/\.bin )(/|$)
        | ^~/\.(config|local/bin|copilot|emacs|tmux\.conf|vimrc|xprofile)(/|$)
    action: confirm
    reason: '{path} can make a program run later'
    examples:
      - {tool: agent_write_file, arguments: {path: .git/hooks/pre-commit}}
      - {tool: agent_edit_file, arguments: {path: .mcp.json}}

  # Where those lead if they are links, what core.hooksPath and include.path name, and clients' own
  # settings where a variable or a link puts them.
  - match: {tool: agent_(write|edit)_file, guarded: true}
    action: confirm
    reason: '{path} can make a program run later'

  # A contained command reads these unasked too.
  - match:
      tool: agent_(read_file|search)
      path: >-
        (?x) ^( /usr/(local/)?( include | lib(64)?/(python[\d.]+|node_modules|ruby|rustlib|gcc|go(-[\d.]+)?) | go )
        | ~/( \.cargo/(registry/src|git/checkouts) | \.rustup/toolchains | go/pkg/mod | \.local/lib/python[\d.]+
          | \.pyenv/versions/[^/]+/(lib|include) | \.nvm/versions/node/[^/]+/(lib|include) ) )(/|$)
      outside: true
    action: allow
    reason: it reads a system header or an installed library
    examples: [/usr/include/stdio.h, ~/.cargo/registry/src/index/serde-1.0.0/src/lib.rs]

  - match: {tool: agent_(read_file|search), scratch: true}
    action: allow
    reason: it reads a temporary file of this workspace

  - match: {tool: agent_(write|edit)_file, client: '.+', scratch: true}
    action: allow
    reason: it writes a temporary file, as a contained command could

  - match: {tool: 'agent_(read_file|search|write_file|edit_file)', outside: true}
    action: confirm
    reason: '{path} lies outside the workspace'

  - match: {outside: true}
    action: confirm
    reason: '{path} lies outside the workspace, or is not known until the command runs'
    examples: ['cat /etc/hosts', 'cd /tmp && ls', 'cat "$file"']

  # The usual text tools, find, rg, sed, awk, jq and git, as long as no option or script of theirs
  # writes or runs something. The manual's page on the policy lists them.
  - match: {read_only: true}
    action: allow
    reason: it only reads
    examples: ['git log --oneline -n 20', 'rg -n TODO src | head', "sed -n '1,40p' main.c"]

  - match: {tool: network_connect}
    action: confirm
    reason: a contained command or a client's fetch wants to connect
    examples: [{tool: network_connect, arguments: {host: 'example.com:443'}}]

  - match: {tool: 'workspace_(list|tools|chat)|terminal_(create|read|list|kill)'}
    action: allow

  - match: {tool: 'agent_(read_file|search|write_file|edit_file|list_skills|memory_(save|load|list|delete|search))'}
    action: allow
    examples: [{tool: agent_edit_file, arguments: {path: src/main.c}}]

  # A skill that is only a Markdown page.
  - match: {tool: agent_run_skill, read_only: true}
    action: allow

  # Input to a REPL or a debugger. It does not hold for a shell, whose commands no rule would see.
  - match: {tool: terminal_input, contained: true}
    action: allow
    reason: the program runs contained

  # For any other program: stopping it, leaving a pager and answering no.
  - match: {tool: terminal_input, arguments: {key: '^ctrl-[cd]$'}}
    action: allow

  - match: {tool: terminal_input, arguments: {text: '^([qn]\n?|\x03|\x04)$'}}
    action: allow

  - match: {tool: terminal_input}
    action: confirm
    reason: the program is a shell, or does not run contained, so the text could be any command

  - match: {tool: 'agent_execute_command|terminal_exec|agent_run_skill'}
    action: confirm
    reason: '{program} may do more than read, and would not run contained'
    examples: ['npm install', 'rm -rf build', 'sort -o a.txt a.txt', 'echo done >> log.txt']

  - match: {tool: server_start}
    action: confirm
    reason: it starts an MCP server that the repository defines, which is never contained

  - match: {tool: agent_web_search}
    action: confirm
    reason: it sends the query to a search engine

  - match: {tool: '(claude|codex|gemini|opencode|copilot|cursor|vscode)__.+', client: '.+'}
    action: confirm
    reason: "{program} is a client's tool that signalbox does not know, and may do whatever the client can"

  - match: {tool: '.*'}
    action: confirm
    reason: '{program} is a tool of another server, and may do whatever that server can'
