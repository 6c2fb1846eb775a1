/*
 * A contained command's connection, as a call. Its `host` is NAME:PORT, ADDRESS:PORT or unix:PATH.
 * A name is in lower case and has no final dot, an IPv6 address is in brackets, and an abstract
 * socket's path starts with @.
 */
#ifndef PROTOCOL_TOOLS_NETWORK_H
#define PROTOCOL_TOOLS_NETWORK_H

#define NETWORK_CONNECT_TOOL "network_connect"
#define NETWORK_UNIX_PREFIX "unix:"
#define NETWORK_HOST_MAX_BYTES 4200

#endif
