#include "agent/link/connection.h"

const struct connection_gate link_connection_gate = { 0 };
