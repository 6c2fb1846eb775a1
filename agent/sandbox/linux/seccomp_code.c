#include "agent/sandbox/linux/seccomp_code.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int
seccomp_code_export(struct seccomp_code *code, scmp_filter_ctx context)
{
	int file = memfd_create("filter", MFD_CLOEXEC);

	if (file == -1)
		return -errno;
	int status = seccomp_export_bpf(context, file);
	ssize_t size = pread(file, code->instructions, sizeof(code->instructions), 0);

	close(file);
	if (status == 0 && (size <= 0 || (size_t)size == sizeof(code->instructions)))
		return -E2BIG;
	code->length =
	    status == 0 ? (unsigned short)((size_t)size / sizeof(struct sock_filter)) : 0;
	return status;
}

int
seccomp_code_install(const struct seccomp_code *code, unsigned flags)
{
	struct sock_fprog program = { code->length, (struct sock_filter *)code->instructions };

	/* Without SPEC_ALLOW, older kernels slow all filtered code with a Spectre mitigation. */
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
	    SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW | flags, &program);
}
