// Loading NVIDIA's own libraries, none of which needs a GPU.
#include "cuda/nvrtc.hpp"

#include <gtest/gtest.h>

#include "cuda/driver_api.hpp"
#include "flipfold/error.hpp"
#include "testing/refusal.hpp"

namespace flipfold::detail::cuda {
namespace {

TEST(Toolkit, CompilesMachineCodeForAKnownGpuAndPtxForALaterOne) {
  const std::vector<int> supported{75, 80, 90};
  EXPECT_EQ(to_string(*choose_architecture(80, supported)), "sm_80");
  EXPECT_EQ(to_string(*choose_architecture(89, supported)), "compute_80");
  EXPECT_EQ(to_string(*choose_architecture(130, supported)), "compute_90");
  EXPECT_FALSE(choose_architecture(70, supported));

  const Nvrtc nvrtc(CUDA_VERSION / 1000);
  const std::string source = "extern \"C\" __global__ void run() {}";
  EXPECT_TRUE(nvrtc.compile(source, {90}).starts_with("\177ELF"));
  const std::string ptx = nvrtc.compile(source, {90, true});
  EXPECT_NE(ptx.find(".entry run"), std::string::npos);
  EXPECT_EQ(ptx.back(), '\0');
}

TEST(Toolkit, GivesTheLogOfAKernelThatDoesNotCompile) {
  const std::string message =
      testing::refusal<DeviceError>([] { Nvrtc(CUDA_VERSION / 1000).compile("oops", {90}); });
  EXPECT_NE(message.find("oops"), std::string::npos) << message;
}

// The old symbols are still exported, and take 32-bit sizes and pointers.
TEST(Toolkit, ExportsEachDriverSymbolThatIsLoadedInItsCurrentVersion) {
  const char* const stub = std::getenv("FLIPFOLD_CUDA_STUB");  // NOLINT(concurrency-mt-unsafe)
  if (stub == nullptr) GTEST_SKIP() << "this toolkit has no stub of the driver";
  const DriverApi api{SharedLibrary("the toolkit's stub", {stub})};
  for (const std::string name :
       {api.cuMemAlloc.name, api.cuMemFree.name, api.cuMemcpyHtoD.name, api.cuMemcpyDtoH.name,
        api.cuCtxPushCurrent.name, api.cuCtxPopCurrent.name, api.cuEventDestroy.name}) {
    EXPECT_TRUE(name.ends_with("_v2")) << name;
  }
  EXPECT_STREQ(api.cuLaunchKernel.name, "cuLaunchKernel");  // Not the one for a stream per thread.
  EXPECT_THROW(api.call(api.cuInit, 0), DeviceError);
  EXPECT_THROW(api.library.find("cuNoSuchFunction"), DeviceNotFound);
}

}  // namespace
}  // namespace flipfold::detail::cuda
