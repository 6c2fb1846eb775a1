/* What a GraphQL document asks a server to do. In doubt, that is not known. */
#ifndef POLICY_PROGRAMS_LANGUAGES_GRAPHQL_H
#define POLICY_PROGRAMS_LANGUAGES_GRAPHQL_H

#include <stdbool.h>
#include <stddef.h>

bool graphql_only_queries(const char *document);

/*
 * For a document that is one mutation, all of whose fields have one name: where that name starts,
 * with its length in `length`. Otherwise NULL.
 */
const char *graphql_mutation(const char *document, size_t *length);

#endif
