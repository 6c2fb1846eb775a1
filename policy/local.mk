libpolicy_a_SOURCES = policy/judge.h policy/policy.h
