libhub_a_SOURCES =
