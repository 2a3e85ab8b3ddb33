// SPDX-License-Identifier: MIT
/* The guest's init. It sets up two hosts as network namespaces, and connects the flows. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "workload.h"

/* Linux's defaults for the least and the first size of socket buffers. */
#define BUFFER_MIN 4096ULL
#define RMEM_DEFAULT 131072ULL
#define WMEM_DEFAULT 16384ULL

static struct rxbench_config config;
static int control;

static unsigned long long min(unsigned long long a, unsigned long long b)
{
	return a < b ? a : b;
}

static int sends_messages(void)
{
	return config.response_size || config.write_interval_ns || config.collective;
}

static struct sockaddr_in endpoint(const char *address, unsigned int flow)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons(RXBENCH_PORT + flow),
				     .sin_addr = { inet_addr(address) } };
}

static int bound_socket(const char *address, unsigned int flow)
{
	struct sockaddr_in local = endpoint(address, flow);
	int result = CHECK(socket(AF_INET, SOCK_STREAM, 0));

	/* As servers do, so that each write is a packet. An accepted socket inherits it. */
	if (sends_messages())
		CHECK(setsockopt(result, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)));
	CHECK(bind(result, (struct sockaddr *)&local, sizeof(local)));
	return result;
}

static void set_up_receiver(int listeners[])
{
	CHECK(ioctl(control, RXBENCH_ADD_RECEIVER, &config));
	bring_up(RXBENCH_RECEIVER, RXBENCH_RECEIVER_ADDRESS);
	/* The guest is small, and must not put TCP under memory pressure. */
	set_sysctl("net/ipv4/tcp_mem", "%1$d %1$d %1$d", 1 << 28);
	set_sysctl("net/ipv4/tcp_rmem", "%llu %llu %llu", BUFFER_MIN,
		   min(RMEM_DEFAULT, config.tcp_rmem_max), config.tcp_rmem_max);
	set_sysctl("net/ipv4/tcp_autocorking", "0");
	set_sysctl("net/core/netdev_budget", "%llu", config.netdev_budget);
	if (config.live) {
		set_sysctl("net/core/netdev_budget_usecs", "%llu", config.netdev_budget_usecs);
		set_sysctl("net/core/skb_defer_max", "%llu", config.skb_defer_max);
	}
	if (config.api == RXBENCH_DEVMEM)
		devmem_bind(&config);
	if (config.api == RXBENCH_ZCRX)
		zcrx_register(&config);
	for (unsigned int flow = 0; flow < config.flows; flow++) {
		/* The kernel doubles it. */
		int half = config.rcvbuf / 2;

		listeners[flow] = bound_socket(RXBENCH_RECEIVER_ADDRESS, flow);
		if (half)
			CHECK(setsockopt(listeners[flow], SOL_SOCKET, SO_RCVBUFFORCE, &half, sizeof(half)));
		CHECK(listen(listeners[flow], 1));
	}
}

static void set_up_sender(void)
{
	CHECK(unshare(CLONE_NEWNET));
	CHECK(ioctl(control, RXBENCH_ADD_SENDER));
	bring_up(RXBENCH_SENDER, RXBENCH_SENDER_ADDRESS);
	if (sends_messages())
		set_sysctl("net/ipv4/tcp_autocorking", "0");
	set_sysctl("net/ipv4/tcp_wmem", "%llu %llu %llu", BUFFER_MIN,
		   min(WMEM_DEFAULT, config.send_buffer), config.send_buffer);
}

static int connect_flow(unsigned int flow)
{
	const char *congestion = config.reno ? "reno" : "cubic";
	struct sockaddr_in remote = endpoint(RXBENCH_RECEIVER_ADDRESS, flow);
	int result = bound_socket(RXBENCH_SENDER_ADDRESS, flow);

	CHECK(setsockopt(result, IPPROTO_TCP, TCP_CONGESTION, congestion, strlen(congestion)));
	CHECK(connect(result, (struct sockaddr *)&remote, sizeof(remote)));
	return result;
}

static void *read_flow(void *role)
{
	if (config.api == RXBENCH_ZCRX)
		zcrx_join(&config, role);
	CHECK(ioctl(control, RXBENCH_READ, role));
	return NULL;
}

static void *write_flow(void *role)
{
	CHECK(ioctl(control, RXBENCH_WRITE, role));
	return NULL;
}

static void spawn(void *(*function)(void *), struct rxbench_role *role)
{
	pthread_t thread;
	int error = pthread_create(&thread, NULL, function, role);

	if (error)
		fail("pthread_create: %s", strerror(error));
}

int main(void)
{
	struct rxbench_role readers[RXBENCH_FLOWS_MAX], writers[RXBENCH_FLOWS_MAX];
	int listeners[RXBENCH_FLOWS_MAX];

	/* Anywhere else it would change a real machine's mounts and sysctls, and power it off. */
	if (getpid() != 1)
		return 2;
	CHECK(mount("dev", "/dev", "devtmpfs", 0, NULL));
	CHECK(mount("proc", "/proc", "proc", 0, NULL));
	read_config("/config", &config);
	control = CHECK(open("/dev/rxbench", O_RDWR));
	set_up_receiver(listeners);
	if (config.live)
		CHECK(ioctl(control, RXBENCH_ADD_SENDER));
	else
		set_up_sender();
	for (unsigned int flow = 0; flow < config.flows; flow++) {
		if (!config.live)
			writers[flow] = (struct rxbench_role){ .flow = flow, .socket = connect_flow(flow) };
		readers[flow] = (struct rxbench_role){
			.flow = flow,
			.socket = CHECK(accept(listeners[flow], NULL, NULL)),
		};
		spawn(read_flow, &readers[flow]);
		if (!config.live)
			spawn(write_flow, &writers[flow]);
	}
	CHECK(ioctl(control, RXBENCH_MEASURE));
	power_off();
}
