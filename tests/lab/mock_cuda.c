/* A stand-in for libcuda.so.1: the calls that `gresly probe` makes. $MOCK_CUDA lists its devices' PCI addresses. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NO_DEVICE = 100 };

static char addresses[16][32];
static int count;

int cuInit(unsigned flags)
{
	char *list = getenv("MOCK_CUDA");

	(void)flags;
	for (char *each = list ? strtok(list, " ") : NULL; each && count < 16; each = strtok(NULL, " "))
		snprintf(addresses[count++], sizeof(addresses[0]), "%s", each);
	return count ? 0 : NO_DEVICE;
}

int cuDeviceGetCount(int *found)
{
	*found = count;
	return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
	*device = ordinal;
	return 0;
}

int cuDeviceGetPCIBusId(char *text, int size, int device)
{
	snprintf(text, size, "%s", addresses[device]);
	return 0;
}
