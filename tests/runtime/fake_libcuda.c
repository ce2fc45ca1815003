// A stand-in for NVIDIA's driver, so that the code that launches on a GPU runs on a machine with none.
//
// "GPU memory" is one static arena. Whatever kernel is launched, it acts as `double(x_ptr, y_ptr, n)` does, after
// checking what a real driver would: that there is a context, and that the pointers are to GPU memory.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201, ILLEGAL_ADDRESS = 700 };

static _Alignas(256) char arena[1 << 24];
static size_t used;
static int fault;
static __thread int contexts;

static int on_gpu(uint64_t address) { return address - (uint64_t)arena < used; }
static int status(void) { return contexts ? fault : INVALID_CONTEXT; }

int cuDeviceGetName(char *name, int length, int device) { strcpy(name, "Pretend H100"); return 0; }
int cuDeviceGetUuid(char *uuid, int device) { strncpy(uuid, getenv("PRETEND_CARD") ?: "first", 16); return 0; }
int cuGetErrorString(int error, const char **text) { *text = error == ILLEGAL_ADDRESS ? "an illegal memory access" : "invalid"; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = arena; return 0; }
int cuCtxPushCurrent_v2(void *context) { contexts++; return 0; }
int cuCtxPopCurrent_v2(void **context) { contexts--; return 0; }
int cuCtxGetCurrent(void **context) { *context = contexts ? arena : NULL; return 0; }
int cuCtxSynchronize(void) { return status(); }
int cuModuleLoadData(void **module, const char *image) { *module = arena; return memcmp(image + 1, "ELF", 3) ? INVALID_VALUE : status(); }
int cuModuleGetFunction(void **function, void *module, const char *name) { *function = arena; return 0; }
int cuFuncGetAttribute(int *value, int attribute, void *function) { *value = 1024; return 0; }
int cuPointerGetAttribute(uint64_t *out, int attribute, uint64_t address) { *out = address; return on_gpu(address) ? 0 : INVALID_VALUE; }
int cuMemcpy(void *to, const void *from, size_t size) { memcpy(to, from, size); return status(); }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = attribute == 75 ? 9 : attribute == 76 ? 0 : 232448;
  return 0;
}

int cuMemAlloc_v2(char **address, size_t size) {
  *address = arena + used;
  used += (size + 255) / 256 * 256;
  return status();
}

int cuLaunchKernelEx(const unsigned *dimensions, void *function, void **parameters, void **extra) {
  float *x = *(float **)parameters[0], *y = *(float **)parameters[1];
  int n = *(int *)parameters[2];
  if (n < 0 || !on_gpu((uint64_t)x) || !on_gpu((uint64_t)y)) fault = ILLEGAL_ADDRESS;
  for (int i = 0; i < n && !fault; i++) y[i] = 2 * x[i];

  printf("%u programs of %u threads, x at %d\n", dimensions[0], dimensions[3], (int)((uint64_t)x % 16));
  if (n == 512) printf("scratch is %s\n", on_gpu(*(uint64_t *)parameters[3]) ? "on the GPU" : "missing");
  fflush(stdout);
  return contexts ? 0 : INVALID_CONTEXT;
}
