libagent_a_SOURCES = agent/agent.h agent/job.h

include agent/sandbox/local.mk
include agent/terminal/local.mk
