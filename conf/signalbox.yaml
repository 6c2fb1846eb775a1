# Settings of signalbox, with their defaults. Save a copy as ~/.config/signalbox/signalbox.yaml.
# Each key but mcp_servers is also a flag (state_dir is --state-dir). A flag beats a variable, which
# beats this file.
# Times are seconds. A relative path starts at this file's folder.

## Every command
# hub: http://localhost:9876
# state_dir: ~/.local/state/signalbox
# token_file: ~/.config/signalbox/token   # sent to a hub that needs one; none by default

## The hub
# port: 9876
# remote: 127.0.0.1:9877      # a second listener, where every request needs a token; none by default
# policy: policy.yaml         # if that file is missing, the built-in policy
# proxy: [remote.yaml]        # files with a `backend` block; none by default
# require_token: false        # demand a token of your own processes too
# confirm_timeout: 300        # an approval without an answer is then denied
# pending_after: 50           # a held MCP call is then told that it is still pending
# hook_timeout: 10            # a client's hook denies when the hub shows no life for this long
# call_timeout: 30            # on top of a call's own `wait` or `timeout`
# stale_after: 90             # a silent workspace then leaves the listings
# notify: on                  # announce approvals through notify-send
# audit_days: 90
# audit_rows: 1000000

## Agents
# heartbeat: 30
# sandbox: auto               # on: refuse to run without it; off: do without
# sandbox_writable: [~/.cache/huggingface]   # none by default
# sandbox_readable: [~/datasets]             # none by default
# sandbox_public_ports: false # true: other hosts may reach contained servers
# skills_dir: ~/.agents/skills
# memory_file: ~/.lmstudio_agent_mcp/memory.json   # imported once
# searxng_url: http://127.0.0.1:8888          # none by default
# duckduckgo_url: http://127.0.0.1:8889       # the engine's own by default; also bing_url, google_url, baidu_url
# mcp_servers:                # none by default
#   docs: {url: 'https://example.com/mcp'}

## Chat
# model_url: http://127.0.0.1:1234/v1
# model: qwen/qwen3-8b        # by default one that the server has loaded
# default_agent: build
# default_effort: auto        # or off, on, low, medium, high
# ensure_context: on          # reload an LM Studio model that has too little context
# min_context: 32768
# gpu_offload: max            # load through lms; by default LM Studio decides
# health_check: 30            # only while someone is chatting or looking
# thinking: on                # show it in `signalbox chat`
# undo: on
# undo_history: 256           # MiB of earlier versions
