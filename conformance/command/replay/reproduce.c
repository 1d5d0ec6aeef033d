/* Runs that case's kernels, from the files in this folder, and checks every byte of its buffers.
 *
 *     cc reproduce.c -o reproduce -lOpenCL -lm && ./reproduce [DEVICE_NUMBER]
 *
 * Devices are numbered from 0, through all platforms. The exit status is 0 if the result is right,
 * 1 if it is not, and 2 if it could not be run.
 *
 *     kernelN.cl, argumentsN.bin   launch N, which is run(output, input, arguments, more...)
 *     options.txt                  for clBuildProgram
 *     beforeN.bin, expectedN.bin   buffer N; the buffers after the first two are scratch
 *     bounds.txt                   BYTE LEAST GREATEST, for each float that may differ from the
 *                                  expected bits; NaNs ask for a NaN, and no range for nothing
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  size_t groups, block[3];
  int output, input, arguments_in_memory, more_count, more[5];
} Launch;

static const size_t sizes[] = {BUFFER_SIZES};
static const Launch launches[] = {LAUNCHES{0, {0, 0, 0}, 0, 0, 0, 0, {0}}};
enum { buffer_count = sizeof sizes / sizeof sizes[0], most = 64 };

static void check(int status, const char* what) {
  if (status == 0) return;
  fprintf(stderr, "%s failed (%d)\n", what, status);
  exit(2);
}

/* With a zero after its end. It is never freed. */
static char* read_file(const char* pattern, int number, size_t* size) {
  char name[most];
  snprintf(name, sizeof name, pattern, number);
  FILE* file = fopen(name, "rb");
  check(file == NULL || fseek(file, 0, SEEK_END) != 0, name);
  *size = (size_t)ftell(file);
  rewind(file);
  char* bytes = calloc(*size + 1, 1);
  check(bytes == NULL || fread(bytes, 1, *size, file) != *size, name);
  fclose(file);
  return bytes;
}

static cl_device_id find_device(cl_uint number) {
  cl_platform_id platforms[most];
  cl_uint platform_count = 0;
  check(clGetPlatformIDs(most, platforms, &platform_count), "clGetPlatformIDs");
  for (cl_uint p = 0; p < platform_count && p < most; ++p) {
    cl_device_id devices[most];
    cl_uint count = 0;
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, most, devices, &count) != 0) continue;
    if (number < count && number < most) return devices[number];
    number -= count;
  }
  check(1, "finding that device");
  return NULL;
}

static void launch(int number, cl_context context, cl_device_id device, cl_command_queue queue,
                   const cl_mem* buffers) {
  const Launch* one = &launches[number];
  size_t size = 0;
  cl_int status = 0;
  const char* source = read_file("kernel%d.cl", number, &size);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "clCreateProgramWithSource");
  char* options = read_file("options.txt", 0, &size);
  options[strcspn(options, "\r\n")] = 0;
  status = clBuildProgram(program, 1, &device, options, NULL, NULL);
  if (status != 0) {
    static char log[1 << 20];
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
  }
  check(status, "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "run", &status);
  check(status, "clCreateKernel");

  char* arguments = read_file("arguments%d.bin", number, &size);
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[one->output]), "clSetKernelArg");
  check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[one->input]), "clSetKernelArg");
  if (one->arguments_in_memory) {
    cl_mem copy = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, arguments, &status);
    check(status != 0 ? status : clSetKernelArg(kernel, 2, sizeof copy, &copy), "clSetKernelArg");
  } else {
    check(clSetKernelArg(kernel, 2, size, arguments), "clSetKernelArg");
  }
  for (int i = 0; i < one->more_count; ++i)
    check(clSetKernelArg(kernel, 3 + i, sizeof(cl_mem), &buffers[one->more[i]]), "clSetKernelArg");
  const size_t threads[] = {one->groups * one->block[0], one->block[1], one->block[2]};
  check(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, threads, one->block, 0, NULL, NULL),
        "clEnqueueNDRangeKernel");
}

static double read_float(const char* bytes) {
  double wide = 0;
  float single = 0;
  uint32_t bits = 0;
  if (FLOAT_BYTES == 8) return memcpy(&wide, bytes, 8), wide;
  memcpy(&bits, bytes, FLOAT_BYTES == 2 ? 2 : 4);
  if (FLOAT_BYTES == 2 && !IS_BF16) {
    const int exponent = (int)(bits >> 10 & 31);
    const int fraction = (int)(bits & 1023);
    const double size = exponent == 31  ? (fraction != 0 ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, -24)
                                        : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 != 0 ? -size : size;
  }
  bits <<= IS_BF16 ? 16 : 0;
  return memcpy(&single, &bits, 4), single;
}

/* Returns how many are out of bounds. Each then counts as having the expected bits. */
static int check_floats(const char* got, char* expected) {
  FILE* file = fopen("bounds.txt", "r");
  check(file == NULL, "bounds.txt");
  int wrong = 0;
  size_t at = 0;
  for (double least = 0, greatest = 0; fscanf(file, "%zu %lf %lf", &at, &least, &greatest) == 3;) {
    const double x = read_float(got + at);
    const int right = isnan(least) ? isnan(x) : least > greatest || (least <= x && x <= greatest);
    if (!right && wrong++ == 0)
      printf("MISMATCH at byte %zu: got %.17g, expected %.17g to %.17g\n", at, x, least, greatest);
    memcpy(expected + at, got + at, FLOAT_BYTES);
  }
  fclose(file);
  return wrong;
}

int main(int argc, char** argv) {
  cl_device_id device = find_device(argc > 1 ? (cl_uint)atoi(argv[1]) : DEVICE_NUMBER);
  cl_int status = 0;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");

  cl_mem buffers[buffer_count];
  char* contents[2];
  size_t size = 0;
  for (int b = 0; b < buffer_count; ++b) {
    const int has_data = b < 2 && sizes[b] != 0;
    if (b < 2) contents[b] = read_file("before%d.bin", b, &size);
    buffers[b] =
        clCreateBuffer(context, has_data ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE,
                       sizes[b] != 0 ? sizes[b] : 1, has_data ? contents[b] : NULL, &status);
    check(status, "clCreateBuffer");
  }
  for (int number = 0; launches[number].groups != 0; ++number)
    launch(number, context, device, queue, buffers);
  check(clFinish(queue), "clFinish");

  int wrong = 0;
  for (int b = 0; b < 2; ++b) {
    if (sizes[b] == 0) continue;
    check(clEnqueueReadBuffer(queue, buffers[b], CL_TRUE, 0, sizes[b], contents[b], 0, NULL, NULL),
          "clEnqueueReadBuffer");
    char* expected = read_file("expected%d.bin", b, &size);
    if (b == RESULT_BUFFER) wrong += check_floats(contents[b], expected);
    for (size_t at = 0; at < sizes[b] && wrong == 0; ++at) {
      if (contents[b][at] == expected[at]) continue;
      printf("MISMATCH at byte %zu of buffer %d: got 0x%02x, expected 0x%02x\n", at, b,
             (uint8_t)contents[b][at], (uint8_t)expected[at]);
      ++wrong;
    }
  }
  if (wrong == 0) puts("The result is right.");
  return wrong != 0;
}
