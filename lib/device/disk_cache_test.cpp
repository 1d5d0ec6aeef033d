#include "device/disk_cache.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "testing/scratch_folder.hpp"

namespace flipfold::detail::device {
namespace {

namespace fs = std::filesystem;

class DiskCacheTest : public ::testing::Test {
 protected:
  fs::path only_file() const { return fs::directory_iterator(folder)->path(); }

  testing::ScratchFolder scratch;
  fs::path folder = scratch.path() / "not" / "yet";
  DiskCache cache{folder};
  std::string binary{"bytes\n\0more", 11};
};

TEST_F(DiskCacheTest, GivesBackWhatWasStoredUnderTheSameKey) {
  EXPECT_EQ(cache.find("key"), std::nullopt);
  cache.store("key", binary);
  EXPECT_EQ(cache.find("key"), binary);
  EXPECT_EQ(cache.find("other"), std::nullopt);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
}

TEST_F(DiskCacheTest, MissesOnAFileThatIsCutShortAnywhereOrAltered) {
  cache.store("key", binary);
  std::fstream(only_file(), std::ios::in | std::ios::out | std::ios::binary)
          .seekp(-1, std::ios::end)
      << '!';
  EXPECT_EQ(cache.find("key"), std::nullopt);
  cache.store("key", binary);
  for (auto size = fs::file_size(only_file()); size-- > 0;) {
    fs::resize_file(only_file(), size);
    EXPECT_EQ(cache.find("key"), std::nullopt) << size;
  }
}

TEST_F(DiskCacheTest, DistrustsAFolderThatOthersCanWrite) {
  cache.store("key", binary);
  fs::permissions(folder, fs::perms::all);
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

}  // namespace
}  // namespace flipfold::detail::device
