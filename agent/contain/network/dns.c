#include "agent/contain/network/dns.h"

#include <arpa/nameser.h>
#include <ctype.h>
#include <pthread.h>
#include <resolv.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "lib/text.h"

/* Set aside for benchmarks by RFC 2544, so no real host has one. */
#define FIRST_STAND_IN 0xc6120001U
#define STAND_IN_COUNT (31 * DNS_MAX_NAMES)

#define FLAG_RESPONSE 0x80
#define FLAG_OPCODE 0x78
#define FLAG_RECURSION_DESIRED 0x01
#define FLAG_RECURSION_AVAILABLE 0x80
#define KEEP_FOR_S 30

struct stand_in {
	char *name;
	uint32_t address;
};

struct dns {
	pthread_mutex_t lock;
	struct stand_in names[DNS_MAX_NAMES];
	uint32_t given; /* counts round, so that an address is reused long after its slot */
};

struct dns *
dns_new(void)
{
	struct dns *dns = xcalloc(1, sizeof(*dns));

	pthread_mutex_init(&dns->lock, NULL);
	return dns;
}

void
dns_free(struct dns *dns)
{
	for (size_t i = 0; i < DNS_MAX_NAMES; i++)
		free(dns->names[i].name);
	free(dns);
}

static uint32_t
stand_in_for(struct dns *dns, const char *name)
{
	struct stand_in *slot = NULL;

	pthread_mutex_lock(&dns->lock);
	for (size_t i = 0; i < DNS_MAX_NAMES && dns->names[i].name != NULL && slot == NULL; i++)
		if (strcmp(dns->names[i].name, name) == 0)
			slot = &dns->names[i];
	if (slot == NULL) {
		slot = &dns->names[dns->given % DNS_MAX_NAMES];
		free(slot->name);
		*slot = (struct stand_in){ xstrdup(name), FIRST_STAND_IN + dns->given };
		dns->given = (dns->given + 1) % STAND_IN_COUNT;
	}
	uint32_t address = slot->address;
	pthread_mutex_unlock(&dns->lock);
	return address;
}

bool
dns_restore_name(struct dns *dns, struct destination *destination)
{
	if (destination->address.any.sa_family != AF_INET)
		return false;
	uint32_t address = ntohl(destination->address.v4.sin_addr.s_addr);
	const struct stand_in *slot = &dns->names[(address - FIRST_STAND_IN) % DNS_MAX_NAMES];

	pthread_mutex_lock(&dns->lock);
	bool found = slot->name != NULL && slot->address == address &&
	    destination_from_host(destination, slot->name, destination->port);
	pthread_mutex_unlock(&dns->lock);
	return found;
}

/* Programs such as Java look their own host up, to listen there. */
static bool
means_this_machine(const char *name)
{
	char own[HOST_NAME_MAX_BYTES + 1] = "";

	return host_name_is_localhost(name) ||
	    (gethostname(own, sizeof(own) - 1) == 0 && strcasecmp(own, name) == 0);
}

static bool
can_exist(const char *name)
{
	return host_name_is_valid(name) && !text_ends_with(name, ".invalid") &&
	    !text_ends_with(name, ".arpa");
}

/* Appends a record for the question's name, and returns its end. */
static unsigned char *
put_address(unsigned char *at, uint32_t address)
{
	NS_PUT16(NS_CMPRSFLGS << 8 | NS_HFIXEDSZ, at);
	NS_PUT16(ns_t_a, at);
	NS_PUT16(ns_c_in, at);
	NS_PUT32(KEEP_FOR_S, at);
	NS_PUT16(NS_INADDRSZ, at);
	NS_PUT32(address, at);
	return at;
}

size_t
dns_answer(struct dns *dns, const void *query, size_t length, void *answer)
{
	const unsigned char *asked = query, *next;
	unsigned char *out = answer;
	char name[NS_MAXDNAME];
	unsigned type, class;

	if (length < NS_HFIXEDSZ || (asked[2] & FLAG_RESPONSE))
		return 0;
	int name_bytes = dn_expand(asked, asked + length, asked + NS_HFIXEDSZ, name, sizeof(name));
	size_t question_end = NS_HFIXEDSZ + (size_t)name_bytes + NS_QFIXEDSZ;

	memset(out, 0, NS_HFIXEDSZ);
	memcpy(out, asked, NS_INT16SZ);
	out[2] = FLAG_RESPONSE | (asked[2] & (FLAG_OPCODE | FLAG_RECURSION_DESIRED));
	if (name_bytes < 0 || name_bytes > NS_MAXCDNAME || question_end > length ||
	    (asked[2] & FLAG_OPCODE) || asked[4] != 0 || asked[5] != 1) {
		out[3] = FLAG_RECURSION_AVAILABLE | ns_r_formerr;
		return NS_HFIXEDSZ;
	}
	memcpy(out + NS_HFIXEDSZ, asked + NS_HFIXEDSZ, question_end - NS_HFIXEDSZ);
	out[5] = 1;
	next = asked + NS_HFIXEDSZ + name_bytes;
	NS_GET16(type, next);
	NS_GET16(class, next);
	for (char *letter = name; *letter != '\0'; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	out[3] = FLAG_RECURSION_AVAILABLE | (can_exist(name) ? ns_r_noerror : ns_r_nxdomain);
	if (!can_exist(name) || type != ns_t_a || class != ns_c_in)
		return question_end;
	out[7] = 1;
	uint32_t address = means_this_machine(name) ? INADDR_LOOPBACK : stand_in_for(dns, name);
	return (size_t)(put_address(out + question_end, address) - out);
}
