// SPDX-License-Identifier: MIT
/* The system calls that set up a machine with no other programs. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/reboot.h>
#include <unistd.h>

#include "workload.h"

void power_off(void)
{
	reboot(RB_POWER_OFF);
	_exit(1);
}

/* The kernel's log reaches the host at once, which a terminal's buffer would not. */
void fail(const char *format, ...)
{
	char line[400] = "<2>workload: ";
	size_t length = strlen(line);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + length, sizeof(line) - length - 1, format, arguments);
	va_end(arguments);
	strcat(line, "\n");
	/* dprintf() would first seek, and give up when /dev/kmsg refuses that. */
	if (write(open("/dev/kmsg", O_WRONLY), line, strlen(line)) < 0)
		_exit(1);
	power_off();
}

long checked(long result, const char *call)
{
	if (result < 0)
		fail("%s: %s", call, strerror(errno));
	return result;
}

void set_sysctl(const char *name, const char *format, ...)
{
	char path[100];
	va_list arguments;

	snprintf(path, sizeof(path), "/proc/sys/%s", name);
	int file = checked(open(path, O_WRONLY), path);
	va_start(arguments, format);
	checked(vdprintf(file, format, arguments), path);
	va_end(arguments);
	close(file);
}

void bring_up(const char *device, const char *address)
{
	struct sockaddr_in internet = { .sin_family = AF_INET, .sin_addr = { inet_addr(address) } };
	struct ifreq request = { 0 };
	int control = CHECK(socket(AF_INET, SOCK_DGRAM, 0));

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", device);
	memcpy(&request.ifr_addr, &internet, sizeof(internet));
	CHECK(ioctl(control, SIOCSIFADDR, &request));
	CHECK(ioctl(control, SIOCGIFFLAGS, &request));
	request.ifr_flags |= IFF_UP;
	CHECK(ioctl(control, SIOCSIFFLAGS, &request));
	close(control);
}

int create_udmabuf(size_t size)
{
	int memory = CHECK(memfd_create("payload", MFD_ALLOW_SEALING));
	struct udmabuf_create request = { .memfd = memory, .size = size };

	CHECK(ftruncate(memory, size));
	CHECK(fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK));
	return CHECK(ioctl(CHECK(open("/dev/udmabuf", O_RDWR)), UDMABUF_CREATE, &request));
}
