/* What contained commands can feed to the proxy and to the resolver. */
#include <arpa/inet.h>
#include <resolv.h>
#include <stdio.h>
#include <string.h>

#include "agent/contain/network/dns.h"
#include "agent/contain/network/proxy_request.h"
#include "tests/unit/unit.h"

static size_t
random_below(size_t bound)
{
	static uint64_t state = 2026;

	state = state * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(state >> 33) % bound;
}

static void
each_host_has_one_spelling(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "Example.COM.:443", "example.com:443" },
		{ "localhost:80", "127.0.0.1:80" },
		{ "app.localhost:80", "127.0.0.1:80" },
		{ "2130706433:80", "127.0.0.1:80" },
		{ "0x7f.1:80", "127.0.0.1:80" },
		{ "0.0.0.0:80", "127.0.0.1:80" },
		{ "[::ffff:10.0.0.1]:22", "10.0.0.1:22" },
		{ "[::]:80", "[::1]:80" },
		{ "[2001:DB8:0::1]:80", "[2001:db8::1]:80" },
		{ "example.com:0", NULL },
		{ "example.com:65536", NULL },
		{ "a..b:80", NULL },
		{ "a\033[2Jb:80", NULL },
		{ "good.com@evil.com:80", NULL },
		{ "unix:/run/docker.sock", NULL },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct proxy_request request = { 0 };
		char *text =
		    xasprintf("CONNECT %s HTTP/1.1\r\nHost: other.com\r\n\r\n", cases[i][0]);
		long used = proxy_request_parse(text, strlen(text), &request);

		if (used != (cases[i][1] != NULL ? (long)strlen(text) : -1))
			fail_msg("%s: %ld", cases[i][0], used);
		if (cases[i][1] != NULL)
			assert_string_equal(request.destination.text, cases[i][1]);
		free(text);
	}
}

static void
a_plain_request_loses_what_was_for_the_proxy(void **state UNUSED)
{
	static const char text[] =
	    "POST http://a.test?x=1 HTTP/1.1\r\nHost: a.test\r\n"
	    "Proxy-Connection: keep-alive\r\nCONNECTION: keep-alive\r\n\r\nbody";
	struct proxy_request request = { 0 };

	assert_int_equal(proxy_request_parse(text, strlen(text), &request), strlen(text) - 4);
	assert_string_equal(request.destination.text, "a.test:80");
	assert_string_equal(
	    request.head.data, "POST /?x=1 HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n\r\n");
	buf_free(&request.head);
}

static void
a_damaged_request_never_gives_an_odd_host(void **state UNUSED)
{
	int accepted = 0;

	for (int round = 0; round < 20000; round++) {
		char text[] = "GET http://a.example:8080/x HTTP/1.1\r\nHost: a\r\n\r\n";
		struct proxy_request request = { 0 };
		const char *host = request.destination.text;

		for (size_t count = random_below(3); count > 0; count--)
			text[random_below(sizeof(text) - 1)] = (char)random_below(256);
		if (proxy_request_parse(text, sizeof(text) - 1, &request) > 0) {
			assert_int_equal(
			    strspn(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.:"), strlen(host));
			accepted++;
		}
		buf_free(&request.head);
	}
	assert_in_range(accepted, 7000, 19000);
}

static void
an_endless_request_is_refused(void **state UNUSED)
{
	struct proxy_request request = { 0 };
	char *text = xmalloc(PROXY_REQUEST_MAX_BYTES);

	memset(text, 'a', PROXY_REQUEST_MAX_BYTES);
	assert_int_equal(proxy_request_parse(text, PROXY_REQUEST_MAX_BYTES - 1, &request), 0);
	assert_int_equal(proxy_request_parse(text, PROXY_REQUEST_MAX_BYTES, &request), -1);
	free(text);
}

/* The response code, with the address in `out` if there is one. */
static int
look_up(struct dns *dns, const char *name, int type, struct destination *out)
{
	unsigned char query[NS_PACKETSZ], answer[DNS_ANSWER_MAX_BYTES];
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(443) };
	int length =
	    res_mkquery(ns_o_query, name, ns_c_in, type, NULL, 0, NULL, query, sizeof(query));
	size_t end = dns_answer(dns, query, (size_t)length, answer);

	*out = (struct destination){ 0 };
	if (answer[7] == 1) {
		memcpy(&address.sin_addr, answer + end - 4, 4);
		destination_from_address(out, (struct sockaddr *)&address);
	}
	return answer[3] & 0xf;
}

static void
a_stand_in_means_its_name_or_nothing(void **state UNUSED)
{
	struct dns *dns = dns_new();
	struct destination first, again, other;
	char name[32], wanted[40];

	assert_int_equal(look_up(dns, "First.Example", ns_t_a, &first), ns_r_noerror);
	look_up(dns, "first.example.", ns_t_a, &again);
	assert_string_equal(first.text, again.text);
	assert_true(dns_restore_name(dns, &again));
	assert_string_equal(again.text, "first.example:443");
	for (int i = 0; i < DNS_MAX_NAMES; i++) {
		snprintf(name, sizeof(name), "h%d.example", i);
		snprintf(wanted, sizeof(wanted), "%s:443", name);
		look_up(dns, name, ns_t_a, &other);
		assert_true(dns_restore_name(dns, &other));
		assert_string_equal(other.text, wanted);
	}
	assert_false(dns_restore_name(dns, &first));
	dns_free(dns);
}

static void
some_names_get_no_stand_in(void **state UNUSED)
{
	struct dns *dns = dns_new();
	struct destination found;

	look_up(dns, "app.localhost", ns_t_a, &found);
	assert_string_equal(found.text, "127.0.0.1:443");
	assert_int_equal(look_up(dns, "a.example", ns_t_aaaa, &found), ns_r_noerror);
	assert_int_equal(found.port, 0);
	assert_int_equal(look_up(dns, "a.invalid", ns_t_a, &found), ns_r_nxdomain);
	assert_int_equal(look_up(dns, "a b.example", ns_t_a, &found), ns_r_nxdomain);
	assert_int_equal(look_up(dns, "a\\.b.example", ns_t_a, &found), ns_r_nxdomain);
	assert_int_equal(look_up(dns, "127.1", ns_t_a, &found), ns_r_nxdomain);
	dns_free(dns);
}

static void
a_damaged_query_gets_an_answer_that_fits(void **state UNUSED)
{
	struct dns *dns = dns_new();
	unsigned char good[NS_PACKETSZ], answer[DNS_ANSWER_MAX_BYTES];
	int whole = res_mkquery(
	    ns_o_query, "www.a.example", ns_c_in, ns_t_a, NULL, 0, NULL, good, sizeof(good));

	for (int round = 0; round < 20000; round++) {
		size_t length = (size_t)whole - random_below(2) * random_below((size_t)whole);
		unsigned char *query = memcpy(xmalloc(length), good, length);

		query[random_below(length)] = (unsigned char)random_below(256);
		size_t answered = dns_answer(dns, query, length, answer);
		assert_in_range(answered, 0, length + 16);
		if (answered > 0)
			assert_memory_equal(answer, query, 2);
		free(query);
	}
	dns_free(dns);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_host_has_one_spelling),
		cmocka_unit_test(a_plain_request_loses_what_was_for_the_proxy),
		cmocka_unit_test(a_damaged_request_never_gives_an_odd_host),
		cmocka_unit_test(an_endless_request_is_refused),
		cmocka_unit_test(a_stand_in_means_its_name_or_nothing),
		cmocka_unit_test(some_names_get_no_stand_in),
		cmocka_unit_test(a_damaged_query_gets_an_answer_that_fits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
