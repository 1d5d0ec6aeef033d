#include "device/profile.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "flipfold/flipfold.hpp"
#include "testing/devices.hpp"
#include "testing/scratch_folder.hpp"
#include "testing/spy_driver.hpp"

namespace flipfold {
namespace {

class Profiles : public testing::OnEither {
 protected:
  Device fresh() {
    return testing::SpyDriver::device(std::make_shared<testing::SpyDriver>(driver()), "");
  }

  /// Format 1, which every release must read.
  static std::string text_for(const Device& device) {
    const DeviceInfo& info = device.info();
    return "flipfold profile 1\ndevice " + info.name + "; " + info.driver + "; " +
           std::to_string(info.compute_units) + "\nreverse rows 5 2\nreduce rows 3 7\nend\n";
  }

  ProfileStatus load(const Device& device, const std::string& text) const {
    const std::filesystem::path path = folder_.path() / "profile";
    std::ofstream(path) << text;
    return device.load_profile(path);
  }

  static bool sums_with(const Device& device, const char* knobs,
                        const ReduceOptions& options = {}) {
    const Array<int> numbers = device.allocate<int>({1000});
    Array<std::int64_t> total = device.allocate<std::int64_t>({});
    return explain_reduce(Op::sum, total, numbers, options).find(knobs) != std::string::npos;
  }

 private:
  testing::ScratchFolder folder_;
};

TEST_P(Profiles, GiveTheKnobsThatACallLeavesOut) {
  const Device device = fresh();
  EXPECT_EQ(load(device, text_for(device)), ProfileStatus::loaded);
  EXPECT_TRUE(sums_with(device, "block_size=7 items_per_thread=3"));
  EXPECT_TRUE(sums_with(device, "block_size=2 items_per_thread=3", {.block_size = 2}));
  EXPECT_EQ(sum(device.upload(std::vector<int>(1000, 2))).item(), 2000);
}

TEST_P(Profiles, ThatAreMissingStaleOrDamagedMeanTheDefaults) {
  const Device device = fresh();
  const std::string good = text_for(device);
  const auto with = [&](const std::string& part, const std::string& other) {
    return std::string(good).replace(good.find(part), part.size(), other);
  };
  const auto expect_defaults_after = [&](const std::string& text, ProfileStatus status) {
    EXPECT_EQ(load(device, "\xef\xbb\xbf" + with("end\n", "\r\n# a note\r\n end \r\n")),
              ProfileStatus::loaded);
    EXPECT_EQ(load(device, text), status) << text;
    EXPECT_FALSE(sums_with(device, "block_size=7")) << text;
  };
  expect_defaults_after(with("device ", "device another "), ProfileStatus::stale);
  for (const std::string& text :
       {with("profile 1", "profile 2"), with("5 2", "5 999999"), with("5 2", "0 2"),
        with("5 2", "5 2x"), with("reverse rows", "reverse cubes")})
    expect_defaults_after(text, ProfileStatus::damaged);
  for (std::size_t length = 0; length + 1 < good.size(); ++length)
    expect_defaults_after(good.substr(0, length), ProfileStatus::damaged);
  EXPECT_EQ(device.load_profile("/no/such/file"), ProfileStatus::missing);
}

FLIPFOLD_TEST_ON_EITHER(Profiles);

}  // namespace
}  // namespace flipfold
