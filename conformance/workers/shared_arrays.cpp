#include "workers/shared_arrays.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace flipfold::conformance {
namespace {

/// Fresh pages cost more than the copy into them, so the file keeps this many between cases, and
/// all of them between timed ones.
constexpr std::int64_t most_kept_bytes = std::int64_t{1} << 30;

/// With pread or pwrite. Unlike a mapping, they survive a worker that shrinks the file.
bool transfer(const auto& move, int file, auto* bytes, std::size_t size, std::int64_t start) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count =
        move(file, bytes + done, size - done, start + static_cast<std::int64_t>(done));
    if (count <= 0) return false;
    done += static_cast<std::size_t>(count);
  }
  return true;
}

}  // namespace

SharedArrays::SharedArrays() : file_(memfd_create("flipfold-arrays", MFD_CLOEXEC)) {}

std::array<std::int64_t, 3> SharedArrays::starts_of(const Memory& memory) {
  const auto pages = [](const Block& block) { return (std::ssize(block) + 4095) / 4096 * 4096; };
  return {0, pages(memory.buffers[0]), pages(memory.buffers[0]) + pages(memory.buffers[1])};
}

void SharedArrays::write(const Memory& memory, std::int64_t file_size) {
  size_ = file_size;
  // One byte more, since nothing can map an empty file.
  bool shared = ftruncate(file_.get(), size_ + 1) == 0;
  for (std::size_t i = 0; i < memory.buffers.size(); ++i) {
    shared = shared && transfer(pwrite, file_.get(), memory.buffers[i].data(),
                                memory.buffers[i].size(), starts_of(memory)[i]);
  }
  if (!shared) throw_system_error("share a case's arrays");
}

void SharedArrays::put(const Memory& memory) {
  write(memory, std::max(std::min(size_, most_kept_bytes), starts_of(memory)[2]));
}

bool SharedArrays::take(Memory& memory) const {
  for (std::size_t i = 0; i < memory.buffers.size(); ++i) {
    Block& buffer = memory.buffers[i];
    if (!transfer(pread, file_.get(), buffer.data(), buffer.size(), starts_of(memory)[i]))
      return false;
  }
  return true;
}

void SharedArrays::stage(const Memory& memory) {
  write(memory, std::max(size_, starts_of(memory)[2] + std::ssize(memory.destination_buffer())));
}

void SharedArrays::spoil_result(const Memory& memory) {
  std::array<std::byte, 64> junk{};
  junk.fill(std::byte{0xa5});
  const std::size_t size = std::min(junk.size(), memory.destination_buffer().size());
  if (!transfer(pwrite, file_.get(), junk.data(), size, starts_of(memory)[2]))
    throw_system_error("share a case's arrays");
}

bool SharedArrays::take_result(const Memory& memory, Block& result) const {
  return transfer(pread, file_.get(), result.data(), result.size(), starts_of(memory)[2]);
}

}  // namespace flipfold::conformance
