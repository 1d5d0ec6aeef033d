// Kernels with faults, which `under_oclgrind` must fail. Each test passes when run by itself.
#include <gtest/gtest.h>

#include "testing/devices.hpp"

namespace flipfold {
namespace {

class Faulty : public testing::OnOpenCl {
 protected:
  void run(const std::string& body) const {
    const auto buffer = driver()->allocate(4 * sizeof(int));
    const auto kernel = driver()->compile(
        "__kernel void run(__global int* out, __global int* in, long unused) {" + body + "}");
    const std::array<std::byte, 8> unused{};
    driver()->launch(*kernel, {1, 4, buffer->memory, buffer->memory, unused}, {});
    EXPECT_NO_THROW(driver()->synchronize());
  }
};

TEST_F(Faulty, MissesABarrier) {
  run("__local int s[4]; int i = get_local_id(0); s[i] = i; out[i] = s[3 - i];");
}

TEST_F(Faulty, ReadsPastTheEnd) { run("int i = get_local_id(0); out[i] = in[i + 4];"); }

}  // namespace
}  // namespace flipfold
