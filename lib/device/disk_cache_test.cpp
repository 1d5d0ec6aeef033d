#include "device/disk_cache.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "testing/scratch_folder.hpp"

namespace flipfold::detail::device {
namespace {

namespace fs = std::filesystem;

/// Starts a process that succeeds if `check` returns true.
pid_t start(const auto& check) {
  const pid_t child = fork();
  if (child == 0) _exit(check() ? 0 : 1);
  return child;
}

bool succeeds(pid_t child) {
  int status = 1;
  return waitpid(child, &status, 0) == child && status == 0;
}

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

TEST_F(DiskCacheTest, KeepsItsFilesFromOthersInAFolderThatTheyCanRead) {
  fs::create_directories(folder);
  fs::permissions(folder, static_cast<fs::perms>(0755));
  cache.store("key", binary);
  EXPECT_EQ(fs::status(only_file()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(DiskCacheTest, MissesOnAFileOfAnotherKey) {
  cache.store("old driver", binary);
  const fs::path old = scratch.path() / "old";
  fs::rename(only_file(), old);
  cache.store("new driver", "new");
  fs::rename(old, only_file());
  EXPECT_EQ(cache.find("new driver"), std::nullopt);
}

TEST_F(DiskCacheTest, ReadsAndDoesNotWriteAFolderThatIsReadOnly) {
  const DiskCache frozen(scratch.path());
  frozen.store("key", binary);
  EXPECT_TRUE(succeeds(start([&] {
    constexpr uid_t nobody = 65534;  // Permissions do not hold root back.
    if (geteuid() == 0) {
      for (const fs::path& path : {fs::directory_iterator(scratch.path())->path(), scratch.path()})
        if (chown(path.c_str(), nobody, nobody) != 0) return false;
      if (setuid(nobody) != 0) return false;
    }
    fs::permissions(scratch.path(), fs::perms::owner_read | fs::perms::owner_exec);
    frozen.store("other", binary);
    return frozen.find("key") == binary && !frozen.find("other");
  })));
  fs::permissions(scratch.path(), fs::perms::owner_all);
}

TEST_F(DiskCacheTest, DropsWhatWasUsedLongestAgoAndNoFileOfAnother) {
  const DiskCache small(folder, 3500);
  const std::string kilobyte(1000, 'x');
  for (const char* const key : {"a", "b", "c"}) small.store(key, kilobyte);
  std::ofstream(folder / "1234") << std::string(9000, 'y');
  for (const fs::path& file : fs::directory_iterator(folder))
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  EXPECT_TRUE(small.find("a") && small.find("c"));
  small.store("d", kilobyte);
  EXPECT_TRUE(small.find("a") && small.find("c") && small.find("d"));
  EXPECT_FALSE(small.find("b"));
  EXPECT_TRUE(fs::exists(folder / "1234"));
}

TEST_F(DiskCacheTest, GivesSeveralProcessesAtOnceTheRightBinaryOrNone) {
  const DiskCache shared(folder, 300'000);
  const auto use = [&] {
    int hits = 0;
    for (int i = 0; i < 400; ++i) {
      const char letter = static_cast<char>('a' + i / 3 % 8);
      const std::string whole(50'000, letter);
      const auto found = shared.find({letter});
      if (found && *found != whole) return false;
      hits += found ? 1 : 0;
      shared.store({letter}, whole);
    }
    return hits > 0;
  };
  for (const pid_t child : {start(use), start(use), start(use), start(use)})
    EXPECT_TRUE(succeeds(child));
  std::uintmax_t total = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) total += file.file_size();
  EXPECT_LE(total, 300'000U);
}

}  // namespace
}  // namespace flipfold::detail::device
