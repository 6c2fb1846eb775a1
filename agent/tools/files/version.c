#include "agent/tools/files/version.h"

#include <stdio.h>

#include "lib/text.h"

struct file_version
version_of_hash(SHA2_CTX *hash, size_t length)
{
	char digest[SHA256_DIGEST_STRING_LENGTH];
	struct file_version version;

	snprintf(version.text, sizeof(version.text), "%zu-%s", length, SHA256End(hash, digest));
	return version;
}

struct file_version
version_of_bytes(const char *bytes, size_t length)
{
	SHA2_CTX hash;

	SHA256Init(&hash);
	SHA256Update(&hash, (const uint8_t *)bytes, length);
	return version_of_hash(&hash, length);
}

struct file_version
version_of_status(const struct stat *info)
{
	struct file_version version = { "none" };

	if (info->st_mode != 0)
		snprintf(version.text, sizeof(version.text), "unread-%jx-%jx-%jx.%lx",
		    (uintmax_t)info->st_ino, (uintmax_t)info->st_size,
		    (uintmax_t)info->st_ctim.tv_sec, (unsigned long)info->st_ctim.tv_nsec);
	return version;
}

static bool
ends_line(const char *bytes, size_t length)
{
	return length == 0 || bytes[length - 1] == '\n';
}

bool
version_has_grown(const char *version, const struct buf *contents)
{
	const char *bytes = buf_text(contents);
	size_t length = strtoul(version, NULL, 10);

	return length <= contents->length &&
	    (ends_line(bytes, contents->length) || !ends_line(bytes, length)) &&
	    text_equal(version_of_bytes(bytes, length).text, version);
}
